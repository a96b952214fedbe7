"""Plans for labelling, and sheets as the gold of a whole pool."""

from bisect import bisect_left

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom
from sklearn.metrics import f1_score

import goldbench as gb

POOL = 5000
RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=POOL)
OLD = TRUTH ^ (RNG.random(POOL) < 0.15)
NEW = np.where(RNG.random(POOL) < np.where(OLD == TRUTH, 0.03, 0.5), 1 - OLD, OLD)
DIFFER = OLD != NEW
IDS = np.char.add("m", np.arange(POOL).astype(str))
FILES = {
    name: pl.DataFrame({"id": IDS, "text": np.char.add("mail ", IDS), "prediction": said})
    for name, said in (("old", OLD), ("new", NEW))
}


def rows_of(sheet):
    return sheet["id"].str.slice(1).cast(int).to_numpy()


def filled(plan, truth=TRUTH):
    sheet = plan.per_item()
    return sheet.with_columns(truth=truth[rows_of(sheet)])


@pytest.fixture(scope="module")
def sheet():
    return filled(gb.plan(FILES, labels=200, show="text"))


def stratified(sheet, values):
    """The textbook's estimate of a mean and its standard error (Cochran 1977, 5.2 and 5.4)."""
    rows = rows_of(sheet.drop_nulls("truth"))
    strata = [(side.mean(), values[rows[side[rows]]]) for side in (DIFFER, ~DIFFER)]
    mean = sum(share * own.mean() for share, own in strata)
    return mean, np.sqrt(sum(share**2 * own.var(ddof=1) / len(own) for share, own in strata))


def test_a_sheet_has_no_answer_and_leaves_every_item_a_chance(sheet):
    assert sheet.columns == ["id", "text", "truth", "inclusion_probability", "check"]
    assert len(sheet) == 200
    assert 170 < DIFFER[rows_of(sheet)].sum() < 195
    assert (1 / sheet["inclusion_probability"]).sum() == pytest.approx(POOL, rel=1e-3)


def test_a_filled_sheet_gives_the_stratified_estimate_of_the_pool(sheet):
    report = gb.compare(data=FILES, gold=sheet, metrics=["accuracy", "f1"])
    mean, error = stratified(sheet, 1.0 * (NEW == TRUTH) - (OLD == TRUTH))
    one = report.comparisons[0]
    assert (one.system, one.verdict, one.difference) == ("new", "better", pytest.approx(mean))
    assert 1 < (one.high - one.low) / (2 * 1.96 * error) < 1.15
    rows, weights = rows_of(sheet), 1 / sheet["inclusion_probability"].to_numpy()
    expected = f1_score(TRUTH[rows], NEW[rows], sample_weight=weights)
    assert report["f1", "new"].value == pytest.approx(expected, rel=1e-3)
    result = report.to_dict()
    assert (result["rows"], result["about"]["sample"]["labels"]) == (POOL, 200)
    assert result["about"]["sample"]["worth"] > 8 * 200
    assert not [one for one in report.findings if one.severity == "warning"]


def test_a_sheet_may_be_sorted_and_have_blank_rows(sheet, tmp_path):
    sheet = sheet.with_columns(truth=pl.when(pl.int_range(200) % 7 > 0).then("truth"))
    sheet.sort("id").write_csv(
        tmp_path / "todo.csv", separator=";", decimal_comma=True, include_bom=True
    )
    report = gb.score(data=FILES["new"], gold=tmp_path / "todo.csv", metrics="accuracy")
    assert report["accuracy"].low < (NEW == TRUTH).mean() < report["accuracy"].high
    assert {one.code: one for one in report.findings}["labels-left-blank"].evidence == {"items": 29}


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda s: s.with_columns(s["inclusion_probability"].clone().scatter(3, 0.5)), "edited"),
        (lambda s: s.with_columns(s["id"].clone().scatter(3, "x")), "predictions lack"),
        (lambda s: s.drop("check").with_columns(inclusion_probability=0.5), "stand for about 400"),
        (lambda s: pl.concat([s, s[:1]]), "repeats an item"),
        (lambda s: s.with_columns(truth=pl.lit(None, pl.String)), "no labels yet"),
    ],
)
def test_a_spoilt_sheet_is_refused(sheet, spoil, said):
    with pytest.raises(gb.InputError, match=said):
        gb.compare(data=FILES, gold=spoil(sheet))


def test_a_second_round_adds_to_the_first(sheet, tmp_path):
    both = gb.plan(FILES, labels=100, gold=sheet).per_item()
    assert (len(both), both["truth"].null_count()) == (300, 100)
    assert (1 / both["inclusion_probability"]).sum() == pytest.approx(POOL, rel=1e-3)
    sheet.write_csv(tmp_path / "todo.csv")
    with pytest.raises(gb.InputError, match="would be lost"):
        gb.plan(FILES, labels=100, save_items=tmp_path / "todo.csv")


def test_a_gate_takes_the_sheet_against_a_record(sheet, tmp_path):
    gb.score(data=FILES["new"], gold=sheet, record="main", store=tmp_path)
    with pytest.raises(gb.GateFailed):
        gb.gate(data=FILES["old"], gold=sheet, against="main", store=tmp_path)


