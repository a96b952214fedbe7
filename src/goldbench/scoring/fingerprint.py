"""Digests of the data in the order read, cheap enough to go with every result."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from goldbench.core.inputs import Gold, Inputs
from goldbench.core.result import Result
from goldbench.core.roles import COMMON
from goldbench.io.align.nesting import flat
from goldbench.tasks.base import Task

if TYPE_CHECKING:
    import polars as pl

_LENGTH = 32


def fingerprint(gold: Gold, task: Task) -> str:
    digest, gold = hashlib.sha256(), flat(Inputs(gold, ())).gold
    for role, column in sorted({**gold.indicators, **gold.columns}.items()):
        if role in ("id", "group", "time"):
            continue
        if column.kind == "list":
            rows, column = column.lists()
            digest.update(rows.astype("<i8").data)
        if (column.kind == "real" and task.format) or role in task.numeric & COMMON.keys():
            digest.update(np.ascontiguousarray(column.numbers(), "<f8").data)
            continue
        if task.format:
            # Ids of documents are mostly distinct, and slow to turn into labels.
            digest.update(column.series().cast(str).to_frame(role).write_csv().encode())
            continue
        labels = column.labels()
        digest.update(json.dumps([role, labels.names]).encode())
        digest.update(labels.codes.astype("<i1" if len(labels.names) < 128 else "<i4").data)
    return digest.hexdigest()[:_LENGTH]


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
