"""The summary: what it shows first, how long it is, and the digits of its numbers."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import goldbench as gb
from goldbench.core.digits import side_by_side, with_interval


def test_two_systems_take_one_table_and_verbose_has_the_rest():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=500)
    scores = {name: 1 / (1 + np.exp(1 - 2 * truth - rng.normal(size=500))) for name in "ab"}
    report = gb.compare(truth, score=scores)
    short, long = str(report), report.summary(verbose=True)
    metrics = list(report.to_dict()["metrics"])
    assert [m for m in metrics if re.search(rf"^{m} ", short, re.MULTILINE)] == metrics[:4]
    assert all(re.search(rf"^{m} ", long, re.MULTILINE) for m in metrics)
    assert len(short.splitlines()) <= 24 and "inconclusive" not in short
    assert f"adds {len(metrics) - 4} more metrics" in short


def test_a_large_board_fits_a_screen():
    rng = np.random.default_rng(0)
    report = gb.compare(outcome={f"s{at}": rng.random(200) < at / 30 + 0.1 for at in range(25)})
    assert len(str(report).splitlines()) <= 24 and "and 15 more systems" in str(report)
    assert all(f"s{at} " in report.summary(verbose=True) for at in range(25))


def test_the_surely_worst_slice_comes_before_tiny_ones():
    sizes = [100] * 8 + [1] * 6
    place = np.repeat([f"p{at}" for at in range(14)], sizes)
    right = np.concatenate([np.arange(100) < 90] * 7 + [np.arange(100) < 50, np.zeros(6, bool)])
    lines = str(gb.score(outcome=right, by={"place": place})).splitlines()
    assert next(line for line in lines if line.startswith("place =")).startswith("place = p7 ")


@pytest.mark.parametrize(
    ("numbers", "shown"),
    [
        ((353.9, 20, 700), "354 [20, 700]"),
        ((0.834, 0.74, 0.93), "0.834 [0.740, 0.930]"),
        ((1.0234e9, 6e8, 1.5e9), "1.02e9 [0.60e9, 1.50e9]"),
    ],
)
def test_a_number_keeps_three_digits(numbers, shown):
    assert with_interval(*numbers) == shown


def test_the_two_scores_of_a_headline_are_told_apart():
    assert side_by_side(0.83412, 0.83388) == ("0.8341", "0.8339")


def test_a_closed_pipe_keeps_the_status_and_no_progress_is_logged(tmp_path):
    pd.DataFrame({"truth": [0, 1] * 20, "prediction": [0, 0] * 20}).to_csv(tmp_path / "p.csv")
    command = [sys.executable, "-m", "goldbench", "gate", "p.csv", "--require", "accuracy>=0.9"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_help_for_a_task_shows_its_flags_alone(cli):
    forecast, regression = (
        cli("score", "--task", t, "--help").out for t in ("forecast", "regression")
    )
    assert "│ --season" in forecast and "│ --threshold" not in forecast
    assert "│ --nominal" in regression and "│ --season" not in regression
