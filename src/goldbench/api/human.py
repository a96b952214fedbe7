"""`--raters` on `score`, `compare` and `run`: is the system as good as a human?"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.audits.raters import matching
from goldbench.audits.raters.contest import HUMAN
from goldbench.audits.raters.human import SUFFIX, add_humans
from goldbench.core.errors import InputError, counted
from goldbench.core.inputs import Fold, Inputs
from goldbench.core.options import Options
from goldbench.core.result import Comparison, Finding, Listing, Result
from goldbench.readers.columns import as_column
from goldbench.readers.inputs import read_inputs
from goldbench.readers.names import USUAL
from goldbench.readers.ratings import Ratings, read_ratings
from goldbench.readers.sources import Sources
from goldbench.readers.table import Table
from goldbench.readers.tables import read_table
from goldbench.report import verdict
from goldbench.report.text import number, p_text, with_interval
from goldbench.scoring.evaluate import evaluate
from goldbench.tasks.registry import choose_task


def with_humans(
    result: Result, inputs: Inputs, raters: Any, options: Options, folds: Sequence[Fold] = ()
) -> Result:
    """A finished result with the system `human` added, on metrics that end in `_vs_raters`."""
    stretch = 1.0
    if folds:
        overlap = sum(len(fold.rows) for fold in folds) / sum(f.training_rows for f in folds)
        stretch = math.sqrt(1 + overlap * len(folds) / len({fold.repeat for fold in folds}))
    said = verdict.sentences(result)
    result = add_humans(result, inputs, read_ratings(raters), options, stretch)
    return replace(
        result,
        headline=" ".join([*said, _sentence(result)]),
        tables={**result.tables, "humans": _listing(result)},
    )


def evaluate_with_raters(sources: Sources, raters: Any, options: Options) -> tuple[Result, Inputs]:
    """`score` or `compare` with `--raters`. Where there is no gold, their consensus stands in."""
    ratings = read_ratings(raters)
    if isinstance(sources.data, str) and sources.data == "-":
        sources = replace(sources, data=_first_table(sources))
    if _has_gold(sources):
        inputs = scored = read_inputs(sources)
    else:
        inputs = _with_consensus(sources, ratings.firsts(), options)
        scored = _with_gold_only(inputs, ratings)
    # With one system, the margin is for its comparison with the human alone.
    own = replace(options, margin=None) if len(inputs.systems) == 1 else options
    result = evaluate(scored, own)
    result = replace(result, about={**result.about, "margin": options.margin})
    return with_humans(result, inputs, ratings, options), scored


def _first_table(sources: Sources) -> Table:
    data = sources.data
    if sources.several and isinstance(data, Mapping) and not _names_columns(sources):
        data = list(data.values())
    if sources.several and isinstance(data, list | tuple) and not _names_columns(sources):
        data = data[0]
    return read_table(data, sheet=sources.sheet, encoding=sources.encoding)


def _names_columns(sources: Sources) -> bool:
    """Whether the systems are columns of one table, and not a table each."""
    given = (sources.prediction, sources.score)
    return any(isinstance(one, Mapping | list | tuple) for one in given)


def _has_gold(sources: Sources) -> bool:
    if sources.gold is not None or sources.truth is not None:
        return True
    if sources.data is None:
        return False
    table = _first_table(sources)
    return any(name in table for tier in USUAL["truth"] for name in tier)


def _with_consensus(sources: Sources, ratings: Ratings, options: Options) -> Inputs:
    """The reader needs some gold before it gives the ids by which the consensus is joined."""
    inputs = read_inputs(replace(sources, truth=np.zeros(_height(sources), dtype=np.int8)))
    items = matching.items_of(inputs.gold.columns.get("id"), len(inputs.gold), ratings)

    def holding(*, measured: bool) -> Inputs:
        truth = as_column(matching.consensus_of(ratings, items, measured=measured), "consensus")
        gold = replace(inputs.gold, columns={**inputs.gold.columns, "truth": truth})
        return replace(
            inputs, gold=gold, used={k: v for k, v in inputs.used.items() if k != "truth"}
        )

    by_vote = holding(measured=any(column.kind == "real" for column in ratings.columns))
    task = choose_task(by_vote, options.task)
    return replace(holding(measured=matching.is_measured(task)), task=task.name)


def _height(sources: Sources) -> int:
    if sources.data is not None:
        return len(_first_table(sources))
    given = (sources.prediction, sources.score, sources.probabilities)
    answers = next((one for one in given if one is not None), None)
    while isinstance(answers, Mapping):
        answers = next(iter(answers.values()), None)
    if not hasattr(answers, "__len__") or isinstance(answers, str):
        raise InputError("There is nothing to score. Give predictions as an array, or pass data.")
    return len(answers)  # type: ignore[arg-type]


def _with_gold_only(inputs: Inputs, ratings: Ratings) -> Inputs:
    gaps = inputs.gold.columns["truth"].gaps()
    message = f"There is no gold column, so the consensus of all in {ratings.label} is the gold."
    findings = [Finding("gold-from-raters", "info", message)]
    if gaps is not None:
        if gaps.all():
            raise InputError(f"The raters of {ratings.label} tie on every item. Pass --gold.")
        rows = int(gaps.sum())
        message = f"That gold leaves out {counted(rows, 'row')} with tied ratings or none."
        findings.append(Finding("consensus-tied", "warning", message, evidence={"rows": rows}))
        inputs = inputs.take(np.flatnonzero(~gaps))
    return replace(inputs, findings=(*inputs.findings, *findings))


def _against_humans(result: Result) -> dict[str, Comparison]:
    metric = result.about["humans"]["metric"]
    return {one.system: one for one in result.comparisons if one.metric == metric}


def _sentence(result: Result) -> str:
    """On the system that leads against the gold."""
    metric, compared = result.about["humans"]["metric"], _against_humans(result)
    name, human = metric.removesuffix(SUFFIX), verdict.overall(result, metric)[HUMAN]
    opening = "Judged by the other raters,"
    one = next((compared[s] for s in verdict.standing(result) if s in compared), None)
    if one is None or math.isnan(one.difference):
        return f"{opening} a human has {name} {with_interval(human.value, human.low, human.high)}."
    ends = (one.low, one.high) if one.difference >= 0 else (-one.high, -one.low)
    gap = with_interval(abs(one.difference), *ends)
    p = "" if math.isnan(one.p_adjusted) else f" ({p_text(one.p_adjusted)})"
    if one.verdict == "equivalent":
        within = f"the gap of {gap} is within ±{number(result.about['margin'])}"
        return f"{opening} {one.system} is equivalent to a human on {name}: {within}."
    if one.verdict != "inconclusive":
        return f"{opening} {one.system} is {one.verdict} than a human on {name} by {gap}{p}."
    if one.difference == 0:
        return f"{opening} {one.system} ties with a human on {name}."
    side = "ahead of" if (one.difference > 0) == (result.metrics[metric] == "high") else "behind"
    doubt = f", which may be chance{p}" if p else f"; no verdict: {one.note}"
    return f"{opening} {one.system} is {side} a human on {name} by {gap}{doubt}."


def _listing(result: Result) -> Listing:
    about, compared = result.about["humans"], _against_humans(result)
    rows = [
        {
            "system": system,
            about["metric"]: with_interval(found.value, found.low, found.high),
            "minus_human": one and with_interval(one.difference, one.low, one.high),
            "verdict": one and one.verdict,
        }
        for system, found in verdict.overall(result, about["metric"]).items()
        for one in [compared.get(system)]
    ]
    size = f"{counted(about['raters'], 'rater')}, {counted(about['items'], 'item')}"
    return Listing(f"Against the other raters, not the gold ({size})", rows, in_summary=True)
