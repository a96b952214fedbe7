"""The rules of the gate, each at its edge and in both directions."""

import numpy as np
import pytest
from scipy import stats

import goldbench as gb
from goldbench.io import parts

TRUTH = np.arange(400) % 2
PREDICTION = np.where(np.arange(400) < 40, 1 - TRUTH, TRUTH)


def passes(requirement, *, strict):
    try:
        gb.gate(TRUTH, PREDICTION, require=requirement, strict=strict, interval="wilson")
    except gb.GateFailed:
        return False
    return True


@pytest.mark.parametrize("relation", ["<=", "<"])
def test_a_ceiling_must_be_above_the_whole_interval(relation):
    high = stats.binomtest(40, 400).proportion_ci(method="wilson").high
    assert passes(f"error_rate{relation}{high - 0.001}", strict=False)
    assert not passes(f"error_rate{relation}{high - 0.001}", strict=True)
    assert passes(f"error_rate{relation}{high + 0.001}", strict=True)


@pytest.mark.parametrize("relation", [">=", ">"])
def test_a_floor_must_be_below_the_whole_interval(relation):
    low = stats.binomtest(360, 400).proportion_ci(method="wilson").low
    assert passes(f"accuracy{relation}{low + 0.001}", strict=False)
    assert not passes(f"accuracy{relation}{low + 0.001}", strict=True)
    assert passes(f"accuracy{relation}{low - 0.001}", strict=True)


def judged(*arguments, **keywords):
    try:
        return gb.gate(*arguments, **keywords)
    except gb.GateFailed as failure:
        return failure.report


def checks(report, metric):
    return [one for one in report.to_dict()["about"]["gate"]["checks"] if one["metric"] == metric]


def wrong_on(rows):
    return np.where(np.isin(np.arange(400), rows), 1 - TRUTH, TRUTH)


def test_a_floor_forgives_rounding_and_no_more():
    assert passes("accuracy>=0.9000000000000002", strict=False)
    assert not passes("accuracy>=0.9000000001", strict=False)
    assert not passes("accuracy>0.9", strict=False)


def test_the_check_of_a_floor_says_what_was_held_to_what():
    report = judged(TRUTH, PREDICTION, require="accuracy>=0.89", strict=True, interval="wilson")
    [check] = checks(report, "accuracy")
    interval = stats.binomtest(360, 400).proportion_ci(method="wilson")
    assert [check["value"], check["low"], check["high"]] == pytest.approx([0.9, *interval])
    assert (check["relation"], check["limit"], check["level"]) == (">=", 0.89, 0.95)
    assert (check["strict"], check["outcome"]) == (True, "failed")


@pytest.mark.parametrize("requirement", ["error_rate>=0.05", "accuracy<=0.95", 0.9])
def test_a_requirement_that_makes_no_sense_is_refused(requirement):
    with pytest.raises(gb.InputError, match=r"for being better|cannot be read"):
        passes(requirement, strict=False)


@pytest.mark.parametrize(("metric", "sign"), [("accuracy", -1), ("error_rate", 1)])
@pytest.mark.parametrize(
    ("strict", "margin", "outcome"),
    [
        (False, 0.04, "failed"),
        (False, 0.09, "passed"),
        (True, 0.11, "failed"),
        (True, 0.16, "passed"),
    ],
)
def test_the_margin_lies_on_the_worse_side(metric, sign, strict, margin, outcome):
    """The loss is 0.1, give or take 1.96 * sqrt(0.1 * 0.9 / 400) = 0.03."""
    given = {"metrics": metric, "margin": margin, "strict": strict}
    [check] = checks(judged(TRUTH, wrong_on(range(80)), against=PREDICTION, **given), metric)
    assert check["value"] == pytest.approx(sign * 0.1)
    assert (check["relation"], check["limit"]) == ("<=" if sign > 0 else ">=", sign * margin)
    assert (check["level"], check["strict"], check["outcome"]) == (0.95, strict, outcome)


