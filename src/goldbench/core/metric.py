"""A metric: a function, and the traits from which intervals, help, docs and tests follow."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Final, Protocol

from goldbench.core.arrays import Floats
from goldbench.core.errors import InputError, quoted
from goldbench.core.result import Best
from goldbench.core.tally import Tally

HIGH: Final = "high"
LOW: Final = "low"


class IntervalMethod(Protocol):
    """How a metric's interval is found. The methods are in `inference/intervals`."""

    @property
    def name(self) -> str:
        """As results and the catalogue show it."""

    def draws(self, sample: Any, /) -> Floats:
        """Draws from the confidence distribution of the metric."""

    def difference(self, first: Any, second: Any, /) -> Floats:
        """The same for one system's metric minus another's, on the same units."""


@dataclass(frozen=True, kw_only=True)
class Textbook:
    """What the intervals and tests that a user can ask for by name need of a metric."""

    proportion: Callable[[Any], tuple[Any, Any]] | None = None
    """Successes and trials, from the tally."""
    outcomes: Callable[[Any], Any] | None = None
    """A value for each item, whose mean is the metric."""
    placements: Callable[[Any], tuple[Any, Any]] | None = None
    """DeLong's components of each positive and each negative row."""


class Form(Enum):
    """How a metric is written, where it is not a function of a Tally."""

    PER_UNIT = "per unit"
    """`f(rows)` gives a value for each item, and the metric is their weighted mean."""
    PSEUDO_VALUES = "pseudo-values"
    """The same, but each value is the metric plus the item's influence on it, so `f` sees all."""
    WEIGHTED_ROWS = "weighted rows"
    """`f(rows, weights)` gives the metric for each row of `weights[replicates, items]`."""


@dataclass(frozen=True)
class Parameter:
    """The number after `@` in a metric's name."""

    symbol: str
    low: float
    high: float
    example: str
    whole: bool = False
    optional: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric:
    """A metric's definition: its function, better direction, range and interval method."""

    name: str
    summary: str
    form: type[Tally] | Form
    function: Callable[..., Any]
    best: Best
    interval: IntervalMethod
    range: tuple[float, float] = (-math.inf, math.inf)
    undefined: str = "these rows do not define it"
    needs: str = "labels"
    """What a system must supply; see `Rows.lacks`."""
    parameter: Parameter | None = None
    argument: float | None = None
    """The parameter, once it is set."""
    per_class: bool = False
    """Whether the function's last axis runs over the classes."""
    class_average: bool = False
    """Whether it is a mean over the classes, which an absent class distorts."""
    inflated_on_few: bool = False
    """Whether a few rows flatter any system that is not constant."""
    focus: Callable[..., Any] | None = None
    """Asks for a tally of its own; see `Tally.frame_for`."""
    textbook: Textbook = Textbook()
    row_influences: Callable[[Any], Floats] | None = None
    """Each row's exact influence, for a metric whose tally only approximates it."""
    tested_as: "Metric | None" = None
    """Another metric that always orders two systems as this one does, and whose test it shares."""
    in_comparisons: Callable[[Any], Any] | None = None
    """Restates the tally, where a system's own answers would choose what it is averaged over."""

    def for_comparisons(self) -> "Metric":
        function, restate = self.function, self.in_comparisons
        if restate is None:
            return self
        return replace(self, function=lambda tally: function(restate(tally)), in_comparisons=None)

    @property
    def spelling(self) -> str:
        """The name as the catalogue shows it: `f_beta@B`."""
        if self.parameter is None:
            return self.name
        suffix = f"@{self.parameter.symbol}"
        return self.name + (f"[{suffix}]" if self.parameter.optional else suffix)

    def at(self, text: str | None) -> "Metric":
        """This metric with its parameter set to the text that followed `@`."""
        wanted = self.parameter
        if wanted is None:
            if text is not None:
                raise InputError(f"{self.name} takes no parameter. Leave out {quoted('@' + text)}.")
            return self
        argument = None if text is None and wanted.optional else self._argument(text, wanted)
        function, focus = self.function, self.focus
        return replace(
            self,
            name=self.name if text is None else f"{self.name}@{text}",
            parameter=None,
            argument=argument,
            function=lambda *data: function(*data, argument),
            focus=None if focus is None else lambda *data: focus(*data, argument),
        )

    def _argument(self, text: str | None, wanted: Parameter) -> float:
        try:
            number = float(text or "nan")
        except ValueError:
            number = math.nan
        in_range = math.isfinite(number) and wanted.low <= number <= wanted.high
        if not in_range or (wanted.whole and not number.is_integer()):
            upper = f"to {wanted.high:g}" if math.isfinite(wanted.high) else "up"
            raise InputError(
                f"{self.name} needs a {'whole ' * wanted.whole}number from {wanted.low:g} {upper} "
                f"after @{f', and got {quoted(text)}' if text else ''}. "
                f"For example: {self.name}@{wanted.example}."
            )
        return int(number) if wanted.whole else number
