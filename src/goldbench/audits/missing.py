"""Correct? Empty labels and empty cells."""

import numpy as np

from goldbench.audits.data import Data
from goldbench.audits.outcome import Outcome, short
from goldbench.audits.study import Study
from goldbench.core.errors import counted, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding

MISSING_LABELS = FindingType(
    "missing-labels",
    "warning",
    "Rows have no label, so the audit's checks of labels left them out.",
    "Label them: dropping them flatters a system if they are the hard cases.",
)
PLACEHOLDER_LABELS = FindingType(
    "placeholder-labels",
    "warning",
    'A label such as "unknown" looks like a missing value, and counts as a class.',
    "If it stands for no label, leave the cell empty.",
)
MISSING_VALUES = FindingType(
    "missing-values",
    "warning",
    "Columns of the audited data have missing values.",
    "Fill them from the training rows only, or drop columns that are mostly empty.",
)

_MOSTLY = 0.5
_COLUMNS_MENTIONED = 3
_PLACEHOLDERS = frozenset({"?", "na", "n/a", "#n/a", "nan", "null", "<na>"})


def check(study: Study) -> Outcome:
    """Finds missing labels, placeholder labels such as "n/a", and missing feature values."""
    data = study.data
    return Outcome([*_labels(data), *_placeholders(data), *_cells(data)])


def _labels(data: Data) -> list[Finding]:
    # A second file with no label at all is a production sample.
    expected = np.arange(data.rows) if data.labelled[data.test].any() else data.training
    rows = expected[~data.labelled[expected]]
    if not len(rows) or not data.labelled.any():
        return []
    message = (
        f"The label is missing in {len(rows):,} of {counted(len(expected), 'row')} "
        f"({data.mention(rows)}). The checks of labels left them out."
    )
    return [MISSING_LABELS(message, evidence=data.evidence(rows))]


def _placeholders(data: Data) -> list[Finding]:
    if data.classes is None:
        return []
    names = data.classes.names
    codes = [code for code, name in enumerate(names) if name.casefold() in _PLACEHOLDERS]
    rows = np.flatnonzero(np.isin(data.classes.codes, codes))
    if not len(rows):
        return []
    message = (
        f"The label is {listed([names[code] for code in codes])} in {counted(len(rows), 'row')} "
        f"({data.mention(rows)}), which counts as a class."
    )
    return [PLACEHOLDER_LABELS(message, evidence=data.evidence(rows))]


def _cells(data: Data) -> list[Finding]:
    shares = {}
    for column in data.inputs:
        present = column.head(len(data.training)) if column.name in data.unshared else column
        if present.null_count():
            shares[column.name] = present.null_count() / len(present)
    if not shares:
        return []
    shares = dict(sorted(shares.items(), key=lambda item: -item[1]))
    worst = ", ".join(
        f"{quoted(name)} {short(share * 100)}%"
        for name, share in list(shares.items())[:_COLUMNS_MENTIONED]
    )
    more = ", ..." if len(shares) > _COLUMNS_MENTIONED else ""
    return [
        MISSING_VALUES(
            f"There are gaps in {counted(len(shares), 'column')} ({worst}{more}).",
            evidence={"columns": list(shares), "shares": list(shares.values())},
            severity="warning" if max(shares.values()) > _MOSTLY else "info",
        )
    ]
