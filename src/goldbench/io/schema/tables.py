"""Opens the user's tables, finds their key, and gives each system a table of its own."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from goldbench.core.errors import InputError, keyword, stop_once
from goldbench.core.inputs import Column
from goldbench.core.result import Finding
from goldbench.core.roles import DESIGN
from goldbench.io.align.join import rows_for_each
from goldbench.io.columns.ids import id_texts, repeated_rows
from goldbench.io.formats.tables import read_tables
from goldbench.io.formats.text import is_path
from goldbench.io.names import are_names, folded, is_usual, names_among
from goldbench.io.schema.answers import side_by_side
from goldbench.io.schema.keys import completed, id_names, keyed
from goldbench.io.schema.roles import ColumnResolver, as_list
from goldbench.io.schema.stacking import by_system, find_stacking
from goldbench.io.schema.systems import LONE_SYSTEM, has_a_column_for_each, named_sources
from goldbench.io.schema.truth import find_truth
from goldbench.io.sources import Sources
from goldbench.io.table import Table

_ANSWERS = ("prediction", "score")
_RECALLED = ("truth", *_ANSWERS, "weight", "count", "group", "time", "sample", "run", "question")


@dataclass(frozen=True)
class Tables:
    """The tables of one evaluation. With arrays alone there are none."""

    systems: Mapping[str, Table] = field(default_factory=dict)
    gold: Table | None = None
    system_columns: tuple[str, ...] = ()
    """Those by which a table was split."""
    findings: tuple[Finding, ...] = ()

    @property
    def all(self) -> list[Table]:
        """The gold's first."""
        return [*([] if self.gold is None else [self.gold]), *self.systems.values()]

    def changed(self, tables: Sequence[Table]) -> "Tables":
        """With these in place of `all`."""
        gold, systems = (None, tables) if self.gold is None else (tables[0], tables[1:])
        return replace(self, gold=gold, systems=dict(zip(self.systems, systems, strict=True)))


def open_tables(sources: Sources, named: Sequence[tuple[str, Any]] | None = None) -> Tables:
    """Reads every file and frame once. A task may name the systems' sources itself."""
    named, golds = named_sources(sources) if named is None else named, gold_files(sources)
    if not (named or golds):
        return Tables()
    wanted = [("data" if name == LONE_SYSTEM else name, source) for name, source in named]
    tables = read_tables([*wanted, *(("gold", source) for source in golds)], sources.hints)
    if isinstance(sources.truth, list | tuple) or getattr(sources.truth, "ndim", 0) > 0:
        tables = [table.lengthened(len(sources.truth)) for table in tables]
    gold = tables[len(named)] if golds else None
    if len(golds) > 1:
        from goldbench.io.align.references import with_references

        gold = with_references(tables[len(named) :], sources)
    systems = {name: table for (name, _), table in zip(named, tables, strict=False)}
    return Tables(systems, gold, findings=tuple(one for t in tables for one in t.findings))


def gold_files(sources: Sources) -> list[Any]:
    """The sources of the gold. A list of texts that are no files is the gold itself."""
    gold = sources.gold
    listing = isinstance(gold, list | tuple) and gold and all(map(is_path, gold))
    if listing and os.path.isfile(gold[0]):  # noqa: PTH113
        return list(gold)
    return [] if gold is None else [gold]


def with_recalled(sources: Sources, tables: Sequence[Table], ids: Sequence[str] = ()) -> Sources:
    """With the record's columns in the roles that the user left open, where these tables have them.

    New answers under a usual name are taken before a column that an old system once filled.
    `ids` are the task's own roles for an item's name.
    """
    if sources.recalled is None or not tables:
        return sources
    columns, changes = sources.recalled.columns, dict[str, Any]()

    def present(role: str) -> str | None:
        name, *more = columns.get(role, ("",))
        owners = tables[-1:] if role in _ANSWERS else tables
        owners = tables[:1] if role == "truth" and not sources.labels_come_late else owners
        usual = role in _ANSWERS and any(n in owners[0] for n in sources.roles[role].names)
        fits = not (more or usual) and name not in sources.named
        return name if fits and any(name in table for table in owners) else None

    inferred = sources.recalled.guessed.intersection(DESIGN)
    for role in (r for r in _RECALLED if getattr(sources, r) is None and r not in inferred):
        changes[role] = present(role)
    # A past that had no weights is still judged without them.
    if sources.weight is None and "truth" in columns and "weight" not in columns:
        changes["weight"] = False
    if sources.system_column is None:
        changes["system_column"] = present("system")
    key = next((columns[role] for role in ("id", *ids) if role in columns), ())
    if sources.id is None and key and all(name in table for name in key for table in tables):
        changes["id"] = list(key) if len(key) > 1 else key[0]
    own = (r for r in sources.roles.values() if r.help and not (r.of_systems or r.several))
    extras: dict[str, Any] = {role.name: name for role in own if (name := present(role.name))}
    for role in (role.name for role in sources.roles.values() if role.beside_prediction):
        if role not in sources.recalled.guessed and (name := present(role)):
            extras[role] = name
    for role in (role.name for role in sources.roles.values() if role.compound):
        if len(names := columns.get(role, ())) > 1 and all(name in tables[0] for name in names):
            extras[role] = list(names)
    return replace(sources, **changes, extras={**extras, **sources.extras})


def laid_out(tables: Tables, sources: Sources) -> tuple[Tables, Sources]:
    """With a key in each table that has one, a table for each system, and its samples named."""
    if not tables.all:
        return tables, sources
    stop_once(list(unknown_columns(tables.all, sources)))
    tables = tables.changed(keyed(tables.all, sources.id, sources.named))
    if tables.gold is not None and not sources.labels_come_late:
        tables = _with_whole_key(tables, sources)
    tables, sources = unstacked(tables, sources)
    if tables.gold is None:
        tables = _with_whole_key(tables, sources)
        sources = _with_a_column_for_each(tables, sources)
    return tables if sources.labels_come_late else _with_gold_for_each_row(tables, sources), sources


