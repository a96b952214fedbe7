"""The training file and the test file as one set of rows, with one coding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, keyword
from goldbench.core.inputs import Column, Predictions
from goldbench.core.labels import MISSING, Labels, label_key
from goldbench.io.columns.convert import as_column
from goldbench.io.table import Table


@dataclass(frozen=True)
class File:
    """One audited file: its table, its columns by role, and its probabilities by class."""

    table: Table
    columns: Mapping[str, Column]
    probabilities: Mapping[str, Column] = field(default_factory=dict)

    def system(self) -> Predictions:
        own = {role: self.columns[role] for role in ("prediction", "score") if role in self.columns}
        return Predictions(self.table.label, own, self.probabilities)


def stacked_gold(files: Sequence[File], learning: str | None) -> dict[str, Any]:
    """The gold of all files, keyed by its field of `Data`: `numbers`, `classes` or `answers`."""
    if learning == "numbers":
        parts = []
        for file in files:
            numbers = np.full(len(file.table), np.nan)
            if (column := file.columns.get("truth")) is not None:
                missing = column.missing(numeric=True)
                filled = np.arange(len(column)) if missing is None else np.flatnonzero(~missing)
                numbers[filled] = column.take(filled).numbers()
                if not len(filled) and column.missing() is None:
                    raise InputError(
                        f"holds no numbers. Name another column or {keyword('task')}.",
                        at=column.place(0),
                    )
            parts.append(numbers)
        return {"numbers": np.concatenate(parts)}
    if learning is None:
        return {"answers": stacked_labels(files, "truth")}
    return {"classes": stacked_labels(files, "truth", as_classes=True)}


def stacked_labels(files: Sequence[File], role: str, *, as_classes: bool = False) -> Labels | None:
    """One role's labels over both files, in one coding. A file without the column is `MISSING`."""
    if role not in files[0].columns:
        return None
    known: dict[str, int] = {}
    names, parts = list[str](), []
    for file in files:
        if (column := file.columns.get(role)) is None:
            parts.append(np.full(len(file.table), MISSING))
            continue
        if role == "truth" and not as_classes and column.kind == "list":
            column = _as_sets(column)
        own = column.labels() if as_classes else column.keys()
        keys = map(label_key, own.names) if as_classes else own.names
        before = len(known)
        codes = [known.setdefault(key, len(known)) for key in keys]
        names += [name for name, code in zip(own.names, codes, strict=True) if code >= before]
        parts.append(own.recoded(codes))
    return Labels(np.concatenate(parts).astype(np.int64), tuple(names))


def _as_sets(column: Column) -> Column:
    """Lists as text that is equal whatever their order."""
    rows, values = column.lists()
    members: list[set[str]] = [set() for _ in range(len(column))]
    for row, text in zip(rows.tolist(), values.texts(), strict=True):
        members[row].add(str(text))
    return as_column([f"{{{', '.join(sorted(one))}}}" for one in members], column.name)


def stacked_features(
    files: Sequence[File], names: list[str]
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """The features of both files as one frame, and the columns that the test file cannot match."""
    training = files[0].table.features(names)
    if len(files) == 1:
        return training, ()
    table, columns, unshared = files[1].table, [], []
    for ours in training:
        theirs = _alike(table, ours) if ours.name in table else None
        if theirs is None:
            unshared.append(ours.name)
            theirs = ours.clear(len(table))
        columns.append(pl.concat([ours.cast(theirs.dtype), theirs]))
    return pl.DataFrame(columns), tuple(unshared)


def _alike(table: Table, ours: pl.Series) -> pl.Series | None:
    """The test data's column, read as the training data's was."""
    if ours.dtype == pl.String and (column := table.column(ours.name)).kind != "list":
        labels = column.labels()
        names = pl.Series([*labels.names, None], dtype=pl.String)
        return names.gather(labels.codes.astype(np.int64))
    theirs = table.features([ours.name]).to_series()
    if theirs.dtype == ours.dtype or not ours.count():
        return theirs
    numbers = theirs.cast(ours.dtype, strict=False)
    return numbers if numbers.count() == theirs.count() else None
