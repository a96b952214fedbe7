"""Families of columns: one for each class, label or quantile, under whatever names a tool chose."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from goldbench.core.arrays import Bools, Floats
from goldbench.core.errors import InputError, keyword, listed
from goldbench.core.inputs import Column, Gold, Predictions, numbers_or_nan, sample_rows
from goldbench.core.labels import label_key, label_name
from goldbench.core.roles import PREDICTION, TRUTH, Role
from goldbench.io.align.agreement import differing
from goldbench.io.names import folded, is_key_like, is_usual
from goldbench.io.schema.roles import ColumnResolver, by_class
from goldbench.io.table import Table

_FEWEST_COPIED = 10
_MOST_CLASSES = 1000
_MOST_COLUMNS = 50
_QUANTILE = re.compile(
    r"(?:(?P<owner>.+?)[-_. ])??(?:"
    r"(?P<side>lo|hi|lower|upper)[-_. ]?(?P<width>\d+(?:\.\d+)?)%?"
    r"|(?:q|ql|p|quantile|percentile)[-_ ]?(?P<level>\d*\.?\d+)"
    r"|(?P<share>0\.\d+)|(?P<percent>\d+(?:\.\d+)?)%|(?P<median>median))",
    re.IGNORECASE,
)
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


def for_classes(names: Sequence[str], truth: Column) -> dict[str, str]:
    """Columns that the user named, by the class that each is named after. Empty if one is not."""
    classes = dict.fromkeys(truth.labels().names[:_MOST_CLASSES], 1.0)
    whole = (own for choices in _families(list(names), classes) for own in choices)
    return next((own for own in whole if len(own) == len(names)), {})


def by_label(names: Sequence[str], labels: Collection[str]) -> list[str]:
    """Columns that the user named, in the order of the labels: by their names, or else as given."""
    family = next(_whole_families(names, labels), None)
    return list(names) if family is None else [family[label] for label in labels]


def column_for_each_label(
    resolver: ColumnResolver, answering: Sequence[Table]
) -> dict[str, Column]:
    """A gold of 0 and 1 in columns such as `spam` and `rude`, or `true_spam` and `true_rude`.

    Bare names count only where the predictions have a column for each of them too.
    """
    table = resolver.table
    if table is None:
        return {}
    rows = sample_rows(len(table), 200)
    ticks = [n for n in resolver.free_names()[:_MOST_CLASSES] if _are_ticks(table.sample(n, rows))]
    family = _with_affix(ticks, TRUTH)
    if len(family) < 2 and answering:
        theirs = answering[0].names
        if answering[0] is table:
            theirs = tuple(n for n in theirs if n not in ticks or _with_affix([n], PREDICTION))
            ticks = [name for name in ticks if name not in theirs]
        labels = [label for label in ticks if any(label in name for name in theirs)]
        whole = next(_whole_families(theirs, labels), None)
        # Features that both tables carry are 0 and 1 too, but leave other columns over.
        others = (name for name in resolver.free_names() if name not in labels)
        spare = answering[0] is not table and any(_are_numbers(table, n) for n in others)
        family = {} if whole is None or spare else {label: label for label in labels}
    return (
        by_class([(k, resolver.take(name)) for k, name in family.items()], "truth")
        if len(family) > 1
        else {}
    )


def answers_for_each_label(
    resolver: ColumnResolver, labels: Collection[str]
) -> tuple[dict[str, Column], dict[str, Column]]:
    """The one family of 0 and 1 for these labels, and the one of probabilities. Either may lack."""
    families = [
        {label: resolver.given(name, name) for label, name in own.items()}
        for own in _whole_families(resolver.free_names(), labels)
    ]
    graded = [own for own in families if any(one.kind == "real" for one in own.values())]
    ticked = [own for own in families if own not in graded]
    found = [own[0] if len(own) == 1 else {} for own in (ticked, graded)]
    for column in (column for own in found for column in own.values()):
        resolver.take(column.name)
    return found[0], found[1]


def quantile_level(name: str) -> tuple[str, float] | None:
    """The owner and the level of a column such as `0.9`, `q90`, `ETS-hi-80` or `sales_p10`."""
    if (mark := _QUANTILE.fullmatch(name)) is None:
        return None
    if mark["side"]:
        level = 0.5 + float(mark["width"]) / 200 * (-1 if mark["side"][0] in "lL" else 1)
    elif mark["median"]:
        level = 0.5
    else:
        digits = mark["level"] or mark["share"] or mark["percent"]
        is_share = digits.startswith(("0.", ".")) and not mark["percent"]
        level = float(digits) / (1 if is_share else 100)
    return (mark["owner"] or "", round(level, 9)) if 0 < level < 1 else None


def _whole_families(names: Sequence[str], labels: Collection[str]) -> Iterator[dict[str, str]]:
    """Each pattern under which every label has a column."""
    families = _families(list(names), dict.fromkeys(labels, 1.0))
    return (own for own, *_ in families if len(own) == len(labels))


def _with_affix(names: Sequence[str], role: Role) -> dict[str, str]:
    """The most columns that have one usual name of the role before or after their key, by key."""
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for affix in (name for tier in role.usual[:2] for name in tier):
        pattern = re.compile(rf"{re.escape(affix)}[_. ](.+)|(.+)[_. ]{re.escape(affix)}", re.I)
        for found in filter(None, map(pattern.fullmatch, names)):
            families[affix][found[1] or found[2]] = found[0]
    return max(families.values(), key=len, default={})


def _are_numbers(table: Table, name: str) -> bool:
    cell = table.first_cell(name)
    return label_key(cell).lstrip("-").replace(".", "").isdecimal() and not is_key_like(name)


def refuse_copied_labels(gold: Gold, system: Predictions) -> None:
    """Stops where some of the labels that were found unasked are copies, as features would be."""
    copied = []
    for label, column in gold.indicators.items():
        own = system.indicators.get(label)
        if own is not None and own.name == column.name and not differing(column, own).any():
            codes = column.labels().codes
            if np.bincount(codes[codes >= 0], minlength=2).min() >= _FEWEST_COPIED:
                copied.append(label)
    if 0 < len(copied) < len(gold.indicators):
        raise InputError(
            f"The gold and {system.system} have the very same {listed(copied)}, which may be "
            f"features and no labels.\nName the column of truth with {keyword('truth')}, or repeat "
            "that for each label."
        )


def _are_ticks(column: Column) -> bool:
    cells = {label_key(text) for text in column.texts() if text is not None}
    return bool(cells) and cells <= {"0", "1"}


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
