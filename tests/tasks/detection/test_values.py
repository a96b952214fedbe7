import json

import numpy as np
import pytest

import goldbench as gb
from goldbench.tasks.detection import matching
from tests.tasks.detection.scenes import NUMBERS, coco_evaluation, scene


@pytest.mark.parametrize(
    ("name", "answers"),
    [("val2014_100", "val2014_100_fakebbox_detections"), ("voc100", "voc100_detections")],
)
def test_reference_sets(cli, reference, name, answers):
    folder = reference / "coco"
    expected = json.loads((folder / "expected.json").read_text())[name]["values"]
    files = folder / f"{answers}.json", "--gold", folder / f"{name}_gt.json"
    result = cli("score", *files, "--json").json
    assert (result["task"], result["rows"]) == ("detection", expected["images"])
    overall = {one["metric"]: one for one in result["estimates"] if one["class"] is None}
    assert {m: overall[m]["value"] for m in NUMBERS} == pytest.approx(
        expected["summary"], abs=1e-11
    )
    assert all(one["low"] < one["value"] <= one["high"] for one in overall.values())
    by_class = {
        one["class"]: one["value"]
        for one in result["estimates"]
        if one["metric"] == "AP" and one["class"] and one["value"] is not None
    }
    assert by_class == pytest.approx(expected["AP_per_category"], abs=1e-11)


@pytest.mark.parametrize(
    "name",
    ["detection-gold-id-zero", "detection-no-predictions", "detection-class-absent-from-gold"],
)
def test_cases(cases, name):
    case = cases[name]
    report = gb.score(**case["input"], **case["options"])
    for metric, value in case["expect"].items():
        if value is None:
            assert np.isnan(report[metric].value) and "no boxes" in report[metric].note
        else:
            assert report[metric].value == pytest.approx(value)


@pytest.mark.parametrize("seed", range(25))
def test_agrees_with_pycocotools(seed, monkeypatch):
    monkeypatch.setattr(matching, "_BLOCK", 17)
    shape = {"images": 2, "classes": 1, "most": 150} if seed < 2 else {}
    dataset, answers = scene(np.random.default_rng(seed), **shape)
    report = gb.score(dataset, answers, intervals=False)
    expected = coco_evaluation(dataset, answers).stats
    ours = [report[metric].value for metric in NUMBERS]
    np.testing.assert_allclose(ours, np.where(expected < 0, np.nan, expected), atol=1e-12)


@pytest.mark.parametrize(("iou", "threshold"), [(0.5, None), (0.2, None), (0.7, 0.4), (1, None)])
def test_outcomes_agree_with_pycocotools(iou, threshold):
    dataset, answers = scene(np.random.default_rng(7), images=40)
    kept = [one for one in answers if one["score"] >= (threshold or 0)]
    images = coco_evaluation(dataset, kept, iouThrs=[iou], areaRng=[[0, 1e10]]).evalImgs
    matches = np.concatenate([one["dtMatches"][~one["dtIgnore"]] for one in images if one])
    found, gold = (matches > 0).sum(), sum(not one["iscrowd"] for one in dataset["annotations"])
    report = gb.score(dataset, answers, iou=iou, threshold=threshold, metrics=["f1"])
    counts = {"found": found, "missed": gold - found, "spurious": len(matches) - found}
    assert report.tables["outcomes"] == [{"system": "model", **counts}]
    assert report["f1"].value == pytest.approx(2 * found / (gold + len(matches)))


def test_a_slice_scores_as_its_images_alone():
    dataset, answers = scene(np.random.default_rng(3), images=30)
    for image in dataset["images"]:
        image["light"] = "day" if image["id"] % 3 else "night"
    report = gb.score(dataset, answers, by="light", metrics=["AP"])
    night = {
        **dataset,
        "images": [one for one in dataset["images"] if one["light"] == "night"],
        "annotations": [one for one in dataset["annotations"] if one["image_id"] % 3 == 0],
    }
    expected = coco_evaluation(night, [one for one in answers if one["image_id"] % 3 == 0]).stats
    (ours,) = (one for one in report.estimates if one.slice == {"light": "night"})
    assert ours.value == pytest.approx(expected[0])


def detections(rng, images, classes):
    """Three objects in an image, each with a box that is right more often at a high score."""
    image, x = np.repeat(np.arange(images), 3), np.tile([0, 50, 100], images)
    gold = {"image": image, "label": rng.integers(classes, size=len(x)), "x": x, "y": 0 * x}
    gold |= {"w": 0 * x + 40, "h": 0 * x + 40}
    score = rng.random(len(x))
    wrong = 0.3 + 0.5 * score < np.repeat(rng.random(images), 3)
    return gold, {**gold, "y": 500 * wrong, "score": score}


def test_the_interval_of_ap_is_as_wide_as_the_spread_between_test_sets():
    rng = np.random.default_rng(4)
    values = [
        gb.score(*detections(rng, 400, 1), metrics=["AP50"], intervals=False)["AP50"].value
        for _ in range(80)
    ]
    estimate = gb.score(*detections(rng, 400, 1), metrics=["AP50"])["AP50"]
    assert estimate.high - estimate.low == pytest.approx(3.92 * np.std(values), rel=0.25)


