"""Splitting what the user passed into systems, each with a name and perhaps a table."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any

from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.io.formats.tables import stem_of
from goldbench.io.formats.text import is_path
from goldbench.io.names import are_names, names_among, shown
from goldbench.io.schema.roles import as_list
from goldbench.io.sources import Sources
from goldbench.io.table import Table

LONE_SYSTEM = "model"
_ROLES = ("prediction", "score", "probabilities")
_SYSTEM_PREFIXES = {
    "prediction": ("prediction_", "pred_", "y_pred_"),
    "score": ("score_", "y_score_"),
}


@dataclass(frozen=True)
class Entry:
    """One system, before its columns are read."""

    name: str
    table: Table | None
    given: Mapping[str, Any] = field(default_factory=dict)
    """Names or arrays, by role, or under keys such as `role:name`."""
    alone: bool = True
    """Whether the table holds no other system, so that roles not given may be looked for."""
    beside: Mapping[str, Any] = field(default_factory=dict)
    """Names or arrays for the roles that go with a prediction, such as an interval's ends."""


def named_sources(sources: Sources) -> list[tuple[str, Any]]:
    """The tables of predictions, each under the name that its system would have."""
    data = sources.data
    if data is None:
        return []
    if sources.several and isinstance(data, Mapping) and all(map(_is_table, data.values())):
        return [(str(name), table) for name, table in data.items()]
    listing = isinstance(data, list | tuple) and len(data) > 0 and all(map(_is_table, data))
    if (
        listing
        and (sources.several or all(map(is_path, data)))
        and not isinstance(data[0], Mapping)
    ):
        if len(data) > 1 and not sources.several and all(map(os.path.exists, data)):
            raise InputError("Several files were given for one system. Use compare for several.")
        if sources.several or len(data) == 1:
            return list(zip(system_names(data), data, strict=True))
    return [(system_names([data])[0], data)]


def system_names(sources: Sequence[Any]) -> list[str]:
    """Names systems by their files' stems. On a clash, the folder or extension tells them apart."""
    spellings = [_spellings(source) for source in sources]
    names = [options[0] for options in spellings]
    for clashing in [name for name, count in Counter(names).items() if count > 1]:
        group = [at for at, name in enumerate(names) if name == clashing]
        numbered = [f"{clashing} {number}" for number in range(1, len(group) + 1)]
        choices = [*zip(*(spellings[at] for at in group), strict=False), numbered]
        others = set(names) - {clashing}
        chosen = next((c for c in choices if len(set(c) - others) == len(group)), numbered)
        for at, name in zip(group, chosen, strict=True):
            names[at] = name
    return names


def named_files(paths: Sequence[Any], stem: Callable[[Any], str]) -> dict[str, Any]:
    """Files by system name: the stem or, on a clash such as a/run and b/run, what differs."""
    for naming in (stem, lambda path: Path(path).name, lambda path: Path(path).parent.name, str):
        names = [naming(path) for path in paths]
        if len(set(names)) == len(paths) and all(names):
            return dict(zip(names, paths, strict=True))
    raise InputError("The same file is given twice. Give each system once.")


def entries_of(sources: Sources, tables: Mapping[str, Table]) -> list[Entry]:
    """Splits the user's tables and columns of predictions into one `Entry` for each system."""
    entries = _entries(sources, tables)
    for role in (role.name for role in sources.roles.values() if role.beside_prediction):
        if (value := sources.extras.get(role)) is not None and value is not False:
            if isinstance(value, Mapping) and not (
                tables or any(one.given or one.beside for one in entries)
            ):
                # With no predictions, these alone name the systems.
                entries = [Entry(str(name), None, alone=False) for name in value]
            pairs = zip(entries, _one_for_each(value, role, entries), strict=True)
            entries = [
                one if own is None else replace(one, beside={**one.beside, role: own})
                for one, own in pairs
            ]
    return entries


def _one_for_each(value: Any, role: str, entries: Sequence[Entry]) -> list[Any]:
    """Each system's column in a role, from a mapping, a list in their order, or a shared name."""
    names = [entry.name for entry in entries]
    if isinstance(value, Mapping):
        if (own := {str(name): cells for name, cells in value.items()}).keys() <= {*names}:
            return [own.get(name) for name in names]
    elif (
        isinstance(value, list | tuple)
        and len(value) == len(names)
        and not isinstance(value[0], Real)
    ):
        return list(value)
    elif len(columns := names_among(value)) == 1 and all(entry.alone for entry in entries):
        return columns * len(names)
    elif len(names) == 1 and not columns:
        return [value]
    raise InputError(
        f"{keyword(role)} needs one column for each of the systems {listed(names)}. Give them in "
        "that order, or in Python as a mapping by those names."
    )


