"""What every harness's log comes down to."""

import hashlib
import json
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard

from goldbench.core.result import Best

ID, SAMPLE, HASH = "id", "sample", "hash"


@dataclass(frozen=True, kw_only=True)
class GroupSummary:
    """A harness's own value of one metric over several tasks."""

    name: str
    metric: str
    tasks: frozenset[str]
    value: float


@dataclass(frozen=True, kw_only=True)
class Log:
    """The graded items of one system on one task, as read from an evaluation harness's log."""

    rows: Sequence[dict[str, Any]]
    """Each has an `id` and the outcomes, and perhaps a `sample` and a `hash` of what was asked.

    An outcome is None where its grade is missing, and NaN where it does not apply.
    """
    outcomes: Mapping[str, Best | None]
    """The main one first, each with its direction if the harness states one."""
    published: Mapping[str, float] = field(default_factory=dict)
    """The harness's own summary."""
    caveat: str | None = None
    """Why that may not be the mean of these rows."""
    groups: Mapping[GroupSummary, str] = field(default_factory=dict)
    """The harness's summaries that include this task, each with the outcome that it is of."""
    skipped: Sequence[str] = ()
    """Metrics that are no mean over items."""
    errored: Sequence[Any] = ()
    """The id of each row that errored."""
    drops_errors: bool = False
    """Whether the harness leaves those out. Otherwise they fail."""
    doubt: str | None = None
    """What undermines every number of this log."""
    system: str | None = None
    """Where a file holds several."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """An evaluation harness's log file, of which only the head has been read."""

    path: Path
    task: str
    model: str | None
    started: float
    read: Callable[[Collection[str]], list[Log]]
    """Takes the paths of further fields to keep."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """Those of the task, which may choose its questions or only how they are asked."""
    checkpoint: Mapping[str, Any] = field(default_factory=dict)
    """The settings that choose the model's weights, such as a revision or an adapter."""


def digest(*content: Any) -> str:
    """A short SHA-256 hash of JSON content, by which the same item is recognised across logs."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def is_number(value: object) -> TypeGuard[float]:
    """Whether a JSON value is an int or a float. Booleans and NaN count."""
    return isinstance(value, int | float)


def is_grade(value: object) -> TypeGuard[float]:
    """Whether a JSON value is a number or a boolean, and not NaN."""
    return is_number(value) and not math.isnan(value)
