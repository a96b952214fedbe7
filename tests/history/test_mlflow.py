"""Export to a real tracking store on disk."""

import json
import os
from pathlib import Path

import pytest

import goldbench as gb

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


def test_export(cli, write, tmp_path):
    mlflow = pytest.importorskip("mlflow")
    uri = f"sqlite:///{(tmp_path / 'mlflow.db').as_posix()}"
    write("model.csv", wrong=range(40))
    flags = ("-m", "accuracy", "-m", "f_beta@2", "--record", "main", "--json")
    made = cli("score", "model.csv", *flags).json
    assert cli("history", "export", "main", "--tracking-uri", uri).status == 0

    client = mlflow.MlflowClient(uri)
    (run,) = client.search_runs([client.get_experiment_by_name("goldbench").experiment_id])
    assert (run.info.run_name, run.info.status) == ("main@1", "FINISHED")
    assert run.data.metrics["accuracy"] == run.data.metrics["f_beta_at_2"] == pytest.approx(0.9)
    assert run.data.metrics["accuracy.low"] == made["estimates"][0]["low"]
    assert run.data.params["rows"] == "400"
    artifact = client.download_artifacts(run.info.run_id, "result.json", str(tmp_path))
    assert json.loads(Path(artifact).read_text("utf-8")) == made

    report = gb.compare([0, 1] * 5, {"a:b": [0] * 10, "a;b": [0, 1] * 5}, metrics="precision")
    metrics = client.get_run(gb.to_mlflow(report, tracking_uri=uri)).data.metrics
    assert [value for key, value in metrics.items() if "." not in key] == [1]
    assert cli("history", "export", "main", "--tracking-uri", "nonsense://x").status == 2
