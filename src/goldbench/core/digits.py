"""Numbers with no more digits than they deserve."""

import math

UNDEFINED = "undefined"
_LONGEST_IN_FULL = 1e7
"""From here on a number has an exponent, or three of them would not fit in a cell."""


def number(value: float, digits: int = 4) -> str:
    """Formats a number to `digits` significant digits, or as a whole number if it is large."""
    if math.isnan(value):
        return UNDEFINED
    if 10**digits <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def rounded(value: float, low: float, high: float) -> tuple[str, str, str]:
    """Formats a value and its interval's ends: to three digits, or more if the width needs them."""
    width = high - low
    if not width > 0:
        return number(value), number(low), number(high)
    if width > 50 * (min(value - low, high - value) + abs(value)) > 0:
        # One end is so far off that its digits would erase the value and the other end.
        return number(value, 3), number(low, 3), number(high, 3)
    largest = max(abs(low), abs(high))
    decimals = max(-math.floor(math.log10(width / 6)), decimals_for_three_digits(largest))
    if largest >= _LONGEST_IN_FULL or largest < 1e-5:
        power = math.floor(math.log10(largest))
        digits = max(2, power + decimals)
        shown, *ends = (f"{fixed(x / 10.0**power, digits)}e{power}" for x in (value, low, high))
        return shown, ends[0], ends[1]
    decimals = max(decimals, decimals_for_three_digits(value), 0)
    return fixed(value, decimals), fixed(low, decimals), fixed(high, decimals)


def decimals_for_three_digits(value: float) -> int:
    """The decimals that give three digits. Below 0.1 that is three, as a share is read."""
    return 2 - math.floor(math.log10(max(abs(value), 0.1)))


def side_by_side(first: float, second: float) -> tuple[str, str]:
    """Formats two numbers alike, to three digits or as many more as tell them apart."""
    largest = max(abs(first), abs(second))
    if not 1e-5 <= largest < 1e12:
        return number(first), number(second)
    smaller = max(min(abs(first), abs(second)), largest / 10)
    least = max(2 - math.floor(math.log10(smaller)), 0)
    tried = [(fixed(first, more), fixed(second, more)) for more in range(least, least + 4)]
    return next((pair for pair in tried if pair[0] != pair[1]), tried[0])


def fixed(value: float, decimals: int) -> str:
    """Formats a number to fixed decimal places, with thousands separators and no negative zero."""
    return f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}"


def with_interval(value: float, low: float, high: float) -> str:
    """Formats an estimate as `value [low, high]`, or alone if it has no interval."""
    if math.isnan(low):
        return number(value)
    return "{} [{}, {}]".format(*rounded(value, low, high))
