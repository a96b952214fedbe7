"""The answer in words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from goldbench.core.best import merit, target_of
from goldbench.core.digits import number, side_by_side, with_interval
from goldbench.core.errors import counted
from goldbench.core.result import Best, Comparison, Estimate, Result, Verdict, notes_of
from goldbench.report.text import and_list, p_text, slice_name, unit_of

_MIRROR: dict[str, Verdict] = {"better": "worse", "worse": "better"}
_MOST_NAMED = 4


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
    """The overall comparisons of these pairs on these metrics, however they are stored."""
    kept = {(c.metric, c.system, c.against): c for c in result.comparisons if c.slice is None}
    return [
        one if one.system == system else _mirrored(one)
        for metric in metrics
        for system, against in pairs
        if (one := kept.get((metric, system, against)) or kept.get((metric, against, system)))
    ]


def between(result: Result, metric: str, system: str, against: str) -> Comparison | None:
    """The comparison of `system` with `against`, if they were compared."""
    return next(iter(compared(result, [metric], [(system, against)])), None)


def _mirrored(one: Comparison) -> Comparison:
    chances = one.probabilities
    return replace(
        one,
        system=one.against,
        against=one.system,
        difference=-one.difference,
        low=-one.high,
        high=-one.low,
        verdict=_MIRROR.get(one.verdict, one.verdict),
        probabilities=chances and {_MIRROR.get(k, k): p for k, p in chances.items()},
    )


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
    said = [*_lead(result, lead), *window(result), *_doubts(lead)]
    if lead.probabilities is not None:
        chances = ", ".join(f"{word} {p:.1%}" for word, p in lead.probabilities.items())
        said.append(f"The chance that {leader} is {chances}.")
    # A leaderboard says instead who could be first, and at what price.
    if len(rivals) <= _MOST_NAMED:
        said += _advice(result, lead)
    if len(rivals) <= 2:
        said += _other_outcomes(result, lead)
    if result.metrics[metric] == "neither":
        return said
    if len(rivals) > 2:
        said += [*_could_be_first(result), *_cheapest(result, leader)]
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


def _lead(result: Result, lead: Comparison) -> list[str]:
    """Who is ahead, with the two scores, in a sentence that stands alone. Then the gap."""
    a, b, metric = lead.system, lead.against, lead.metric
    best = result.metrics[metric]
    sign = 1 if best in ("high", "neither") else -1
    target = target_of(best)
    amount = with_interval(
        sign * lead.difference + 0.0, *(sign * lead.low, sign * lead.high)[::sign]
    )
    if lead.verdict != "equivalent" and (lead.low > 0 or lead.high < 0) != bool(lead.winner):
        # It is not the interval of the test that gave the verdict.
        amount = number(sign * lead.difference + 0.0)
    adjusted = "adjusted " * (lead.p_adjusted > lead.p_value)
    p = "" if math.isnan(lead.p_adjusted) else f" ({adjusted}{p_text(lead.p_adjusted)})"
    values = overall(result, lead.metric)
    scores = " against ".join(side_by_side(values[a].value, values[b].value))
    gap = f"The gap{f' in distance from {target:g}' if target is not None else ''} is {amount}{p}"
    if lead.verdict == "equivalent":
        margin = number(result.about["margin"] or 0)
        return [
            f"{a} and {b} are equivalent on {metric}: {scores}.",
            f"The gap of {amount} is within ±{margin}.",
        ]
    if lead.verdict != "inconclusive":
        return [f"{a} is {lead.verdict} than {b} on {metric}: {scores}.", f"{gap}."]
    if lead.difference == 0:
        return [f"{a} and {b} tie on {metric}."]
    if best == "neither":
        return [f"{a} minus {b} on {metric} is {amount}{p}; neither direction is better."]
    ahead = f"{a} is ahead of {b} on {metric}, {scores}"
    if not p or "test-against-mean" in lead.reasons:
        return [f"{ahead}; no verdict: {lead.note}.", f"{gap}."]
    return [f"{ahead}, which may be chance.", f"{gap}."]


def _could_be_first(result: Result) -> list[str]:
    board = result.tables["leaderboard"].rows if "leaderboard" in result.tables else ()
    first = [row["system"] for row in board if row["best_rank"] == 1]
    if not first or len(first) == len(board):
        return [f"Any of the {len(board)} could be first."] if first else []
    if len(first) == 1:
        every = "both" if len(board) == 3 else f"all {len(board) - 1}"
        return [f"{first[0]} is better than {every} others."]
    rest = [row["system"] for row in board if row["best_rank"] > 1]
    others = rest[0] if len(rest) == 1 else f"the {len(rest)} others"
    if len(first) > _MOST_NAMED:
        return [f"{len(first)} systems could be first, and {others} cannot."]
    return [f"{and_list(first)} could be first, and {others} cannot."]


def _cheapest(result: Result, leader: str) -> list[str]:
    """Names the cheapest system that is not shown to be worse than the leader."""
    cost = second_outcome(result)
    if cost is None or cost.best != "low" or leader not in cost.values:
        return []
    pairs = [(system, leader) for system in cost.values]
    close = [c.system for c in compared(result, list(result.metrics)[:1], pairs) if not c.winner]
    cheapest = min([leader, *close], key=cost.values.__getitem__)
    own, leaders = (number(cost.values[system], 3) for system in (cheapest, leader))
    if cheapest == leader:
        if min(cost.values.values()) == cost.values[leader]:
            return [f"The leader also has the lowest {cost.name}, {own}."]
        return [f"Every system with a lower {cost.name} than the leader's {own} is worse."]
    return [
        f"{cheapest} has the lowest {cost.name} of those not shown to be worse than the leader: "
        f"{own} against {leaders}."
    ]


class SecondOutcome(NamedTuple):
    """What a choice among systems weighs against the deciding metric, such as their cost."""

    name: str
    best: Best
    values: Mapping[str, float]


def second_outcome(result: Result) -> SecondOutcome | None:
    """The first cost among the other outcomes, or else the price of a run, or any other outcome."""
    rivals = [system for system in result.systems if system != result.baseline]
    found = [
        SecondOutcome(name, best, {s: e.value for s, e in overall(result, name).items()})
        for name, best in list(result.metrics.items())[1:]
        if name in result.about.get("outcomes", {}) and best in ("high", "low")
    ]
    if spent := result.tables.get("operations"):
        prices = {row["system"]: row["cost"] for row in spent.rows if row.get("cost") is not None}
        found.append(SecondOutcome("cost", "low", prices))
    for one in sorted(found, key=lambda one: one.best != "low"):
        known = {s: one.values[s] for s in rivals if not math.isnan(one.values.get(s, math.nan))}
        if len(known) > 1:
            return one._replace(values=known)
    return None


def _baseline(result: Result, metric: str, rivals: list[str]) -> str:
    tests = compared(result, [metric], [(system, result.baseline or "") for system in rivals])
    verdicts = {one.system: one.verdict for one in tests}
    short = [system for system in rivals if verdicts.get(system) != "better"]
    if not short:
        return f"{'Both' if len(rivals) == 2 else 'All'} beat the baseline."
    worse = [system for system in short if verdicts.get(system) == "worse"]
    if len(short) == len(rivals) and not worse:
        return f"{'Neither' if len(rivals) == 2 else 'None'} is shown to beat the baseline."
    doubtful = [system for system in short if system not in worse]
    claims = ((worse, "worse than"), (doubtful, "not shown to beat"))
    return " ".join(
        f"{and_list(names)} {'is' if len(names) == 1 else 'are'} {claim} the baseline."
        for names, claim in claims
        if names
    )
