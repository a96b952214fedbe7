"""Scoring in memory and from files, beside scikit-learn and rapidstats."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import rapidstats
from scipy.special import expit
from sklearn import metrics as sk

import goldbench as gb
from benchmarks.harness import as_installed, output, race

PANDAS_SCRIPT = """
import sys, pandas as pd
from sklearn import metrics as sk
rows = pd.read_csv(sys.argv[1])
sk.classification_report(rows.truth, rows.score >= 0.5)
print(sk.roc_auc_score(rows.truth, rows.score))
"""


def binary(rows: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.3).astype(np.int64)
    return truth, expit(rng.standard_normal(rows) + 1.5 * truth - 1.5)


def default_report(rows: int, target: float) -> None:
    truth, score = binary(rows)
    race(
        f"Default binary report with intervals, {rows:,} rows",
        lambda: gb.score(truth, score=score)["roc_auc"].value,
        "scikit-learn, bare AUC",
        lambda: sk.roc_auc_score(truth, score),
        target=target,
    )


def ranking() -> None:
    truth, score = binary(10_000_000)
    race(
        "Default binary report with intervals, 10,000,000 rows",
        lambda: gb.score(truth, score=score)["roc_auc"].value,
        "rapidstats, bare AUC",
        lambda: rapidstats.metrics.roc_auc(truth, score),
        target=1 / 0.65,
    )
    race(
        "Bare AUC, 10,000,000 rows",
        lambda: gb.score(truth, score=score, metrics="roc_auc", intervals=False)["roc_auc"].value,
        "rapidstats",
        lambda: rapidstats.metrics.roc_auc(truth, score),
        target=2,
    )
    truth, score = binary(1_000_000)
    both = ["roc_auc", "average_precision"]
    gb.score(truth, score=score, metrics=both)
    race(
        "AUC and average precision with intervals, 1,000,000 rows",
        lambda: gb.score(truth, score=score, metrics=both)["roc_auc"].value,
        "rapidstats, AUC with 1,000 replicates",
        lambda: rapidstats.Bootstrap(1000, method="percentile").roc_auc(truth, score)[1],
        target=300,
        rounds=1,
        same_value=False,
    )


def ten_classes() -> None:
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=10_000_000)
    predicted = np.where(rng.random(len(truth)) < 0.8, truth, rng.integers(10, size=len(truth)))
    race(
        "10-class report with intervals, 10,000,000 rows",
        lambda: gb.score(truth, predicted)["f1_macro"].value,
        "`classification_report`",
        lambda: sk.classification_report(truth, predicted, output_dict=True)["macro avg"][
            "f1-score"
        ],
        target=10,
    )


def regression() -> None:
    rng = np.random.default_rng(0)
    truth = rng.normal(10, 1, 10_000_000)
    predicted = truth + rng.standard_normal(len(truth))
    same = (
        sk.root_mean_squared_error,
        sk.mean_absolute_error,
        sk.mean_squared_error,
        sk.median_absolute_error,
        sk.mean_absolute_percentage_error,
        sk.r2_score,
    )
    race(
        "Regression report with intervals, 10,000,000 rows",
        lambda: gb.score(truth, predicted)["r2"].value,
        "scikit-learn, the same metrics bare",
        lambda: [metric(truth, predicted) for metric in same][-1],
        target=1,
    )


def whole_process(rows: int, target: float) -> None:
    def ours(path: Path) -> float:
        output("-m", "goldbench", "score", path, "-o", path.with_suffix(".out.csv"))
        return pl.read_csv(path.with_suffix(".out.csv"))["value"][0]

    as_installed()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "predictions.csv"
        pl.DataFrame(dict(zip(("truth", "score"), binary(rows), strict=True))).write_csv(path)
        race(
            f"`goldbench score`, whole process, CSV of {rows:,} rows",
            lambda: ours(path),
            "pandas and scikit-learn, bare",
            lambda: float(output("-c", PANDAS_SCRIPT, path)),
            target=target,
            rounds=6,
        )


def with_a_page() -> None:
    as_installed()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "predictions.csv"
        pl.DataFrame(dict(zip(("truth", "score"), binary(500), strict=True))).write_csv(path)
        race(
            "`goldbench score -o report.html`, whole process, 500 rows",
            lambda: len(output("-m", "goldbench", "score", path, "-o", path.with_suffix(".html"))),
            "The same with no report",
            lambda: len(output("-m", "goldbench", "score", path)),
            target=1 / 2,
        )


def many_systems() -> None:
    truth, score = binary(5000)
    noise = 0.5 * np.random.default_rng(1).standard_normal((100, len(score)))
    systems = [(f"s{at}", expit(np.log(score / (1 - score)) + own)) for at, own in enumerate(noise)]
    slices = {"region": np.random.default_rng(2).integers(8, size=len(score)).astype(str)}

    def compared(count: int, by: object) -> float:
        return gb.compare(truth, score=dict(systems[:count]), by=by)["roc_auc", "s0"].value

    for by, said in ((None, ""), (slices, ", 8 slices")):
        race(
            f"Comparing 100 systems, 5,000 rows{said}",
            partial(compared, 100, by),
            "Comparing ten",
            partial(compared, 10, by),
            target=1 / 15,
            rounds=2,
        )


def in_parts() -> None:
    """Against a quarter of the rows in memory, four times over."""
    truth, score = binary(10_000_000)
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(4):
            frame = pl.DataFrame({"truth": truth, "score": score})
            frame.write_parquet(Path(folder, f"{copy}.parquet"), compression="lz4")
        race(
            "Streaming 40,000,000 rows of Parquet",
            lambda: gb.score(data=folder, stream=True)["accuracy"].value,
            "Our report in memory, on as many rows",
            lambda: [gb.score(truth, score=score)["accuracy"].value for _ in range(4)][-1],
            target=1 / 2,
            rounds=2,
        )


def training_loop() -> None:
    truth, score = binary(1000)
    predicted = (score >= 0.5).astype(np.int64)
    for name, peer, role, answers in (
        ("accuracy", sk.accuracy_score, "prediction", predicted),
        ("roc_auc", sk.roc_auc_score, "score", score),
        ("mse", sk.mean_squared_error, "prediction", score * 9),
    ):
        gold = answers + truth if name == "mse" else truth
        given = {role: answers, "metrics": name, "intervals": False}
        race(
            f"Bare `{name}` on 1,000 rows, 1,000 calls",
            lambda n=name, g=gold, k=given: [gb.score(g, **k)[n].value for _ in range(1000)][-1],
            "scikit-learn",
            lambda f=peer, g=gold, a=answers: [f(g, a) for _ in range(1000)][-1],
            target=1,
        )


def against_ourselves() -> None:
    truth, score = binary(1_000_000)
    rng = np.random.default_rng(1)
    rival = expit(np.log(score / (1 - score)) + 0.3 * rng.standard_normal(len(score)))
    segment = rng.integers(100, size=len(score))
    large = binary(10_000_000)
    for work, ours, most in (
        (
            "Two systems compared, 1,000,000 rows",
            lambda: gb.compare(truth, score={"a": score, "b": rival}),
            3,
        ),
        ("100 slices, 1,000,000 rows", lambda: gb.score(truth, score=score, by=segment), 10),
        ("Ten times the rows", lambda: gb.score(large[0], score=large[1]), 12),
    ):
        race(
            work,
            lambda job=ours: job().estimates[0].value,
            "our single report, 1,000,000 rows",
            lambda: gb.score(truth, score=score)["roc_auc"].value,
            target=1 / most,
            same_value=work.startswith(("Two", "100")),
        )


def wide() -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    truth = np.arange(50_000) % 1000
    logits = rng.standard_normal((len(truth), 1000))
    logits[np.arange(len(truth)), truth] += 4
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return truth, logits


def many_classes() -> None:
    truth, chances = wide()
    race(
        "1,000 classes with probabilities and intervals, 50,000 rows",
        lambda: gb.score(truth, probabilities=chances, classes=range(1000))["roc_auc_ovr"].value,
        "scikit-learn, bare one-vs-rest AUC",
        lambda: sk.roc_auc_score(truth, chances, multi_class="ovr"),
        target=1,
        rounds=1,
    )


WORKLOADS = {
    "report": lambda: default_report(1_000_000, target=1),
    "large": lambda: default_report(10_000_000, target=3),
    "ranking": ranking,
    "classes": ten_classes,
    "regression": regression,
    "file": lambda: whole_process(5_000_000, target=5.5),
    "startup": lambda: whole_process(500, target=2),
    "page": with_a_page,
    "systems": many_systems,
    "stream": in_parts,
    "loop": training_loop,
    "ourselves": against_ourselves,
    "wide": many_classes,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or WORKLOADS:
        WORKLOADS[name]()
