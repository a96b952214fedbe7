"""Fills the templates."""

import base64
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from importlib.resources import files
from itertools import groupby
from typing import TYPE_CHECKING

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup, escape
from platformdirs import user_cache_path

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError
from goldbench.core.files import replacing
from goldbench.core.result import Result
from goldbench.report.charts.export import picture
from goldbench.report.charts.labels import labelled
from goldbench.report.document.outline import outline
from goldbench.report.document.parts import Table
from goldbench.report.names import END_ISOLATE, ISOLATE, MENU_WIDTH, name_marker, told_apart
from goldbench.report.text import harmless

if TYPE_CHECKING:
    from goldbench.scoring.setup import Setup

_MOST_BYTES = 4_900_000
_MOST_DOUBTS = 3
_MOST_KEYS = 3
_NOTEBOOK_ROWS = 20
_FIGURES = re.compile(r"((?:\[[-+\d.,e]+ [-+\d.,e]+\]|\(p [<=] [\d.]+\))[.,:]?|--[a-z-]{1,20})")


def as_html(result: Result, setups: Sequence[tuple["Setup", Ints]] = ()) -> str:
    """A result's page, with a browser of the items of these evaluations."""
    document = outline(result)
    sections = {
        title: [list(group) for _, group in groupby(exhibits, lambda one: one.name)]
        for title, exhibits in document.sections.items()
    }
    # Without a chart to stand beside, the findings are the answer.
    doubts = [one for one in document.findings if one.severity != "info"]
    first = doubts[:_MOST_DOUBTS] if document.opening else doubts
    page = partial(
        _template("page.html").render,
        document=document,
        marked=name_marker(result, _escaped),
        sections=sections,
        first_findings=first,
        more_doubts=len(doubts) - len(first),
        other_findings=document.findings[len(first) :],
        style=_asset("page.css"),
        script=_asset("page.js"),
        vega=_vega() if any(one.chart for one in document.exhibits) else "",
    )
    bare = page(items="")
    if not setups:
        return bare
    from goldbench.report.page.browser import browser_data

    room = _MOST_BYTES - len(bare.encode(errors="replace"))
    items = Markup(browser_data(result, document, setups, room))
    return page(items=items, items_script=_asset("items.js"))


def for_notebook(result: Result) -> str:
    """No script, so that it is small, and shows in a notebook that is not trusted yet."""
    document = outline(result)
    chart = document.opening[0].chart if document.opening else None
    marked = name_marker(result, _escaped)
    image = base64.b64encode(picture(labelled(chart, marked), "svg")).decode() if chart else None
    return _template("notebook.html").render(
        document=document, image=image, most=_NOTEBOOK_ROWS, marked=marked
    )


@cache
def _vega() -> Markup:
    """Bundling takes longer than a small job does, so it is done once for each version."""
    kept = user_cache_path("goldbench") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return Markup(kept.read_text("utf-8"))
    import vl_convert

    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError, InputError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with replacing(kept) as scratch:
            scratch.write_text(bundle, "utf-8")
    return Markup(bundle)


def _asset(name: str) -> Markup:
    return Markup(files("goldbench.report.page").joinpath("templates", name).read_text("utf-8"))


def _escaped(value: object) -> str:
    return harmless(value, keep_lines=True)


@jinja2.pass_context
def _shown(context: Context, value: object) -> str:
    """What the templates print for a value: its harmless text, with the names in it marked."""
    marked: Callable[[str], str] = context["marked"]
    return value if isinstance(value, Markup) else marked(_escaped(value))


@jinja2.pass_context
def _breakable(context: Context, text: str) -> Markup:
    """A cell's text, which may wrap after an underscore. It has no hidden marks to be copied."""
    shown = escape(_shown(context, text))
    shown = shown.replace(ISOLATE, Markup("<bdi>")).replace(END_ISOLATE, Markup("</bdi>"))
    return shown.replace("_", Markup("_<wbr>")) if len(text) > 12 else shown


@jinja2.pass_context
def _menu(context: Context, names: Sequence[str]) -> list[Markup]:
    """Distinct names as the options of a menu show them."""
    short = told_apart((_shown(context, name) for name in names), MENU_WIDTH)
    return [escape(short[_shown(context, name)]) for name in names]


def _key_count(table: Table) -> int:
    """How many of a table's first columns it takes to tell which row is which."""
    keys, most = table.keys, min(_MOST_KEYS, len(table.header) - 1)
    while keys < most and not table.numeric[keys]:
        if len({tuple(cell.text for cell in row[:keys]) for row in table.rows}) == len(table.rows):
            break
        keys += 1
    return keys


@jinja2.pass_context
def _unbroken(context: Context, sentence: str) -> Markup:
    """Intervals, p-values and flags are marked, so that no line ends inside one."""
    parts = _FIGURES.split(_shown(context, sentence))
    return Markup().join(
        Markup("<span>{}</span>").format(part) if i % 2 else part for i, part in enumerate(parts)
    )


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("goldbench.report.page"),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "breakable": _breakable,
        "unbroken": _unbroken,
        "menu": _menu,
        "key_count": _key_count,
        "labelled": labelled,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template(name)
