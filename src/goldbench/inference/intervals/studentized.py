"""The bootstrap-t (Efron 1982), for smooth functions of means, on the jackknife's influences.

No resample can show a value that the sample lacks, which is how intervals fail on heavy tails
and on systems that are seldom wrong. So each side extends at least as far as the rule of three
(Hanley and Lippman-Hand 1983) allows for an unseen extreme unit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.result import Note
from goldbench.inference.assumptions import heavy_tails, skewed
from goldbench.inference.intervals.hoeffding import within_bound
from goldbench.inference.resampling import jackknife
from goldbench.inference.resampling.few_units import student_scores
from goldbench.inference.resampling.means import Mean
from goldbench.inference.resampling.samples import TallySample
from goldbench.inference.resampling.units import REPLICATES, Units

_MOST_SKEW = 4.0
"""A resample of equal values has an infinite t, so t is held to this multiple of Student's."""
_BEYOND_SEEN = 1.6
"""An unseen extreme error is this many times as large as the largest that was seen."""
_HEAVIEST = 2.5
_BEYOND_HEAVIEST = 2.5
_BEYOND_WORST = 1.3
"""As `_BEYOND_SEEN`, for a loss of probabilities, whose tail is lighter."""


@dataclass(frozen=True, kw_only=True)
class BootstrapT:
    """Studentized bootstrap (bootstrap-t) interval, widened to allow for an unseen extreme unit."""

    name = "bootstrap-t"

    link: tuple[Callable[[Any], Any], Callable[[Any], Any]] = (np.asarray, np.asarray)
    """To and from the scale on which the metric is closest to a mean."""
    power: float = 1
    """2 for a mean of squared errors, whose tail is that much heavier."""
    unseen_loss: Callable[[float], float] | None = None
    """From the mean loss, that of one wrong answer, which a good sample may not hold."""
    mean_square: Callable[[Any], Floats] | None = None
    """From a tally, the mean squared error, for a metric that is no loss but rests on it."""
    gold: Callable[[Any], Floats] | None = None
    """From rows, some of the gold's values, whose skew foretells that of squared errors."""

    def tail_note(self, sample: TallySample) -> Note | None:
        """No method can allow for an extreme that the sample lacks."""
        if self.gold is not None and (note := skewed(self.gold(sample.rows), sample.units)):
            return note
        if self.mean_square is not None:
            return heavy_tails(sample, self.mean_square, squared=True)
        if not self._open_ended(sample):
            return None
        return heavy_tails(
            sample, lambda tally: self.link[0](sample.of(tally)), squared=self.power == 2
        )

    def _open_ended(self, sample: TallySample) -> bool:
        """A loss with no ceiling, and no known worst case, may hide anything in its tail."""
        return self.unseen_loss is None and sample.metric.range == (0, np.inf)

    def draws(self, sample: TallySample) -> Floats:
        to_scale, from_scale = self.link
        influence = jackknife.influence(to_scale(sample.left_out))
        unseen = 0.0 if self.unseen_loss is None else self._unseen_influence(sample)[1]
        down = _BEYOND_SEEN * influence.min()
        up = max(_BEYOND_SEEN**self.power * influence.max(), unseen)
        if self.power == 1 and self._open_ended(sample):
            up *= _heaviness(influence)
        errors = _by_rule_of_three(_errors(influence, sample.units), down, up)
        return _bounded(np.asarray(from_scale(to_scale(sample.value) + errors)), sample)

    def difference(self, first: TallySample, second: TallySample) -> Floats:
        a, b = first.influence, second.influence
        # Systems that agree on what was seen will mostly agree on an unseen unit too, unless the
        # agreement rests on a unit or two.
        scale = np.hypot(np.linalg.norm(a), np.linalg.norm(b)) or 1.0
        support = min(jackknife.support(a), jackknife.support(b))
        apart = max(float(np.linalg.norm(a - b) / scale), 1 / (1 + support))
        (a_down, a_up), (b_down, b_up) = map(self._unseen_influence, (first, second))
        if self.unseen_loss is not None:
            # The few wrong answers decide, and the next may be either system's worst.
            worst = _BEYOND_WORST * max(a.max(), b.max())
            a_up, b_up = max(a_up, worst), max(b_up, worst)
        down, up = apart * min(a_down, -b_up), apart * max(a_up, -b_down)
        # Under skewed weights, a heavier row than any that was seen may favour either system.
        heavy = first.units.weight_skew * _BEYOND_HEAVIEST * np.abs(a - b).max()
        down, up = min(down, -heavy), max(up, heavy)
        errors = _by_rule_of_three(_errors(a - b, first.units), down, up)
        return _bounded(np.asarray(first.value - second.value + errors), first, second)

    def _unseen_influence(self, sample: TallySample) -> tuple[float, float]:
        """How far one unseen unit could move the metric down and up, whatever the sample shows.

        Its value is `unseen_loss`, or else lies halfway to an end of a finite range.
        """
        value, share = float(sample.value), sample.units.design_effect / sample.units.effective_rows
        if self.unseen_loss is not None:
            return 0.0, max(0.0, self.unseen_loss(value) - value) * share
        low, high = sample.metric.range
        bounded = np.isfinite(high - low)
        return ((low - value) / 2 * share, (high - value) / 2 * share) if bounded else (0.0, 0.0)


def _bounded(draws: Floats, first: TallySample, second: TallySample | None = None) -> Floats:
    """Draws clipped to the confidence bound on a mean of bounded values, or a difference of two."""
    total, units = first.tallied.total, first.units
    if not isinstance(total, Mean) or not np.isfinite(span := np.ptp(total.frame.ends)):
        return draws
    count = units.effective * float(total.sums[0]) / units.total_weight
    if second is None:
        return within_bound(draws, float(first.value), total.frame.ends, count)
    return within_bound(draws, float(first.value - second.value), (-span, span), count)


def _heaviness(influence: Floats) -> float:
    """A factor for how heavy the upper tail of the influences is.

    Above 1 where the largest value lies further out than an exponential tail would put it.
    """
    expected = (np.log(len(influence)) + np.euler_gamma - 1) * influence.std()
    return float(np.clip((influence.max() / expected) ** 2, 1, _HEAVIEST)) if expected > 0 else 1.0


def _errors(influence: Floats, units: Units) -> Floats:
    """Draws of the estimation error, ascending: the wider of Student's and the bootstrap-t's."""
    error = float(np.linalg.norm(influence))
    if not error > 0:
        return np.zeros(REPLICATES)
    # The time goes on reading the counts, and single precision is plenty for a t statistic.
    influence, counts = (influence / error).astype(np.float32), units.resample_counts()
    sums, squares = counts @ influence, counts @ (influence * influence)
    variances = (
        np.maximum(squares - sums * sums / len(influence), 1e-12)
        * len(influence)
        / (len(influence) - 1)
    )
    resampled = np.sort(-sums / np.sqrt(variances))
    student = student_scores(REPLICATES, min(units.df, units.size - 1))
    return np.asarray(error * student * np.clip(resampled / student, 1, _MOST_SKEW))


def _by_rule_of_three(errors: Floats, down: float, up: float) -> Floats:
    unseen, half = _unseen_units(), REPLICATES // 2
    lower, upper = (
        np.minimum(errors[:half], down * unseen[::-1]),
        np.maximum(errors[half:], up * unseen),
    )
    return np.concatenate([lower, upper])


@cache
def _unseen_units() -> Floats:
    """The upper half of the mid-p distribution of a count that was zero: 3 at its 97.5% point."""
    half = REPLICATES // 2
    return -np.log1p(-(np.arange(half) + 0.5) / half)
