"""Fills the templates."""

import base64
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from importlib.resources import files
from itertools import groupby
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup
from platformdirs import user_cache_path

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError
from goldbench.core.files import replacing
from goldbench.core.result import Result
from goldbench.report.charts.export import picture
from goldbench.report.document.outline import outline
from goldbench.report.names import told_apart
from goldbench.report.text import harmless

if TYPE_CHECKING:
    from goldbench.scoring.setup import Setup

_MOST_BYTES = 4_900_000
_MOST_DOUBTS = 3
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
    image = base64.b64encode(picture(chart, "svg")).decode() if chart else None
    return _template("notebook.html").render(document=document, image=image, most=_NOTEBOOK_ROWS)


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


def _shown(value: object) -> object:
    return value if isinstance(value, Markup) else harmless(value, keep_lines=True)


def _breakable(text: str) -> Markup:
    """A long name may wrap after an underscore."""
    parts = harmless(text, keep_lines=True).split("_")
    return Markup("_<wbr>" if len(text) > 12 else "_").join(parts)


def _unbroken(sentence: str) -> Markup:
    """Intervals, p-values and flags are marked, so that no line ends inside one."""
    parts = _FIGURES.split(harmless(sentence, keep_lines=True))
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
        "told_apart": told_apart,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template(name)
