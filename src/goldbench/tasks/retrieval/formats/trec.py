"""TREC's two formats: qrels and runs, with fields between spaces or tabs and no header."""

from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, Place, counted, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column
from goldbench.core.origins import Origin
from goldbench.core.result import Finding
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.columns.text_column import TextColumn, gathered
from goldbench.io.table import Table

COMMENT_LINES = FindingType("comment-lines", "info", "Comment lines of a TREC file were skipped.")
EXTRA_FIELDS = FindingType(
    "extra-fields",
    "warning",
    "Extra fields of a TREC run were ignored.",
    "Check that no id holds a space, which would shift the rank and the score.",
)


@dataclass(frozen=True)
class Layout:
    """The fields of a line in one of TREC's file formats, qrels or run."""

    name: str
    fields: tuple[str, ...]
    numeric: tuple[str, ...]
    example: str
    open_ended: bool
    """Whether further fields may follow."""

    @property
    def kept(self) -> tuple[str, ...]:
        return ("query", "document", *self.numeric)


QRELS = Layout("qrels", ("query", "iteration", "document", "grade"), ("grade",), "q1 0 d7 2", False)
RUN = Layout(
    "run",
    ("query", "Q0", "document", "rank", "score", "tag"),
    ("rank", "score"),
    "q1 Q0 d7 1 12.5 bm25",
    True,
)


class Identifiers(TextColumn):
    """Ids that need no cleaning, and are never to be taken for numbers."""

    def series(self) -> pl.Series:
        return self.cells.alias(self.name)

    def take(self, rows: Ints) -> "Identifiers":
        return Identifiers(gathered(self.cells, rows), self.name, self.origin.take(rows))


def read_trec(data: bytes, label: str, layout: Layout) -> Table:
    """Parses the UTF-8 bytes of a TREC qrels or run file into a table."""
    frame = _regular(data, layout)
    origin, findings = Origin(label, "line", 1), list[Finding]()
    if frame is None:
        frame, findings = _irregular(data, label, layout)
        origin = Origin(label, "line", frame["line"].to_numpy())
    if not data.isascii():
        frame = frame.with_columns(pl.col("query", "document").str.normalize("NFC"))
    columns: list[Column] = [
        ArrayColumn(frame[name].to_numpy(), name, origin)
        if name in layout.numeric
        else Identifiers(frame[name], name, origin)
        for name in layout.kept
    ]
    return Table(
        label=label,
        names=layout.kept,
        height=frame.height,
        read=columns.__getitem__,
        form="text",
        findings=tuple(findings),
    )


def _regular(data: bytes, layout: Layout) -> pl.DataFrame | None:
    """The file as a program writes it: one separator, and every line whole. Otherwise None."""
    tabbed = b"\t" in data
    commented = b"#" in data and (data.startswith(b"#") or b"\n#" in data)
    if commented or (tabbed and b" " in data):
        return None
    schema = {name: pl.Float64 if name in layout.numeric else pl.String for name in layout.fields}
    whole = pl.all_horizontal(pl.all().is_not_null(), pl.col(layout.numeric).is_not_nan())
    with suppress(pl.exceptions.PolarsError):
        lines = pl.scan_csv(
            data,
            separator="\t" if tabbed else " ",
            has_header=False,
            quote_char=None,
            schema=schema,
        )
        frame = lines.select(*layout.kept, whole=whole).collect(engine="streaming")
        if frame["whole"].all():
            return frame
    return None


def _irregular(data: bytes, label: str, layout: Layout) -> tuple[pl.DataFrame, list[Finding]]:
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    text = pl.col("text")
    lines = pl.read_lines(data or b"\n", name="text", row_index_name="line", row_index_offset=1)
    lines = lines.with_columns(text.str.strip_chars(" \r\x1a")).filter(text != "")
    comments = lines.filter(text.str.starts_with("#"))["line"]
    names = [*layout.fields, "rest"]
    frame = (
        lines.lazy()
        .filter(~text.str.starts_with("#"))
        .with_columns(fields=text.str.splitn(" ", len(names)).struct.rename_fields(names))
        .unnest("fields")
        .with_columns(pl.col(layout.numeric).cast(pl.Float64, strict=False).fill_nan(None))
        .select(
            "line",
            "text",
            *layout.kept,
            whole=pl.all_horizontal(pl.col(layout.fields).is_not_null()),
            longer=pl.col("rest").is_not_null(),
        )
        .collect(engine="streaming")
    )
    malformed = frame.filter(~pl.col("whole") | (pl.col("longer") & (not layout.open_ended)))
    if malformed.height:
        line, written = malformed.row(0)[:2]
        raise InputError(
            f"{_fault(written, layout)} ({counted(malformed.height, 'malformed line')}).\n"
            f"{_remedy(written, layout)}",
            at=Place(label, line),
        )
    return frame, _passed_over(label, comments, frame.filter("longer")["line"])


def _fault(line: str, layout: Layout) -> str:
    cells = line.split(" ")
    if len(cells) == len(layout.fields):
        for name in layout.numeric:
            cell = cells[layout.fields.index(name)]
            if pl.Series([cell]).cast(pl.Float64, strict=False).fill_nan(None).has_nulls():
                return f"has the {name} {quoted(cell)}, which is not a number"
    return f"has {counted(len(cells), 'field')}, not {len(layout.fields)}: {quoted(line)}"


def _remedy(line: str, layout: Layout) -> str:
    width, other = line.count(" ") + 1, RUN if layout is QRELS else QRELS
    remedy = f"Write each {layout.name} line as {', '.join(layout.fields)}: {layout.example}."
    if width == len(other.fields):
        return (
            f"{remedy} If the files are swapped, give the run first and the qrels with "
            f"{keyword('gold')}."
        )
    if width <= 3:
        columns = "grade" if layout is QRELS else "score or rank"
        return f"{remedy} A table needs a header that names query, document and {columns}."
    return remedy


def _passed_over(label: str, comments: pl.Series, longer: pl.Series) -> list[Finding]:
    findings = []
    if len(comments):
        message = (
            f"{label}: {counted(len(comments), 'line')} starting with # "
            f"{'was' if len(comments) == 1 else 'were'} skipped, first line {comments[0]}."
        )
        findings.append(COMMENT_LINES(message))
    if len(longer):
        message = (
            f"{label}: fields after the sixth were ignored on {counted(len(longer), 'line')}, "
            f"first line {longer[0]}."
        )
        findings.append(EXTRA_FIELDS(message))
    return findings
