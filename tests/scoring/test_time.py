"""`--time`: intervals and tests that allow for serial dependence."""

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


def inflation(values):
    """That of a mean, where each row is a time."""
    units = Serial.over(Independent(len(values)), np.arange(len(values)))

    def influence_on(other):
        own = other.buckets(slice(0, len(values))).sums(values - values.mean())
        return own[:, None] / len(values)

    return units.inflation(influence_on)


def test_without_memory_the_variance_is_the_mean_square_of_the_slowest_cosines():
    values = np.diff(np.random.default_rng(0).normal(size=201))
    found = inflation(values)
    slowest = fft.dct(values, norm="ortho")[1 : int(found.freedom[0]) + 1]
    assert found.freedom[0] == 11
    assert found.variance[0] == pytest.approx(np.mean(slowest**2) / values.var(), rel=1e-4)


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_the_inflation_is_that_of_an_autoregression(memory):
    rng = np.random.default_rng(0)
    found = np.mean([inflation(drifting(rng, 2000, memory)).variance[0] for _ in range(200)])
    assert found == pytest.approx((1 + memory) / (1 - memory), rel=0.1)


def test_equal_systems_seldom_get_a_winner():
    tables = [forecasts(seed=seed) for seed in range(40)]
    wins = [
        sum(compared(table, **time).verdict != "inconclusive" for table in tables)
        for time in ({}, {"time": "date"})
    ]
    assert wins[0] > 12 and wins[1] <= stats.binom.ppf(0.99, 40, 0.06)


def test_values_stay_and_intervals_never_narrow():
    table = forecasts(memory=-0.8)
    plain, timed = (gb.compare(data=table, time=time) for time in (None, "date"))
    for one, other in zip(plain.estimates, timed.estimates, strict=True):
        assert other.value == one.value
        assert other.low <= one.low and one.high <= other.high


def test_the_order_is_the_columns_however_it_is_written(cli, tmp_path):
    table = forecasts()
    wanted = width(compared(table, time=np.arange(500)))
    assert wanted > 2 * width(compared(table))
    assert width(compared(table, time="date")) == pytest.approx(wanted)
    hours = pd.date_range("2022-01-01", periods=500, freq="h", tz="UTC")
    zones = np.random.default_rng(0).choice(["Asia/Tokyo", "America/Lima"], 500)
    table["date"] = [h.tz_convert(z).isoformat() for h, z in zip(hours, zones, strict=True)]
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "f.csv", index=False)
    found = cli("compare", tmp_path / "f.csv", "--time", "date", "-m", "mae", "--json").json
    assert found["about"]["times"] == 500
    one = found["comparisons"][0]
    assert one["high"] - one["low"] == pytest.approx(wanted, rel=0.05)


def test_a_column_called_time_is_not_taken():
    table = forecasts().rename(columns={"date": "time"})
    assert compared(table) == compared(table.drop(columns="time"))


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

    alone = found(group="store") if shared == "store" else found(time="date")
    assert alone > 3 * found()
    assert found(group="store", time="date") == pytest.approx(alone, rel=0.15)


def test_slices_allow_for_time_or_say_that_they_cannot():
    table = forecasts().assign(half=np.arange(500) % 2, day=np.arange(500) // 250)
    plain, timed, two = (
        gb.compare(data=table, metrics="mae", by="half", time=time).comparisons
        for time in (None, "date", "day")
    )
    assert len(timed) == 3
    assert all(width(a) > 1.4 * width(b) for a, b in zip(timed, plain, strict=True))
    assert all("cannot allow for serial dependence" in one.note for one in two)


def test_a_metric_of_your_own_is_widened_as_ours_is():
    def own_error(y_true, y_pred):
        return np.mean(np.abs(y_true - y_pred))

    table, own = forecasts(200), gb.metric(own_error, best="low")
    ours = compared(table, time="date")
    assert width(compared(table, time="date", metrics=own)) == pytest.approx(width(ours), rel=0.15)


@pytest.mark.parametrize(
    "keywords",
    [{"test": "permutation"}, {"test": "paired_t"}, {"interval": "percentile"}, {"stream": True}],
)
def test_what_cannot_allow_for_time_is_refused(keywords, tmp_path):
    forecasts().to_csv(tmp_path / "f.csv", index=False)
    with pytest.raises(gb.InputError, match="time"):
        compared(tmp_path / "f.csv", time="date", **keywords)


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
    assert "time-not-allowed-for" in {one.code for one in named.findings}
