"""A document as plain text for the terminal."""

from collections.abc import Iterable, Iterator

from goldbench.core.digits import number, with_interval
from goldbench.core.result import Finding, Result
from goldbench.report.document.parts import Cell, Document, Exhibit, Table
from goldbench.report.document.summary import summary
from goldbench.report.grid import grid, wrapped
from goldbench.report.text import LABELS, cell

_MOST_ROWS = 20


def as_text(result: Result) -> str:
    """A result's summary as the terminal shows it."""
    return draw(summary(result))


def draw(document: Document) -> str:
    """A document in 80 columns: verdict, errors, tables, other findings, notes and footer."""
    blocks = [
        _lines(document.verdict),
        _findings(one for one in document.findings if one.severity == "error"),
        *map(_exhibit, document.exhibits),
        _findings(one for one in document.findings if one.severity != "error"),
        _lines((f"note: {note}" for note in document.notes), indent="  "),
        # A signature is copied into papers, so it is never wrapped.
        [*_lines(document.facts, indent="  "), *document.signatures],
    ]
    return "\n\n".join(text for block in blocks if (text := "\n".join(block)))


def _lines(sentences: Iterable[str], indent: str = "") -> list[str]:
    return [line for sentence in sentences for line in wrapped(sentence, indent)]


def _findings(findings: Iterable[Finding]) -> Iterator[str]:
    for one in findings:
        first, *rest = f"{one.message} {one.remedy or ''}".split("\n")
        yield from wrapped(f"{LABELS[one.severity].lower()}: {first}", indent="  ")
        yield from (f"  {line}" for line in _lines(rest, indent="  "))


def _exhibit(exhibit: Exhibit) -> Iterator[str]:
    table = exhibit.table
    if table is None or not table.rows:
        return
    if exhibit.title:
        yield from wrapped(f"{exhibit.caption}:")
    # The line that tells of one more row would take that row's place.
    if not exhibit.whole and len(table.rows) > _MOST_ROWS + 1:
        table = table.cut(_MOST_ROWS)
    yield from _table(table)
    if table.left_out:
        yield f"... and {table.left_out:,} more {table.rows_are}, in the saved result."


def _table(table: Table) -> list[str]:
    rows = [table.header, *([_text(one) for one in row] for row in table.rows)]
    across = grid(rows, table.keys)
    if not table.may_turn or (len(table.rows) > 1 and "" not in across):
        return across
    down = grid(list(zip(*rows, strict=True)))
    if len(table.rows) == 1:
        # The verdict has named the only row.
        return down[1:]
    return min(across, down, key=lambda lines: (lines.count(""), len(lines)))


def _text(one: Cell) -> str:
    """A cell as text. Each number has its own digits, as it has in the verdict above it."""
    if one.value is None:
        return one.text
    if one.ends is None:
        return cell(one.value)
    return with_interval(one.value, *one.ends) if one.ends else number(one.value)
