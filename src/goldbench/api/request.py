"""The one typed request into which every verb's keywords are gathered."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a verb was asked to do.

    `given` holds the files, columns and options that were passed, by keyword. It stays a mapping
    because tasks add their own, and because a benchmark file or a record fills in the rest.
    The other fields steer the verb itself, and mean what its keywords of those names mean.
    """

    given: Mapping[str, Any]

    record: str | None = None
    store: PathLike | None = None
    save_predictions: PathLike | None = None
    save_model: PathLike | None = None
    save_items: PathLike | None = None
    raters: Any = None

    stream: bool | None = None
    scheduler: str | None = None
    jobs: int | None = None
    fresh: bool | None = None
    resume: bool | None = None
    audit: bool = False
    until_settled: bool = False
    budget: float | None = None

    against: Any = None
    strict: bool = False
    require: str | Sequence[str] = ()
    system: str | None = None
    period: str | None = None
    feature: Any = None

    arm: Any = None
    lower_is_better: bool = False

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From a verb's arguments. One that is None counts as left out."""
        given = {name: value for name, value in arguments.items() if value is not None}
        own = {name: given.pop(name) for name in _OWN if name in given}
        return cls(given=given, **own)

    def giving(self, **values: Any) -> Self:
        """With other files, columns or options. None takes one away."""
        given = {**self.given, **values}
        return replace(self, given={name: own for name, own in given.items() if own is not None})

    @property
    def passed(self) -> set[str]:
        """The keywords that were not left out."""
        own = (one.name for one in fields(self)[1:] if getattr(self, one.name) is not one.default)
        return {*self.given, *own}


_OWN = [one.name for one in fields(Request)[1:]]
