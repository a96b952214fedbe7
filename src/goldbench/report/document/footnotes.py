"""The small print of a summary: notes on its numbers, and how they were made."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from goldbench.core.digits import number
from goldbench.core.errors import counted
from goldbench.core.result import Result, notes_of
from goldbench.report import verdict
from goldbench.report.document.named_tests import named_tests
from goldbench.report.text import and_list, dependence, directions, exactly, inferred

_ADJUSTED = "the lead is significant alone, but not once adjusted for the number of pairs"


def notes(result: Result, shown: Collection[str]) -> Iterator[str]:
    """Each remark on the metrics that are shown, once, with those that it is about."""
    # Findings have said what is in doubt, and which metrics were pooled.
    said = {"in-doubt", *("pooled" for one in result.findings if one.code == "metrics-pooled")}
    about: dict[str, dict[str, None]] = defaultdict(dict)
    for one in result.estimates:
        if one.slice is None and one.class_ is None and one.system != result.baseline:
            unsaid = (note.text for note in notes_of(one) if note.reason not in said)
            about["; ".join(unsaid)][one.metric] = None
    for one in (one for one in verdict.sliced(result) if "selected" in one.reasons):
        about["the worst slice's interval is adjusted for picking the worst"][one.metric] = None
    first_two = set(verdict.contenders(result)[:2])
    for pair in (one for one in result.comparisons if one.slice is None):
        if "test-against-mean" in pair.reasons and pair.p_value < 1 - result.level:
            about[f"for {pair.system} and {pair.against}, {pair.note}"][pair.metric] = None
        elif "lost-to-adjustment" in pair.reasons and {pair.system, pair.against} == first_two:
            about[_ADJUSTED][pair.metric] = None
    about.pop("", None)
    for note, its in about.items():
        if metrics := [metric for metric in its if metric in shown]:
            every = len(metrics) > 3 and len(metrics) >= len(shown) / 2
            yield f"{note}." if every else f"{and_list(metrics)}: {note}."


def footer(result: Result) -> list[str]:
    """Sentences on what was evaluated, what was inferred, and the columns that were read."""
    about = result.about
    task = result.task and f"{result.task}{' (inferred)' if about.get('task_inferred') else ''}"
    has_intervals = any(not math.isnan(one.low) for one in result.estimates)
    cuts = [f"{exactly(cut)} for {system}" for system, cut in about.get("thresholds", {}).items()]
    facts = [
        task,
        counted(result.rows, result.unit),
        *dependence(result),
        about.get("protocol", {}).get("description"),
        result.positive is not None and f'positive class "{result.positive}"',
        "threshold" in about and f"scores cut at {exactly(about['threshold'])}",
        cuts and f"scores cut at {and_list(cuts)}",
        has_intervals and f"{result.level * 100:g}% intervals",
    ]
    columns = (f'{role} = "{name}"' for role, name in about.get("columns", {}).items())
    recorded = [about["record"]["reference"]] if "record" in about else []
    return [
        *named_tests(result),
        *_sentence("", facts),
        *_sentence("", [inferred(result)]),
        *_sentence("", [directions(result)]),
        *_judges(result),
        *_sentence("Columns: ", columns),
        *_sentence("Recorded as ", recorded),
    ]


def _judges(result: Result) -> Iterator[str]:
    """What each judge spent, which no system's row shows."""
    spent = result.tables.get("operations")
    for row in spent.rows if spent else ():
        if row["system"] in result.about.get("judges", {}) and row["prompt_tokens"] is not None:
            tokens = counted(row["prompt_tokens"] + row["completion_tokens"], "token")
            cost = "" if row["cost"] is None else f" and cost {number(row['cost'])}"
            yield f"The judge {row['system']} took {tokens}{cost}."


def _sentence(opening: str, parts: Iterable[object]) -> list[str]:
    text = ", ".join(str(part) for part in parts if part)
    said = f"{opening}{text}."
    return [said[0].upper() + said[1:]] if text else []