def _entries(sources: Sources, tables: Mapping[str, Table]) -> list[Entry]:
    given = {role: value for role in _ROLES if (value := getattr(sources, role)) is not None}
    given = {role: value for role, value in given.items() if not _is_empty_listing(value)}
    if not sources.several:
        name, table = next(iter(tables.items()), (LONE_SYSTEM, None))
        return [Entry(name, table, given)]
    if len(tables) > 1:
        return [
            entry for pair in tables.items() for entry in _of_one_file(*pair, given, sources.truth)
        ]
    name, table = next(iter(tables.items()), (LONE_SYSTEM, None))
    systems = _by_system(given or _prefixed_columns(table), table)
    if not systems:
        return [Entry(name, table, given)]
    return [Entry(system, table, roles, alone=False) for system, roles in systems.items()]


def _of_one_file(name: str, table: Table, given: Mapping[str, Any], truth: Any) -> list[Entry]:
    """The systems in one of several files of predictions.

    With several files, a column's name applies to each, and a mapping is keyed by system.
    """
    own = {}
    for role, value in given.items():
        if isinstance(value, Mapping) and role != "probabilities":
            if name not in value:
                raise InputError(
                    f"{role} names the systems {listed(list(value))}, but not {quoted(name)}. "
                    "Give one entry for each table."
                )
            value = value[name]
        own[role] = value[0] if are_names(value) and len(value) == 1 else value
    of_labels = len(names_among(truth)) > 1
    if of_labels or not any(are_names(own.get(role)) for role in _SYSTEM_PREFIXES):
        return [Entry(name, table, own)]
    systems = _by_system(own, table)
    return [Entry(f"{name}:{column}", table, roles, False) for column, roles in systems.items()]


def has_a_column_for_each(table: Table, sources: Sources) -> bool:
    """Whether a table is wide: its systems stand side by side."""
    given = (sources.prediction, sources.score, *sources.extras.values())
    return any(len(names_among(one)) > 1 for one in given) or bool(_prefixed_columns(table))


def _by_system(given: Mapping[str, Any], table: Table | None) -> dict[str, dict[str, Any]]:
    systems: dict[str, dict[str, Any]] = {}
    for role, value in given.items():
        named = _per_system(value, role, table)
        # Two lists of one length describe the same systems, in the same order.
        if role == "score" and len(named) == len(systems) and _are_listed(given):
            named = dict(zip(systems, named.values(), strict=True))
        for name, cells in named.items():
            systems.setdefault(name, {})[role] = cells
    return systems


def _are_listed(given: Mapping[str, Any]) -> bool:
    return all(isinstance(given.get(role), list | tuple) for role in _SYSTEM_PREFIXES)


def _per_system(value: Any, role: str, table: Table | None) -> dict[str, Any]:
    if isinstance(value, Mapping):
        pairs = [(str(name), cells) for name, cells in value.items()]
    elif role == "probabilities":
        raise InputError(
            "probabilities must say whose they are when systems are compared. Give one file to a "
            'system, or a mapping such as {"old": ..., "new": ...}.'
        )
    elif table is not None and (isinstance(value, str) or are_names(value)):
        pairs = [(table.column(name).name, name) for name in as_list(value)]
    elif hasattr(value, "columns"):
        names = getattr(value, "column_names", value.columns)
        pairs = [(shown(name), value[name]) for name in names]
    elif isinstance(value, list | tuple) and all(map(_is_array, value)):
        pairs = [(f"{LONE_SYSTEM} {at}", cells) for at, cells in enumerate(value, 1)]
    else:
        raise InputError(
            f"{role} must say which system is which. Give a mapping such as "
            '{"old": a, "new": b}, or the names of columns together with data=.'
        )
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise InputError(f"{role} names {quoted(name)} twice. Give each system once.")
    return dict(pairs)


def _prefixed_columns(table: Table | None) -> dict[str, Any]:
    """Columns such as `prediction_old` and `prediction_new`, unless they stand for classes."""
    if table is None or any(name.lower().startswith("truth_") for name in table.names):
        return {}
    found = {
        role: {
            name[len(prefix) :]: name
            for name in table.names
            for prefix in prefixes
            if name.lower().startswith(prefix) and name != prefix
        }
        for role, prefixes in _SYSTEM_PREFIXES.items()
    }
    return {role: columns for role, columns in found.items() if len(columns) > 1}


def _spellings(source: Any) -> tuple[str, ...]:
    if not is_path(source):
        return (LONE_SYSTEM,)
    path, stem = Path(source), stem_of(source)
    return stem, f"{path.absolute().parent.name}/{stem}", path.name, path.as_posix()


def _is_table(value: object) -> bool:
    return (
        is_path(value)
        or isinstance(value, Table | Mapping)
        or hasattr(value, "collect_schema")
        or hasattr(value, "columns")
    )


def _is_array(value: object) -> bool:
    return not isinstance(value, str) and hasattr(value, "__len__")


def _is_empty_listing(value: object) -> bool:
    return isinstance(value, list | tuple | dict) and not value
