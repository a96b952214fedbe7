"""What is shown beside the estimates of any task that finds annotations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import Finding, Listing
from goldbench.inference.resampling.samples import tally_rows
from goldbench.inference.resampling.units import Units
from goldbench.tasks.annotations.outcomes import Annotations, ByClass, Matched
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.chance import Answered
from goldbench.tasks.confusion import FN, FP, TP, Clustered
from goldbench.tasks.problem import COMPOUND, Details, Problem, Sampling
from goldbench.tasks.rates import undefined_classes

M = TypeVar("M", bound=Matched)
_ITEMS_PAIRED = 200
_KINDS = {"found": TP, "missed": FN, "spurious": FP}


@dataclass(frozen=True, kw_only=True, eq=False)
class AnnotationProblem(Problem[M]):
    """Base of the problems that match boxes or spans, and count found, missed and spurious ones."""

    title: str
    """Of the table of outcomes: what was counted, and by which rule."""
    class_forms: Catalogue
    sampling: Sampling = COMPOUND

    def by_class(self, metric: Metric) -> Metric | None:
        return self.class_forms.find(metric.name) if len(self.classes) > 1 else None

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        overall, by_class = [], []
        findings: list[Finding] = []
        averaged = any(metric.form is ByClass and not metric.per_class for metric in metrics)
        for system, rows in self.systems.items():
            frame = Clustered(self.classes)
            sums = tally_rows(ByClass, rows, frame, None).sums[0]
            overall.append({"system": system, **_named(sums.sum(axis=1))})
            by_class += [
                {"system": system, "class": name, **_named(own)}
                for name, own in zip(self.classes, sums.T, strict=True)
            ]
            if averaged:
                findings += undefined_classes(system, ByClass(sums, frame), metrics)
        tables = {
            "outcomes": Listing(self.title, overall, in_summary=True, parts=list(_KINDS)),
            "class_outcomes": Listing(f"{self.title}, by class", by_class),
        }
        return Details(tables=tables, findings=findings)

    def losses(self, rows: M) -> Floats:
        counts = rows.counts()
        return counts[:, FP] + counts[:, FN]

    def pairs(self, rows: M) -> Answered | None:
        """The classes of annotations in one place. Where most are found, none can be swapped."""
        found = rows.counts().sum(axis=0)
        if len(self.classes) < 2 or found[TP] > min(found[FP], found[FN]):
            return None
        gold, predicted = (side.within(rows.items[:_ITEMS_PAIRED])[1] for side in rows.sides)
        ours, theirs = self.in_one_place(rows, gold, predicted)
        truth, answer = rows.sides[0].label[ours], rows.sides[1].label[theirs]
        return Answered(truth, answer, self.classes, np.ones(len(truth)))

    def in_one_place(self, rows: M, gold: Ints, predicted: Ints) -> tuple[Ints, Ints]:
        """Of these annotations, the pairs that would match if they had one class."""
        raise NotImplementedError

    def describe(self, rows: M, items: Ints) -> Mapping[str, Sequence[Any]]:
        counts = rows.take(items).counts().astype(np.int64)
        return {name: counts[:, kind].tolist() for name, kind in _KINDS.items()}

    def arguments(self, rows: M, needs: str) -> tuple[Any, Any]:
        def of_items(side: Annotations) -> Any:
            owner, at = side.within(rows.items)
            each = np.split(at, np.searchsorted(owner, np.arange(1, len(rows))))
            return np.fromiter((side.plain(own, classes) for own in each), object, len(rows))

        classes = np.array(self.classes)
        return of_items(rows.sides[0]), of_items(rows.sides[1])


def _named(counts: Floats) -> dict[str, float]:
    values = {name: float(counts[kind]) for name, kind in _KINDS.items()}
    return {name: int(value) if value.is_integer() else value for name, value in values.items()}
