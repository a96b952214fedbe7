"""Confusions, scores by class, and the counts at each threshold."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from goldbench.core.digits import UNDEFINED, number
from goldbench.core.result import Estimate, Listing
from goldbench.report import verdict
from goldbench.report.charts.counts import bars, matrix
from goldbench.report.document.parts import (
    Cell,
    Exhibit,
    Link,
    Slider,
    Table,
    estimated,
    plain_cell,
)
from goldbench.report.document.view import MOST_PICKED, Row, View
from goldbench.report.text import cell, exactly

_MOST_MATRIX_CLASSES = 12
_MOST_CONFUSIONS = 12
_MOST_CLASS_CELLS = 5000
_NO_ANSWER = "(none)"
_COUNTS = ("tp", "fn", "fp", "tn")
_RATES = {
    "precision": "Precision",
    "recall": "Recall",
    "fpr": "False-positive rate",
    "expected_cost": "Cost per row",
}


def confusions(view: View) -> Iterator[Exhibit]:
    """Each system's confusion matrix or, with many classes, its commonest confusions."""
    for name, table in confusion_listings(view):
        classes = {row["truth"] for row in table.rows} | {*view.result.classes}
        for system, own in view.by_system(table.rows, MOST_PICKED).items():
            if len(classes) <= _MOST_MATRIX_CLASSES:
                yield _matrix(view, name, system, own)
            elif wrong := [row for row in own if row["truth"] != row["prediction"]]:
                yield _commonest(view, name, system, wrong)


def confusion_listings(view: View) -> Iterator[tuple[str, Listing]]:
    """The result's tables of confusion counts, with their names."""
    columns = ("truth", "prediction", "count", "share")
    return view.declared(lambda table: table.kind == "confusion", *columns)


def matrix_table(rows: Sequence[Row], order: Sequence[str], colour: str) -> Table:
    """One system's confusion matrix, with the classes in `order` before any others."""
    found = {(row["truth"], row["prediction"]): (row["count"], row["share"]) for row in rows}
    classes = dict.fromkeys([*order, *(name for pair in found for name in pair)])
    names = {name: _NO_ANSWER if name is None else name for name in classes}

    def shown(gold: str, answer: str) -> Cell:
        n, share = found.get((gold, answer), (0, 0))
        link = Link("confusion", (gold, answer), rows[0]["system"]) if n else None
        aside = f"({_percent(share)})" if n else ""
        return Cell(cell(n), n, aside, colour=colour, shade=share, link=link)

    cells = [
        [Cell(names[gold]), *(shown(gold, answer) for answer in classes)]
        for gold in classes
        if any(gold == truth for truth, _ in found)
    ]
    return Table(["gold \\ predicted", *names.values()], cells, is_matrix=True)


def _matrix(view: View, name: str, system: str, rows: Sequence[Row]) -> Exhibit:
    order, colour = view.result.classes, view.colour(system)
    if len(order) == 2:
        # The positive class comes first, as it does beside the slider.
        order = sorted(order, key=lambda label: label != view.result.positive)
    table = matrix_table(rows, order, colour)
    answers = table.header[1:]
    squares = [
        (gold.text, answer, one.value, one.shade)
        for gold, *cells in table.rows
        for answer, one in zip(answers, cells, strict=True)
        if one.value is not None and one.shade is not None
    ]
    return Exhibit(
        name,
        view.result.tables[name].title,
        "A row is a gold class, split by what was predicted. The diagonal is right.",
        matrix(squares, colour),
        table,
        system=view.owner(system),
        half=len(answers) <= 4,
    )


def _percent(share: float) -> str:
    """A share as a whole percentage: never 0% for some, nor 100% for not quite all."""
    return "<1%" if share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _commonest(view: View, table: str, system: str, wrong: list[Row]) -> Exhibit:
    top = sorted(wrong, key=lambda row: -row["count"])[:_MOST_CONFUSIONS]
    pairs = {(row["truth"], row["prediction"] or _NO_ANSWER): row for row in top}
    counts = {" → ".join(pair): row["count"] for pair, row in pairs.items()}
    cells = [
        [
            Cell(gold, link=Link("confusion", (gold, row["prediction"]), system)),
            Cell(answer),
            plain_cell(row["count"]),
            Cell(_percent(row["share"]), row["share"]),
        ]
        for (gold, answer), row in pairs.items()
    ]
    return Exhibit(
        table,
        "Commonest confusions",
        "Each bar counts the times that a gold class (left of the arrow) was taken for another.",
        bars(counts, "Count", view.colour(system)),
        Table(["gold", "predicted", "count", "share of gold"], cells, keys=2),
        folded=True,
        system=view.owner(system),
    )


