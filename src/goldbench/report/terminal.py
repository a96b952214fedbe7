"""The summary that a terminal shows: the answer, then the numbers, then the doubts."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from goldbench.core.best import target_of
from goldbench.core.digits import number, with_interval
from goldbench.core.errors import counted
from goldbench.core.result import Estimate, Listing, Result, notes_of
from goldbench.report import verdict
from goldbench.report.grid import grid, wrapped
from goldbench.report.names import pair_namer
from goldbench.report.text import (
    LABELS,
    and_list,
    cell,
    columns_of,
    dependence,
    directions,
    inferred,
    interval_at,
    naming,
    p_text,
    slice_name,
)

_MOST_LINES = 20
_MOST_MATRIX_CLASSES = 8
_MOST_NOTES = 8
_FIRST, _LAST = 3, 8
_ADJUSTED = "a gap is significant alone, but not once adjusted for the number of pairs"
_BEFORE_QUESTION = re.compile(r"(?<=\.) (?=[A-Z][a-z ]+\?)")

Block = list[str]


def summary(result: Result) -> str:
    """A result as plain text for the terminal: verdict, tables, warnings and notes."""
    blocks = [
        [line for sentence in _opening(result) for line in wrapped(sentence)],
        findings(result, "error"),
        _estimates(result),
        *(_listing(result, table) for table in result.tables.values() if table.in_summary),
        *_slice_blocks(result),
        _differences(result),
        *(_confusion(result, t) for t in result.tables.values() if t.kind == "confusion"),
        _classes(result),
        findings(result, "warning", "info"),
        list(_notes(result)),
        _footer(result),
    ]
    return paragraphs(blocks)


def paragraphs(blocks: Iterable[Block]) -> str:
    """Joins blocks of lines into one text, with a blank line between those that are not empty."""
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _opening(result: Result) -> list[str]:
    """The verdict's sentences. A headline that answers several questions gets a line for each."""
    return [part for said in verdict.sentences(result) for part in _BEFORE_QUESTION.split(said)]


def _shown(one: Estimate | None) -> str:
    return with_interval(one.value, one.low, one.high) if one else ""


def _capped(rows: Sequence[Sequence[str]], what: str, keys: int = 1) -> Block:
    """The header and the first rows, with a line on where the rest is."""
    left_out = len(rows) - 1 - _MOST_LINES
    if left_out <= 1:
        return grid(rows, keys)
    return [
        *grid(rows[: _MOST_LINES + 1], keys),
        f"... and {left_out:,} more {what}, in the saved result.",
    ]


def _estimates(result: Result) -> Block:
    found = {metric: own for metric in result.metrics if (own := verdict.overall(result, metric))}
    if not found:
        return []
    systems = verdict.standing(result) if result.comparisons else result.systems
    rows = [["", *found]]
    for system in systems:
        cells = [estimates.get(system) for estimates in found.values()]
        bare = system == result.baseline and result.command == "run"
        rows.append([system, *(_shown(e).split(" ")[0] if bare else _shown(e) for e in cells)])
    if "operations" in result.tables:
        costs = {row["system"]: row for row in result.tables["operations"].rows}
        for key, title, show in (
            ("fit_seconds", "fit", _seconds),
            ("rows_per_second", "rows/s", _rate),
            *_OF_CHAT * any(row.get("completion_tokens") for row in costs.values()),
        ):
            values = [None if s == result.baseline else costs.get(s, {}).get(key) for s in systems]
            if any(values):
                column = [title, *(show(v) if v else "" for v in values)]
                rows = [[*row, text] for row, text in zip(rows, column, strict=True)]
    for name, published in result.about.get("references", {}).items():
        rows.append([f"({name})", *(cell(published.get(title)) for title in rows[0][1:])])
    across = grid(rows)
    if len(systems) > 1 and "" not in across:
        return across
    down = grid([list(column) for column in zip(*rows, strict=True)])
    if len(rows) == 2:
        return down[1:]
    return min(across, down, key=lambda lines: (lines.count(""), len(lines)))


def _seconds(seconds: float) -> str:
    return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:,.0f} s"


