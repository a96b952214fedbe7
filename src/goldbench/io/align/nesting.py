"""Between a flat table, with a row for each judgment, box or token, and items with children.

Files and stores are flat. There, a row with nothing but an item's name says that it exists.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, listed, quoted
from goldbench.core.inputs import (
    Children,
    Column,
    Gold,
    Inputs,
    Predictions,
    refuse,
    refuse_missing,
)
from goldbench.core.result import Finding
from goldbench.io.align.join import LABELS_MISSING, unmatched_error
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import id_texts, is_among

if TYPE_CHECKING:
    import polars as pl

S = TypeVar("S", Gold, Predictions)


@dataclass(frozen=True, kw_only=True)
class Nesting:
    """A task's rules for grouping flat rows, such as judgments or boxes, under their items."""

    keys: tuple[str, ...]
    """The roles that may name an item. The first that the gold has counts."""
    scores_strays: bool
    """Whether an item that only a system names has nothing in it. Otherwise it is left out."""
    may_be_empty: tuple[str, ...] = ()
    """The keys of items in which a system can find nothing, so that it need not have rows."""
    of_items: tuple[str, ...] = ("weight", "count", "group", "time")
    """The roles whose column describes an item as a whole."""
    on_unmatched: Callable[[str, str, Sequence[str]], Finding]
    """From the key, the system and those items."""

    def key_of(self, gold: Gold) -> str:
        return next(role for role in self.keys if role in gold.columns)


def nested(inputs: Inputs, nesting: Nesting, missing: str = "error") -> Inputs:
    """Groups flat rows into items with children, in the natural order of the items' ids."""
    gold, key = inputs.gold, nesting.key_of(inputs.gold)
    if not len(gold):
        raise InputError("The gold standard has no rows. Give at least one.")
    refuse_missing(gold.columns[key], key)
    named = {one.system: _Named(one, key) for one in inputs.systems if key in one.columns}
    unmatched = {system: own.unmatched(gold.columns[key]) for system, own in named.items()}
    scored = nesting.scores_strays and missing == "error"
    if scored and any(unmatched.values()):
        # An item that the gold lacks has no weight or group.
        for one in inputs.systems if gold.columns.keys() & nesting.of_items else ():
            refuse_strays(one.columns[key], gold.columns[key])
        gold = with_empty_items(gold, key, as_column(sorted(set().union(*unmatched.values())), key))
    ids = gold.columns[key].keys()
    item, first = ids.codes.astype(np.intp), np.unique(ids.codes, return_index=True)[1]
    own = {role: gold.columns[role] for role in nesting.of_items if role in gold.columns}
    for column in (*own.values(), *gold.by.values()):
        codes = column.keys().codes
        refuse(
            column,
            codes != codes[first[item]],
            f"holds {{}}, unlike an earlier row of the same {key}",
            f"Slices, groups, times and weights apply to each {key} as a whole: give it one value.",
        )
    items = Gold({"id": gold.columns[key], **own}, gold.by).take(first)
    systems = (
        # Answers that name no item are for the gold's own rows, as tags are for tokens.
        named[one.system].children(ids.names)
        if one.system in named
        else Children(key, item, one.columns)
        for one in inputs.systems
    )
    on_unmatched = nesting.on_unmatched if scored or not nesting.scores_strays else _left_out
    notes = (on_unmatched(key, system, names) for system, names in unmatched.items() if names)
    return replace(
        inputs,
        gold=replace(items, children=Children(key, item, _without(gold.columns, key, *own))),
        systems=tuple(
            _answers(one.system, children, len(first), may_be_empty=key in nesting.may_be_empty)
            for one, children in zip(inputs.systems, systems, strict=True)
        ),
        findings=(*inputs.findings, *notes),
    )


def _left_out(key: str, system: str, ids: Sequence[str]) -> Finding:
    message = f"Left out: {counted(len(ids), key)} of {system} that the gold lacks."
    return LABELS_MISSING(message, evidence={"ids": list(ids[:100])})


def _answers(system: str, rows: Children, count: int, *, may_be_empty: bool) -> Predictions:
    """A system's predictions, from its rows grouped by item.

    A row with only an item's name is an empty answer where there can be one, or else none.
    """
    empty = np.ones(len(rows.item), bool)
    for column in rows.columns.values():
        if (gaps := column.missing()) is None:
            empty[:] = False
            break
        empty &= gaps
    answered = np.zeros(count, bool)
    answered[rows.item if may_be_empty else rows.item[~empty]] = True
    if may_be_empty and empty.any():
        filled = np.flatnonzero(~empty)
        rows = Children(rows.key, rows.item[filled], Gold(rows.columns).take(filled).columns)
    return Predictions(system, children=rows, absent=None if answered.all() else ~answered)


