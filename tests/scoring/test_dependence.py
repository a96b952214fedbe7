"""The unit and the order in time, found unasked for rows that share their errors and no others."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from scipy.signal import lfilter

import goldbench as gb
from goldbench.inference.tests import dependence
from goldbench.io import parts


def taken(report):
    about = report.to_dict()["about"]
    return {role: about["columns"][role] for role in about["inferred"]}


def width(one):
    return one.high - one.low


def mae(table, **keywords):
    return gb.score(data=table, metrics="mae", **keywords)


def visits(patients=100, each=8, seed=0, name="who"):
    """Shuffled. Half of an error's variance is its patient's. `each` may give each one's count."""
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.arange(patients).repeat(each))
    truth = rng.normal(size=len(patient))
    miss = 10 + rng.normal(size=patients)[patient] + rng.normal(size=len(patient))
    return {name: patient, "truth": truth, "prediction": truth + miss}


def uneven(name, patients=100):
    return visits(patients, np.random.default_rng(1).integers(1, 20, patients), name=name)


def forecasts(rho, rows=500, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=rows).cumsum()
    return truth, truth + lfilter([1], [1, -rho], rng.normal(size=rows))


def test_the_interval_is_that_of_a_t_test_on_the_patients_and_the_value_stays():
    table = pd.DataFrame(visits())
    means = (table.prediction - table.truth).groupby(table.who).mean()
    low, high = stats.ttest_1samp(means, 0).confidence_interval()
    found, plain = mae(table), mae(table, group=False)
    assert width(found["mae"]) == pytest.approx(high - low, rel=0.1)
    assert found["mae"] == mae(table, group="who")["mae"]
    assert found["mae"].value == pytest.approx(plain["mae"].value) and not taken(plain)
    assert "groups by who (undo with group=False)" in str(found) and not found.findings


def test_a_chosen_threshold_does_not_depend_on_an_inferred_unit():
    table = visits(name="patient")
    table = table | {"truth": table["truth"] > 0, "score": table.pop("prediction")}
    table.pop("prediction", None)
    one, other = (gb.score(data=table, best_threshold="f1", group=g) for g in (None, False))
    assert taken(one) and one["f1"].value == pytest.approx(other["f1"].value)


@pytest.mark.parametrize(
    "name",
    [
        "patient",
        "patient_id",
        "userId",
        "Subject No",
        "idcode",
        "qid",
        "id",
        "group",
        "patient_nbr",
        "USUBJID",
        "source_id",
    ],
)
def test_an_id_or_an_entity_is_the_unit_however_its_rows_lie(name):
    assert taken(mae(uneven(name))) == {"group": name}


@pytest.mark.parametrize(
    "name",
    [
        "city",
        "age",
        "category_id",
        "patient_type",
        "num_users",
        "fold",
        "trial",
        "task",
        "blood_group",
        "YearsAtCompany",
        "time_on_site",
    ],
)
def test_a_category_is_no_unit_even_in_blocks_of_one_size(name):
    assert "group" not in taken(mae(pd.DataFrame(visits(name=name)).sort_values(name)))


@pytest.mark.parametrize(
    ("unit", "step"), [("country", "year"), ("task", "trial"), ("who", "wave")]
)
def test_a_column_with_one_row_for_each_year_or_trial_is_the_unit(unit, step):
    table = pd.DataFrame(uneven(unit, 40))
    table[step] = table.groupby(unit).cumcount()
    assert taken(mae(table))["group"] == unit


@pytest.mark.parametrize("spell", ["B00{}X".format, "Write a short poem about topic {}".format])
def test_many_codes_or_sentences_that_repeat_are_units(spell):
    table = uneven("what")
    assert taken(mae(table | {"what": list(map(spell, table["what"]))})) == {"group": "what"}


def test_a_few_kinds_of_thing_are_a_category():
    table = visits(5, 100, name="device")
    kinds = np.array(["desktop", "mobile", "tablet", "tv", "console"])[table["device"]]
    assert taken(mae(table)) and not taken(mae(table | {"device": kinds}))


def test_a_name_that_says_nothing_needs_blocks_or_equal_counts():
    table = pd.DataFrame(uneven("who"))
    assert not taken(mae(table))
    assert taken(mae(table.sort_values("who"))) == taken(mae(visits())) == {"group": "who"}


