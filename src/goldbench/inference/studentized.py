"""The bootstrap-t, for means and smooth functions of means, on the jackknife's influences."""

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.inference import jackknife
from goldbench.inference.few_units import student_scores
from goldbench.inference.samples import TallySample
from goldbench.inference.units import REPLICATES, Units

_MOST_SKEW = 4.0
"""A resample of equal values has an infinite t, so t is held to this multiple of Student's."""


def draws(sample: TallySample) -> Floats:
    to_scale, from_scale = sample.metric.link or (np.asarray, np.asarray)
    with np.errstate(all="ignore"):
        pull = jackknife.influence(to_scale(sample.left_out))
        return np.asarray(from_scale(to_scale(sample.value) + _errors(pull, sample.units)))


def difference(first: TallySample, second: TallySample) -> Floats:
    pull = first.pull - second.pull
    return np.asarray(first.value - second.value + _errors(pull, first.units))


def _errors(pull: Floats, units: Units) -> Floats:
    """How far the truth may lie from the value: on each side the wider of Student's and ours."""
    error = float(np.linalg.norm(pull))
    if not error > 0:
        return np.zeros(REPLICATES)
    pull = pull / error
    sums, squares = (units.resample_counts() @ np.stack([pull, pull * pull], axis=1)).T
    variances = np.maximum(squares - sums * sums / len(pull), 1e-12) * len(pull) / (len(pull) - 1)
    resampled = np.sort(-sums / np.sqrt(variances))
    student = student_scores(REPLICATES, min(units.effective, units.size) - 1)
    return np.asarray(error * student * np.clip(resampled / student, 1, _MOST_SKEW))
