"""What a benchmark costs over scikit-learn's `cross_validate`, and what a second worker gains."""

import tempfile
from pathlib import Path

import polars as pl
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_validate

import goldbench as gb
from benchmarks.harness import Race, as_installed, output, race

ROWS, TREES = 6_000, 150
METRICS = ["roc_auc", "accuracy"]

BENCHMARK = f"""
[data]
source = "data.parquet"
[protocol]
metrics = {METRICS}
[systems.forest]
estimator = "sklearn.ensemble.RandomForestClassifier"
params = {{ n_estimators = {TREES} }}
preprocess = false
"""


SMALL = """
[data]
source = "sklearn:breast_cancer"
[protocol]
metrics = ["roc_auc", "accuracy"]
[systems.forest]
estimator = "sklearn.ensemble.RandomForestClassifier"
preprocess = false
"""
SCRIPT = """
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_validate
folds = StratifiedKFold(10, shuffle=True, random_state=0)
forest, data = RandomForestClassifier(random_state=0), load_breast_cancer(return_X_y=True)
found = cross_validate(forest, *data, cv=folds, scoring=["roc_auc", "accuracy"])
print(found["test_accuracy"].mean())
"""


def small() -> Race:
    as_installed()
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "benchmark.toml")).write_text(SMALL)
        return race(
            "`goldbench run`, a forest on 569 rows, whole process",
            lambda: len(output("-m", "goldbench", "run", file, "--fresh")),
            "A `cross_validate` script",
            lambda: float(output("-c", SCRIPT)),
            target=1 / 1.25,
            same_value=False,
        )


def main() -> list[Race]:
    X, y = make_classification(ROWS, 30, n_informative=10, flip_y=0.1, random_state=0)
    forest = RandomForestClassifier(TREES, random_state=0)

    def in_python(jobs: int) -> float:
        return gb.benchmark({"forest": forest}, X, y, metrics=METRICS, jobs=jobs)["roc_auc"].value

    def theirs() -> float:
        folds = StratifiedKFold(10, shuffle=True, random_state=0)
        return cross_validate(forest, X, y, cv=folds, scoring=METRICS)["test_roc_auc"].mean()

    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "benchmark.toml")
        file.write_text(BENCHMARK)
        pl.DataFrame(X).with_columns(truth=y).write_parquet(file.with_name("data.parquet"))

        def from_file(jobs: int) -> float:
            return gb.run(file, fresh=True, jobs=jobs)["roc_auc"].value

        job = f"10 folds of a forest, {ROWS:,} rows"
        slack = {"target": 1 / 1.15, "rounds": 2}
        return [
            race(f"{job}, gb.benchmark", lambda: in_python(1), "cross_validate", theirs, **slack),
            race(f"{job}, benchmark file", lambda: from_file(1), "cross_validate", theirs, **slack),
            race(
                f"{job}, benchmark file, two workers",
                lambda: from_file(2),
                "one worker",
                lambda: from_file(1),
                target=1.6,
                rounds=2,
            ),
        ]


if __name__ == "__main__":
    small()
    main()
