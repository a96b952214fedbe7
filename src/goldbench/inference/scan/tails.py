"""How unlikely it is that a random subset of the losses has so high a mean."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from goldbench.core.arrays import Bools, Floats, Ints, effective_count

_MOST_LEVELS = 256
_FEWEST_CLUSTERS = 5


@dataclass(frozen=True)
class Tilting:
    """The rate function of a mean of these losses, by exponential tilting (Cramér's theorem).

    Losses are skewed, and a search looks far into the tail, where a normal z would be too high.
    """

    means: Floats
    rates: Floats

    @classmethod
    def of(cls, losses: Floats) -> Self:
        ordered = np.sort(losses)
        # Finer towards both ends, which decide the tails.
        shares = (1 - np.cos(np.linspace(0, np.pi, _MOST_LEVELS + 1))) / 2
        changes = np.flatnonzero(np.diff(ordered)) + 1
        cuts = changes if len(changes) < _MOST_LEVELS else (shares[:-1] * len(ordered)).astype(int)
        starts = np.union1d([0], cuts)
        counts = np.diff(starts, append=len(ordered))
        centred = np.add.reduceat(ordered, starts) / counts - ordered.mean()
        tilts = np.sinh(np.linspace(-5, 5, 801)) / (4 * ordered.std())
        exponents = np.outer(tilts, centred) + np.log(counts / len(ordered))
        cumulants = scipy.special.logsumexp(exponents, axis=1)
        shifts = np.exp(exponents - cumulants[:, None]) @ centred
        return cls(ordered.mean() + np.maximum.accumulate(shifts), tilts * shifts - cumulants)

    def z(self, sums: Floats, counts: Floats, total: float, rows: int) -> Floats:
        """The signed root of the likelihood ratio of each subset against the other rows."""
        inside, outside = sums / counts, (total - sums) / (rows - counts)
        deviance = counts * self._rate(inside) + (rows - counts) * self._rate(outside)
        return np.asarray(np.sign(inside - outside) * np.sqrt(2 * deviance))

    def _rate(self, means: Floats) -> Floats:
        # Its root is nearly straight, so that is what is interpolated.
        roots = np.sign(self.means - self.means[len(self.means) // 2]) * np.sqrt(self.rates.clip(0))
        return np.asarray(np.interp(means, self.means, roots) ** 2)


def self_normalised(losses: Floats, inside: Bools) -> float:
    """The z of a subset's mean by its own spread, for losses whose variance differs by subset."""
    terms = (inside - inside.mean()) * (losses - losses.mean())
    return float(terms.sum() / np.sqrt(terms @ terms)) if terms.any() else 0.0


def influences(losses: Floats, inside: Bools) -> Floats:
    """Each row's part in the error of the mean inside less the mean outside."""
    within, without = (losses - losses[side].mean() for side in (inside, ~inside))
    return np.asarray(np.where(inside, within / inside.sum(), -without / (~inside).sum()))


@dataclass(frozen=True)
class Clusters:
    """One way in which the rows hang together, such as their groups or stretches of time."""

    codes: Ints
    correlation: float
    """Of the losses of two rows in one cluster."""

    @classmethod
    def of(cls, codes: Ints, losses: Floats) -> Self:
        centred, sizes = losses - losses.mean(), np.bincount(codes)
        sums, squares = np.bincount(codes, centred), centred @ centred
        pairs = float(sizes @ (sizes - 1))
        share = (sums @ sums - squares) / pairs / (squares / len(losses)) if pairs else 0.0
        return cls(codes, float(np.clip(share, 0, 1)))

    def centred(self, losses: Floats) -> Floats:
        """Less the mean of each row's cluster."""
        means = np.bincount(self.codes, losses) / np.maximum(np.bincount(self.codes), 1)
        return np.asarray(losses - means[self.codes])

    def design_effect(self, losses: Floats, inside: Bools) -> float:
        """The larger of the sandwich's and the one that the correlation implies, and at least 1."""
        contrast, own = inside - inside.mean(), influences(losses, inside)
        overlap, sandwich = (np.sum(np.bincount(self.codes, one) ** 2) for one in (contrast, own))
        implied = 1 + self.correlation * (overlap / (contrast @ contrast) - 1)
        return max(1.0, float(implied), float(sandwich / (own @ own)) if own.any() else 1.0)

    def deflated(self, z: float, losses: Floats, inside: Bools) -> float:
        """A z for independent rows, as the normal score of a cluster-robust t."""
        sides = (np.bincount(self.codes, side).astype(np.float64) for side in (inside, ~inside))
        clusters, effect = min(map(effective_count, sides)), self.design_effect(losses, inside)
        if clusters < _FEWEST_CLUSTERS and effect > 1:
            return 0.0
        # Only the variance beyond that of independent rows is estimated (Satterthwaite).
        df = max(clusters - 1, 1) / max(1 - 1 / effect, 1e-3) ** 2
        return float(-scipy.special.ndtri(max(scipy.special.stdtr(df, -z / effect**0.5), 1e-300)))
