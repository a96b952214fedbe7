"""The system that ignores the features: class priors, the mean, or one cluster or score for all."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from goldbench.core.arrays import Floats, Index
from goldbench.core.options import Options
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.splitting.splits import Split
from goldbench.tasks.options import THRESHOLD


def baseline(data: Dataset, splits: Sequence[Split], options: Options) -> pl.DataFrame:
    """Its answers, stacked split after split. Where a split has no training rows, all serve."""
    sizes = [len(split.test) for split in splits]
    if data.learning == "clusters":
        return pl.DataFrame({"prediction": np.zeros(sum(sizes), dtype=np.int64)})
    if data.learning == "scores":
        return pl.DataFrame({"score": np.zeros(sum(sizes))})
    means = np.array([_mean(data, _lessons(data, split)) for split in splits])
    if data.classes is None:
        return pl.DataFrame({"prediction": np.repeat(means[:, 0], sizes)})
    names = data.classes.names
    table = pl.from_numpy(means, schema=[f"prob_{name}" for name in names], orient="row")
    if options[THRESHOLD] is None:
        table.insert_column(0, pl.Series("prediction", names).gather(means.argmax(axis=1)))
    return table[np.repeat(np.arange(len(splits)), sizes)]


def _lessons(data: Dataset, split: Split) -> Index:
    return split.training(len(data)) if split.training_rows(len(data)) else slice(None)


def _mean(data: Dataset, rows: Index) -> Floats:
    weights = None if data.weights is None else data.weights[rows]
    if data.classes is None:
        assert data.target is not None
        return np.array([np.average(data.target[rows], weights=weights)])
    counts = np.bincount(data.classes.codes[rows], weights, len(data.classes.names))
    return np.asarray(counts / counts.sum())
