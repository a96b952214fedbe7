"""The items of several inputs, one after another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import polars as pl

from goldbench.core.arrays import Bools
from goldbench.core.errors import InputError, Place
from goldbench.core.inputs import Children, Column, Inputs, ItemTable, refuse
from goldbench.core.origins import IN_MEMORY, Origin
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import repeated_rows
from goldbench.io.columns.records import are_records
from goldbench.io.columns.verbatim import raw

S = TypeVar("S", bound=ItemTable)
_LASTING = ("indexes-differ",)


def concat(parts: Sequence[Inputs]) -> Inputs:
    """The cells are copied, so that the parts can be let go or written over."""
    first, sizes = parts[0], [len(part.gold) for part in parts]
    gold = joined([part.gold for part in parts], sizes)
    if gold.children is not None:
        ids = _distinct([part.gold.columns["id"] for part in parts], gold.children.key)
        gold = replace(gold, columns={**gold.columns, "id": ids})
    by_name = [{one.system: one for one in part.systems} for part in parts]
    if any(named.keys() != by_name[0].keys() for named in by_name):
        raise InputError("The batches differ in their systems. Pass the same ones every time.")
    systems = (joined([named[name] for named in by_name], sizes) for name in by_name[0])
    # Most findings on a few rows say nothing about the whole.
    lasting = {
        one.code: one
        for part in parts
        for one in part.findings
        if one.code in _LASTING or gold.children
    }
    findings = tuple(lasting.values())
    return replace(first, gold=gold, systems=tuple(systems), findings=findings, others=None)


def joined(sides: Sequence[S], sizes: Sequence[int]) -> S:
    """`sizes` are their numbers of items."""
    parts: dict[str, Any] = {
        part: _joined([side.parts()[part] for side in sides]) for part in sides[0].PARTS
    }
    if any(side.absent is not None for side in sides):
        pairs = zip(sides, sizes, strict=True)
        absent = [np.zeros(size, bool) if s.absent is None else s.absent for s, size in pairs]
        parts["absent"] = np.concatenate(absent)
    if (first := sides[0].children) is None:
        return replace(sides[0], **parts)
    starts = np.cumsum(sizes) - sizes
    # A batch in which nothing was found does not show which columns there are.
    filled = [
        (own, at)
        for s, at in zip(sides, starts, strict=True)
        if (own := s.children) and len(own.item)
    ]
    filled = filled or [(first, 0)]
    item = np.concatenate([own.item + start for own, start in filled])
    children = Children(first.key, item, _joined([own.columns for own, _ in filled]))
    return replace(sides[0], **parts, children=children)


def _joined(tables: Sequence[Mapping[str, Column]]) -> dict[str, Column]:
    if any(table.keys() != tables[0].keys() for table in tables):
        raise InputError("The batches differ in their columns. Pass the same ones every time.")
    return {role: end_to_end([table[role] for table in tables]) for role in tables[0]}


def end_to_end(columns: Sequence[Column], origin: Origin = IN_MEMORY) -> Column:
    """The cells of several columns, one after another."""
    frames = [column.series().to_frame("cell") for column in columns]
    if _differ_in_nesting(frames) and any(map(are_records, columns)):
        # Records are JSON text, but a batch of nothing but empty lists shows no record.
        frames = [raw(column).to_frame("cell") for column in columns]
    if _differ_in_nesting(frames):
        raise InputError(
            f"{columns[0].name} holds lists in some batches and single values in others. "
            "Give lists in all."
        )
    cells = pl.concat(frames, how="vertical_relaxed").to_series()
    return as_column(cells.gather(np.arange(len(cells))), columns[0].name, origin)


def _differ_in_nesting(frames: Sequence[pl.DataFrame]) -> bool:
    return len({frame.dtypes[0].is_nested() for frame in frames}) > 1


def _distinct(parts: Sequence[Column], key: str) -> Column:
    """Ids that only count each batch's items are counted on. Others must not come twice."""
    ids = end_to_end(parts)
    if not len(repeats := repeated_rows(ids)):
        return ids
    if all(
        not own.name
        or (
            own.kind == "integer"
            and own.numbers().min() in (0, 1)
            and (np.diff(own.numbers()) == 1).all()
        )
        for own in parts
    ):
        return as_column(np.arange(len(ids)) + int(ids.numbers()[0]), ids.name)
    remedy = f"Give all the rows of a {key} in one batch."
    refuse(ids, np.isin(np.arange(len(ids)), repeats), "holds {} in a second batch", remedy)
    return ids


def filled_from(first: Column, other: Column, rows: Bools) -> Column:
    """The first column, with the other's cells in these rows. Each cell still knows its line."""
    both = end_to_end([first, other], joint_origin(first, other))
    return both.take(np.arange(len(rows)) + rows * len(rows))


def joint_origin(first: Column, other: Column) -> Origin:
    """That of the two columns end to end."""
    return _Joint(first.origin.label, is_json=first.origin.is_json, parts=(first, other))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Joint(Origin):
    parts: tuple[Column, Column]

    def place(self, name: str | None, row: int) -> Place:
        (first, other), row = self.parts, super().place(name, row).line or 0
        return first.place(row) if row < len(first) else other.place(row - len(first))
