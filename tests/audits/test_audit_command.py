import json

import numpy as np
import polars as pl
import pytest

import goldbench as gb
from goldbench.core.progress import watcher
from tests.audits.planting import alarms, real, sides


@pytest.fixture
def files(tmp_path):
    paths = tmp_path / "train.csv", tmp_path / "test.csv"
    for frame, path in zip(sides(real("iris")), paths, strict=True):
        frame.write_csv(path)
    return paths


def not_run(report):
    listed = report.tables["checks"]
    assert all(row["reason"] for row in listed if row["status"] == "not run")
    return {row["check"] for row in listed if row["status"] == "not run"}


def test_the_command_and_the_function_agree(cli, files):
    outcome = cli("audit", files[0], "--truth", "label", "--test-data", files[1], "--json")
    assert outcome.status == 0
    report = gb.audit(files[0], truth="label", test_data=files[1])
    assert outcome.json == report.to_dict()
    assert not_run(report) == {"shared ids"}
    assert max(map(len, str(report).splitlines())) <= 80


def test_an_error_sets_the_exit_status(cli, files):
    pl.read_csv(files[0]).with_columns(copy=pl.col("label")).write_csv(files[0])
    outcome = cli("audit", files[0])
    assert outcome.status == 1
    assert outcome.out.startswith("The audit found 1 error")
    assert "no test data" in outcome.out
    assert cli("audit", files[0], "--drop", "copy").status == 0


def test_arrays_give_what_frames_give():
    training, test = sides(real("iris"))
    arrays = [(one.drop("label").to_numpy(), one["label"].to_list()) for one in (training, test)]
    report = gb.audit(*arrays[0], test_data=arrays[1])
    assert report.estimates == gb.audit(training.to_pandas(), test_data=test).estimates


def test_checks_that_do_not_apply_are_listed():
    training, test = sides(real("iris"))
    assert not_run(gb.audit(training, test_data=test.drop("label"))) == {
        "label shift",
        "unseen categories",
        "shared ids",
    }
    assert {"label spellings", "class sizes"} < not_run(gb.audit(real("diabetes").head(60)))
    tags = gb.audit({"x": range(60), "truth": [["a"], ["a", "b"]] * 30})
    assert {"label errors", "single column", "learning curve"} < not_run(tags)


def test_progress_is_reported():
    steps = []
    token = watcher.set(lambda *step: steps.append(step))
    try:
        gb.audit(truth=[0, 1] * 5)
    finally:
        watcher.reset(token)
    assert sorted({done for doing, done, *_ in steps if doing == "Auditing"}) == list(range(19))


def test_inputs_called_score_and_weight_stay_inputs():
    frame = {"score": np.arange(40.0), "weight": np.arange(40.0), "truth": [0, 1] * 20}
    assert gb.audit(frame).to_dict()["about"]["inputs"] == ["score", "weight"]


@pytest.mark.parametrize("rows", [1, 3, 45])
@pytest.mark.parametrize("labels", [["a"], ["a", "b", None], [0.5, 1e100, -3.25], [2.5]], ids=str)
def test_degenerate_data_gives_a_report(rows, labels):
    def cycled(values):
        return [values[at % len(values)] for at in range(rows)]

    frame = {
        "label": cycled(labels),
        "constant": cycled([1.0]),
        "empty": cycled([None]),
        "wild": cycled([1e300, -1e300, np.inf, 0.0, None]),
        "word": cycled(["x", None, "y", "z"]),
    }
    report = gb.audit(frame, test_data=frame)
    json.dumps(report.to_dict(), allow_nan=False)
    assert str(report).startswith("The audit found")
    assert not [code for code in alarms(report) if code.startswith("shift-")]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--truth lable", 'Did you mean "label"'),
        ("--drop nothing", 'no column "nothing"'),
        ("--group nothing", 'no column "nothing"'),
        ("--probability nothing", 'no column "nothing"'),
        ("--prediction nothing", 'no column "nothing"'),
        ("--positive setosa", "--score"),
        ("--gap 2", "accuracy runs from 0 to 1"),
        ("--width 0", "above 0"),
        ("--power 80", "such as 0.8"),
        ("--gap 0.1 --disagreement 0.05", "larger disagreement"),
        ("--task regression", "holds no numbers"),
    ],
)
def test_bad_input(cli, files, flags, words):
    outcome = cli("audit", files[0], *flags.split())
    assert outcome.status == 2
    assert words in outcome.err


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({}, "no data"),
        ({"truth": [0.5, 1.5, 2.25], "score": [0.1, 0.2, 0.3]}, "labels are numbers"),
        ({"data": {"x": [1, 2]}}, "truth="),
        ({"data": np.eye(3), "truth": [0, 1]}, "2 rows"),
        ({"data": {"truth": [None, None]}}, "empty"),
        ({"truth": [0, 1], "score": [-2.0, 3.0]}, "outside 0 to 1"),
        ({"truth": ["a", "b"], "probabilities": np.eye(2)}, "classes="),
        ({"truth": [0, 1], "probabilities": np.eye(3)[:, :2], "classes": [0, 1]}, "3 rows"),
    ],
)
def test_bad_arguments(keywords, words):
    with pytest.raises(gb.InputError, match=words):
        gb.audit(**keywords)
