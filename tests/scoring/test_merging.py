"""What is added up over rows and parts, which must not depend on where the parts are cut."""

import numpy as np
import polars as pl
import pytest

import goldbench as gb
from goldbench.api import accumulator


def test_gaps_counted_as_wrong_are_summed_over_the_parts(monkeypatch):
    monkeypatch.setattr(accumulator, "HELD_CELLS", 100)
    truth = ["cat", "dog"] * 50
    keywords = {"metrics": "accuracy", "missing": "wrong", "classes": ["cat", "dog"]}
    seen, other = gb.Accumulator(**keywords), gb.Accumulator(**keywords)
    for own, gaps in ((seen, 3), (seen, 5), (other, 11)):
        own.update(truth, [None] * gaps + truth[gaps:])
    report = seen.merge(other).report()
    assert "streamed" in [one.code for one in report.findings]
    assert report.to_dict()["about"]["missing"] == {"dropped": 0, "counted_wrong": 19}
    assert report["accuracy"].value == pytest.approx(281 / 300)


@pytest.mark.parametrize(("direction", "worst"), [("minimize", 1), ("maximize", 0)])
def test_a_missing_grade_counts_as_the_worst(direction, worst):
    grades = [0, 1, 0, 0, 1, 0]
    rows = pl.DataFrame({"grade": [*grades, None, None]})
    report = gb.score(data=rows, missing="wrong", **{direction: "grade"})
    assert report["grade"].value == pytest.approx(np.mean([*grades, worst, worst]))


def test_a_forecast_interval_covers_what_is_between_both_its_ends():
    below, inside, above = [1.0], [4.0, 5.0, 5.5, 6.0], [6.5, 7.0, 9.0]
    rows = pl.DataFrame({"unique_id": "a", "ds": range(8), "y": [*below, *inside, *above]})
    rows = rows.with_columns(**{"M": 5.0, "M-lo-80": 4.0, "M-hi-80": 6.0})
    assert gb.score(data=rows, metrics="coverage@80")["coverage@80"].value == pytest.approx(4 / 8)


@pytest.fixture
def tallied(monkeypatch):
    """Gives an accumulator that tallies each batch as it comes."""
    monkeypatch.setattr(accumulator, "HELD_CELLS", 1)

    def tallied(*batches, **keywords):
        seen = gb.Accumulator(**keywords)
        for batch in batches:
            seen.update(**batch)
        return seen

    return tallied


def cut(size, **columns):
    starts = range(0, len(columns["truth"]), size)
    return [{role: cells[at : at + size] for role, cells in columns.items()} for at in starts]


def ends(estimate):
    return estimate.value, estimate.low, estimate.high


ROWS = np.arange(120)
TRUTH = ROWS % 2
PREDICTION = np.where(ROWS % 7 < 2, 1 - TRUTH, TRUTH)


def test_small_batches_are_tallied_once_they_add_up(monkeypatch):
    monkeypatch.setattr(accumulator, "HELD_CELLS", 100)
    seen, streamed = gb.Accumulator(metrics="accuracy", intervals=False), []
    for batch in cut(20, truth=TRUTH[:60], prediction=PREDICTION[:60]):
        streamed.append("streamed" in [one.code for one in seen.update(**batch).report().findings])
    assert streamed == [False, False, True]


def test_dropped_rows_are_summed_also_from_parts_that_have_no_other(tallied):
    def gaps(count):
        return {"truth": ["a", "b"] * 5, "prediction": [None] * count + ["a"] * (10 - count)}

    keywords = {"metrics": "accuracy", "missing": "drop", "classes": ["a", "b"], "intervals": False}
    seen = tallied(gaps(2), gaps(10), gaps(4), **keywords)
    report = seen.merge(tallied(gaps(6), gaps(10), gaps(10), **keywords)).report()
    assert report.to_dict()["about"]["missing"]["dropped"] == 42
    assert report["accuracy"].value == 0.5


