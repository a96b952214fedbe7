"""Values against scikit-learn on the flattened tokens, and what is left out of them."""

import numpy as np
import pytest
from sklearn import metrics as sk

import goldbench as gb

rng = np.random.default_rng(0)
GOLD = np.where(rng.random((30, 24)) < 0.1, 255, rng.integers(5, size=(30, 24)))
SAID = np.where(rng.random((30, 24)) < rng.random((30, 1)), rng.integers(6, size=(30, 24)), GOLD)
SAID[:, 0] = 255
RATES = {
    "jaccard": sk.jaccard_score,
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "f1": sk.f1_score,
}
OVERALL = {
    "accuracy": sk.accuracy_score,
    "mcc": sk.matthews_corrcoef,
    "kappa": sk.cohen_kappa_score,
    "balanced_accuracy": sk.balanced_accuracy_score,
}
each_task = pytest.mark.parametrize("task", ["tagging", "segmentation"])


def score(task, gold, said, **keywords):
    if task == "segmentation":
        gold, said = (np.reshape(side, (len(side), 2, -1)) for side in (gold, said))
    return gb.score(gold, said, task=task, **keywords)


def warnings_of(report):
    return {one.code: one for one in report.findings if one.severity != "info"}


def assert_as_sklearn(measure, truth, said, labels, weight=None, overall=OVERALL):
    averages = ("macro", "micro", "weighted")
    report = measure([*overall, *RATES, *(f"{r}_{a}" for r in RATES for a in averages)])
    for name, function in overall.items():
        assert report[name].value == pytest.approx(function(truth, said, sample_weight=weight))
    for name, function in RATES.items():
        given = {"labels": labels, "sample_weight": weight, "zero_division": 0}
        for average in averages:
            expected = function(truth, said, average=average, **given)
            assert report[f"{name}_{average}"].value == pytest.approx(expected)
        each = [report[name, str(label)].value for label in labels]
        assert np.nan_to_num(each) == pytest.approx(function(truth, said, average=None, **given))


@each_task
@pytest.mark.parametrize("weight", [None, rng.random(30)])
@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_values_are_those_of_the_tokens_that_count(task, weight):
    counts = GOLD != 255
    assert_as_sklearn(
        lambda metrics: score(task, GOLD, SAID, ignore=255, weight=weight, metrics=metrics),
        GOLD[counts],
        SAID[counts],
        range(6),
        None if weight is None else weight[np.nonzero(counts)[0]],
    )


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_real_chunk_tags(reference):
    path = reference / "spans" / "output.txt"
    truth, said = zip(*(line.split()[-2:] for line in path.open() if line.strip()), strict=True)
    assert_as_sklearn(
        lambda metrics: gb.score(data=path, task="tagging", metrics=metrics),
        truth,
        said,
        sorted({*truth, *said}),
    )


def test_jaccard_of_classes_and_of_label_sets():
    truth, said = GOLD[:, 1] % 5, SAID[:, 1] % 5
    assert_as_sklearn(lambda m: gb.score(truth, said, metrics=m), truth, said, range(5), None, {})
    truth, said = GOLD[:, 1:5] % 2, SAID[:, 1:5] % 2
    assert_as_sklearn(lambda m: gb.score(truth, said, metrics=m), truth, said, range(4), None, {})


@each_task
def test_only_tokens_that_count_make_classes_and_items(task):
    gold = [[0, 1, 2, -100], [-100] * 4, [0, 1, 2, 2]]
    said = [[0, -100, 2, 7], [8, 8, 8, 8], [0, 1, 2, 2]]
    found = score(task, gold, said, ignore=[-100], metrics="accuracy").to_dict()
    assert (found["classes"], found["rows"]) == (["0", "1", "2"], 2)
    assert found["estimates"][0]["value"] == pytest.approx(6 / 7)
    with pytest.raises(gb.InputError, match="left to score"):
        score(task, gold[1:2], said[1:2], ignore=-100)


@each_task
@pytest.mark.parametrize("void", [-100, 255])
def test_padding_that_counts_is_named(task, void):
    gold = np.where(GOLD == 255, void, GOLD)
    with pytest.raises(gb.InputError, match=f"na=.*{void}.*ignore=.*na=False"):
        score(task, gold, gold)
    assert not warnings_of(score(task, gold, gold, na=void))
    assert not warnings_of(score(task, gold, gold, ignore=void))


@each_task
def test_255_may_be_a_class(task):
    binary, many = GOLD % 2 * 255, np.arange(512).reshape(8, 64) % 256
    for gold in (binary, many):
        assert not warnings_of(score(task, gold, gold, intervals=False))
    for gold, said in ((binary, binary // 255), (binary // 255, binary), (GOLD % 3, GOLD % 3 + 5)):
        assert "labels-differ" in warnings_of(score(task, gold, said, intervals=False))


@each_task
def test_two_classes_have_a_positive_one(task):
    gold, said = GOLD % 2, SAID % 2
    dice = score(task, gold, said, metrics="f1")["f1"]
    assert dice.value == pytest.approx(sk.f1_score(gold.ravel(), said.ravel()))
    report = score(task, GOLD, SAID, ignore=255, positive=3, metrics="jaccard")
    assert report["jaccard"].value == report["jaccard", "3"].value


@each_task
def test_the_item_is_the_unit(task):
    """The same errors at a finer resolution are no more evidence."""
    coarse, fine = (
        score(task, GOLD.repeat(k, 1), SAID.repeat(k, 1), ignore=255)["accuracy"] for k in (1, 50)
    )
    assert (fine.low, fine.high) == pytest.approx((coarse.low, coarse.high), abs=1e-3)
    with pytest.raises(gb.InputError, match="wilson"):
        score(task, GOLD, SAID, ignore=255, interval="wilson")


@each_task
def test_metrics_of_ones_own(task):
    def item_accuracy(y_true, y_pred):
        return [np.mean(t == p) for t, p in zip(y_true, y_pred, strict=True)]

    def pooled(y_true, y_pred):
        return np.mean(np.concatenate(y_true) == np.concatenate(y_pred))

    iou = gb.metric(lambda c: c.tp / (c.tp + c.fp + c.fn), name="iou", form="tally", best="high")
    report = score(task, GOLD, SAID, ignore=255, metrics=[item_accuracy, pooled, iou, "jaccard"])
    right, counts = (GOLD == SAID) & (GOLD != 255), GOLD != 255
    assert report["item_accuracy"].value == pytest.approx(np.mean(right.sum(1) / counts.sum(1)))
    assert report["pooled"].value == pytest.approx(right.sum() / counts.sum())
    assert report["iou", "2"].value == report["jaccard", "2"].value


@each_task
def test_the_confusion_table_and_the_worst_items(task):
    tables = score(task, GOLD, SAID, ignore=255).to_dict()["tables"]
    cells = {(row["truth"], row["prediction"]): row["count"] for row in tables["confusion"]["rows"]}
    assert cells["1", "2"] == ((GOLD == 1) & (SAID == 2)).sum()
    assert cells["1", None] == ((GOLD == 1) & (SAID == 255)).sum()
    wrong, worst = ((GOLD != SAID) & (GOLD != 255)).sum(axis=1), tables["worst"]["rows"][0]
    assert (worst["id"], worst["loss"]) == (str(wrong.argmax() + 1), wrong.max())
