"""A judge that sees two systems' answers and says which is better."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import ClassVar

import numpy as np
import polars as pl

from goldbench.core.about import JudgeRecord
from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError
from goldbench.core.findings import FindingType
from goldbench.core.options import Options
from goldbench.core.result import ENDS, Finding, Listing
from goldbench.experiment.chat.judge import Judge, Verdicts, answers_of, as_grades, cells_of
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.grading import Outcome
from goldbench.inference.intervals.average import Average

JUDGE_POSITION_BIAS = FindingType(
    "judge-position-bias",
    "warning",
    "A pairwise judge favours one position. Asking in both orders cancels that in the win rates.",
    "A judge that goes by position tells systems apart less well. Try another model or prompt.",
)

SHARES = {"first": 1.0, "second": 0.0, "tie": 0.5}
"""What each verdict gives to the answer that was shown first."""


@dataclass(frozen=True)
class PairwiseJudge(Judge):
    """It is asked about every pair of systems in both orders. A grade is a share of wins."""

    SEES: ClassVar[tuple[str, ...]] = ("first", "second")

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.name, self.best or "high", (0, 1))

    def record(self, systems: Sequence[str]) -> JudgeRecord:
        # A win rate means something only against the same rivals.
        return {**super().record(systems), "rivals": sorted(systems)}

    def check(self, data: Dataset, samples: Sequence[int]) -> None:
        super().check(data, samples)
        if len(samples) < 2 or max(samples) > 1:
            raise InputError(
                f"{self.name} is pairwise, so it needs two or more systems with one answer to each "
                "item. Add a system, or leave out samples."
            )

    def _shown(self, fields: Sequence[str]) -> list[str]:
        return [*self.SEES, *(f"{side}.{name}" for side in self.SEES for name in fields)]

    def verdicts(
        self, tables: Mapping[str, pl.DataFrame], data: Dataset, rows: Ints, options: Options
    ) -> Verdicts:
        """Each answer's mean share against the other systems'. Equal answers tie unasked."""
        answers = {name: answers_of(table, rows) for name, table in tables.items()}
        if not (pairs := list(combinations(answers, 2))):
            raise InputError(f"{self.name} is pairwise, and only one system gave answers.")
        orders = [*pairs, *(pair[::-1] for pair in pairs)]
        items, seen = cells_of(data)[rows], sorted(self.model.prompt.fields)
        shown = pl.concat(
            items.with_columns(*_as("first", answers[a]), *_as("second", answers[b])).select(seen)
            for a, b in orders
        )
        shape = (2, len(pairs), len(rows))
        answered = (shown["first"].is_not_null() & shown["second"].is_not_null()).to_numpy()
        swapped = np.roll(np.arange(len(shown)), len(shown) // 2)
        asked = answered & shown.hash_rows().ne(shown[swapped].hash_rows()).to_numpy()
        shares = np.where(answered, SHARES["tie"], np.nan)
        shares[asked], texts, usage = self._asked(shown.filter(asked), options)
        reasons = pl.repeat(None, len(shown), dtype=pl.String, eager=True)
        reasons = reasons.scatter(np.flatnonzero(asked), texts)
        forth, back = shares.reshape(shape)
        wins = (forth + 1 - back) / 2
        by_order = dict(zip(orders, [*wins, *(1 - wins)], strict=True))
        columns = {}
        for name, own in answers.items():
            mine = [at for at, (first, _) in enumerate(orders) if first == name]
            grades = np.ma.masked_invalid([by_order[orders[at]] for at in mine]).mean(axis=0)
            # A rival's gap is no loss of this system's, and leaves it nothing to beat.
            unopposed = own["prediction"].is_not_null().to_numpy() & ~answered.reshape(
                -1, len(rows)
            )[mine].any(axis=0)
            grades = np.where(unopposed, 1.0, grades.filled(np.nan))
            reasoning = reasons.slice(mine[0] * len(rows), len(rows))
            columns[name] = pl.DataFrame({"grade": as_grades(grades), "reasoning": reasoning})
        both = asked.reshape(shape)[0] & ~np.isnan(wins)
        if not both.any():
            return Verdicts(columns, usage)
        row = self._bias(forth[both], back[both], np.nonzero(both)[1], options)
        table = Listing(
            f"Position bias of {self.name}",
            [row],
            in_summary=True,
            reading="An unbiased judge gives the first answer half. Consistent: both orders agree.",
            intervals={"first_wins": ENDS},
        )
        usage = replace(usage, findings=[*usage.findings, *self._biased(row)])
        return Verdicts(columns, usage, {f"{self.name}_position_bias": table})

    def _bias(self, forth: Floats, back: Floats, items: Ints, options: Options) -> dict[str, float]:
        first = Average((forth + back) / 2, items, (0, 1), options.seed)
        low, high = first.bounds(options.level)
        consistent = float(np.isclose(forth, 1 - back).mean())
        ends = {"first_wins": first.value, "low": low, "high": high}
        return ends | {"consistent": consistent, "pairs": len(forth)}

    def _biased(self, row: Mapping[str, float]) -> Iterator[Finding]:
        if row["low"] > SHARES["tie"] or row["high"] < SHARES["tie"]:
            yield JUDGE_POSITION_BIAS(
                f"{self.name} has a position bias: the answer shown first wins "
                f"{row['first_wins']:.0%} of the time [{row['low']:.0%}, {row['high']:.0%}], and "
                f"the two orders agree on {row['consistent']:.0%} of pairs.",
                evidence={"judge": self.name, **row},
            )


def _as(side: str, answers: pl.DataFrame) -> list[pl.Series]:
    """A system's answers under the names that a prompt has for them in this position."""
    return [
        one.alias(side if one.name == "prediction" else f"{side}.{one.name}") for one in answers
    ]
