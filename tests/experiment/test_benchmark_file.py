"""Benchmark files as users write them, mistakes included."""

import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import goldbench as gb

EXAMPLES = Path(__file__).parents[2] / "examples"
TREE = '[systems.tree]\nestimator = "sklearn.tree.DecisionTreeClassifier"\n'
VENDOR = '[systems.vendor]\npredictions = "vendor.csv"\n'


def test_a_table_with_text_and_gaps_runs_with_no_python_written(cli, project, rows, tmp_path):
    odd = pl.int_range(60) % 7 == 0
    rows.select(
        "id",
        Status=pl.when(label=1).then(pl.lit("bad")).otherwise(pl.lit("good")),
        home=pl.when(odd)
        .then(None)
        .when(pl.col("a") > 0)
        .then(pl.lit("rent"))
        .otherwise(pl.lit("own")),
        income=pl.when(odd.shift(1)).then(None).otherwise("b"),
        note=pl.lit("x"),
    ).write_csv(tmp_path / "data.csv", separator=";")
    file = project(
        """
        truth = "Status"
        positive = "bad"
        drop = ["note"]
        by = ["home"]
        [protocol]
        folds = 3
        metrics = ["roc_auc", "f1"]
        [systems.logistic]
        estimator = "models.py:build"
        tune = { C = [0.1, 1] }
        [references]
        "state of the art" = { ROC_AUC = 0.86 }
        """,
        models_py="""
        from sklearn.linear_model import LogisticRegression
        def build():
            print("chatter must not reach the JSON")
            return LogisticRegression()
        """,
    )
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    result = cli("run", file, "--json").json
    assert result["comparisons"][0]["difference"] > 0.2
    assert {"home": "rent"} in [one["slice"] for one in result["estimates"]]
    assert len(result["tables"]["tuning"]["rows"]) == 3
    assert result["about"]["versions"].keys() >= {"goldbench", "python", "scikit-learn"}
    again = cli("run", file)
    assert again.status == 0 and "3 folds of" in again.out
    assert "state of the art" in again.out and "0.86" in again.out


def test_a_predictions_file_is_joined_by_id_and_may_cover_more_than_is_tested(
    project, rows, tmp_path
):
    vendor = rows.select("id", y_pred=pl.col("a") > 0).reverse()
    vendor.write_csv(tmp_path / "vendor.csv")
    rows[:30].write_csv(tmp_path / "data.csv")
    rows[30:].write_csv(tmp_path / "test.csv")
    file = project(f'[protocol]\ntest_data = "test.csv"\n{VENDOR}')
    right = ((rows["a"] > 0) == rows["label"])[30:].mean()
    assert gb.run(file)["accuracy"].value == pytest.approx(right)
    vendor[1:].write_csv(tmp_path / "vendor.csv")
    assert 'lacks: "r059"' in gb.run(file).findings[0].message


def test_the_gold_may_be_a_file_of_its_own(project, rows, tmp_path):
    rows.select("id").write_csv(tmp_path / "data.csv")
    rows.select("id", "label").reverse().write_csv(tmp_path / "gold.csv")
    rows.select("id", score="a").write_csv(tmp_path / "vendor.csv")
    report = gb.run(project(f'gold = "gold.csv"\n{VENDOR}'))
    assert report["roc_auc"].value == gb.score(rows["label"], score=rows["a"])["roc_auc"].value


def test_a_run_can_be_audited_and_recorded(cli, project, rows, tmp_path):
    rows.with_columns(leak="label").write_csv(tmp_path / "data.csv")
    rows.select("id", score="a").write_csv(tmp_path / "vendor.csv")
    file = project(f"[protocol]\nfolds = 3\n{VENDOR}")
    assert "leakage-column" in [one.code for one in gb.run(file).findings]
    outcome = cli("run", file, "--audit", "--record", "main", "--store", tmp_path / "s", "--json")
    result = outcome.json
    assert outcome.status == 1
    assert "checks" in result["tables"] and result["about"]["record"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[systems", "not valid TOML"),
        ("[protocol]\nfolds\u00a0= 3", r"folds\xa0= 3"),
        ("", 'lacks "systems"'),
        (f'truth = "lable"\n{TREE}', 'Did you mean "label"'),
        (f"folds = 3\n{TREE}", "belongs in [protocol]"),
        (f"[protocol]\nfold = 3\n{TREE}", 'Did you mean "folds"'),
        (f'[protocol]\nfolds = "ten"\n{TREE}', 'folds is "ten", but it should be an integer'),
        (f'[protocol]\nmetrics = ["acuracy"]\n{TREE}', 'Did you mean "accuracy"'),
        (f'[protocol]\ntest = "pared_t"\n{TREE}', "paired_t"),
        (f'[protocol]\ntest_data = "absent.csv"\n{TREE}', "absent.csv"),
        (f'[protocol]\ntest_data = "data.csv"\n{TREE}', "allow_overlap"),
        (f'positive = "yes"\n{TREE}', "yes"),
        (f"{TREE}params = {{ max_dept = 2 }}", 'Did you mean "max_depth"'),
        (f"{TREE}tune = {{ max_depth = 2 }}", "tune.max_depth"),
        (f"{TREE}retries = 2", "retries does not apply"),
        (f'{TREE}url = "http://127.0.0.1"', "exactly one of"),
        (TREE.replace("Classifier", "Clasifier"), "does not import"),
        ('[systems.a]\nestimator = "absent.py:build"', "absent.py does not exist"),
        ('[systems.a]\ncommand = "python model.py"', "No shell"),
        ('[systems.a]\ncommand = ["no-such-program", "{predictions}"]', "not found"),
        ('[systems.a]\ncommand = ["{python}", "{trian}", "{predictions}"]', 'mean "train"'),
        ('[systems.a]\nurl = "127.0.0.1:8000"', "no HTTP address"),
        (VENDOR, "vendor.csv does not exist"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(cli, project, tmp_path, text, message):
    outcome = cli("run", project(text))
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert not (tmp_path / ".goldbench").exists()


def test_the_command_example(tmp_path):
    shutil.copytree(EXAMPLES / "command", tmp_path / "own", ignore=shutil.ignore_patterns(".*"))
    report = gb.run(tmp_path / "own" / "benchmark.toml")
    assert report["accuracy", "centroid"].low > 0.8


def test_the_http_example(tmp_path):
    server = [sys.executable, EXAMPLES / "http" / "server.py", "0"]
    with subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            text = (EXAMPLES / "http" / "benchmark.toml").read_text()
            text = text.replace("http://127.0.0.1:8000/invocations", url)
            (tmp_path / "http.toml").write_text(text.partition("[systems.tree]")[0])
            assert gb.run(tmp_path / "http.toml")["accuracy"].low > 0.8
        finally:
            process.kill()
