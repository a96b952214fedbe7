"""Between a flat table, with a row for each judgment, box or token, and items with children.

Files and stores are flat. There, a row with nothing but an item's name says that it exists.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, listed, quoted
from goldbench.core.inputs import (
    Children,
    Column,
    Gold,
    Inputs,
    Predictions,
    refuse,
    refuse_missing,
)
from goldbench.core.objects import frozen
from goldbench.core.result import Finding
from goldbench.io.columns.convert import as_column

if TYPE_CHECKING:
    import polars as pl

_OF_ITEMS = ("weight", "group", "time")


@frozen(kw_only=True)
class Nesting:
    keys: tuple[str, ...]
    """The roles that may name an item. The first that the gold has counts."""
    scores_strays: bool
    """Whether an item that only a system names has nothing in it. Otherwise it is left out."""
    on_strays: Callable[[str, str, Sequence[str]], Finding]
    """From the key, the system and those items."""

    def key_of(self, gold: Gold) -> str:
        return next(role for role in self.keys if role in gold.columns)


def nested(inputs: Inputs, nesting: Nesting) -> Inputs:
    """The items are in the natural order of their ids."""
    gold, key = inputs.gold, nesting.key_of(inputs.gold)
    if not len(gold):
        raise InputError("The gold standard has no rows. Give at least one.")
    refuse_missing(gold.columns[key], key)
    named = {one.system: _Named(one, key) for one in inputs.systems if key in one.columns}
    strays = {system: own.strays(gold.columns[key]) for system, own in named.items()}
    if nesting.scores_strays and any(strays.values()):
        # An item that the gold lacks has no weight or group.
        for one in inputs.systems if gold.columns.keys() & _OF_ITEMS else ():
            refuse_strays(one.columns[key], gold.columns[key].keys().names, key)
        gold = with_empty_items(gold, key, sorted(set().union(*strays.values())))
    ids = gold.columns[key].keys()
    item, first = ids.codes.astype(np.intp), np.unique(ids.codes, return_index=True)[1]
    own = {role: gold.columns[role] for role in _OF_ITEMS if role in gold.columns}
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
    notes = (nesting.on_strays(key, system, names) for system, names in strays.items() if names)
    return replace(
        inputs,
        gold=replace(items, children=Children(key, item, _without(gold.columns, key, *own))),
        systems=tuple(
            Predictions(one.system, children=children)
            for one, children in zip(inputs.systems, systems, strict=True)
        ),
        findings=(*inputs.findings, *notes),
    )


def flat(inputs: Inputs) -> Inputs:
    if (children := inputs.gold.children) is None:
        return inputs
    ids = inputs.gold.columns["id"]
    spread = replace(inputs.gold, children=None).take(children.item)
    columns = {children.key: spread.columns["id"], **children.columns, **spread.columns}
    systems = (
        Predictions(one.system, {own.key: ids.take(own.item), **own.columns})
        for one in inputs.systems
        if (own := one.children)
    )
    return replace(inputs, gold=Gold(_without(columns, "id"), spread.by), systems=tuple(systems))


def in_file_order(inputs: Inputs, before: int = 0) -> Inputs:
    """As a stream meets the items. Those without ids are numbered on from the `before` others."""
    if (children := inputs.gold.children) is None:
        return inputs
    order = np.argsort(np.unique(children.item, return_index=True)[1])
    inputs = inputs.take(order) if (np.diff(order) < 0).any() else inputs
    if (ids := inputs.gold.columns["id"]).name or not before:
        return inputs
    columns = {**inputs.gold.columns, "id": as_column(ids.numbers().astype(np.int64) + before, "")}
    return replace(inputs, gold=replace(inputs.gold, columns=columns))


def with_empty_items(gold: Gold, key: str, names: Sequence[str]) -> Gold:
    """With a further row for each of these, which holds only its name."""
    own, count = gold.columns[key], len(names)
    ids = own.keys()
    every = np.concatenate([ids.codes, len(ids.names) + np.arange(count)])
    gold = gold.take(np.concatenate([np.arange(len(own)), np.full(count, -1)]))
    column = as_column([*ids.names, *names], own.name).take(every)
    return replace(gold, columns={**gold.columns, key: column})


def ids_of(column: Column, role: str) -> "pl.Series":
    """As text, of which millions never become Python strings."""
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

    def strays(self, gold: Column) -> list[str]:
        asked, known = self._runs["value"].unique(maintain_order=True), gold.keys().names
        strays: list[str] = asked.filter(~asked.is_in(known)).to_list()
        if strays and len(strays) == len(asked):
            raise InputError(
                f"{quoted(self._system.system)} has no {self._key} in common with the gold: it "
                f"has {listed(strays, 3)}, and the gold has {listed(known, 3)}.\nIds are text, so "
                "write them the same way in both, or check that the files go together."
            )
        return strays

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


def refuse_strays(column: Column, known: Sequence[str | None], key: str) -> None:
    ids, listing = column.keys(), set(known)
    stray = np.array([*(name not in listing for name in ids.names), False])[ids.codes]
    remedy = f"Check that both name each {key} alike: the gold has {listed(known, 3)}."
    refuse(column, stray, f"names the {key} {{}}, which the gold lacks", remedy)
