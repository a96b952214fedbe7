"""Gaps between the rates of protected groups, as fairlearn defines them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints, ratio
from goldbench.core.errors import counted, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.metric import HIGH, LOW, Metric, Parameter
from goldbench.core.result import Finding
from goldbench.core.tally import Buckets, Tally
from goldbench.inference.intervals.largest_gap import LargestGap
from goldbench.tasks.classification.rows import CATALOGUE, GROUPS, Classified
from goldbench.tasks.hooks import Measure
from goldbench.tasks.protected import ENOUGH_ROWS

GROUPS_TOO_SMALL = FindingType(
    "groups-too-small",
    "warning",
    "Some protected groups are too small to judge.",
    "Go by the interval. To learn more, collect rows, or merge groups, such as ages into bands.",
)
GROUP_LEFT_OUT = FindingType(
    "group-left-out",
    "warning",
    "A rate is undefined in a protected group, which its disparity leaves out.",
    "Collect rows of the missing class in that group, or merge it with another.",
)

_SELECTION, _RECALL, _FALSE_ALARMS = "selection rate", "recall", "false-positive rate"
_AMONG = {_SELECTION: [0, 1], _RECALL: [1], _FALSE_ALARMS: [0]}
_NOUNS = {_SELECTION: "rows", _RECALL: "positives", _FALSE_ALARMS: "negatives"}
_NEXT_STEPS = {
    _SELECTION: "Base rates may differ too, so compare their fpr and fnr.",
    _RECALL: "Look at the positives that it misses in the first of them.",
    _FALSE_ALARMS: "Look at the negatives that it flags in the second of them.",
}


@dataclass(frozen=True, eq=False)
class _Groups:
    names: tuple[str, ...]
    sizes: Mapping[str, Ints]
    """For each rate, how many rows of each group are behind it."""
    selects_negatives: bool
    """Whether the favourable outcome is to be called negative, as with a risk of default."""


class Selections(Tally):
    """Cells: the gold's class, whether the row was called positive, and the group."""

    @classmethod
    def frame_for(cls, rows: Classified, focus: Callable[..., Any] | None) -> _Groups:
        sizes = {rate: _sizes(rows, rate) for rate in _AMONG}
        return _Groups(rows.protected_names, sizes, rows.favourable not in (None, rows.positive))

    @classmethod
    def count(cls, rows: Classified, buckets: Buckets, frame: _Groups) -> Floats:
        assert rows.protected is not None
        outcome = 2 * rows.is_positive + (rows.predicted == rows.positive)
        groups = len(frame.names)
        cells = buckets.cells(outcome * groups + rows.protected, 4 * groups, rows.weights)
        return cells.reshape(-1, 2, 2, groups)

    def counts(self, rates: Sequence[str]) -> tuple[Floats, Floats]:
        """The rows selected or called positive, and all rows, for each rate and group."""
        cells = np.stack([self.sums[..., _AMONG[one], :, :].sum(axis=-3) for one in rates], -3)
        called = [int(one != _SELECTION or not self.frame.selects_negatives) for one in rates]
        return cells[..., range(len(rates)), called, :], cells.sum(axis=-2)

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats:
        """One of each class that a group has."""
        shape = (draws, 2, 1, len(self.frame.names))
        called = rng.integers(2, size=shape) == np.arange(2)[:, None]
        present = self.sums.sum(axis=1, keepdims=True) > 0
        return np.asarray(rng.standard_exponential(shape) * called * present)

    def pseudo_scale(self, rows: Classified) -> Floats:
        return rows.relative_weights(rows.is_positive, 2)[0, :, None, None]


class _Gap(LargestGap):
    """The largest gap in any of these rates, between the groups with `fewest` rows behind it."""

    def __init__(self, *rates: str, relative: bool = False, fewest: float | None = None) -> None:
        def counts(tally: Selections) -> tuple[Floats, Floats]:
            large = np.array([tally.frame.sizes[rate] for rate in rates]) >= (fewest or 0)
            hits, trials = tally.counts(rates)
            return hits * large, trials * large

        super().__init__(counts=counts, relative=relative)
        self.rates = rates

    def among(self, fewest: float | None) -> "_Gap":
        return _Gap(*self.rates, relative=self.relative, fewest=fewest)


def among_its_groups(metric: Metric) -> Metric:
    """A gap with an interval that is about the same groups as its value."""
    gap = metric.interval
    if not isinstance(gap, _Gap) or metric.argument is None:
        return metric
    undefined = f"of the groups with {metric.argument:g} rows or more, {metric.undefined}"
    return replace(metric, interval=gap.among(metric.argument), undefined=undefined)


def _declare(name: str, summary: str, gap: _Gap) -> str:
    CATALOGUE.add(
        Metric(
            name=name,
            summary=f"{summary} With N, of groups with at least N rows for that rate.",
            form=Selections,
            function=lambda tally, fewest: gap.among(fewest).value(tally),
            parameter=Parameter("N", 1, np.inf, example="30", whole=True, optional=True),
            best=HIGH if gap.relative else LOW,
            interval=gap,
            range=(0, 1),
            needs=GROUPS,
            undefined=f"fewer than two groups have a {' and a '.join(gap.rates)}"
            + ", or nobody is selected" * gap.relative,
        )
    )
    return name


