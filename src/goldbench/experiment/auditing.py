"""The data set as the audits take it, and the checks that a run makes on it."""

from dataclasses import replace

import numpy as np
import polars as pl

from goldbench.audits.copies import leaked_copies
from goldbench.audits.data import Data
from goldbench.audits.study import AuditOptions
from goldbench.audits.suite import SPLIT_CHECKS, TRUTH_CHECKS, audit, cheap_findings
from goldbench.core.findings import FindingType
from goldbench.core.options import Options
from goldbench.core.result import Finding, Result
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.features import as_frame, is_sparse
from goldbench.experiment.splitting.splits import Splits
from goldbench.tasks.registry import task_named

LEAKAGE_UNCHECKED = FindingType(
    "leakage-unchecked", "info", "The features are no table, so they were not checked for leakage."
)


def audited(data: Dataset) -> Data:
    """A benchmark's data set as the `Data` of an audit.

    It has no feature columns where X is sparse, or is no table of numbers and text.
    """
    try:
        features = pl.DataFrame() if is_sparse(data.features) else as_frame(data.features)
    except (ValueError, TypeError, pl.exceptions.PolarsError):
        features = pl.DataFrame()
    is_other = data.learning is None and data.target is not None
    truth = data.gold.columns["truth"] if is_other else None
    is_numeric = data.target is not None and "truth" in task_named(data.task).numeric
    return Data(
        rows=len(data),
        features=features,
        classes=data.classes,
        numbers=data.gold.columns["truth"].numbers() if is_numeric else None,
        answers=None if truth is None or truth.kind == "list" else truth.keys(),
        ids=data.ids,
        id_column=data.used.get("id", "id"),
        groups=data.groups,
        training_rows=data.training_rows,
    )


def copies(data: Dataset, seen: Data, splits: Splits) -> list[Finding]:
    """Test rows that are identical to training rows."""
    if not splits.each[0].training_rows(len(data)):
        return []
    if is_sparse(data.features):
        # Two random sums, over the even and the odd columns, tell rows apart as well as all do.
        mix = np.random.default_rng(0).random((data.features.shape[1], 2))
        mix[::2, 0] = mix[1::2, 1] = 0
        sums = pl.from_numpy(data.features.sorted_indices() @ mix, orient="row")
        seen = replace(seen, features=sums)
    elif not seen.features.width and not isinstance(data.features, pl.DataFrame):
        message = "X is no table of numbers and text, so it was not checked for repeated rows."
        return [LEAKAGE_UNCHECKED(message)]
    return leaked_copies(seen, ((split.train, split.test) for split in splits.each))


def checks(data: Dataset, seen: Data, options: Options, *, in_full: bool) -> Result:
    """Audits a benchmark's data set: in full, or only with the checks that fit no model."""
    skip = (*SPLIT_CHECKS, *(TRUTH_CHECKS if task_named(data.task).learning.target else ()))
    if in_full:
        return audit(seen, AuditOptions(level=options.level, seed=options.seed), skip=skip)
    return Result(command="audit", rows=seen.rows, findings=cheap_findings(seen, skip))
