"""`dependence-suspected`: raised for rows that share their errors, and for no others."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from scipy.signal import lfilter

import goldbench as gb
from goldbench.inference.tests import dependence


def suspected(report):
    return [one for one in report.findings if one.code == "dependence-suspected"]


def columns(report):
    return [one.evidence["column"] for one in suspected(report)]


def visits(patients=100, each=8, seed=0):
    """Shuffled. Half of an error's variance is its patient's."""
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.arange(patients).repeat(each))
    truth = rng.normal(size=len(patient))
    miss = 10 + rng.normal(size=patients)[patient] + rng.normal(size=len(patient))
    return {"who": patient, "truth": truth, "prediction": truth + miss}


def forecasts(rho, rows=500, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=rows).cumsum()
    return truth, truth + lfilter([1], [1, -rho], rng.normal(size=rows))


def test_serial_errors_are_noticed_and_the_numbers_say_so():
    report = gb.score(*forecasts(0.9), metrics="mae")
    (finding,) = suspected(report)
    assert "--time" in finding.remedy and finding.evidence["column"] is None
    assert "dependent" in report["mae"].note and "In doubt" in str(report)
    assert not suspected(gb.score(*forecasts(0), metrics="mae"))


@pytest.mark.parametrize(("rho", "codes"), [(0, []), (0.8, []), (1, ["slow-drift"])])
def test_with_time_only_a_drift_too_slow_for_the_series_is_doubted(rho, codes):
    order = np.random.default_rng(0).permutation(500)
    report = gb.score(*(one[order] for one in forecasts(rho)), time=order, metrics="mae")
    assert [one.code for one in report.findings if "drift" in one.code] == codes
    assert ("in-doubt" in report["mae"].reasons) == bool(codes)


def test_errors_around_a_straight_forecast_are_noticed():
    line = np.linspace(0, 50, 500)
    assert suspected(gb.score(line + np.subtract(*forecasts(0.9)), line, metrics="mae"))


def test_the_widening_is_what_grouping_gives():
    table = visits()
    plain, grouped = (gb.score(data=table, metrics="mae", group=g) for g in (None, "who"))
    (finding,) = suspected(plain)
    widths = [one["mae"].high - one["mae"].low for one in (plain, grouped)]
    assert finding.evidence["widening"] == pytest.approx(widths[1] / widths[0], rel=0.1)
    assert '--group "who"' in finding.remedy and not suspected(grouped)


def test_the_serial_design_effect_is_that_of_the_process():
    effects = [
        dependence.serial_design_effect(np.subtract(*forecasts(0.6, 4000, s))) for s in range(30)
    ]
    assert np.mean(effects) == pytest.approx(1.6 / 0.4, rel=0.15)


def test_ranks_and_the_intraclass_correlation_are_the_usual_ones():
    table = visits(400)
    miss, who = table["prediction"] - table["truth"], table["who"]
    assert dependence.centred_ranks(miss.round()) == pytest.approx(
        stats.rankdata(miss.round()) - 1600.5
    )
    f = stats.f_oneway(*(miss[who == one] for one in range(400))).statistic
    assert dependence.intraclass_correlation(miss, who) == pytest.approx(
        (f - 1) / (f + 7), abs=0.005
    )


def test_rare_errors_in_small_groups_keep_the_level():
    rng = np.random.default_rng(0)
    raised = [
        dependence.is_clustered(
            dependence.centred_ranks(rng.random(400) < 0.03), np.arange(400) // 2, 0.005
        )
        for _ in range(2000)
    ]
    assert np.mean(raised) <= 0.01


@pytest.mark.parametrize(
    "frame",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        lambda t: pl.DataFrame(t).to_dicts(),
        lambda t: pl.DataFrame(t).to_arrow(),
    ],
)
@pytest.mark.parametrize("spell", [int, "p{}".format])
def test_an_unused_column_is_found_in_any_table(frame, spell):
    table = visits()
    table["who"] = [spell(one) for one in table["who"]]
    assert columns(gb.score(data=frame(table), metrics="mae")) == ["who"]


def test_a_joined_file_lends_its_columns_and_dropped_rows_keep_them_aligned(tmp_path):
    frame = pd.DataFrame(visits()).rename_axis("id").reset_index()
    frame.loc[::7, "truth"] = np.nan
    frame[["id", "truth"]].to_csv(gold := tmp_path / "gold.csv", index=False)
    frame.drop(columns="truth").sample(frac=1, random_state=0).to_csv(
        own := tmp_path / "a.csv", index=False
    )
    assert columns(gb.score(data=own, gold=gold, metrics="mae", missing="drop")) == ["who"]


def test_arrays_are_checked_by_their_ids_and_slices():
    who, truth, prediction = visits(30).values()
    assert "--sample" in suspected(gb.score(truth, prediction, id=who, metrics="mae"))[0].remedy
    assert columns(gb.score(truth, prediction, by={"site": who}, metrics="mae")) == ["site"]


def test_a_column_that_lies_in_runs_is_named_and_the_order_is_not():
    frame = pd.DataFrame(visits()).sort_values("who")
    assert columns(gb.score(data=frame, metrics="mae")) == ["who"]


def test_a_coarser_column_is_still_found_beside_the_declared_group():
    table = visits(40, 20)
    table["pair"] = np.argsort(np.argsort(table["who"])) // 2
    assert columns(gb.score(data=table, group="pair", metrics="mae")) == ["who"]


def test_one_vast_level_does_not_hide_the_others():
    table, rng = visits(), np.random.default_rng(0)
    truth = rng.normal(size=15_000)
    vast = {
        "who": np.full(15_000, -1),
        "truth": truth,
        "prediction": truth + rng.normal(10, 1.4, 15_000),
    }
    frame = pd.concat(map(pd.DataFrame, (table, vast))).sample(frac=1, random_state=0)
    assert columns(gb.score(data=frame, metrics="mae")) == ["who"]


def test_dependence_that_shows_only_in_the_difference():
    rng, who = np.random.default_rng(0), visits()["who"]
    miss = 100 + 10 * rng.normal(size=800)
    table = {"who": who, "truth": rng.normal(size=800)}
    answers = {
        "a": table["truth"] + miss,
        "b": table["truth"] + miss + rng.normal(size=100)[who] / 10,
    }
    assert not suspected(gb.score(data=table, prediction=answers["b"], metrics="mae"))
    assert columns(gb.compare(data=table, prediction=answers, metrics="mae")) == ["who"]


def test_a_sample_of_a_large_table_gives_the_widening_of_the_whole():
    (finding,) = suspected(gb.score(data=visits(25_000), metrics="mae"))
    assert finding.evidence["widening"] == pytest.approx(np.sqrt(1 + 7 / 2), rel=0.1)


def test_a_measurement_that_predicts_the_loss_is_no_cluster():
    rng = np.random.default_rng(0)
    age, truth = rng.integers(18, 90, 3000), rng.normal(size=3000)
    frame = pd.DataFrame(
        {"age": age, "truth": truth, "prediction": truth + rng.normal(size=3000) * (age / 30) ** 2}
    )
    assert not suspected(gb.score(data=frame, metrics="mae"))
    assert not suspected(gb.score(data=frame.sort_values("age"), metrics="mae"))


@pytest.mark.parametrize("order", [[], ["truth"], ["prediction"], ["truth", "prediction"]])
def test_classes_that_differ_in_difficulty_are_no_clusters(order):
    rng = np.random.default_rng(0)
    truth = rng.integers(60, size=1500)
    said = np.where(rng.random(1500) < rng.random(60)[truth], truth, rng.integers(60, size=1500))
    frame = pd.DataFrame({"truth": truth, "prediction": said})
    frame[["gold_name", "said_name"]] = frame.map("class {}".format)
    assert not suspected(gb.score(data=frame.sort_values(order), metrics="accuracy", by="truth"))


@pytest.mark.parametrize("order", [["score"], ["truth"], ["truth", "score"]])
def test_a_sorted_file_is_not_serial(order):
    rng = np.random.default_rng(0)
    score = rng.beta(0.3, 0.3, 2000)
    frame = pd.DataFrame({"truth": rng.random(2000) < score, "score": score})
    assert not suspected(gb.score(data=frame.sort_values(order), metrics="accuracy"))


@pytest.mark.parametrize("pattern", [[1, 0, 1], [1, 1, 1, 1, 0, 0, 0, 0], [1] * 7 + [0] * 3])
def test_a_repeated_pattern_is_not_serial(pattern):
    truth = np.arange(len(pattern) * 60) % 2
    assert not suspected(gb.score(truth, np.where(pattern * 60, truth, 1 - truth)))


def test_columns_that_cannot_be_read_stop_nothing():
    table = visits()
    odd = {
        "z": np.ones(800, complex),
        "grid": np.ones((800, 3)),
        "things": [object()] * 800,
        "lists": [[1, 2]] * 800,
        "none": [None] * 800,
    }
    report = gb.score(data=odd | table, metrics="mae")
    assert columns(pickle.loads(pickle.dumps(report))) == ["who"]


def test_nothing_is_checked_without_intervals():
    assert not suspected(gb.score(data=visits(), metrics="mae", intervals=False))


def test_a_stream_is_checked_for_a_column_and_for_its_order(tmp_path):
    frame, path = pl.DataFrame(visits()), tmp_path / "visits.parquet"
    for rows, found in ((frame, ["who"]), (frame.sort("who").drop("who"), [None])):
        rows.write_parquet(path)
        report = gb.score(data=path, metrics="mae", stream=True)
        assert columns(report) == found and "dependent" in report["mae"].note
    frame.drop("who").write_parquet(path)
    assert not suspected(gb.score(data=path, metrics="mae", stream=True))
