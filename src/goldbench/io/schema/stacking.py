"""Finds what tells a table's rows apart where its items repeat: systems, runs or samples.

A column names systems if the same items, with the same truth, come again under each of its values.
Its name only says how much more evidence that takes.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, islice
from typing import Literal

import numpy as np

from goldbench.core.arrays import Ints, occurrences, split_by
from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.inputs import Column, refuse_missing
from goldbench.core.schema import Schema
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import (
    composite,
    count_distinct,
    first_rows,
    is_among,
    repeated_rows,
    rows_written_as,
)
from goldbench.io.names import folded, is_id_like, is_key_like, words_of
from goldbench.io.schema.keys import completed, free_names, glance, is_discrete, keyed
from goldbench.io.schema.sequences import comes_again, start_and_end_alike
from goldbench.io.sources import Sources
from goldbench.io.table import Table

MOST_PARTS = 1000
Meaning = Literal["system", "run", "sample", "item", "unknown"]

_MEANINGS: Mapping[Meaning, str] = {
    "system": "system model method algorithm algo estimator classifier learner regressor "
    "forecaster detector tagger ranker retriever approach agent llm checkpoint config wflow "
    "clf architecture pipeline",
    "run": "run seed repeat repetition rep replicate",
    "sample": "sample trial attempt",
    # What has several values for one item of one system.
    "item": "metric measure scorer criterion judge rater annotator grader reviewer label class "
    "category quantile level horizon step turn round visit session time timestamp date day week "
    "month quarter year period wave hour ds cutoff origin fold split resample subset dataset task "
    "domain language lang region site country store eye side view slice frame segment window chunk "
    "page channel rank position token target variable",
}
_MEANING_OF = {word: kind for kind, words in _MEANINGS.items() for word in words.split()}
_FILLERS = {"name", "id", "idx", "index", "no", "nr", "num", "number", "type", "version"}
_FILLED = 0.75
"""The share of all pairs of item and system that a column of an unknown name must fill."""
_IDS_KEPT = 1000
_FEWEST_ITEMS, _MOST_UNKNOWN, _LARGE = 5, 4, 20_000


@dataclass(frozen=True)
class Stacking:
    """The columns under which a table repeats its items."""

    system: tuple[str, ...] = ()
    repeats: Mapping[str, str] = field(default_factory=dict)
    """Those for `run` and `sample` that the user did not name."""
    key: tuple[str, ...] = ()
    """The columns that then name the item."""


def meaning_of(name: str) -> Meaning:
    """What a column's name suggests: `model_name` a system, `trial` a sample, `visit` an item."""
    words = [word for word in words_of(name.rpartition(".")[2]) if word not in _FILLERS]
    return _MEANING_OF.get(words[-1], "unknown") if words else "unknown"


def find_stacking(
    table: Table,
    sources: Sources,
    reserved: Collection[str],
    truth: Column | None,
    *,
    nested: bool = False,
) -> Stacking:
    """Where the column's name does not say that it names systems, `sources.several` must.

    With `nested`, an item has any number of rows, as an image has boxes.
    """
    if sources.system_column and sources.system_column in table:
        named = [table.column(sources.system_column).name]
        refuse_missing(table.column(named[0]), "system")
    else:
        named = []
    # To slice by a column makes it part of the item, unless it can only name systems.
    sliced = [name for name in sources.shared if meaning_of(name) != "system"]
    search = _Search(table, sources, [*reserved, *named], sliced, truth, nested)
    if sources.count is not None and not table.key:
        for name in (n for n in named or search.named_as("system") if n not in sources.shared):
            raise InputError(
                f"{table.label} has counts for each value of {quoted(name)}. Counts do not say how "
                f"systems did on one item, so they cannot be paired.\nPass {keyword('by', name)} "
                "for the scores of each."
            )
        return Stacking()
    found = search.under(named) if named else next(search.readings(), Stacking())
    unknown = [name for name in found.system if name not in named + search.named_as("system")]
    if unknown and not sources.several:
        raise _two_readings(table, unknown[0], found)
    return found