def flat(inputs: Inputs) -> Inputs:
    """Flattens items to a row for each child, as files and stores hold them. `nested` undoes it."""
    if (children := inputs.gold.children) is None:
        return inputs
    ids = inputs.gold.columns["id"]
    spread = replace(inputs.gold, children=None).take(children.item)
    columns = {children.key: spread.columns["id"], **children.columns, **spread.columns}

    def rows(system: Predictions, own: Children) -> Predictions:
        empty = np.bincount(own.item, minlength=len(ids)) == 0
        empty = empty if system.absent is None else empty & ~system.absent
        table = Predictions(system.system, {own.key: ids.take(own.item), **own.columns})
        return with_empty_items(table, own.key, ids.take(np.flatnonzero(empty)))

    systems = tuple(rows(one, one.children) for one in inputs.systems if one.children)
    return replace(inputs, gold=Gold(_without(columns, "id"), spread.by), systems=systems)


def in_file_order(inputs: Inputs, before: int = 0) -> Inputs:
    """The inputs with nested items in order of first appearance.

    Items without ids are numbered on from the `before` others that a stream has met.
    """
    if (children := inputs.gold.children) is None:
        return inputs
    order = np.argsort(np.unique(children.item, return_index=True)[1])
    inputs = inputs.take(order) if (np.diff(order) < 0).any() else inputs
    if (ids := inputs.gold.columns["id"]).name or not before:
        return inputs
    columns = {**inputs.gold.columns, "id": as_column(ids.numbers().astype(np.int64) + before, "")}
    return replace(inputs, gold=replace(inputs.gold, columns=columns))


def with_empty_items(side: S, key: str, names: Column) -> S:
    """The gold or predictions with a further row for each of `names`, holding only that name."""
    if not len(names):
        return side
    from goldbench.io.concat import end_to_end, joint_origin

    own = side.columns[key]
    texts = [as_column(id_texts(column), own.name) for column in (own, names)]
    longer = side.take(np.concatenate([np.arange(len(own)), np.full(len(names), -1)]))
    ids = end_to_end(texts, joint_origin(own, names))
    return replace(longer, columns={**longer.columns, key: ids}, absent=None)


def ids_of(column: Column, role: str) -> "pl.Series":
    """A column's ids as a Polars text series, so that millions never become Python strings."""
    import polars as pl

    ids = column.series()
    # As a number, "1,50" would be the same id as "1,5", and 7.0 would not be "7".
    respelled = ids.dtype.is_float() or ids.dtype.is_nested()
    ids = pl.Series(column.texts(), dtype=pl.String) if respelled else ids.cast(pl.String)
    if ids.has_nulls():
        refuse_missing(column, role)
    return ids


def _without(columns: Mapping[str, Column], *roles: str) -> dict[str, Column]:
    return {role: column for role, column in columns.items() if role not in roles}


class _Named:
    """A system's rows by the item that they name. An item's rows mostly lie together."""

    def __init__(self, system: Predictions, key: str) -> None:
        self._system, self._key = system, key
        self._runs = ids_of(system.columns[key], key).rle().struct.unnest()

    def unmatched(self, gold: Column) -> list[str]:
        asked, known = self._runs["value"].unique(maintain_order=True), gold.keys().names
        unmatched: list[str] = asked.filter(~asked.is_in(known)).to_list()
        if unmatched and len(unmatched) == len(asked):
            raise InputError(
                f"{quoted(self._system.system)} has no {self._key} in common with the gold: it "
                f"has {listed(unmatched, 3)}, and the gold has {listed(known, 3)}.\nIds are text, "
                "so "
                "write them the same way in both, or check that the files go together."
            )
        return unmatched

    def children(self, names: Sequence[str]) -> Children:
        import polars as pl

        numbers = pl.int_range(len(names), dtype=pl.Int32, eager=True)
        codes = self._runs["value"].replace_strict(
            pl.Series(names, dtype=pl.String), numbers, default=-1, return_dtype=pl.Int32
        )
        item: Ints = np.repeat(codes.to_numpy(), self._runs["len"].to_numpy())
        own = Predictions("", _without(self._system.columns, self._key))
        if (codes < 0).any():
            known = np.flatnonzero(item >= 0)
            own, item = own.take(known), item[known]
        return Children(self._key, item, own.columns)


def refuse_strays(ids: Column, known: Column) -> None:
    """Stops at rows whose item the gold does not list."""
    if fault := unmatched_error("the gold", ids, np.flatnonzero(~is_among(ids, known))):
        raise fault
