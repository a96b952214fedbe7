"""Each outcome as a metric named after it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, keyword, listed
from goldbench.core.metric import HIGH, Form, Metric
from goldbench.core.options import Options
from goldbench.inference.resampling.units import Units
from goldbench.io.names import folded
from goldbench.tasks.graded import judges
from goldbench.tasks.graded.correction import corrected
from goldbench.tasks.graded.flips import flips
from goldbench.tasks.graded.means import mean, mean_over_strata
from goldbench.tasks.graded.outcomes import Outcome
from goldbench.tasks.graded.rows import Grades
from goldbench.tasks.pass_at_k import SAMPLES, check_enough_samples
from goldbench.tasks.problem import Details, Problem

UNCORRECTED = "{}_uncorrected"


@dataclass(frozen=True, kw_only=True, eq=False)
class Graded(Problem[Grades]):
    """A problem whose items are already graded, with a metric for the mean of each outcome."""

    outcomes: Sequence[Outcome]
    humans: Mapping[int, Outcome]
    """People's grades, by the place of the judge that they correct."""
    deciding: int
    """The outcome by which items are right or wrong."""

    @cached_property
    def _metrics(self) -> dict[str, Metric]:
        metrics = []
        for at, one in enumerate(self.outcomes):
            if at in self.humans:
                own = replace(one, name=UNCORRECTED.format(one.name))
                metrics += [corrected(self.humans[at], at), mean(own, at)]
                continue
            metrics.append(mean(one, at))
            metrics += [mean_over_strata(one, at, n, i) for i, n in enumerate(self.items.by)]
        return {metric.name: metric for metric in metrics}

    def named(self, name: str) -> Metric | None:
        alike = (one for own, one in self._metrics.items() if folded(own) == folded(name))
        return self._metrics.get(name) or next(alike, None)

    def fit(self, metric: Metric) -> Metric:
        if metric.needs == SAMPLES:
            if next(iter(self.systems.values())).passing is None:
                raise InputError(
                    f"{metric.name} counts passes, and no outcome among "
                    f"{listed([one.name for one in self.outcomes])} is pass or fail for every "
                    f"sample. Name one that is with {keyword('outcome')}."
                )
            check_enough_samples(metric, self.systems, self.items)
        return metric

    def suits_slices(self, metric: Metric) -> bool:
        return metric.form is not Form.PSEUDO_VALUES

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        rows, findings = [], []
        for at in self.humans:
            judge = self.outcomes[at]
            own, found = judges.judge_details(self.systems, judge, at, self.items.by, options.level)
            rows += own
            findings += found
        details = judges.as_details(rows, findings)
        grades = {name: one.grades(self.deciding) for name, one in self.systems.items()}
        flipped = flips(grades, self.items.columns["id"], self.outcomes[self.deciding])
        return replace(details, tables={**details.tables, **flipped})

    @cached_property
    def _ideal(self) -> float:
        """The best grade there can be, or else the best that any system has."""
        outcome = self.outcomes[self.deciding]
        grades = [rows.values[:, self.deciding] for rows in self.systems.values()]
        if outcome.best == HIGH:
            return 1.0 if outcome.is_share else float(max(own.max() for own in grades))
        return float(min(0.0, *(own.min() for own in grades)))

    def arguments(self, rows: Grades, needs: str) -> tuple[Any, Any]:
        raise InputError(
            "Graded items have no gold and no answers to hand to a metric of your own. Put its "
            f"value for each item in a column, and name that with {keyword('outcome')}."
        )

    def losses(self, rows: Grades) -> Floats:
        losses = np.abs(rows.values[:, self.deciding] - self._ideal)
        return losses if rows.covered is None else losses * rows.covered[:, self.deciding]

    def winnable(self, rows: Grades) -> Bools:
        return ~np.isnan(rows.grades(self.deciding))

    def describe(self, rows: Grades, items: Ints) -> Mapping[str, Sequence[Any]]:
        shown = {}
        for at, one in enumerate(self.outcomes):
            values = rows.values[items, at]
            values = values.astype(int) if one.binary and rows.tries is None else values
            if rows.covered is not None:
                values = np.where(rows.covered[items, at], values.astype(object), None)
            # These head columns of their own, beside the grades.
            taken = one.name in ("system", "id", "row", "loss")
            shown[f"{one.name} grade" if taken else one.name] = values.tolist()
        return shown
