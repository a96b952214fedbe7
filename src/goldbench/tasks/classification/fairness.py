"""Gaps between the rates of protected groups, as fairlearn defines them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.errors import listed
from goldbench.core.findings import FindingType
from goldbench.core.metric import HIGH, LOW, Metric
from goldbench.core.result import Estimate, Finding
from goldbench.core.tally import Buckets, Tally
from goldbench.inference.intervals.largest_gap import LargestGap
from goldbench.tasks.classification.rows import CATALOGUE, GROUPS, Classified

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
)

_ENOUGH_ROWS = 30
"""With fewer, a rate near a half is not known to within 0.18 either way."""
_SELECTION, _RECALL, _FALSE_ALARMS = "selection rate", "recall", "false-positive rate"
_AMONG = {_SELECTION: [0, 1], _RECALL: [1], _FALSE_ALARMS: [0]}
_NOUNS = {_SELECTION: "rows", _RECALL: "positives", _FALSE_ALARMS: "negatives"}


class Selections(Tally):
    """Cells: the gold's class, whether the row was called positive, and the group."""

    @classmethod
    def frame_for(cls, rows: Classified, focus: Callable[..., Any] | None) -> tuple[str, ...]:
        return rows.protected_names

    @classmethod
    def count(cls, rows: Classified, buckets: Buckets, frame: tuple[str, ...]) -> Floats:
        assert rows.protected is not None
        outcome = 2 * rows.is_positive + (rows.predicted == rows.positive)
        cells = buckets.cells(outcome * len(frame) + rows.protected, 4 * len(frame), rows.weights)
        return cells.reshape(-1, 2, 2, len(frame))

    def counts(self, rates: Sequence[str]) -> tuple[Floats, Floats]:
        """The rows called positive, and all rows, for each rate and group."""
        cells = np.stack([self.sums[..., _AMONG[one], :, :].sum(axis=-3) for one in rates], -3)
        return cells[..., 1, :], cells.sum(axis=-2)

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats:
        """One of each class that a group has."""
        shape = (draws, 2, 1, len(self.frame))
        called = rng.integers(2, size=shape) == np.arange(2)[:, None]
        present = self.sums.sum(axis=1, keepdims=True) > 0
        return np.asarray(rng.standard_exponential(shape) * called * present)

    def pseudo_scale(self, rows: Classified) -> Floats:
        return rows.relative_weights(rows.is_positive, 2)[0, :, None, None]


class _Gap(LargestGap):
    def __init__(self, *rates: str, relative: bool = False) -> None:
        super().__init__(counts=lambda tally: tally.counts(rates), relative=relative)
        self.rates = rates


def _declare(name: str, summary: str, gap: _Gap) -> str:
    CATALOGUE.add(
        Metric(
            name=name,
            summary=summary,
            form=Selections,
            function=gap.value,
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
    return asked or [metric for metric in CATALOGUE if metric.name in (GAPS[0], GAPS[-1])]


def group_sizes(rows: Classified, metrics: Sequence[Metric]) -> Iterator[Finding]:
    """The groups that lack a rate which these metrics compare, or have too few rows for it."""
    assert rows.protected is not None
    names = np.array(rows.protected_names, dtype=object)
    sizes = np.bincount(rows.protected + len(names) * rows.is_positive, minlength=2 * len(names))
    present = sizes.reshape(2, -1).any(axis=0)
    small: dict[str, str] = {}
    for rate, among in _AMONG.items():
        users = [
            m.name for m in metrics if isinstance(m.interval, _Gap) and rate in m.interval.rates
        ]
        if not users:
            continue
        size, noun = sizes.reshape(2, -1)[among].sum(axis=0), _NOUNS[rate]
        for at in np.flatnonzero((size > 0) & (size < _ENOUGH_ROWS)):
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


def gap_in_words(rows: Classified, metric: Metric, estimate: Estimate) -> str:
    """What was measured, and no more: an unproven gap is not an absent one."""
    gap = metric.interval
    assert isinstance(gap, _Gap)
    names = rows.protected_names
    rates = ratio(*Selections(Selections.count(rows, Buckets(), names)[0], names).counts(gap.rates))
    kind = int(np.argmax(np.nanmax(rates, axis=1) - np.nanmin(rates, axis=1)))
    least, most = np.nanargmin(rates[kind]), np.nanargmax(rates[kind])
    if rates[kind, least] == rates[kind, most]:
        return f"{estimate.system} has the same {' and '.join(gap.rates)} in each group here."
    said = (
        f"The {gap.rates[kind]} of {estimate.system} runs from {rates[kind, least]:.2f} for "
        f"{names[least]} to {rates[kind, most]:.2f} for {names[most]}."
    )
    if np.isnan(estimate.low):
        return said
    if estimate.high < 1 if gap.relative else estimate.low > 0:
        return f"{said} The groups differ by more than chance."
    bound = f"ratio as low as {estimate.low:.2f}" if gap.relative else f"gap of {estimate.high:.2f}"
    return f"{said} That may be chance, but the data allow a {bound}."
