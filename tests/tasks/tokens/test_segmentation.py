"""Masks in arrays, files and folders, and what is wrong with them."""

import struct
import zlib

import numpy as np
import polars as pl
import pytest
from PIL import Image
from sklearn.metrics import jaccard_score

import goldbench as gb

rng = np.random.default_rng(0)
GOLD = rng.integers(3, size=(8, 4, 8)).astype(np.uint8)
SAID = np.where(rng.random(GOLD.shape) < 0.3, 0, GOLD)
NAMES = [f"street{at}" for at in range(8)]
MEAN_IOU = pytest.approx(jaccard_score(GOLD.ravel(), SAID.ravel(), average="macro"))


def score(*sides, **keywords):
    return gb.score(*sides, task="segmentation", **keywords)


def mean_iou(*sides, **keywords):
    return score(*sides, intervals=False, **keywords)["jaccard_macro"].value


def codes(report):
    return {one.code for one in report.findings if one.severity != "info"}


def png(mask, depth=8, palette=False, size=None):
    """Written from the format's definition, so that Pillow is not checked against itself."""
    bits = mask[..., None].astype(int) >> np.arange(depth)[::-1] & 1
    rows = np.packbits(bits.reshape(len(mask), -1), axis=1)
    head = struct.pack(">IIBBBBB", *(size or mask.shape[::-1]), depth, 3 * palette, 0, 0, 0)
    parts = [b"IHDR" + head, *[b"PLTE" + bytes(range(200, 212))] * palette]
    parts += [b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)), b"IEND"]
    chunks = (struct.pack(">I", len(p) - 4) + p + struct.pack(">I", zlib.crc32(p)) for p in parts)
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def folder(path, masks, names=NAMES, **form):
    path.mkdir()
    for name, mask in zip(names, masks, strict=False):
        (path / f"{name}.png").write_bytes(png(mask, **form))
    return path


def test_bytes_with_many_classes_do_not_overflow(cli, tmp_path):
    image, row, column = np.indices((12, 16, 19))
    gold = (column + image) % 19
    seen = np.where(row < 1 + (gold + image) % 7, (gold + 1 + row) % 19, gold)
    gold[:, -2:] = 255
    np.save(tmp_path / "gold.npy", gold.astype(np.uint8))
    np.save(tmp_path / "seen.npy", seen.astype(np.uint8))
    flags = ("--task", "segmentation", "--ignore", 255, "--json")
    found = cli("score", tmp_path / "seen.npy", "--gold", tmp_path / "gold.npy", *flags).json
    values = {one["metric"]: one["value"] for one in found["estimates"]}
    assert next(iter(found["metrics"])) == "jaccard_macro"
    assert values["jaccard_macro"] == pytest.approx(0.554047632234, abs=1e-9)
    assert values["accuracy"] == pytest.approx(569 / 798)


