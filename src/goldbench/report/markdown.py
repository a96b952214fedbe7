"""A report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from goldbench.core.result import Listing, Result
from goldbench.report.document.outline import outline
from goldbench.report.document.parts import Cell, Table
from goldbench.report.names import name_marker
from goldbench.report.text import LABELS, cell, harmless

_MOST_ROWS = 50
_BRIEF_ROWS = 20
_BRIEF_TABLES = ("checks", "regressions", "found_slices", "metrics")
_BROKEN_ITEMS = 5
_LONGEST_INLINE, _LONGEST_QUOTE = 100, 400
# An underscore inside a word and a bracket that opens no link are safe, and read better bare.
_MARKUP = re.compile(
    r"[\\`*>|~$&#]|<(?! )|@(?!\d)|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|\[(?=[\^!]|.\])"
    r"|:(?=//|[a-z_+-]+:)|(?<=www)\.|^[-+=]"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def as_markdown(result: Result) -> str:
    document = outline(result)
    first, *rest = document.verdict
    blocks = [
        f"## {_text(first)}",
        _text(" ".join(rest)),
        f"**What next:** {_text(document.status.next_step.replace('`', ''))}"
        if document.status
        else "",
        _text(" · ".join(document.facts)),
        "\n".join(
            f"- **{LABELS[one.severity]}:** "
            + _text(" ".join(f"{one.message} {one.remedy or ''}".split("\n")))
            for one in document.findings
        ),
    ]
    shown = document.for_print
    if document.is_brief:
        shown = [one for name in _BRIEF_TABLES for one in shown if one.name == name]
    for exhibit in shown:
        assert exhibit.table is not None
        if document.is_brief and exhibit.name == "regressions":
            blocks += _regressions(result.tables[exhibit.name])
            continue
        table = exhibit.table.cut(_BRIEF_ROWS if document.is_brief else _MOST_ROWS)
        blocks += [f"### {_text(exhibit.caption)}", "\n".join(_table(table)), _text(table.footnote)]
    if document.methods and not document.is_brief:
        blocks += ["### Methods", _text(document.methods)]
    return name_marker(result, _text)("\n\n".join(block for block in blocks if block) + "\n")


def _text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", harmless(text).strip())
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def _regressions(listing: Listing) -> Iterator[str]:
    """The first few of the items that a gate found broken, in words."""
    yield f"### {_text(listing.title)}"
    yield "\n".join(line for row in listing.rows[:_BROKEN_ITEMS] for line in _broken_item(row))
    if (more := len(listing.rows) - _BROKEN_ITEMS) > 0:
        yield f"{more:,} more not shown; the JSON result has them."


def _broken_item(row: Mapping[str, Any]) -> Iterator[str]:
    """An entry of a list: short values on the item's line, and each long one on its own."""
    names = [key for key in ("system", "id", "row") if row.get(key) is not None]
    said = []
    for key, value in row.items():
        if key in names or (key.startswith("past_") and key.removeprefix("past_") in row):
            continue
        title, past = _text("gold" if key == "truth" else key), row.get(f"past_{key}", value)
        if past != value:
            old, new = _quoted(past), _quoted(value)
            both = f"{title} was {old}, and is now {new}"
            short = len(both) <= _LONGEST_INLINE
            said += [both] if short else [f"{title} was: {old}", f"{title} is now: {new}"]
        elif cell(value):
            said.append(f"{title}: {_quoted(value)}")
    name = "**" + _text(", ".join(f"{key} {row[key]}" for key in names)) + "**"
    if len(line := "; ".join(said)) <= _LONGEST_INLINE:
        yield f"- {name} {line}".rstrip()
    else:
        yield from (f"- {name}", *(f"  - {one}" for one in said))


def _quoted(value: Any) -> str:
    """A value on one line. A long one loses its middle, since an answer's conclusion comes last."""
    text, half = " ".join(cell(value).split()), _LONGEST_QUOTE // 2
    short = text if len(text) <= _LONGEST_QUOTE else f"{text[:half]} … {text[-half:]}"
    return _text(short) or "(empty)"


def _cell(one: Cell) -> str:
    text = _text(one.text) if one.value is None else one.text
    text = f"**{text}**" if one.strong and text else text
    return " ".join(part for part in (text, _text(one.aside), _text(one.mark)) if part)


def _table(table: Table) -> Iterator[str]:
    rule = ["--:" if numeric else ":--" for numeric in table.numeric]
    for row in (map(_text, table.header), rule, *(map(_cell, row) for row in table.rows)):
        yield f"| {' | '.join(row)} |"
