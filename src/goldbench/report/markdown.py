"""A report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterator

from goldbench.core.result import Result
from goldbench.report.document.outline import outline
from goldbench.report.document.parts import Cell, Table
from goldbench.report.text import LABELS, harmless

_MOST_ROWS = 50
_BRIEF_ROWS = 20
_BRIEF_TABLES = ("checks", "regressions", "metrics")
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
        shown = [one for one in shown if one.name in _BRIEF_TABLES]
    for exhibit in shown:
        assert exhibit.table is not None
        table = exhibit.table.cut(_BRIEF_ROWS if document.is_brief else _MOST_ROWS)
        blocks += [f"### {_text(exhibit.caption)}", "\n".join(_table(table)), _text(table.footnote)]
    if document.methods and not document.is_brief:
        blocks += ["### Methods", _text(document.methods)]
    return "\n\n".join(block for block in blocks if block) + "\n"


def _text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", harmless(text).strip())
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def _cell(cell: Cell) -> str:
    text = _text(cell.text) if cell.value is None else cell.text
    text = f"**{text}**" if cell.strong and text else text
    return " ".join(part for part in (text, _text(cell.aside), _text(cell.mark)) if part)


def _table(table: Table) -> Iterator[str]:
    rule = ["--:" if numeric else ":--" for numeric in table.numeric]
    for row in (map(_text, table.header), rule, *(map(_cell, row) for row in table.rows)):
        yield f"| {' | '.join(row)} |"
