"""The command as a terminal, a pipe and a script meet it."""

import csv
import os
import subprocess
import sys
import tomllib

import numpy as np
import polars as pl
import pytest

import goldbench as gb
from goldbench.cli import build_app

COMMANDS = [name for name in build_app() if not name.startswith("-")]
HOSTILE = ["=1+1", "[bold]x[/bold]", "a\x1b[2Jb"]


def process(*arguments, **keywords):
    command = [sys.executable, "-m", "goldbench", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **keywords)


@pytest.fixture
def predictions(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=300)
    frame = pl.DataFrame({"truth": truth, "old": truth ^ (rng.random(300) < 0.3)})
    frame.with_columns(prediction=truth ^ (rng.random(300) < 0.1)).write_csv(tmp_path / "p.csv")
    return tmp_path / "p.csv"


def test_the_summary_leads_with_the_verdict_and_fits(predictions, cli):
    out = cli("compare", predictions, "--prediction", "old", "--prediction", "prediction").out
    assert out.startswith("prediction is better than old on accuracy: 0.")
    assert max(map(len, out.splitlines())) <= 80
    assert 'truth = "truth"' in out and "(inferred)" in out


def test_json_on_the_screen_in_a_file_and_from_python_agree(predictions, cli, tmp_path):
    done = cli("score", predictions, "--json", "-o", tmp_path / "r.json", "-o", tmp_path / "r.csv")
    assert (
        done.json == gb.score(data=predictions).to_dict() == gb.load(tmp_path / "r.json").to_dict()
    )
    assert pl.read_csv(tmp_path / "r.csv")["value"].to_list() == [
        e["value"] for e in done.json["estimates"]
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", "nowhere.csv"], "nowhere.csv does not exist"),
        (["score", "{}", "--truth", "truht"], 'Did you mean "truth"'),
        (["score", "{}", "-m", "acuracy"], 'Did you mean "accuracy"'),
        (["score", "{}", "-m", "rmse", "--task", "classification"], "--task regression"),
        (["score", "{}", "-m", "f_beta"], "f_beta@2"),
        (["score", "{}", "-m", "roc_auc"], "--score"),
        (["score", "{}", "--task", "clasification"], 'Did you mean "classification"'),
        (["score", "{}", "--level", "95"], "such as 0.95"),
        (["score", "{}", "--iou", "0.5"], "does not apply"),
        (["score", "{}", "--margin", "0.1"], "two systems"),
        (["score", "{}", "-o", "r.docx"], ".json"),
        (["score", "{}", "-o", "no/such/r.json"], "folder"),
        (["score", "{}", "--frobnicate"], "--frobnicate"),
        (["compare", "{}", "--frobnicate"], "--frobnicate"),
        (["compare", "{}"], "two systems"),
        (["metrics", "rock_auc"], "goldbench metrics"),
        (["scroe"], "score"),
    ],
)
def test_bad_input_exits_2_with_the_cause(predictions, cli, arguments, cause):
    refused = cli(*(argument.format(predictions) for argument in arguments))
    assert (refused.status, refused.out) == (2, "")
    assert refused.err.startswith("error: ") and cause in refused.err


@pytest.mark.parametrize(("missing", "rows", "accuracy"), [("drop", 4, 3 / 4), ("wrong", 5, 3 / 5)])
def test_missing_predictions(tmp_path, cli, missing, rows, accuracy):
    (tmp_path / "p.csv").write_text("truth,prediction\n1,1\n0,\n0,0\n1,0\n1,1\n")
    assert "line 3" in cli("score", tmp_path / "p.csv").err
    result = cli("score", tmp_path / "p.csv", "--missing", missing, "--json").json
    assert (result["rows"], result["estimates"][0]["value"]) == (rows, accuracy)
    assert sum(result["about"]["missing"].values()) == 1


@pytest.mark.parametrize(
    ("truth", "prediction", "code"),
    [
        ([0, 1] * 5, np.linspace(0.1, 0.9, 10), "probabilities-as-labels"),
        (["cat", "dog"] * 5, ["Cat", "cat"] * 5, "label-case"),
    ],
)
def test_common_slips_get_a_finding(truth, prediction, code):
    assert code in {finding.code for finding in gb.score(truth, prediction).findings}


def test_a_million_labels_are_refused():
    with pytest.raises(gb.InputError, match="limit is 10,000"):
        gb.score(np.arange(1_000_000), np.arange(1_000_000)[::-1], task="classification")


