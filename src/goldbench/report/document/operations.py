"""What each system costs to run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from goldbench.core.digits import number
from goldbench.report import verdict
from goldbench.report.charts.style import COLOURS
from goldbench.report.charts.whiskers import against
from goldbench.report.document.parts import Cell, Exhibit, Table, plain_cell
from goldbench.report.document.view import View

_BYTES = ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B"))
_SECONDS = ((3600, "h"), (60, "min"), (1, "s"), (1e-3, "ms"), (1e-6, "µs"))


def quality_against_time(view: View) -> Iterator[Exhibit]:
    """The table of each system's time and size, and a chart of its score against its time."""
    found = view.by_system(view.take("operations", "system", "fit_seconds", "predict_seconds"))
    rows = {system: own[0] for system, own in found.items() if len(own) == 1}
    if not rows:
        view.shown_tables.discard("operations")
        return
    seconds = {
        system: total
        for system, row in rows.items()
        if (total := (row["fit_seconds"] or 0) + (row["predict_seconds"] or 0)) > 0
    }
    scores = verdict.overall(view.whole, view.metric)
    dots = [view.dot(s, scores[s]) for s in seconds if s in scores][: len(COLOURS)]
    axes = "Seconds to train and predict once (log scale)", view.metric
    drawn = against(dots, seconds, axes) if len(dots) > 1 else None
    corner = "bottom" if view.result.metrics.get(view.metric) == "low" else "top"
    keys = [
        key
        for key in next(iter(rows.values()))
        if key != "system" and any(row[key] for row in rows.values())
    ]
    if not keys:
        return
    cells = [
        [view.named(s), *(_with_unit(key, row[key]) for key in keys)] for s, row in rows.items()
    ]
    titles = [key.removesuffix("_seconds").removesuffix("_bytes").replace("_", " ") for key in keys]
    yield Exhibit(
        "time",
        "Quality against time" if drawn else "Time and size",
        f"Nearer the {corner} left is better: a good score in little time." if drawn else "",
        drawn,
        Table(["system", *titles], cells),
    )


def _with_unit(key: str, value: object) -> Cell:
    shown = plain_cell(value)
    units = _SECONDS if key.endswith("_seconds") else _BYTES if "bytes" in key else None
    if shown.value is None:
        return shown
    if units is None:
        return replace(shown, text=f"{shown.value:,.0f}") if shown.value >= 100 else shown
    size, unit = next((one for one in units if shown.value >= one[0]), units[-1])
    return replace(shown, text=f"{number(shown.value / size, 3)} {unit}")


def cost_columns(view: View, systems: Sequence[str]) -> dict[str, list[Cell]]:
    """The main costs of these systems in few characters, to stand beside their scores."""
    listing = view.result.tables.get("operations")
    costs = {row["system"]: row for row in listing.rows} if listing else {}
    shown = [("fit_seconds", "fit", _seconds), ("rows_per_second", "rows/s", _rate)]
    if any(row.get("completion_tokens") for row in costs.values()):
        shown += [
            ("latency_p50_seconds", "latency", _seconds),
            ("prompt_tokens", "tokens in", _rate),
            ("completion_tokens", "out", _rate),
            ("cost", "cost", number),
        ]
    rows = [{} if system == view.result.baseline else costs.get(system, {}) for system in systems]
    return {
        title: [Cell(show(row[key]) if row.get(key) else "") for row in rows]
        for key, title, show in shown
        if any(row.get(key) for row in rows)
    }


def _seconds(seconds: float) -> str:
    return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:,.0f} s"


def _rate(rate: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if rate >= size:
            return f"{number(rate / size, 2)}{suffix}"
    return number(rate, 2)
