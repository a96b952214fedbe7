"""Charts outside the page: as Altair objects, and as picture files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from goldbench.core.errors import InputError, listed, quoted, suggestion
from goldbench.core.files import replacing
from goldbench.core.result import Result
from goldbench.report.charts.labels import labelled
from goldbench.report.charts.style import INK, Spec
from goldbench.report.document.outline import outline
from goldbench.report.document.parts import Exhibit
from goldbench.report.names import name_marker
from goldbench.report.text import harmless

if TYPE_CHECKING:
    import altair as alt

PictureFormat = Literal["svg", "png", "pdf"]


def chart_named(result: Result, name: str | None, system: str | None) -> "alt.LayerChart":
    """One of a result's charts as an Altair object, by name and system; by default the first."""
    import altair as alt

    drawn = _drawn(result)
    if not drawn:
        raise InputError("This report has no chart. Print it, or save it as .html.")
    name = next(iter(drawn)) if name is None else name
    if name not in drawn:
        raise InputError(
            f"This report has no chart {quoted(name)}.{suggestion(name, drawn)} "
            f"It has {listed(list(drawn), most=len(drawn))}."
        )
    own = [one for one in drawn[name] if system in (None, one.system)]
    if not own:
        systems = [one.system for one in drawn[name] if one.system is not None]
        remedy = f"Choose one of {listed(systems)}" if systems else "Leave the system out"
        raise InputError(f"There is no chart {quoted(name)} of {quoted(system)} alone. {remedy}.")
    return alt.LayerChart.from_dict(labelled(_titled(own[0]), name_marker(result)))


def save_charts(result: Result, folder: str | os.PathLike[str], form: PictureFormat) -> None:
    """Writes a picture file for each chart, and for each system where a chart shows only one."""
    if form not in ("svg", "png", "pdf"):
        raise InputError(f"Charts cannot be written as {quoted(form)}. Choose svg, png or pdf.")
    drawn = _drawn(result)
    if not drawn:
        raise InputError("This report has no chart to write. Ask for no plots.")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be made a folder: {error.strerror}. Choose another for the charts."
        ) from error
    marked = name_marker(result)
    for name, exhibits in drawn.items():
        taken: set[str] = set()
        for place, exhibit in enumerate(exhibits, 1):
            stem = _file_name(name if len(exhibits) == 1 else f"{name}-{exhibit.system}")
            while stem.casefold() in taken:
                stem += f"-{place}"
            taken.add(stem.casefold())
            with replacing(Path(folder, f"{stem}.{form}")) as scratch:
                scratch.write_bytes(picture(labelled(_titled(exhibit), marked), form))


def picture(spec: Spec, form: PictureFormat) -> bytes:
    """Renders a Vega-Lite chart as the bytes of an SVG, PNG or PDF file."""
    import vl_convert

    if form == "svg":
        return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()
    if form == "png":
        return vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[])
    return vl_convert.vegalite_to_pdf(spec, allowed_base_urls=[])


def _drawn(result: Result) -> dict[str, list[Exhibit]]:
    found: dict[str, list[Exhibit]] = {}
    for exhibit in outline(result).exhibits:
        if exhibit.chart is not None:
            found.setdefault(exhibit.name, []).append(exhibit)
    return found


def _titled(exhibit: Exhibit) -> Spec:
    title = {"text": harmless(exhibit.caption), "anchor": "start", "color": INK, "fontSize": 14}
    return {**(exhibit.chart or {}), "title": title | {"offset": 12}, "padding": 12}


def _file_name(text: str) -> str:
    return "".join(c if c.isalnum() or c in "-_" else "_" for c in text)[:60]