def test_the_labels_for_a_gap_are_about_those_of_a_sign_test():
    lead = 0.02 / DIFFER.mean()
    disagreements = (1.96 + 0.8416) ** 2 * (1 - lead**2) / lead**2
    plan = gb.plan(FILES, gap=0.02, metrics="accuracy").to_dict()["about"]["plan"]
    assert plan["labels"] == pytest.approx(disagreements / 0.93, rel=0.08)
    assert plan["power"] == pytest.approx(0.8, abs=0.01)


def test_a_plan_of_few_labels_has_the_power_that_it_promises():
    gap = DIFFER.mean() / 2
    sheet = gb.plan(FILES, gap=gap, metrics="accuracy").per_item()
    rows = rows_of(sheet)
    disputed = rows[DIFFER[rows]]

    def is_shown(wins):
        truth = OLD.copy()
        truth[disputed[:wins]] = NEW[disputed[:wins]]
        gold = sheet.with_columns(truth=truth[rows])
        [one] = gb.compare(data=FILES, gold=gold, metrics="accuracy").comparisons
        return one.winner == "new"

    fewest = bisect_left(range(len(disputed)), True, key=is_shown)
    assert binom.sf(fewest - 1, len(disputed), 0.75) == pytest.approx(0.8, abs=0.08)


def test_one_regression_needs_a_pilot():
    truth = RNG.normal(50, 10, POOL)
    said = pl.DataFrame({"id": IDS, "prediction": truth + RNG.normal(0, 2, POOL)})
    with pytest.raises(gb.InputError, match="pilot"):
        gb.plan(said, precision=0.1)
    pilot = filled(gb.plan(said, labels=100), truth)
    sheet = filled(gb.plan(said, precision=0.1, gold=pilot), truth)
    mae = gb.score(data=said, gold=sheet)["mae"]
    assert mae.low < 2 * np.sqrt(2 / np.pi) < mae.high
    assert (mae.high - mae.low) / 2 == pytest.approx(0.1, rel=0.35)


def test_a_sheet_of_a_judges_answers_corrects_it():
    judged = {
        name: pl.DataFrame({"id": IDS, "judge": own}) for name, own in (("a", OLD), ("b", NEW))
    }
    sheet = gb.plan(judged, outcome="judge", labels=400).per_item()
    assert (len(sheet), sheet["answer_of"].n_unique()) == (400, 2)
    report = gb.compare(data=judged, outcome="judge", human=sheet.with_columns(truth=1))
    assert report["judge", "a"].value == pytest.approx(1, abs=0.01)


def test_the_commands(cli, tmp_path):
    for name, table in FILES.items():
        table.write_csv(tmp_path / f"{name}.csv")
    files, todo = [tmp_path / "old.csv", tmp_path / "new.csv"], tmp_path / "todo.csv"
    assert (
        "Label 200 of the 5,000" in cli("plan", *files, "--labels", "200", "--save-items", todo).out
    )
    sheet = pl.read_csv(todo)
    sheet.with_columns(truth=TRUTH[rows_of(sheet)]).write_csv(todo)
    assert "from 200 labels" in " ".join(cli("compare", *files, "--gold", todo).out.split())


def log(rng, shift, flipped=0.0):
    risk = 1 / (1 + np.exp(-rng.normal(shift, 2, 3000)))
    truth = (rng.random(3000) < risk) ^ (rng.random(3000) < flipped)
    # The scores are not calibrated, but are in the right order.
    return pl.DataFrame({"truth": truth * 1, "score": risk**2})


@pytest.mark.parametrize("flipped", [0, 0.2])
def test_a_monitor_estimates_weeks_with_no_labels_until_that_proves_wrong(flipped):
    rng = np.random.default_rng(1)
    reference, known, unknown = log(rng, 0), log(rng, 0, flipped), log(rng, -3)
    live = pl.concat(
        [
            known.with_columns(date=pl.date(2024, 1, 1)),
            unknown.with_columns(date=pl.date(2024, 1, 8), truth=None),
        ]
    )
    report = gb.monitor(live, time="date", period="week", against=reference, metrics="accuracy")
    right = ((unknown["score"] >= 0.5) == unknown["truth"]).mean()
    first, second = (row["estimated_accuracy"] for row in report.tables["periods"])
    assert (first, second) == (None, pytest.approx(right, abs=0.02))
    codes = [one.code for one in report.findings]
    assert "metrics-estimated" in codes
    assert ("estimate-proved-wrong" in codes) == bool(flipped)


def test_a_sheets_values_do_not_depend_on_the_order_of_the_metrics():
    noise = np.random.default_rng(1).uniform(0, 0.49, (2, POOL))
    files = {
        name: pl.DataFrame({"id": IDS, "score": np.abs(said - own)})
        for name, said, own in zip(("old", "new"), (OLD, NEW), noise, strict=True)
    }
    sheet = filled(gb.plan(files, metrics="accuracy", labels=200))
    mean, _ = stratified(sheet, 1.0 * (NEW == TRUTH))
    for metrics in (["accuracy", "roc_auc"], ["roc_auc", "accuracy"]):
        report = gb.compare(data=files, gold=sheet, metrics=metrics)
        assert report["accuracy", "new"].value == pytest.approx(mean)
