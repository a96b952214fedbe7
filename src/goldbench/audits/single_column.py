"""Leaking? A single column, or the id, that gives the label away.

Each row is predicted from other rows: from those with the same value, or from its neighbours
when sorted by the column. A column's skill is the share of a constant guess's errors that the
better of the two avoids.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from goldbench.audits.data import Data, codes_of
from goldbench.audits.duplicates import row_codes
from goldbench.audits.leakage import LEAKAGE_COLUMN
from goldbench.audits.outcome import NotRun, Outcome
from goldbench.audits.study import Study
from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import keyword, quoted
from goldbench.core.result import Finding, Severity
from goldbench.io.schema.levels import FEWEST_LEVELS

_MOST_ROWS = 20_000
_FEWEST_ROWS = 20
_FEWEST_ERRORS = 8
_SIDE = 3
"""How many neighbours on each side have a say."""
_LEAD = 2.5
"""A column stands alone if the next best makes this many times its errors."""
_COLUMNS_REPORTED = 10


@dataclass(frozen=True)
class _Classes:
    gold: Ints
    suspicious = 0.9
    certain = 0.98
    luck = 2
    """Errors that a small sample may happen to lack."""

    def is_recoded(self, column: pl.Series) -> bool:
        """Whether the column has one value for each class, give or take a little noise."""
        if column.n_unique() <= len(np.unique(self.gold)) + 1:
            return True
        if column.dtype != pl.Float64 or column.has_nulls():
            return False
        values = column.to_numpy() / np.abs(column.to_numpy()).max()
        means = np.bincount(self.gold, values) / np.maximum(np.bincount(self.gold), 1)
        return bool(np.var(values - means[self.gold]) <= (1 - self.certain) * values.var())

    @property
    def guessing(self) -> float:
        return float(len(self.gold) - np.bincount(self.gold).max())

    def among_neighbours(self, order: Ints) -> float:
        gold = self.gold[order]
        return float(((_neighbours(gold) == gold).sum(axis=0) < _SIDE).sum())

    def among_equals(self, codes: Ints) -> float:
        pairs = codes * (self.gold.max() + 1) + self.gold
        _, which, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        return float((2 * (counts[which] - 1) <= np.bincount(codes)[codes] - 1).sum())

    def describe(self, errors: float) -> tuple[str, dict[str, float]]:
        accuracy, baseline = 1 - errors / len(self.gold), 1 - self.guessing / len(self.gold)
        words = f"in {accuracy:.1%} of rows, where a constant guess gets {baseline:.1%}"
        return words, {"accuracy": accuracy, "baseline": baseline}


@dataclass(frozen=True)
class _Numbers:
    gold: Floats
    """Centred ranks, so that a leak on any scale is found. Their variance is 1."""
    suspicious = 0.97
    certain = 0.995
    luck = 0

    def is_recoded(self, column: pl.Series) -> bool:
        return False

    @property
    def guessing(self) -> float:
        return float(np.square(self.gold).sum())

    def among_neighbours(self, order: Ints) -> float:
        gold = self.gold[order]
        return float(np.square(gold - _neighbours(gold).mean(axis=0)).sum())

    def among_equals(self, codes: Ints) -> float:
        others = np.maximum(np.bincount(codes)[codes] - 1, 1)
        guess = (np.bincount(codes, self.gold)[codes] - self.gold) / others
        return float(np.square(self.gold - guess).sum())

    def describe(self, errors: float) -> tuple[str, dict[str, float]]:
        explained = 1 - errors / self.guessing
        return f"with an R² of {explained:.3f} on its ranks", {"r2_of_ranks": explained}


def check(study: Study) -> Outcome:
    """Finds target leakage: one column, or the id, that predicts the label suspiciously well."""
    data = study.data
    study.need_learnable()
    if not data.inputs.width and data.ids is None:
        raise NotRun("no input columns or ids")
    rows = _distinct_rows(study)
    target = _target(data, rows)
    columns = data.inputs[rows].to_dict() if data.inputs.width else {}
    if data.ids is not None:
        columns.setdefault(data.id_column, _ids(data, rows))
    errors = {}
    for name, column in columns.items():
        codes = codes_of(column)
        errors[name] = target.among_neighbours(np.argsort(codes, kind="stable"))
        if 2 * codes.max() <= len(rows):
            errors[name] = min(errors[name], target.among_equals(codes))
    ranked = sorted(errors, key=errors.__getitem__)
    findings = []
    for name in ranked[:_COLUMNS_REPORTED]:
        skill = 1 - errors[name] / target.guessing
        if skill < target.suspicious:
            break
        rivals = (one for one in ranked if not _go_together(columns[name], columns[one]))
        rival = next((errors[one] for one in rivals if one != name), target.guessing)
        # Easy tasks have honest columns that are nearly as good, and usually several of them.
        if (
            1 - (errors[name] + target.luck) / target.guessing >= target.certain
            or rival >= _LEAD * (errors[name] + target.luck)
            or name not in data.inputs
            or target.is_recoded(columns[name])
        ):
            words, figures = target.describe(errors[name])
            findings.append(_finding(data, name, words, figures, skill >= target.certain))
    return Outcome(findings)


def _go_together(first: pl.Series, second: pl.Series) -> bool:
    """Whether both repeat by the same rows, as a patient's id and age do. They are one source."""
    values = max(first.n_unique(), second.n_unique())
    together = len(np.unique(row_codes([first, second]))) == values
    return together and FEWEST_LEVELS <= values <= len(first) / 2


