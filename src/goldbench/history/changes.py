"""Tests each metric's change from the reference, overall and in each slice."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from goldbench.core.about import Outcome
from goldbench.core.errors import InputError, keyword
from goldbench.core.result import Comparison, Estimate
from goldbench.history.checks import NOISE, Check
from goldbench.history.pairing import PairedComparison

_HIGHEST_LEVEL = 0.9999
_LARGE_OF_RANGE, _LARGE_OF_VALUE, _LARGER_IN_SLICES = 0.1, 0.5, 3
_EXTREME_HALF_WIDTHS = 4


def levels(
    pairings: Sequence[PairedComparison], *, strict: bool, selection_bias: float
) -> tuple[float, float]:
    """The confidence levels of a gate: for the deciding metric, and for the others (Bonferroni).

    One alarm fails a gate, so each level is raised for the number of tests, and for the
    `selection_bias` of a reference picked from so many. The others share half as many false
    alarms as the deciding metric has. In a strict gate every interval must clear the margin, which
    takes no such care.
    """
    alpha = 1 - pairings[0].options.level
    tested = [
        one.metric == pairing.deciding
        for pairing in pairings
        for one in pairing.result.comparisons
        if not math.isnan(one.p_value)
    ]
    first, others = max(sum(tested), 1), max(len(tested) - sum(tested), 1)
    most = int(alpha / (1 - _HIGHEST_LEVEL) + 1e-6)
    if first > most and not strict and pairings[0].new.inputs.gold.by:
        raise InputError(
            f"This gate would make {first:,} tests, and at level {1 - alpha:g} the limit is "
            f"{most:,}. Slice by columns with fewer values."
        )

    def shared_by(tests: float) -> float:
        return pairings[0].options.level if tests == 1 else min(1 - alpha / tests, _HIGHEST_LEVEL)

    return shared_by(1 if strict else first * selection_bias), shared_by(
        2 * others * selection_bias
    )


def deciding_checks(pairing: PairedComparison, level: float, *, strict: bool) -> Iterator[Check]:
    """The gate's checks of the change in the deciding metric, overall and in each slice.

    Raises `InputError` if the overall change cannot be tested.
    """
    for one in pairing.comparisons_at(level, [pairing.deciding]):
        check = _change(pairing, one, level, strict=strict)
        if check.outcome == "skipped" and one.slice is None:
            remedy = "Choose another metric, or a larger test set."
            if pairing.result.metrics[one.metric] == "neither":
                remedy = f"Choose another metric or, for an outcome, pass {keyword('minimize')}."
            raise InputError(
                f"{one.system} cannot be tested against {one.against} on {one.metric}: "
                f"{check.note}. {remedy}"
            )
        yield check


def other_checks(pairing: PairedComparison, level: float) -> Iterator[Check]:
    """The gate's checks of the change in the other metrics, wherever the reference has a value.

    Only a loss that is shown fails, even in a strict gate.
    """
    for one in pairing.comparisons_at(level, list(pairing.result.metrics)[1:]):
        if not math.isnan(pairing.estimate(one.against, one.metric, one.slice).value):
            yield _change(pairing, one, level, strict=False)


def _change(pairing: PairedComparison, one: Comparison, level: float, *, strict: bool) -> Check:
    margin, rising = _margin(pairing, one), pairing.result.metrics[one.metric] == "high"
    low, high = one.low, one.high
    if math.isnan(low) and one.p_value < 1 - level:
        # Every unit shows the same difference, and a sign test bears it out.
        low = high = one.difference
    least_gain, most_gain = (low, high) if rising else (-high, -low)
    holds = (least_gain if strict else most_gain) >= -margin * (1 + NOISE)
    check = Check(
        system=one.system,
        against=one.against,
        metric=one.metric,
        slice=one.slice,
        value=one.difference,
        low=low,
        high=high,
        level=level,
        strict=strict,
        relation=">=" if rising else "<=",
        limit=0.0 - margin if rising else margin,
        outcome="passed" if holds else "failed",
    )
    if pairing.result.metrics[one.metric] == "neither":
        return replace(check, outcome="skipped", note="neither direction is known to be better")
    if math.isnan(low):
        return replace(check, outcome=_untested(pairing, one, strict=strict), note=one.note)
    if holds and (size := _unproven_loss(pairing, one, margin, rising=rising)):
        return replace(check, unproven_loss=size, outcome="passed" if size == "large" else "failed")
    return check


def _margin(pairing: PairedComparison, one: Comparison) -> float:
    """The non-inferiority margin of one comparison.

    It is in the deciding metric's units. On another scale it is as many standard errors.
    """
    margin, ends = pairing.options.margin or 0.0, pairing.range(one.metric)
    if not margin or (ends == pairing.range(pairing.deciding) and math.isfinite(ends[1] - ends[0])):
        return margin
    own, first = (_width(pairing.estimate(one.against, m)) for m in (one.metric, pairing.deciding))
    return float(f"{margin * own / first:.2g}") if own > 0 < first != own else margin


def _width(one: Estimate) -> float:
    return one.high - one.low


def _unproven_loss(
    pairing: PairedComparison, one: Comparison, margin: float, *, rising: bool
) -> Literal["large", "extreme"] | None:
    """Whether a loss that the paired test cannot prove is still `large` or `extreme`.

    A wild answer widens the paired interval as much as it moves it, so it can never be proved.

    The reference's own interval is untouched by it, and says how far an equal system would stray.
    """
    reference, (least, most) = (
        pairing.estimate(one.against, one.metric, one.slice),
        pairing.range(one.metric),
    )
    loss = (-one.difference if rising else one.difference) - margin
    bounded = math.isfinite(most - least)
    large = _LARGE_OF_RANGE * (most - least) if bounded else _LARGE_OF_VALUE * abs(reference.value)
    if one.slice is not None:
        is_likely = one.p_value < 1 - pairing.options.level
        return "large" if is_likely and loss > _LARGER_IN_SLICES * large else None
    if loss <= large:
        return None
    half_width = reference.value - reference.low if rising else reference.high - reference.value
    return "large" if loss <= _EXTREME_HALF_WIDTHS * half_width else "extreme"


def _untested(pairing: PairedComparison, one: Comparison, *, strict: bool) -> Outcome:
    """The outcome of a check whose change cannot be tested.

    A system that has lost the metric altogether has got worse.
    """
    new, reference = (
        pairing.estimate(name, one.metric, one.slice) for name in (one.system, one.against)
    )
    if math.isnan(reference.value):
        return "skipped"
    if one.slice is None:
        return "failed" if math.isnan(new.value) else "skipped"
    # Where the reference had little to go on, an equal system can lose a metric such as precision.
    least, most = pairing.range(one.metric)
    is_lost = math.isnan(new.value) and _width(reference) < (most - least) / 2
    return "failed" if strict or is_lost else "skipped"
