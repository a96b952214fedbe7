"""Numbers with no more digits than they deserve."""

import math

UNDEFINED = "undefined"


def number(value: float, digits: int = 4) -> str:
    """Formats a number to `digits` significant digits, or as a whole number if it is large."""
    if math.isnan(value):
        return UNDEFINED
    if 10**digits <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def rounded(value: float, low: float, high: float) -> tuple[str, str, str]:
    """Formats a value and its interval's ends so that the width keeps about two digits."""
    width = high - low
    if not width > 0:
        return number(value), number(low), number(high)
    if width > 50 * (min(value - low, high - value) + abs(value)) > 0:
        # One end is so far off that its digits would erase the value and the other end.
        return number(value, 2), number(low, 2), number(high, 2)
    decimals = -math.floor(math.log10(width / 6))
    largest = max(abs(low), abs(high))
    if largest >= 1e12 or largest < 1e-5:
        digits = max(1, math.floor(math.log10(largest)) + decimals)
        return f"{value:.{digits}e}", f"{low:.{digits}e}", f"{high:.{digits}e}"
    decimals = max(decimals, 2) if largest <= 1 else decimals
    return fixed(value, decimals), fixed(low, decimals), fixed(high, decimals)


def fixed(value: float, decimals: int) -> str:
    """Formats a number to fixed decimal places, with thousands separators and no negative zero."""
    return f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}"


def with_interval(value: float, low: float, high: float) -> str:
    """Formats an estimate as `value [low, high]`, or alone if it has no interval."""
    if math.isnan(low):
        return number(value)
    return "{} [{}, {}]".format(*rounded(value, low, high))