def _with_a_column_for_each(tables: Tables, sources: Sources) -> Sources:
    """Where one table is all there is to compare, its columns may be named after the systems."""
    (table, *others), answers = tables.all, (sources.prediction, sources.score)
    if others or not sources.several or any(one is not None for one in answers):
        return sources
    if has_a_column_for_each(table, sources) or (truth := _truth_in(table, sources)) is None:
        return sources
    taken = [*sources.named, *sources.shared, *(column.name for column in table.key)]
    return replace(sources, prediction=side_by_side(ColumnResolver(table, taken), truth) or None)


def _with_gold_for_each_row(tables: Tables, sources: Sources) -> Tables:
    """Where ids are groups, a gold row that stands alone serves every answer with its id."""
    gold, ids = tables.gold, [table.ids for table in tables.all if table.ids is not None]
    if gold is None or gold.ids is None or len(ids) < 2 or not are_groups(sources, *ids):
        return tables
    rows = rows_for_each(ids[0], ids[1])
    return tables if len(rows) == len(gold) else replace(tables, gold=gold.take(rows))


def unstacked(
    tables: Tables, sources: Sources, reserved: Sequence[str] = (), *, nested: bool = False
) -> tuple[Tables, Sources]:
    """Splits each table that holds several systems. No verb then takes them for one."""
    answers = (sources.truth, sources.prediction, sources.score, sources.probabilities)
    if sources.system_column is False or not all(a is None or names_among(a) for a in answers):
        return tables, sources
    systems: dict[str, Table] = {}
    columns = list(tables.system_columns)
    repeats: dict[str, Any] = {}
    alone = len(tables.systems) == 1
    for name, table in tables.systems.items():
        if not len(table):
            systems[name] = table
            continue
        wanted = sources.several and alone and not has_a_column_for_each(table, sources)
        truth = None if nested or tables.gold is not None else _truth_in(table, sources)
        own = replace(sources, several=wanted)
        found = find_stacking(table, own, [*sources.named, *reserved], truth, nested=nested)
        repeats |= found.repeats
        columns += found.system
        if not found.system:
            systems[name] = table.with_key(list(map(table.column, found.key)) or table.key)
            continue
        for system, part in by_system(table, found).items():
            systems[system if alone else f"{name}:{system}"] = part
    by, split = sources.by, set(map(folded, columns))
    if split and (isinstance(by, str) or are_names(by)):
        by = [name for name in as_list(by) if folded(name) not in split]
    several = sources.several or len(systems) > 1
    tables = replace(tables, systems=systems, system_columns=tuple(dict.fromkeys(columns)))
    return tables, replace(sources, several=several, by=by, **repeats)


def unknown_columns(tables: Sequence[Table], sources: Sources) -> Iterator[InputError]:
    """An error for each column that the user named, and that no table has."""
    roles = ("truth", "prediction", "score", "weight", "count", "group", "time", "sample", "run")
    given = {role: getattr(sources, role) for role in (*roles, "system_column", "question")}
    for role, name in given.items():
        late = role == "truth" and sources.labels_come_late
        if isinstance(name, str) and not late and not any(name in table for table in tables):
            of_systems = role in (*_ANSWERS, "sample", "run", "system_column")
            remedy = f"\nName a column of the predictions with {keyword(role)}." * (
                role in sources.repeats
            )
            yield InputError(f"{tables[-1 if of_systems else 0].lacking(name)}{remedy}")


def are_groups(sources: Sources, *ids: Column) -> bool:
    """Whether the column of ids was also named for groups, so that an id may have many rows."""
    named = isinstance(sources.group, str) and not sources.repeats
    return named and folded(sources.group) in {folded(column.name) for column in ids}


def _truth_in(table: Table, sources: Sources) -> Column | None:
    # A truth that is absent or ambiguous is reported together with the other roles.
    with suppress(InputError):
        gold = find_truth(ColumnResolver(table), sources) if sources.has_gold else None
        return None if gold is None else gold.columns.get("truth")
    return None


def _with_whole_key(tables: Tables, sources: Sources) -> Tables:
    """Tables that are to be joined need a key that names one row, of several columns if need be."""
    first, *others = tables.all
    ids = first.ids
    if not others or sources.id is False or any(name in first for name in sources.repeats.values()):
        return tables
    if ids is not None and (are_groups(sources, ids) or not len(repeated_rows(ids))):
        return tables
    if sources.id is not None and not id_names(sources.id, tables.all):
        return tables
    alike = len({len(table.key) for table in tables.all}) == 1
    if alike and (longer := completed(tables.all, sources.named)):
        return tables.changed(longer)
    # A column that only looked like ids need not name one row, if the rows are in one order.
    guessed = (
        ids is not None and sources.id is None and ids.name in first and not is_usual(ids.name)
    )
    if ids and guessed and all(t.ids and id_texts(t.ids).equals(id_texts(ids)) for t in others):
        return tables.changed([table.with_key(()) for table in tables.all])
    return tables


def with_shared_key(
    items: Table, table: Table, reserved: Sequence[str] = ()
) -> tuple[Table, Table]:
    """Two tables with the key that joins them, if there is one. The first may have its own."""
    names = [column.name for column in items.key]
    if names and all(name in table for name in names):
        table = table.with_key(list(map(table.column, names)))
    both = Tables({"": table}, items)
    both = both.changed(keyed(both.all, None, reserved))
    first, second = _with_whole_key(both, Sources(truth=list(reserved))).all
    return first, second
