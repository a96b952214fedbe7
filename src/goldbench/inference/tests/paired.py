"""Textbook tests on paired differences: one difference for each row, query, fold or data set."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy

from goldbench.core.arrays import Floats
from goldbench.core.result import Note
from goldbench.inference.distribution import critical_value

_EXACT_FLIPS = 20
_EXACT_RANKS = 25
RANDOM_FLIPS = 20_000
_FLIP_BLOCK = 2000
_REFUTED = 0.05
NO_VARIANCE = Note(
    "no-variance",
    "the difference is the same everywhere, so there is no variance to test it against",
)


@dataclass(frozen=True)
class Outcome:
    """The result of a significance test: its p-value, its statistic and perhaps an interval."""

    p_value: float
    statistic: float = math.nan
    bounds: tuple[float, float] | None = None
    """The test's own interval for the difference, if it has one."""
    note: Note | None = None
    leaning: float = 0.0
    """For a test of ranks or signs: positive if it favours the first system."""
    unit_weights: Mapping[str, float] | None = None
    """Posterior probabilities that the difference is `below`, `within` or `above` the margin."""
    df: float = math.nan
    """The degrees of freedom of a t statistic."""


def differences(first: Floats, second: Floats) -> Floats:
    """`first - second` without the rounding noise that would pass for variance or break ties."""
    scale = max(float(np.abs(first).max()), float(np.abs(second).max()))
    if not 0 < scale < math.inf:
        return first - second
    unit = 10.0 ** (math.floor(math.log10(scale)) - 13)
    return np.round((first - second) / unit) * unit


def standard_error(d: Floats, factor: float) -> float:
    """`sqrt(factor * var(d))`, and exactly zero for a constant."""
    return 0.0 if len(d) < 2 or np.ptp(d) == 0 else float(np.sqrt(factor * d.var(ddof=1)))


def student(mean: float, error: float, df: float, level: float) -> Outcome:
    """Two-sided t-test and interval from a mean, its standard error and degrees of freedom."""
    if error == 0:
        return Outcome(math.nan, bounds=(math.nan, math.nan), note=NO_VARIANCE)
    t, half_width = mean / error, float(scipy.special.stdtrit(df, 0.5 + level / 2)) * error
    p_value = 2 * float(scipy.special.stdtr(df, -abs(t)))
    return Outcome(p_value, t, (mean - half_width, mean + half_width), df=float(df))


def t_test(d: Floats, level: float, overlap: float = 0.0) -> Outcome:
    """The paired t-test. `overlap` is test rows over training rows (Nadeau and Bengio 2003)."""
    return student(float(d.mean()), standard_error(d, 1 / len(d) + overlap), len(d) - 1, level)


def moderated_t(
    d: Floats, level: float, overlap: float, expected: float, prior_df: float
) -> Outcome:
    """Paired t-test with the variance of `d` shrunk towards an `expected` one (Smyth 2004).

    An expectation that `d` refutes, or that is nothing, is set aside.
    """
    seen, df = standard_error(d, 1) ** 2, len(d) - 1
    if not (seen > 0 and df * seen < expected * scipy.special.chdtri(df, _REFUTED)):
        return t_test(d, level, overlap)
    variance = (df * seen + prior_df * expected) / (df + prior_df)
    error = math.sqrt(variance * (1 / len(d) + overlap))
    return student(float(d.mean()), error, df + prior_df, level)


def bayesian_t(d: Floats, level: float, overlap: float, margin: float) -> Outcome:
    """Corani and Benavoli's (2015) correlated t-test: its posterior is the corrected t."""
    test = t_test(d, level, overlap)
    mean, error = float(d.mean()), standard_error(d, 1 / len(d) + overlap)
    if error == 0:
        return test
    below, above = scipy.special.stdtr(
        len(d) - 1, [(-margin - mean) / error, (mean - margin) / error]
    ).tolist()
    unit_weights = {"below": below, "within": max(0.0, 1 - below - above), "above": above}
    return replace(test, unit_weights=unit_weights)


