"""The variance of a sum of influences that lie in time order, by equal-weighted cosines.

See Lazarus, Lewis, Stock and Watson (2018).
"""

import numpy as np

from goldbench.core.arrays import Floats, effective_count, ratio
from goldbench.inference.resampling.units import Variance

FEWEST_TIMES = 5
_FEWEST_COSINES = 4
_MOST_COSINES = 40
_COSINES_PER_ROOT = 0.35
"""Times T^(2/3). The paper's 0.4 is tuned to a lag-1 correlation of 0.7, and losses pass that."""
_BANDWIDTH = 0.5
"""The highest frequency used, as a share of the one at which an AR(1) spectrum has halved."""
_MOST_FADING = 3.0
"""Each frequency is corrected for bias with an AR(1) fit, by at most this factor."""
_SUSPICIOUS, _CLEAR = 1.5, 2.2
"""Normal scores. That for memory is lenient, since a short series shows little of it."""


def long_run_variance(
    influence: Floats, unit_weights: Floats, times: int, assumed: Floats
) -> Variance:
    """Of each column of `influence`, whose rows are stretches of time with these `unit_weights`.

    Where nothing suggests that time matters it is `assumed`, the variance of independent rows.
    Independent rows would otherwise pay for an estimate with few degrees of freedom.
    """
    most = np.clip(_COSINES_PER_ROOT * times ** (2 / 3), _FEWEST_COSINES, _MOST_COSINES)
    most = int(np.clip(effective_count(unit_weights) - 0.5, 1, most))
    squares = np.square(influence).sum(axis=0)
    lag = np.nan_to_num(ratio((influence[1:] * influence[:-1]).sum(axis=0), squares))
    memory = np.clip(lag, 1e-6, 1 - 1e-6)
    # The cosine at which an AR(1) spectrum has halved. Only slower ones show all the memory.
    halved = len(unit_weights) * (1 - memory) / (np.pi * np.sqrt(memory))
    df = np.clip(_BANDWIDTH * halved, min(_FEWEST_COSINES, most), most).astype(np.intp)
    order = np.arange(1, most + 1)[:, None]
    faded = np.minimum(1 + np.square(order / halved), _MOST_FADING)
    middles = (np.cumsum(unit_weights) - unit_weights / 2) / unit_weights.sum()
    spectrum = np.square(np.sqrt(2) * np.cos(np.pi * order * middles) @ influence)
    variance = np.cumsum(faded * spectrum, axis=0)[df - 1, np.arange(len(df))] / df
    # Stretches that vary less than chance makes them have no shocks that could last.
    lasting = ((lag + 1 / len(unit_weights)) * np.sqrt(len(unit_weights)) > _SUSPICIOUS) & (
        squares > 0.9 * assumed
    )
    slow = _exceeds(spectrum.mean(axis=0), assumed, most, _SUSPICIOUS)
    suspicious = (
        lasting | slow | _exceeds(squares, assumed, effective_count(unit_weights) - 1, _CLEAR)
    )
    return Variance(np.where(suspicious, variance, assumed), np.where(suspicious, df, np.inf))


def _exceeds(seen: Floats, expected: Floats, df: float, z: float) -> np.ndarray:
    """By more than a chi-square does at this normal score (Wilson and Hilferty 1931)."""
    spread = 2 / (9 * max(df, 1))
    return np.asarray(seen > expected * (1 - spread + z * np.sqrt(spread)) ** 3)
