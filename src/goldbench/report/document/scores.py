"""Each system's scores."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from goldbench.core.best import in_words, merit
from goldbench.core.result import Best
from goldbench.report import verdict
from goldbench.report.charts.style import INK
from goldbench.report.charts.whiskers import Dot, whiskers
from goldbench.report.document.parts import Cell, Exhibit, Table, estimated, measured
from goldbench.report.document.view import HUMAN, View
from goldbench.report.text import and_list

_MOST_ALONE = 5
_MOST_DOTS = 30
_MOST_NOTES = 6


def overview(view: View) -> Iterator[Exhibit]:
    """The main chart of scores, with their intervals.

    It shows the systems on the deciding metric, or a lone system on all that share its scale.
    """
    published = _published(view, view.metric)
    reading = "The dot is the score."
    if any(not math.isnan(one.low) for one in view.whole.estimates):
        reading = f"The dot is the score, and the line its {view.interval}."
    if len(view.order) == 1 and not published:
        yield from _alone(view, reading)
    elif dots := _dots(view, view.metric):
        if published:
            reading += " A hollow dot is a published figure, which was not tested against."
        if len(view.rivals) > 1 and any(not math.isnan(c.low) for c in view.whole.comparisons):
            reading += " Lines can overlap though a gap is real: see the differences."
        title = "Scores" if len(view.order) <= _MOST_DOTS else f"Scores of the best {_MOST_DOTS}"
        yield Exhibit("scores", title, reading, whiskers(dots, view.axis(view.metric)))


def against_humans(view: View) -> Iterator[Exhibit]:
    """The chart of the systems beside a human rater, all judged by the other raters."""
    humans = view.result.about.get("humans")
    if humans and (dots := _dots(view, metric := humans["metric"])):
        reading = "Raters and systems alike are judged by the other raters here, not by the gold."
        yield Exhibit("human", "Against a human", reading, whiskers(dots, view.axis(metric)))


def _alone(view: View, reading: str) -> Iterator[Exhibit]:
    metrics, system = view.on_one_scale(), view.order[0]
    dots = [
        view.dot(one.metric, one)
        for one in view.whole.estimates
        if one.metric in metrics and one.system == system and not math.isnan(one.value)
    ][:_MOST_ALONE]
    reading += "".join(f" {said}" for said in _directions(view, [d.name for d in dots], "high"))
    if dots:
        yield Exhibit("scores", "Main scores", reading, whiskers(dots, "", from_zero=True))


def _directions(view: View, metrics: list[str], *obvious: Best) -> Iterator[str]:
    bests = view.result.metrics
    for best in dict.fromkeys(bests[metric] for metric in metrics if bests[metric] not in obvious):
        own = [metric for metric in metrics if bests[metric] == best]
        yield f"{in_words(best).capitalize()} is better for {and_list(own)}."


def _dots(view: View, metric: str) -> list[Dot]:
    found, marks = verdict.overall(view.whole, metric), (view.result.baseline, HUMAN)
    dots = [
        view.dot(system, one, ruled=system in marks)
        for place, system in enumerate(_everyone(view))
        if (place < _MOST_DOTS or system in marks)
        and (one := found.get(system))
        and not math.isnan(one.value)
    ]
    return dots + [
        Dot(f"({name})", value, colour=INK, hollow=True, ruled=True)
        for name, value in _published(view, metric).items()
    ]


def _everyone(view: View) -> list[str]:
    """The systems and any human, who has scores without being one of the systems under test."""
    return list(dict.fromkeys([*view.order, *(one.system for one in view.whole.estimates)]))


def _published(view: View, metric: str) -> dict[str, float]:
    references = view.result.about.get("references", {})
    return {name: own[metric] for name, own in references.items() if own.get(metric) is not None}


def all_scores(view: View) -> Iterator[Exhibit]:
    """The table of every system on every metric, with the best in bold where they were compared."""
    names, found = score_columns(view, _everyone(view))
    if not found:
        return
    metrics, columns = list(found), [_marked(view, *named) for named in found.items()]
    titles = [f"{m}\N{NO-BREAK SPACE}↓" if view.result.metrics[m] == "low" else m for m in metrics]
    cells = [one for column in columns for one in column]
    notes = [
        any(one.aside for one in cells) and f"Brackets hold the {view.interval}.",
        any(one.strong for one in cells) and "The best value is bold.",
        any(one.mark for one in cells) and "† marks a score significantly worse than the best.",
        titles != metrics and "↓ means that lower is better.",
        *_directions(view, metrics, "high", "low"),
        *_remarks(view),
    ]
    note = " ".join(text for text in notes if text)
    if len(metrics) > max(len(names), 4) or len(names) == 1:
        rows = [[Cell(title), *column] for title, column in zip(titles, columns, strict=True)]
        table = Table(["metric", *(name.text for name in names)], rows, note, colours=view.colours)
    else:
        table = Table(["system", *titles], list(zip(names, *columns, strict=True)), note)
    yield Exhibit("metrics", "All metrics", table=table)


def score_columns(view: View, systems: Sequence[str]) -> tuple[list[Cell], dict[str, list[Cell]]]:
    """The names of these systems and of any published figures, and each metric's cells for them."""
    references = view.result.about.get("references", {})
    columns = {}
    for metric in view.result.metrics:
        if found := verdict.overall(view.whole, metric):
            published = _published(view, metric)
            columns[metric] = [
                *(estimated(found.get(system)) for system in systems),
                *(measured(published[r]) if r in published else Cell("") for r in references),
            ]
    return [*map(view.named, systems), *(Cell(f"({name})") for name in references)], columns


def _marked(view: View, metric: str, column: list[Cell]) -> list[Cell]:
    """A column of scores with the best in bold, and a dagger on those shown to be worse."""
    found, way = verdict.overall(view.whole, metric), view.result.metrics[metric]
    values = {system: one.value for system, one in found.items() if not math.isnan(one.value)}
    if len(values) < 2 or not view.whole.comparisons or way == "neither":
        return column
    best, cells = max(values, key=lambda system: merit(values[system], way)), column.copy()
    for at, system in enumerate(_everyone(view)):
        pair = verdict.between(view.whole, metric, system, best)
        mark = "†" if pair and pair.verdict == "worse" else ""
        cells[at] = replace(cells[at], strong=values.get(system) == values[best], mark=mark)
    return cells


def _remarks(view: View) -> list[str]:
    about: dict[str, dict[str, None]] = defaultdict(dict)
    for one in view.whole.estimates:
        if one.note and one.system != view.result.baseline:
            about[one.note][one.metric] = None
    return [f"{and_list(list(own))}: {note}." for note, own in about.items()][:_MOST_NOTES]