def by_class(view: View) -> Iterator[Exhibit]:
    """A table for each system of its per-class metrics, with their intervals."""
    found = {
        system: own for system in view.rivals if (own := verdict.by_class(view.result, system))
    }
    systems = list(found)
    if not systems:
        return
    most = _MOST_CLASS_CELLS // len(class_table(found[systems[0]]).header)
    shown = systems[: max(1, most // len(found[systems[0]]))]
    note = "" if shown == systems else "The JSON result has the other systems."
    for system in shown:
        yield Exhibit(
            "classes",
            "Scores by class",
            "Each class against all the others. Rare classes have wide intervals.",
            table=class_table(found[system], note).cut(most),
            system=view.owner(system),
        )


def class_table(found: Mapping[str, Mapping[str, Estimate]], note: str = "") -> Table:
    """A row for each class, from one system's estimates by class and metric."""
    metrics = list(dict.fromkeys(metric for own in found.values() for metric in own))
    rows = [
        [Cell(name, link=Link("class", (name,))), *(estimated(own.get(m)) for m in metrics)]
        for name, own in found.items()
    ]
    return Table(["class", *metrics], rows, note, rows_are="classes")


def thresholds(view: View) -> Iterator[Exhibit]:
    """A slider for each system that shows the confusion counts and rates at each threshold."""
    for name, table in view.declared(
        lambda table: table.kind == "thresholds", "threshold", *_COUNTS
    ):
        finite = (row for row in table.rows if row["threshold"] is not None)
        found = view.by_system(finite, MOST_PICKED)
        starts = {system: own[_start(view, system, own)] for system, own in found.items()}
        # A step that changes no system's counts would be a dead stretch of the slider.
        live = {row["threshold"] for row in starts.values()} | {
            row["threshold"]
            for own in found.values()
            for row, after in pairwise([*own, {}])
            if any(row[key] != after.get(key) for key in _COUNTS)
        }
        for system, own in found.items():
            slider = _slider(view, [row for row in own if row["threshold"] in live], starts[system])
            reading = (
                f"A score at or above the threshold is called “{slider.classes[0]}”. "
                "A threshold picked here will look a little better than it does on new data."
            )
            title, owner = "Try another threshold", view.owner(system)
            yield Exhibit(name, title, reading, slider=slider, system=owner, detail=True, half=True)


def _slider(view: View, rows: Sequence[Row], start: Row) -> Slider:
    rates = [key for key in _RATES if any(key in row for row in rows)]
    steps = [
        [
            exactly(row["threshold"]),
            *(cell(row[key]) for key in _COUNTS),
            *(UNDEFINED if row[key] is None else _rate(row[key]) for key in rates),
        ]
        for row in rows
    ]
    positive = view.result.positive or "positive"
    rest = [name for name in view.result.classes if name != positive]
    classes = positive, rest[0] if len(rest) == 1 else "other"
    return Slider(steps, [_RATES[key] for key in rates], rows.index(start), classes)


def _rate(value: float) -> str:
    return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 10 else number(value, 3)


def _start(view: View, system: str, rows: Sequence[Row]) -> int:
    """The step of the chosen threshold, or else the one that calls as many as were called."""
    steps, tables = range(len(rows)), view.result.tables.values()
    chosen, cells = (
        [
            row
            for table in tables
            if table.kind == kind
            for row in table.rows
            if row["system"] == system
        ]
        for kind in ("chosen-thresholds", "confusion")
    )
    if chosen and chosen[0]["threshold"] is not None:
        return min(steps, key=lambda i: abs(rows[i]["threshold"] - chosen[0]["threshold"]))
    if not cells:
        return len(rows) // 2
    called = sum(row["count"] for row in cells if row["prediction"] == view.result.positive)
    return min(
        steps,
        key=lambda i: (
            round(abs(rows[i]["tp"] + rows[i]["fp"] - called), 6),
            abs(rows[i]["threshold"] - view.result.about.get("threshold", 0.5)),
        ),
    )
