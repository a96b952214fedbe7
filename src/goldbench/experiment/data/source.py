"""Where the user said that the data is, and the sorting of its columns into roles and features."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from goldbench.core.errors import InputError, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import ROW_NUMBERS, Column, Gold
from goldbench.core.result import Finding
from goldbench.core.roles import COMMON, GROUP, role_of
from goldbench.experiment.data import features as feature_sets
from goldbench.io import concat
from goldbench.io.align.join import rows_of_items
from goldbench.io.columns.convert import as_column, as_matrix
from goldbench.io.columns.ids import composite
from goldbench.io.formats.datasets import is_standard, read_standard
from goldbench.io.formats.hints import NO_HINTS, Hints
from goldbench.io.formats.tables import read_table
from goldbench.io.names import folded, names_among
from goldbench.io.schema.keys import id_names
from goldbench.io.schema.records import with_whole_truth
from goldbench.io.schema.roles import ColumnResolver, as_list, checked_length, one_by_one, slicers
from goldbench.io.schema.tables import with_shared_key
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.base import Task

GROUP_GUESSED = FindingType(
    "group-guessed", "info", "A column was taken for groups, which folds and intervals keep whole."
)
GOLD_COLUMN_HIDDEN = FindingType(
    "gold-column-hidden",
    "info",
    "A column that may hold the gold was kept from the systems.",
    "Rename it if it does not.",
)
BY_AS_FEATURE = FindingType(
    "by-as-feature", "info", "A column that slices the scores was also given to the systems."
)
WEIGHT_AS_FEATURE = FindingType(
    "weight-as-feature",
    "info",
    "A column that looks like weights was given to the systems as a feature.",
    "If it holds row weights, name it in weight.",
)

_FOUND_UNASKED = ("truth", "id", "group")


@dataclass(frozen=True, kw_only=True)
class DataSource:
    """Where a benchmark's data is, and the roles of its columns.

    Each role is a column's name or an array; False keeps one from being found unasked.
    """

    source: Any
    """A path, `sklearn:NAME`, `openml:ID`, a frame, or features of any other type."""
    name: str | None = None
    roles: Mapping[str, Any] = field(default_factory=dict)
    by: Any = None
    show: Any = None
    find_slices: Any = None
    drop: Sequence[str] = ()
    gold: Any = None
    test_data: Any = None
    """Another source, or (features, gold)."""
    hints: Hints = NO_HINTS
    date_format: str | None = None
    missing: str = "error"
    rolling: bool = False
    """Whether it is split from a rolling origin, which makes numbers forecasts."""
    task: Task | None = None
    """If it is known before the data is read. Its roles are then looked for by its own names."""

    @property
    def added(self) -> tuple[str, ...]:
        return () if self.task is None else self.task.answers

    @property
    def label(self) -> str:
        if self.name is not None or not isinstance(self.source, str | os.PathLike):
            return self.name or "the data"
        return str(self.source) if is_standard(self.source) else Path(self.source).stem


@dataclass(frozen=True)
class Part:
    """One file's worth of rows."""

    features: Any
    gold: Gold
    used: dict[str, str]
    findings: tuple[Finding, ...]
    table: Table | None = None
    """What the features were converted from, if they were."""
    dropped: Table | None = None
    whole: Table | None = None
    """The source with all its columns, if it is a table."""


def _open(source: DataSource) -> tuple[Table | None, str | None]:
    """The source as a table, if it is one, and the gold column that it names itself."""
    if is_standard(source.source):
        return read_standard(source.source)
    if isinstance(source.source, str | os.PathLike):
        return read_table(source.source, source.hints), None
    is_frame = hasattr(source.source, "columns") or isinstance(source.source, Mapping)
    return read_table(source.source) if is_frame else None, None


