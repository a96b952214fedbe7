"""The answer in words."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from goldbench.core.best import merit, target_of
from goldbench.core.digits import number, with_interval
from goldbench.core.errors import counted
from goldbench.core.result import Comparison, Estimate, Result, Verdict, notes_of
from goldbench.report.text import and_list, p_text, slice_name, unit_of

_MIRROR: dict[str, Verdict] = {"better": "worse", "worse": "better"}


def overall(result: Result, metric: str) -> dict[str, Estimate]:
    """Each system's estimate on all rows and classes."""
    return {
        one.system: one
        for one in result.estimates
        if one.metric == metric and one.slice is None and one.class_ is None
    }


def standing(result: Result) -> list[str]:
    """The systems from best to worst on the deciding metric."""
    metric = next(iter(result.metrics), "")
    best = result.metrics.get(metric, "high")
    values = {system: one.value for system, one in overall(result, metric).items()}

    def place(system: str) -> tuple[float, bool]:
        value = values.get(system, math.nan)
        return math.inf if math.isnan(value) else -merit(value, best), system == result.baseline

    return sorted(result.systems, key=place)


def contenders(result: Result) -> list[str]:
    """The systems from best to worst on the deciding metric, without the baseline."""
    return [system for system in standing(result) if system != result.baseline]


def by_class(result: Result, system: str) -> dict[str, dict[str, Estimate]]:
    """A system's estimates on all rows, by class and metric."""
    found: dict[str, dict[str, Estimate]] = defaultdict(dict)
    for one in result.estimates:
        if one.class_ is not None and one.slice is None and one.system == system:
            found[one.class_][one.metric] = one
    return found


def compared(
    result: Result, metrics: Iterable[str], pairs: list[tuple[str, str]]
) -> list[Comparison]:
    """The overall comparisons of these pairs of systems on these metrics, where they exist."""
    return [one for metric in metrics for pair in pairs if (one := between(result, metric, *pair))]


def between(result: Result, metric: str, system: str, against: str) -> Comparison | None:
    """The comparison of `system` with `against`, whichever way round it was stored."""
    for one in result.comparisons:
        if one.metric == metric and one.slice is None:
            if (one.system, one.against) == (system, against):
                return one
            if (one.against, one.system) == (system, against):
                chances = one.probabilities
                return replace(
                    one,
                    system=system,
                    against=against,
                    difference=-one.difference,
                    low=-one.high,
                    high=-one.low,
                    verdict=_MIRROR.get(one.verdict, one.verdict),
                    probabilities=chances and {_MIRROR.get(k, k): p for k, p in chances.items()},
                )
    return None


def sentences(result: Result) -> list[str]:
    """A result's verdict in plain sentences: its headline's lines, or on the deciding metric.

    Only whoever writes a headline knows where a sentence ends, since a name may hold a full stop.
    """
    if result.headline is not None:
        return result.headline.split("\n")
    return [*_on_the_deciding_metric(result), *result.about.get("conclusions", ())]


def sliced(result: Result) -> list[Estimate]:
    """The estimates on slices, but for those that a table of their own shows."""
    tabulated = set(result.about.get("tabulated", ()))
    listed = result.tables["slices"].rows if "slices" in result.tables else ()
    asked = {slice_name(row["slice"]) for row in listed}
    return [
        one
        for one in result.estimates
        if one.slice is not None
        and (tabulated.isdisjoint(one.slice) or slice_name(one.slice) in asked)
    ]


def _on_the_deciding_metric(result: Result) -> list[str]:
    if not result.metrics or not result.systems:
        return ["Nothing could be measured."]
    metric, order, rivals = next(iter(result.metrics)), standing(result), contenders(result)
    if len(order) == 1:
        doubts = _doubts(overall(result, metric).get(order[0]))
        return [_alone(result, metric, order[0]), *window(result), *doubts]
    leader, second = (rivals if len(rivals) > 1 else order)[:2]
    lead = between(result, metric, leader, second)
    if lead is None or math.isnan(lead.difference):
        return [f"There is no verdict: {lead.note if lead else 'the systems were not compared'}."]
    said = [_lead(result, lead), *window(result), *_doubts(lead)]
    if lead.probabilities is not None:
        chances = ", ".join(f"{word} {p:.1%}" for word, p in lead.probabilities.items())
        said.append(f"The chance that {leader} is {chances}.")
    said += [*_advice(result, lead), *_other_outcomes(result, lead)]
    if result.metrics[metric] == "neither":
        return said
    if len(rivals) > 2:
        said += _the_rest(result, metric, leader, rivals[2:])
    if result.baseline in order and len(rivals) > 1 and not math.isnan(lead.p_value):
        said.append(_baseline(result, metric, rivals))
    return said


def window(result: Result) -> list[str]:
    """A caveat that the result is about its own dates, if they are too few to say more."""
    if (ends := result.about.get("window")) is None:
        return []
    first, last = ends["first"], ends["last"]
    dates = f"this date, {first}" if first == last else f"these dates, {first} to {last}"
    return [f"That is about {dates}: other periods may differ by more."]


def _doubts(one: Estimate | Comparison | None) -> list[str]:
    texts = [note.text for note in notes_of(one) if note.reason == "in-doubt"] if one else []
    return [f"In doubt: {'; '.join(texts)}."] if texts else []


