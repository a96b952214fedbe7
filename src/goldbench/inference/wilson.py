"""Wilson's interval on an effective number of trials, for shares such as AUC.

The jackknife, which for AUC is DeLong's method, says how many trials the sample is worth. Where
its variance rests on few units, the count that the metric expects before looking steadies it.
"""

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.inference import jackknife
from goldbench.inference.few_units import student_factor, widening
from goldbench.inference.samples import TallySample
from goldbench.inference.spread import normal_scores
from goldbench.inference.units import REPLICATES

_EXPECTATION_WORTH = 4.0
"""The weight of the expected variance, in units of the jackknife's support."""
_PAIRING_STREAM = 4


def bound(share: Floats | float, trials: Floats | float, z: Floats | float) -> Floats:
    """The true share from which the observed one lies `z` standard errors down."""
    pull = np.square(z) / trials
    root = z * np.sqrt(share * (1 - share) / trials + pull / (4 * trials))
    return np.asarray((share + pull / 2 + root) / (1 + pull))


def draws(sample: TallySample) -> Floats:
    return _at(sample, normal_scores(REPLICATES))


def difference(first: TallySample, second: TallySample) -> Floats:
    """Both intervals, joined by the correlation of the two systems' influences."""
    a, b = first.pull, second.pull
    scale = np.linalg.norm(a) * np.linalg.norm(b)
    correlation = float(np.clip(a @ b / scale, -1, 1)) if scale else 0.0
    doubt = student_factor(2 * jackknife.support(a - b) + 2) ** 2
    unseen = 1 / _trials(first) / _trials(second)
    apart = min(max(1.0, 1 - correlation), (1 - correlation) * doubt + unseen)
    shared = normal_scores(REPLICATES) * np.sqrt(1 - apart / 2)
    own = first.units.rng(_PAIRING_STREAM).permutation(normal_scores(REPLICATES))
    own = np.concatenate([own, -own]) * np.sqrt(apart / 2)
    shared = np.concatenate([shared, shared])
    return _at(first, shared + own) - _at(second, shared - own)


def _at(sample: TallySample, z: Floats) -> Floats:
    low, high = sample.metric.range
    centre = sample.value
    if sample.metric.interval == "wilson-debiased":
        centre = centre - jackknife.bias(sample.value, sample.left_out)
    share = float(np.clip((centre - low) / (high - low), 0, 1))
    return low + (high - low) * bound(share, _trials(sample), z * widening(sample.units))


def _trials(sample: TallySample) -> float:
    assert sample.metric.trials is not None
    low, high = sample.metric.range
    share = float((sample.value - low) / (high - low))
    expected = sample.metric.trials(sample.rows) / sample.units.clumping
    pull = sample.pull / (high - low)
    support = jackknife.support(pull)
    if not (support and 0 < share < 1):
        return expected
    seen = float(pull @ pull) / (share * (1 - share))
    steadied = (support * seen + _EXPECTATION_WORTH / expected) / (support + _EXPECTATION_WORTH)
    return 1 / max(seen, steadied)