def read_part(source: DataSource, need_gold: bool, hide: Sequence[str] = ()) -> Part:
    """Reads one file's features and gold. The columns in `hide` are dropped if they are there."""
    table, own_truth = _open(source)
    if table is not None and source.gold is None:
        table = with_whole_truth(table, Sources(truth=source.roles.get("truth")))
    from_file = isinstance(source.source, str | os.PathLike)
    features: Any = None if from_file else feature_sets.indexable(source.source)
    count = len(table) if table is not None else feature_sets.count_rows(features)
    if count == 0:
        raise InputError(f"{source.label} has no rows. Give some.")

    def column(role: str, given: Any) -> Column:
        if role == "id" and key:
            return composite(key)
        if not isinstance(given, str):
            matrix = as_matrix(given, "y") if role == "truth" else None
            if matrix is not None and np.isin(matrix, (0, 1)).all():
                given = pl.Series(matrix.astype(np.int8)).arr.to_list()
            return checked_length(
                as_column(given, "y" if role == "truth" else role), count, "the data"
            )
        if table is None:
            raise InputError(
                f"{role} is {quoted(given)}, but X has no named columns. Give an array."
            )
        return table.column(given)

    key = (
        []
        if table is None
        else [table.column(n) for n in id_names(source.roles.get("id"), [table])]
    )
    dropped = [column("drop", name).name for name in source.drop]
    known = COMMON if source.task is None else source.task.role
    roles = {role: given for role, given in source.roles.items() if given is not None}
    roles = one_by_one(roles, known, count, [table] if table else [])
    if table is not None and isinstance(roles.get("truth", ""), str | bool):
        asked = [
            *dropped,
            *(one.name for one in key),
            *(n for n in roles.values() if isinstance(n, str)),
        ]
        added = source.added if source.gold is None else ()
        found = {} if own_truth is None else {"truth": own_truth}
        placing = (name for name, role in known.items() if role.incidental and role.usual)
        wanted = [
            role
            for role in dict.fromkeys((*_FOUND_UNASKED, *added, *placing))
            if role not in {**roles, **found}
        ]
        roles = found | _found_unasked(source, ColumnResolver(table, asked), wanted) | roles
    roles = {role: given for role, given in roles.items() if given is not False}
    answers = ("truth", *source.added)
    apart = {role: roles.pop(role, None) for role in answers if source.gold is not None}
    columns = {role: column(role, given) for role, given in roles.items()}
    used = {role: columns[role].name for role, given in roles.items() if isinstance(given, str)}
    if len(key) > 1:
        # The parts of a key, such as a shop and a date, are still features.
        used["id"] = columns["id"].name
    elif key:
        used["id"] = key[0].name
    features_too = {name for name, role in known.items() if role.incidental and role is not GROUP}
    dropped += [name for role, name in used.items() if role_of(role) not in features_too]
    if source.gold is not None:
        try:
            own = _from_gold_file(
                source, apart, _questions(table, key or [*filter(None, [columns.get("id")])], count)
            )
        except InputError as error:
            hint = "If the gold is in a format of its own, such as qrels, name its task in task."
            raise InputError(f"{error.cause}\n{hint}", at=error.at) from error
        own |= {
            r: column(r, given) for r, given in apart.items() if r not in own and given is not None
        }
        columns |= own
        used |= {role: one.name for role, one in own.items()}
        dropped += [table.column(used[role]).name for role in own if table and used[role] in table]
    if need_gold and "truth" not in columns:
        ending = table.contents() if table is not None else ""
        raise InputError(f"{source.label} has no gold. Name its column in truth. {ending}".strip())
    findings = () if table is None else table.findings
    if source.added:
        # A gold of several columns is easily picked from a frame, and left in it.
        arrays = (getattr(roles.get(role), "name", None) for role in answers)
        hide = [*hide, *(name for name in arrays if isinstance(name, str))]
    if "group" in used and source.roles.get("group") is None:
        message = (
            f"Column {quoted(used['group'])} was taken for groups, so it is no feature, and folds "
            "and intervals keep its groups whole."
        )
        remedy = "Set group = false if it is something else."
        findings += (GROUP_GUESSED(message, remedy, {"column": used["group"]}),)
    hidden = [table.column(name).name for name in hide if table is not None and name in table]
    if hidden := [name for name in hidden if name not in dropped]:
        message = f"No system was given {listed(hidden)}, which may hold the gold."
        findings += (GOLD_COLUMN_HIDDEN(message),)
        dropped += hidden
    if table is not None and from_file:
        names = [name for name in table.names if name not in dropped]
        features = feature_sets.typed(table, names) if names else pl.DataFrame(height=count)
        findings += _weight_as_feature(names)
    elif dropped:
        frame = nw.from_native(features, eager_only=True)
        kept = [name for name in frame.columns if folded(name) not in map(folded, dropped)]
        features = frame[:, [frame.columns.index(name) for name in kept]].to_native()
        features = features if kept else pl.DataFrame(height=count)
    by = {
        name: column(name, given)
        for name, given in slicers(source.by, count, [table] if table else []).items()
    }
    if shown := [one.name for one in by.values() if one.name in getattr(features, "columns", ())]:
        message = f"The systems were also given {listed(shown)}, by which the scores are sliced."
        remedy = "If it is no feature, name it in drop too."
        findings += (BY_AS_FEATURE(message, remedy, {"columns": shown}),)
    columns["row"] = as_column(np.arange(1, count + 1), ROW_NUMBERS)
    converted = table is not None and (from_file or isinstance(source.source, Mapping))
    origin = table.select(features.columns) if table is not None and converted else None
    hidden_by_user = table.select(source.drop) if table is not None and source.drop else None
    return Part(features, Gold(columns, by), used, findings, origin, hidden_by_user, table)


