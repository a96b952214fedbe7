"""How precise a number of labels will be, from a pilot's labels or from made-up ones."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from goldbench.core.arrays import Floats
from goldbench.core.inputs import Column, Inputs
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.roles import INCLUSION
from goldbench.inference.distribution import critical_value
from goldbench.inference.resampling.survey import survey_widening
from goldbench.io.columns.convert import as_column
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.setup import set_up
from goldbench.scoring.surveys.guesses import Guesses
from goldbench.scoring.surveys.worth import variances
from goldbench.studies.planning.allocation import Allocation

POWER, FEWEST_LABELS = 0.8, 20
_REHEARSED = 600
_NEITHER_RIGHT = 0.2
"""Of the disagreements among more than two classes."""
_PILOT_COUNTS_AS = 10
"""A stratum's made-up labels weigh as so many of a pilot's."""


def with_sample(pool: Inputs, chances: Floats, truth: Column) -> Inputs:
    """The pool as it is read beside a sheet with these chances and labels."""
    columns = {
        **pool.gold.columns,
        "truth": truth,
        INCLUSION.name: as_column(chances, INCLUSION.name),
    }
    return replace(pool, gold=replace(pool.gold, columns=columns))


def made_up_truth(guesses: Guesses, seed: int) -> Column:
    """Labels as the answers make them likely. Of several systems, each is as often right."""
    rng, systems = np.random.default_rng([seed, 3]), guesses.inputs.systems
    count = len(guesses.inputs.gold)
    whose, every = rng.integers(len(systems), size=count), np.arange(count)
    if guesses.numeric:
        spread = 2 * (np.sqrt(np.mean(guesses.doubt**2)) or guesses.amounts.std() or 1)
        return as_column(guesses.amounts[whose, every] + rng.normal(0, spread, count), "truth")
    (names, codes), chances = guesses.labels, guesses.chances(systems[0])
    names = names if len(names) > 1 else [*names, f"not {names[0]}"]
    said = codes[whose, every] % len(names)
    wrong = (
        1 - chances.max(axis=0)
        if chances.size
        else np.full(count, 0.5 if len(systems) == 1 else 0.1)
    )
    if len(systems) > 1 and guesses.by_labels:
        wrong = np.where(guesses.doubt > 0, _NEITHER_RIGHT * (len(names) > 2), wrong)
    other = (said + rng.integers(1, len(names), count)) % len(names)
    made = np.where(rng.random(count) < wrong, other, said)
    return as_column(np.array(names, dtype=object), "truth").take(made)


@dataclass(frozen=True)
class Precision:
    """The variance that a design gives a metric, or a difference, for any number of labels."""

    allocation: Allocation
    within: Floats
    """For one label, in each stratum."""
    overall: float
    """For one random label."""
    level: float

    @classmethod
    def of(
        cls, allocation: Allocation, metric: Metric, options: Options, pilot: Inputs | None
    ) -> Self:
        guesses = allocation.guesses
        options = options.changed(metrics=[metric], intervals=True)
        none = np.full(len(guesses.inputs.gold), np.nan)
        # Every stratum gets enough to show its variance, whatever its share of the real labels.
        even = Allocation(guesses, evenly=True)
        chances = even.drawn(_REHEARSED * len(allocation.sizes) // 2, none, options.seed)
        rehearsal = with_sample(guesses.inputs, chances, made_up_truth(guesses, options.seed))
        within, overall = variances(RowScope(set_up(rehearsal, options)), metric)
        if pilot is not None:
            scope = RowScope(setup := set_up(pilot, options))
            seen, whole = variances(scope, setup.metrics[0])
            assert setup.kept is not None
            counts = np.bincount(guesses.strata[setup.kept], minlength=len(within))
            trust = (
                np.ones(len(counts)) if guesses.numeric else counts / (counts + _PILOT_COUNTS_AS)
            )
            if len(seen) == len(within):
                within, overall = trust * seen + (1 - trust) * within, whole
            else:
                within, overall = within * whole / overall, whole
        return cls(allocation, within, overall, options.level)

    def error(self, labels: int, gap: float = 0) -> float:
        """The standard error. A true `gap` lies where the systems differ, and lowers it there."""
        sizes, counts = self.allocation.sizes, self.allocation.counts(labels)
        shares = sizes / sizes.sum()
        spread = np.sqrt(self.within)
        shift = gap * spread / (shares @ spread) if spread.any() else spread
        within = np.maximum(self.within - shift**2, self.within / 4)
        return math.sqrt(shares**2 @ (within / np.maximum(counts, 1)))

    def half_width(self, labels: int) -> float:
        """That of the interval which scoring will give, with its widening for few labels."""
        widening = survey_widening(labels, len(self.allocation.sizes))
        return critical_value(self.level) * widening * self.error(labels)

    def power(self, labels: int, gap: float) -> float:
        """The chance that so many labels show a true gap of this size.

        The interval is skewed towards zero, so an estimate must pass its half-width at no gap, as
        in a score test. Only the estimate's own spread is lowered by the gap.
        """
        if not (error := self.error(labels, gap)):
            return 1.0
        return float(scipy.special.ndtr((gap - self.half_width(labels)) / error))

    def labels_for(self, half_width: float | None, gap: float | None) -> int | None:
        """The fewest that reach this half-width and show this gap. None if not even all would."""

        def suffice(labels: int) -> bool:
            narrow = half_width is None or self.half_width(labels) <= half_width
            return narrow and (not gap or self.power(labels, gap) >= POWER)

        pool = int(self.allocation.sizes.sum())
        every = range(min(FEWEST_LABELS, pool), pool + 1)
        at = bisect_left(every, True, key=suffice)
        return every[at] if at < len(every) else None
