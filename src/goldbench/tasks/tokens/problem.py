"""Items whose tokens are labelled and checked, and what is shown beside their estimates."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Gold
from goldbench.core.labels import label_key
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import Finding, Listing
from goldbench.core.tally import Tally
from goldbench.inference.resampling.units import Units
from goldbench.tasks.base import children_of, weights_of
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.chance import Answered
from goldbench.tasks.classes import stated_positive, usual_positive
from goldbench.tasks.classification.tables import confusion
from goldbench.tasks.confusion import Confusion, of_one_class
from goldbench.tasks.options import POSITIVE
from goldbench.tasks.problem import COMPOUND, Details, Problem, Sampling
from goldbench.tasks.rates import undefined_classes
from goldbench.tasks.tokens.cells import Cells, Tokens
from goldbench.tasks.tokens.labels import Coding, Labelled

ITEMS_EMPTY = FindingType("items-empty", "info", "Items with nothing to score were left out.")

MOST_PASSED = 200_000_000
"""How many tokens a user's own function can be given."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TokenProblem(Problem[Tokens]):
    """Base of the problems with a label for each token or pixel: tagging and segmentation."""

    NOUN: ClassVar[str]
    CATALOGUE: ClassVar[Catalogue]
    DEFAULTS: ClassVar[tuple[str, ...]]
    sampling: Sampling = COMPOUND

    @classmethod
    def of(
        cls,
        items: Gold,
        gold: Labelled,
        systems: Mapping[str, Labelled],
        options: Options,
        gaps: int,
    ) -> Self:
        """An item with no token that counts is left out, so that it is no unit."""
        coding, unit = Coding(gold, options, cls.NOUN, gaps), children_of(items).key
        book, in_gold = coding.book, list(coding.book.names)
        cells = {name: coding.cells(name, side) for name, side in systems.items()}
        if options[POSITIVE] is not None:
            positive: int | None = stated_positive(book, options[POSITIVE], len(in_gold))
        else:
            positive = usual_positive(book, in_gold) if len(in_gold) == 2 else None
        findings = [*coding.findings, *book.findings]
        kept = np.flatnonzero(np.bincount(gold.item[coding.counted(gold)], minlength=len(items)))
        if empty := len(items) - len(kept):
            names = items.columns["id"].take(np.setdiff1d(np.arange(len(items)), kept)).texts()
            message = (
                f"Left out: {counted(empty, unit)} with nothing to score ({listed(names, 3)})."
            )
            findings.append(ITEMS_EMPTY(message))
        items, classes = replace(items, children=None).take(kept), tuple(book.names)
        return cls(
            systems={
                name: Tokens(
                    items=kept,
                    weights=weights_of(items),
                    cells=own.merged(len(classes)),
                    as_read=own,
                    classes=classes,
                )
                for name, own in cells.items()
            },
            items=items,
            unit=unit,
            defaults=cls.DEFAULTS,
            classes=classes,
            positive=None if positive is None else classes[positive],
            findings=findings,
        )

    def examples(self) -> Mapping[Hashable, int]:
        found: dict[Hashable, int] = {}
        for system, rows in self.systems.items():
            cells = rows.cells.of(rows.items)
            for side, labels in ((None, cells.truth), (system, cells.predicted)):
                for code, at in zip(*np.unique(labels, return_index=True), strict=True):
                    found[side, self.classes[code] if code >= 0 else None] = int(cells.item[at])
        return found

    def fit(self, metric: Metric) -> Metric:
        if metric.per_class and self.positive is not None:
            return of_one_class(metric, self.classes.index(self.positive))
        return metric

    def by_class(self, metric: Metric) -> Metric | None:
        """With two classes, the positive one says it all."""
        twin = self.CATALOGUE.find(metric.name) if len(self.classes) > 2 else None
        return twin if twin and twin.per_class and not metric.per_class else None

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        if not options.intervals:
            return Details()
        cells = [
            cell | {"count": int(cell["count"])} if rows.weights is None else cell
            for system, rows in self.systems.items()
            for cell in confusion(system, rows.classified()[1])
        ]
        table = Listing(f"Confusion matrix of {self.NOUN}s", cells, kind="confusion")
        return Details(tables={"confusion": table})

    def remarks(self, system: str, total: Tally, metrics: Sequence[Metric]) -> list[Finding]:
        averaged = any(metric.class_average for metric in metrics)
        return (
            undefined_classes(system, total, metrics)
            if averaged and isinstance(total, Confusion)
            else []
        )

    def losses(self, rows: Tokens) -> Floats:
        wrong = rows.cells.of(rows.items).wrong()
        return np.bincount(wrong.item, wrong.count, len(rows)).astype(np.float64)

    def pairs(self, rows: Tokens) -> Answered:
        cells = rows.cells.of(rows.items)
        return Answered(cells.truth, cells.predicted, self.classes, cells.count.astype(np.float64))

    def describe(self, rows: Tokens, items: Ints) -> Mapping[str, Sequence[Any]]:
        cells, names = rows.cells.of(rows.items[items]), [*self.classes, "(none)"]
        wrong = cells.wrong()
        wrong = wrong.take(np.argsort(-wrong.count, kind="stable"))
        top = wrong.take(np.unique(wrong.item, return_index=True)[1])
        errors = {
            int(item): f"{names[truth]} → {names[said]} ({count:,})"
            for item, truth, said, count in zip(
                top.item, top.truth, top.predicted, top.count, strict=True
            )
        }
        sizes = np.bincount(cells.item, cells.count, len(items)).astype(np.int64)
        return {
            f"{self.NOUN}s": sizes.tolist(),
            "commonest error": [errors.get(item, "") for item in range(len(items))],
        }

    def arguments(self, rows: Tokens, needs: str) -> tuple[Any, Any]:
        """For each item, a flat array of the labels that count."""
        if needs != "labels":
            raise InputError('There are no scores here. Declare your metric with needs="labels".')
        cells = rows.as_read.of(rows.items)
        if cells.count.sum() > MOST_PASSED:
            raise InputError(
                f"A function of labels can be given at most {MOST_PASSED:,} {self.NOUN}s. Write "
                'it as a function of counts, with gb.metric(f, form="tally").'
            )
        values = self._class_values()
        return _by_item(values[cells.truth], cells), _by_item(values[cells.predicted], cells)

    def _class_values(self) -> Any:
        """As numbers if all are whole numbers, or else as text; last, no class."""
        try:
            numbers = [int(label_key(name)) for name in self.classes]
            return np.array([*numbers, min(0, *numbers) - 1], dtype=np.int32)
        except (ValueError, OverflowError):
            return np.array([*self.classes, ""])


def _by_item(labels: Any, cells: Cells) -> Any:
    ends = np.cumsum(np.bincount(cells.item, cells.count)).astype(np.intp)
    return np.fromiter(np.split(labels.repeat(cells.count), ends[:-1]), object, len(ends))
