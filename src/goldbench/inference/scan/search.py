"""Finds the rules under which losses are higher than chance allows, one after another."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import scipy

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.inference.scan.rules import Rule, Rules
from goldbench.inference.scan.tails import Clusters, Tilting, self_normalised

FEWEST_ROWS, LEAST_SHARE, LARGEST_SHARE = 10, 0.005, 0.6
_FOR_SINGLES = 0.3
"""Their part of the false alarms. They are far fewer than the pairs, so a short rule goes first."""
_CANDIDATES = 60
_CLIPPED = 0.01
_CLEAR = 3.5
_ROUNDING = 1e-4
_STANDS_OUT = 2.0
"""The z that a shortened rule must have by itself."""


class Found(NamedTuple):
    """A rule whose rows have high losses."""

    rule: Rule
    z: float
    p_adjusted: float
    bar: float
    """The z that it needed."""


@dataclass(frozen=True)
class Scan:
    """A search of all the rules on some rows, with a limit on the chance of any false claim."""

    rules: Rules
    alpha: float
    clusterings: Sequence[Ints] = ()
    """Each says which rows hang together."""
    narrowing: float = 1.0
    """How many conditions there were for each that was kept, if only promising ones were."""
    seed: int = 0

    @cached_property
    def _counts(self) -> Floats:
        return np.asarray(np.rint(self.rules.sums(np.ones(len(self.rules)))[0]))

    @cached_property
    def _fewest(self) -> float:
        return max(FEWEST_ROWS, LEAST_SHARE * len(self.rules))

    @cached_property
    def _allowed(self) -> Bools:
        """Rules of a fair size, each once, without pairs that say no more than one condition."""
        counts, alone = self._counts, np.diag(self._counts)
        sized = (counts >= self._fewest) & (counts <= LARGEST_SHARE * len(self.rules))
        adds = np.triu(counts < np.minimum.outer(alone, alone))
        return np.asarray(sized & (adds | np.eye(len(counts), dtype=bool)))

    @cached_property
    def _tests(self) -> Floats:
        """By how much a p-value is multiplied: for a rule of one condition, and for one of two."""
        singles, pairs = int(np.trace(self._allowed)), np.triu(self._allowed, 1)
        if not pairs.any():
            return np.full(2, max(singles, 1) * self.narrowing)
        bonferroni = -scipy.special.ndtri(self.alpha * (1 - _FOR_SINGLES) / pairs.sum())
        effective = self.rules.effective_tests(pairs, bonferroni, np.random.default_rng(self.seed))
        tests = np.array([max(singles, 1) / _FOR_SINGLES, effective / (1 - _FOR_SINGLES)])
        return np.asarray(tests * self.narrowing ** np.array([1, 2]))

    @cached_property
    def bars(self) -> Floats:
        """The z that a rule of one condition needs, and one of two."""
        return np.asarray(-scipy.special.ndtri(self.alpha / self._tests))

    def found(
        self,
        losses: Floats,
        *,
        exchangeable: bool,
        classes: Ints | None = None,
        signed: Floats | None = None,
    ) -> Iterator[tuple[Found, bool]]:
        """The clearest rule, then the clearest on the rows outside it, and so on.

        Each comes with whether it owes its losses to its mix of `classes` alone. After the first
        that does, the search allows for the classes, or every proxy of a hard one would follow.
        Losses are `exchangeable` unless their variance may differ where their mean does not.
        A rule's own mean of `signed`, if that is given, must be clearly above zero.
        """
        left, rules, counts = np.arange(len(losses)), self.rules, self._counts
        within_classes = None if classes is None else Clusters(classes, 0).centred(losses)
        while len(left) > 2 * self._fewest:
            sized = counts if signed is None else counts * (rules.sums(signed[left])[0] > _ROUNDING)
            best = self._clearest(
                rules, sized, losses[left], left, signed, exchangeable=exchangeable
            )
            if best is None:
                return
            inside = rules.holds(best.rule)
            by_mix = within_classes is not None and _explains(
                within_classes[left], losses[left], inside
            )
            yield best, by_mix
            if by_mix and within_classes is not None:
                losses, within_classes, exchangeable = within_classes, None, False
                continue
            counts = counts - np.rint(
                rules.take(np.flatnonzero(inside)).sums(np.ones(inside.sum()))[0]
            )
            left, rules = left[~inside], rules.take(np.flatnonzero(~inside))

    def _clearest(
        self,
        rules: Rules,
        counts: Floats,
        losses: Floats,
        rows: Ints,
        signed: Floats | None,
        *,
        exchangeable: bool,
    ) -> Found | None:
        losses = _clipped(losses)
        allowed = self._allowed & (counts >= self._fewest) & (counts <= len(rows) - self._fewest)
        if not (allowed.any() and np.ptp(losses)):
            return None
        losses = (losses - losses.mean()) / losses.std()
        clusterings = [Clusters.of(codes[rows], losses) for codes in self.clusterings]
        # Rules that only pick out hard clusters could crowd out one that holds within clusters.
        views = [losses, *(one.centred(losses) for one in clusterings)]
        sums, sizes = rules.sums(*views)[:, allowed], counts[allowed]
        zs = Tilting.of(losses).z(sums[0], sizes, 0.0, len(rows))
        named = np.argwhere(allowed)
        tiers = (named[:, 0] != named[:, 1]).astype(np.intp)
        passing = np.flatnonzero(zs > self.bars[tiers])
        keys = [zs - self.bars[tiers], *(sums[1:] / np.sqrt(sizes * (1 - sizes / len(rows))))]
        picked = np.unique([passing[np.argsort(-key[passing])[:_CANDIDATES]] for key in keys])
        best, widest = None, 0.0
        for at in sorted(picked.astype(np.intp), key=lambda at: -keys[0][at]):
            if keys[0][at] <= widest:
                break
            rule, bar = (int(named[at, 0]), int(named[at, 1])), self.bars[tiers[at]]
            inside = rules.holds(rule)
            if signed is not None and not _is_positive(signed[rows[inside]]):
                continue
            deflated = partial(_deflated, clusterings, losses, inside)
            # The likelihood ratio finds a slice's edges best, though it may overstate its z.
            sharp = deflated(float(zs[at]))
            z = sharp if exchangeable else min(sharp, deflated(self_normalised(losses, inside)))
            if z > bar and sharp - bar > widest:
                p_adjusted = float(scipy.special.ndtr(-z) * self._tests[tiers[at]])
                best, widest = Found(rule, z, p_adjusted, bar), sharp - bar
        if best is None or best.rule[0] == best.rule[1]:
            return best
        own = None if signed is None else signed[rows]
        return self._shortened(best, rules, losses, clusterings, own)

    def _shortened(
        self,
        found: Found,
        rules: Rules,
        losses: Floats,
        clusterings: Sequence[Clusters],
        signed: Floats | None,
    ) -> Found:
        """The rule without a condition whose cut leaves out rows that are like those it keeps.

        Among so many conditions, one always trims a real slice a little by luck. The shorter rule
        holds the rows that passed the test, so it keeps their p-value.
        """
        inside, shorter = rules.holds(found.rule), []
        needed = -scipy.special.ndtri(self.alpha / (self._tests[0] * _FOR_SINGLES))
        for one in (one for one in found.rule if self._allowed[one, one]):
            wider = rules.holds((one, one))
            if wider.all() or not (signed is None or _is_positive(signed[wider])):
                continue
            within = [Clusters(own.codes[wider], own.correlation) for own in clusterings]
            if _z_of(within, losses[wider], inside[wider]) < needed:
                shorter.append((_z_of(clusterings, losses, wider), one))
        z, one = max(shorter, default=(0.0, 0))
        if z < _STANDS_OUT:
            return found
        return Found((one, one), z, found.p_adjusted, min(self.bars[0], z))

    def detectable(self, losses: Floats, share: float) -> float:
        """How much higher the mean loss of a slice of this share must be, for 80% power.

        NaN if no loss is that high.
        """
        if not np.ptp(losses := _clipped(losses)):
            return math.nan
        rows, tilting = len(losses), Tilting.of(losses)
        effects = [
            1 + Clusters.of(codes, losses).correlation * (rows / (codes.max() + 1) - 1)
            for codes in self.clusterings
        ]
        means = tilting.means[tilting.means > losses.mean()]
        sizes = np.full(len(means), share * rows)
        zs = tilting.z(means * sizes, sizes, losses.sum(), rows) / math.sqrt(max([1, *effects]))
        enough = means[zs > self.bars[1] + scipy.special.ndtri(0.8)]
        return float(enough[0] - losses.mean()) if len(enough) else math.nan


def _is_positive(values: Floats) -> bool:
    """Whether their mean is two standard errors above zero."""
    return bool(values.sum() > 2 * np.sqrt(values @ values))


def _z_of(clusterings: Sequence[Clusters], losses: Floats, inside: Bools) -> float:
    """That of the losses inside against the others."""
    if inside.all() or not np.ptp(losses):
        return 0.0
    sums, sizes = np.array([losses[inside].sum()]), np.array([float(inside.sum())])
    z = float(Tilting.of(losses).z(sums, sizes, losses.sum(), len(losses))[0])
    return _deflated(clusterings, losses, inside, z)


def _deflated(clusterings: Sequence[Clusters], losses: Floats, inside: Bools, z: float) -> float:
    return min([z, *(one.deflated(z, losses, inside) for one in clusterings)])


def _clipped(losses: Floats) -> Floats:
    """Without the extremes, of which one could make a slice. Rare errors of one size stay."""
    departures = losses[losses != np.median(losses)]
    if not len(departures):
        return losses
    low, high = np.quantile(departures, [_CLIPPED, 1 - _CLIPPED], method="nearest")
    return np.asarray(losses.clip(min(low, np.median(losses)), max(high, np.median(losses))))


def _explains(within_classes: Floats, losses: Floats, inside: Bools) -> bool:
    """Whether a slice's excess is mostly gone, and within chance, once classes are allowed for."""
    raw, left = (one[inside].mean() - one[~inside].mean() for one in (losses, within_classes))
    return bool(left < raw / 2 and self_normalised(within_classes, inside) < _CLEAR)


def after_selection(excess: float, error: float, bar: float, level: float) -> Floats:
    """An excess that had to pass `bar` to be seen at all: its estimate, and its interval's ends.

    They are the mean and the quantiles of its likelihood given that it passed (Ghosh, Zou and
    Wright 2008), which leaves an excess far above the bar as it is.
    """
    if not error > 0:
        return np.full(3, excess)
    grid = np.linspace(
        max(0, min(excess, bar) - 6 * error, excess - 12 * error), excess + 6 * error, 2001
    )
    logs = -(((excess - grid) / error) ** 2) / 2 - scipy.special.log_ndtr((grid - bar) / error)
    weights = scipy.special.softmax(logs)
    ends = np.interp([(1 - level) / 2, (1 + level) / 2], np.cumsum(weights), grid)
    return np.array([weights @ grid, *ends])