def _rate(rate: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if rate >= size:
            return f"{number(rate / size, 2)}{suffix}"
    return number(rate, 2)


_OF_CHAT = (
    ("latency_p50_seconds", "latency", _seconds),
    ("prompt_tokens", "tokens in", _rate),
    ("completion_tokens", "out", _rate),
    ("cost", "cost", number),
)


def _differences(result: Result) -> Block:
    """The table of paired differences: two systems on every metric, or more on the deciding one."""
    # A gate has its own table of checks, at its own level.
    if not result.comparisons or len(result.systems) < 2 or result.command == "gate":
        return []
    systems = verdict.contenders(result)
    pairs = list(combinations(systems if len(systems) > 1 else verdict.standing(result), 2))
    minus = pair_namer(result.systems, " - ")
    if len(pairs) > 1:
        metric = next(iter(result.metrics))
        shown = {minus(c.system, c.against): c for c in verdict.compared(result, [metric], pairs)}
        title = _directed(result, metric)
    else:
        shown = {
            _directed(result, c.metric): c for c in verdict.compared(result, result.metrics, pairs)
        }
        title = minus(*pairs[0])
    if len(shown) < 2:
        return []
    rows = [
        [
            name,
            with_interval(one.difference, one.low, one.high),
            p_text(one.p_adjusted),
            one.verdict,
        ]
        for name, one in shown.items()
    ]
    return _capped([["", title, "adjusted" * (len(result.systems) > 2), ""], *rows], "pairs")


def _directed(result: Result, metric: str) -> str:
    best = result.metrics.get(metric, "high")
    if (target := target_of(best)) is not None:
        return f"{metric} (distance from {target:g})"
    return metric + " (lower wins)" * (best == "low")


def _confusion(result: Result, table: Listing) -> Block:
    if len(result.systems) > 1 or len(result.classes) > _MOST_MATRIX_CLASSES:
        return []
    if not all({"truth", "prediction", "count"} <= row.keys() for row in table.rows):
        return []
    counts = {(row["truth"], row["prediction"]): row["count"] for row in table.rows}
    answers = [*result.classes, *{None for _, answer in counts if answer is None}]
    rows = [
        [gold, *(cell(counts.get((gold, answer), 0)) for answer in answers)]
        for gold in result.classes
        if any(truth == gold for truth, _ in counts)
    ]
    return grid([["gold \\ predicted", *(answer or "(none)" for answer in answers)], *rows])


def _classes(result: Result) -> Block:
    """The table of the leading system's per-class metrics, if it has any."""
    leader = next(iter(verdict.contenders(result)), "")
    by_class = verdict.by_class(result, leader)
    metrics = list(dict.fromkeys(metric for own in by_class.values() for metric in own))
    rows = [[name, *(_shown(own.get(m)) for m in metrics)] for name, own in by_class.items()]
    title = "class" if len(result.systems) == 1 else f"{leader}, by class"
    return _capped([[title, *metrics], *rows], "classes") if rows else []


def _slice_blocks(result: Result) -> list[Block]:
    """Tables by slice, of every metric that was asked for or else of the first defaults."""
    alone = len(verdict.contenders(result)) <= 1
    most = None if result.about.get("metrics_named") else 2 if len(result.systems) == 1 else 1
    metrics = list(result.metrics)[:most]
    return [_slices(result, own) for own in ([metrics] if alone else [[m] for m in metrics])]


def _slices(result: Result, metrics: list[str]) -> Block:
    systems = verdict.contenders(result) or list(result.systems)
    found: dict[str, dict[tuple[str, str], Estimate]] = defaultdict(dict)
    for one in verdict.sliced(result):
        if one.class_ is None and one.metric in metrics:
            found[slice_name(one.slice)][one.system, one.metric] = one
    if not found:
        return []
    listed = result.tables["slices"].rows if "slices" in result.tables else ()
    sizes = {slice_name(row["slice"]): cell(row["rows"]) for row in listed}
    keys = [(system, metric) for system in systems for metric in metrics]
    header = [metrics[0], "size", *systems] if len(systems) > 1 else ["", "size", *metrics]
    rows = [
        [name, sizes.get(name, ""), *(_shown(own.get(k)) for k in keys)]
        for name, own in found.items()
    ]
    if len(systems) == 2:
        winners = {
            slice_name(one.slice): one.winner
            for one in result.comparisons
            if one.metric == metrics[0] and {one.system, one.against} == set(systems)
        }
        header.append("better")
        rows = [[*row, winners.get(row[0]) or "unclear"] for row in rows]
    table = [header, *rows] if sizes else [[row[0], *row[2:]] for row in (header, *rows)]
    return _capped(table, "slices")


def _listing(result: Result, table: Listing) -> Block:
    if not table.rows:
        return []
    keys = columns_of(table)
    if len(result.systems) == 1 and keys[0] == "system" and table.intervals:
        del keys[0]
    rows = [
        [
            with_interval(*at) if (at := interval_at(table, row, k)) else cell(row.get(k))
            for k in keys
        ]
        for row in table.rows
    ]
    header = [
        key if key in (*result.systems, *result.metrics) else key.replace("_", " ") for key in keys
    ]
    if table.kind == "sequence" and len(rows) > _FIRST + _LAST + 1:
        rows[_FIRST:-_LAST] = [["...", *[""] * (len(keys) - 1)]]
    return [*wrapped(f"{table.title}:"), *_capped([header, *rows], "rows", naming(table, keys))]


def findings(result: Result, *severities: str) -> Block:
    """The findings of these severities, in that order, as wrapped lines with their remedies."""
    lines = []
    for one in (one for wanted in severities for one in result.findings if one.severity == wanted):
        first, *rest = f"{one.message} {one.remedy or ''}".split("\n")
        lines += wrapped(f"{LABELS[one.severity].lower()}: {first}", indent="  ")
        lines += [f"  {line}" for more in rest for line in wrapped(more, indent="  ")]
    return lines


def _notes(result: Result) -> Iterator[str]:
    """Each remark once, with the metrics that it is about."""
    # Findings have said what is in doubt, and which metrics were pooled.
    said = {"in-doubt", *("pooled" for one in result.findings if one.code == "metrics-pooled")}
    about: dict[str, dict[str, None]] = defaultdict(dict)
    for one in result.estimates:
        if one.slice is None and one.class_ is None and one.system != result.baseline:
            unsaid = (note.text for note in notes_of(one) if note.reason not in said)
            about["; ".join(unsaid)][one.metric] = None
    for one in (one for one in verdict.sliced(result) if "selected" in one.reasons):
        about["the worst slice's interval is wider on one side, for having been picked"][
            one.metric
        ] = None
    for pair in (one for one in result.comparisons if one.slice is None):
        if "test-against-mean" in pair.reasons and pair.p_value < 1 - result.level:
            about[f"for {pair.system} and {pair.against}, {pair.note}"][pair.metric] = None
        elif "lost-to-adjustment" in pair.reasons and pair.against != result.baseline:
            about[_ADJUSTED][pair.metric] = None
    about.pop("", None)
    for note, metrics in list(about.items())[:_MOST_NOTES]:
        every = len(metrics) > 3 and len(metrics) >= len(result.metrics) / 2
        yield from wrapped(f"note: {'' if every else and_list(list(metrics)) + ': '}{note}.", "  ")


def _footer(result: Result) -> Block:
    about = result.about
    task = result.task and f"{result.task}{' (inferred)' if about.get('task_inferred') else ''}"
    has_intervals = any(not math.isnan(one.low) for one in result.estimates)
    facts = [
        task,
        counted(result.rows, result.unit),
        *dependence(result),
        about.get("protocol", {}).get("description"),
        result.positive is not None and f'positive class "{result.positive}"',
        "threshold" in about and f"scores cut at {about['threshold']:g}",
        has_intervals and f"{result.level * 100:g}% intervals",
    ]
    columns = (f'{role} = "{name}"' for role, name in about.get("columns", {}).items())
    recorded = [about["record"]["reference"]] if "record" in about else []
    return [
        *_sentence("", facts),
        *_sentence("", [inferred(result)]),
        *_sentence("", [directions(result)]),
        *_sentence("Columns: ", columns),
        *(f"{metric}|{own}" for metric, own in about.get("signatures", {}).items()),
        *_sentence("Recorded as ", recorded),
    ]


def _sentence(opening: str, parts: Iterable[object]) -> Block:
    text = ", ".join(str(part) for part in parts if part)
    said = f"{opening}{text}."
    return wrapped(said[0].upper() + said[1:], "  ") if text else []
