"""Structured answers as scoring takes them, with the table of the fields that fail."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Floats, Ints, ratio
from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.findings import FindingType
from goldbench.core.garbage import uncollected
from goldbench.core.inputs import Column, Inputs, cell
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import Finding, Listing
from goldbench.inference.resampling.units import Units
from goldbench.io.columns.verbatim import raw
from goldbench.tasks.base import answer_column, weights_of
from goldbench.tasks.problem import Details, Problem
from goldbench.tasks.structured.comparison import (
    Compared,
    GoldDocuments,
    compared,
    counts_by_field,
)
from goldbench.tasks.structured.documents import NotJsonError, Parser, printable, value_of
from goldbench.tasks.structured.metrics import OUTCOMES, RIGHT

ANSWER_NOT_JSON = FindingType(
    "answer-not-json",
    "warning",
    "Answers that cannot be read as JSON count as wrong, with all their fields missing.",
    "Have the system answer in JSON alone, and check that its answers are not cut short.",
)

_DEFAULTS = ("exact_match", "valid_json", "field_f1", "field_precision", "field_recall")
_MOST_FIELDS = 100
_LONGEST_SHOWN = 500


@dataclass(frozen=True, kw_only=True, eq=False)
class Structured(Problem[Compared]):
    """Every system's JSON answers, compared with the gold's."""

    gold: GoldDocuments
    _values: dict[int, NDArray[Any]] = field(default_factory=dict)

    def losses(self, rows: Compared) -> Floats:
        return (~rows.exact).astype(np.float64)

    def severity(self, rows: Compared) -> Floats:
        """Of wrong answers, the worst has the smallest share of right fields."""
        right = np.nan_to_num(ratio(rows.fields[:, RIGHT], rows.fields.sum(axis=1)))
        return np.asarray(self.losses(rows) * (1 - right / 2))

    def describe(self, rows: Compared, items: Ints) -> Mapping[str, Sequence[Any]]:
        at, names = rows.positions[items], self.gold.field_names
        failed = (rows.errors.fields_of(pair) for pair in rows.pairs[items])
        return {
            "truth": [_compact(text) for text in raw(self.gold.column.take(at))],
            "prediction": [_compact(text) for text in raw(rows.answers.take(at))],
            "fields": [_shortened(", ".join(names[code] for code in codes)) for codes in failed],
        }

    def arguments(self, rows: Compared, needs: str) -> tuple[Any, Any]:
        """Parsed values, with None for an answer that is no JSON."""
        sides = (self.gold.column, rows.answers)
        for column in sides:
            if id(column) not in self._values:
                values = map(_value_or_none, raw(column))
                self._values[id(column)] = np.fromiter(values, object, len(column))
        truth, answers = (self._values[id(column)][rows.positions] for column in sides)
        return truth, answers

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        return Details(tables={"fields": self._fields()}, findings=list(self._not_json()))

    def _fields(self) -> Listing:
        """A row for each field and system. The field with the most errors over all comes first."""
        names = self.gold.field_names
        counts = np.stack([counts_by_field(self.gold, rows) for rows in self.systems.values()])
        totals = counts.sum(axis=(0, 2))
        errors = totals - counts[..., RIGHT].sum(axis=0)
        order = sorted(np.flatnonzero(totals), key=lambda code: (-errors[code], names[code]))
        table = [
            {"field": names[code], "system": system}
            | dict(zip(OUTCOMES, map(int, counts[place, code]), strict=True))
            for code in order[:_MOST_FIELDS]
            for place, system in enumerate(self.systems)
        ]
        cut = f": the {_MOST_FIELDS} worst of {len(order):,}" * (len(order) > _MOST_FIELDS)
        reading = (
            "Worst first. A wrong field has another value, and an extra one is not in the gold."
        )
        return Listing(f"Fields{cut}", table, in_summary=True, reading=reading)

    def _not_json(self) -> Iterator[Finding]:
        for system, rows in self.systems.items():
            # Missing answers have a finding of their own.
            broken = _filled(rows.answers, rows.positions[~rows.valid])
            if len(broken):
                first = int(broken[0])
                fault = Parser.new().read(raw(rows.answers)[first])
                yield ANSWER_NOT_JSON(
                    f"{system} gave {counted(len(broken), 'answer')} that cannot be read as JSON. "
                    f"Each counts as wrong. {rows.answers.place(first)} holds "
                    f"{cell(rows.answers, first)}, which {fault}.",
                    evidence={"rows": len(broken)},
                )


def prepare(inputs: Inputs, options: Options) -> Structured:
    """Parses the gold, and compares every system's answers with it."""
    if "truth" not in inputs.gold.columns:
        raise InputError(f"There is no column of right answers. Name it with {keyword('truth')}.")
    with uncollected():
        gold, weights = GoldDocuments.read(inputs.gold.columns["truth"]), weights_of(inputs.gold)
        systems = {s.system: compared(gold, answer_column(s), weights) for s in inputs.systems}
    return Structured(
        systems=systems, items=inputs.gold, defaults=_DEFAULTS, unit="item", gold=gold
    )


def _filled(column: Column, rows: Ints) -> Ints:
    missing = column.missing()
    return rows if missing is None else rows[~missing[rows]]


def _value_or_none(text: str | None) -> Any:
    try:
        return value_of(text or "")
    except NotJsonError:
        return None


def _compact(text: str | None) -> str | None:
    """JSON without spaces and with sorted keys, so that gold and answer line up."""
    if text is None:
        return None
    try:
        text = json.dumps(value_of(text), ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    except (NotJsonError, RecursionError):
        return _shortened(text)
    return _shortened(printable(text))


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
