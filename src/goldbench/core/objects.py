"""Cheaper forms of two standard decorators. A bare score makes and reads dozens of objects."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(*, kw_only: bool = False, eq: bool = True) -> Callable[[type[T]], type[T]]:
    """A dataclass that mypy alone keeps from changing: Python's guard triples the cost of one.

    What users get to hold, in `core.result`, is frozen in earnest.
    """
    return dataclass(kw_only=kw_only, eq=eq, unsafe_hash=eq)


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """Without Python 3.11's lock, which makes threads queue even on different objects."""

        def __init__(self, compute: Callable[[object], object]) -> None:
            self._compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            setattr(instance, self._compute.__name__, value := self._compute(instance))
            return value
