"""Tags and masks give in parts, in batches and on a cluster what they give in memory."""

import pickle

import numpy as np
import polars as pl
import pytest
from PIL import Image
from sklearn import metrics as sk

import goldbench as gb
from goldbench.api import accumulator
from goldbench.io import parts
from goldbench.tasks.segmentation import reading
from tests.scoring.test_streaming import assert_alike, codes

SENTENCES, IMAGES = 3000, 130
TAGS = np.array(["pad", "ADJ", "NOUN", "VERB", "X", "STRAY"])
TAGGING = {"task": "tagging", "truth": "tags", "ignore": "pad"}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 60_000)
    monkeypatch.setattr(parts, "PART_CELLS", 15_000)
    monkeypatch.setattr(reading, "PART_MASKS", 30)
    monkeypatch.setattr(accumulator, "HELD_CELLS", 5_000)


@pytest.fixture(scope="module")
def sentences():
    """X and STRAY come late, errors come in bursts, and some sentences are all padding."""
    rng, rows = np.random.default_rng(0), []
    for at in range(SENTENCES):
        size, late = rng.integers(1, 15), at > 2500
        gold = rng.integers(4 + late, size=size)
        wrong = rng.random((2, size)) < rng.beta(0.4, 2) * np.array([[1], [0.7]])
        old, new = np.where(wrong, rng.integers(1, 4 + 2 * late, size=size), gold)
        rows.append([TAGS[side].tolist() for side in (gold, old, new)])
    return pl.DataFrame(rows, ["tags", "old", "new"], orient="row").with_columns(
        name=pl.Series(rng.permutation(SENTENCES)).cast(pl.String) + "s",
        kind=pl.Series(rng.choice(["news", "chat"], SENTENCES)),
        site=pl.Series(rng.integers(400, size=SENTENCES)),
        w=pl.Series(rng.lognormal(size=SENTENCES)),
    )


def saved(frame, path):
    if path.suffix == ".csv":
        frame.with_columns(pl.selectors.list().list.join(" ")).write_csv(path)
    else:
        frame.write_parquet(path)
    assert len(parts.parts_of(path)) > 2
    return path


@pytest.mark.parametrize("file", ["tags.parquet", "tags.csv"])
@pytest.mark.parametrize(
    "more", [{}, {"id": "name", "by": "kind"}, {"group": "site", "weight": "w"}]
)
def test_tags_in_parts(sentences, tmp_path, file, more):
    given = {"data": saved(sentences, tmp_path / file), "prediction": ["old", "new"]}
    given |= TAGGING | more | {"metrics": ["accuracy", "f1_macro", "mcc"]}
    streamed = gb.compare(**given, stream=True)
    assert "streamed" in codes(streamed)
    assert_alike(streamed, gb.compare(**given), width=0.25)


def test_tags_in_parts_equal_scikit_learn(sentences, tmp_path):
    file = saved(sentences, tmp_path / "tags.parquet")
    tokens = sentences.explode("tags", "old").filter(pl.col("tags") != "pad")
    wanted = sk.f1_score(tokens["tags"], tokens["old"], average="macro")
    found = gb.score(data=file, prediction="old", **TAGGING, stream=True)
    assert found["f1_macro"].value == pytest.approx(wanted)


@pytest.mark.parametrize("more", [{}, {"id": "name"}])
@pytest.mark.parametrize("streamed_record", [True, False])
def test_a_stream_of_tags_is_gated(sentences, tmp_path, monkeypatch, more, streamed_record):
    file, store = saved(sentences, tmp_path / "tags.parquet"), tmp_path / "store"
    given = {"data": file, **TAGGING, **more, "store": store}
    gb.score(**given, prediction="new", record="main", stream=streamed_record)
    monkeypatch.setattr(parts, "PART_CELLS", 11_000)
    gb.gate(**given, prediction="new", against="main", stream=True)
    with pytest.raises(gb.GateFailed, match="worse than main"):
        gb.gate(**given, prediction="old", against="main", stream=True)
    shorter = pl.when(pl.int_range(SENTENCES) == 2000).then(pl.selectors.list().list.head(1))
    saved(sentences.with_columns(shorter.otherwise(pl.selectors.list())), file)
    with pytest.raises(gb.InputError, match=r"differs in row 2,00[12]"):
        gb.gate(**given, prediction="new", against="main", stream=True)


def test_a_positive_class_that_the_first_parts_lack(sentences, tmp_path):
    given = {"data": saved(sentences, tmp_path / "tags.parquet"), **TAGGING, "stream": True}
    given |= {"positive": "X", "metrics": "recall", "store": tmp_path / "store"}
    tokens = sentences.explode("tags", "old", "new").filter(pl.col("tags") == "X")
    old, new = ((tokens[name] == "X").mean() for name in ("old", "new"))
    report = gb.score(**given, prediction="old", record="main")
    assert report["recall"].value == pytest.approx(old)
    gated = gb.gate(**given, prediction="new", against="main")
    assert gated.comparisons[0].difference == pytest.approx(new - old)
    with pytest.raises(gb.InputError, match='"Y" is none of the classes'):
        gb.score(**given | {"positive": "Y"}, prediction="old", record="other")


