"""How many labels each stratum gets, and which of its items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.io.align.label_sheet import DIGITS
from goldbench.scoring.surveys.guesses import Guesses

_AT_RANDOM = 0.08
"""The share of a comparison's labels that is spread evenly, so that every item keeps a chance."""
_MOST_LOSS = 1.18
"""By how much a lone system's variance may grow, if its doubt says nothing of its errors."""
_FEWEST = 2


@dataclass(frozen=True)
class Allocation:
    """A stratified design: Neyman's allocation by the systems' doubt, mixed with an even one."""

    guesses: Guesses
    evenly: bool = False
    """Whether every stratum gets as many labels, whatever its size and doubt."""

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.guesses.strata)

    @cached_property
    def _rates(self) -> Floats:
        """Each stratum's chance, relative to that of a plain random sample."""
        doubt, shares = self.guesses.doubt, self.sizes / self.sizes.sum()
        if self.evenly:
            return np.asarray(1 / shares / len(shares))
        if not np.ptp(doubt):
            return np.ones(len(shares))
        spread = np.sqrt(np.bincount(self.guesses.strata, doubt**2) / self.sizes)
        even = np.linspace(_AT_RANDOM, 1, 200)[:, None]
        mixes = even + (1 - even) * spread / (shares @ spread)
        if len(self.guesses.inputs.systems) > 1:
            return np.asarray(mixes[0])
        return np.asarray(mixes[np.argmax((1 / mixes) @ shares <= _MOST_LOSS)])

    def counts(self, labels: int, least: Ints | None = None, room: Ints | None = None) -> Ints:
        """Each stratum's part of so many labels. What a full one cannot take goes to the others."""
        room = self.sizes if room is None else room
        floor = np.minimum(np.maximum(_FEWEST, 0 if least is None else least), room)
        wanted, (low, high) = min(labels, room.sum()), (0.0, 1 / self._rates.min())
        for _ in range(60):
            middle = (low + high) / 2
            exact = (middle * self._rates * self.sizes).clip(floor, room)
            low, high = (middle, high) if exact.sum() < wanted else (low, middle)
        counts = np.floor(exact + 1e-9).astype(np.intp)
        counts[np.argsort(counts - exact)[: max(wanted - counts.sum(), 0)]] += 1
        return np.asarray(np.minimum(counts, room))

    def drawn(self, labels: int, earlier: Floats, seed: int) -> Floats:
        """For every item its inclusion probability if it is in the sample, and else NaN.

        `earlier` has the same of a first round, which is topped up by so many labels. If its
        chances were not alike within these strata, its items stand only for themselves.
        """
        strata, before = self.guesses.strata, np.flatnonzero(~np.isnan(earlier))
        taken = np.bincount(strata[before], minlength=len(self.sizes))
        levels = np.unique(np.column_stack([strata[before], earlier[before]]), axis=0)
        continues = (
            len(levels) == np.count_nonzero(taken)
            and not ((earlier[before] == 1) & (taken < self.sizes)[strata[before]]).any()
        )
        if continues:
            counts = self.counts(labels + len(before), taken)
            rates, new = counts / self.sizes, counts - taken
        else:
            new = self.counts(labels, room=self.sizes - taken)
            rates = new / np.maximum(self.sizes - taken, 1)
        rates = np.array([float(f"{rate:.{DIGITS}g}") for rate in rates])
        chances, rng = np.full(len(strata), np.nan), np.random.default_rng([seed, len(before)])
        chances[before] = rates[strata[before]] if continues else 1
        for stratum, count in enumerate(new):
            free = np.flatnonzero((strata == stratum) & np.isnan(earlier))
            chances[rng.choice(free, count, replace=False)] = rates[stratum]
        return chances