def test_the_interval_allows_for_the_optimism_of_ap_on_small_classes():
    # Recall 0.8 t - 0.25 t² comes with precision 0.8 - 0.25 t, for t from 0 to 1.
    true = 0.64 - 0.6 / 2 + 0.125 / 3
    rng = np.random.default_rng(6)
    estimates = [gb.score(*detections(rng, 300, 60), metrics=["AP50"])["AP50"] for _ in range(10)]
    assert np.mean([one.value for one in estimates]) > true + 0.04
    assert sum(one.low <= true <= one.high for one in estimates) >= 8


def test_scarce_classes_are_pointed_out():
    for images, codes in ((12, ["rare-classes", "classes-scarce"]), (200, [])):
        report = gb.score(*detections(np.random.default_rng(0), images, 20), metrics=["AP50"])
        assert [finding.code for finding in report.findings] == codes
        assert ("in few images" in (report["AP50"].note or "")) == bool(codes)


def test_a_class_in_one_image_puts_the_average_in_doubt():
    gold, boxes = detections(np.random.default_rng(0), 200, 10)
    gold["label"][:3] = 10
    report = gb.score(gold, boxes, metrics=["AP50", "f1"])
    assert [finding.code for finding in report.findings] == ["rare-classes"]
    assert "in-doubt" in report["AP50"].reasons and not report["f1"].reasons


def test_copies_of_a_box_within_an_image_do_not_narrow_the_interval():
    def width(copies):
        image, x = np.repeat(np.arange(80), copies), np.tile(20 * np.arange(copies), 80)
        gold = {"image": image, "x": x, "y": 0 * x, "w": 0 * x + 10, "h": 0 * x + 10}
        recall = gb.score(gold, {**gold, "y": 50 * (image % 2)})["recall"]
        return recall.high - recall.low

    assert width(20) == pytest.approx(width(1), rel=0.1)


def test_a_flawless_result_is_not_taken_for_as_many_independent_boxes():
    def doubt(images, boxes):
        image, x = np.repeat(np.arange(images), boxes), np.tile(20 * np.arange(boxes), images)
        gold = {"image": image, "x": x, "y": 0 * x, "w": 0 * x + 10, "h": 0 * x + 10}
        return 1 - gb.score(gold, gold)["recall"].low

    assert doubt(40, 25) > 3 * doubt(1000, 1)


def test_compare_finds_the_better_detector():
    dataset, answers = scene(np.random.default_rng(5), images=60)
    exact = [{**one, "score": 2.0} for one in dataset["annotations"][::2]]
    report = gb.compare(dataset, {"old": answers, "new": answers + exact})
    first = report.comparisons[0]
    assert (first.metric, first.system, first.verdict) == ("AP", "new", "better")


def test_without_scores_the_closest_box_chooses_first():
    gold = [{"image": 1, "box": box} for box in ([0, 0, 10, 10], [4, 0, 14, 10])]
    answers = [{"image": 1, "box": box} for box in ([1.5, 0, 11.5, 10], [0, 0, 10, 10])]
    for own in (answers, answers[::-1]):
        report = gb.score(gold, own, box_format="xyxy", metrics=["recall", "AP"])
        assert report["recall"].value == 1
        assert "score" in report["AP"].note


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("mAP", "AP"),
        ("map_50", "AP50"),
        ("AP@0.75", "AP75"),
        ("AR@10", "AR10"),
        ("APs", "AP_small"),
    ],
)
def test_other_tools_names(theirs, ours):
    report = gb.score(*scene(np.random.default_rng(0)), metrics=[theirs], intervals=False)
    assert report.estimates[0].metric == ours


@pytest.mark.parametrize("spelled", [int, str])
def test_ties_between_images_break_as_in_pycocotools(spelled):
    gold, answers = scene(np.random.default_rng(0), images=25)
    for image in gold["images"]:
        image["id"] = spelled(image["id"])
    for box in (*gold["annotations"], *answers):
        box["image_id"] = spelled(box["image_id"])
    answers = [answer | {"score": 0.5} for answer in answers]
    expected = coco_evaluation(gold, answers).stats[0]
    assert gb.score(gold, answers, intervals=False)["AP"].value == pytest.approx(
        expected, abs=1e-12
    )


def test_a_metric_of_ones_own_gets_each_images_boxes():
    def width_of_cats(y_true, y_pred):
        return [one["boxes"][one["labels"] == "cat"][:, 2] @ one["scores"][:1] for one in y_pred]

    gold = [{"boxes": [[0, 0, 9, 9]], "labels": ["cat"]}] * 2
    answers = [{"boxes": [[2, 0, w, 9]], "labels": ["cat"], "scores": [0.5]} for w in (4, 8)]
    metric = gb.metric(width_of_cats, best="high")
    assert gb.score(gold, answers, box_format="xywh", metrics=metric)["width_of_cats"].value == 4
