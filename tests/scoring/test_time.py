"""The time, named or found: intervals and tests that allow for serial dependence."""

import numpy as np
import pandas as pd
import pytest
from scipy import fft, signal, stats

import goldbench as gb
from goldbench.inference.resampling.independent import Independent
from goldbench.inference.resampling.serial import Serial


def drifting(rng, count, memory=0.9):
    noise = rng.normal(size=count + 200)
    return signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)[200:]


def forecasts(count=500, memory=0.9, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"date": pd.date_range("2022-01-01", periods=count)})
    table["actual"] = rng.normal(100, 20, count)
    for name in ("old", "new"):
        table[f"prediction_{name}"] = table.actual + drifting(rng, count, memory)
    return table


def width(one):
    return one.high - one.low


def compared(table, **keywords):
    return gb.compare(data=table, **{"metrics": "mae"} | keywords).comparisons[0]


def long_run(values):
    """The variance of a mean, where each row is a time, over that of independent rows."""
    units = Serial.over(Independent(len(values)), np.arange(len(values)))

    def influence_on(other):
        own = other.buckets(slice(0, len(values))).sums(values - values.mean())
        return own[:, None] / len(values)

    found = units.variance(influence_on)
    return found.value[0] * len(values) / values.var(), found.df[0]


def test_without_memory_the_variance_is_the_mean_square_of_the_slowest_cosines():
    values = np.diff(np.random.default_rng(0).normal(size=201)) + np.linspace(-1, 1, 200)
    inflation, df = long_run(values)
    slowest = fft.dct(values, norm="ortho")[1:12]
    assert df == pytest.approx(11)
    assert inflation == pytest.approx(np.mean(slowest**2) / values.var(), rel=1e-4)


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_the_inflation_is_that_of_an_autoregression(memory):
    rng = np.random.default_rng(0)
    found = np.mean([long_run(drifting(rng, 2000, memory))[0] for _ in range(200)])
    assert found == pytest.approx((1 + memory) / (1 - memory), rel=0.1)


def test_equal_systems_seldom_get_a_winner():
    tables = [forecasts(seed=seed) for seed in range(40)]
    wins = [
        sum(compared(table, **time).verdict != "inconclusive" for table in tables)
        for time in ({"time": False}, {})
    ]
    assert wins[0] > 12 and wins[1] <= stats.binom.ppf(0.99, 40, 0.06)


def test_values_stay_and_intervals_never_narrow():
    table = forecasts(memory=-0.8)
    plain, timed = (gb.compare(data=table, time=time) for time in (False, "date"))
    for one, other in zip(plain.estimates, timed.estimates, strict=True):
        assert other.value == one.value
        assert other.low <= one.low and one.high <= other.high


def test_the_order_is_the_columns_however_it_is_written(cli, tmp_path):
    table = forecasts()
    wanted = width(compared(table, time=np.arange(500)))
    assert wanted > 2 * width(compared(table, time=False))
    assert width(compared(table, time="date")) == pytest.approx(wanted)
    hours = pd.date_range("2022-01-01", periods=500, freq="h", tz="UTC")
    zones = np.random.default_rng(0).choice(["Asia/Tokyo", "America/Lima"], 500)
    table["date"] = [h.tz_convert(z).isoformat() for h, z in zip(hours, zones, strict=True)]
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "f.csv", index=False)
    found = cli("compare", tmp_path / "f.csv", "--time", "date", "-m", "mae", "--json").json
    assert found["about"]["times"] == 500
    one = found["comparisons"][0]
    assert one["high"] - one["low"] == pytest.approx(wanted, rel=0.05)


@pytest.mark.parametrize(
    "spell",
    [
        lambda dates: dates,
        lambda dates: dates.dt.strftime("%d/%m/%Y"),
        lambda dates: dates.dt.strftime("%b %d, %Y 10:00"),
        lambda dates: dates.dt.strftime("%Y%m%d").astype(int),
        lambda dates: (dates - pd.Timestamp(0)).dt.total_seconds(),
    ],
)
def test_a_column_of_dates_is_the_time_in_any_order(spell):
    table = forecasts().sample(frac=1, random_state=0)
    wanted = compared(table, time="date")
    report = gb.compare(data=table.assign(date=spell(table.date)), metrics="mae")
    assert report.comparisons[0] == wanted and "time by date" in str(report)


def test_the_dates_of_an_index_or_beside_other_dates_are_the_time():
    table = forecasts().sample(frac=1, random_state=0)
    wanted = compared(table, time="date")
    assert compared(table.set_index("date")) == wanted
    assert compared(table.set_index("date").rename_axis(None)) == wanted
    assert compared(table.assign(signup_date=np.sort(table.date))) == wanted


def test_a_day_of_the_month_is_no_time():
    table = forecasts(memory=0)
    parts = table.assign(month=table.date.dt.month, day=table.date.dt.day).drop(columns="date")
    assert "time" not in gb.compare(data=parts).to_dict()["about"]["columns"]


