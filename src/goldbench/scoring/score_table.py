"""Reads a table of scores that were made elsewhere: a column for each system."""

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.inputs import Column, refuse
from goldbench.core.labels import Labels
from goldbench.io.names import is_id_like
from goldbench.io.table import Table
from goldbench.scoring.ranking import Scores
from goldbench.scoring.setup import MOST_SYSTEMS

_KEYS = {
    "dataset": ("dataset", "data_set", "dataset_name"),
    "dataset_id": ("dataset_id",),
    "repeat": ("repeat", "run", "seed"),
    "fold": ("fold",),
}


def read_scores(table: Table) -> Scores:
    """Each system's scores, with the data set, repeat and fold of each row."""
    found = {key: column for key, names in _KEYS.items() if (column := table.find(*names))}
    taken = {column.name for column in found.values()}
    systems = [name for name in table.names if name not in taken and not is_id_like(name)]
    if len(systems) > MOST_SYSTEMS:
        raise InputError(
            f"{table.label} has {counted(len(systems), 'system')}, and the limit is "
            f"{MOST_SYSTEMS}. Give one column per system, and one row per fold or data set."
        )
    keys = {key: _key(column) for key, column in found.items()}
    datasets = _datasets(keys.pop("dataset", None), keys.pop("dataset_id", None))
    codes: dict[str, Ints] = {key: labels.codes for key, labels in keys.items()}
    if "fold" in codes:
        every = [*([] if datasets is None else [datasets.codes]), *codes.values()]
        _check_distinct(np.column_stack(every), found["fold"])
    return Scores(
        values={name: _numbers(table.column(name)) for name in systems},
        datasets=datasets,
        repeats=codes.get("repeat"),
        folds=codes.get("fold"),
    )


def _key(column: Column) -> Labels:
    refuse(column, column.missing(), "is empty", "Fill in that key.")
    return column.labels()


def _datasets(names: Labels | None, ids: Labels | None) -> Labels | None:
    """Two data sets may share a name, and then their ids tell them apart."""
    if names is None or ids is None:
        return ids if names is None else names
    first = np.unique(ids.codes, return_index=True)[1]
    own = [names.names[code] for code in names.codes[first]]
    shown = (f"{n} ({i})" if own.count(n) > 1 else n for n, i in zip(own, ids.names, strict=True))
    return Labels(ids.codes, tuple(shown))


def _check_distinct(keys: Ints, fold: Column) -> None:
    first = np.unique(keys, axis=0, return_index=True)[1]
    if len(first) < len(keys):
        row = int(np.setdiff1d(np.arange(len(keys)), first)[0])
        raise InputError(
            "repeats an earlier fold. Add a column called repeat or dataset that tells them apart.",
            at=fold.place(row),
        )


def _numbers(column: Column) -> Floats:
    remedy = f"If {quoted(column.name)} is no system, remove it or call it dataset."
    refuse(column, column.missing(numeric=True), "holds no score", remedy)
    return column.numbers()
