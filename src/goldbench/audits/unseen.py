"""Representative? Categories and classes that only the test data has."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from goldbench.audits.data import codes_of
from goldbench.audits.encoding import is_prose
from goldbench.audits.outcome import FALSE_ALARMS, NotRun, Outcome
from goldbench.audits.study import Study
from goldbench.core.arrays import Ints
from goldbench.core.errors import counted, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.inference.tests.adjust import holm

SHIFT_UNSEEN_CATEGORIES = FindingType(
    "shift-unseen-categories",
    "warning",
    "The test data has categories that the training data lacks.",
    "Check their spelling, and that each system copes with a value that it does not know.",
)

_VALUES_IN_EVIDENCE = 100
_COLUMNS_MENTIONED = 3


@dataclass(frozen=True)
class _Unseen:
    column: str | None
    """None for the label."""
    values: list[str]
    rows: Ints
    p_value: float


def check(study: Study) -> Outcome:
    """Finds categories and classes that occur in the test data and never in training."""
    data = study.data
    study.need_test_file()
    columns: dict[str | None, pl.Series] = {
        column.name: column for column in data.shared_inputs if _is_categorical(column)
    }
    if data.classes is not None and data.labelled[data.test].any():
        names = pl.Series([*data.classes.names, None], dtype=pl.String)
        columns[None] = names.gather(data.classes.codes.astype(np.int64))
    if not columns:
        raise NotRun("no column of categories")
    independent = study.independent(np.arange(data.rows))
    found = [_unseen(study, name, column, independent) for name, column in columns.items()]
    adjusted = holm([one.p_value for one in found])
    telling = [one for one, p in zip(found, adjusted, strict=True) if p <= FALSE_ALARMS]
    shown = telling or [one for one in found if one.values]
    if not shown:
        return Outcome()
    shown.sort(key=lambda one: -len(one.rows))
    said = [
        f"{listed(one.values, 3)} in {'the label' if one.column is None else quoted(one.column)} "
        f"({counted(len(one.rows), 'row')})"
        for one in shown[:_COLUMNS_MENTIONED]
    ]
    message = (
        f"The test data has values that training never saw: {'; '.join(said)}"
        f"{'; ...' if len(shown) > len(said) else '.'}"
        f"{'' if telling else ' They are rare enough for that to be chance.'}"
    )
    evidence = data.evidence(np.unique(np.concatenate([one.rows for one in shown]))) | {
        "columns": [one.column for one in shown],
        "values": [one.values[:_VALUES_IN_EVIDENCE] for one in shown],
    }
    finding = SHIFT_UNSEEN_CATEGORIES(
        message, evidence=evidence, severity="warning" if telling else "info"
    )
    return Outcome([finding])


def _is_categorical(column: pl.Series) -> bool:
    """Whether a column holds categories. In names and running text, nearly every value is new."""
    if column.dtype != pl.String or is_prose(column):
        return False
    return column.n_unique() <= max(column.count() / 2, 10)


def _unseen(study: Study, name: str | None, column: pl.Series, independent: Ints) -> _Unseen:
    data, codes = study.data, codes_of(column)
    known = np.bincount(codes[data.training], minlength=codes.max() + 1) > 0
    known[0] = True
    rows = data.test[~known[codes[data.test]]]
    if not len(rows):
        return _Unseen(name, [], rows, 1.0)
    counts = column.gather(rows).alias("value").value_counts()
    values = counts.sort(["count", "value"], descending=[True, False])["value"].to_list()
    filled = independent[codes[independent] > 0]
    sizes = np.bincount(codes[filled], minlength=len(known))
    if not sizes[~known].any():
        return _Unseen(name, values, rows, 1.0)
    share = float((filled >= len(data.training)).mean())
    # A random split leaves all c rows of a category to the test with chance share^c at most.
    one_large = np.count_nonzero(sizes) * share ** int(sizes[~known].max())
    singles = sizes == 1
    new_singles = int((singles & ~known).sum())
    many = float(special.bdtrc(new_singles - 1, int(singles.sum()), share)) if new_singles else 1
    return _Unseen(name, values, rows, min(2 * one_large, 2 * many, 1.0))
