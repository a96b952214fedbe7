import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_pinball_loss

import goldbench as gb

rng = np.random.default_rng(1)
FULL = pd.DataFrame(
    {
        "unique_id": np.repeat(np.arange(12), 40),
        "ds": np.tile(np.arange(40), 12),
        "y": rng.gamma(3, size=480) * np.repeat(np.arange(1, 13), 40),
    }
)
CV = pd.concat([FULL[(FULL.ds > c) & (FULL.ds <= c + 6)].assign(cutoff=c) for c in (27, 30, 33)])
CV["M"] = CV.y.to_numpy() * rng.uniform(0.6, 1.5, len(CV))
CV["M-lo-80"], CV["M-hi-80"] = CV.M * 0.8, CV.M * 1.3
ONCE, PAST = CV[CV.cutoff == 33].drop(columns="cutoff"), FULL[FULL.ds <= 33]


def codes(report):
    return [one.code for one in report.findings if one.severity != "info"]


def test_the_published_scores_of_m4(reference):
    folder = reference / "m4_hourly"
    wanted = json.loads((folder / "expected.json").read_text())
    given = {"data": folder / "forecasts.parquet", "train_data": folder / "train.parquet"}
    report = gb.compare(**given, season=24, metrics=["mase", "smape", "rmsse"])
    for system in ("Naive", "SeasonalNaive"):
        assert round(report["mase", system].value, 3) == wanted["published"]["mase"][system]
        assert round(100 * report["smape", system].value, 3) == wanted["published"]["smape"][system]
        assert report["rmsse", system].value == pytest.approx(wanted["computed"]["rmsse"][system])
    assert report["mase", "baseline"].value == pytest.approx(report["mase", "SeasonalNaive"].value)
    # Its series have two lengths, and their steps are no shared dates.
    assert {one.winner for one in report.comparisons if one.against == "Naive"} <= {
        "SeasonalNaive",
        "baseline",
    }
    assert len(report.tables["horizons"]) == 48 and report.plot("horizons").to_dict()
    assert report.to_dict()["about"]["groups"] == 414 and not codes(report)


def test_a_backtests_table_scores_as_in_utilsforecast():
    """Version 0.2.17. The history holds the future too, and each cutoff hides it."""
    report = gb.score(data=CV, train_data=FULL, season=7)
    wanted = {
        "mase": 0.39842157240602755,
        "pinball@0.9": 1.0428205701060254,
        "coverage@80": 0.5648148148148148,
        "bias": 1.6085802577273376,
    }
    assert {name: report[name].value for name in wanted} == pytest.approx(wanted)
    assert report["wape"].value == pytest.approx((CV.M - CV.y).abs().sum() / CV.y.sum())
    last_season = FULL.set_index(["unique_id", "ds"]).y[zip(CV.unique_id, CV.ds - 7, strict=True)]
    naive = np.abs(last_season.to_numpy() - CV.y.to_numpy()).mean()
    assert report["mae", "baseline"].value == pytest.approx(naive)
    assert [row["horizon"] for row in report.tables["horizons"]] == list("123456")
    assert "80% intervals of M are too narrow" in " ".join(str(report).split())


def test_one_number_to_a_row_is_taken_as_the_quantile():
    report = gb.score(ONCE.y, ONCE.M, series=ONCE.unique_id, time=ONCE.ds, metrics="pinball@0.9")
    assert report["pinball@0.9"].value == pytest.approx(
        mean_pinball_loss(ONCE.y, ONCE.M, alpha=0.9)
    )
    assert "point-as-quantile" in [one.code for one in report.findings]
    with pytest.raises(gb.InputError, match=r"0\.1.*0\.9"):
        gb.score(data=ONCE, metrics="pinball@0.75")


def test_series_of_unequal_length_count_the_same_and_are_the_unit():
    table = ONCE[ONCE.ds <= 34 + ONCE.unique_id % 6]
    each = (2 * (table.M - table.y).abs() / (table.M + table.y)).groupby(table.unique_id).mean()
    found = gb.score(data=table, metrics="smape")["smape"]
    assert found.value == pytest.approx(each.mean())
    low, high = stats.ttest_1samp(each, 0).confidence_interval()
    assert 0.9 < (found.high - found.low) / (high - low) < 2


def test_one_series_agrees_with_diebold_and_mariano():
    """With Harvey, Leybourne and Newbold's correction, for forecasts 4 steps ahead."""
    rng, n, h, scores = np.random.default_rng(2), 400, 4, []
    for _ in range(30):
        a, b = lfilter(np.ones(h), [1], rng.normal(size=(2, n))) * [[1], [rng.uniform(0.8, 1.2)]]
        d = b**2 - a**2
        c = d - d.mean()
        variance = (c @ c + 2 * sum(c[k:] @ c[:-k] for k in range(1, h))) / n**2
        dm = d.mean() / np.sqrt(variance) * np.sqrt((n + 1 - 2 * h + h * (h - 1) / n) / n)
        truth = 100 + 10 * rng.normal(size=n)
        given = {"time": np.arange(n), "task": "forecast", "metrics": "mse"}
        (pair,) = gb.compare(truth, {"a": truth + a, "b": truth + b}, **given).comparisons
        scores.append((dm, np.sign(pair.difference) * stats.norm.isf(pair.p_value / 2)))
    theirs, ours = np.array(scores).T
    assert np.corrcoef(theirs, ours)[0, 1] > 0.97
    assert 0.8 < np.median(ours / theirs) < 1.1


