"""Estimates for periods whose labels have not arrived, checked against those that have."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from goldbench.core.arrays import Floats, Ints, split_by
from goldbench.core.digits import number
from goldbench.core.errors import InputError, counted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.core.rows import Rows
from goldbench.inference.resampling.independent import Independent
from goldbench.inference.resampling.samples import Sampler
from goldbench.scoring.setup import Setup, set_up
from goldbench.studies.monitoring.periods import Periods
from goldbench.studies.monitoring.watch import Watch

METRICS_ESTIMATED = FindingType(
    "metrics-estimated",
    "info",
    "Periods with no labels have an estimate from their scores, which is never an alarm.",
)
ESTIMATE_PROVED_WRONG = FindingType(
    "estimate-proved-wrong",
    "warning",
    "Labels that have arrived contradict what the scores promised for the same rows.",
    "A score no longer means what it did in the reference. Go by the labels alone.",
)

PREFIX = "estimated_"
_BEYOND_CHANCE = 3.3


@dataclass(frozen=True)
class Estimator:
    """The log's rows under the gold that their scores make likely."""

    reference: Setup
    likely: Rows
    origins: Ints
    """For each of those, its row in the log."""

    @classmethod
    def of(cls, reference: Setup, live: Inputs, options: Options) -> Self | None:
        """None if the task, or these answers, give no such estimate."""
        if reference.task.learning.kind != "classes":
            return None
        # Rows are prepared only beside a gold, so the reference's classes stand in.
        known = reference.problem.items.columns["truth"]
        firsts = np.unique(known.labels().codes, return_index=True)[1]
        truth = known.take(np.resize(firsts, len(live.gold)))
        gold = replace(live.gold, columns={**live.gold.columns, "truth": truth}, absent=None)
        try:
            setup = set_up(
                replace(live, gold=gold).without("time"), options.changed(missing="drop")
            )
        except InputError:
            return None
        (before,), (now,) = (one.problem.systems.values() for one in (reference, setup))
        if (found := reference.problem.expected(before, now)) is None:
            return None
        return cls(reference, found[0], found[1] if setup.kept is None else setup.kept[found[1]])

    def by_period(
        self, periods: Periods, wanted: Ints, metrics: list[Metric]
    ) -> dict[str, dict[str, float]]:
        """For each of these periods, `estimated_METRIC` of each metric."""
        codes = periods.codes[self.origins]
        return {
            periods.names[codes[own[0]]]: {
                PREFIX + one.name: self._value(own, one) for one in metrics
            }
            for own in split_by(codes)
            if len(own) and codes[own[0]] in wanted
        }

    def _value(self, rows: Ints, metric: Metric) -> float:
        some = self.likely.take(rows)
        if some.lacks(metric.needs):
            return math.nan
        units = Independent(len(rows), 0, some.weights)
        return float(Sampler(some, units, bucketed=False).sample(metric).value)

    def checked(self, watch: Watch) -> Iterator[Finding]:
        """Holds the estimate to the labels of the latest 1, 2, 4, ... periods that have any."""
        problem, (scored,) = watch.live.problem, watch.live.problem.systems.values()
        promised, weights = problem.item_scores(self.likely, None), self.likely.weights
        assert weights is not None
        count = max(self.origins.max(), watch.rows.max()) + 1
        total, first, second = (
            np.bincount(self.origins, weights * promised.values**n, count) for n in range(3)
        )
        known = total[watch.rows] > 0
        rows, codes = watch.rows[known], watch.codes[known]
        means: Floats = first[rows] / total[rows]
        spreads = second[rows] / total[rows] - means**2
        seen, labelled = problem.item_scores(scored, None).values[known], np.unique(codes)
        for latest in 2 ** np.arange(math.ceil(math.log2(max(len(labelled), 1))) + 1):
            some = codes >= labelled[-min(int(latest), len(labelled))]
            gaps, size = seen[some] - means[some], int(some.sum())
            # The calibration has its own error, from the rows of the reference.
            variance = max(spreads[some].mean(), gaps.var()) * (
                1 / size + 1 / len(self.reference.problem.items)
            )
            if (
                abs(gaps.mean())
                > _BEYOND_CHANCE * math.sqrt(variance) * watch.reference.se_inflation
            ):
                since = watch.periods.names[codes[some].min()]
                yield ESTIMATE_PROVED_WRONG(
                    f"The estimate has proved wrong. For the {counted(size, 'labelled row')} since "
                    f"{since}, the scores promised {promised.name} "
                    f"{number(means[some].mean(), 3)}, "
                    f"and the labels show {number(seen[some].mean(), 3)}.",
                    evidence={
                        "since": since,
                        "promised": means[some].mean(),
                        "seen": seen[some].mean(),
                    },
                )
                return


def assumption(estimates: Mapping[str, Mapping[str, float]], unit: str) -> Finding:
    """What the estimates rest on."""
    name, value = next(iter([*estimates.values()][-1].items()))
    return METRICS_ESTIMATED(
        f"For {counted(len(estimates), unit)} with no labels, {name.removeprefix(PREFIX)} is "
        f"estimated from the scores: {number(value, 3)} in the latest. That assumes that a score "
        "means what it did in the reference, so it sees a shift of the inputs, and not a change "
        "in what is right. It is no verdict, and never an alarm.",
        evidence={"periods": list(estimates)},
    )