@pytest.mark.parametrize(("count", "found"), [(4, {}), (5, {"group": "speaker"})])
def test_it_takes_five_values(count, found):
    assert taken(mae(visits(count, 50, name="speaker"))) == found


def test_slices_placeholders_and_the_topics_of_an_exam_are_no_units():
    table = pd.DataFrame(visits(name="customer"))
    assert not taken(mae(table, by="customer", bins=0))
    assert not taken(mae(table.assign(customer=table.customer.where(table.index % 3 == 0, 0))))
    topics = np.array(["law", "art", "math", "logic", "music", "physics"])[table.customer % 6]
    assert not taken(mae(table.drop(columns="customer").assign(subject=topics)))


@pytest.mark.parametrize("nobody", [None, "anonymous"])
def test_rows_of_nobody_stand_alone_and_are_not_dropped(nobody):
    table = pd.DataFrame(visits(name="user"))
    table["user"] = table.user.map("u{}".format).where(table.user >= 25, nobody)
    found = mae(table, missing="drop").to_dict()
    assert (found["rows"], found["about"]["groups"]) == (800, 75 + 200)


def test_of_nested_units_the_outer_one_counts():
    table = visits(40, 20, name="patient")
    table["visit_id"] = np.argsort(np.argsort(table["patient"], kind="stable")) // 2
    assert taken(mae(table)) == {"group": "patient"}


def test_crossed_units_both_count():
    rng = np.random.default_rng(0)
    question, rater = np.indices((60, 30)).reshape(2, -1)
    miss = 10 + rng.normal(size=60)[question] + rng.normal(size=30)[rater] + rng.normal(size=1800)
    truth = rng.normal(size=1800)
    found = mae(
        {"question_id": question, "rater": rater, "truth": truth, "prediction": truth + miss}
    )
    grid = miss.reshape(60, 30)
    error = np.hypot(stats.sem(grid.mean(axis=0)), stats.sem(grid.mean(axis=1)))
    assert sorted(taken(found)["group"].split(", ")) == ["question_id", "rater"]
    assert width(found["mae"]) == pytest.approx(4 * error, rel=0.12)


def test_a_column_that_could_be_either_is_named_only_if_the_verdict_depends_on_it():
    rng, table = np.random.default_rng(0), uneven("who", 40)
    lasting = rng.normal(size=40)[table["who"]]

    def compared(gap):
        new = table["prediction"] + lasting - lasting.mean() - gap
        return gb.compare(data=table, prediction={"old": table["prediction"], "new": new})

    (finding,) = compared(0.2).findings
    assert finding.code == "dependence-suspected" and 'group="who"' in finding.remedy
    assert not compared(0).findings and not compared(2).findings


def test_a_named_test_still_runs_and_says_what_it_cannot_allow_for():
    table = visits(name="patient")
    answers = {
        "a": table["prediction"],
        "b": table["prediction"] + np.random.default_rng(0).normal(size=800),
    }
    named = gb.compare(data=table, prediction=answers, metrics="mae", test="paired_t")
    misses = (np.abs(one - table["truth"]) for one in answers.values())
    assert named.comparisons[0].p_value == pytest.approx(stats.ttest_rel(*misses).pvalue)
    assert [one.code for one in named.findings] == ["dependence-not-allowed-for"]
    assert not gb.compare(
        data=table, prediction=answers, metrics="mae", test="permutation"
    ).findings