def parts_of(table: Table, columns: Sequence[str]) -> Iterator[tuple[list[str], Table]]:
    """The values of these columns, each with its rows, in the order in which they first occur."""
    keys = [table.column(name) for name in columns]
    first, part = np.unique(first_rows(*keys), return_inverse=True)
    if len(first) > MOST_PARTS:
        raise InputError(
            f"{table.label} has {len(first):,} values of {' and '.join(columns)}, and the limit is "
            f"{MOST_PARTS:,}. Check that column."
        )
    rest = table.select([name for name in table.names if name not in {key.name for key in keys}])
    values = zip(*(key.take(first).texts() for key in keys), strict=True)
    for own, rows in zip(values, split_by(part), strict=True):
        yield list(map(str, own)), rest.take(rows)


def by_system(table: Table, stacking: Stacking) -> dict[str, Table]:
    """Each system's rows, without the columns that only other systems fill."""
    table = table.with_key(list(map(table.column, stacking.key)) or table.key)
    systems = {}
    for values, own in parts_of(table, stacking.system):
        name = ", ".join(
            value if meaning_of(column) == "system" or value[:1].isalpha() else f"{column}={value}"
            for column, value in zip(stacking.system, values, strict=True)
        )
        filled = [column for column in own.names if not _is_empty(own, column)]
        systems[name] = replace(own.select(filled), label=f"{name} in {table.label}", index=None)
    return systems


def _is_empty(table: Table, name: str) -> bool:
    if table.sample(name, np.arange(1)).missing() is None:
        return False
    return (missing := table.column(name).missing()) is not None and bool(missing.all())


def _two_readings(table: Table, name: str, found: Stacking) -> InputError:
    items = list(found.key) or [column.name for column in table.key if column.name in table]
    separate = f"{keyword('id', [*items, name])} {keyword('group', items[0])}" if items else ""
    separate = separate or keyword("by", name)
    return InputError(
        f"{table.label} has the same items under each value of {quoted(name)}: "
        f"{listed(table.column(name).keys().names)}.\nIf those are systems, pass "
        f"{keyword('system_column', name)}. If they are one system's samples or training runs, "
        f"pass {keyword('sample', name)} or {keyword('run', name)}"
        f". If they are separate examples, pass {separate}."
    )


def _unpaired(table: Table, name: str) -> InputError:
    return InputError(
        f"{table.label} holds the rows of {listed(table.column(name).keys().names)}, and no ids "
        f"that they share.\nName the column of items with {keyword('id')} or, if each item met "
        f"only one system, compare with {keyword('arm', name)}. For the scores of each, pass "
        f"{keyword('by', name)}."
    )


