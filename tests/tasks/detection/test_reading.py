import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import goldbench as gb
from goldbench.tasks.detection import matching
from tests.tasks.detection.scenes import coco_evaluation, scene

DATASET, ANSWERS = scene(np.random.default_rng(1))
for annotation in DATASET["annotations"]:
    annotation["iscrowd"] = 0
GOLD = "image,label,x1,y1,x2,y2\na,car,0,0,10,10\nb,car,0,0,10,10\n"
HEADER = "image,label,x1,y1,x2,y2,score\n"


@pytest.fixture(scope="module")
def expected():
    return pytest.approx(coco_evaluation(DATASET, ANSWERS).stats[0])


@pytest.fixture
def scored(cli, tmp_path):
    def run(answers, *flags, gold=GOLD):
        paths = [
            tmp_path / f"{name}.{'json' if text[0] in '[{' else 'csv'}"
            for name, text in (("answers", answers), ("gold", gold))
        ]
        for path, text in zip(paths, (answers, gold), strict=True):
            path.write_text(text)
        return cli("score", paths[0], "--gold", paths[1], *flags)

    return run


def arrays(records, names):
    x, y, w, h = np.array([one["bbox"] for one in records], dtype=float).T
    numbers = {"x": (x, y, w, h), "c": (x + w / 2, y + h / 2, w, h)}.get(names[0][0])
    numbers = (x, y, x + w, y + h) if "w" not in names[2] else numbers
    table = {"image": [one["image_id"] for one in records]}
    table["label"] = [f"class {one['category_id']}" for one in records]
    if "score" in records[0]:
        table["confidence"] = [one["score"] for one in records]
    return table | dict(zip(names, numbers, strict=True))


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("names", ["x1 y1 x2 y2", "xmin ymin xmax ymax", "x y w h", "cx cy w h"])
def test_tables(frame, names, expected):
    gold, answers = (frame(arrays(own, names.split())) for own in (DATASET["annotations"], ANSWERS))
    assert gb.score(gold, answers, intervals=False)["AP"].value == expected
    assert gb.score(DATASET, answers, intervals=False)["AP"].value == expected


def test_a_dict_for_each_image(expected):
    def by_image(records):
        own = [[one for one in records if one["image_id"] == i] for i in range(1, 13)]
        keys = {"boxes": "bbox", "labels": "category_id", "scores": "score"}
        return [
            {k: np.array([one.get(v, 0) for one in boxes]) for k, v in keys.items()}
            for boxes in own
        ]

    gold, answers = by_image(DATASET["annotations"]), by_image(ANSWERS)
    assert gb.score(gold, answers, box_format="xywh")["AP"].value == expected
    with pytest.raises(gb.InputError, match="12 rows and model has 11"):
        gb.score(gold, answers[1:], box_format="xywh")


def test_coco_files_in_their_usual_forms(cli, tmp_path, monkeypatch, expected):
    gold = tmp_path / "gold.json.gz"
    gold.write_bytes(gzip.compress(json.dumps({"info": {"year": 2017}, **DATASET}).encode()))
    texts = {
        "list.json": json.dumps(ANSWERS, indent=2).encode("utf-16"),
        "whole.json": json.dumps({**DATASET, "annotations": ANSWERS}).encode(),
        "lines.jsonl": "\n".join(map(json.dumps, ANSWERS)).encode(),
        "table.csv": pd.DataFrame(ANSWERS).to_csv(index=False).encode(),
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text)
    monkeypatch.setattr("sys.stdin", io.StringIO(json.dumps(ANSWERS)))
    assert gb.score(data="-", gold=gold, metrics=["AP"])["AP"].value == expected
    for path in (tmp_path / name for name in texts):
        result = cli("score", path, "--gold", gold, "--json", "-m", "AP").json
        assert (result["estimates"][0]["value"], result["rows"]) == (expected, 12), path


def test_coco_gold_with_id_zero_and_an_empty_list_of_results(scored):
    box = {"id": 0, "image_id": 0, "category_id": 0, "bbox": [0, 0, 9, 9]}
    gold = json.dumps({"images": [{"id": 0}], "annotations": [box]})
    for answers, value in (([{**box, "score": 1}], 1), ([], 0)):
        result = scored(json.dumps(answers), "--json", gold=gold).json
        assert result["estimates"][0]["value"] == pytest.approx(value)


def test_an_image_without_gold_boxes(scored):
    answers = HEADER + "a,car,0,0,10,10,0.9\nc,car,0,0,10,10,0.8\n"
    for gold, codes in ((GOLD, ["image-not-in-gold"]), (GOLD + "c,,,,,\n", [])):
        result = scored(answers, "--json", "-m", "precision", gold=gold).json
        assert (result["rows"], result["estimates"][0]["value"]) == (3, 0.5)
        assert [one["code"] for one in result["findings"]] == codes