def five_by_two(d: Floats) -> Outcome:
    """Dietterich's (1998) t-test on differences of shape (5, 2); the first is the numerator."""
    error = math.sqrt(float(np.square(d[:, 0] - d[:, 1]).mean()) / 2)
    test = student(float(d[0, 0]), error, 5, 0.95)
    return replace(test, bounds=None)


def sign_test(d: Floats) -> Outcome:
    """Exact, with ties left out. On right-or-wrong outcomes it is McNemar's exact test."""
    wins, losses = int(np.count_nonzero(d > 0)), int(np.count_nonzero(d < 0))
    tail = (
        float(scipy.special.bdtr(min(wins, losses), wins + losses, 0.5)) if wins + losses else 1.0
    )
    return Outcome(min(1.0, 2 * tail), wins, leaning=wins - losses)


def wilcoxon(d: Floats, *, split_zeros: bool = False) -> Outcome:
    """The signed-rank test. Zeros are left out or, as in Demšar, split between the sides."""
    from scipy import stats  # slow to import, and no default of `score` or `compare` needs it

    if not d.any():
        return Outcome(1.0, 0.0)
    ranked = d if split_zeros else d[d != 0]
    ranks = stats.rankdata(np.abs(ranked))
    lead = float(ranks @ np.sign(ranked))
    statistic = (float(ranks.sum()) - abs(lead)) / 2
    moving = ranks[ranked != 0]
    if len(moving) > _EXACT_RANKS:
        p = 2 * float(scipy.special.ndtr(-abs(lead) / np.linalg.norm(moving)))
        return Outcome(p, statistic, leaning=lead)
    # Doubled ranks are whole numbers, so the exact distribution is a product of polynomials.
    doubled = (2 * moving).astype(np.intp)
    chances = np.zeros(doubled.sum() + 1)
    chances[0] = 1
    for rank in doubled:
        chances = (chances + np.roll(chances, rank)) / 2
    tail = chances[: round(moving.sum() - abs(lead)) + 1].sum()
    return Outcome(min(1.0, 2 * float(tail)), statistic, leaning=lead)


def swaps(size: int, rng: np.random.Generator) -> list[Floats]:
    """Blocks of 0/1 rows: which units trade places. Every pattern, if there are few enough."""
    if 2**size <= RANDOM_FLIPS:
        return [((np.arange(2**size)[:, None] >> np.arange(size)) & 1).astype(np.float64)]
    blocks = range(RANDOM_FLIPS // _FLIP_BLOCK)
    return [rng.integers(2, size=(_FLIP_BLOCK, size), dtype=bool).astype(float) for _ in blocks]


def as_extreme(observed: float, shuffled: Floats, scale: float, *, exact: bool) -> Outcome:
    """A two-sided permutation p-value, in which a tie up to rounding counts as extreme."""
    shuffled = shuffled[~np.isnan(shuffled)]
    count = int(np.count_nonzero(np.abs(shuffled) >= abs(observed) - 1e-12 * scale))
    return Outcome(count / len(shuffled) if exact else (count + 1) / (len(shuffled) + 1))


def sign_flips(d: Floats, rng: np.random.Generator) -> Outcome:
    """The paired permutation test of a sum."""
    d = d[d != 0]
    exact = len(d) <= _EXACT_FLIPS
    if exact:
        sums = np.zeros(1)
        for one in d:
            sums = np.concatenate([sums + one, sums - one])
    else:
        sums = np.concatenate([d.sum() - 2 * block @ d for block in swaps(len(d), rng)])
    return as_extreme(float(d.sum()), sums, float(np.abs(d).sum()), exact=exact)


def delong(positives: Floats, negatives: Floats, level: float) -> Outcome:
    """DeLong's (1988) test, from each class's placements or their differences."""
    mean = float(positives.mean())
    error = math.hypot(*(standard_error(own, 1 / len(own)) for own in (positives, negatives)))
    if error == 0:
        return Outcome(1.0 if mean == 0 else math.nan, note=NO_VARIANCE)
    z, half_width = mean / error, critical_value(level) * error
    return Outcome(
        2 * float(scipy.special.ndtr(-abs(z))), z, (mean - half_width, mean + half_width)
    )
