import numpy as np
import pandas as pd
import pytest

from goldbench.core.errors import InputError
from goldbench.io.reading import read_rows
from goldbench.io.sources import Sources

GOLD = "id,truth\n007,a\n7,b\nx,a\n"


@pytest.fixture
def file(tmp_path):
    def save(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    return save


def read(**sources):
    return read_rows(Sources(**sources))


def answers(inputs):
    return {s.system: list(s.columns["prediction"].texts()) for s in inputs.systems}


def codes(**sources):
    return [finding.code for finding in read(**sources).findings]


def test_usual_names(file):
    inputs = read(
        data=file("run.csv", "Y True,y_pred,prob_a,prob_b,sample_weight\na,b,0.1,0.9,2\n")
    )
    assert inputs.schema.shown() == {
        "truth": "Y True",
        "prediction": "y_pred",
        "probabilities": "prob_a, prob_b",
        "weight": "sample_weight",
    }
    assert (inputs.systems[0].system, list(inputs.systems[0].probabilities)) == ("run", ["a", "b"])
    with pytest.raises(InputError, match="truth="):
        read(data={"label": [1], "y_true": [1], "pred": [1]})


def test_a_named_column_serves_no_other_role():
    data = {"weight": [1, 2], "prediction": [2, 2], "group": ["a", "b"]}
    assert list(read(data=data, truth="weight", id="group").gold.columns) == ["truth", "id"]


def test_join_puts_rows_in_the_golds_order(file):
    data = file("p.csv", "id,prediction,sample_weight\nx,c,3\n7,b,2\n007,a,1\n")
    inputs = read(data=data, gold=file("g.csv", GOLD))
    assert answers(inputs) == {"p": ["a", "b", "c"]}
    assert inputs.gold.columns["weight"].numbers().tolist() == [1, 2, 3]
    assert str(inputs.systems[0].columns["prediction"].place(0)).endswith(
        'line 4: column "prediction"'
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("007,a\n7,b\n", 'p.csv lacks: "x"'),
        ("007,a\n7,b\nx,a\nz,a\n", 'line 5.*g.csv lacks: "z"'),
        ("007,a\n7,b\nx,a\n7,a\n", 'line 5.*repeats an id: "7"'),
        ("007,a\n,b\nx,a\n", "line 3.*is empty"),
    ],
)
def test_bad_ids_are_refused_by_name(file, rows, message):
    with pytest.raises(InputError, match=message):
        read(data=file("p.csv", "id,prediction\n" + rows), gold=file("g.csv", GOLD))


def test_a_missing_id_can_be_a_gap(file):
    data = file("p.csv", "id,prediction\n7,b\nx,a\n")
    assert answers(read(data=data, gold=file("g.csv", GOLD), missing="drop")) == {
        "p": [None, "b", "a"]
    }


def test_a_competition_submission(file):
    gold = file("g.csv", "PassengerId,Survived\n1,0\n2,1\n")
    data = file("p.csv", "PassengerId,Survived\n2,0\n1,1\n")
    assert answers(read(data=data, gold=gold, truth="Survived")) == {"p": ["1", "0"]}


def test_one_label_per_line(file):
    gold = file("g.txt", "a\nb\na\n")
    assert answers(read(data=file("p.txt", "b\nb\na\n"), gold=gold)) == {"p": ["b", "b", "a"]}
    with pytest.raises(InputError, match="has 3 rows"):
        read(data=file("p.txt", "b\nb\n"), gold=gold)


def test_files_that_carry_the_truth_must_agree(file):
    old = file("old/p.csv", "id,truth,prediction\n1,a,b\n2,b,b\n")
    new = file("new/p.csv", "id,truth,prediction\n2,b,a\n1,a,c\n")
    assert answers(read(several=True, data=[old, new])) == {
        "old/p": ["b", "b"],
        "new/p": ["c", "a"],
    }
    with pytest.raises(InputError, match="must agree"):
        read(several=True, data=[old, file("c.csv", "id,truth,prediction\n1,b,b\n2,b,b\n")])


def test_systems_from_columns_and_mappings():
    data = {"truth": [0, 1], "a": [1, 1], "b": [0, 0]}
    assert list(answers(read(several=True, data=data, prediction=["a", "b"]))) == ["a", "b"]
    prediction = {"old": [1, 1], "new": np.array([[0.9, 0.1], [0.2, 0.8]])}
    old, new = read(
        several=True, truth=[0, 1], prediction=prediction, score={"old": [0.6, 0.7]}, classes=[1, 0]
    ).systems
    assert list(old.columns) == ["prediction", "score"]
    assert new.probabilities["1"].numbers().tolist() == [0.9, 0.2]


def test_probabilities_need_class_names():
    data = {"truth": ["a", "b"], "a": [0.1, 0.2], "prob_b": [0.9, 0.8]}
    assert list(read(data=data, probabilities=["prob_b", "a"]).systems[0].probabilities) == [
        "b",
        "a",
    ]
    with pytest.raises(InputError, match="classes="):
        read(truth=[1, 0], probabilities=np.eye(2))


def test_multilabel():
    inputs = read(truth=np.eye(2), prediction=[[1, 1], [0, 1]], classes=["x", "y"])
    assert list(inputs.gold.indicators) == list(inputs.systems[0].indicators) == ["x", "y"]
    inputs = read(data={"truth_x": [1], "truth_y": [0], "prediction_y": [1], "prediction_x": [1]})
    assert set(inputs.gold.indicators) == set(inputs.systems[0].indicators) == {"x", "y"}
    inputs = read(truth=[[0, 1], [2]], prediction=[[0, 1], [1, 0]])
    assert inputs.systems[0].columns["prediction"].kind == "list"


def test_lengths_must_match():
    with pytest.raises(InputError, match="prediction has 1 row and truth has 2"):
        read(truth=[0, 1], prediction=[1])


def test_slips():
    truth = pd.Series([0, 1, 1])
    assert codes(truth=truth, prediction=pd.Series([1, 1, 0])) == []
    assert codes(truth=truth, prediction=pd.Series([1, 1, 0], [2, 1, 0])) == ["indexes-differ"]
    assert codes(truth=truth, prediction=["0", "1.0", "1"]) == ["prediction-equals-truth"]
    assert codes(truth=np.arange(50), prediction=np.arange(50) % 2) == ["id-as-truth"]
    assert codes(truth=np.arange(50), prediction=np.arange(50) + 0.5) == []
    assert codes(truth=truth, prediction=[1, 1, 0], id=["a", "b", "a"]) == ["repeated-ids"]
    gold, data = {"name": ["p", "q"], "truth": [0, 1]}, {"name": ["q", "p"], "prediction": [1, 0]}
    assert codes(data=data, gold=gold, id=False) == ["row-order-differs"]
    assert codes(data=data, gold=gold) == ["prediction-equals-truth"]


def test_a_gold_of_scores_is_predicted_by_scores():
    inputs = read(gold={"id": [1, 2], "score": [3.5, 1]}, data={"id": [2, 1], "score": [2, 4]})
    assert answers(inputs) == {"model": ["4", "2"]}