def test_a_history_without_a_scale():
    flat = PAST.assign(y=PAST.y.where(PAST.unique_id > 1, 0.1))
    some = gb.score(data=ONCE, train_data=flat, season=7)
    rest = gb.score(data=ONCE[ONCE.unique_id > 1], train_data=PAST, season=7)
    assert some["rmsse"].value == pytest.approx(rest["rmsse"].value)
    assert "no scale" in some["mase"].note and "series-without-scale" in codes(some)
    none = gb.score(data=ONCE, train_data=PAST.assign(y=0.1), metrics="mase")["mase", "M"]
    assert np.isnan(none.value) and "constant" in none.note


def test_the_future_in_a_history_is_left_out_with_a_warning():
    report = gb.score(data=ONCE, train_data=FULL.sample(frac=1, random_state=0), season=7)
    clean = gb.score(data=ONCE, train_data=PAST, season=7)
    for system in ("M", "baseline"):
        assert report["mase", system].value == pytest.approx(clean["mase", system].value)
    assert "history-overlaps" in codes(report) and "history-overlaps" not in codes(clean)


@pytest.mark.parametrize(("frequency", "season"), [("D", 7), ("B", 5), ("MS", 12), ("h", 24)])
def test_seasons_stay_in_line_across_a_skipped_time(frequency, season):
    times = pd.date_range("2021-01-04", periods=9 * season, freq=frequency)
    steps = np.arange(len(times))
    table = pd.DataFrame({"ds": times, "y": 50.0 * (steps % season) + steps // season})
    history, test = table[: -2 * season].drop(index=[9, 3 * season + 1]), table[-2 * season :]
    report = gb.score(data=test.assign(prediction=test.y + 3), train_data=history, season=season)
    assert report["mase"].value == pytest.approx(3)
    assert report["mase", "baseline"].value == pytest.approx(1.5)


def test_files_are_joined_by_series_and_time_however_they_spell_it(tmp_path, cli):
    def written(table, name, form):
        days = {
            c: pd.Timestamp("2024-01-01") + pd.to_timedelta(table[c], "D")
            for c in table
            if c in ("ds", "cutoff")
        }
        table = table.assign(**days).sample(frac=1, random_state=len(name))
        table.to_csv(tmp_path / name, index=False, date_format=form)
        return tmp_path / name

    keys = CV[["unique_id", "ds", "cutoff"]]
    old = written(keys.assign(ETS=CV.M), "old.csv", "%Y-%m-%d")
    new = written(keys.assign(LGBM=CV.y + 1), "newer.csv", "%Y-%m-%dT%H:%M:%S")
    gold = written(FULL, "sales_all.csv", "%Y/%m/%d")
    found = cli("compare", old, new, "--gold", gold, "--train-data", gold, "--season", 7, "--json")
    values = {
        (e["system"], e["metric"]): e["value"] for e in found.json["estimates"] if not e["slice"]
    }
    assert values["old", "mase"] == pytest.approx(0.39842157240602755)
    assert values["newer", "mae"] == pytest.approx(1)
    refused = cli(
        "score", old, "--gold", gold, "--train-data", old.with_name("newer.csv"), "-o", new
    )
    assert refused.status == 2 and "overwritten" in refused.err


def test_a_gate_remembers_the_history(tmp_path):
    gb.score(data=CV, train_data=FULL, season=7, record="main", store=tmp_path)
    assert "baseline" not in str(gb.records(store=tmp_path))
    gb.gate(data=CV.sample(frac=1, random_state=0), against="main", store=tmp_path)
    with pytest.raises(gb.GateFailed, match="mase"):
        gb.gate(data=CV.assign(M=CV.M * 2), against="main", store=tmp_path)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"data": CV.drop(columns="cutoff")}, "cutoff"),
        ({"data": CV.assign(cutoff=30)}, "again|not after its cutoff"),
        ({"data": CV.assign(other=1.5)}, "Choose one"),
        ({"data": ONCE, "metrics": "mase"}, "train_data="),
        ({"data": ONCE, "season": 7}, "train_data="),
        ({"data": ONCE, "train_data": PAST.assign(unique_id=PAST.unique_id + 50)}, "alike"),
        ({"data": ONCE, "train_data": pd.concat([PAST, PAST])}, "one row for each"),
        ({"data": ONCE, "train_data": PAST.drop(columns="unique_id")}, "series="),
        ({"data": ONCE.assign(ds="03/04/2024")}, "date_format="),
    ],
)
def test_what_cannot_be_read_one_way_is_refused(given, words):
    with pytest.raises(gb.InputError, match=words):
        gb.score(**given)


