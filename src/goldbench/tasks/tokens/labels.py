"""Which tokens count, which classes they have, and what looks wrong with their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, NoRowsError, counted, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.labels import MISSING, Labels, label_key
from goldbench.core.options import Option, Options
from goldbench.core.result import Finding
from goldbench.tasks.classes import ClassBook, check_class_count
from goldbench.tasks.options import NA, label_list
from goldbench.tasks.tokens.cells import Cells

LABELS_DIFFER = FindingType(
    "labels-differ",
    "warning",
    "A system and the gold seem to write one class in two ways.",
    "Write each class alike in both.",
)
LABELS_IGNORED = FindingType(
    "labels-ignored", "info", "Tokens or pixels with an ignored label were left out."
)
IGNORED_LABEL_ABSENT = FindingType(
    "ignored-label-absent", "warning", "The label to ignore is not in the gold."
)

_BINARY = ({"0", "1"}, {"0", "255"})


IGNORE = Option[list[str]](
    "ignore", list[str], "Tagging, segmentation: a gold label to leave out.", label_list
)


def ignored_labels(options: Options) -> list[str]:
    """A token whose gold label means missing is left out, as one that is ignored."""
    return [*(options[IGNORE] or ()), *(options[NA] or ())]


@dataclass(frozen=True, eq=False)
class Labelled:
    """Runs of `count` tokens that are alike. The gold's own have no `prediction`."""

    item: Ints
    count: Ints
    truth: Labels
    prediction: Labels | None = None


class Coding:
    """Gives the classes their codes. Only a token that counts can make a class."""

    def __init__(self, gold: Labelled, options: Options, noun: str, gaps: int) -> None:
        """`gaps` counts the items that lost tokens to a missing cell."""
        ignore = ignored_labels(options)
        self._ignored, self._noun = set(map(label_key, ignore)), noun
        sizes = _sizes(gold.truth, gold.count)
        self._gold = [name for name in sizes if label_key(name) not in self._ignored]
        if not self._gold:
            raise NoRowsError(
                f"The gold has no {noun} left to score. Check it, and {keyword('ignore')}.", gaps
            )
        check_class_count(len(self._gold), "the gold")
        self.book = ClassBook(list(self._gold))
        self.findings = self._on_ignored(sizes, ignore)
        if options[NA] != []:
            self._refuse_padding(sizes)

    def counted(self, side: Labelled) -> Ints:
        """The positions of the runs that count."""
        return np.flatnonzero(self._truth(side) != MISSING)

    def cells(self, system: str, side: Labelled) -> Cells:
        assert side.prediction is not None
        at = self.counted(side)
        at = at[np.argsort(side.item[at], kind="stable")]
        said = side.prediction.take(at)
        used = list(_sizes(said, side.count[at]))
        names = [name for name in used if label_key(name) not in self._ignored]
        check_class_count(len({*self.book.names, *names}), system)
        codes = dict(zip(names, self.book.codes(names, system), strict=True))
        self.findings += self._on_other_labels(system, used, codes)
        predicted = said.recoded([codes.get(name, MISSING) for name in said.names])
        truth = self._truth(side)[at]
        return Cells(
            side.item[at], truth.astype(np.intp), predicted.astype(np.intp), side.count[at]
        )

    def _truth(self, side: Labelled) -> Ints:
        codes = {label_key(name): code for code, name in enumerate(self._gold)}
        return side.truth.recoded([codes.get(label_key(n), MISSING) for n in side.truth.names])

    def _on_ignored(self, sizes: Mapping[str, int], ignore: Sequence[str]) -> list[Finding]:
        found = {name: size for name, size in sizes.items() if label_key(name) in self._ignored}
        findings = []
        if left := sum(found.values()):
            message = (
                f"Left out: {counted(left, self._noun)} of {sum(sizes.values()):,}, where the gold "
                f"has {listed(list(found))}."
            )
            findings.append(LABELS_IGNORED(message, evidence=found))
        for name in ignore:
            if label_key(name) not in map(label_key, found):
                # A test set may well have no void, but a near miss is more likely a typo.
                near = [own for own in self._gold if own.casefold() == name.casefold()]
                message = f"The gold has no label {quoted(name)}, so none was left out."
                remedy = (
                    f"For its {listed(near)}, pass {keyword('ignore', near[0])}." if near else None
                )
                findings.append(
                    IGNORED_LABEL_ABSENT(message, remedy, severity="warning" if near else "info")
                )
        return findings

    def _refuse_padding(self, sizes: Mapping[str, int]) -> None:
        """255 is a class among 254 others, and the foreground of a black and white mask."""
        gold = set(self._gold)
        is_class = "254" in gold or "256" in gold or gold <= _BINARY[1]
        if padding := [name for name in ("-100", *["255"] * (not is_class)) if name in gold]:
            count = counted(sum(sizes[name] for name in padding), self._noun)
            raise InputError(
                f"The gold has {' or '.join(padding)} on {count}, which usually marks padding or "
                f"void.\nPass {keyword('na', padding)} or {keyword('ignore', padding)} to leave "
                f"them out, or {keyword('na', False)} if it is a class."
            )

    def _on_other_labels(
        self, system: str, used: Sequence[str], codes: Mapping[str, int]
    ) -> list[Finding]:
        ours, theirs = set(map(label_key, self._gold)), set(map(label_key, used))
        rescaled = ours != theirs and ours in _BINARY and theirs in _BINARY
        disjoint = bool(codes) and min(codes.values()) >= len(self._gold) > 1
        if not (rescaled or disjoint):
            return []
        message = (
            f"{system} has the labels {listed(used)} and the gold has {listed(self._gold)}, so "
            "they seem to write one class in two ways, which counts as wrong."
        )
        return [LABELS_DIFFER(message)]


def _sizes(labels: Labels, count: Ints) -> dict[str, int]:
    """Of the labels that occur."""
    sizes = np.bincount(labels.codes.astype(np.intp) + 1, count, len(labels.names) + 1)[1:]
    return {name: int(size) for name, size in zip(labels.names, sizes, strict=True) if size}
