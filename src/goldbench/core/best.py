"""What it means for one value of a metric to be better than another."""

from typing import TypeVar

from goldbench.core.arrays import Floats
from goldbench.core.result import Best, Note

V = TypeVar("V", float, Floats)

_TARGETS = {"near 0": 0.0, "near 1": 1.0}


def target_of(best: Best) -> float | None:
    """The ideal value of a metric that can be too high as well as too low."""
    return _TARGETS.get(best)


def as_compared(value: V, best: Best) -> V:
    """What a comparison subtracts: the value, or its distance from the target.

    Less of that is better, unless `best` is "high" or "neither".
    """
    target = target_of(best)
    return value if target is None else abs(value - target)


def merit(value: V, best: Best) -> V:
    """A metric's value, oriented so that higher is better."""
    return {"high": 1, "neither": 0}.get(best, -1) * as_compared(value, best)


def improving(value: float, best: Best) -> int:
    """1 if a little more than this value would be better, -1 if a little less, or else 0."""
    if (target := target_of(best)) is None:
        return int(merit(1.0, best))
    return 1 if value < target else -1


def distance_note(best: Best) -> Note | None:
    """The note that a metric is compared by distance from its target, or None if it has none."""
    target = target_of(best)
    return None if target is None else Note("distance", f"compared by distance from {target:g}")


def in_words(best: Best) -> str:
    """A metric's better direction in words, such as "higher", to go before "is better"."""
    if (target := target_of(best)) is not None:
        return f"nearer {target:g}"
    return "neither direction" if best == "neither" else f"{best}er"
