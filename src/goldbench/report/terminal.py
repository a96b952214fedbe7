"""A document as plain text for the terminal."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from goldbench.core.result import Finding, Result
from goldbench.report.document.parts import Cell, Document, Exhibit, Table
from goldbench.report.document.summary import summary
from goldbench.report.grid import grid, wrapped
from goldbench.report.names import told_apart
from goldbench.report.text import LABELS

_NAME_WIDTHS = (34, 30, 26, 22)


def as_text(result: Result, *, verbose: bool = False) -> str:
    """A result's summary as the terminal shows it."""
    return draw(summary(result, verbose=verbose))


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
    yield from _table(table)
    if table.left_out:
        yield f"... and {table.left_out:,} more {table.rows_are}."
    if any(one.mark for row in table.rows for one in row):
        yield from wrapped(table.note)


def _table(table: Table) -> list[str]:
    rows = _texts(table)
    across = grid(rows, table.keys)
    if "" in across and not table.may_turn:
        return next((lines for lines in _narrower(table) if "" not in lines), across)
    if not table.may_turn or (len(table.rows) > 1 and "" not in across):
        return across
    down = grid(list(zip(*rows, strict=True)))
    if len(table.rows) == 1:
        # The verdict has named the only row.
        return down[1:]
    return min(across, down, key=lambda lines: (lines.count(""), len(lines)))


def _narrower(table: Table) -> Iterator[list[str]]:
    """The table with fewer intervals, and then with shorter names too."""
    rows = _texts(table, table.may_shed)
    yield grid(rows, table.keys)
    if table.rows_are == "systems":
        for width in _NAME_WIDTHS:
            short = told_apart((row[0] for row in rows), width)
            yield grid([[short[name], *rest] for name, *rest in rows])


def _texts(table: Table, bare: Collection[int] = ()) -> list[Sequence[str]]:
    def text(column: int, one: Cell) -> str:
        return " ".join(filter(None, (one.text, one.aside * (column not in bare), one.mark)))

    return [table.header, *([text(*one) for one in enumerate(row)] for row in table.rows)]
