import numpy as np
import polars as pl
import pytest

from goldbench.audits.data import Data
from goldbench.audits.suite import cheap_findings
from goldbench.core.labels import Labels
from tests.audits.planting import (
    alarms,
    cancer,
    checked,
    flipped,
    found,
    real,
    rows_of,
    shuffled,
    sides,
)

SICK = (cancer()["label"] == "malignant").to_numpy()
NOISE = np.random.default_rng(0).normal(size=569)


@pytest.mark.parametrize(
    ("values", "severity"),
    [
        (np.where(SICK, "treated", "sent home").tolist(), "error"),
        (SICK + NOISE / 10, "error"),
        (np.where(SICK, NOISE, np.nan), "error"),
        (np.where(SICK, NOISE / 100, np.sign(NOISE) + NOISE), "error"),
        (SICK ^ (np.arange(569) % 50 == 0), "warning"),
        ([f"{'M' if sick else 'B'}{at}.png" for at, sick in enumerate(SICK)], "error"),
    ],
    ids=["words", "noisy", "gaps", "not monotone", "2% wrong", "file names"],
)
def test_a_column_that_gives_the_label_away(values, severity):
    report = checked("single column", cancer().with_columns(leak=pl.Series(values)))
    finding = found(report, "leakage-column")
    assert (finding.evidence["column"], finding.severity) == ("leak", severity)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "coarse"])
def test_honest_columns_are_no_leak_even_in_copied_rows(name):
    assert not checked("single column", real(name)).findings
    assert not checked("single column", pl.concat([real(name)] * 5)).findings


@pytest.mark.parametrize("name", ["iris", "breast_cancer"])
def test_an_id_that_gives_the_label_away(name):
    report = checked("single column", real(name).sort("label").with_row_index("id"))
    assert found(report, "leakage-column").evidence["column"] == "id"
    assert not checked("single column", shuffled(real(name).with_row_index("id"), "id")).findings


def test_a_leak_beside_honest_columns_that_are_nearly_as_good():
    training, _ = sides(real("iris"))
    leak = training["label"].rank("dense") + NOISE[: len(training)] / 10
    report = checked("single column", training.with_columns(leak=leak))
    assert found(report, "leakage-column").evidence["column"] == "leak"


def test_a_leaked_number_on_another_scale():
    frame = real("diabetes").with_columns(bill=pl.col("label").log() + NOISE[:442] / 50)
    assert found(checked("single column", frame), "leakage-column").evidence["column"] == "bill"


@pytest.mark.parametrize("copies", [1, 20])
def test_duplicates_across_the_split(copies):
    training, test = sides()
    assert not checked("duplicates", training, test).findings
    report = checked("duplicates", training, pl.concat([test, training.head(copies)]))
    assert rows_of(found(report, "leakage-duplicates")) == list(range(171, 171 + copies))


def test_ids_and_groups_in_both_files():
    training, test = sides(cancer().with_row_index("id"))
    assert not checked("shared ids", training, test).findings
    leaky = pl.concat([test, training.head(2)])
    assert found(checked("shared ids", training, leaky), "leakage-ids").evidence["count"] == 2
    renamed = [frame.rename({"id": "group"}) for frame in (training, leaky)]
    assert found(checked("shared ids", *renamed), "leakage-groups").severity == "error"
    numbered = [frame.with_row_index("id", 1) for frame in sides()]
    assert checked("shared ids", *numbered).tables["checks"][0]["status"] == "not run"


def test_a_system_that_memorises():
    from sklearn.tree import DecisionTreeClassifier

    training, test = sides(flipped(cancer(), range(0, 569, 8)))
    tree = DecisionTreeClassifier(random_state=0)
    tree.fit(training.drop("label").to_numpy(), training["label"].to_list())
    answered = [
        frame.with_columns(answer=tree.predict(frame.drop("label").to_numpy()))
        for frame in (training, test)
    ]
    finding = found(checked("training-test gap", *answered, prediction="answer"), "overfitting")
    right = tree.score(test.drop("label").to_numpy(), test["label"].to_list())
    assert finding.severity == "warning"
    assert finding.evidence["gap"] == pytest.approx(1 - right)


def test_a_gap_that_cross_validation_does_not_foresee():
    training, test = sides()
    assert not checked("training-test gap", training, test).findings
    report = checked("training-test gap", training, flipped(test, range(0, 171, 4)))
    assert alarms(report) == ["overfitting"]


def test_labels_out_of_line_with_their_rows():
    report = checked("label permutation", cancer())
    assert not report.findings
    assert report.tables["permutation"][0]["p_value"] == 0.01
    assert alarms(checked("label permutation", shuffled(cancer(), "label"))) == ["no-signal"]


def test_the_cheap_checks_take_any_frame():
    classes = Labels(np.arange(60) % 2, ("a", "b"))
    odd = pl.DataFrame(
        {
            "list": [[1]] * 60,
            "empty": [None] * 60,
            "wild": [np.inf, np.nan, 1e308] * 20,
            "day": pl.Series(range(60)).cast(pl.Date),
            "leak": pl.Series(["x", "y"] * 30, dtype=pl.Categorical),
        }
    )
    (finding,) = cheap_findings(Data(rows=60, features=odd, classes=classes))
    assert finding.evidence["column"] == "leak"
    assert cheap_findings(Data(rows=60, features=pl.DataFrame(), classes=classes)) == []
    assert cheap_findings(Data(rows=60, features=odd)) == []
