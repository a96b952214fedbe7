"""`--raters` on `score`, `compare` and `run`: is the system as good as a human?"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from goldbench.core.digits import number, with_interval
from goldbench.core.errors import counted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Fold, Inputs
from goldbench.core.options import Options
from goldbench.core.result import Comparison, Listing, Result
from goldbench.io.sources import Sources
from goldbench.report import verdict
from goldbench.report.text import p_text
from goldbench.scoring.evaluate import evaluate
from goldbench.studies.raters.gold import read_rated
from goldbench.studies.raters.human import SUFFIX, add_humans
from goldbench.studies.raters.leave_one_out import HUMAN
from goldbench.studies.raters.ratings import read_ratings

HUMANS_NOT_SLICED = FindingType(
    "humans-not-sliced",
    "info",
    "The comparison with humans covers the whole test set, and no slice.",
)


def with_humans(
    result: Result, inputs: Inputs, raters: Any, options: Options, folds: Sequence[Fold] = ()
) -> Result:
    """A finished result with the system `human` added, on metrics that end in `_vs_raters`."""
    said = verdict.sentences(result)
    result = add_humans(result, inputs, read_ratings(raters), options, folds)
    unsliced = HUMANS_NOT_SLICED("The comparison with humans is not sliced.")
    return replace(
        result,
        findings=[*result.findings, *[unsliced] * bool(inputs.gold.by)],
        headline="\n".join([*said, _sentence(result)]),
        tables={**result.tables, "humans": _listing(result)},
    )


def evaluate_with_raters(sources: Sources, raters: Any, options: Options) -> tuple[Result, Inputs]:
    """`score` or `compare` with `--raters`. Where there is no gold, their consensus stands in."""
    ratings = read_ratings(raters)
    inputs, scored = read_rated(sources, ratings.firsts(), options.task)
    # With one system, the margin is for its comparison with the human alone.
    own = replace(options, margin=None) if len(inputs.systems) == 1 else options
    result = evaluate(scored, own)
    result = replace(result, about={**result.about, "margin": options.margin})
    return with_humans(result, inputs, ratings, options), scored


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
    amount = with_interval(abs(one.difference), *ends)
    p = "" if math.isnan(one.p_adjusted) else f" ({p_text(one.p_adjusted)})"
    if one.verdict == "equivalent":
        within = f"the gap of {amount} is within ±{number(result.about['margin'] or 0)}"
        return f"{opening} {one.system} is equivalent to a human on {name}: {within}."
    if one.verdict != "inconclusive":
        return f"{opening} {one.system} is {one.verdict} than a human on {name} by {amount}{p}."
    if one.difference == 0:
        return f"{opening} {one.system} ties with a human on {name}."
    side = "ahead of" if (one.difference > 0) == (result.metrics[metric] == "high") else "behind"
    doubt = f", which may be chance{p}" if p else f"; no verdict: {one.note}"
    return f"{opening} {one.system} is {side} a human on {name} by {amount}{doubt}."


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
