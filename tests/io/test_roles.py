"""Which column serves in which role, and which rows are no examples."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import goldbench as gb

ROWS = {
    "truth": [0, 1, 1, 0] * 6,
    "prediction": [0, 1, 0, 0] * 6,
    "score": [0.1, 0.8, 0.4, 0.6] * 6,
    "weight": [1, 2, 3, 1] * 6,
    "group": np.repeat(list("abcdef"), 4),
}


@pytest.mark.parametrize("column", [name for name in ROWS if name != "group"])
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
    with pytest.raises(gb.InputError, match="truth="):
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


@pytest.mark.parametrize("ending", ["9,12,Sum", "total,date,0.5", "9,average,"])
def test_a_rare_word_at_the_end_is_no_total(tmp_path, ending):
    path = tmp_path / "rows.csv"
    path.write_text("id,truth,prediction\n" + "1,12,12\n2,7,8\n" * 4 + f"{ending}\n")
    assert gb.score(data=path, task="text", missing="wrong").to_dict()["rows"] == 9


@pytest.mark.parametrize("width", [2, 4])
@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_cells_of_zeros_and_ones_are_indicators(tmp_path, suffix, width):
    truth, predicted = np.random.default_rng(0).integers(2, size=(2, 50, width))
    frame = pd.DataFrame({"truth": truth.tolist(), "prediction": predicted.tolist()})
    path = tmp_path / f"rows.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{suffix}")(path)
    wanted = f1_score(truth, predicted, average="macro")
    assert gb.score(data=path)["f1_macro"].value == pytest.approx(wanted)


@pytest.mark.parametrize("orient", ["columns", "split", "index"])
def test_the_keys_of_pandas_json_join_the_rows(tmp_path, orient):
    gold = pd.DataFrame({"truth": [1, 0, 1, 0]}, index=list("abcd"))
    gold.to_json(tmp_path / "g.json", orient=orient)
    gold[::-1].rename(columns={"truth": "prediction"}).to_json(tmp_path / "p.json", orient=orient)
    assert gb.score(data=tmp_path / "p.json", gold=tmp_path / "g.json")["accuracy"].value == 1


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_one_column_beside_an_unnamed_index(tmp_path, suffix):
    for name in ("truth", "prediction"):
        frame = pd.DataFrame({name: ["cat", "dog"] * 5})
        (frame.to_csv if suffix == "csv" else frame.to_excel)(tmp_path / f"{name}.{suffix}")
    report = gb.score(data=tmp_path / f"prediction.{suffix}", gold=tmp_path / f"truth.{suffix}")
    assert report.to_dict()["rows"] == 10 and report["accuracy"].value == 1


def test_an_id_among_the_levels_of_an_index_joins_the_rows():
    gold = pd.DataFrame({"site": "x", "id": range(4), "truth": [1, 0, 1, 0]})
    backwards = gold[::-1].rename(columns={"truth": "prediction"}).set_index(["site", "id"])
    assert gb.score(data=backwards, gold=gold)["accuracy"].value == 1


def test_a_comment_may_follow_a_row_of_arff(tmp_path):
    head = "@relation r\n@attribute truth {a,'b % c'}\n@attribute prediction {a,'b % c'}\n@data\n"
    (tmp_path / "rows.arff").write_text(head + "a,a % fine\n'b % c','b % c'\n")
    assert gb.score(data=tmp_path / "rows.arff").to_dict()["classes"] == ["a", "b % c"]


def test_a_column_of_classes_that_is_passed_over_is_named():
    spans = {"document": ["d"], "start": [0], "end": [3], "ent_type": ["PER"]}
    report = gb.score(data=spans | {"ent_type": ["LOC"]}, gold=spans, task="spans")
    assert any(f.code == "classes-not-used" and "ent_type" in f.message for f in report.findings)