def test_labels_stay_text_in_the_terminal_and_in_a_spreadsheet(tmp_path, cli):
    pl.DataFrame({"truth": HOSTILE * 4, "prediction": HOSTILE * 3 + HOSTILE[::-1]}).write_csv(
        tmp_path / "p.csv"
    )
    out = cli("score", tmp_path / "p.csv", "-o", tmp_path / "r.csv").out
    assert "[bold]x[/bold]" in out and "\x1b" not in out
    with (tmp_path / "r.csv").open(newline="") as file:
        classes = {row["class"] for row in csv.DictReader(file)}
    assert "'=1+1" in classes and "=1+1" not in classes


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_two_screens_and_has_an_example(cli, command):
    done = cli(command, "--help")
    assert done.status == 0 and f"Example: goldbench {command}" in done.out.replace("`", "")
    assert len(done.out.splitlines()) <= 90


def test_the_summary_says_where_scores_were_cut():
    truth, score = [0, 1] * 5, [0.2, 0.7] * 5
    assert "scores cut at 0.5" in " ".join(str(gb.score(truth, score=score)).split())
    assert gb.score(truth, score=score, threshold=0.3).to_dict()["about"]["threshold"] == 0.3
    assert "threshold" not in gb.score(truth, truth, score=score).to_dict()["about"]


def test_metrics_are_listed_and_explained(cli):
    assert "nDCG" in cli("metrics").out
    assert "beyond chance" in cli("metrics", "fleiss_kappa").out
    assert "Higher is better" in cli("metrics", "F_BETA@2").out


def test_version_completion_and_standard_input(predictions):
    assert process("--version").stdout.strip() == gb.__version__
    assert "--best-threshold" in build_app().generate_completion(shell="bash")
    piped = process("score", "-", input=predictions.read_text(), env=os.environ | {"NO_COLOR": "1"})
    assert piped.stdout.startswith("stdin has accuracy") and "\x1b" not in piped.stdout


def test_a_closed_pipe_ends_quietly(predictions):
    command = [sys.executable, "-m", "goldbench", "score", predictions, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        running.stdout.close()
        assert running.stderr.read() == b""


def test_score_imports_nothing_slow(predictions):
    probe = (
        f"import sys; from goldbench.cli import main; main(['score', {str(predictions)!r}]); "
        "print({'sklearn', 'scipy.special', 'altair', 'pandas', 'pydantic'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("set()\n")


@pytest.mark.parametrize("truth", ["kind", "size"])
def test_init_writes_a_benchmark_that_runs(tmp_path, cli, truth):
    rng = np.random.default_rng(0)
    size = rng.normal(size=120).round(2)
    columns = {
        "Customer ID": np.arange(120) // 2,
        "size": size,
        "nr": np.arange(1, 121),
        "town": rng.choice(["a", "b", ""], 120),
    }
    kind = np.where(size + rng.normal(0, 0.5, 120) > 0, 'big "one"', "small")
    pl.DataFrame(columns | {"kind": kind}).write_csv(
        tmp_path / "my data.csv", separator=";", decimal_comma=True
    )
    file = tmp_path / "benchmark.toml"
    assert cli("init", tmp_path / "my data.csv", "--truth", truth, "-o", file).status == 0
    data = tomllib.loads(file.read_text())["data"]
    assert (data["drop"], data["id"]) == (["Customer ID"], "nr")
    assert cli("init", tmp_path / "my data.csv", "--truth", truth, "-o", file).status == 2
    file.write_text(file.read_text().replace("folds = 10", "folds = 3"))
    found = cli("run", file, "--json").json
    assert len(found["systems"]) == 4 and found["about"]["columns"]["group"] == "Customer ID"


@pytest.mark.parametrize(
    "evaluate",
    [
        lambda x: gb.rank({"a": x, "b": [0.5] * 12}),
        lambda x: gb.compare(arm=["a", "b"] * 6, outcome=x),
        lambda x: gb.audit({"x": x, "y": [0, 1] * 6}, truth="y"),
        lambda x: gb.raters({"first": [round(v * 9) for v in x], "second": [1, 2] * 6}),
    ],
)
def test_a_result_has_a_fingerprint_that_follows_its_data(evaluate):
    values = [step / 12 for step in range(12)]
    first, again, other = (
        evaluate(x).to_dict()["about"]["fingerprints"] for x in (values, values, values[::-1])
    )
    assert first == again != other


@pytest.mark.parametrize("command", ["score", "split", "audit", "rank", "raters"])
def test_no_output_overwrites_the_input(cli, tmp_path, command):
    path, rows = tmp_path / "rows.csv", "truth,prediction\n" + "0,1\n1,1\n" * 10
    path.write_text(rows)
    done = cli(command, path, "-o", tmp_path / "." / "rows.csv")
    assert done.status == 2 and "overwritten" in done.err and path.read_text() == rows


def test_init_leaves_a_feature_called_group_a_feature(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"group": list("AABB") * 10, "label": [0, 1] * 20}).write_csv("rows.csv")
    cli("init", "rows.csv", "--truth", "label")
    assert cli("split", "benchmark.toml").status == 0
