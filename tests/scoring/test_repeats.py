"""`--run`, `--sample` and `--group id`: several answers to each item."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import goldbench as gb

ITEMS = 60
GOLD = pd.DataFrame({"id": [f"q{i}" for i in range(ITEMS)], "truth": np.arange(ITEMS) % 3 == 0})
GOLD["truth"] = GOLD.truth.astype(int)


def answers(counts, seed, column="k", skill=1.5):
    """With this many answers to each item, in no order."""
    rng = np.random.default_rng(seed)
    table = GOLD.loc[GOLD.index.repeat(counts)].reset_index(drop=True)
    table[column] = table.groupby("id").cumcount()
    table["score"] = stats.norm.cdf(skill * (table.truth - 0.5) + rng.normal(size=len(table)))
    table["prediction"] = (table.score > 0.5).astype(int)
    return table.sample(frac=1, random_state=seed)


def f1_and_auc(table, weight=None):
    return [
        metrics.f1_score(table.truth, table.prediction, sample_weight=weight),
        metrics.roc_auc_score(table.truth, table.score, sample_weight=weight),
    ]


def values(report):
    return [one.value for one in report.estimates if one.slice is None]


def ends(one):
    return one.low, one.high


def codes(report):
    return {one.code for one in report.findings}


def layouts(old, new):
    """The ways of giving two systems."""
    bare = {"old": old.drop(columns="truth"), "new": new.drop(columns="truth")}
    long = pd.concat([old.assign(system="old"), new.assign(system="new")])
    yield {"data": {"old": old, "new": new}}
    yield {"data": bare, "gold": GOLD}
    yield {"data": long}
    yield {"data": long.drop(columns="truth"), "gold": GOLD}
    yield {"data": long.rename(columns={"id": "prompt"}), "id": "prompt"}


BOTH = {"metrics": ["f1", "roc_auc"]}


def test_the_value_is_the_mean_over_runs():
    old, new = answers(3, 0), answers(5, 1)
    wanted = [np.mean([f1_and_auc(run) for _, run in t.groupby("k")], axis=0) for t in (old, new)]
    for given in layouts(old, new):
        report = gb.compare(**given, run="k", **BOTH)
        assert values(report) == pytest.approx(np.ravel(wanted))
        assert report.to_dict()["about"]["runs"] == {"old": 3, "new": 5}
        assert not [one for one in report.findings if one.severity != "info"]


def test_runs_need_no_ids_in_arrays_or_columns():
    table = answers(3, 0).sort_values(["k", "id"])
    wanted = values(gb.score(data=table, run="k", metrics="f1"))
    arrays = gb.score(table.truth.values, table.prediction.values, run=table.k.values, metrics="f1")
    assert values(arrays) == pytest.approx(wanted)
    wide = table.drop(columns=["id", "score"]).assign(other=table.prediction)
    found = gb.compare(data=wide, prediction=["prediction", "other"], run="k", metrics="f1")
    assert values(found) == pytest.approx(2 * wanted)


def offset_runs(offsets):
    """Every item has the same error within a run, so only runs vary."""
    rows = [(i, run, i + 0.5, i + 0.5 + by) for run, by in enumerate(offsets) for i in range(40)]
    return pd.DataFrame(rows, columns=["id", "seed", "truth", "prediction"])


def test_where_only_runs_vary_the_intervals_are_students_and_welchs():
    old, new = [5.0, 6.5, 5.75, 7.0], [7.0, 9.0, 8.5, 6.0, 10.0]
    data = {"old": offset_runs(old), "new": offset_runs(new)}
    report = gb.compare(data=data, run="seed", metrics="mae")
    student = stats.ttest_1samp(old, 0).confidence_interval()
    assert ends(report.estimates[0]) == pytest.approx(student, abs=0.05)
    welch = stats.ttest_ind(new, old, equal_var=False)
    assert ends(report.comparisons[0]) == pytest.approx(welch.confidence_interval(), abs=0.05)
    assert report.comparisons[0].p_value == pytest.approx(welch.pvalue, abs=0.005)
    assert report.comparisons[0].more_units is None


def test_runs_that_agree_leave_the_interval_of_one():
    one = answers(1, 0)
    three = pd.concat([one.assign(k=run) for run in range(3)])
    found, wanted = gb.score(data=three, run="k", **BOTH), gb.score(data=one, **BOTH)
    for ours, theirs in zip(found.estimates, wanted.estimates, strict=True):
        assert ends(ours) == pytest.approx(ends(theirs), abs=0.004)


def test_a_single_run_is_said_to_show_nothing_of_its_recipe():
    data = {"old": answers(1, 0).drop(columns="k"), "new": answers(4, 1)}
    report = gb.compare(data=data, run="k")
    assert "single-run" in codes(report)
    assert "old is a single run" in report.comparisons[0].note


def test_slices_have_runs_too():
    table = answers(3, 0).assign(odd=lambda t: t.id.str[1:].astype(int) % 2)
    sliced = gb.score(data=table, run="k", by="odd", metrics="f1").estimates[-1]
    alone = gb.score(data=table[table.odd == 1], run="k", metrics="f1")["f1"]
    assert (sliced.value, *ends(sliced)) == pytest.approx((alone.value, *ends(alone)))


def test_items_weigh_the_same_however_many_samples_they_have():
    rng = np.random.default_rng(0)
    old, new = (answers(rng.integers(1, 8, ITEMS), seed) for seed in (0, 1))
    wanted = [f1_and_auc(t, 1 / t.groupby("id").id.transform("size")) for t in (old, new)]
    for given in layouts(old, new):
        report = gb.compare(**given, sample="k", **BOTH)
        assert values(report) == pytest.approx(np.ravel(wanted))
        assert report.to_dict()["rows"] == ITEMS
        assert not [one for one in report.findings if one.severity != "info"]


def test_samples_are_paired_by_id():
    rng = np.random.default_rng(0)
    hardness = dict(zip(GOLD.id, rng.normal(20, 4, ITEMS), strict=True))
    data = {
        name: answers(count, 0)[["id", "k"]].assign(
            truth=0.5, prediction=lambda t: t.id.map(hardness) + rng.uniform(size=len(t))
        )
        for name, count in (("old", 3), ("new", 5))
    }
    found = gb.compare(data=data, sample="k", metrics="mae", task="regression").comparisons[0]
    means = [data[name].groupby("id").prediction.mean() for name in ("new", "old")]
    assert ends(found) == pytest.approx(stats.ttest_rel(*means).confidence_interval(), abs=0.005)


def test_a_dropped_sample_leaves_its_item_its_weight():
    table = answers(4, 0).astype({"prediction": float}).drop(columns="score")
    table.iloc[:30, table.columns.get_loc("prediction")] = np.nan
    left = table.dropna()
    wanted = (left.truth == left.prediction).groupby(left.id).mean().mean()
    found = gb.score(data=table, sample="k", missing="drop", metrics="accuracy")
    assert values(found) == pytest.approx([wanted])


def test_samples_within_runs():
    runs = [answers(2 + run, run).assign(seed=run) for run in range(3)]
    found = gb.score(data=pd.concat(runs), run="seed", sample="k", **BOTH)
    assert values(found) == pytest.approx(np.mean([f1_and_auc(run) for run in runs], axis=0))


@pytest.mark.parametrize("role", ["run", "sample"])
@pytest.mark.parametrize(
    ("spoil", "keywords", "message"),
    [
        (lambda t: pd.concat([t, t[:1]]), {}, "repeats the id"),
        (lambda t: t.assign(truth=t.k % 2), {}, "one truth"),
        (lambda t: t, {"by": "k"}, "one slice"),
        (lambda t: t.rename(columns={"k": "j"}), {}, 'no column "k"'),
        (lambda t: t.assign(k=t.k.where(t.k > 0)), {}, "has no (run|sample)"),
        (lambda t: t, {"stream": True}, "all the rows"),
        (lambda t: t, {"interval": "wilson"}, "interval"),
    ],
)
def test_what_makes_no_sense_is_refused(role, spoil, keywords, message):
    with pytest.raises(gb.InputError, match=message):
        gb.score(data=spoil(answers(3, 0)), **{role: "k"}, **keywords)


def test_a_run_that_lacks_an_item_is_named():
    table = answers(3, 0).query("not (k == 2 and id == 'q7')")
    with pytest.raises(gb.InputError, match=r'Run "2" .* 1 item, such as "q7"'):
        gb.score(data=table, run="k")
    found = gb.score(data=table, run="k", missing="drop", **BOTH)
    assert values(found) == values(gb.score(data=table[table.id != "q7"], run="k", **BOTH))


@pytest.mark.parametrize("role", ["run", "sample"])
def test_a_record_keeps_them_and_the_gate_uses_them(role, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = {"old": answers(3, 0), "new": answers(4, 1), "one": answers(1, 2).drop(columns="k")}
    for name, table in (tables | {"bad": answers(4, 3, skill=-1)}).items():
        table.to_csv(f"{name}.csv", index=False)
    flag = [f"--{role}", "k", "-m", "f1"]
    assert cli("score", "old.csv", *flag, "--record", "main").status == 0
    wanted = cli("compare", "old.csv", "new.csv", *flag, "--json").json["comparisons"][0]
    for against in (["main"], ["main", *flag], ["old.csv", *flag]):
        found = cli("gate", "new.csv", "--against", *against, "--json").json["comparisons"][0]
        assert found["difference"] == pytest.approx(wanted["difference"])
        assert (found["low"], found["high"]) == pytest.approx(
            (wanted["low"], wanted["high"]), abs=0.02
        )
    assert cli("gate", "bad.csv", "--against", "main").status == 1
    for sides in (["one.csv", "--against", "main"], ["new.csv", "--against", "one.csv", *flag]):
        findings = cli("gate", *sides, "--json").json["findings"]
        assert ("single-run" in {one["code"] for one in findings}) == (role == "run")


def _rankings(rng):
    pairs = pd.DataFrame(np.indices((12, 6)).reshape(2, -1).T, columns=["query", "document"])
    gold = pairs.assign(relevance=np.arange(72) % 5 == 0).astype(int)
    return gold, lambda: pairs.assign(score=rng.random(72))


def _spans(rng):
    gold = pd.DataFrame({"document": np.arange(24) // 2, "start": np.arange(24), "label": "A"})
    gold["end"] = gold.start + 1
    return gold, lambda: gold[rng.random(24) < 0.6]


def _boxes(rng):
    gold = pd.DataFrame({"image": np.arange(24) // 2, "x1": np.arange(24) * 20, "y1": 0})
    gold = gold.assign(x2=gold.x1 + 10, y2=10, label="A")
    return gold, lambda: gold.assign(y2=rng.uniform(3, 12, 24), score=rng.random(24))


def _tags(rng):
    gold = pd.DataFrame({"sentence": np.arange(48) // 4, "label": rng.choice(["N", "V"], 48)})
    return gold, lambda: gold.assign(label=np.where(rng.random(48) < 0.7, gold.label, "N"))


def _rows(draw):
    def make(rng):
        gold = pd.DataFrame({"id": np.arange(30), "truth": draw(rng)})
        return gold, lambda: gold[["id"]].assign(prediction=draw(rng))

    return make


TASKS = {
    "retrieval": _rankings,
    "spans": _spans,
    "detection": _boxes,
    "tagging": _tags,
    "regression": _rows(lambda rng: rng.normal(size=30)),
    "text": _rows(lambda rng: rng.choice(["one", "two more"], 30)),
    "multilabel": _rows(
        lambda rng: [[["a"], ["b"], ["a", "b"]][i] for i in rng.integers(3, size=30)]
    ),
    "clustering": _rows(lambda rng: rng.integers(3, size=30)),
}


@pytest.mark.parametrize("task", TASKS)
def test_every_task_has_runs_and_samples(task, tmp_path):
    gold, draw = TASKS[task](np.random.default_rng(0))
    runs, shared = [draw() for _ in range(3)], {"gold": gold, "task": task}
    table = pd.concat([run.assign(k=at) for at, run in enumerate(runs)])
    each = [values(gb.score(data=run, **shared, intervals=False))[0] for run in runs]
    report = gb.score(data=table, **shared, run="k", record="runs", store=tmp_path)
    assert values(report)[0] == pytest.approx(np.mean(each))
    assert "mean-over-runs" in str(report.to_dict()) and "(run" not in str(
        report.to_dict()["curves"]
    )
    gated = gb.gate(data=table, **shared, against="runs", store=tmp_path)
    assert gated.comparisons[0].difference == 0 and gated.comparisons[0].low < 0
    if task == "clustering":
        with pytest.raises(gb.InputError, match="does not apply"):
            gb.score(data=table, **shared, sample="k")
        return
    copies = pd.concat([runs[0].assign(k=at, system=s) for s in "ab" for at in range(ord(s) - 95)])
    assert values(gb.compare(data=copies, **shared, sample="k"))[0] == pytest.approx(each[0])


def test_a_sample_with_no_rows_found_nothing_and_is_reported():
    gold, _ = _spans(np.random.default_rng(0))
    table = pd.concat([gold.assign(k=1), gold[gold.document > 5].assign(k=2)])
    report = gb.score(data=table, gold=gold, task="spans", sample="k", metrics="recall")
    assert report.estimates[0].value == pytest.approx(0.75) and "samples-empty" in codes(report)


def test_group_id_works_wherever_tables_are_joined():
    counts = np.random.default_rng(0).integers(1, 6, ITEMS)
    old, new = answers(counts, 0), answers(counts, 1)
    alone = [gb.score(data=table, group="id", **BOTH) for table in (old, new)]
    repeated = {"data": {"old": old, "new": new}, "gold": old[["id", "truth"]]}
    for given in (*layouts(old, new), repeated):
        report = gb.compare(**given, group=given.get("id", "id"), **BOTH)
        assert values(report) == pytest.approx([*f1_and_auc(old), *f1_and_auc(new)])
        assert ends(report.estimates[0]) == pytest.approx(ends(alone[0].estimates[0]))
    with pytest.raises(gb.InputError, match=r"group=.id."):
        gb.score(data=old, gold=GOLD)
    with pytest.raises(gb.InputError, match="another number of rows"):
        gb.compare(data={"old": old, "new": answers(2, 0).drop(columns="k")}, gold=GOLD, group="id")


def test_rows_of_one_id_are_matched_in_their_order():
    gold = pd.DataFrame({"id": list("aabbbcde"), "truth": [1.5, 2, 3, 4, 5, 6, 7, 8]})
    data = pd.DataFrame({"id": list("edbabcab"), "prediction": [8, 7, 3, 1.5, 4, 6, 2, 5]})
    assert values(gb.score(data=data, gold=gold, group="id", metrics="mae")) == [0]