def test_dates_with_gaps_or_two_readings_stop_nothing():
    table = forecasts(120)
    months = pd.Series(pd.date_range("2001-01-01", periods=120, freq="MS").strftime("%d/%m/%Y"))
    report = gb.compare(
        data=table.assign(date=months.mask(table.index % 5 == 3, "unknown")), metrics="mae"
    )
    assert report.to_dict()["about"]["columns"]["time"] == "date"
    assert report.to_dict()["rows"] == 120


@pytest.mark.parametrize(
    "column",
    [
        {"time": np.random.default_rng(0).integers(100, 9000, 500)},
        {"year": np.random.default_rng(0).integers(1950, 2020, 500)},
        {"date_of_birth": pd.date_range("1950-01-01", periods=500)},
        {"version": [f"1.{k % 12 + 1}.{k % 9 + 10}" for k in range(500)]},
    ],
)
def test_durations_years_birthdays_and_versions_are_no_time(column):
    table = forecasts(memory=0).drop(columns="date")
    assert compared(table.assign(**column)) == compared(table)


def test_independent_rows_pay_little_for_their_dates():
    tables = [forecasts(memory=0, seed=seed) for seed in range(30)]
    assert np.mean([width(compared(t)) / width(compared(t, time=False)) for t in tables]) < 1.1


@pytest.mark.parametrize(("count", "memory", "short"), [(30, 0, 1), (500, 0.8, 0), (500, 1, 1)])
def test_a_window_that_shows_too_few_swings_is_named(count, memory, short):
    table = forecasts(count, min(memory, 0.9))
    if memory == 1:
        table["prediction_new"] += np.linspace(0, 20, count)
    said = " ".join(str(gb.compare(data=table, metrics="mae")).split())
    assert ("That is about these dates, 2022-01-01 to" in said) == bool(short)


def test_copies_at_one_time_add_nothing():
    table = forecasts()
    copies = compared(pd.concat([table] * 6), time="date")
    assert width(copies) == pytest.approx(width(compared(table, time="date")), rel=0.1)


@pytest.mark.parametrize("shared", ["store", "date"])
def test_a_panel_allows_for_groups_and_times_together(shared):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(np.indices((40, 100)).reshape(2, -1).T, columns=["store", "date"])
    error = rng.normal(size=100)[table[shared]] + rng.normal(size=4000)
    table = table.assign(truth=0.5, prediction=10 + error)

    def found(**roles):
        return width(gb.score(data=table, task="regression", metrics="mae", **roles)["mae"])

    alone = found(time=False) if shared == "store" else found(group=False)
    assert alone > 3 * found(group=False, time=False)
    assert found() == found(group="store", time="date")
    assert found(group="store", time="date") == pytest.approx(alone, rel=0.15)


def test_slices_allow_for_time():
    table = forecasts().assign(half=np.arange(500) % 2)
    plain, timed = (
        gb.compare(data=table, metrics="mae", by="half", time=time).comparisons
        for time in (False, None)
    )
    assert len(timed) == 3
    assert all(width(a) > 1.4 * width(b) for a, b in zip(timed, plain, strict=True))


def test_a_metric_of_your_own_is_widened_as_ours_is():
    def own_error(y_true, y_pred):
        return np.mean(np.abs(y_true - y_pred))

    table, own = forecasts(200), gb.metric(own_error, best="low")
    ours = compared(table, time="date")
    assert width(compared(table, time="date", metrics=own)) == pytest.approx(width(ours), rel=0.15)


@pytest.mark.parametrize(
    "keywords",
    [{"test": "permutation"}, {"test": "paired_t"}, {"interval": "percentile"}],
)
def test_what_cannot_allow_for_time_is_refused_if_that_was_named(keywords, tmp_path):
    forecasts().to_csv(tmp_path / "f.csv", index=False)
    with pytest.raises(gb.InputError, match="time"):
        compared(tmp_path / "f.csv", time="date", **keywords)
    unasked = gb.compare(data=tmp_path / "f.csv", metrics="mae", **keywords)
    assert [one.code for one in unasked.findings] == ["dependence-not-allowed-for"]


def test_a_date_that_could_be_either_month_is_refused():
    with pytest.raises(gb.InputError, match="date_format="):
        compared(forecasts().assign(date="03/04/2024"), time="date")


def test_a_gate_keeps_the_times_of_its_record(tmp_path):
    table = forecasts()
    shared = {"data": table, "metrics": "mae", "store": tmp_path}
    gb.score(prediction="prediction_old", time="date", record="main", **shared)
    gated = gb.gate(prediction="prediction_new", against="main", margin=9, **shared)
    assert width(gated.comparisons[0]) == pytest.approx(width(compared(table, time="date")))


def test_a_benchmark_that_only_scores_allows_for_time():
    table = forecasts()
    wanted = gb.score("actual", "prediction_old", data=table, time="date", metrics="mae")["mae"]
    shared = {"X": table, "y": "actual", "time": "date", "metrics": "mae"}
    systems = {"old": lambda X: X["prediction_old"]}
    found = next(e for e in gb.benchmark(systems, **shared).estimates if e.system == "old")
    assert (found.low, found.high) == pytest.approx((wanted.low, wanted.high))
    named = gb.benchmark(systems, test="paired_t", **shared)
    assert "dependence-not-allowed-for" in {one.code for one in named.findings}
