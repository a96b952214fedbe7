"""What a calibration, a net benefit or a gap means, in a sentence to follow the verdict."""

from collections.abc import Iterator, Sequence

import numpy as np

from goldbench.core.best import target_of
from goldbench.core.metric import Metric
from goldbench.core.result import Estimate
from goldbench.tasks.classification import risk_metrics
from goldbench.tasks.classification.fairness import gap_in_words, gaps_among
from goldbench.tasks.classification.group_calibration import calibration_in_words
from goldbench.tasks.classification.probability_metrics import Calibration
from goldbench.tasks.classification.rows import GROUPS, RISKS, Classified
from goldbench.tasks.hooks import Measure

_MOST_THRESHOLDS = 3
_BELOW_AND_ABOVE = {
    risk_metrics.calibration_slope: ("too extreme", "too near their mean"),
    risk_metrics.calibration_intercept: ("too high on the whole", "too low on the whole"),
    risk_metrics.oe_ratio: ("too high on the whole", "too low on the whole"),
}


def conclusions(
    system: str, rows: Classified, metrics: Sequence[Metric], measure: Measure
) -> Iterator[str]:
    """Sentences that interpret a system's fairness gap, calibration and net benefit."""
    calibrating = any(
        one.function in _BELOW_AND_ABOVE or one.form is Calibration for one in metrics
    )
    by_group = calibrating and rows.protected is not None and not rows.lacks(RISKS)
    if by_group and (said := calibration_in_words(system, rows, measure)):
        yield said
    gaps = [] if rows.lacks(GROUPS) else gaps_among(metrics)
    if first := next((one for one in gaps if not np.isnan(measure(system, one).value)), None):
        yield gap_in_words(system, rows, first, measure)
    if rows.lacks(RISKS):
        return
    faults: dict[str, None] = {}
    for metric in (one for one in metrics if one.function in _BELOW_AND_ABOVE):
        estimate, target = measure(system, metric), target_of(metric.best) or 0
        if estimate.high < target or estimate.low > target:
            faults[_BELOW_AND_ABOVE[metric.function][estimate.low > target]] = None
    if faults:
        yield (
            f"The risks of {system} are {' and '.join(faults)}. Recalibrate them on other rows "
            "before they are read as probabilities."
        )
    for metric in risk_metrics.net_benefits(list(metrics))[:_MOST_THRESHOLDS]:
        over_none = measure(system, metric)
        over_all = measure(system, risk_metrics.over_treating_all(metric))
        if not (np.isnan(over_none.low) and np.isnan(over_all.low)):
            claims = f"{_claim(over_all)} treating all, and {_claim(over_none)} treating none"
            yield f"At a risk of {metric.argument:g}, {system} {claims}."


def _claim(advantage: Estimate) -> str:
    if advantage.value == 0 and np.isnan(advantage.low):
        return "is the same as"
    if advantage.high < 0:
        return "is worse than"
    return "beats" if advantage.low > 0 else "is not shown to beat"
