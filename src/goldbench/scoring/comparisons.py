"""Paired differences between systems, their tests, and the verdicts."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.best import as_compared, distance_note, target_of
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import (
    INTERVALS_OFF,
    Best,
    Comparison,
    Note,
    Verdict,
    changed,
    noted,
    unnoted,
)
from goldbench.inference import power
from goldbench.inference.intervals import methods
from goldbench.inference.intervals.distance import in_distance
from goldbench.inference.intervals.named import INTERVALS
from goldbench.inference.resampling.jackknife import influence
from goldbench.inference.tests.adjust import holm
from goldbench.inference.tests.few_flips import least_p_value
from goldbench.inference.tests.named import DEFAULT_TEST, TESTS
from goldbench.inference.tests.paired import Outcome
from goldbench.scoring.agreement import no_bolder_than, with_adjusted_interval
from goldbench.scoring.families import pairs
from goldbench.scoring.scope import Scope
from goldbench.scoring.violations import caveats

_AGAINST_THE_MEAN = "favours the system that is behind on average, so neither is called better"
_WORTH_BOUNDING = 0.2
Ends = tuple[float, float]
_UNKNOWN = (math.nan, math.nan)


def comparisons_of(
    scope: Scope,
    metrics: Sequence[Metric],
    repeats: Sequence[Scope] = (),
    leader: str | None = None,
) -> list[Comparison]:
    """Paired comparisons of every two systems on each metric that is not per class.

    With further `repeats`, each difference is between the means over them all.
    With a `leader`, the others are compared with it alone.
    """

    def mean(system: str, metric: Metric) -> float:
        if not repeats:
            return as_compared(scope.value(system, metric), metric.best)
        values = [one.value(system, metric) for one in (scope, *repeats)]
        defined = [value for value in values if not math.isnan(value)]
        return as_compared(fmean(defined or [math.nan]), metric.best)

    return [
        noted(
            compare_pair(scope, metric, pair, mean(pair[0], metric) - mean(pair[1], metric)),
            *caveats(scope, pair, metric),
        )
        for metric in metrics
        if not metric.per_class
        for pair in pairs(scope.systems, leader)
    ]


def compare_pair(
    scope: Scope, metric: Metric, pair: tuple[str, str], centre: float | None = None
) -> Comparison:
    """The paired comparison of two systems on a metric: difference, interval and p-value.

    It has no verdict yet, which must wait for the other pairs.
    `centre` replaces the difference on these items with one that is known from more.
    """
    system, against = pair
    values = {name: as_compared(scope.value(name, metric), metric.best) for name in pair}
    bare = Comparison(
        system=system,
        against=against,
        metric=metric.name,
        slice=scope.slice,
        difference=values[system] - values[against] if centre is None else centre,
    )
    if undefined := [name for name, value in values.items() if math.isnan(value)]:
        return noted(
            bare, Note("undefined", f"{metric.name} is undefined for {' and '.join(undefined)}")
        )
    if math.isnan(bare.difference):
        return noted(bare, Note("undefined", f"{metric.name} is undefined on some of the folds"))
    bare = noted(bare, distance_note(metric.best))
    if not scope.wants_intervals:
        return noted(bare, INTERVALS_OFF)
    found = noted(bare, scope.too_few) if scope.too_few else _resampled(bare, scope, metric)
    if target_of(metric.best) is not None:
        # The named tests ask whether the values differ, and not which is nearer.
        return found
    name = scope.setup.options.test
    if name is None and scope.setup.options.interval in TESTS and scope.se_inflation == 1:
        name = scope.setup.options.interval
    named = TESTS.get(name or DEFAULT_TEST)
    samples = [scope.sample(one, metric) for one in values] if name else []
    if name and named and named.compute and all(map(named.suits, samples)):
        outcome = named.compute(samples[0], samples[1], scope.setup.options.level)
        return within_range(tested(found, name, outcome), metric.range)
    return found


def _resampled(bare: Comparison, scope: Scope, metric: Metric) -> Comparison:
    first, second = scope.sample(bare.system, metric), scope.sample(bare.against, metric)
    named, level = INTERVALS.get(scope.setup.options.interval or ""), scope.setup.options.level
    is_default = not named or named.difference is methods.difference
    if is_default and (shared := _with_shared_test(bare, scope, metric)) is not None:
        return shared
    distribution = (named.difference if named else methods.difference)(first, second)
    distribution = distribution.widened(scope.se_inflation)
    if (target := target_of(metric.best)) is not None:
        a, b = (scope.distributions(name, metric)[0] for name in (bare.system, bare.against))
        distribution = in_distance(a, b, distribution, target)
    distribution = distribution.moved_to(bare.difference)
    low, high = distribution.bounds(level)
    if not math.isfinite(high - low):
        return noted(bare, Note("too-few-units", "too few values are defined to be resampled"))
    if high - low <= 1e-13 * abs(bare.difference) and bare.difference:
        # A sign test still holds where there is no variance.
        note = f"every {scope.unit} shows the same difference, so it has no interval"
        signed = changed(bare, p_value=2.0 ** (1 - scope.units.count), test="sign")
        return noted(signed, Note("no-variance", note))
    same = Note("same-scores", f"the two systems score the same on every {scope.unit}")
    found = changed(bare, low=low, high=high, p_value=distribution.p_value(), test=DEFAULT_TEST)
    found = noted(found, same if low == high else scope.caution(distribution.exact_on_counts))
    if not is_default:
        return within_range(found, metric.range)
    if found.p_value < _WORTH_BOUNDING:
        found = no_bolder_than(found, least_p_value(first, second), level)
    return _within_intervals(found, scope, metric)


def _within_intervals(one: Comparison, scope: Scope, metric: Metric) -> Comparison:
    level = scope.setup.options.level
    own = (scope.distributions(name, metric)[0].bounds(level) for name in (one.system, one.against))
    return within_range(one, metric.range, *own)


def _with_shared_test(bare: Comparison, scope: Scope, metric: Metric) -> Comparison | None:
    """For a metric that is `tested_as` another: that one's p-value, and its interval rescaled."""
    if (base := metric.tested_as) is None or any(scope.setup.further_runs.values()):
        return None
    pair = bare.system, bare.against
    gap, theirs = (scope.value(pair[0], m) - scope.value(pair[1], m) for m in (metric, base))
    if not (gap == bare.difference and abs(gap * theirs) > 0):
        return None
    test = _resampled(changed(bare, difference=theirs), scope, base)
    errors = (
        np.linalg.norm(
            influence(scope.sample(pair[0], m).left_out - scope.sample(pair[1], m).left_out)
        )
        for m in (metric, base)
    )
    # The two have other relative errors. A power allows for that, and keeps zero where it is.
    power = float(np.clip(np.nan_to_num(ratio(*errors) * abs(theirs / gap), nan=1), 0.5, 4))
    shares = test.low / theirs, test.high / theirs
    low, high = sorted(
        gap * (own if own < 0 else own**power if own < 1 else 1 + power * (own - 1))
        for own in shares
    )
    return _within_intervals(changed(test, difference=gap, low=low, high=high), scope, metric)


