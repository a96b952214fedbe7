"""Every clause of a note has a reason code, and reports go by the code."""

import json

import numpy as np
import pytest

import goldbench as gb
from goldbench.core.result import Estimate, Note, noted, notes_of


def opposed():
    a = np.linspace(0.8, 0.91, 12)
    return gb.rank({"a": a, "b": np.append(a[:-1] + 0.001 * np.arange(10, 21), 0.5)})


def reopened(data, folder):
    (folder / "result.json").write_text(json.dumps(data))
    return gb.load(folder / "result.json")


def test_notes_keep_their_order_and_their_codes():
    notes = [Note("undefined", "f1 is undefined for a; b"), Note("pooled", "pooled")]
    one = noted(Estimate(system="a", metric="f1", value=0.5), notes[0], None, notes[1])
    assert one.note == "f1 is undefined for a; b; pooled"
    assert notes_of(one) == notes


@pytest.mark.parametrize(
    ("truth", "answers", "metric", "reasons"),
    [
        ([0, 1] * 50, [0, 1, 1, 1] * 25, "accuracy", []),
        ([0, 1, 1], [0, 1, 0], "accuracy", ["too-few-units"]),
        ([0, 1] * 50, [0] * 100, "precision", ["undefined"]),
        (np.arange(30) + 0.5, np.arange(30) + 1.5, "mae", ["no-variance"]),
        (np.arange(9) + 0.5, np.arange(9) * 1.1, "mae", ["rough-interval"]),
    ],
)
def test_an_estimate_says_why(truth, answers, metric, reasons):
    one = gb.score(truth, answers, metrics=metric).to_dict()["estimates"][0]
    assert one["reasons"] == reasons
    assert bool(one["note"]) == bool(reasons)


@pytest.mark.parametrize(
    ("sizes", "rough"),
    [
        ([8] * 40, False),
        ([4, 12] * 20, False),
        ([2, 2, 2, 14] * 12, True),
        ([2, 2, 2, 14] * 40, False),
    ],
)
def test_a_few_dozen_groups_are_too_few_only_if_their_sizes_differ(sizes, rough):
    group = np.arange(len(sizes)).repeat(sizes)
    truth, wrong = np.random.default_rng(0).random((2, len(group))) < [[0.5], [0.2]]
    found = gb.score(truth, truth ^ wrong, group=group, metrics="accuracy")["accuracy"]
    assert ("rough-interval" in found.reasons) == rough


def test_the_name_of_a_system_is_not_read_as_a_reason():
    systems = {"adjusted": [0] * 40, "plain": [0, 1] * 20}
    report = gb.compare([0, 1] * 20, systems, metrics=["accuracy", "precision"])
    assert report.comparisons[1].reasons == ("undefined",)
    assert "significant alone" not in str(report)


def test_a_result_saved_without_codes_reads_the_same(tmp_path):
    report = opposed()
    assert "test-against-mean" in report.comparisons[0].reasons
    data = report.to_dict()
    for one in (*data["estimates"], *data["comparisons"]):
        del one["reasons"]
    assert str(reopened(data | {"format": 1}, tmp_path)) == str(report)


def test_a_code_of_a_later_release_is_kept(tmp_path):
    data = opposed().to_dict()
    data["estimates"][0] |= {"note": "something new", "reasons": ["later-code"]}
    report = reopened(data, tmp_path)
    assert report.to_dict() == data
    assert "something new" in str(report)
