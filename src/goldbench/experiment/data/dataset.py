"""One data set of a benchmark, read and ready to be split."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import Column, Gold
from goldbench.core.labels import Labels
from goldbench.core.result import Finding
from goldbench.experiment.data.features import take_rows
from goldbench.experiment.data.forms import Form
from goldbench.experiment.data.gold_file import GoldFile


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """One data set of a benchmark: features, gold, and the groups, times or folds to split by."""

    name: str
    features: Any
    from_text: bool = False
    """Whether goldbench typed the features, which were in a file or a dict."""
    gold: Gold
    task: str
    learning: str | None
    """What a learner predicts: `classes`, `numbers`, `clusters`, `scores`, or else None."""
    target: np.ndarray[Any, Any] | None
    """The gold as a learner takes it. None where it is not one answer per row, as with qrels."""
    classes: Labels | None = None
    marks: pl.DataFrame | None = None
    """Where the gold is a set of labels, a column of booleans for each."""
    class_order: Sequence[str] = ()
    """That of a row of probabilities: as `classes` lists them, or else sorted."""
    ids: Labels | None = None
    numbers: Ints
    """Each row's number in its file, from 1."""
    source_rows: int
    """How many the training file has, before any is left out."""
    groups: Labels | None = None
    weights: Floats | None = None
    times: Ints | None = None
    """Each row's place among the distinct times, where the splits follow them."""
    dates: Column | None = None
    """The times as they are written, whether or not the splits follow them."""
    purges: bool = False
    """Whether a cut in time keeps the groups that it tests out of its training rows."""
    inferred: frozenset[str] = frozenset()
    """Which of `group` and `time` were found unasked."""
    declined: frozenset[str] = frozenset()
    """Which of them the user turned off."""
    folds: Labels | None = None
    """The user's own fold column."""
    training_rows: int | None = None
    """With a test file, its rows follow this many training rows."""
    gold_file: GoldFile | None = None
    """Where items have children. `gold` then holds only what the source says of each item."""
    dropped: pl.DataFrame | None = None
    """The columns that the user kept from the systems."""
    forms: dict[Form, pl.DataFrame] = field(default_factory=dict)
    """The features as they were typed, in each form that a system asks for."""
    shown_fields: Sequence[str] = ()
    """What the user asked to see beside the items, and only the systems' answers can hold."""
    used: dict[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    def __len__(self) -> int:
        return len(self.numbers)

    def in_form(self, form: Form | None) -> Self:
        return self if form is None else replace(self, features=self.forms[form])

    def take(self, rows: Ints) -> Self:
        def part(values: Any) -> Any:
            return None if values is None else take_rows(values, rows)

        return replace(
            self,
            features=part(self.features),
            forms={},
            dropped=None,
            gold=self.gold.take(rows),
            target=part(self.target),
            classes=part(self.classes),
            marks=part(self.marks),
            ids=part(self.ids),
            numbers=self.numbers[rows],
            groups=part(self.groups),
            weights=part(self.weights),
            times=part(self.times),
            dates=self.dates and self.dates.take(rows),
            folds=None,
            training_rows=None,
        )

    def names_of(self, rows: Ints) -> pl.Series:
        """The ids of these rows as text, or their numbers from 1 where the data has no ids."""
        if self.ids is None:
            return pl.Series("id", self.numbers[rows]).cast(pl.String)
        return pl.Series("id", self.ids.names, pl.String).gather(self.ids.codes[rows])

    def keys_of(self, rows: Ints) -> pl.Series:
        """Names that tell these rows apart: their numbers, if ids repeat in the data."""
        repeats = self.ids is not None and len(np.unique(self.ids.codes[rows])) < len(rows)
        return (replace(self, ids=None) if repeats else self).names_of(rows)
