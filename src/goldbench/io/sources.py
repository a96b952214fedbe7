"""Where the user said that the gold and the predictions are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any

from goldbench.core.objects import frozen
from goldbench.core.roles import COMMON, Role


@frozen(kw_only=True)
class Sources:
    """Each role is a column's name, an array, or None to look for it under its usual names.

    With `several`, `prediction`, `score` and `probabilities` may map systems' names to such
    values, `prediction` and `score` may list columns, and `data` may list or map tables.
    """

    several: bool = False
    gold_only: bool = False
    """Whether there are no systems yet, as when a benchmark starts."""
    data: Any = None
    """A path or a frame with the predictions, and with the gold unless `gold` is given."""
    gold: Any = None
    truth: Any = None
    prediction: Any = None
    score: Any = None
    probabilities: Any = None
    """Columns named after their classes, a mapping from class, or an (n, k) array."""
    classes: Sequence[Any] | None = None
    id: Any = None
    weight: Any = None
    group: Any = None
    time: Any = None
    run: Any = None
    sample: Any = None
    by: Any = None
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Further roles on the gold's side, such as a cost per row."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The tasks' options, for a task whose reading depends on one."""
    beside_prediction: Callable[[str, Sequence[str]], Mapping[str, str]] | None = None
    """From the name of a system's column and those of its table, its further columns by role."""
    task: str | None = None
    missing: str = "error"
    sheet: str | None = None
    encoding: str | None = None
    roles: Mapping[str, Role] = field(default_factory=lambda: COMMON)
    """Those of the task, if one is named."""
    cells: str | None = None
    """What a row's answer is, if a task is named: `values`, `sets` or `texts`."""

    @property
    def repeats(self) -> dict[str, Any]:
        """The roles given that tell a system's several answers to one item apart."""
        given = {"run": self.run, "sample": self.sample}
        return {role: value for role, value in given.items() if value is not None}
