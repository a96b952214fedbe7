"""The choices that steer an evaluation. Each is a Python keyword and a flag of the same name."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeVar, get_args

from goldbench.core.errors import InputError, keyword, listed, quoted

Missing = Literal["error", "drop", "wrong"]
_POLICIES = get_args(Missing)
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Option(Generic[T]):
    """A choice that only some tasks have. Its flag and its key in a benchmark file follow."""

    name: str
    kind: Any
    """Its type as a flag, such as `float` or `list[str]`."""
    help: str
    check: Callable[[str, Any], T] = lambda name, value: value
    belongs_to: Literal["test", "system", "gold"] = "test"
    """A test's options change what a metric means, so records keep apart those that differ.

    A system's may differ from its reference's. The gold's only say how its classes are named.
    """
    listed: bool = True
    """Whether the command's help lists its flag. If not, another flag's help names it."""
    streams: bool = True
    """Whether rows can still be tallied in parts when it is given."""
    fitted: bool = False
    """Whether it makes a choice from the rows, which validation rows make where there are any."""
    takes_code: bool = False
    """Whether it may be a function or `file.py:name`, which a record must not hold."""
    expand: Callable[[Any, Path], tuple[Any, Mapping[str, Any]]] | None = None
    """Parts a value that may name a file or columns into the setting and the columns by role."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """The validated settings of an evaluation: task, metrics, confidence level, seed and so on."""

    task: str | None = None
    metrics: Sequence[Any] = ()
    """Names, `file.py:name`, functions or `Metric` objects."""
    level: float = 0.95
    seed: int = 0
    intervals: bool = True
    interval: str | None = None
    test: str | None = None
    margin: float | None = None
    missing: Missing = "error"
    bins: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The value of each `Option` that is given, by name."""

    def __post_init__(self) -> None:
        if isinstance(self.metrics, str) or not isinstance(self.metrics, Sequence):
            object.__setattr__(self, "metrics", () if self.metrics is None else (self.metrics,))
        _LEVEL("level", self.level)
        _SEED("seed", self.seed)
        if self.margin is not None:
            number(0, math.inf, "that is not negative")("margin", self.margin)
        if self.bins is not None:
            number(0, 100, "from 0 to 100", whole=True)("bins", self.bins)
        if self.missing not in _POLICIES:
            raise _refusal("missing", self.missing, f"Choose one of {listed(_POLICIES)}")

    def __getitem__(self, option: Option[T]) -> T | None:
        return self.settings.get(option.name)

    def changed(self, **values: Any) -> Self:
        """With other values, of its own fields or of settings. None removes a setting."""
        own = {name: values.pop(name) for name in COMMON if name in values}
        settings = {k: v for k, v in sorted({**self.settings, **values}.items()) if v is not None}
        return replace(self, **own, settings=settings)

    def by_name(self) -> dict[str, Any]:
        return {**{name: getattr(self, name) for name in COMMON}, **self.settings}


COMMON = tuple(one.name for one in fields(Options) if one.name != "settings")


def number(
    low: float, high: float, wanted: str, *, whole: bool = False
) -> Callable[[str, Any], Any]:
    """A validator for an option that must be a finite number from `low` to `high`."""
    kinds = (int, Integral) if whole else (float, Real)

    def check(name: str, value: Any) -> Any:
        fits = isinstance(value, kinds) and math.isfinite(value)
        if not (fits and low <= value <= high):
            raise _refusal(name, value, f"Give a {'whole ' * whole}number {wanted}")
        return value

    return check


_LEVEL = number(0.5, 0.9999, "from 0.5 to 0.9999, such as 0.95")
_SEED = number(0, 2**32 - 1, "from 0 to 2^32-1", whole=True)


def choice(*choices: str) -> Callable[[str, Any], str]:
    """A validator for an option that must be one of `choices`, in upper or lower case."""

    def check(name: str, value: Any) -> str:
        if str(value).casefold() not in choices:
            raise _refusal(name, value, f"Choose one of {listed(choices)}")
        return str(value).casefold()

    return check


def several(name: str, value: Any) -> list[Any]:
    """Validates an option that takes a list: any iterable but a string, returned as a list."""
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        raise _refusal(name, value, "Give a list")
    return list(value)


def _refusal(name: str, value: object, remedy: str) -> InputError:
    return InputError(f"{keyword(name)} is {quoted(value)}. {remedy}.")
