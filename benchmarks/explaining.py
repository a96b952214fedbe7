"""The search for slices beside SliceLine, and planned labels beside ssepy.

`python -m benchmarks.explaining`. Both peers pin an old NumPy that they do not need, so
`make bench` installs them without their dependencies.
"""

import warnings

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sliceline.slicefinder import Slicefinder
from ssepy import ModelPerformanceEvaluator

import goldbench as gb
from benchmarks.harness import race
from benchmarks.validity import fewer_labels

ROWS, COLUMNS, POOL = 100_000, 30, 1_000_000
LABELS, TRIALS = 300, 200


def slices() -> None:
    rng = np.random.default_rng(0)
    features, truth = rng.normal(size=(ROWS, COLUMNS)), rng.integers(2, size=ROWS)
    weak = (features[:, 0] > 0.8) & (features[:, 1] > 0.8)
    wrong, table = rng.random(ROWS) < np.where(weak, 0.3, 0.1), pl.DataFrame(features)

    def ours() -> float:
        return len(gb.score(truth, truth ^ wrong, find_slices=table).tables["found_slices"])

    def theirs() -> float:
        cuts = np.quantile(features, np.arange(1, 5) / 5, axis=0)
        bins = (features[None] > cuts[:, None]).sum(axis=0)
        finder = Slicefinder(alpha=0.95, k=5, max_l=2, min_sup=500, verbose=False)
        return len(finder.fit(bins, wrong * 1.0).top_slices_)

    work = "Weak slices with their tests, 100,000 rows of 30 columns"
    race(work, ours, "sliceline on five bins, no test", theirs, target=1, same_value=False)


def planning() -> None:
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=POOL)
    said = {name: truth ^ (rng.random(POOL) < 0.06) for name in ("old", "new")}
    race(
        "A plan for two systems, 1M rows",
        lambda: len(gb.plan(prediction=said, gap=0.01).per_item()),
        "goldbench's compare of the same rows",
        lambda: len(gb.compare(truth, said).comparisons),
        target=1,
        same_value=False,
    )


def worth() -> None:
    """Of one label for CIFAR-10's accuracy, in random labels, by the squared error."""
    truth, chances = fewer_labels.cifar()
    given = fewer_labels.one_classifier()[1] | {"metrics": "accuracy"}
    right, sure = 1.0 * (chances.argmax(axis=1) == truth), chances.max(axis=1)
    found: dict[str, list[float]] = {"goldbench": [], "ssepy": []}
    for trial in range(TRIALS):
        sheet = fewer_labels.filled(gb.plan(**given, labels=LABELS, seed=trial), truth)
        found["goldbench"].append(gb.score(**given, gold=sheet)["accuracy"].value)
        np.random.seed(trial)  # noqa: NPY002 - ssepy draws from the global generator
        peer = ModelPerformanceEvaluator(Yh=sure, budget=LABELS)
        peer.stratify_data(KMeans(5, random_state=0, n_init="auto"), X=sure)
        peer.allocate_budget(allocation_type="proportional")
        drawn = peer.sample(sampling_method="ssrs")
        found["ssepy"].append(float(np.ravel(peer.compute_estimate(right[drawn])[0])[0]))
    at_random = right.var() / LABELS * (1 - LABELS / len(right))
    for name, values in found.items():
        times = at_random / np.mean((np.array(values) - right.mean()) ** 2)
        print(f"| A label for CIFAR-10's accuracy, of {LABELS} | {name} | worth {times:.1f} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    slices()
    planning()
    if fewer_labels.REFERENCE:
        worth()