def test_a_backtest_shows_a_system_only_the_past():
    seen = []

    def last_value(X_train, y_train, X_test):
        seen.append((X_train.ds.max(), X_test.ds.min(), X_test.ds.max(), "y" in X_test))
        past = X_train.assign(y=y_train).sort_values("ds").groupby("unique_id").y.last()
        return X_test.unique_id.map(past).to_numpy()

    table = FULL.sample(frac=1, random_state=0)
    systems = {"last": last_value, "ridge": {"estimator": Ridge(), "tune": {"alpha": [1, 100]}}}
    report = gb.benchmark(systems, table, "y", task="forecast", horizon=4, folds=3)
    assert seen == [(27, 28, 31, False), (31, 32, 35, False), (35, 36, 39, False)]
    assert report["mase", "last"].value == pytest.approx(report["mase", "baseline"].value)
    assert report["mase", "ridge"].value > 0 and len(report.tables["horizons"]) == 4
    assert "4 steps ahead from 3 rolling origins" in " ".join(str(report).split())


def test_a_lag_that_is_shorter_than_the_horizon_is_refused():
    table = FULL.assign(before=FULL.groupby("unique_id").y.shift(2)).dropna()
    given = {"series": "unique_id", "time": "ds", "folds": 2}
    with pytest.raises(gb.InputError, match=r'"before".*2 steps before'):
        gb.benchmark({"ridge": Ridge()}, table, "y", horizon=4, **given)
    assert gb.benchmark({"ridge": Ridge()}, table, "y", horizon=2, **given)["mase"].value > 0
    with pytest.raises(gb.InputError, match="past alone"):
        gb.benchmark({"ridge": Ridge()}, table.drop(columns="ds"), "y", series="unique_id")


def test_a_horizon_makes_a_table_of_dates_and_values_a_forecast():
    table = pd.DataFrame(
        {"week": pd.date_range("2020-01-06", periods=40, freq="7D"), "v": FULL.y[:40]}
    )
    last = {"last": lambda X, y, X_test: np.full(len(X_test), list(y)[-1])}
    report = gb.benchmark(last, table, "v", time="week", horizon=4)
    assert report["mase", "last"].value == pytest.approx(report["mase", "baseline"].value)


def test_a_cutoff_of_any_name_and_bounds_that_are_swapped():
    renamed = CV.rename(columns={"cutoff": "origin"})
    report = gb.score(data=renamed, cutoff="origin", train_data=FULL, season=7)
    assert report["mase"].value == pytest.approx(0.39842157240602755)
    with pytest.raises(gb.InputError, match="swapped"):
        gb.score(data=CV.rename(columns={"M-lo-80": "M-hi-80", "M-hi-80": "M-lo-80"}))


def test_smape_tells_small_errors_apart_as_mape_does():
    truth, (a, b) = np.full(60, 25.0), np.random.default_rng(3).normal(size=(2, 60))
    given = {"task": "forecast", "time": np.arange(60), "metrics": ["smape", "mape"]}
    pairs = gb.compare(truth, {"a": truth + a, "b": truth + 3 * b}, **given).comparisons
    assert [one.verdict for one in pairs] == ["worse", "worse"]


def test_a_gate_sees_quantiles_break_while_the_point_forecast_holds():
    past = gb.score(data=CV, metrics="mae")
    with pytest.raises(gb.GateFailed, match="pinball"):
        gb.gate(data=CV.assign(**{"M-hi-80": CV.M + 1e4}), against=past)


def test_the_table_of_all_actual_values_may_be_the_history_too():
    report = gb.score(data=ONCE.drop(columns="y"), gold=FULL, train_data=FULL, metrics="mase")
    assert not codes(report) and "-0 " not in str(report)


def fortnight(rng, shock):
    """200 random walks. One forecast runs high and one low, and a third is nearer than both."""
    shop, day = np.indices((200, 14)).reshape(2, -1)
    moves = rng.normal(size=(200, 14)).cumsum(axis=1).ravel() + shock * rng.normal(size=14)[day]
    dates = np.datetime64("2025-03-03") + day
    table = {"unique_id": shop, "ds": dates, "y": 100 + moves, "high": 101 + 0 * moves}
    return pd.DataFrame(table | {"low": 99 + 0 * moves, "near": 100 + 0.3 * moves})


def test_series_that_share_their_dates_shocks_seldom_give_equals_a_winner():
    rng = np.random.default_rng(0)
    tables = [fortnight(rng, 4).drop(columns="near") for _ in range(20)]
    shared, alone = (
        [gb.compare(data=table, metrics="mae", time=time) for table in tables]
        for time in (None, False)
    )
    assert sum(bool(one.comparisons[0].winner) for one in shared) <= 3
    assert sum(bool(one.comparisons[0].winner) for one in alone) >= 8
    assert "these dates, 2025-03-03 to 2025-03-16" in " ".join(str(shared[0]).split())


def test_errors_that_only_grow_with_the_horizon_are_no_shock():
    rng = np.random.default_rng(0)
    reports = [gb.compare(data=fortnight(rng, 0), metrics="mae") for _ in range(10)]
    assert sum("times" in one.to_dict()["about"] for one in reports) <= 3
