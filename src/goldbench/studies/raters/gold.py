"""The raters' consensus as the gold, for predictions that come without one."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace

import numpy as np

from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs
from goldbench.io.columns.convert import as_column
from goldbench.io.formats.tables import read_tables
from goldbench.io.input_checks import ID_AS_TRUTH, PREDICTION_EQUALS_TRUTH
from goldbench.io.schema.roles import ColumnResolver
from goldbench.io.schema.systems import named_sources
from goldbench.io.schema.truth import find_truth
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.studies.raters import matching
from goldbench.studies.raters.consensus import CONSENSUS_TIED
from goldbench.studies.raters.ratings import Ratings
from goldbench.tasks.reading import read_inputs
from goldbench.tasks.registry import choose_task, text_task_implied

GOLD_FROM_RATERS = FindingType(
    "gold-from-raters", "info", "There is no gold, so the raters' consensus stands in."
)


def read_rated(sources: Sources, ratings: Ratings, task: str | None) -> tuple[Inputs, Inputs]:
    """All the rows, and those to score: a consensus has no answer where the raters tie."""
    if sources.gold is None and sources.truth is None:
        named = named_sources(sources)
        tables = read_tables(named, sources.hints)
        if any(isinstance(source, str) and source == "-" for _, source in named):
            # Standard input cannot be read twice.
            by_name = {name: table for (name, _), table in zip(named, tables, strict=True)}
            data = by_name if sources.several else tables[0]
            sources = replace(sources, data=data, sheet=None, encoding=None)
        answers = [one for one in (sources.prediction, sources.score) if isinstance(one, str)]
        if all(find_truth(ColumnResolver(table, answers), sources) is None for table in tables):
            inputs = _with_consensus(sources, _height(sources, tables), ratings, task)
            return inputs, _decided(inputs, ratings)
    inputs = read_inputs(sources)
    return inputs, inputs


def _height(sources: Sources, tables: Sequence[Table]) -> int:
    if tables:
        return len(tables[0])
    given = (sources.prediction, sources.score, sources.probabilities)
    answers = next((one for one in given if one is not None), None)
    while isinstance(answers, Mapping):
        answers = next(iter(answers.values()), None)
    if isinstance(answers, str) or not isinstance(answers, Sized):
        raise InputError("There is nothing to score. Give predictions as an array, or pass data.")
    return len(answers)


def _with_consensus(sources: Sources, rows: int, ratings: Ratings, named: str | None) -> Inputs:
    """The reader needs some gold before it gives the ids by which the consensus is joined."""
    stand_in = np.resize(np.array(ratings.rating.names, dtype=object), rows)
    inputs = read_inputs(replace(sources, truth=stand_in))
    items = matching.items_of(inputs.gold.columns.get("id"), rows, ratings)
    findings = tuple(
        one
        for one in inputs.findings
        if one.code not in (ID_AS_TRUTH.code, PREDICTION_EQUALS_TRUTH.code)
    )

    def holding(*, measured: bool) -> Inputs:
        truth = as_column(matching.consensus_of(ratings, items, measured=measured), "consensus")
        gold = replace(inputs.gold, columns={**inputs.gold.columns, "truth": truth})
        return replace(inputs, gold=gold, findings=findings)

    guess = holding(measured=any(column.kind == "real" for column in ratings.columns))
    task = choose_task(guess, named, sources.metrics if text_task_implied(sources.metrics) else ())
    return replace(holding(measured=matching.is_measured(task)), task=task.name)


def _decided(inputs: Inputs, ratings: Ratings) -> Inputs:
    missing = inputs.gold.columns["truth"].missing()
    message = f"There is no gold column, so the gold is the consensus in {ratings.label}."
    findings = [GOLD_FROM_RATERS(message)]
    if missing is not None:
        if missing.all():
            raise InputError(
                f"The raters of {ratings.label} tie on every item. Pass {keyword('gold')}."
            )
        rows = int(missing.sum())
        message = (
            f"The raters' consensus leaves out {counted(rows, 'row')} with tied ratings or none, "
            "and such rows are often the hardest."
        )
        findings.append(CONSENSUS_TIED(message, evidence={"rows": rows}))
        inputs = inputs.take(np.flatnonzero(~missing))
    return replace(inputs, findings=(*inputs.findings, *findings))