class _Search:
    """The columns of one table that have few values, and the items that repeat under them."""

    def __init__(
        self,
        table: Table,
        sources: Sources,
        reserved: Collection[str],
        sliced: Collection[str],
        truth: Column | None,
        nested: bool,
    ) -> None:
        self.table, self.sources, self.truth, self.nested = table, sources, truth, nested
        self.reserved, self.sliced = reserved, sliced
        taken = set(map(folded, [*reserved, *sliced, *(column.name for column in table.key)]))
        free = dict.fromkeys([*free_names(table, taken), *filter(self._is_named, table.names)])
        self.free = [name for name in free if folded(name) not in taken]
        self.given = [table.column(n) for n in sources.repeats.values() if _has(table, n)]

    @staticmethod
    def _is_named(name: str) -> bool:
        return meaning_of(name) == "system"

    def named_as(self, meaning: Meaning) -> list[str]:
        """The columns of that meaning that have a value in every row, and several in all."""
        return [name for name in self.free if self._meaning(name) == meaning and self._varies(name)]

    def readings(self) -> Iterator[Stacking]:
        """The ways in which the table is stacked, the surest first."""
        for name in self.named_as("system"):
            found = self.under([name])
            if self._repeats_items(found):
                yield found
            elif self._must_be_systems(name, found):
                raise _unpaired(self.table, name)
        if not self.table.key and not self.nested and comes_again(self.truth):
            each = (self.under([name]) for name in self._balanced())
            yield from filter(self._repeats_items, each)
        if not self.free or (self.table.ids is not None and not len(repeated_rows(self.table.ids))):
            return
        if (small := self._narrowed()) is not None:
            keys = small._repeating_keys()
            yield from filter(None, (small._told_apart(Stacking(key=key)) for key in keys))

    def under(self, system: list[str]) -> Stacking:
        """With these columns for the system, and any more that tell its rows apart."""
        found = Stacking(tuple(system), key=self._key_under(system[0]))
        return self._told_apart(found) or found

    def _must_be_systems(self, name: str, found: Stacking) -> bool:
        """Whether rows that cannot be paired are still several systems'."""
        if name in self.sources.shared:
            return False
        codes = self.table.column(name).keys().codes
        if self.sources.has_gold:
            truth = None if self.nested or self._has_key(found) else self.truth
            return truth is not None and start_and_end_alike(truth, codes)
        # Grades with no ids show nothing by which to tell, so the column's name has to.
        even = not np.ptp(np.bincount(codes))
        return folded(name) == "system" or (even and not self._has_key(found))

    def _meaning(self, name: str) -> Meaning:
        meaning = meaning_of(name)
        # Runs are numbered. Those with names, such as "bm25", are systems.
        if meaning == "run" and not all(str(c).isdecimal() for c in glance(self.table, name)):
            return "system" if "run" in words_of(name) else "unknown"
        return meaning

    def _varies(self, name: str) -> bool:
        cells = glance(self.table, name)
        if None in cells or len(set(cells)) > max(len(cells) / 2, 2) or str(cells[0])[0] == "[":
            return False
        column = self.table.column(name)
        return column.missing() is None and 1 < len(column.keys().names) <= MOST_PARTS

    def _has_key(self, found: Stacking) -> bool:
        return bool(found.key or self.table.key)

    def _item(self, found: Stacking) -> Ints:
        """For each row, the first that is about its item. With no key, all rows count as one's."""
        key = list(map(self.table.column, found.key)) or self.table.key
        return first_rows(*key) if key else np.zeros(len(self.table), np.int64)

    def _key_under(self, name: str) -> tuple[str, ...]:
        """The columns that join the first two parts, unless the table's own key does."""
        table, levels = self.table, self.table.column(name).keys().codes
        if (table.ids is not None and len(repeated_rows(table.ids))) or not levels.any():
            return ()
        if self.sources.id is not None:
            return ()
        bare = table.with_key(())
        parts = [bare.take(np.flatnonzero(levels == code)) for code in (0, 1)]
        reserved = [*self.reserved, name, *(column.name for column in table.key)]
        parts = keyed(parts, None, reserved)
        parts = parts if parts[0].key else completed(parts, reserved) or parts
        names = {tuple(column.name for column in part.key) for part in parts}
        return names.pop() if len(names) == 1 and all(n in table for n in min(names)) else ()

    def _repeats_items(self, found: Stacking) -> bool:
        """Whether the systems answer the same items, and agree on their truth."""
        item, system = self._item(found), first_rows(*map(self.table.column, found.system))
        if not self._has_key(found):
            sizes = np.unique(system, return_counts=True)[1]
            if np.ptp(sizes) or (self.truth is None and self.sources.gold is None):
                return False
        shared = count_distinct(item, occurrences(first_rows(item, system)))
        if self.truth is None or self.nested:
            return shared <= 0.9 * len(item)
        alike = count_distinct(item, self.truth, occurrences(first_rows(item, self.truth, system)))
        return shared <= 0.9 * len(item) and alike <= shared * (1 + 0.02 * self._has_key(found))

    def _repeating_keys(self) -> Iterator[tuple[str, ...]]:
        """Keys under which rows may be about one item. The empty one is the table's own."""
        if self.table.key:
            yield ()
            return
        for name in filter(is_id_like, free_names(self.table, self.reserved)):
            if meaning_of(name) != "system" and is_discrete(glance(self.table, name)):
                yield (name,)
        if self.truth is not None and not self.nested:
            yield from filter(None, map(self._key_under, self._balanced()))

    def _balanced(self) -> list[str]:
        """Columns of unknown names whose values each have about as many rows."""
        names = [n for n in self.named_as("unknown") if not (self.nested and is_key_like(n))]
        sizes = {name: np.bincount(self.table.column(name).keys().codes) for name in names}
        even = [name for name, own in sizes.items() if 2 * own.min() >= own.max()]
        return sorted(even, key=lambda name: len(sizes[name]))[:_MOST_UNKNOWN]

    def _told_apart(self, found: Stacking) -> Stacking | None:
        """With the further columns under which an item has one row. None if there are none."""
        if not self._has_key(found):
            return None
        item = self._item(found)
        known = first_rows(item, *map(self.table.column, found.system), *self.given)
        if count_distinct(known) == len(item):
            return None
        truth = None if self.nested else self.truth
        if truth is not None and count_distinct(item, truth) > count_distinct(item):
            return None
        # With groups, the user has said what becomes of a system's several rows.
        roles: list[Meaning] = [] if self.sources.group or self.nested else ["run", "sample"]
        numbering = [
            (role, name)
            for role in roles
            if role not in self.sources.repeats
            for name in self.named_as(role)[:1]
        ]
        systems = [("system", name) for name in (*self.named_as("system"), *self._balanced())]
        taken = {*found.system, *found.key}
        options = [one for one in (*numbering, *systems) if one[1] not in taken]
        for chosen in (own for size in (1, 2, 3) for own in combinations(options, size)):
            system = tuple(name for role, name in chosen if role == "system")
            rows = first_rows(known, *(self.table.column(name) for _, name in chosen))
            alone = count_distinct(rows) == len(item)
            if (alone or self._may_be_stacked(system)) and self._fills(item, found.system, chosen):
                repeats = {role: name for role, name in chosen if role != "system"}
                return replace(found, system=found.system + system, repeats=repeats)
        return None

    def _may_be_stacked(self, system: Sequence[str]) -> bool:
        """Where an item has many rows, only the user or their order can say so."""
        if not self.nested or len(system) != 1:
            return False
        codes = self.table.column(system[0]).keys().codes
        return self.sources.several or int(np.count_nonzero(np.diff(codes))) == codes.max()

    def _fills(self, item: Ints, system: Sequence[str], chosen: Sequence[tuple[str, str]]) -> bool:
        """Whether most items come under each value. Only samples may differ in their number."""
        names = [*system, *(name for role, name in chosen if role != "sample")]
        if not names:
            return True
        part, items = first_rows(*map(self.table.column, names)), count_distinct(item)
        filled = count_distinct(item, part) / (items * count_distinct(part))
        return items >= _FEWEST_ITEMS and filled >= _FILLED

    def _narrowed(self) -> "_Search | None":
        """Of a large table, all the rows of a few items. None if no column shows such items."""
        table = self.table
        if len(table) <= _LARGE:
            return self
        names = (name for name in self.free if _may_name_items(glance(table, name)))
        for ids in [table.ids] if table.ids is not None else map(table.column, islice(names, 3)):
            few = np.linspace(0, len(table) - 1, 50).astype(np.intp)
            if len(rows := rows_written_as(ids, few)) > 1.5 * len(few):
                truth = self.truth and self.truth.take(rows)
                own = (self.sources, self.reserved, self.sliced, truth, self.nested)
                return _Search(table.take(rows), *own)
        return None