@pytest.mark.parametrize(
    ("row", "flags", "words"),
    [
        ("b,car,0,zero,10,10,0.5", (), 'line 3: column "y1" holds "zero"'),
        ("b,car,0,,10,10,0.5", (), 'line 3: column "y1" is empty'),
        ("b,car,20,0,10,10,0.5", (), 'line 3: column "x2" holds "10", which makes'),
        ("b,car,0,0,10,10,inf", (), 'line 3: column "score"'),
        ("b,,0,0,10,10,0.5", (), 'line 3: column "label" is empty'),
        (",car,0,0,10,10,0.5", (), 'line 3: column "image" has no image'),
        ("", ("--box-format", "xywh"), "say that the boxes are xyxy"),
        ("", ("--by", "x2", "--box-format", "yolo"), 'one of "xyxy"'),
        ("", ("--scheme", "iob2"), "does not apply to detection"),
        ("", ("--sheet", "one"), "--sheet"),
        ("", ("--interval", "wilson"), "--interval wilson"),
    ],
)
def test_bad_tables(scored, row, flags, words):
    outcome = scored(f"{HEADER}a,car,0,0,10,10,0.9\n{row}".strip(), *flags)
    assert outcome.status == 2
    assert words in " ".join(outcome.err.split())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"image_id": 99}, 'record 2: column "image_id" holds an id that'),
        ({"bbox": [1, 2, 3]}, 'record 2: column "bbox" holds "[1, 2, 3]"'),
        ({"bbox": [1, 2, -3, 4]}, "width negative"),
        ({"score": None}, 'record 2: column "score" is empty'),
        ({"category_id": None}, 'record 2: column "category_id" is empty'),
    ],
)
def test_bad_coco_results(scored, change, words):
    outcome = scored(json.dumps([ANSWERS[0], ANSWERS[1] | change]), gold=json.dumps(DATASET))
    assert outcome.status == 2
    assert words in " ".join(outcome.err.split())


def test_json_that_is_cut_short(scored):
    outcome = scored(json.dumps(ANSWERS, indent=1)[:100], gold=json.dumps(DATASET))
    assert outcome.status == 2
    assert "answers.json, line 11" in outcome.err


def test_what_is_ambiguous_is_refused(scored):
    box = [{"image": "a", "box": [0, 0, 5, 5]}]
    with pytest.raises(gb.InputError, match="box_format="):
        gb.score(box, box)
    assert "no image in common" in scored(HEADER + "a.jpg,car,0,0,10,10,0.9\n").err
    mixed = GOLD + "a,bus,0,0,5,5\n"
    assert "as a whole" in scored(HEADER, "--by", "label", gold=mixed).err


def test_boxes_on_another_scale_are_pointed_out(scored):
    result = scored(HEADER + "a,car,0,0,0.5,0.5,0.9\n", "--json").json
    assert "boxes-scale" in [one["code"] for one in result["findings"]]


def test_too_many_pairs_are_refused_before_they_are_formed():
    count = int(matching.MOST_PAIRS**0.5) + 1
    boxes = {"image": np.zeros(count), "box": np.ones((count, 4))}
    with pytest.raises(gb.InputError, match="limit"):
        gb.score(boxes, boxes, box_format="xywh")


@pytest.mark.parametrize("task", [None, "detection"])
@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.txt", "0 0.5 0.5 0.25 0.125\n", "YOLO"),
        ("a.xml", '<?xml version="1.0"?>\n<annotation><object/></annotation>', "Pascal VOC"),
    ],
)
def test_a_file_for_each_image_is_refused_by_name(tmp_path, name, text, said, task):
    (tmp_path / name).write_text(text)
    with pytest.raises(gb.InputError, match=said):
        gb.score(data=tmp_path, gold=tmp_path, task=task)
    with pytest.raises(gb.InputError, match=said):
        gb.score(data=tmp_path / name, gold=tmp_path / name, task="detection")


def one_box(**image):
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]}
    return {"images": [{"id": 1, **image}], "annotations": [box]}, [box | {"score": 1}]


def test_masks_are_refused_as_masks():
    gold, _ = one_box()
    masks = [{"image_id": 1, "category_id": 1, "score": 1, "segmentation": {"counts": "a"}}]
    for found, task in ((masks, None), ([{"masks": [[[1]]], "labels": [1]}], "detection")):
        with pytest.raises(gb.InputError, match="has masks and no boxes"):
            gb.score(gold, found, task=task)


def test_lvis_gold_is_not_scored_in_silence():
    def codes(**image):
        return {one.code for one in gb.score(*one_box(**image)).findings}

    assert codes(neg_category_ids=[2]) - codes() == {"federated-gold"}