def test_items_with_children_have_units_too():
    rng = np.random.default_rng(0)
    query, document = np.indices((60, 5)).reshape(2, -1)
    table = {"query_id": query, "doc_id": document, "user_id": query // 6}
    gold = table | {"relevance": (document == query % 5) * 1}
    run = table | {"score": rng.random(300)}
    assert taken(gb.score(data=run, gold=gold, task="retrieval"))["group"] == "user_id"


@pytest.mark.parametrize(
    "frame", [dict, pd.DataFrame, pl.DataFrame, lambda t: pl.DataFrame(t).to_dicts()]
)
@pytest.mark.parametrize("spell", [int, "p{}".format])
def test_the_unit_is_found_in_any_table(frame, spell):
    table = visits()
    table["who"] = [spell(one) for one in table["who"]]
    assert taken(mae(frame(table))) == {"group": "who"}


def test_a_joined_file_lends_its_columns_and_dropped_rows_keep_them_aligned(tmp_path):
    frame = pd.DataFrame(visits()).rename_axis("id").reset_index()
    frame.loc[::7, "truth"] = np.nan
    frame[["id", "truth"]].to_csv(gold := tmp_path / "gold.csv", index=False)
    frame.drop(columns="truth").sample(frac=1, random_state=0).to_csv(
        own := tmp_path / "a.csv", index=False
    )
    found, told = (mae(own, gold=gold, missing="drop", group=g)["mae"] for g in (None, "who"))
    assert found == told


def test_columns_that_cannot_be_read_stop_nothing():
    odd = {
        "z": np.ones(800, complex),
        "grid": np.ones((800, 3)),
        "user": [object()] * 800,
        "date": [[1, 2]] * 800,
        "none": [None] * 800,
    }
    assert taken(pickle.loads(pickle.dumps(mae(odd | visits())))) == {"group": "who"}


@pytest.mark.parametrize("table", [visits(25_000), visits(100_000, 2, name="user")])
def test_a_large_table_is_no_different(table):
    assert taken(mae(table)) == {"group": next(iter(table))}


def test_a_record_keeps_the_unit_but_not_its_names(tmp_path):
    table = visits(name="patient")
    table["patient"] = [f"Name{one}" for one in table["patient"]]
    recorded = mae(table, record="main", store=tmp_path)
    stored = [pl.read_parquet(file) for file in tmp_path.glob("data/*")]
    assert "Name" not in "".join(frame.write_csv() for frame in stored)
    del table["patient"]
    gated = gb.gate(data=table, against="main", store=tmp_path)
    assert width(gated.estimates[-1]) == pytest.approx(width(recorded["mae"]), rel=0.1)


def test_a_gate_keeps_what_its_record_turned_off(tmp_path):
    mae(visits(), group=False, record="main", store=tmp_path)
    assert not taken(gb.gate(data=visits(), against="main", store=tmp_path))


def test_serial_rows_are_in_time_order():
    found, plain = (gb.score(*forecasts(0.9), metrics="mae", time=t) for t in (None, False))
    assert taken(found) == {"time": "row order"} and not taken(plain)
    assert found["mae"] == gb.score(*forecasts(0.9), metrics="mae", time=np.arange(500))["mae"]
    assert width(found["mae"]) > 2 * width(plain["mae"])
    assert sum(bool(taken(gb.score(*forecasts(0, seed=s), metrics="mae"))) for s in range(40)) <= 1


def test_errors_around_a_straight_forecast_are_serial():
    line = np.linspace(0, 50, 500)
    assert taken(gb.score(line + np.subtract(*forecasts(0.9)), line, metrics="mae"))


def test_a_wander_too_slight_for_neighbours_shows_in_a_large_table():
    rng = np.random.default_rng(0)
    truth, rate = rng.integers(2, size=400_000), rng.normal(0.2, 0.025, 200).repeat(2000)
    found = gb.score(truth, truth ^ (rng.random(400_000) < rate), metrics="accuracy")
    assert width(found["accuracy"]) > 0.7 * 3.92 * 0.025 / np.sqrt(200)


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


def test_a_file_that_is_sorted_by_a_measurement_is_not_dependent():
    rng = np.random.default_rng(0)
    age, truth = rng.integers(18, 90, 30_000), rng.normal(size=30_000)
    miss = rng.normal(size=30_000) * (age / 30) ** 2
    frame = pd.DataFrame({"age": age, "truth": truth, "prediction": truth + miss})
    assert not taken(mae(frame.sort_values("age")))
    assert not taken(mae(frame[:3000].sort_values("age")))


@pytest.mark.parametrize("order", [[], ["truth"], ["prediction"], ["truth", "prediction"]])
def test_classes_that_differ_in_difficulty_are_no_clusters(order):
    rng = np.random.default_rng(0)
    truth = np.arange(1500) % 60
    said = np.where(rng.random(1500) < rng.random(60)[truth], truth, rng.integers(60, size=1500))
    frame = pd.DataFrame({"truth": truth, "prediction": said})
    frame[["wanted", "said"]] = frame.map("class {}".format)
    assert not taken(gb.score(data=frame.sort_values(order), metrics="accuracy"))


@pytest.mark.parametrize("order", [["score"], ["truth"], ["truth", "score"]])
def test_a_sorted_file_is_not_serial(order):
    rng = np.random.default_rng(0)
    score = rng.beta(0.3, 0.3, 2000)
    frame = pd.DataFrame({"truth": rng.random(2000) < score, "score": score})
    assert not taken(gb.score(data=frame.sort_values(order), metrics="accuracy"))


@pytest.mark.parametrize(
    "pattern", [[1, 0, 1], [1, 1, 1, 1, 0, 0, 0, 0], [1] * 7 + [0] * 3, [1] * 180 + [0] * 20]
)
def test_a_repeated_pattern_is_not_serial(pattern):
    for turns in (2, 10, 60):
        truth = np.arange(len(pattern) * turns) % 2
        assert not taken(gb.score(truth, np.where(pattern * turns, truth, 1 - truth)))


def test_a_table_of_counts_that_is_written_out_is_not_serial():
    cells = np.repeat(
        [[1, 1, 1], [0, 1, 0], [1, 0, 1], [0, 0, 0], [1, 1, 0]], [40, 9, 20, 50, 7], 0
    )
    assert not taken(gb.compare(cells[:, 0], {"a": cells[:, 1], "b": cells[:, 2]}))


def late(table, name, nothing):
    """With no value in that column of its first 14,000 rows."""
    known = pl.when(pl.int_range(pl.len()) >= 14_000).then(pl.col(name).cast(pl.String))
    return table.with_columns(known.otherwise(pl.lit(nothing)).alias(name))


def panel(shared):
    """300 shops on 200 days, day after day."""
    rng = np.random.default_rng(0)
    day, shop = np.indices((200, 300)).reshape(2, -1)
    effects = {"shop": rng.normal(size=300)[shop], "date": rng.normal(size=200)[day]}
    miss = 10 + sum(effects[one] for one in shared) + rng.normal(size=len(day))
    truth = rng.normal(size=len(day))
    table = {"shop": shop, "date": np.datetime64("2024-01-01") + day, "truth": truth}
    return pl.DataFrame(table | {"prediction": truth + miss, "half": shop % 2 == 0})


@pytest.mark.parametrize(
    ("table", "found"),
    [
        (panel(["shop"]).drop("date"), {"group": "shop"}),
        (panel(["date"]).drop("shop").sample(fraction=1, shuffle=True, seed=0), {"time": "date"}),
        (panel(["shop", "date"]), {"group": "shop", "time": "date"}),
        (panel(["date"]).drop("shop", "date"), {"time": "row order"}),
        (pl.concat([panel([]).drop("shop", "date").with_row_index("id")] * 2), {"group": "id"}),
        (panel([]).drop("shop", "date").with_row_index("user_id"), {}),
        (late(panel(["shop"]).drop("date"), "shop", None), {"group": "shop"}),
    ],
    ids=["unit", "dates", "both", "order", "written twice", "none", "unit comes late"],
)
def test_a_stream_allows_for_what_memory_does(table, found, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_CELLS", 40_000)
    table.write_parquet(path := tmp_path / "rows.parquet")
    streamed, whole = (mae(path, stream=stream, by="half") for stream in (True, False))
    assert taken(streamed) == taken(whole) == found
    assert ("these dates, 2024-01-01" in " ".join(str(streamed).split())) == ("date" in table)
    for ours, theirs in zip(streamed.estimates, whole.estimates, strict=True):
        assert ours.value == pytest.approx(theirs.value)
        assert 0.75 < width(ours) / width(theirs) < 1.6


def test_stacked_folds_allow_for_the_training_set():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"id": range(300), "truth": rng.normal(size=300), "fold": [1, 2, 3] * 100})
    table = pd.concat(
        rows.assign(model=m, prediction=rows.truth + rng.normal(size=300)) for m in "ab"
    )
    folded, plain = (gb.compare(data=t).comparisons[0] for t in (table, table.drop(columns="fold")))
    assert width(folded) / width(plain) == pytest.approx(np.sqrt(1 + 3 / 2), rel=0.02)


def test_a_part_with_no_dates_stops_no_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_CELLS", 40_000)
    table = late(panel(["date"]).drop("shop").reverse(), "date", "unknown").reverse()
    table.write_parquet(path := tmp_path / "rows.parquet")
    streamed = mae(path, stream=True)
    assert width(streamed["mae"]) > 0.8 * 3.92 / np.sqrt(200)
    assert streamed.to_dict()["about"]["window"]["first"] == "2024-01-01"
