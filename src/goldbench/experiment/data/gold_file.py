"""A gold in a task's own format, such as qrels, which has any number of rows for each item."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Gold, Inputs, Predictions
from goldbench.core.result_json import plain
from goldbench.io.align.nesting import nested
from goldbench.io.columns.convert import as_array
from goldbench.io.columns.ids import KEY_SEPARATOR, positions
from goldbench.io.formats.text import is_path
from goldbench.io.nested_reading import Given, NestedFormat
from goldbench.io.sources import Sources
from goldbench.io.table import Table

IDS_NOT_IN_GOLD = FindingType(
    "ids-not-in-gold", "warning", "A system's ids have nothing in common with the gold's."
)
GOLD_NOT_ASKED = FindingType(
    "gold-not-asked", "info", "The gold has items that the benchmark's data does not list."
)


@dataclass(frozen=True)
class GoldFile:
    """A gold standard in a task's own format, such as qrels, with any number of rows per item."""

    source: Any
    format: NestedFormat
    flat: Inputs

    @classmethod
    def read(cls, source: Any, format: NestedFormat, id_name: str) -> "GoldFile":
        source = _keyed(source, "gold", format, id_name)
        return cls(source, format, format.read_flat(Sources(gold=source, gold_only=True)))

    def opened(self, output: Any) -> Any:
        """A `Table`, if it is a plain one."""
        return self.format.open(Given("its output", output), Sources())

    def answers(self, output: Any, ids: pl.Series, id_name: str) -> Inputs:
        """One system's output, read as `score` would read it. A list has an entry for each id."""
        if not (isinstance(output, os.PathLike | Table) or hasattr(output, "columns")):
            output = _plain_but_arrays(output)
        if isinstance(output, list) and not any(map(_is_record, output)):
            if len(output) != len(ids):
                raise InputError(
                    f"it gave {counted(len(output), 'answer')} for {counted(len(ids), 'row')}. "
                    "Give exactly one for each."
                )
            output = _under_ids(dict(zip(ids, output, strict=True)), id_name)
        read = self.format.read_flat(
            # Only some of the gold's items may have been asked, so `inputs` applies `missing`.
            Sources(
                several=True,
                data={"its output": _keyed(output, "its output", self.format, id_name)},
                gold=self.source,
                missing="drop",
                system_column=False,
            )
        )
        return replace(
            read, findings=tuple(f for f in read.findings if f not in self.flat.findings)
        )

    def inputs(self, systems: Sequence[Predictions], asked: Gold, name: str) -> Inputs:
        """The test set is the items that were `asked`, with their weights, groups and slices."""
        inputs = nested(replace(self.flat, systems=tuple(systems)), self.format.nesting)
        ids, ours = inputs.gold.columns["id"], asked.columns["id"]
        # A gold that only counts its items has them in the order of the source.
        rows = positions(ids, ours) if ids.name else ids.numbers().astype(np.intp) - 1
        known = np.flatnonzero((rows >= 0) & (rows < len(asked)))
        if not len(known):
            message = (
                f"{name} has ids such as {listed(ours.texts()[:2])} and the gold has "
                f"{listed(ids.texts()[:2])}. They share none"
            )
            remedy = "Write the ids alike in both."
            if asked.by or len(asked.columns) > 1:
                raise InputError(f"{message}, so no slice, group or weight applies. {remedy}")
            message += ", so all of the gold was scored."
            finding = IDS_NOT_IN_GOLD(message, remedy)
            return replace(inputs, findings=(*inputs.findings, finding))
        if left := len(ids) - len(known):
            unit = self.format.nesting.key_of(self.flat.gold)
            message = f"Left out: {counted(left, unit)} of the gold that {name} does not list."
            findings = (*inputs.findings, GOLD_NOT_ASKED(message))
            inputs = replace(inputs.take(known), findings=findings)
        own, gold = asked.take(rows[known]), inputs.gold
        columns = {**gold.columns, **own.columns, "id": gold.columns["id"]}
        return replace(inputs, gold=replace(gold, columns=columns, by=own.by))


def _keyed(source: Any, label: str, format: NestedFormat, id_name: str) -> Any:
    """A gold or an output, keyed for the join with the data.

    A table that has the data's columns of ids is joined by them, whatever they are called.
    """
    names = id_name.split(KEY_SEPARATOR)
    if not (is_path(source) or hasattr(source, "columns")) or {*names} <= {*format.ids}:
        return source
    table = format.open(Given(label, source), Sources())
    if isinstance(table, Table) and all(name in table for name in names):
        return table.with_key(list(map(table.column, names)))
    return source


def _plain_but_arrays(output: Any) -> Any:
    """A system's output as plain Python values.

    An answer that is an array of several axes stays one, since it may be large.
    """

    def answer(one: Any) -> Any:
        if hasattr(one, "__array__") or hasattr(one, "__array_interface__"):
            one = as_array(one, "its output")
        return one if getattr(one, "ndim", 0) > 1 else plain(one)

    if isinstance(output, Mapping):
        return {str(key): answer(one) for key, one in output.items()}
    many = isinstance(output, list | tuple) or len(getattr(output, "shape", ())) > 0
    return list(map(answer, output)) if many else plain(output)


def _under_ids(answers: dict[str, Any], id_name: str) -> Any:
    """Answers by id, in a shape that the task's format can read.

    Each answer is a score for each document, a list of records such as boxes, or a list.
    """
    if any(isinstance(answer, dict) for answer in answers.values()):
        return answers
    lists = {key: answer for key, answer in answers.items() if isinstance(answer, list)}
    if any(isinstance(item, dict) for answer in lists.values() for item in answer):
        return [{**dict(item), id_name: key} for key, answer in lists.items() for item in answer]
    return [{"id": key, "prediction": answer} for key, answer in answers.items()]


def _is_record(answer: Any) -> bool:
    """Whether an answer is a record of fields, as against a score for each document."""
    return isinstance(answer, dict) and not all(isinstance(v, Real) for v in answer.values())
