"""The fingerprint of a gold standard: the same in memory, in a stream and in the store.

It follows what cells mean, not how a file spelled them. Items with ids count in any order, since
their hashes are summed. Without ids, the hash of the item at place i is first multiplied by STEP^i.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Self

import numpy as np

from goldbench.core.arrays import occurrences
from goldbench.core.inputs import Column, Gold, ItemTable, Predictions, is_numbering
from goldbench.core.result import Result
from goldbench.core.roles import role_of
from goldbench.io.align.questions import whole_digests
from goldbench.io.columns.hashing import (
    STEP,
    Hasher,
    Hashes,
    hash_names,
    hasher,
    mixed,
    name_hasher,
    summed,
)
from goldbench.tasks.base import Task
from goldbench.tasks.registry import INCIDENTAL_ROLES

if TYPE_CHECKING:
    import polars as pl

_LENGTH = 32
_BLOCK = 1 << 15
_MODULUS = 1 << 64
# These say how to look at a gold standard, or how to show it, and not what it is.
_UNCOUNTED = INCIDENTAL_ROLES | {"id", "word"}


@dataclass(frozen=True)
class Fingerprint:
    """Of some items. That of two parts, one after the other, is the sum of theirs."""

    total: int
    places: int
    """How many items it has that are known by their place alone."""

    @classmethod
    def of(cls, gold: Gold, task: Task) -> Self:
        parts = hashers(gold, task)
        if not task.has_gold and (question := gold.columns.get("question")):
            # With no right answers, only what was asked tells one set of items from another.
            parts["question"] = whole_digests(question).__getitem__
        return cls._summed(parts, gold)

    @classmethod
    def of_answers(cls, system: Predictions, gold: Gold, task: Task) -> Self:
        """Equal for systems that give the same answers to these items."""
        if (repeats := system.repeats) is None:
            return cls._summed(hashers(system, task, len(gold)), gold)
        parts = hashers(repeats.answers, task, len(repeats.item))
        parts |= {role: hasher(column) for role, column in repeats.columns.items()}
        each = summed(_combined(parts, slice(None)), repeats.item, len(gold))
        return cls._summed({"answers": each.__getitem__}, gold)

    @classmethod
    def _summed(cls, parts: Mapping[str, Hasher], gold: Gold) -> Self:
        ids, count, total = gold.columns.get("id"), len(gold), 0
        names = None if ids is None or is_numbering(ids) else name_hasher(ids)
        for start in range(0, count, _BLOCK):
            block = slice(start, start + _BLOCK)
            items = (
                _combined(parts, block) if parts else np.ones(min(count - start, _BLOCK), np.uint64)
            )
            if names is None:
                total += int(items @ _powers()[: len(items)]) * pow(int(STEP), start, _MODULUS)
            else:
                # An item with nothing in it may be there only because a system named it.
                total += int(mixed(items ^ names(block)).sum(where=items > 0))
        return cls(total % _MODULUS, count if names is None else 0)

    def __add__(self, other: Self) -> "Fingerprint":
        shifted = other.total * pow(int(STEP), self.places, _MODULUS)
        return Fingerprint((self.total + shifted) % _MODULUS, self.places + other.places)

    def __str__(self) -> str:
        return hashlib.sha256(f"{self.total} {self.places}".encode()).hexdigest()[:_LENGTH]


def counted_columns(side: ItemTable) -> dict[str, Column]:
    """The columns that make a gold standard, or a system's answers, what it is."""
    return {
        key if part == "columns" else f"{part} {key}": column
        for part, own in side.parts().items()
        for key, column in own.items()
        if part != "by" and (part != "columns" or role_of(key) not in _UNCOUNTED)
    }


def hashers(side: ItemTable, task: Task, count: int | None = None) -> dict[str, Hasher]:
    """For each of its `counted_columns`, and for all its children, a hash of each item's."""
    parts = {
        role: name_hasher(one) if task.cells == "texts" and one.kind != "list" else hasher(one)
        for role, one in counted_columns(side).items()
    }
    if (children := side.children) is None or task.children is None:
        return parts
    columns = counted_columns(Gold(children.columns))
    each = _combined({role: hasher(column) for role, column in columns.items()}, slice(None))
    if children.key in task.children.nesting.may_be_empty:
        gaps = [own for column in columns.values() if (own := column.missing()) is not None]
        if len(gaps) == len(columns):
            each[np.all(gaps, axis=0)] = 0
    else:
        # Children that are always there, as tokens are, have an order.
        each = mixed(each + occurrences(children.item).astype(np.uint64))
    sums = summed(each, children.item, len(side) if isinstance(side, Gold) else count or 0)
    return parts | {"content": sums.__getitem__}


def _combined(parts: Mapping[str, Hasher], block: slice) -> Hashes:
    """0 only where every part is."""
    salts = hash_names(list(parts)) | np.uint64(1)
    total = sum(hashed(block) * salt for hashed, salt in zip(parts.values(), salts, strict=True))
    total = np.asarray(total, np.uint64)
    return total if len(parts) == 1 else np.where(total == 0, total, mixed(total))


@cache
def _powers() -> Hashes:
    return np.cumprod(np.append(np.uint64(1), np.full(_BLOCK - 1, STEP)), dtype=np.uint64)


def fingerprinted(result: Result, columns: Iterable["pl.Series"]) -> Result:
    """For a result that comes from a whole table, not from a gold standard."""
    digest = hashlib.sha256()
    for column in columns:
        digest.update(json.dumps(column.name).encode())
        if column.dtype.is_numeric():
            digest.update(np.ascontiguousarray(column.to_numpy(), "<f8").data)
        else:
            digest.update(column.to_frame().write_ndjson().encode())
    prints = {"data": digest.hexdigest()[:_LENGTH]}
    return replace(result, about={**result.about, "fingerprints": prints})