GAPS = (
    _declare(
        "demographic_parity_difference",
        "The largest `selection_rate` of a protected group, less the smallest.",
        _Gap(_SELECTION),
    ),
    _declare(
        "demographic_parity_ratio",
        "The smallest `selection_rate` of a protected group, over the largest.",
        _Gap(_SELECTION, relative=True),
    ),
    _declare(
        "equal_opportunity_difference",
        "The largest `recall` of a protected group, less the smallest.",
        _Gap(_RECALL),
    ),
    _declare(
        "equalized_odds_difference",
        "The larger of the gaps between protected groups in `recall` and in `fpr`.",
        _Gap(_RECALL, _FALSE_ALARMS),
    ),
)


def gaps_among(metrics: Sequence[Metric]) -> list[Metric]:
    """Where none was asked for, those that the groups' usual rates show."""
    asked = [metric for metric in metrics if metric.needs == GROUPS]
    return asked or [*filter(None, map(CATALOGUE.find, (GAPS[0], GAPS[-1])))]


def default_gaps(rows: Classified) -> list[str]:
    """The gaps to show. The first decides, so it leaves out groups that are too small to judge."""
    sizes = _sizes(rows, _SELECTION)
    if 1 < np.count_nonzero(sizes >= ENOUGH_ROWS) < np.count_nonzero(sizes):
        return [f"{GAPS[0]}@{ENOUGH_ROWS}", *GAPS]
    return list(GAPS)


def _sizes(rows: Classified, rate: str) -> Ints:
    """How many rows of each group are behind a rate."""
    assert rows.protected is not None
    behind = np.isin(rows.is_positive, _AMONG[rate])
    return np.bincount(rows.protected[behind], minlength=len(rows.protected_names))


def group_sizes(rows: Classified, metrics: Sequence[Metric]) -> Iterator[Finding]:
    """The groups that lack a rate which these metrics compare, or have too few rows for it."""
    names = np.array(rows.protected_names, dtype=object)
    present = _sizes(rows, _SELECTION) > 0
    small: dict[str, str] = {}
    for rate in _AMONG:
        users = [
            m.name for m in metrics if isinstance(m.interval, _Gap) and rate in m.interval.rates
        ]
        if not users:
            continue
        size, noun = _sizes(rows, rate), _NOUNS[rate]
        for at in np.flatnonzero((size > 0) & (size < ENOUGH_ROWS)):
            small.setdefault(names[at], f"{size[at]} {noun.removesuffix('s' * int(size[at] == 1))}")
        if lacking := names[present & (size == 0)].tolist():
            yield GROUP_LEFT_OUT.doubt(
                f"There are no {noun} in {listed(lacking)}, and so no {rate}. The gap in {rate} "
                "is between the other groups.",
                evidence={"groups": lacking, "rate": rate},
                note=f"{listed(lacking)} left out of the gap in {rate}, for want of {noun}",
                estimates=[(None, name) for name in users],
            )
    if small:
        shown = "; ".join(f"{name} ({size})" for name, size in list(small.items())[:8])
        yield GROUPS_TOO_SMALL(
            f"These groups are too small to judge: {shown}"
            f"{f'; and {len(small) - 8} more' * (len(small) > 8)}. They may set a gap's value by "
            "chance, and a real gap of theirs may not show. The interval allows for both.",
            evidence={"groups": list(small)},
        )


def gap_in_words(system: str, rows: Classified, metric: Metric, measure: Measure) -> str:
    """What was measured between the groups that are large enough to judge.

    It says no more than that: an unproven gap is not an absent one.
    """
    gap = metric.interval
    assert isinstance(gap, _Gap)
    sizes = np.array([_sizes(rows, rate) for rate in gap.rates])
    fewest = metric.argument or ENOUGH_ROWS
    large, caveat = sizes >= fewest, ""
    if not (judged := large.sum(axis=1) > 1).any():
        return f"Fewer than two groups are large enough to judge the {gap.rates[0]} of {system}."
    if small := int(((sizes > 0) & ~large).any(axis=0).sum()):
        kinds = [rate for rate, enough in zip(gap.rates, judged, strict=True) if enough]
        gap = _Gap(*kinds, relative=gap.relative, fewest=fewest)
        name = metric.name if metric.argument and judged.all() else f"{metric.name} of large groups"
        metric = replace(metric, name=name, function=gap.value, interval=gap)
        caveat = f", leaving out {counted(small, 'group')} too small to judge"
    estimate, frame = measure(system, metric), Selections.frame_for(rows, None)
    rates = ratio(*gap.counts(Selections(Selections.count(rows, Buckets(), frame)[0], frame)))
    kind = int(np.argmax(np.nanmax(rates, axis=1) - np.nanmin(rates, axis=1)))
    least, most = np.nanargmin(rates[kind]), np.nanargmax(rates[kind])
    if rates[kind, least] == rates[kind, most]:
        return f"{system} has the same {' and '.join(gap.rates)} in each group here{caveat}."
    what = f"{gap.rates[kind]} of {system}"
    if gap.rates[kind] == _SELECTION and rows.favourable is not None:
        what = f"share that {system} gives {quoted(rows.classes[rows.favourable])}"
    said = (
        f"The {what} runs from {rates[kind, least]:.2f} for "
        f"{frame.names[least]} to {rates[kind, most]:.2f} for {frame.names[most]}{caveat}."
    )
    if np.isnan(estimate.low):
        return said
    if estimate.high < 1 if gap.relative else estimate.low > 0:
        return f"{said} The groups differ by more than chance. {_NEXT_STEPS[gap.rates[kind]]}"
    bound = f"ratio as low as {estimate.low:.2f}" if gap.relative else f"gap of {estimate.high:.2f}"
    return f"{said} That may be chance, but the data allow a {bound}."
