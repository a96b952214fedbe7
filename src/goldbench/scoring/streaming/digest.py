"""A fingerprint of a gold standard that does not depend on where its parts were cut.

A column's bytes are read as one huge number, modulo a prime (Karp and Rabin 1987). The residue of
two parts, one after the other, follows from theirs.
"""

import hashlib
from collections.abc import Mapping
from functools import cache
from itertools import accumulate
from typing import Self

import numpy as np
import polars as pl

from goldbench.core.arrays import Floats
from goldbench.core.inputs import Column, Gold, numbers_or_nan
from goldbench.core.labels import label_key
from goldbench.core.objects import frozen
from goldbench.tasks.base import Task

_PRIME = 2**128 - 15449
"""Half of it, rounded down, is prime too, so that no two places weigh the same."""
_LENGTH = 32
_BLOCK = 1 << 15


@frozen()
class Digest:
    columns: Mapping[str, tuple[int, int]]
    """The residue, and the number of bytes."""

    @classmethod
    def of(cls, gold: Gold, task: Task) -> Self:
        contents = {f"indicator {name}": _labels(one) for name, one in gold.indicators.items()}
        columns = gold.columns
        if (children := gold.children) is not None:
            contents["sizes"] = np.bincount(children.item).astype("<i8").tobytes()
            own = children.of(np.arange(len(gold))).columns
            columns = {**columns, **{role: own[role] for role in own.keys() - {"word"}}}
        for role, column in columns.items():
            if role in task.numeric or role == "weight":
                contents[role] = (numbers_or_nan(column) + 0.0).astype("<f8").tobytes()
            elif role not in ("id", "group"):
                contents[role] = _labels(column) if task.cells == "values" else _texts(column)
        return cls({k: (_residue(one), len(one)) for k, one in contents.items()})

    def __add__(self, other: Self) -> "Digest":
        def joined(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
            shifted = first[0] * pow(256, second[1], _PRIME)
            return (shifted + second[0]) % _PRIME, first[1] + second[1]

        return Digest({k: joined(one, other.columns[k]) for k, one in self.columns.items()})

    def __str__(self) -> str:
        return hashlib.sha256(repr(sorted(self.columns.items())).encode()).hexdigest()[:_LENGTH]


def _residue(content: bytes) -> int:
    """That of the bytes as one number. A matrix product does most of it, as exact float64 sums."""
    head = len(content) % _BLOCK
    blocks = np.frombuffer(content, ">u2", offset=head).reshape(-1, _BLOCK // 2)
    residue, shift = int.from_bytes(content[:head]), pow(256, _BLOCK, _PRIME)
    for block in blocks:
        limbs = (block.astype(np.float64) @ _powers()).tolist()
        residue = (
            residue * shift + sum(int(one) << 16 * at for at, one in enumerate(limbs))
        ) % _PRIME
    return residue % _PRIME


@cache
def _powers() -> Floats:
    """The residue of each two bytes' place in a block, in limbs of 16 bits."""
    places = accumulate(range(_BLOCK // 2 - 1), lambda one, _: (one << 16) % _PRIME, initial=1)
    limbs = np.frombuffer(b"".join(one.to_bytes(16, "little") for one in places), "<u2")
    return limbs.reshape(-1, 8)[::-1].astype(np.float64, order="F")


def _labels(column: Column) -> bytes:
    labels = column.labels()
    keys = (label_key(name).encode() for name in (*labels.names, ""))
    hashes = b"".join(hashlib.blake2b(key, digest_size=8).digest() for key in keys)
    return np.frombuffer(hashes, "<u8")[labels.codes].tobytes()


def _texts(column: Column) -> bytes:
    ended = pl.Series(column.texts(), dtype=pl.String).fill_null("") + "\0"
    return bytes(ended.str.join("").cast(pl.Binary).item())
