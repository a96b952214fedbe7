"""From a pool with labels for a sample of its items to weighted rows that stand for all."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.inputs import Column, Inputs, numbers_or_nan
from goldbench.core.labels import label_key
from goldbench.core.metric import Metric
from goldbench.core.roles import INCLUSION
from goldbench.core.rows import Rows
from goldbench.inference.resampling.samples import Sample, Sampler
from goldbench.inference.resampling.survey import Survey, SurveySample
from goldbench.io.columns.convert import as_column
from goldbench.scoring.surveys.guesses import Guesses

_PRIOR, _LEAST_PRIOR = 1.5, 0.1
"""How many pseudo-observations the pool gets in all, and a stratum at least."""
_COPIES = 8
_BANDS = 8


@dataclass(frozen=True)
class Surveyed:
    """What an evaluation of a sample needs beside its labelled rows."""

    survey: Survey
    systems: Mapping[str, Rows]
    """The labelled rows, and then the pseudo-observations."""
    origins: Ints
    """For each of those rows, the labelled item that it is or copies."""
    pool: int
    blank: int
    """How many items were drawn and have no label."""

    def sample(self, labelled: Sample, system: str, metric: Metric, items: Ints | None) -> Sample:
        """The sample of these labelled items, with the design's draws."""
        rows = np.arange(len(self.origins))
        rows = rows if items is None else np.flatnonzero(np.isin(self.origins, items))
        sampler = Sampler(self.systems[system].take(rows), self.survey.cells(rows))
        return SurveySample(labelled, sampler.sample(metric), self.survey)


def labelled_items(pool: Inputs) -> tuple[Ints, Floats, int]:
    """The items with a label, the chance of each of that, and how many were drawn in vain.

    Blank rows lower the chance of the others that were drawn about as likely.
    """
    chances = numbers_or_nan(pool.gold.columns[INCLUSION.name])
    drawn = np.flatnonzero(~np.isnan(chances))
    gaps = pool.gold.columns["truth"].take(drawn).missing()
    filled: Bools = np.ones(len(drawn), bool) if gaps is None else ~gaps
    levels = np.unique(chances[drawn])
    if len(levels) > _BANDS:
        levels = np.quantile(chances[drawn], np.arange(1, _BANDS + 1) / _BANDS)
    bands = np.searchsorted(levels, chances[drawn])
    answered = np.bincount(bands, filled) / np.maximum(np.bincount(bands), 1)
    return drawn[filled], (chances[drawn] * answered[bands])[filled], int((~filled).sum())


def with_weights(inputs: Inputs, weights: Floats, truth: Column | None = None) -> Inputs:
    """Rows of a pool as an ordinary weighted test set."""
    columns = {k: one for k, one in inputs.gold.columns.items() if k != INCLUSION.name}
    columns |= {"weight": as_column(weights, "weight"), "truth": truth or columns["truth"]}
    return replace(inputs, gold=replace(inputs.gold, columns=columns))


def as_drawn(guesses: Guesses, items: Ints, chances: Floats) -> Guesses:
    """The guesses by labels or by scores, whichever the sample's chances follow more closely.

    So the order of the metrics changes no value, unless the chances fit both equally well.
    """

    def unexplained(one: Guesses) -> float:
        strata, logs = one.strata[items], np.log(chances)
        means = np.bincount(strata, logs) / np.maximum(np.bincount(strata), 1)
        return round(float(np.var(logs - means[strata])), 9)

    return min(guesses, replace(guesses, by_labels=not guesses.by_labels), key=unexplained)


def design_of(
    guesses: Guesses, items: Ints, chances: Floats, seed: int
) -> tuple[Survey, Ints, Column]:
    """The design of these labelled items, with the origin and the truth of each of its rows.

    The strata are those of the systems that are scored, whichever the sample was drawn for.
    """
    gold, rng = guesses.inputs.gold, np.random.default_rng([seed, 2])
    strata = _with_labels(guesses.strata, items)
    stated = gold.columns["weight"].numbers() if "weight" in gold.columns else np.ones(len(gold))
    groups = gold.columns.get("group")
    units = Survey.folded(np.arange(len(gold)) if groups is None else groups.keys().codes, seed)
    if groups is None:
        # No two labelled items share a unit, unless there are more of them than units.
        units[items] = np.arange(len(items)) % (units.max() + 1)
    shape = (strata.max() + 1, units.max() + 1)
    pool = np.bincount(strata * shape[1] + units, stated, shape[0] * shape[1]).reshape(shape)
    own, sizes = strata[items], pool.sum(axis=1)
    weights = stated[items] / chances
    weights *= (sizes / np.bincount(own, weights))[own]
    copies = np.concatenate(
        [rng.choice(np.flatnonzero(own == at), _COPIES) for at in range(len(pool))]
    )
    origins = np.concatenate([np.arange(len(items)), copies])
    priors = np.maximum(_PRIOR * sizes / sizes.sum(), _LEAST_PRIOR)[own[copies]] / _COPIES
    survey = Survey(
        strata=own[origins],
        weights=weights[origins],
        units=units[items],
        priors=priors,
        pool=pool.astype(np.float64),
        seed=seed,
    )
    return survey, origins, _with_pseudo_labels(guesses, items, copies, rng)


def _with_labels(strata: Ints, items: Ints) -> Ints:
    """A stratum with fewer than two labels is merged into the nearest that has them."""
    kept = np.flatnonzero(np.bincount(strata[items], minlength=strata.max() + 1) > 1)
    if not len(kept):
        return np.zeros_like(strata)
    return np.asarray(np.abs(np.arange(strata.max() + 1)[:, None] - kept).argmin(axis=1)[strata])


def _with_pseudo_labels(
    guesses: Guesses, items: Ints, copies: Ints, rng: np.random.Generator
) -> Column:
    """The labels, and for each copy one that stands for what the sample may have missed.

    Copies make each system right in turn, or are wrong for all where the systems agree.
    """
    truth = guesses.inputs.gold.columns["truth"].take(items)
    turn, systems = np.arange(len(copies)), len(guesses.inputs.systems)
    if guesses.numeric:
        values, said = truth.numbers(), guesses.amounts[:, items]
        miss = np.abs(values - said).max() * rng.choice([-1, 1], len(copies)) * 1.5
        made = np.where(turn % 2, said[turn // 2 % systems, copies] + miss, values[copies])
        return as_column(
            np.concatenate([values, made.clip(values.min(), None) if values.min() >= 0 else made]),
            truth.name,
        )
    (names, codes), labels = guesses.labels, truth.labels()
    place = {label_key(name): at for at, name in enumerate(labels.names)}
    codes = np.array([*(place.get(label_key(name), -1) for name in names), -1])[
        codes[:, items[copies]]
    ]
    right = np.where(
        codes[turn % systems, turn] < 0, labels.codes[copies], codes[turn % systems, turn]
    )
    other = (right + rng.integers(1, max(len(place), 2), len(copies))) % len(place)
    chosen = np.where((np.ptp(codes, axis=0) == 0) & (turn % 2 == 1), other, right)
    first = np.unique(labels.codes, return_index=True)[1]
    return truth.take(np.concatenate([np.arange(len(items)), first[chosen]]))
