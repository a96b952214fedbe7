"""Pairs of an event and a row that outlasts it, and the share of them that a risk orders rightly.

Every metric of survival is such a share. They differ in which pairs count, and for how much.
All arrays run along the timeline.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.tasks.survival.dominance import dominance_sums, prefix_sums
from goldbench.tasks.survival.timeline import Timeline, suffix_sums

TIE_TOLERANCE = 1e-8
"""Risks that differ by no more than this are tied, as in scikit-survival."""


@dataclass(frozen=True, eq=False)
class Ranks:
    """Each risk's rank among the distinct ones. It ties with the ranks from `low` up to `high`."""

    own: Ints
    low: Ints
    high: Ints

    @classmethod
    def of(cls, risk: Floats) -> "Ranks":
        distinct, own = np.unique(risk, return_inverse=True)
        low = np.searchsorted(distinct, distinct - TIE_TOLERANCE)
        high = np.searchsorted(distinct, distinct + TIE_TOLERANCE, "right")
        return cls(own, low[own], high[own])

    def beaten(self, rows: Ints, stops: Ints, rivals: Ints, weights: Floats) -> Floats:
        """For each row, the weight of lower risks among its first `stop` rivals. A tie is half."""
        low, high, ranks = self.low[rows], self.high[rows], self.own[rivals]
        # Most risks tie with no other row, and need only one query.
        counts = prefix_sums(np.bincount(self.own).astype(np.float64))
        tied = np.flatnonzero(counts[high] - counts[low] > 1)
        sums = dominance_sums(
            ranks, weights, np.append(stops, stops[tied]), np.append(low, high[tied])
        )
        sums[tied] = (sums[tied] + sums[len(rows) :]) / 2
        return sums[: len(rows)]

    def beaten_among(self, weights: Floats) -> Floats:
        """For every row, the weight of all lower risks. A tie is half."""
        total_weight = prefix_sums(np.bincount(self.own, weights).astype(np.float64))
        return (total_weight[self.low] + total_weight[self.high]) / 2


@dataclass(frozen=True, eq=False)
class Pairs:
    """Which pairs count. A pair weighs as both of its rows, times its event's `emphasis`."""

    timeline: Timeline
    emphasis: Floats
    """Zero for a row that leads no pair, and infinite where follow-up had no chance to last."""
    power: int
    """The emphasis is the chance of still being followed, to minus this power."""
    horizon: float | None
    """If given, an event pairs with the rows beyond this time, and not with all later ones."""

    @classmethod
    def of(
        cls, timeline: Timeline, power: int, before: float = np.inf, horizon: float | None = None
    ) -> "Pairs":
        counts = timeline.event & (
            timeline.duration < before if horizon is None else timeline.duration <= horizon
        )
        with np.errstate(divide="ignore"):
            emphasis = np.where(counts, timeline.still_followed**-power, 0.0)
        return cls(timeline, emphasis, power, horizon)

    @cached_property
    def _events(self) -> Ints:
        return np.flatnonzero(self.timeline.event)

    @cached_property
    def _starts(self) -> Ints:
        """Where each event's partners begin."""
        if self.horizon is None:
            return self.timeline.outlived_from
        beyond = np.searchsorted(self.timeline.duration, self.horizon, "right")
        return np.full(len(self._events), beyond)

    @cached_property
    def _events_before(self) -> Ints:
        """How many events have each row as a partner. They are the first ones."""
        return np.cumsum(np.bincount(self._starts, minlength=len(self.emphasis) + 1))[:-1]

    @cached_property
    def _event_weights(self) -> Floats:
        return (self.timeline.weights * self.emphasis)[self._events]

    @cached_property
    def total_weight(self) -> tuple[Floats, Floats]:
        """The pairs in which each row comes first, and second, for each unit of its weight."""
        first = self._as_first(suffix_sums(self.timeline.weights)[self._starts])
        return first, prefix_sums(self._event_weights)[self._events_before]

    @cached_property
    def total(self) -> float:
        """The weight of all pairs, and 0 if they cannot be weighed."""
        finite = np.isfinite(self.emphasis).all()
        return float(self.timeline.weights @ self.total_weight[0]) if finite else 0.0

    def trials(self) -> float:
        """The effective number of trials, from the share's variance under a risk that is noise.

        For an AUC this is the count of Hanley and McNeil (1982).
        """
        if not self.total:
            return 0.0
        first, second = self.total_weight
        leverage = self.timeline.weights * (first - second) / self.total
        return 3 / float(leverage @ leverage)

    def concordant(self, ranks: Ranks) -> tuple[Floats, Floats]:
        """The part of `total_weight` in which the event has the higher risk."""
        weights, events = self.timeline.weights, self._events
        rows = np.arange(len(weights))
        if self.horizon is None:
            below = ranks.beaten(events, len(rows) - self._starts, rows[::-1], weights[::-1])
            wrong = ranks.beaten(rows, self._events_before, events, self._event_weights)
        else:
            beyond = self.timeline.duration > self.horizon
            below = ranks.beaten_among(weights * beyond)[events]
            wrong = ranks.beaten_among(weights * self.emphasis) * beyond
        return self._as_first(below), self.total_weight[1] - wrong

    def _as_first(self, partners: Floats) -> Floats:
        values = np.zeros(len(self.emphasis))
        values[self._events] = self.emphasis[self._events] * partners
        return values


@dataclass(frozen=True, eq=False)
class Concordance:
    """One risk on these pairs."""

    pairs: Pairs
    ranks: Ranks

    @cached_property
    def _right(self) -> tuple[Floats, Floats]:
        return self.pairs.concordant(self.ranks)

    @cached_property
    def value(self) -> float:
        total = self.pairs.total
        return float(self.pairs.timeline.weights @ self._right[0]) / total if total else np.nan

    def pseudo_values(self) -> Floats:
        """The value plus each row's influence on it (infinitesimal jackknife), in row order."""
        pairs, timeline = self.pairs, self.pairs.timeline
        if not pairs.total:
            return np.full(len(timeline.order), np.nan)
        first, second = (
            (right - self.value * total_weight) / pairs.total
            for right, total_weight in zip(self._right, pairs.total_weight, strict=True)
        )
        slopes = first + second
        if pairs.power:
            slopes += timeline.through_censoring(-pairs.power * timeline.weights * first)
        return self._in_row_order(self.value + timeline.weights.sum() * slopes)

    def discordant(self) -> Floats:
        """The share of all weight against which each row is wrongly ordered, in row order."""
        wrong = np.add(*self.pairs.total_weight) - np.add(*self._right)
        return self._in_row_order(wrong / self.pairs.timeline.weights.sum()).round(12)

    def _in_row_order(self, values: Floats) -> Floats:
        placed = np.empty(len(values))
        placed[self.pairs.timeline.order] = values
        return placed