@pytest.mark.parametrize("strict", [False, True])
def test_levels_are_shared_among_the_tests(strict):
    past = gb.score(TRUTH, PREDICTION, metrics=["accuracy", "recall"], by=np.arange(400) // 2 % 2)
    given = {"by": np.arange(400) // 2 % 2, "margin": 0.1, "strict": strict}
    report = judged(TRUTH, wrong_on(range(20, 60)), against=past, **given)
    deciding = 0.95 if strict else 1 - 0.05 / 3
    assert [one["level"] for one in checks(report, "accuracy")] == pytest.approx([deciding] * 3)
    assert [one["level"] for one in checks(report, "recall")] == pytest.approx([1 - 0.025 / 3] * 3)


def test_a_margin_is_as_many_standard_errors_on_another_scale():
    truth = np.arange(100.0)
    old = truth + 10 * np.sin(truth)
    past = gb.score(truth, old, metrics=["mae", "mse"], task="regression")
    report = judged(truth, truth + 10 * np.cos(truth), against=past, margin=0.5)
    scale = np.std((old - truth) ** 2) / np.std(abs(old - truth))
    assert checks(report, "mae")[0]["limit"] == 0.5
    # The limit is rounded to two digits, and comes from resampled intervals.
    assert checks(report, "mse")[0]["limit"] == pytest.approx(0.5 * scale, rel=0.1)


@pytest.mark.parametrize("metric", ["rmse", "r2"])
@pytest.mark.parametrize(
    ("half_widths", "size", "outcome"), [(3.8, "large", "passed"), (4.2, "extreme", "failed")]
)
def test_one_wild_answer_fails_past_four_half_widths(metric, half_widths, size, outcome):
    truth = np.arange(20.0)
    errors = np.resize([1.0, -2, 0.5, -7, 3], 20)
    past = gb.score(truth, truth + errors, metrics=metric, task="regression")
    old = past[metric]
    if metric == "rmse":
        squares = 20 * (old.value + half_widths * (old.high - old.value)) ** 2
    else:
        squares = 20 * truth.var() * (1 - old.value + half_widths * (old.value - old.low))
    errors[0] = np.sqrt(squares - errors[1:] @ errors[1:])
    [check] = checks(judged(truth, truth + errors, against=past, metrics=metric), metric)
    assert (check["unproven_loss"], check["outcome"]) == (size, outcome)


def test_an_unproven_loss_in_a_slice_is_marked_only_if_likely_and_very_large():
    """Six losses and no gain have p = 2 / 2**6, which is under 0.05 but over 0.05 / 5."""
    by = np.repeat(["both", "likely", "large", "rest"], [16, 30, 10, 344])
    new = wrong_on([*range(6), *range(16, 22), *range(46, 50)])
    report = judged(TRUTH, new, against=wrong_on(range(60, 80)), metrics="accuracy", by=by)
    marked = [one for one in checks(report, "accuracy") if one.get("unproven_loss")]
    assert [(*one["slice"].values(), one["outcome"]) for one in marked] == [("both", "passed")]


@pytest.mark.parametrize(("rows", "outcome"), [(4, "skipped"), (100, "failed")])
def test_a_slice_may_lose_a_metric_only_where_it_was_barely_known(rows, outcome):
    inside = np.arange(400) >= 400 - rows
    by, new = np.where(inside, "in", "out"), np.where(inside, 0, PREDICTION)
    report = judged(TRUTH, new, against=PREDICTION, metrics="precision", by=by)
    [check] = [
        one for one in checks(report, "precision") if "in" in (one.get("slice") or {}).values()
    ]
    assert check["outcome"] == outcome
    untested = [one.severity for one in report.findings if one.code == "slices-not-tested"]
    assert untested == ["warning"] * (outcome == "skipped")


def test_a_metric_with_no_better_direction_cannot_decide():
    with pytest.raises(gb.InputError, match="neither direction"):
        gb.gate(TRUTH, TRUTH, against=PREDICTION, metrics="selection_rate")


@pytest.mark.parametrize(
    ("stream", "gained", "metric", "margin", "limit", "outcome"),
    [
        (False, 0, "accuracy", None, 0, "failed"),
        (True, 4, "accuracy", 0.03, -0.03, "passed"),
        (False, 4, "mae", 0.03, 0, "failed"),
    ],
)
def test_the_share_answered_has_an_exact_interval(
    write, monkeypatch, stream, gained, metric, margin, limit, outcome
):
    monkeypatch.setattr(parts, "PART_BYTES", 3000)
    monkeypatch.setattr(parts, "PART_CELLS", 800)
    for name, gaps in (("old.csv", range(50, 100 * gained, 100)), ("new.csv", range(380, 400))):
        answers = [None if row in gaps else int(one) for row, one in enumerate(PREDICTION)]
        write(name, prediction=answers)
    task = "regression" if metric == "mae" else "classification"
    given = {"metrics": metric, "task": task, "missing": "drop", "margin": margin}
    report = judged(data="new.csv", against="old.csv", stream=stream, **given)
    [check] = checks(report, "share answered")
    shares = np.array(stats.binomtest(gained, gained + 20).proportion_ci(0.975))
    expected = [(gained - 20) / 400, *(2 * shares - 1) * (gained + 20) / 400]
    assert [check["value"], check["low"], check["high"]] == pytest.approx(expected)
    assert (check["system"], check["limit"], check["outcome"]) == ("new", limit, outcome)


def test_a_system_that_is_new_or_gone_is_named():
    def said(new, old):
        past = gb.compare(TRUTH, dict.fromkeys(old, PREDICTION), metrics="accuracy")
        report = judged(gb.compare(TRUTH, dict.fromkeys(new, PREDICTION)), against=past)
        [message] = [one.message for one in report.findings if one.code == "system-not-compared"]
        return message.partition(" has no ")[2], report.to_dict()["about"]["gate"]["passed"]

    assert said("abc", "ab") == ('"c" to compare.', True)
    assert said("ab", "abc") == ('"c" to compare.', False)


def test_labels_are_not_all_that_is_watched_where_the_past_gave_scores():
    """The new scores give the same labels, and rank the rows worse."""
    spread = np.arange(400) / 1000
    old = np.where(PREDICTION == 1, 0.55, 0.05) + spread
    new = np.where(PREDICTION == 1, 0.95, 0.45) - spread
    past = gb.score(TRUTH, PREDICTION, score=old, metrics="accuracy")
    report = judged(
        TRUTH, PREDICTION, score=np.where(np.arange(400) < 40, 1.0 * PREDICTION, new), against=past
    )
    every = report.to_dict()["about"]["gate"]["checks"]
    outcomes = {one["metric"]: one["outcome"] for one in every}
    assert (outcomes["accuracy"], outcomes["roc_auc"]) == ("passed", "failed")


def test_a_loss_on_a_second_metric_only_warns():
    new = np.where(np.arange(400) < 80, 0, TRUTH)
    report = gb.gate(TRUTH, new, against=TRUTH, metrics=["precision", "recall"])
    [found] = [one for one in report.findings if one.code == "other-metric-worse"]
    assert found.severity == "warning"
    assert "is worse on recall" in found.message


def test_the_gate_draws_its_intervals_whatever_the_report_asked_for():
    new = gb.score(TRUTH, wrong_on(range(80)), metrics="accuracy", intervals=False)
    report = judged(new, against=gb.score(TRUTH, PREDICTION, metrics="accuracy"), strict=True)
    assert [one["outcome"] for one in checks(report, "accuracy")] == ["failed"]
    result = report.to_dict()
    assert (result["command"], result["about"]["gate"]["strict"]) == ("gate", True)


def test_a_floor_may_hold_a_metric_of_ones_own():
    def agreement(truth, prediction):
        return np.mean(truth == prediction)

    report = judged(TRUTH[:50], PREDICTION[:50], metrics=[agreement], require="agreement>=0.3")
    [check] = checks(report, "agreement")
    assert (check["value"], check["outcome"]) == (0.2, "failed")


def test_one_loss_on_every_item_is_judged_by_the_sign_test():
    """Five signs alike have p = 2 / 2**5, which is over 0.05, and six have half of that."""

    def judge(rows):
        truth = np.arange(float(rows))
        return judged(truth, truth + 2, against=truth + 1, metrics="mae", task="regression")

    [check] = checks(judge(6), "mae")
    assert (check["low"], check["high"], check["outcome"]) == (1, 1, "failed")
    with pytest.raises(gb.InputError, match="cannot be tested"):
        judge(5)
