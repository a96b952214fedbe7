"""`rank`: scores that were made elsewhere."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from goldbench.api.keyword_help import explained
from goldbench.api.users import holds_preferences, rank_preferences
from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, counted, inapplicable, keyword, quoted
from goldbench.core.inputs import Column, refuse
from goldbench.core.labels import Labels
from goldbench.core.options import Options
from goldbench.io.formats.hints import Hints
from goldbench.io.formats.tables import read_table
from goldbench.io.names import is_id_like
from goldbench.io.schema.counts import expanded
from goldbench.io.table import Table
from goldbench.report.report import Report
from goldbench.scoring.fingerprint import fingerprinted
from goldbench.scoring.ranking import Scores, rank_systems
from goldbench.scoring.setup import MOST_SYSTEMS

_KEYS = {
    "dataset": ("dataset", "data_set", "dataset_name"),
    "dataset_id": ("dataset_id",),
    "repeat": ("repeat", "run", "seed"),
    "fold": ("fold",),
}


@explained(
    lower_is_better="True if the scores are errors or losses.",
)
def rank(
    data: Any,
    *,
    lower_is_better: bool = False,
    group: str | Literal[False] | None = None,
    test: str | None = None,
    margin: float | None = None,
    level: float = 0.95,
    seed: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    count: str | None = None,
) -> Report:
    """Which system leads, given its scores per fold or per data set, or pairwise preferences?

    `data` is a path, a frame or a dict with one column per system. The columns `dataset`,
    `repeat` (or `run`) and `fold` are keys. With none of them, each row is a data set.
    Or it has the columns `a`, `b` and `winner`; then `group` names the column of judges.
    """
    table = read_table(data, Hints(sheet, encoding, records))
    options = Options(test=test, margin=margin, level=level, seed=seed)
    if holds_preferences(table):
        if lower_is_better:
            raise inapplicable("lower_is_better", "preferences")
        votes = table if count is None else expanded(table, count)
        return Report(rank_preferences(votes, options, group=group))
    if count is not None:
        raise inapplicable("count", "scores")
    if group:
        raise InputError(
            f"{keyword('group')} is for preferences (a, b, winner), not scores. Leave it out."
        )
    scores = replace(_scores(table), best="low" if lower_is_better else "high")
    result = fingerprinted(
        rank_systems(scores, options), (table.column(name).series() for name in table.names)
    )
    return Report(replace(result, findings=[*table.findings, *result.findings]))


def _scores(table: Table) -> Scores:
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
