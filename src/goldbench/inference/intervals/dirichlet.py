"""The Bayesian bootstrap (Rubin 1981) with a small prior: for counts, a Dirichlet on the cells."""

from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.inference.assumptions import Check
from goldbench.inference.distribution import normal_scores
from goldbench.inference.resampling import jackknife
from goldbench.inference.resampling.few_units import widening
from goldbench.inference.resampling.samples import TallySample


@dataclass(frozen=True, kw_only=True)
class Dirichlet:
    """Bayesian bootstrap interval (Rubin 1981), with a small prior and optional bias correction."""

    pseudo_observations: int | None = 2
    """The size of the prior; see `Tally.pseudo_observations`."""
    debiased: bool = False
    """For metrics that small counts bias, such as an average over many classes."""
    check: Check = lambda sample: None

    @property
    def name(self) -> str:
        return "dirichlet-debiased" if self.debiased else "dirichlet"

    def draws(self, sample: TallySample) -> Floats:
        posterior = sample.posterior(self.pseudo_observations)
        if not self.debiased:
            return _widened(posterior, sample)
        shift, se_inflation = _corrections(sample.value, sample.left_out, sample.posterior(0))
        return _widened(posterior, sample, se_inflation) + shift

    def difference(self, first: TallySample, second: TallySample) -> Floats:
        """Each system has its own pseudo-observations: they may differ on what was not seen."""
        prior = self.pseudo_observations
        posterior = np.concatenate(
            [first.posterior(prior, own) - second.posterior(prior, 1 - own) for own in (0, 1)]
        )
        if not self.debiased:
            return _widened(posterior, first)
        shift, se_inflation = _corrections(
            first.value - second.value,
            first.left_out - second.left_out,
            first.posterior(0) - second.posterior(0),
        )
        return _widened(posterior, first, se_inflation) + shift


def _corrections(value: Floats, left_out: Floats, plain: Floats) -> tuple[Floats, Floats]:
    """The bias correction and the inflation of the standard error for bootstrap draws.

    Resampling repeats a metric's bias and shrinks its variance.
    It shows too little of the bias, and the jackknife too much where it leaves out a class's
    only row, so their estimates are averaged.
    """
    repeated = plain.mean(axis=0) - value
    shift = -repeated - (repeated + jackknife.bias(value, left_out)) / 2
    error = np.sqrt(np.square(jackknife.influence(left_out)).sum(axis=0))
    return shift, np.clip(np.nan_to_num(ratio(error, plain.std(axis=0))), 1.0, 2.0)


def _widened(values: Floats, sample: TallySample, se_inflation: Floats | float = 1.0) -> Floats:
    factor = np.maximum(widening(sample.units), se_inflation)
    if (factor == 1).all():
        return values
    centre = values.mean(axis=0)
    return np.asarray(centre + factor * (values - centre))


@dataclass(frozen=True)
class DirichletMaximum:
    """Bayesian bootstrap interval for the maximum of many noisy values, which is biased upwards.

    The jackknife fails on a maximum, where it finds no bias or a wild one, so the bias is the
    bootstrap's alone.
    """

    name = "dirichlet-debiased"

    def draws(self, sample: TallySample) -> Floats:
        return _less_bias(Dirichlet().draws(sample), _repeated_bias(sample))

    def difference(self, first: TallySample, second: TallySample) -> Floats:
        bias = _repeated_bias(first) - _repeated_bias(second)
        return _less_bias(Dirichlet().difference(first, second), bias)


def _repeated_bias(sample: TallySample) -> Floats:
    return np.asarray(sample.posterior(0).mean(axis=0) - sample.value)


def _less_bias(draws: Floats, repeated: Floats) -> Floats:
    """Bootstrap draws corrected for bias, and widened for the uncertainty of that bias.

    The draws hold the repeated bias once, and the value holds it 0.5 to 2.5 times over.
    """
    doubt = np.abs(repeated) * np.clip(normal_scores(len(draws)) / 2, -1, 1)
    return np.asarray(np.sort(draws) - 2.5 * repeated + doubt)
