"""A digest of the gold's answers in the order read, cheap enough to go with every result."""

import hashlib
import json

import numpy as np

from goldbench.core.inputs import Gold
from goldbench.tasks.task import Task

_LENGTH = 32


def fingerprint(gold: Gold, task: Task) -> str:
    digest = hashlib.sha256()
    for role, column in sorted({**gold.indicators, **gold.columns}.items()):
        if role in ("id", "group"):
            continue
        if column.kind == "list":
            rows, column = column.lists()
            digest.update(rows.astype("<i8").data)
        if (column.kind == "real" and not task.aligned) or role in {"weight", *task.numeric}:
            digest.update(np.ascontiguousarray(column.numbers(), "<f8").data)
            continue
        labels = column.labels()
        digest.update(json.dumps([role, labels.names]).encode())
        digest.update(labels.codes.astype("<i1" if len(labels.names) < 128 else "<i4").data)
    return digest.hexdigest()[:_LENGTH]