def test_a_folder_of_shards_with_a_metric_of_ones_own(sentences, tmp_path):
    for at, shard in enumerate(sentences.iter_slices(1000)):
        shard.write_parquet(tmp_path / f"{at}.parquet")
    own = gb.metric(lambda c: c.tp / (c.tp + c.fn + c.fp), form="tally", best="high", name="iou")
    given = {"data": tmp_path, "prediction": "old", "metrics": ["accuracy", own], **TAGGING}
    streamed, whole = gb.score(**given, stream=True), gb.score(**given)
    wanted = [one.value for one in whole.estimates]
    assert [one.value for one in streamed.estimates] == pytest.approx(wanted, nan_ok=True)


def test_the_fingerprint_follows_the_tags_alone(sentences, tmp_path):
    def fingerprint(frame, file):
        file = saved(frame, tmp_path / file)
        report = gb.score(data=file, prediction="old", id="name", **TAGGING, stream=True)
        return report.to_dict()["about"]["fingerprints"]["data"]

    assert fingerprint(sentences, "a.csv") == fingerprint(sentences, "a.parquet")
    assert fingerprint(sentences, "a.csv") != fingerprint(
        sentences.with_columns(tags="new"), "b.csv"
    )


def test_a_row_for_each_token_is_refused_with_a_remedy_that_works(sentences, tmp_path):
    tokens = sentences.select("tags", "old", sentence="name").explode("tags", "old")
    given = {"data": saved(tokens, tmp_path / "t.parquet"), "truth": "tags", "prediction": "old"}
    with pytest.raises(gb.InputError, match="several rows for one sentence"):
        gb.score(**given, task="tagging", stream=True)
    instead = gb.score(**given, task="classification", group="sentence", stream=True)
    assert instead["accuracy"].value == gb.score(**given, task="tagging")["accuracy"].value


@pytest.fixture(scope="module")
def masks():
    rng = np.random.default_rng(0)
    gold = rng.integers(3, size=(IMAGES, 4, 4)).repeat(4, 1).repeat(4, 2).astype(np.uint8)
    gold[100:, :4], gold[:, -1], gold[30:60] = 7, 255, 255
    wrong = rng.random(gold.shape) < rng.beta(1, 4, (IMAGES, 1, 1))
    return gold, np.where(wrong | (gold == 255), rng.integers(4, size=gold.shape), gold).astype(
        "u1"
    )


@pytest.fixture
def folders(masks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, side in zip(("gold", "mine"), masks, strict=True):
        (tmp_path / name).mkdir()
        for at, mask in enumerate(side):
            Image.fromarray(mask).save(tmp_path / name / f"{at:03}.png")
    return {"gold": "gold", "data": "mine", "ignore": 255}


def test_folders_of_masks_in_parts(masks, folders):
    streamed, counted = gb.score(**folders, stream=True), masks[0] != 255
    wanted = sk.jaccard_score(masks[0][counted], masks[1][counted], average="macro")
    assert streamed["jaccard_macro"].value == pytest.approx(wanted)
    assert_alike(streamed, gb.score(**folders))
    assert codes(streamed) - codes(gb.score(**folders)) == {"streamed"}


@pytest.mark.parametrize("missing", ["drop", "wrong"])
def test_a_part_without_any_of_a_systems_masks(folders, tmp_path, missing):
    for at in range(60, 95):
        (tmp_path / "mine" / f"{at:03}.png").unlink()
    given = {**folders, "missing": missing}
    streamed = gb.score(**given, stream=True)
    assert_alike(streamed, gb.score(**given))
    counted = "dropped" if missing == "drop" else "counted_wrong"
    assert streamed.to_dict()["about"]["missing"][counted] == 35


def test_a_stream_of_masks_is_gated(folders, tmp_path):
    given = {**folders, "store": tmp_path / "store", "stream": True}
    gb.score(**given | {"data": "gold"}, record="main")
    with pytest.raises(gb.GateFailed, match="97 images went from right to wrong"):
        gb.gate(**given, against="main")


def test_an_accumulator_of_masks_stops_growing(masks):
    seen, sizes = gb.Accumulator(task="segmentation", ignore=255), []
    for _ in range(16):
        for batch in np.array_split(np.arange(IMAGES), 2):
            seen.update(masks[0][batch], masks[1][batch])
        sizes.append(len(pickle.dumps(seen)))
    report = seen.report()
    assert max(sizes[8:]) < 1.2 * max(sizes[:8])
    assert "streamed" in codes(report)
    whole = [np.tile(side, (16, 1, 1)) for side in masks]
    assert_alike(report, gb.score(*whole, task="segmentation", ignore=255))


def test_on_a_cluster(sentences, folders, tmp_path):
    distributed = pytest.importorskip("distributed")
    tags = {"data": saved(sentences, tmp_path / "t.parquet"), "prediction": "old", **TAGGING}
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, **local) as cluster:
        for given in (tags, folders):
            on_cluster = gb.score(**given, scheduler=cluster.scheduler_address)
            assert on_cluster.to_dict() == gb.score(**given, stream=True).to_dict()
