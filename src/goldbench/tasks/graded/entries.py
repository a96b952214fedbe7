"""Which systems there are, and which columns or arrays hold the grades of each."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.inputs import Column
from goldbench.core.roles import Role
from goldbench.io.columns.convert import as_column
from goldbench.io.names import MOST_NAMES, are_names, folded, shown
from goldbench.io.schema.roles import ColumnResolver, as_list
from goldbench.io.schema.systems import LONE_SYSTEM, Entry
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.graded.outcomes import sounds_like_a_cost, without_words_for_gaps
from goldbench.tasks.graded.roles import (
    APPLIES,
    COVERS,
    GRADES,
    HUMAN,
    MAXIMIZE,
    MINIMIZE,
    OUTCOME,
    held,
    key_of,
)


def entries_of(sources: Sources, tables: Mapping[str, Table], *, wide: bool = True) -> list[Entry]:
    """Each system with its columns of grades. Only in a `wide` table can a column be a system."""
    entries = _entries(tables, sources)
    if sources.several and len(entries) == 1 and wide:
        entries = _column_for_each(entries[0])
    return [
        replace(
            one, given={**one.given, **dict(without_words_for_gaps(one.given, sources.missing))}
        )
        for one in entries
    ]


def _entries(tables: Mapping[str, Table], sources: Sources) -> list[Entry]:
    given = {role: sources.extras.get(role.name) for role in (*GRADES, HUMAN)}
    if len(tables) > 1:
        return [_entry(name, table, _own(given, name)) for name, table in tables.items()]
    name, table = next(iter(tables.items()), (LONE_SYSTEM, None))
    if not sources.several:
        return [_entry(name, table, given)]
    for systems in (given[role] for role in GRADES):
        if isinstance(systems, Mapping):
            return [_entry(str(one), table, _own(given, one)) for one in systems]
    return [_entry(name, table, given)]


def _own(given: Mapping[Role, Any], system: Any) -> dict[Role, Any]:
    """Where systems are compared, a mapping is keyed by system."""
    for role, value in given.items():
        if isinstance(value, Mapping) and system not in value:
            raise InputError(
                f"{keyword(role.name)} names the systems {listed(list(value))}, but not "
                f"{quoted(system)}. Give one entry for each."
            )
    return {role: one[system] if isinstance(one, Mapping) else one for role, one in given.items()}


def _entry(system: str, table: Table | None, given: Mapping[Role, Any]) -> Entry:
    resolver = ColumnResolver(table)
    outcomes: dict[str, tuple[Role, str, Column]] = {}
    for role in GRADES:
        for name, value in _named(given[role], role, table):
            earlier = outcomes.get(folded(name))
            if earlier and {earlier[0], role} == {MINIMIZE, MAXIMIZE}:
                raise InputError(
                    f"{quoted(name)} is in both {keyword('minimize')} and {keyword('maximize')}. "
                    "Keep one."
                )
            own = earlier[1:] if earlier else (name, resolver.given(value, name))
            outcomes[folded(name)] = (role, *own)
    if not outcomes:
        if (found := resolver.found(OUTCOME)) is None:
            where = "There are" if table is None else f"{table.label} has"
            raise InputError(
                f"{where} no grades. Name their column with {keyword('outcome')}. "
                f"{'' if table is None else table.contents()}".strip()
            )
        outcomes[""] = (OUTCOME, found.name, found)
    humans = [resolver.given(value, name) for name, value in _named(given[HUMAN], HUMAN, table)]
    if len(humans) > len(outcomes):
        raise InputError(
            f"{keyword('human')} names {counted(len(humans), 'column')} for "
            f"{counted(len(outcomes), 'outcome')}. Give one for each judge, in their order."
        )
    columns = {key_of(role, name): column for role, name, column in outcomes.values()}
    for (_, name, judged), human in zip(outcomes.values(), humans, strict=False):
        if human is judged:
            raise InputError(
                f"{keyword('human')} and {keyword('outcome')} are both {quoted(name)}. Give the "
                "judge's grades as the outcome."
            )
        columns[key_of(HUMAN, name)] = human
    masks = (key_of(role, name) for role in (COVERS, APPLIES) for _, name, _ in outcomes.values())
    columns |= {key: table.column(key) for key in masks if table is not None and key in table}
    return Entry(system, table, columns, alone=False)


def _named(value: Any, role: Role, table: Table | None) -> list[tuple[str, Any]]:
    """Each name, with a column's name or an array."""
    if value is None or (isinstance(value, list | tuple) and not value):
        return []
    if isinstance(value, Mapping):
        return [(shown(name), cells) for name, cells in value.items()]
    if hasattr(value, "columns"):
        return [(shown(n), value[n]) for n in getattr(value, "column_names", value.columns)]
    # A list of words is names of columns, unless it can only be grades such as "pass".
    listing = are_names(value) and len(value) <= MOST_NAMES and len(set(value)) == len(value)
    if isinstance(value, str) or (listing and (table is not None or role in (MINIMIZE, MAXIMIZE))):
        return [(table.column(n).name if table and n in table else n, n) for n in as_list(value)]
    if table is not None and are_names(value) and value[0] in table:
        return _named(list(dict.fromkeys(value)), role, table)
    name = shown(getattr(value, "name", None) or role.name)
    return [(name, as_column(value, name))]


def _column_for_each(wide: Entry) -> list[Entry]:
    """One table to compare, with no column of systems: each outcome is then a system."""
    outcomes = list(held(wide.given, *GRADES))
    kinds = {(role, sounds_like_a_cost(name)) for role, name, _ in outcomes}
    if len(outcomes) < 2 or len(kinds) > 1:
        label = quoted(wide.name) if wide.table is None else wide.table.label
        raise InputError(
            f"compare needs at least two systems, and {label} holds one. Give a file for each, "
            f"a column that names them in {keyword('system_column')}, or a column of the same "
            "grade for each: "
            f"{keyword('outcome', ['a', 'b'])}. If each item met only one system, name their "
            f"column with {keyword('arm')}."
        )
    # Columns such as old.passed and new.passed say what the grade is.
    ends = {name.replace(".", " ").split(" ")[-1] for _, name, _ in outcomes}
    ends = ends if len(ends) == 1 else {name.split("_")[-1] for _, name, _ in outcomes}
    starts = {name.split("_")[0] for _, name, _ in outcomes}
    grade = next((min(own) for own in (ends, starts) if len(own) == 1), "") or OUTCOME.name
    if kinds == {(OUTCOME, True)} and not sounds_like_a_cost(grade):
        grade = "cost"
    humans = {name: column for _, name, column in held(wide.given, HUMAN)}
    return [
        Entry(
            name,
            wide.table,
            {key_of(role, grade): column}
            | ({key_of(HUMAN, grade): humans[name]} if name in humans else {}),
            alone=False,
        )
        for role, name, column in outcomes
    ]
