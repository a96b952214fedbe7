"""Tags such as `B-PER`, one for each token, read as spans."""

import re
from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Bools, Ints
from goldbench.core.errors import keyword
from goldbench.core.inputs import Column, refuse
from goldbench.tasks.classes import ClassBook, check_class_count
from goldbench.tasks.spans.matching import Spans

ONLY_TYPE = "span"
TAG = re.compile(r"O|([BIESLUM])(?:[-_](.+))?")
_OUTSIDE, _BEGIN, _INSIDE, _END, _SINGLE, _NO_TAG = range(6)
_PARTS = {"B": _BEGIN, "I": _INSIDE, "M": _INSIDE, "E": _END, "L": _END, "S": _SINGLE, "U": _SINGLE}


@dataclass(frozen=True, eq=False)
class Sentences:
    """Tokens in order of their sentence, and within it in the order of their rows."""

    rows: Ints
    item: Ints
    position: Ints

    @classmethod
    def of(cls, item: Ints) -> "Sentences":
        rows = np.argsort(item, kind="stable")
        ordered = item[rows]
        return cls(rows, ordered, np.arange(len(rows)) - np.searchsorted(ordered, ordered))


@dataclass(frozen=True, eq=False)
class Tags:
    sentences: Sentences
    part: Ints
    label: Ints

    def agree(self, other: "Tags") -> Bools:
        return np.asarray((self.part == other.part) & (self.label == other.label))

    def spans(self, *, strict: bool) -> tuple[Spans, int]:
        """The spans, and how many runs of tags open with `I-`. Strictly, those are no spans."""
        part, position = self.part, self.sentences.position
        inside = part != _OUTSIDE
        goes_on = np.isin(part, (_INSIDE, _END)) & (position > 0)
        goes_on[1:] &= np.isin(part[:-1], (_BEGIN, _INSIDE)) & (self.label[1:] == self.label[:-1])
        first = np.flatnonzero(inside & ~goes_on)
        last = np.flatnonzero(inside & ~np.append(goes_on[1:], False))
        stray = part[first] == _INSIDE
        if strict:
            first, last = first[~stray], last[~stray]
        item, label = self.sentences.item[first], self.label[first]
        spans = Spans(item=item, label=label, start=position[first], end=position[last] + 1)
        return spans, int(stray.sum())


def types_in(column: Column) -> list[str]:
    """The sorted entity types that a column's tags name, such as PER for `B-PER`."""
    names = column.keys().names
    check_class_count(len(names) // len(_PARTS), column.name)
    tags = [TAG.fullmatch(name) for name in names]
    return sorted({tag[2] or ONLY_TYPE for tag in tags if tag and tag[1]})


def tags_of(
    column: Column,
    sentences: Sentences,
    book: ClassBook,
    system: str,
    *,
    strict: bool,
    absent: Bools | None = None,
) -> Tags:
    """Checks and decodes a column of BIO-style tags.

    An `absent` token is in no span, and its tag is wrong whatever the gold's.
    """
    gaps = column.missing()
    gaps = gaps if gaps is None or absent is None else gaps & ~absent
    refuse(column, gaps, "has no tag", "Give O to a token that is in no span.")
    keys = column.keys()
    tags = [TAG.fullmatch(name) for name in keys.names]
    parts = [_PARTS.get(tag[1], _OUTSIDE) if tag else _NO_TAG for tag in tags]
    part = np.array([*parts, _OUTSIDE], dtype=np.int8)[keys.codes]
    remedy = "Give O, or a prefix and a type such as B-PER and I-PER, in place of numbers or types."
    refuse(column, part == _NO_TAG, "holds {}, which is not a tag", remedy)
    if strict:
        refuse(
            column,
            part > _INSIDE,
            "holds {}, which is not an IOB2 tag",
            f"Leave out {keyword('scheme')}.",
        )
    types = types_in(column)
    codes = dict(zip(types, book.codes(types, system), strict=True))
    check_class_count(len(book.names), column.name)
    labels = [codes[tag[2] or ONLY_TYPE] if tag and tag[1] else -1 for tag in tags]
    return Tags(
        sentences, part[sentences.rows], np.array([*labels, -2])[keys.codes[sentences.rows]]
    )
