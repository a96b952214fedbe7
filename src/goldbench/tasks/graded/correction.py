"""A judge's mean, corrected by human labels of a random part: PPI++ (Angelopoulos et al. 2023).

With human grades y and the judge's f, the estimate is

    mean(y | labelled) + b (mean(f) - mean(f | labelled)),    b = cov(y, f | labelled) / var(f).

Their λ is b times the unlabelled share, and is held to [0, 1]. A useless judge gets 0, which leaves
the labels' own mean. It is a function of a tally, so each replicate and each slice tunes its own.

In a comparison, the judge's mean grade of the other systems on the item is a second regressor. The
estimate is linear in y, so the difference of two is then tuned for the difference. Otherwise the
judge's noise would make close systems harder to part than by their labels alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from goldbench.core.arrays import Floats, effective_count, ratio
from goldbench.core.metric import Metric
from goldbench.core.tally import Buckets, Tally
from goldbench.inference.resampling.few_units import student_factor
from goldbench.inference.resampling.samples import TallySample
from goldbench.tasks.graded.outcomes import Outcome
from goldbench.tasks.graded.roles import HUMAN
from goldbench.tasks.graded.rows import Grades

_RIDGE = 1e-9
_LABELLED = 6
"""The cell that holds the weight of the labelled items. Those before it are over all items."""


class _Frame(NamedTuple):
    judge: int
    centres: tuple[float, float, float]
    """Of y, f and the other systems' f."""
    unseen: tuple[float, float]
    """The residuals of a label that contradicts the judge, downwards and upwards."""


class Moments(Tally):
    """Sums of 1, f, g, f², fg and g², and over the labelled items of 1, y, f, g, yf and yg."""

    frame: _Frame

    @classmethod
    def frame_for(cls, rows: Grades, focus: Callable[..., Any] | None) -> _Frame:
        assert focus is not None
        judge, binary = focus()
        y, f, g, f_seen, _ = _grades(rows, judge)
        seen = np.isfinite(y)
        y, f_seen = y[seen], f_seen[seen]
        centres = float(y.mean()), float(f.mean()), float(g.mean())
        slope = float(np.clip(np.nan_to_num(ratio(np.cov(y, f_seen)[0, 1], f.var())), 0, 1))
        if binary:
            down, up = np.array([0, 1]) - centres[0] - slope * ([f.max(), f.min()] - f.mean())
        else:
            residuals = y - centres[0] - slope * (f_seen - f_seen.mean())
            up = max(np.abs(residuals).max(), y.std() or f.std())
            down = -up
        return _Frame(judge, centres, (float(down), float(up)))

    @classmethod
    def count(cls, rows: Grades, buckets: Buckets, frame: _Frame) -> Floats:
        y, f, g, f_seen, g_seen = (
            own - frame.centres[at]
            for own, at in zip(_grades(rows, frame.judge), (0, 1, 2, 1, 2), strict=True)
        )
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        cells = [buckets.sums(weights * one) for one in (1, f, g, f * f, f * g, g * g)]
        seen = np.flatnonzero(np.isfinite(y))
        y, f, g, weights = y[seen], f_seen[seen], g_seen[seen], weights[seen]
        buckets = Buckets(None if buckets.index is None else buckets.index[seen], buckets.size)
        cells += [buckets.sums(weights * one) for one in (1, y, f, g, y * f, y * g)]
        return np.stack(cells, axis=-1)

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats:
        """One label that contradicts the judge, of which a good judge's sample may hold none."""
        sums = np.zeros((draws, self.sums.shape[-1]))
        sums[:, _LABELLED] = weight = rng.standard_exponential(draws)
        sums[:, _LABELLED + 1] = weight * rng.permutation(np.resize(self.frame.unseen, draws))
        return sums


def _grades(rows: Grades, judge: int) -> tuple[Floats, ...]:
    """y, f and g, and then f and g on the samples that people saw."""
    assert rows.human is not None and rows.judged is not None
    f = rows.values[:, judge]
    g = np.zeros(len(f)) if rows.others is None else rows.others[:, judge]
    return rows.human[:, judge], f, g, rows.judged[:, judge], g


def corrected_mean(tally: Moments) -> Floats:
    every, f, g, ff, fg, gg, labelled, *sums = np.moveaxis(tally.sums, -1, 0)
    f, g, ff, fg, gg = (one / every for one in (f, g, ff, fg, gg))
    y, f_seen, g_seen, yf, yg = (ratio(one, labelled) for one in sums)
    ff, fg, gg, yf, yg = ff - f * f, fg - f * g, gg - g * g, yf - y * f_seen, yg - y * g_seen
    # The ridge settles judges that are constant, or the same for every system.
    ridge = _RIDGE * (ff + gg) + 1e-100
    ff, gg = ff + ridge, gg + ridge
    most = 1 / np.maximum(1 - labelled / every, _RIDGE)
    own = np.clip((yf - yg * fg / gg) / (ff - fg * fg / gg), 0, most)
    others = np.clip((yg - own * fg) / gg, -most, most)
    return np.asarray(tally.frame.centres[0] + y + own * (f - f_seen) + others * (g - g_seen))


@dataclass(frozen=True)
class PredictionPowered:
    """The Bayesian bootstrap, with Student's tails for the number of labelled units."""

    name = "prediction-powered"

    def draws(self, sample: TallySample) -> Floats:
        return _widened(sample.posterior(1), sample)

    def difference(self, first: TallySample, second: TallySample) -> Floats:
        draws = [first.posterior(1, own) - second.posterior(1, 1 - own) for own in (0, 1)]
        return _widened(np.concatenate(draws), first, second)


def _widened(draws: Floats, *samples: TallySample) -> Floats:
    labelled = (effective_count(one.tallied.buckets.sums[:, _LABELLED]) for one in samples)
    count = min(*labelled, samples[0].units.df + 1)
    if count < 3:
        return np.full(len(draws), np.nan)
    factor = student_factor(count - 2) * np.sqrt((count + 1) / (count - 1))
    return np.asarray(draws.mean() + factor * (draws - draws.mean()))


def corrected(outcome: Outcome, judge: int) -> Metric:
    """`outcome` describes people's grades."""
    return Metric(
        name=outcome.name,
        summary=f"Mean of {outcome.name}, as people would grade it.",
        form=Moments,
        function=corrected_mean,
        focus=lambda: (judge, outcome.binary),
        best=outcome.best,
        range=outcome.range,
        needs=f"{HUMAN.name} {judge}",
        interval=PredictionPowered(),
    )
