"""A chat model that grades every system's answers."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.findings import FindingType
from goldbench.experiment.chat.model import ChatModel
from goldbench.experiment.chat.system import failures
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.grading import JUDGE
from goldbench.experiment.systems.answers import sample_column, samples_of
from goldbench.experiment.systems.batches import TOLERATE
from goldbench.experiment.systems.protocol import SystemFault
from goldbench.experiment.usage import Usage
from goldbench.io.columns.cells import GRADE_WORDS
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.verbatim import NO_ANSWER, raw

GRADES_MISSING = FindingType(
    "grades-missing", "warning", "A judge gave no usable grade to some answers."
)


@dataclass(frozen=True)
class Judge:
    """An LLM as a judge: a chat model that grades each answer, `samples` times."""

    model: ChatModel
    samples: int

    def check(self, data: Dataset) -> None:
        if data.gold_file is not None:
            raise InputError(f"A judge grades one text for each item, and {data.task} has more.")
        columns = [*self._cells(data).columns, "prediction"]
        try:
            for template in self.model.templates:
                template.check(columns)
        except InputError as error:
            raise InputError(f"The judge's {error.message}") from error
        if not any("prediction" in template.fields for template in self.model.templates):
            raise InputError(
                "The judge's prompt has no {prediction}, so it sees no answer. Add it."
            )

    def _cells(self, data: Dataset) -> pl.DataFrame:
        cells = data.forms["text"]
        if data.target is None:
            return cells
        truth = raw(data.gold.columns["truth"])
        return cells.with_columns(
            **dict.fromkeys(("truth", data.used.get("truth", "truth")), truth)
        )

    def grade(
        self,
        tables: Mapping[str, pl.DataFrame],
        data: Dataset,
        rows: Ints,
        *,
        tolerated: bool,
        fresh: bool,
    ) -> tuple[dict[str, pl.DataFrame], Usage]:
        """Each table with a grade beside each answer. Equal answers to an item are graded once."""
        given = {
            (name, sample): raw(as_column(column, name)).replace(NO_ANSWER, "")
            for name, table in tables.items()
            for sample, column in enumerate(samples_of(table, "prediction"))
        }
        pairs = pl.concat(pl.DataFrame({"row": rows, "prediction": own}) for own in given.values())
        distinct = pairs.drop_nulls().unique(maintain_order=True)
        cells = self._cells(data)[distinct["row"]].with_columns(distinct["prediction"])
        asked = self.model.ask(JUDGE, cells, self.samples, fresh=fresh)
        findings = list(failures(JUDGE, asked, tolerated=tolerated))
        grades = [_grade(self.model.answer_in(reply) if reply else None) for reply in asked.replies]
        if none := [r for r, g in zip(asked.replies, grades, strict=True) if r and math.isnan(g)]:
            cause = (
                f"{len(none):,} of its {len(grades):,} replies gave no grade, such as one that "
                f"ends {quoted((none[0].text or '')[-50:])}"
            )
            remedy = "Have extract match a number, or a word such as pass or fail."
            if not tolerated:
                raise SystemFault(cause, remedy=f"{remedy} {TOLERATE}")
            findings.append(
                GRADES_MISSING.doubt(
                    f"The judge did not grade every answer: {cause}. Those grades are missing.",
                    remedy,
                    {"replies": len(none)},
                    note=f"the judge gave no grade {counted(len(none), 'time')}",
                )
            )
        means = np.ma.masked_invalid(np.reshape(grades, (self.samples, -1))).mean(axis=0)
        graded = distinct.with_columns(grade=pl.Series(means.filled(np.nan), nan_to_null=True))
        every = pairs.join(graded, ["row", "prediction"], "left", maintain_order="left")["grade"]
        done = dict(tables)
        for at, (name, sample) in enumerate(given):
            own = every.slice(at * len(rows), len(rows)).alias(sample_column(JUDGE, sample))
            done[name] = done[name].with_columns(own)
        return done, replace(asked.usage, findings=[*findings, *asked.usage.findings])


def _grade(text: str | None) -> float:
    word = (text or "").strip("*. ").casefold()
    with suppress(ValueError):
        return number if math.isfinite(number := float(text or "")) else math.nan
    return GRADE_WORDS.get(word, {"true": 1.0, "false": 0.0}.get(word, math.nan))
