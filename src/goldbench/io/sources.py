"""Where the user said that the gold and the predictions are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from goldbench.core.roles import COMMON, Role
from goldbench.core.schema import Schema
from goldbench.io.formats.hints import Hints
from goldbench.io.names import names_among


@dataclass(frozen=True, kw_only=True)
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
    """Several names stand for columns that together name an item. False pairs rows by position."""
    system_column: str | Literal[False] | None = None
    """False for tables that are known to hold one system each."""
    weight: Any = None
    count: Any = None
    question: Any = None
    group: Any = None
    time: Any = None
    run: Any = None
    sample: Any = None
    by: Any = None
    show: Any = None
    find_slices: Any = None
    """True for the tables' other columns, or a table of its own with a row for each item."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Further roles on the gold's side, such as a cost per row."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The tasks' options, for a task whose reading depends on one."""
    recalled: Schema | None = None
    """That of the record or reference beside which these rows will stand."""
    has_gold: bool = True
    """False for a task whose items are whatever the systems' tables list."""
    labels_come_late: bool = False
    """Whether the predictions define the items, of which the gold may have only some."""
    in_parts: bool = False
    """Whether the tables are parts of larger ones, so that no other rows can be looked for."""
    settled: bool = False
    """Whether no unit or time is to be looked for but those `recalled`, as in a later part."""
    task: str | None = None
    metrics: Sequence[Any] = ()
    """Those asked for, which may say what the task is."""
    missing: str = "error"
    sheet: str | None = None
    encoding: str | None = None
    records: str | None = None
    date_format: str | None = None
    roles: Mapping[str, Role] = field(default_factory=lambda: COMMON)
    """Those of the task, if one is named."""
    cells: str | None = None
    """What a row's answer is, if a task is named: `values`, `sets` or `texts`."""

    @property
    def hints(self) -> Hints:
        """What bears on how a file is read."""
        named = names_among(self.truth, self.prediction, self.id, self.by)
        texts = named if self.cells == "texts" else None
        return Hints(self.sheet, self.encoding, self.records, self.several, text_columns=texts)

    @property
    def named(self) -> list[str]:
        """The columns that can have no other role: those that the user named, and any grades."""
        answers = (self.truth, self.prediction, self.score, self.probabilities)
        beside = (self.weight, self.count, self.sample, self.run, *self.extras.values())
        grades = (role.names for role in self.roles.values() if role.of_systems)
        return names_among(*answers, *beside, *grades)

    @property
    def shared(self) -> list[str]:
        """Those that only group, date or slice the rows, and keep any other role."""
        return names_among(self.group, self.time, self.by)

    @property
    def repeats(self) -> dict[str, Any]:
        """The roles given that tell a system's several answers to one item apart."""
        given = {"run": self.run, "sample": self.sample}
        return {role: value for role, value in given.items() if value is not None}