def test_the_fingerprint_and_the_time_span_are_of_all_the_parts(tallied):
    columns = {"truth": TRUTH, "prediction": PREDICTION, "time": np.datetime64("2024-01-01") + ROWS}
    whole = gb.score(**columns, metrics="accuracy").to_dict()["about"]
    seen = tallied(*cut(40, **columns), metrics="accuracy")
    about = seen.report().to_dict()["about"]
    assert about["fingerprints"] == whole["fingerprints"]
    assert about["window"] == {"first": "2024-01-01", "last": "2024-04-29"}


def test_batches_after_a_merge_go_on_from_the_rows_before(tallied):
    truth = np.arange(120.0)
    batches = cut(30, truth=truth, prediction=truth + 9 * np.sin(truth))
    keywords = {"metrics": "mae", "task": "regression"}
    merged = tallied(**keywords).merge(tallied(*batches[:3], **keywords)).update(**batches[3])
    whole = tallied(*cut(120, truth=truth, prediction=truth + 9 * np.sin(truth)), **keywords)
    assert ends(merged.report()["mae"]) == pytest.approx(ends(whole.report()["mae"]))
    assert ends(tallied(*batches, **keywords).report()["mae"]) == pytest.approx(
        ends(whole.report()["mae"])
    )


def test_the_scale_of_the_weights_does_not_move_an_interval(tallied):
    def accuracy(weight):
        batches = cut(40, truth=TRUTH, prediction=PREDICTION, weight=weight)
        return ends(tallied(*batches, metrics="accuracy").report()["accuracy"])

    weight = 1.0 + ROWS % 5
    assert accuracy(weight)[0] == pytest.approx(np.average(TRUTH == PREDICTION, weights=weight))
    assert accuracy(weight * 1024) == pytest.approx(accuracy(weight))


def test_the_first_part_settles_the_bins_also_across_a_merge(tallied):
    first, second = cut(60, truth=TRUTH, prediction=PREDICTION, by=ROWS + 0.5)
    keywords = {"metrics": "accuracy", "bins": 2, "intervals": False}
    report = tallied(**keywords).merge(tallied(first, **keywords)).update(**second).report()
    right = TRUTH == PREDICTION
    values = [one.value for one in report.estimates if one.slice]
    assert values == pytest.approx([right[:30].mean(), right[30:].mean()])


def test_a_warning_on_one_part_says_how_many_others_had_it(tallied):
    batches = cut(40, truth=np.where(TRUTH, "cat", "dog"), prediction=np.where(TRUTH, "cat", "Dog"))
    report = tallied(*batches, metrics="accuracy", intervals=False).report()
    messages = {one.code: one.message for one in report.findings}
    assert messages["label-case"].endswith("in 2 more.")


@pytest.mark.parametrize("folds", [2, 4])
def test_pooled_folds_widen_an_interval_by_nadeau_and_bengios_factor(folds):
    rows = np.arange(2000)
    table = pl.DataFrame({"id": rows, "truth": rows % 2, "prediction": rows % 2 ^ (rows % 5 < 2)})
    table = table.with_columns(learner=pl.lit("tree"))

    def width(data):
        accuracy = gb.score(data=data, metrics="accuracy", system_column="learner")["accuracy"]
        return accuracy.high - accuracy.low

    ratio = width(table.with_columns(fold=rows // 10 % folds)) / width(table)
    assert ratio == pytest.approx(np.sqrt(1 + folds / (folds - 1)), rel=0.01)


def test_it_does_not_matter_which_of_two_took_in_the_other(tallied):
    truth = np.arange(120.0)
    batches = cut(30, truth=truth, prediction=truth + 9 * np.sin(truth))

    def mae(ours, theirs):
        seen, other = (tallied(*own, metrics="mae", task="regression") for own in (ours, theirs))
        return ends(seen.merge(other).update(**batches[3]).report()["mae"])

    assert mae(batches[:1], batches[1:3]) == pytest.approx(mae(batches[1:3], batches[:1]))