def within_range(
    one: Comparison, ends: Ends, system: Ends = _UNKNOWN, against: Ends = _UNKNOWN
) -> Comparison:
    """Clips a difference's interval to what the metric's range allows.

    No difference takes one system out of that range while the other is in its interval.
    An RMSE is never negative, so no system is ahead by more than the other's whole RMSE.
    """
    if "distance" in one.reasons:
        return one
    least, most = ends
    # Python's max and min keep their first argument against a NaN.
    low = max(least - most, least - against[1], system[0] - most)
    high = min(most - least, most - against[0], system[1] - least)
    return changed(
        one,
        low=max(one.low, min(low, one.difference, 0)),
        high=min(one.high, max(high, one.difference, 0)),
    )


def tested(comparison: Comparison, test: str, outcome: Outcome) -> Comparison:
    """The comparison with a named test's p-value, statistic and, if it has one, interval."""
    low, high = outcome.bounds or (comparison.low, comparison.high)
    note = outcome.note
    if outcome.leaning * comparison.difference < 0 and outcome.p_value < 0.5:
        note = Note("test-against-mean", f"the {test} test {_AGAINST_THE_MEAN}")
    return changed(
        noted(unnoted(comparison), note) if note or outcome.bounds else comparison,
        low=low,
        high=high,
        p_value=outcome.p_value,
        statistic=outcome.statistic,
        df=outcome.df,
        test=test,
        probabilities=outcome.unit_weights,
    )


def judged(
    comparisons: Sequence[Comparison],
    best: dict[str, Best],
    options: Options,
    units: int | None,
    joint: Mapping[str, Floats] | None = None,
) -> list[Comparison]:
    """Adjusts each metric's p-values over these comparisons, and gives the verdicts.

    That is by Holm's method, unless `joint` holds the metric's adjusted p-values already.
    """
    families = defaultdict(list)
    for position, comparison in enumerate(comparisons):
        families[comparison.metric].append(position)
    done = list(comparisons)
    for metric, positions in families.items():
        raw = [comparisons[position].p_value for position in positions]
        adjusted = joint[metric] if joint and metric in joint else holm(raw)
        for position, p in zip(positions, adjusted.tolist(), strict=True):
            one = changed(comparisons[position], p_adjusted=p)
            one = _with_verdict(one, best[metric], options)
            torn = not {"test-against-mean", "no-direction"}.isdisjoint(one.reasons)
            if one.verdict == "inconclusive" and units is not None and not torn:
                more = power.more_units(
                    one.difference, one.high - one.low, units, options.level, len(positions)
                )
                one = changed(one, more_units=more)
            done[position] = one
    return done


def _with_verdict(one: Comparison, best: Best, options: Options) -> Comparison:
    alpha, margin = 1 - options.level, options.margin
    torn = "test-against-mean" in one.reasons
    significant = one.p_adjusted < alpha and one.difference != 0 and not torn
    verdict: Verdict = "inconclusive"
    if margin is not None and -margin <= one.low and one.high <= margin:
        verdict = "equivalent"
    elif significant and best == "neither":
        one = noted(one, Note("no-direction", "they differ, but neither direction is better"))
    elif significant:
        verdict = "better" if (one.difference > 0) == (best == "high") else "worse"
    excludes_zero, remark = one.low > 0 or one.high < 0, None
    if verdict == "equivalent" and significant:
        remark = Note("within-margin", "the difference is real, but smaller than the margin")
    elif one.p_value < alpha <= one.p_adjusted:
        text = "significant alone, but not once adjusted for the number of comparisons"
        # A named test or interval is the textbook's, to be held against another tool's.
        if verdict != "equivalent" and options.test is options.interval is None:
            one = with_adjusted_interval(one, alpha)
        remark = Note("lost-to-adjustment", text)
    elif not (torn or math.isnan(one.low + one.p_value)) and excludes_zero != (one.p_value < alpha):
        text = f"the interval is not the {one.test} test's own, and the verdict follows the test"
        remark = Note("interval-disagrees", text)
    unit_weights = one.probabilities
    if unit_weights is not None:
        better, worse = ("above", "below") if best == "high" else ("below", "above")
        unit_weights = {
            "better": unit_weights[better],
            "equivalent": unit_weights["within"],
            "worse": unit_weights[worse],
        }
    return changed(noted(one, remark), verdict=verdict, probabilities=unit_weights)
