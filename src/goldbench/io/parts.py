"""Cuts a large CSV or Parquet source into parts that can each be read alone, anywhere."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.errors import InputError
from goldbench.core.inputs import Column
from goldbench.core.origins import Origin
from goldbench.io.align.items import SAME_ORDER
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.columns.text_column import TextColumn
from goldbench.io.formats.columnar import is_parquet, parquet_files, table_of, undamaged
from goldbench.io.formats.dialects import find_dialect
from goldbench.io.formats.hints import Hints
from goldbench.io.formats.tables import TEXT_SUFFIXES, read_table
from goldbench.io.formats.text import is_path
from goldbench.io.table import Table

PART_BYTES = 12 * 2**20
PART_CELLS = 3 * 2**19
LARGE_BYTES = 400 * 2**20
LARGE_CELLS = 50_000_000
_OPENING_BYTES = 2**20
_GLANCE = 1000
_BLANK_LINE = re.compile(rb"\n[\s,;]*\n")


@dataclass(frozen=True)
class ParquetPart:
    path: Path
    start: int
    rows: int
    first_row: int
    """How many rows come before it, in all the files."""

    def read(self, encoding: str | None) -> Table:
        if encoding is not None:
            raise InputError("encoding is given, but no text file is read. Leave it out.")
        origin = Origin(str(self.path), "row", self.start + 1)
        return table_of(lambda: _scan(self.path).slice(self.start, self.rows), origin)


@dataclass(frozen=True)
class TextPart:
    path: Path
    heading: bytes
    start: int
    size: int
    first_row: int
    """How many lines lie between the heading and this part."""
    rows: int | None = None
    """Unless quotes or blank lines hide their number."""

    def read(self, encoding: str | None) -> Table:
        with self.path.open("rb") as file:
            file.seek(self.start)
            content = io.BytesIO(self.heading + file.read(self.size))
        try:
            table = read_table(content, Hints(encoding=encoding), str(self.path))
        except InputError as error:
            if error.at is None or error.at.line is None:
                raise
            at = replace(error.at, line=error.at.line + self.first_row)
            raise type(error)(error.cause, at=at) from None
        return replace(table, read=lambda position: self._located(table.read(position)))

    def _located(self, column: Column) -> Column:
        """With the line numbers of the whole file."""
        assert isinstance(column, TextColumn | ArrayColumn)
        column.origin = replace(column.origin, numbers=column.origin.numbers + self.first_row)
        return column


Part = ParquetPart | TextPart


@dataclass(frozen=True)
class Stretch:
    """The same rows of several files."""

    parts: Sequence[tuple[Part, int]]
    """Each file's part that holds them, and where they start in it."""
    first_row: int
    rows: int | None
    """None for a whole part, where there is only one file."""

    def read(self, encoding: str | None) -> list[Table]:
        tables = [(part.read(encoding), start) for part, start in self.parts]
        return [
            table
            if self.rows in (None, len(table))
            else table.take(start + np.arange(self.rows or 0))
            for table, start in tables
        ]


def in_step(files: Sequence[Sequence[Part]], encoding: str | None) -> list[Stretch]:
    """Cut wherever a part of any file ends. The files must have the same number of rows."""
    if len(files) == 1:
        return [Stretch([(part, 0)], part.first_row, None) for part in files[0]]
    starts = [np.cumsum([0, *(p.rows or len(p.read(encoding)) for p in own)]) for own in files]
    if len({own[-1] for own in starts}) > 1:
        sizes = (f"{own[0].path} has {at[-1]:,}" for own, at in zip(files, starts, strict=True))
        raise InputError(f"The files differ in their rows: {', and '.join(sizes)}. {SAME_ORDER}")
    stretches = []
    for first, last in pairwise(np.unique(np.concatenate(starts)).tolist()):
        places = [int(np.searchsorted(own, first, "right")) - 1 for own in starts]
        parts = [
            (f[at], first - int(s[at])) for f, s, at in zip(files, starts, places, strict=True)
        ]
        stretches.append(Stretch(parts, first, last - first))
    return stretches


def is_large(source: Any) -> bool:
    """Whether reading it whole would take gigabytes."""
    if not is_path(source):
        return False
    if files := _parquet(source):
        return sum(rows * columns for rows, columns in map(_shape, files)) > LARGE_CELLS
    return _is_text(source) and Path(source).stat().st_size > LARGE_BYTES


def parts_of(source: Any) -> list[Part] | None:
    """None if the source is of a kind that cannot be read in parts."""
    if not is_path(source):
        return None
    if files := _parquet(source):
        # Folders such as `year=2024` hold a column that a file read alone would lack.
        partitioned = len(files) > 1 and "=" in files[0].parent.name
        return None if partitioned else list(_parquet_parts(files))
    return _text_parts(Path(source).absolute()) if _is_text(source) else None


def _is_text(source: Any) -> bool:
    return Path(source).suffix.lower() in TEXT_SUFFIXES and os.path.isfile(source)  # noqa: PTH113


def _parquet(source: Any) -> list[Path]:
    path, label = Path(source), os.fspath(source)
    if is_parquet(path):
        return [path]
    if not (os.path.isdir(path) or label.endswith(".parquet")) or "://" in label:  # noqa: PTH112
        return []
    try:
        return parquet_files(path, label)
    except InputError:
        # Reading it whole gives the same message, or finds that it is no Parquet at all.
        return []


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)


def _shape(path: Path) -> tuple[int, int]:
    with undamaged(str(path)):
        return _scan(path).select(pl.len()).collect().item(), len(_scan(path).collect_schema())


def _listed_cells(path: Path) -> int:
    """How many values a row's lists hold, judged by the first rows."""
    with undamaged(str(path)):
        lists = _scan(path).select(pl.selectors.list() | pl.selectors.array())
        if not len(lists.collect_schema()):
            return 0
        first = lists.head(_GLANCE).collect()
    return sum(len(cells.explode()) for cells in first) // max(len(first), 1)


def _parquet_parts(files: list[Path]) -> Iterator[ParquetPart]:
    before = 0
    for path in files:
        rows, columns = _shape(path)
        step = max(PART_CELLS // max(columns + _listed_cells(path), 3), 1)
        for start in range(0, rows, step):
            yield ParquetPart(path.absolute(), start, min(step, rows - start), before + start)
        before += rows


def _text_parts(path: Path) -> list[Part] | None:
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
        # UTF-16 cannot be cut at a newline byte, and a lone column has no heading to repeat.
        whole_lines = opening[: opening.rfind(b"\n") + 1].decode(errors="replace").lstrip("\ufeff")
        usable = whole_lines and b"\0" not in opening
        dialect = find_dialect(whole_lines.encode(), tabular=True) if usable else None
        if dialect is None:
            return None
        heading = b"".join(opening.splitlines(keepends=True)[: dialect.header_end])
        part, parts = TextPart(path, heading, len(heading), 0, 0), []
        file.seek(part.start)
        while block := file.read(PART_BYTES) + file.readline():
            # A line break inside quotes ends no row.
            open_quote = block.count(b'"') % 2
            while open_quote and (line := file.readline()) and len(block) < 2 * PART_BYTES:
                block, open_quote = block + line, (open_quote + line.count(b'"')) % 2
            if open_quote:
                return None
            if block.strip():
                plain = not (b'"' in block or _BLANK_LINE.search(block))
                rows = block.count(b"\n") + (not block.endswith(b"\n")) if plain else None
                parts.append(replace(part, size=len(block), rows=rows))
            part = replace(
                part, start=part.start + len(block), first_row=part.first_row + block.count(b"\n")
            )
    return [*parts]