def _found_unasked(
    source: DataSource, resolver: ColumnResolver, roles: Sequence[str]
) -> dict[str, str]:
    known = COMMON if source.task is None else source.task.role
    found = {role: resolver.found(known[role]) for role in roles}
    return {role: column.name for role, column in found.items() if column is not None}


def _weight_as_feature(names: Sequence[str]) -> tuple[Finding, ...]:
    return tuple(
        WEIGHT_AS_FEATURE(f"Column {quoted(name)} was given to the systems as a feature.")
        for name in names
        if folded(name) in ("weight", "sample_weight")
    )


def _questions(table: Table | None, key: Sequence[Column], count: int) -> Table:
    """The source as a join sees it. Features that are no table have only their rows."""
    rows = read_table({ROW_NUMBERS: np.arange(count)}, label="the data") if table is None else table
    return rows.with_key(key)


def _from_gold_file(source: DataSource, given: Mapping[str, Any], rows: Table) -> dict[str, Column]:
    """The truth, and those of the other roles that the file has, joined as `score` would."""
    gold, named = read_table(source.gold, label="gold"), names_among(*given.values())
    gold = with_whole_truth(gold, Sources(truth=given.get("truth")))
    if source.roles.get("id") is not False:
        rows, gold = with_shared_key(rows, gold, named)
    joined = gold.take(rows_of_items(rows, gold, source.missing))
    resolver = ColumnResolver(joined, (column.name for column in joined.key))
    unnamed = [role for role, name in given.items() if name is None]
    names = {**given, **_found_unasked(source, resolver, unnamed)}
    truth = names.pop("truth")
    only = None if truth else resolver.only_column_left()
    columns = {"truth": only or joined.column(truth or "truth")}
    return columns | {role: joined.column(n) for role, n in names.items() if resolver.has(n)}


def test_side(source: DataSource, training: Part) -> DataSource:
    """The `DataSource` of `test_data`, with the column roles that the training file used."""
    test, roles = source.test_data, {**dict.fromkeys(_FOUND_UNASKED, False), **training.used}
    if "id" in training.used:
        roles["id"] = source.roles.get("id") or roles["id"]
    if isinstance(test, tuple) and len(test) == 2:
        test, roles["truth"] = test
    by = source.by.values() if isinstance(source.by, Mapping) else as_list(source.by)
    for role, given in (*source.roles.items(), *(("by", one) for one in by)):
        named = isinstance(given, str | bool | None) or f"{role}:{as_list(given)[0]}" in roles
        if role != "truth" and not named and not (role == "id" and role in training.used):
            raise InputError(f"With test_data, {role} must name a column that both sides have.")
    if source.gold is not None:
        raise InputError("gold and test_data do not go together. Put the gold in each file.")
    name = None if isinstance(test, str | os.PathLike) else "test_data"
    side = replace(source, source=test, name=name, roles=roles)
    table = _open(side)[0] if source.drop else None
    return replace(side, drop=[name for name in source.drop if table and name in table])


def joined(training: Part, test: Part) -> Part:
    """The training and the test file as one `Part`, with the training rows first."""
    gold = concat.joined([training.gold, test.gold], [len(training.gold), len(test.gold)])
    features = feature_sets.joined(training.features, test.features)
    findings = tuple({one.message: one for one in training.findings + test.findings}.values())
    return Part(features, gold, training.used, findings)