def _advice(result: Result, lead: Comparison) -> list[str]:
    """Advice on an inconclusive comparison: what is ruled out, and what more data could show."""
    unsound = {"in-doubt", "test-against-mean", "no-direction"}.intersection(lead.reasons)
    if lead.verdict != "inconclusive" or unsound or not lead.low < lead.high:
        return []
    kind = result.about.get("outcomes", {}).get(lead.metric)
    widest, closest = (
        f"{number(100 * gap, 2)} points" if kind == "share" else number(gap, 2)
        for gap in (max(-lead.low, lead.high), (lead.high - lead.low) / 2)
    )
    said = f"The data rule out a gap above {widest}."
    if kind is not None:
        size = counted(result.rows, result.unit)
        said = f"These {size} cannot tell apart systems closer than {closest}. {said}"
    if lead.more_units:
        more = counted(lead.more_units, f"more {unit_of(result)}")
        said += f" If the gap is real and as large as it seems, about {more} would likely show it."
    return [said]


def _other_outcomes(result: Result, lead: Comparison) -> list[str]:
    """Sentences on what the two systems cost, since quality alone seldom settles a choice."""
    said = []
    for metric in result.about.get("outcomes", {}):
        if metric == lead.metric or result.metrics.get(metric) != "low":
            continue
        one, values = between(result, metric, lead.system, lead.against), overall(result, metric)
        if one is None or math.isnan(one.difference):
            continue
        pair = sorted((one.system, one.against), key=lambda system: values[system].value)
        low, high = (number(values[system].value, 3) for system in pair)
        chance = "" if one.winner else ", which may be chance"
        said.append(f"{pair[0]} has the lower {metric}: {low} against {high}{chance}.")
    return said[:2]


def _alone(result: Result, metric: str, system: str) -> str:
    size = counted(result.rows, result.unit)
    estimate = overall(result, metric).get(system)
    if estimate is None:
        return f"{system} was scored class by class on {size}."
    if math.isnan(estimate.value):
        return f"{metric} is undefined for {system}: {estimate.note}."
    shown = with_interval(estimate.value, estimate.low, estimate.high)
    return f"{system} has {metric} {shown} on {size}.{_against_target(result, estimate)}"


def _against_target(result: Result, one: Estimate) -> str:
    target = target_of(result.metrics[one.metric])
    if target is None or math.isnan(one.low):
        return ""
    if one.low <= target <= one.high:
        return f" It is not shown to differ from the ideal of {target:g}."
    return f" That is {'below' if one.high < target else 'above'} the ideal of {target:g}."


def _lead(result: Result, lead: Comparison) -> str:
    a, b, metric = lead.system, lead.against, lead.metric
    best = result.metrics[metric]
    sign = 1 if best in ("high", "neither") else -1
    if (target := target_of(best)) is not None:
        metric += f"'s distance from {target:g}"
    amount = with_interval(
        sign * lead.difference + 0.0, *(sign * lead.low, sign * lead.high)[::sign]
    )
    if lead.verdict != "equivalent" and (lead.low > 0 or lead.high < 0) != bool(lead.winner):
        # It is not the interval of the test that gave the verdict.
        amount = number(sign * lead.difference + 0.0)
    adjusted = "adjusted " * (lead.p_adjusted > lead.p_value)
    p = "" if math.isnan(lead.p_adjusted) else f" ({adjusted}{p_text(lead.p_adjusted)})"
    if lead.verdict == "equivalent":
        margin = number(result.about["margin"] or 0)
        return f"{a} and {b} are equivalent on {metric}: the gap of {amount} is within ±{margin}."
    if lead.verdict != "inconclusive":
        return f"{a} is {lead.verdict} than {b} on {metric} by {amount}{p}."
    if lead.difference == 0:
        return f"{a} and {b} tie on {metric}."
    if best == "neither":
        return f"{a} minus {b} on {metric} is {amount}{p}; neither direction is better."
    if not p or "test-against-mean" in lead.reasons:
        return f"{a} is ahead of {b} on {metric} by {amount}{p}; no verdict: {lead.note}."
    return f"{a} is ahead of {b} on {metric} by {amount}, which may be chance{p}."


def _beaten(result: Result, metric: str, system: str | None, against: str | None) -> bool:
    one = between(result, metric, system, against) if system and against else None
    return one is not None and one.verdict == "better"


def _the_rest(result: Result, metric: str, leader: str, rest: list[str]) -> list[str]:
    beaten = [system for system in rest if _beaten(result, metric, leader, system)]
    if not beaten:
        return []
    names = and_list(beaten) if len(beaten) <= 4 else f"{len(beaten)} of the others"
    return [f"{leader} is better than {names}."]


def _baseline(result: Result, metric: str, rivals: list[str]) -> str:
    short = [system for system in rivals if not _beaten(result, metric, system, result.baseline)]
    if not short:
        return f"{'Both' if len(rivals) == 2 else 'All'} beat the baseline."
    worse = [system for system in short if _beaten(result, metric, result.baseline, system)]
    if len(short) == len(rivals) and not worse:
        return f"{'Neither' if len(rivals) == 2 else 'None'} is shown to beat the baseline."
    doubtful = [system for system in short if system not in worse]
    claims = ((worse, "worse than"), (doubtful, "not shown to beat"))
    return " ".join(
        f"{and_list(names)} {'is' if len(names) == 1 else 'are'} {claim} the baseline."
        for names, claim in claims
        if names
    )