def _distinct_rows(study: Study) -> Ints:
    """Labelled training rows, shuffled. Copies would make every column look telling."""
    data = study.data
    rows = study.sample(study.need_gold(data.training), _MOST_ROWS)
    gold = pl.Series(data.gold[rows])
    if data.groups is not None:
        return rows[np.unique(row_codes([pl.Series(data.units[rows]), gold]))]
    if not data.inputs.width:
        return rows
    distinct = np.unique(row_codes([*data.inputs[rows], gold]))
    return rows[distinct] if len(distinct) >= max(len(rows) / 10, 2 * _FEWEST_ROWS) else rows


def _target(data: Data, rows: Ints) -> _Classes | _Numbers:
    if len(rows) < _FEWEST_ROWS:
        raise NotRun(f"fewer than {_FEWEST_ROWS} distinct rows")
    gold = data.gold[rows]
    if len(rows) - np.unique(gold, return_counts=True)[1].max() < _FEWEST_ERRORS:
        raise NotRun("nearly all labels are the same")
    if data.classes is not None:
        return _Classes(gold.astype(np.int64))
    ranks = pl.Series(gold).rank().to_numpy()
    return _Numbers((ranks - ranks.mean()) / ranks.std())


def _neighbours(values: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """(neighbours, rows): the values before and after each row, mirrored at the ends."""
    padded = np.concatenate([values[_SIDE:0:-1], values, values[-2 : -_SIDE - 2 : -1]])
    steps = (step for step in range(2 * _SIDE + 1) if step != _SIDE)
    return np.stack([padded[step : step + len(values)] for step in steps])


def _ids(data: Data, rows: Ints) -> pl.Series:
    """The ids of these rows as text, with numbers padded so that 9 sorts before 10."""
    assert data.ids is not None
    names = [data.ids.names[code] if code >= 0 else None for code in data.ids.codes[rows].tolist()]
    text = pl.Series(names, dtype=pl.String)
    return text.str.replace_all(r"(\d+)", "0" * 20 + "${1}").str.replace_all(r"0*(\d{20})", "${1}")


def _finding(data: Data, name: str, words: str, figures: dict[str, float], sure: bool) -> Finding:
    if name in data.inputs:
        message = f"The column {quoted(name)} alone predicts the label {words}."
        remedy = (
            "Drop it unless it is known before the label is. If it names a person or a batch, "
            f"pass it as {keyword('group')}."
        )
    else:
        message = f"The id {quoted(name)} alone predicts the label {words}."
        remedy = "Keep the id and the order of rows from every system, and shuffle before a split."
    severity: Severity = "error" if sure and name in data.inputs else "warning"
    return LEAKAGE_COLUMN(message, remedy, {"column": name, **figures}, severity=severity)
