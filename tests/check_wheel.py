"""Builds the wheel, installs it with no extras in an empty environment, and does everyday jobs.

It needs only the standard library and a package index, and is run by `make wheel`.
"""

import json
import os
import random
import subprocess
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]


def installed(folder):
    venv.create(folder / "env", with_pip=True)
    programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    pip = [programs / "python", "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    subprocess.run([*pip, "install", "--no-compile", *folder.glob("*.whl")], check=True)
    assert list(folder.glob("env/**/goldbench/py.typed"))
    return programs / "goldbench"


def write_files(folder):
    rng = random.Random(0)
    rows = [(id_, rng.randrange(2)) for id_ in range(300)]
    files = {
        "gold.csv": ["id,truth,region", *(f"{i},{y},{'ab'[i % 2]}" for i, y in rows)],
        "table.csv": ["size,copy,label", *(f"{rng.gauss(y, 1)},{y},{y}" for _, y in rows)],
        "qrels.txt": [f"q{query} 0 d0 1" for query in range(30)],
    }
    for name, gap in (("old", 0.1), ("new", 0.4)):
        scores = (f"{i},{rng.random() * (1 - gap) + gap * y}" for i, y in rows)
        files[f"{name}.csv"] = ["id,score", *scores]
        files[f"{name}.run"] = [
            f"q{query} Q0 d{document} {document} {rng.random() + 2 * gap * (document == 0)} {name}"
            for query in range(30)
            for document in range(10)
        ]
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")


def check(program, folder):
    def run(arguments, status=0):
        done = subprocess.run(
            [program, *arguments.split()], cwd=folder, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == status, (arguments, done.stdout, done.stderr)
        return done.stderr if status == 2 else done.stdout

    def verdict(arguments):
        return json.loads(run(f"compare {arguments} --json"))["comparisons"][0]["verdict"]

    run("init table.csv --truth label")
    assert "baseline" in run("run benchmark.toml -o report.html --plots figures")
    assert (folder / "report.html").stat().st_size > 100_000 and list(folder.glob("figures/*.svg"))
    costs = "--cost fp=1 --cost fn=5 --best-threshold cost"
    assert verdict(f"old.csv new.csv --gold gold.csv --by region {costs}") == "better"
    assert verdict("old.run new.run --gold qrels.txt") == "better"
    run("score new.csv --gold gold.csv -m f1 --record main")
    run("gate old.csv --gold gold.csv --against main", status=1)
    findings = json.loads(run("audit table.csv --truth label --json", status=1))["findings"]
    assert "leakage-column" in {finding["code"] for finding in findings}
    assert "goldbench[mlflow]" in run("history export main", status=2)
    assert "goldbench[dask]" in run("run benchmark.toml --fresh --scheduler 127.0.0.1:1", status=2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch))
        check(installed(Path(scratch)), Path(scratch))
    print("The wheel works.")
