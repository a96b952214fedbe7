"""Cuts the items by a column's values, and finds the slices on which a system does worse."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints, split_by
from goldbench.core.best import merit, target_of
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column
from goldbench.core.labels import natural_order
from goldbench.core.metric import Metric
from goldbench.core.result import Finding
from goldbench.inference.distribution import ConfidenceDistribution, normal_scores
from goldbench.inference.tests.adjust import holm
from goldbench.io.columns.bins import Edges, bin_names, edges_of, levels_of

SLICE_WORSE = FindingType(
    "slice-worse", "warning", "A system is worse in some slices than in the rest, beyond chance."
)

MOST_SLICES = 1000
EMPTY = "(empty)"
_MOST_NAMED = 5

Cuts = Mapping[str, Edges]


def cuts_of(columns: Mapping[str, Column], bins: int | None) -> Cuts:
    """The bin edges of each slicing column, or None where each value is a slice of its own."""
    return {name: edges_of(one, bins) for name, one in columns.items()}


def slices_of(
    columns: Mapping[str, Column], cuts: Cuts, refusal: type[InputError] = InputError
) -> Iterator[tuple[dict[str, str], Ints]]:
    """Each slice's name and items, column by column."""
    cut = {name: levels_of(column, cuts[name]) for name, column in columns.items()}
    check_count({name: len(levels.names) for name, levels in cut.items()}, refusal)
    for name, levels in cut.items():
        codes = np.add(levels.codes, 1, dtype=np.int16)
        parts = dict(
            zip((None, *levels.names), split_by(codes, len(levels.names) + 1), strict=True)
        )
        for level in (*in_order(levels.names, cuts[name]), None):
            if len(parts[level]):
                yield {name: EMPTY if level is None else level}, parts[level]


def check_count(counts: Mapping[str, int], refusal: type[InputError]) -> None:
    """Raises `refusal` if the columns together make more slices than the limit."""
    if (count := sum(counts.values())) > MOST_SLICES:
        raise refusal(
            f"Slicing by {quoted(max(counts, key=counts.__getitem__))} makes {count:,} slices, and "
            f"the limit is {MOST_SLICES:,}. Slice by a column with fewer values, or cut numbers "
            f"with {keyword('bins')}."
        )


def in_order(names: Iterable[str], edges: Edges) -> list[str]:
    """Sorts the names of slices: bins from low to high, and other values in natural order."""
    return sorted(names, key=natural_order if edges is None else bin_names(edges).index)


@dataclass
class WorstSlices:
    """Collects each slice's deciding metric, and tests it against the rest of its column."""

    metric: Metric
    _seen: dict[tuple[str, str], list[tuple[str, float, ConfidenceDistribution]]] = field(
        default_factory=dict
    )

    def add(
        self,
        system: str,
        slice_: Mapping[str, str],
        weight: float,
        distribution: ConfidenceDistribution,
    ) -> None:
        ((column, level),) = slice_.items()
        if np.isfinite(distribution.draws).all() and not np.isnan(distribution.value):
            self._seen.setdefault((system, column), []).append((level, weight, distribution))

    def findings(self, level: float) -> list[Finding]:
        tests: list[dict[str, Any]] = [
            {"system": system, "slice": {column: name}, "value": value, "rest": rest, "p_value": p}
            for (system, column), own in self._seen.items()
            if len(own) > 1
            for name, value, rest, p in self._against_the_rest(own)
        ]
        best = self.metric.best
        worse: dict[str, list[dict[str, Any]]] = {}
        for test, p in zip(tests, holm([test["p_value"] for test in tests]), strict=True):
            if p < 1 - level and merit(test["value"], best) < merit(test["rest"], best):
                worse.setdefault(test["system"], []).append(test | {"p_adjusted": float(p)})
        return [self._finding(system, own, len(tests)) for system, own in worse.items()]

    def _against_the_rest(
        self,
        own: Sequence[tuple[str, float, ConfidenceDistribution]],
    ) -> Iterator[tuple[str, float, float, float]]:
        """The rest is the other slices' average, weighted by size."""
        weights = np.array([weight for _, weight, _ in own])
        sums = weights * [distribution.value for *_, distribution in own]
        variances = weights**2 * [distribution.draws.var() for *_, distribution in own]
        noise = np.random.default_rng(0).permutation(normal_scores(len(own[0][2].draws)))
        target = target_of(self.metric.best)
        for i, (name, weight, distribution) in enumerate(own):
            others = weights.sum() - weight
            rest = (sums.sum() - sums[i]) / others
            error = np.sqrt(max(variances.sum() - variances[i], 0)) / others
            # Across a target, the slice must be shown to lie further out than the rest does.
            across = target is not None and (rest - target) * (distribution.value - target) < 0
            bar = 2 * target - rest if target is not None and across else rest
            difference = ConfidenceDistribution(
                distribution.value - bar,
                distribution.draws - bar + error * noise,
                distribution.method,
            )
            yield name, distribution.value, float(rest), difference.p_value()

    def _finding(self, system: str, worse: list[dict[str, Any]], tests: int) -> Finding:
        worse.sort(key=lambda test: test["p_adjusted"])
        named = "; ".join(
            f"{column} = {level} ({test['value']:.3g} against {test['rest']:.3g})"
            for test in worse[:_MOST_NAMED]
            for column, level in test["slice"].items()
        )
        more = f"; and {len(worse) - _MOST_NAMED} more" if len(worse) > _MOST_NAMED else ""
        message = (
            f"{system} is worse on {self.metric.name} in these slices than in the rest, after "
            f"adjusting for {tests} tests: {named}{more}."
        )
        return SLICE_WORSE(message, evidence={"slices": worse})
