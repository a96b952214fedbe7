"""Rows find their items, and gaps are counted, where the tables do not list the same ids."""

import polars as pl
import pytest

import goldbench as gb


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def csv(name, **columns):
    pl.DataFrame(columns).write_csv(name)
    return name


def score(*arguments, metrics="accuracy", **keywords):
    return gb.score(*arguments, metrics=metrics, intervals=False, **keywords)


def gaps(report):
    counts = report.to_dict()["about"]["missing"]
    return counts["dropped"], counts["counted_wrong"]


def all_right(name, ids, **columns):
    truth = ["cat" if one in "ace" else "dog" for one in ids]
    return csv(f"{name}.csv", id=list(ids), truth=truth, prediction=truth, **columns)


def test_with_no_gold_the_items_are_those_that_any_table_has():
    files = [all_right("one", "abc"), all_right("two", "dba"), all_right("three", "edcb")]
    report = gb.compare(data=files, missing="wrong", metrics="accuracy", intervals=False)
    values = [report["accuracy", name].value for name in ("one", "two", "three")]
    assert values == pytest.approx([3 / 5, 3 / 5, 4 / 5])


@pytest.mark.parametrize(
    ("missing", "value", "counts"), [("drop", 1, (3, 0)), ("wrong", 1 / 4, (0, 3))]
)
def test_a_system_may_answer_the_first_item_alone(missing, value, counts):
    gold = csv("gold.csv", id=list("abcd"), truth=["cat", "dog"] * 2)
    report = score(data=csv("p.csv", id=["a"], prediction=["cat"]), gold=gold, missing=missing)
    assert (report["accuracy"].value, gaps(report)) == (value, counts)


def test_an_item_with_no_answer_is_placed_in_the_gold():
    gold = csv("gold.csv", id=list("abc"), truth=["cat", "dog", "cat"])
    with pytest.raises(gb.InputError, match=r'gold.csv.*line 3.*p.csv lacks: "b"'):
        score(data=csv("p.csv", id=list("ac"), prediction=["cat", "dog"]), gold=gold)


def test_rows_with_no_label_are_counted_for_each_table():
    gold = csv("gold.csv", id=list("ab"), truth=["cat", "dog"])
    files = [all_right("one", "abc"), all_right("two", "abde")]
    report = gb.compare(data=files, gold=gold, missing="drop", intervals=False)
    assert [one.evidence["rows"] for one in report.findings if one.code == "labels-missing"] == [
        1,
        2,
    ]


def test_a_row_is_dropped_or_wrong_or_weightless_and_never_two_of_them():
    rows = [
        ("cat", None, None),  # Dropped, for it has no weight.
        ("cat", None, 0),
        ("cat", "cat", 1),
        ("dog", None, 2),
        ("dog", "dog", 4),
        ("cat", None, 8),
    ]
    table = pl.DataFrame(rows, ["truth", "prediction", "weight"], orient="row")
    report = score(data=table, weight="weight", missing="wrong")
    assert report["accuracy"].value == pytest.approx(5 / 15)
    assert gaps(report) == (1, 2)


@pytest.mark.parametrize(("weight", "shown"), [(-2.0, "-2"), (1e60, r"1e\+60")])
def test_the_weight_that_is_out_of_range_is_the_one_named(weight, shown):
    with pytest.raises(gb.InputError, match=f"holds the weight {shown}\\."):
        score([0, 1, 1], [0, 1, 0], weight=[1.0, weight, 3.0])


@pytest.mark.parametrize("role", ["weight", "group", "time"])
def test_an_absent_answer_cannot_be_wrong_if_only_its_row_would_describe_it(role):
    gold = csv("gold.csv", id=list("abcd"), truth=["cat", "dog"] * 2)
    answers = csv("p.csv", id=list("abc"), prediction=["cat"] * 3, own=[1, 2, 3])
    with pytest.raises(gb.InputError, match=f"has no {role}"):
        score(data=answers, gold=gold, missing="wrong", **{role: "own"})


def test_a_number_that_is_not_one_is_a_gap():
    truth, answers = ["1.5", "2.5", "4.5"], ["2.5", "NaN", "1.5"]
    data = csv("p.csv", truth=truth, prediction=answers)
    report = score(data=data, task="regression", metrics="mae", missing="drop")
    assert (report["mae"].value, gaps(report)) == (2, (1, 0))
    with pytest.raises(gb.InputError, match="a missing number cannot be counted as wrong"):
        score(data=data, task="regression", metrics="mae", missing="wrong")


def test_a_row_that_lacks_a_probability_is_dropped():
    chances = {"cat": [0.8, None, 0.1], "dog": [0.1, 0.5, 0.2], "ox": [0.1, 0.5, 0.7]}
    truth = ["cat", "dog", "dog"]
    report = score(truth, probabilities=pl.DataFrame(chances), missing="drop")
    assert (report["accuracy"].value, gaps(report)) == (0.5, (1, 0))


def test_tables_that_disagree_on_a_weight_get_a_warning():
    files = [all_right("one", "abc", weight=[1, 2, 3]), all_right("two", "abc", weight=[1, 2, 9])]
    report = gb.compare(data=files, weight="weight", metrics="accuracy", intervals=False)
    assert [one.severity for one in report.findings if one.code == "items-differ"] == ["warning"]


@pytest.mark.parametrize(
    ("ids", "truth", "value"),
    [("dcba", [0, 0, 0, 1], 3 / 8), ("dcbbaaad", [0, 1, 0, 0, 1, 1, 1, 1], 5 / 8)],
)
def test_a_benchmark_joins_its_gold_to_rows_that_share_an_id(ids, truth, value):
    data = csv("data.csv", id=list("aaabbcdd"), x=range(8))
    gold = csv("gold.csv", id=list(ids), truth=truth)
    report = gb.benchmark(
        {"ones": lambda test: [1] * len(test)},
        data,
        gold=gold,
        id="id",
        group="id",
        metrics="accuracy",
        jobs=1,
        intervals=False,
    )
    assert report["accuracy"].value == pytest.approx(value)


def test_the_rows_of_a_repeated_id_must_be_as_many_in_both_tables():
    gold = csv("gold.csv", id=list("aabb"), truth=[0, 1, 0, 1])
    answers = csv("p.csv", id=list("abb"), prediction=[0, 0, 1])
    with pytest.raises(gb.InputError, match='"a", which has another number of rows'):
        score(data=answers, gold=gold, group="id", missing="drop")


def test_answers_without_ids_are_paired_with_a_gold_that_has_them_by_position():
    gold = csv("gold.csv", id=list("dcba"), truth=[0, 1, 0, 1])
    assert score(data=csv("p.csv", prediction=[0, 1, 0, 0]), gold=gold)["accuracy"].value == 0.75
