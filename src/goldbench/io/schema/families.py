"""A probability for each class, under whatever names a tool gave them. The values decide."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from goldbench.core.arrays import Bools, Floats
from goldbench.core.inputs import Column, numbers_or_nan, sample_rows
from goldbench.core.labels import label_key, label_name
from goldbench.io.names import folded, is_usual
from goldbench.io.schema.roles import ColumnResolver

_MOST_CLASSES = 1000
_MOST_COLUMNS = 50
_ROUNDING = 0.02
_COVERED = 0.75
_UNLIKELY = 10_000
"""Orders of a column's cells. Among fewer, the right one could come about by chance."""


def named_after_classes(
    resolver: ColumnResolver, truth: Column, labels: Column | None, stated: Sequence[Any] | None
) -> dict[str, Column]:
    """Columns such as `.pred_yes` or `p1` that sum to 1 and agree with the predicted labels.

    Failing those, columns numbered from 0 stand for the `stated` classes in order.
    """
    free = resolver.free_names()
    if len(free) < 2 or truth.kind in ("real", "list") or resolver.table is None:
        return {}
    rows = sample_rows(len(resolver.table), 500)
    gold = truth.labels()
    if not 2 <= len(gold.names) <= _MOST_CLASSES:
        return {}
    shares = np.bincount(gold.codes[rows] + 1, minlength=len(gold.names) + 1)[1:]
    classes = dict(zip(gold.names, shares / max(shares.sum(), 1), strict=True))
    called = labels and labels.take(rows)

    def fits(family: dict[str, str]) -> bool:
        columns = {label: resolver.given(name, name).take(rows) for label, name in family.items()}
        return _are_probabilities(columns) and (called is None or agree(columns, called))

    found = [
        own
        for choices in _families(free, classes)
        if (own := next(filter(fits, choices), None)) is not None
    ]
    if not found and stated is not None:
        numbered = {label_name(name): str(at) for at, name in enumerate(stated)}
        whole = len(numbered) == len(stated) and {*numbered.values()} <= {*free}
        found = [numbered] if whole and fits(numbered) else []
    return (
        {label: resolver.take(name) for label, name in found[0].items()} if len(found) == 1 else {}
    )


def _families(names: list[str], classes: dict[str, float]) -> Iterator[list[dict[str, str]]]:
    """For each pattern: the columns of these classes, then also those of classes not among them.

    `classes` gives each one's share of the gold. A few stray labels need no column.
    """
    families: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name in names:
        for label in classes:
            if (at := name.casefold().rfind(label.casefold())) >= 0:
                families[name[:at], name[at + len(label) :]][label] = name
    for (before, after), own in families.items():
        # Of labels that differ in case alone, the commonest has the column.
        owners = {own[label]: label for label in sorted(own, key=classes.__getitem__)}
        own = {label: name for label, name in own.items() if owners[name] == label}
        if len(own) > 1 and sum(classes[label] for label in own) >= _COVERED:
            others = {
                name.removeprefix(before).removesuffix(after): name
                for name in names
                if name.startswith(before) and name.endswith(after) and name not in own.values()
            }
            yield [own, others | own] if before and others else [own]


def labels_beside(
    resolver: ColumnResolver, probabilities: dict[str, Column], truth: Column
) -> Column | None:
    """The one column, of whatever name, that cuts two classes' probabilities at a threshold."""
    if len(probabilities) != 2:
        return None
    rows = sample_rows(len(resolver.table or ()), 500)
    columns = {label: column.take(rows) for label, column in probabilities.items()}

    def fits(name: str) -> bool:
        own = resolver.given(name, name).take(rows)
        if own.kind in ("real", "list") or own.missing() is not None:
            return False
        labels = own.labels()
        return (
            set(map(label_key, labels.names)) == set(map(label_key, columns))
            and math.comb(len(rows), int(labels.codes.sum())) > _UNLIKELY
            and agree(columns, own, slack=0)
        )

    # A column that is named as the truth is a copy of it.
    names = [
        n for n in resolver.free_names() if not is_usual(n) and folded(n) != folded(truth.name)
    ]
    fitting = list(filter(fits, names[:_MOST_COLUMNS]))
    return resolver.take(fitting[0]) if len(fitting) == 1 else None


def in_vectors(
    column: Column, truth: Column | None, classes: Sequence[Any] | None
) -> dict[str, Column]:
    """From cells such as `[0.1, 0.9]`, whose places are `classes` or else the gold's 0, 1, 2..."""
    rows, values = column.lists()
    width = len(rows) // max(len(column), 1)
    if width < 2 or (np.bincount(rows, minlength=len(column)) != width).any():
        return {}
    if classes is None:
        classes = [str(place) for place in range(width)]
        if (
            truth is None
            or truth.kind == "list"
            or not {*map(label_key, truth.labels().names)} <= {*classes}
        ):
            return {}
    if len(classes) != width:
        return {}
    return {
        label_name(name): values.take(np.arange(at, len(rows), width))
        for at, name in enumerate(classes)
    }


def holds_vectors(column: Column) -> bool:
    first = column.take(np.arange(min(len(column), 1))).texts()
    return bool(first) and (first[0] or "").startswith("[")


def _are_probabilities(columns: dict[str, Column]) -> bool:
    if any(column.kind not in ("real", "integer") for column in columns.values()):
        return False
    cells, _ = _whole_rows(columns)
    # Nothing but 0 and 1 is as likely to be the truth itself, one-hot.
    return bool(
        (cells % 1).any() and cells.min() >= 0 and np.abs(cells.sum(axis=1) - 1).max() <= _ROUNDING
    )


def agree(columns: dict[str, Column], labels: Column, slack: float = _ROUNDING) -> bool:
    """Whether these labels could have been chosen by these scores of each class."""
    cells, whole = _whole_rows(columns)
    called = np.array([label_key(text) for text in labels.texts()])[whole]
    own = np.array([label_key(name) for name in columns])
    if not len(cells):
        return False
    if len(own) > 2:
        chosen = np.where(own == called[:, None], cells, -np.inf).max(axis=1)
        return bool(np.mean(chosen == cells.max(axis=1)) > 0.95)
    # Of two classes, the threshold may be any.
    lead = (cells[:, 0] - cells[:, 1]) / 2
    first, other = lead[called == own[0]], lead[called != own[0]]
    return not (len(first) and len(other)) or bool(first.min() >= other.max() - slack)


def _whole_rows(columns: dict[str, Column]) -> tuple[Floats, Bools]:
    matrix = np.column_stack([numbers_or_nan(column) for column in columns.values()])
    whole = ~np.isnan(matrix.sum(axis=1))
    return matrix[whole], whole
