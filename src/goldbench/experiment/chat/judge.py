"""A chat model that grades every system's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
import polars as pl

from goldbench.core.about import JudgeRecord
from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.findings import FindingType
from goldbench.core.options import Options
from goldbench.core.result import Best, Listing
from goldbench.experiment.chat.model import ChatModel
from goldbench.experiment.chat.scale import Scale
from goldbench.experiment.chat.system import failures
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.grading import Outcome
from goldbench.experiment.systems.answers import FIELD, by_sample, sample_column
from goldbench.experiment.systems.batches import TOLERATE
from goldbench.experiment.systems.protocol import SystemFault
from goldbench.experiment.usage import Usage
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.verbatim import NO_ANSWER, raw

GRADES_MISSING = FindingType(
    "grades-missing", "warning", "A judge gave no usable grade to some answers."
)

ROW = "\0row"
"""The column that says which item an answer is to. No prompt can name it."""
_MOST_UNDECLARED = 0.25
"""Past this share of answers that are no grade, a judge seems to have an undeclared scale."""


@dataclass(frozen=True)
class Verdicts:
    """What one judge made of the systems' answers."""

    columns: Mapping[str, pl.DataFrame]
    """By system, a `grade` and the `reasoning` for each answer, sample after sample."""
    usage: Usage
    tables: Mapping[str, Listing] = field(default_factory=dict)


@dataclass(frozen=True)
class Judge:
    """An LLM as a judge: a chat model that grades each answer, `samples` times."""

    model: ChatModel
    samples: int
    scale: Scale
    best: Best | None = None
    SEES: ClassVar[tuple[str, ...]] = ("prediction",)
    """The fields of its prompt that show answers."""

    @property
    def name(self) -> str:
        return self.model.owner

    @property
    def compares(self) -> bool:
        """Whether a system's grade depends on the others' answers."""
        return len(self.SEES) > 1

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.name, self.best, self.scale.range)

    def record(self, systems: Sequence[str]) -> JudgeRecord:
        """All that makes its grades part of a gold standard."""
        prompts = [template.text for template in self.model.prompt.templates]
        scale = dict(self.scale.grades) or list(self.scale.ends or ())
        return {"model": self.model.model, "prompt": prompts, "scale": scale}

    def check(self, data: Dataset, samples: Sequence[int]) -> None:
        """Raises `InputError` if it cannot grade systems with so many samples on these data."""
        if data.gold_file is not None:
            raise InputError(f"A judge grades one text for each item, and {data.task} has more.")
        if unseen := [name for name in self.SEES if name not in self.model.prompt.fields]:
            raise InputError(
                f"The prompt of {self.name} has no {{{unseen[0]}}}, so it does not see that "
                "answer. Add it."
            )

    def check_fields(self, data: Dataset, fields: Sequence[str], whose: str) -> None:
        """Refuses a prompt that reads what neither the data nor these fields of answers hold."""
        try:
            self.model.prompt.check([*cells_of(data).columns, *self._shown(fields)])
        except InputError as error:
            raise InputError(f"For {whose}, {self.name}'s {error.message}") from error

    def _shown(self, fields: Sequence[str]) -> list[str]:
        return ["prediction", *fields]

    def verdicts(
        self, tables: Mapping[str, pl.DataFrame], data: Dataset, rows: Ints, options: Options
    ) -> Verdicts:
        """A grade for each answer. Equal answers to an item are graded once."""
        seen = self.model.prompt.fields
        answers = {name: answers_of(table, rows) for name, table in tables.items()}
        # A system's own field goes before the data's column of the same name.
        cells = cells_of(data)
        shown = {
            name: cells[own[ROW]].with_columns(own).select(ROW, *sorted(seen))
            for name, own in answers.items()
        }
        distinct = pl.concat(shown.values()).drop_nulls("prediction").unique(maintain_order=True)
        grades, reasoning, usage = self._asked(distinct, options)
        graded = distinct.with_columns(**{"\0grade": as_grades(grades), "\0reasoning": reasoning})
        columns = {
            name: own.join(
                graded, own.columns, "left", nulls_equal=True, maintain_order="left"
            ).select(grade="\0grade", reasoning="\0reasoning")
            for name, own in shown.items()
        }
        return Verdicts(columns, usage)

    def _asked(self, cells: pl.DataFrame, options: Options) -> tuple[Floats, pl.Series, Usage]:
        """Each row's mean grade, and its first reply."""
        asked, tolerated = self.model.ask(cells, self.samples), options.missing != "error"
        findings = list(failures(self.name, asked, tolerated=tolerated))
        answers = [reply and self.model.answer_in(reply) for reply in asked.replies]
        grades = np.array([self.scale.grade(answer or None) for answer in answers])
        if ungraded := [
            at for at in np.flatnonzero(np.isnan(grades)).tolist() if asked.replies[at]
        ]:
            reply = asked.replies[ungraded[0]]
            cause = (
                f"{len(ungraded):,} of its {len(grades):,} replies gave no grade, such as one that "
                f"ends {quoted(((reply and reply.text) or '')[-50:])}"
            )
            remedy = f"Have extract match {self.scale.wanted}."
            if self.scale.range is None:
                remedy += " Or say what it answers, as in grades = { A = 1, B = 0 }."
                if sum(bool(answers[at]) for at in ungraded) > _MOST_UNDECLARED * len(grades):
                    raise SystemFault(cause, remedy=remedy)
            if not tolerated:
                raise SystemFault(cause, remedy=f"{remedy} {TOLERATE}")
            findings.append(
                GRADES_MISSING.doubt(
                    f"{self.name} did not grade every answer: {cause}. Those grades are missing.",
                    remedy,
                    {"replies": len(ungraded)},
                    note=f"{self.name} gave no grade {counted(len(ungraded), 'time')}",
                )
            )
        means = np.ma.masked_invalid(grades.reshape(self.samples, -1)).mean(axis=0)
        texts = pl.Series(
            [one and one.text for one in asked.replies[: len(cells)]], dtype=pl.String
        )
        usage = replace(asked.usage, findings=[*findings, *asked.usage.findings])
        return means.filled(np.nan), texts, usage

    def with_grades(self, table: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
        """A system's table of answers, with its grades and their reasoning beside each sample."""
        names = {"grade": self.name, "reasoning": f"{FIELD}{self.name}_reasoning"}
        return table.with_columns(
            some[key].alias(sample_column(name, sample))
            for sample, some in enumerate(verdicts.iter_slices(len(table)))
            for key, name in names.items()
        )


def as_grades(values: Floats) -> pl.Series:
    """With null for a grade that is missing."""
    return pl.Series(values, dtype=pl.Float64, nan_to_null=True)


def cells_of(data: Dataset) -> pl.DataFrame:
    """What a judge may see of each item: its columns and any gold, as text."""
    cells = data.forms["text"]
    if data.target is None:
        return cells
    truth = raw(data.gold.columns["truth"])
    return cells.with_columns(**dict.fromkeys(("truth", data.used.get("truth", "truth")), truth))


def answers_of(table: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """What a judge may see of a system's answers, sample after sample: each with its fields."""
    long = by_sample(table)
    fields = {name.removeprefix(FIELD): long[name] for name in long.columns if FIELD in name}
    prediction = raw(as_column(long["prediction"], "prediction")).replace(NO_ANSWER, "")
    return pl.DataFrame({**fields, "prediction": prediction, ROW: np.resize(rows, len(long))})
