"""Which column serves in which role, and which rows are no examples."""

import numpy as np
import pytest

import goldbench as gb

ROWS = {
    "truth": [0, 1, 1, 0] * 6,
    "prediction": [0, 1, 0, 0] * 6,
    "score": [0.1, 0.8, 0.4, 0.6] * 6,
    "weight": [1, 2, 3, 1] * 6,
    "group": np.repeat(list("abcdef"), 4),
}


@pytest.mark.parametrize("column", ROWS)
def test_slicing_by_a_column_leaves_it_its_role(column):
    plain, sliced = (gb.score(data=ROWS, by=by).to_dict() for by in (None, column))
    assert [one for one in sliced["estimates"] if not one["slice"]] == plain["estimates"]


@pytest.mark.parametrize("flag", ["by", "group"])
@pytest.mark.parametrize("name", ["id", "PassengerId"])
def test_ids_still_join_when_they_slice_or_group(name, flag):
    gold = {name: list(range(10)), "truth": [0, 1] * 5}
    backwards = {name: gold[name][::-1], "prediction": gold["truth"][::-1]}
    assert gb.score(data=backwards, gold=gold, **{flag: name})["accuracy"].value == 1


def test_slicing_by_a_likely_truth_asks_which_is_meant():
    rows = {"label": [0, 1] * 4, "class": [0, 0, 1, 1] * 2, "prediction": [0, 1] * 4}
    assert gb.score(data=rows, by="class")["accuracy"].value == 1
    with pytest.raises(gb.InputError, match="--truth"):
        gb.score(data=rows, by="label")


def test_a_one_hot_gold_is_one_class_to_a_row():
    truth = np.array([0, 1, 2] * 4)
    softmax = 0.3 + 0.1 * np.eye(3)[truth]
    report = gb.score(np.eye(3)[truth], probabilities=softmax, classes=[0, 1, 2])
    assert report.to_dict()["task"] == "classification" and report["accuracy"].value == 1
    for answers in (truth, np.eye(3, dtype=int)[truth]):
        assert gb.score(np.eye(3)[truth], answers, task="classification")["accuracy"].value == 1
    with pytest.raises(gb.InputError, match="exactly one 1"):
        gb.score(np.ones((12, 3)), truth, task="classification")


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("Total,100,106\nAverage,25,26.5", "totals"),
        ("mean,25,26.5\nstd,11.2,11.9", "totals"),
        ("Avg. rank,1.2,1.8", "totals"),
        ("ID,Truth,PREDICTION\n5,1,1", "header is repeated"),
        ("id,prediction,truth\n5,1,1", "header is repeated"),
    ],
)
def test_rows_that_are_no_examples_are_refused(tmp_path, ending, cause):
    path = tmp_path / "rows.csv"
    path.write_text(f"id,truth,prediction\na,10,12\nb,20,18\nc,30,35\nd,40,41\n{ending}\n")
    with pytest.raises(gb.InputError, match=rf"line 6.*{cause}"):
        gb.score(data=path)


def test_a_typeset_minus_in_the_first_row_is_no_unit(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("truth,prediction\n−1.5,−0.5\n2.5,3.5\n3.1,4.1\n4.2,5.2\n", encoding="utf-8")
    assert gb.score(data=path)["mae"].value == pytest.approx(1)


def test_an_id_is_no_system():
    scores = {"id": range(10), "a": np.linspace(0, 1, 10), "b": np.linspace(1, 0, 10)}
    assert gb.rank(scores).to_dict()["systems"] == ["a", "b"]