def test_a_palette_is_read_by_its_indexes(tmp_path):
    gold = np.array([np.tile((np.arange(8) // 2 + n) % 4, (8, 1)) for n in range(8)])
    seen = (gold + np.eye(8, dtype=int)[..., None]) % 4
    report = score(
        folder(tmp_path / "a", gold, depth=2, palette=True), folder(tmp_path / "b", seen)
    )
    assert (report["accuracy"].value, report["jaccard_macro"].value) == pytest.approx(
        (7 / 8, 7 / 9)
    )


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_grey_is_read_as_written(depth, tmp_path):
    masks = np.array([0, 1, 2**depth - 1])[GOLD]
    report = score(folder(tmp_path / "gold", masks, depth=depth), masks, id=NAMES, na=False)
    assert report["accuracy"].value == 1


@pytest.mark.parametrize(
    "form",
    [
        lambda masks: masks.reshape(8, 2, 2, 8),
        lambda masks: masks[:, None].astype(np.float32),
        lambda masks: masks.tolist(),
        lambda masks: np.asfortranarray(masks).astype(">i4"),
        lambda masks: [mask.reshape(2 + at % 2 * 2, -1) for at, mask in enumerate(masks)],
        lambda masks: masks.repeat(9000, axis=2),
        lambda masks: dict(zip(NAMES, map(Image.fromarray, masks), strict=True)),
        lambda masks: np.array([-128, 5, 127], dtype=np.int8)[masks],
        lambda masks: np.array([0, 1, 255], dtype=np.uint8)[masks],
        lambda masks: np.array([0, 300, 65535], dtype=np.uint16)[masks],
        lambda masks: np.array([1 - 2**31, 0, 2**31 - 1])[masks],
        lambda masks: pl.DataFrame({"id": NAMES, "mask": masks.tolist()}),
    ],
)
def test_any_type_shape_and_numbering(form):
    assert mean_iou(gold=form(GOLD), data=form(SAID), na=False) == MEAN_IOU


def test_a_table_of_paths_gives_slices(cli, tmp_path):
    folder(tmp_path / "gold", GOLD)
    listing = {"id": NAMES, "mask": [f"gold/{n}.png" for n in NAMES], "city": list("aabbaabb")}
    pl.DataFrame(listing).write_csv(tmp_path / "gold.csv")
    flags = ("--gold", tmp_path / "gold.csv", "--task", "segmentation", "--by", "city", "--json")
    found = cli("score", folder(tmp_path / "said", SAID), *flags, "-m", "accuracy").json
    cities = dict(zip(NAMES[::-1], "bbaabbaa", strict=True))
    by_id = score(tmp_path / "gold", tmp_path / "said", by=cities, metrics="accuracy")
    expected = [(GOLD == SAID)[rows].mean() for rows in (slice(8), [0, 1, 4, 5], [2, 3, 6, 7])]
    assert [one["value"] for one in found["estimates"]] == pytest.approx(expected)
    assert [one.value for one in by_id.estimates] == pytest.approx(expected)


def test_missing_and_extra_files(tmp_path):
    gold, few = folder(tmp_path / "gold", GOLD), folder(tmp_path / "few", SAID[:7])
    right = (GOLD == SAID)[:7]
    with pytest.raises(gb.InputError, match=r"few lacks.*street7"):
        score(gold, few)
    assert score(gold, few, missing="drop")["accuracy"].value == pytest.approx(right.mean())
    assert score(gold, few, missing="wrong")["accuracy"].value == pytest.approx(right.sum() / 256)
    assert "masks-not-in-gold" in codes(score(few, gold))
    with pytest.raises(gb.InputError, match="share no id"):
        score(gold, folder(tmp_path / "other", SAID, "abcdefgh"))
    with pytest.raises(gb.InputError, match="cannot be paired"):
        score(gold, SAID)


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ([*SAID[:7], SAID[7].T], r'image "8" has the shape \(8, 4\), and the gold\'s has \(4, 8\)'),
        (SAID[:7], "the gold has 8 rows and model has 7"),
        (SAID / 3, "which is no class.*argmax"),
        (np.where(SAID, SAID, np.nan), "holds nan"),
        (np.eye(3)[SAID], r"\(4, 8, 3\).*argmax"),
        (SAID.astype(str), "no array of class numbers"),
        ([[[0, 1], [2]]] * 8, "all of one length"),
        (np.ma.masked_equal(SAID, 0), "masked pixels"),
    ],
)
def test_faulty_masks(said, message):
    with pytest.raises(gb.InputError, match=message):
        score(GOLD, said)


def test_faulty_files(tmp_path):
    Image.new("RGB", (8, 4)).save(tmp_path / "colour.png")
    (tmp_path / "huge.png").write_bytes(png(GOLD[0], size=(20_000, 20_000)))
    (tmp_path / "cut.png").write_bytes(png(GOLD[0])[:50])
    np.save(tmp_path / "pickle.npy", np.array([{}]))
    for name, message in {
        "colour.png": "channels RGB",
        "huge.png": "the limit is 268,435,456",
        "cut.png": "cannot be read as a PNG",
        "pickle.npy": "never loaded",
        "absent.npy": "Check the path",
    }.items():
        with pytest.raises(gb.InputError, match=f"{name}.*\n?.*{message}"):
            score(GOLD[:1], tmp_path / name)


def test_arrays_that_are_probably_something_else():
    assert not codes(score(GOLD, GOLD))
    for gold in (GOLD[0], GOLD[0].tolist(), GOLD[0, 0], np.eye(3)[GOLD], (np.eye(3) * 128)[GOLD]):
        assert "mask-layout" in codes(score(gold, gold, intervals=False))


def test_a_record_knows_its_gold_by_the_pixels(tmp_path):
    gold = folder(tmp_path / "gold", GOLD)
    score(gold, folder(tmp_path / "said", SAID), record="main", store=tmp_path)
    past = {"id": NAMES[::-1], "against": "main", "store": tmp_path}
    same = gb.gate(GOLD[::-1].astype(np.int64), SAID[::-1], **past)
    assert same.comparisons[0].difference == 0
    with pytest.raises(gb.GateFailed):
        gb.gate(GOLD[::-1], SAID[::-1] * 0, **past)
    with pytest.raises(gb.InputError, match="differs"):
        gb.gate(GOLD[::-1, ::-1], SAID[::-1, ::-1], **past)


def test_a_benchmark_of_a_function_and_a_folder_on_some_of_the_gold(tmp_path):
    folder(tmp_path / "gold", [*GOLD, GOLD[0]], [*NAMES, "unasked"])
    folder(tmp_path / "said", SAID)
    np.save(tmp_path / "said.npy", SAID)
    pl.DataFrame({"id": NAMES, "at": range(8)}).write_csv(tmp_path / "images.csv")
    (tmp_path / "model.py").write_text(
        "import pathlib, numpy\n"
        "def masks(X):\n"
        "    every = numpy.load(pathlib.Path(__file__).with_name('said.npy'))\n"
        "    return [every[int(at)] for at in X['at']]\n"
    )
    (tmp_path / "benchmark.toml").write_text(
        '[data]\nsource = "images.csv"\ngold = "gold"\ntask = "segmentation"\n[protocol]\n'
        'ignore = [255]\n[systems.stored]\npredictions = "said"\n[systems.whole]\nfunction = '
        '"model.py:masks"\n[systems.batched]\nfunction = "model.py:masks"\nbatch = 3\n'
    )
    report = gb.run(tmp_path / "benchmark.toml", jobs=1)
    values = [one.value for one in report.estimates if one.metric == "jaccard_macro"]
    assert values == [MEAN_IOU] * 3, report


@pytest.mark.parametrize("form", [np.array, list])
def test_a_benchmark_of_arrays_needs_no_ids(form):
    systems = {"function": lambda X: X, "stored": SAID}
    report = gb.benchmark(systems, SAID, form(GOLD), task="segmentation", jobs=1)
    values = [one.value for one in report.estimates if one.metric == "jaccard_macro"]
    assert values == [MEAN_IOU] * 2, report


def test_two_folders_of_images_need_no_task(tmp_path):
    report = gb.score(data=folder(tmp_path / "said", SAID), gold=folder(tmp_path / "gold", GOLD))
    assert report["jaccard_macro"].value == MEAN_IOU


@pytest.mark.parametrize("flag", ["--by", "--id", "--truth", "--prediction"])
def test_a_folder_has_no_columns(flag, cli, tmp_path):
    gold = folder(tmp_path / "gold", GOLD)
    assert f"{flag} names a column" in cli("score", gold, "--gold", gold, flag, "city").err


def test_a_gate_against_a_folder(cli, tmp_path):
    gold, worse = folder(tmp_path / "gold", GOLD), folder(tmp_path / "worse", SAID * 0)
    assert cli("gate", worse, "--gold", gold, "--against", gold).status == 1
    assert cli("gate", gold, "--gold", gold, "--against", worse).status == 0
    gb.gate(str(gold), str(gold), against=str(worse))


def test_a_record_wins_over_a_folder_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gold, main = folder(tmp_path / "gold", GOLD), folder(tmp_path / "main", SAID * 0)
    score(gold, gold, record="main")
    with pytest.raises(gb.GateFailed):
        gb.gate(gold, main, against="main")