def _may_name_items(cells: Sequence[str | None]) -> bool:
    return is_discrete(cells) and len(set(cells)) > len(cells) / 2


def _has(table: Table, name: object) -> bool:
    return isinstance(name, str) and name in table


@dataclass(frozen=True)
class Opening:
    """What a stream's first part shows, by which a later one is known for another system's."""

    constants: Mapping[str, str | None]
    """The value of each free column that has only one."""
    key: tuple[str, ...]
    ids: Sequence[str | None]

    @classmethod
    def of(cls, table: Table, schema: Schema) -> "Opening":
        cells = {name: set(glance(table, name)) for name in free_names(table, ())}
        key = tuple(name for name in schema.columns.get("id", ()) if name in table)
        rows = np.arange(min(len(table), _IDS_KEPT))
        ids = composite([table.sample(name, rows) for name in key]).texts() if key else []
        return cls({name: own.pop() for name, own in cells.items() if len(own) == 1}, key, ids)

    def stacked_under(self, table: Table) -> str | None:
        """The column that has another value here, where that means other systems."""
        for name, value in self.constants.items():
            if set(glance(table, name)) == {value}:
                continue
            if not self.key and meaning_of(name) == "system":
                return name
            ids = composite(list(map(table.column, self.key))) if self.key else None
            if ids is not None and is_among(ids, as_column(self.ids, "id")).any():
                return name
        return None
