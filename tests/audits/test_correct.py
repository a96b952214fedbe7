import json

import numpy as np
import polars as pl
import pytest

import goldbench as gb
from tests.audits.planting import alarms, cancer, checked, flipped, found, real, rows_of


def test_identical_inputs_with_different_labels():
    assert not checked("conflicting labels", cancer()).findings
    planted = pl.concat([cancer(), flipped(cancer()[[3, 40]], [0, 1])])
    finding = found(checked("conflicting labels", planted), "label-conflicts")
    assert finding.severity == "warning"
    assert rows_of(finding) == [3, 40, 569, 570]
    assert finding.evidence["best_accuracy"] == pytest.approx(569 / 571)


def test_rows_are_not_identical_for_lack_of_columns():
    assert not checked("conflicting labels", cancer(), cancer().select("label")).findings


def test_conflicts_among_coarse_inputs_are_only_noted():
    report = checked("conflicting labels", real("coarse"))
    assert found(report, "label-conflicts").severity == "info"


@pytest.mark.parametrize("slip", ["Benign", "bengin", "benign.", "bénign", "benig"])
def test_a_slip_in_a_label(slip):
    planted = cancer().with_columns(cancer()["label"].scatter([20, 21], slip))
    finding = found(checked("label spellings", planted), "label-spellings")
    assert finding.evidence["spellings"] == {slip: "benign"}
    assert rows_of(finding) == [20, 21]


@pytest.mark.parametrize(
    "pair",
    ["1 -1", "10 11", "1.5 15", "A+ A-", "C C++", "B-PER I-PER", "class_a class_b", "cat car"],
)
def test_real_classes_are_no_slips(pair):
    usual, rare = pair.split()
    report = gb.audit(truth=[usual] * 50 + [rare] * 2, task="classification")
    assert "label-spellings" not in alarms(report)


def test_gaps():
    assert not checked("gaps", cancer()).findings
    planted = cancer().with_columns(
        cancer()["label"].scatter([5, 7], None).scatter([9], "?"),
        cancer()["worst area"].scatter(range(400), None),
    )
    report = checked("gaps", planted)
    assert rows_of(found(report, "missing-labels")) == [5, 7]
    assert rows_of(found(report, "placeholder-labels")) == [9]
    assert found(report, "missing-values").evidence == {
        "columns": ["worst area"],
        "shares": [400 / 569],
    }


def test_repeated_rows_and_ids():
    frame = cancer().with_row_index("id")
    assert not checked("repeats", frame).findings
    assert not checked("repeats", real("coarse")).findings
    report = checked("repeats", pl.concat([frame, frame[[8, 9]]]))
    assert rows_of(found(report, "repeated-rows")) == [569, 570]
    assert [one["id"] for one in found(report, "repeated-ids").evidence["rows"]] == ["8", "9"]


def test_the_default_model_ranks_flipped_labels_first():
    assert not alarms(checked("label errors", cancer()))
    wrong = np.random.default_rng(0).choice(569, 30, replace=False)
    report = checked("label errors", flipped(cancer(), wrong))
    assert found(report, "label-errors").severity == "warning"
    top = [row["row"] - 1 for row in report.tables["label_errors"][:30]]
    assert len(set(top) & set(wrong)) >= 24


def test_label_errors_in_text():
    rng = np.random.default_rng(0)
    words = {"pos": ["good", "fine", "lovely"], "neg": ["bad", "awful", "dull"]}
    labels = ["pos", "neg"] * 100
    texts = [
        f"film {at} was {' and '.join(rng.choice(words[a], 2))}" for at, a in enumerate(labels)
    ]
    labels[10] = "neg"
    first = gb.audit(texts, labels).tables["label_errors"][0]
    assert (first["row"], first["label"], first["suggested"]) == (11, "neg", "pos")


def test_a_number_in_the_wrong_unit():
    frame = real("diabetes")
    assert not checked("label errors", frame).findings
    planted = frame.with_columns(frame["label"].scatter([7], frame["label"][7] * 10))
    assert rows_of(found(checked("label errors", planted), "label-errors")) == [7]


@pytest.mark.parametrize("name", ["cifar10", "mnist"])
def test_validated_label_errors(reference, cli, name):
    folder = reference / "label_errors"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))[name]
    flags = [part for digit in range(10) for part in ("--probability", f"p{digit}")]
    result = cli("audit", folder / f"{name}_probs.csv", "--truth", "given_label", *flags, "--json")
    suspects = [int(row["id"]) for row in result.json["tables"]["label_errors"]["rows"]]
    validated = expected["counts"]["values"]["validated_error_ids"]
    if name == "cifar10":
        assert len(set(suspects[:284]) & set(validated)) >= 49
    (finding,) = [one for one in result.json["findings"] if one["code"] == "label-errors"]
    assert finding["evidence"]["count"] == expected["cleanlab"]["values"]["num_label_issues"]


def test_every_form_of_probabilities_gives_the_same_suspects():
    truth = ["b", "a", None] + ["a", "b"] * 10
    of_a = np.array([0.99, 0.2, 0.5] + [0.8, 0.1] * 10)
    reports = [
        gb.audit(truth=truth, probabilities={"b": 1 - of_a, "a": of_a}),
        gb.audit(truth=truth, probabilities=np.c_[1 - of_a, of_a], classes=["b", "a"]),
        gb.audit(truth=truth, score=of_a, positive="a"),
        gb.audit(truth=truth, score=1 - of_a, positive="b"),
        gb.audit({"truth": truth, "prob_a": of_a}),
    ]
    for report in reports:
        listed = report.tables["label_errors"]
        assert [(row["row"], row["suggested"]) for row in listed] == [(1, "a"), (2, "b")]
        assert [row["margin"] for row in listed] == pytest.approx([0.98, 0.6])
