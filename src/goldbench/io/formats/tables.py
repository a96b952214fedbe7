"""Any file, frame, dict of columns or list of records, as a `Table`."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from goldbench.core.errors import InputError, keyword, quoted
from goldbench.io.formats.frames import from_memory
from goldbench.io.formats.hints import NO_HINTS, Hints
from goldbench.io.formats.text import as_utf8, is_path, label_of, read_bytes, unpacked
from goldbench.io.table import Form, Table

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARFF = re.compile(rb"(?:\s*+%[^\n]*+\n)*+\s*@relation\s", re.IGNORECASE)
_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*"')
_CONTENT = re.compile(rb"[^\s,;]")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19]")
_FENCED = re.compile(rb"\s*```[\w-]*[ \t\r]*(?=\n)")
TEXT_SUFFIXES = (".csv", ".tsv", ".tab")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_BINARY_SUFFIXES = (".parquet", ".pq", ".arrow", ".feather", ".ipc", ".xlsx", ".xlsm", ".ods")


def read_table(source: Any, hints: Hints = NO_HINTS, label: str = "data") -> Table:
    """The content decides the format, and the file's name only where the content cannot.

    `label` is what messages call a source that has no path.
    """
    return read_tables([(label, source)], hints)[0]


def read_tables(sources: Sequence[tuple[str, Any]], hints: Hints = NO_HINTS) -> list[Table]:
    """Tables that go together. Each source comes with what to call it if it has no path."""
    if sum(isinstance(source, str) and source == "-" for _, source in sources) > 1:
        raise InputError('Standard input ("-") can stand for only one file. Name the others.')
    tables = [read_unchecked(source, hints, name) for name, source in sources]
    if hints.text_columns is not None and len(tables) > 1:
        from goldbench.io.formats.line_ids import with_ids_apart

        tables = with_ids_apart(tables)
    longest = max(map(len, tables), default=0)
    tables = [table.lengthened(longest) for table in tables]
    for table in tables:
        if not len(table) or not table.names:
            lacking = "has a header but no rows" if table.names else "is empty"
            raise InputError(f"{table.label} {lacking}. Check the step that wrote it.")
    check_hints(hints, tables)
    return tables


def check_hints(hints: Hints, tables: Sequence[Table]) -> None:
    """Refuses an option for a kind of file that is not among these."""
    for name, forms, kind in (
        ("sheet", ("workbook",), "workbook"),
        ("encoding", ("text", "json"), "text file"),
        ("records", ("json",), "JSON file"),
    ):
        value = getattr(hints, name)
        if value is not None and all(table.form not in forms for table in tables):
            raise InputError(
                f"{keyword(name)} is {quoted(value)}, but no {kind} is read. Leave it out."
            )


def stem_of(path: str | os.PathLike[str]) -> str:
    """`runs/new.csv.gz` is `new`."""
    if os.fspath(path) == "-":
        return "stdin"
    return _without_gz(Path(path)).stem or os.fspath(path)


def _without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_unchecked(source: Any, hints: Hints, name: str) -> Table:
    """A table that may have no rows, read with whichever of the hints apply to it."""
    if isinstance(source, Table):
        return source
    if is_path(source):
        return _read_path(source, hints)
    if not hasattr(source, "read") or hasattr(source, "columns"):
        return from_memory(source, name)
    content = source.read()
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return _read_content(unpacked(data, name), name, hints)


def _read_path(source: str | os.PathLike[str], hints: Hints) -> Table:
    from goldbench.io.formats.columnar import is_parquet, read_parquet

    label = label_of(source)
    if not label:
        raise InputError("The file's name is empty. Name a file.")
    # These functions of os.path answer for any name, where those of Path may raise.
    path = Path(os.path.expanduser(source))  # noqa: PTH111
    if os.fspath(source) != "-" and "://" not in label:
        pattern = re.search(r"[*?]|\[.*\].*\.parquet$", label) and not os.path.lexists(path)
        if pattern or os.path.isdir(path) or is_parquet(path):  # noqa: PTH112
            return read_parquet(path, label)
    return _read_content(read_bytes(source), label, hints)


def _read_content(data: bytes, label: str, hints: Hints) -> Table:
    from goldbench.io.formats.columnar import ARROW, ARROW_STREAM, PARQUET, read_columnar

    if data.startswith(_WORKBOOKS):
        from goldbench.io.formats.workbooks import read_workbook

        return read_workbook(data, label, hints.sheet)
    suffix = _without_gz(Path(label)).suffix.lower()
    if data.startswith((PARQUET, ARROW, ARROW_STREAM)) and _BINARY.search(data, 0, 4096):
        return read_columnar(data, label)
    if data and suffix in _BINARY_SUFFIXES:
        raise InputError(
            f"{label} is not the {suffix[1:]} file that its name says, or is truncated. "
            "Write it again, or give it the right extension."
        )
    data, findings = as_utf8(data, label, hints.encoding)
    table = _read_text(_unfenced(data), label, suffix, hints)
    form: Form = "json" if table.form == "json" else "text"
    return replace(table, form=form, findings=findings + table.findings)


def _unfenced(data: bytes) -> bytes:
    """Without the code fence that comes along from a chat or a README. Lines keep their numbers."""
    fence = _FENCED.match(data)
    if fence is None or not data.rstrip().endswith(b"```"):
        return data
    return b"\n" * fence[0].count(b"\n") + data[fence.end() :].rstrip().removesuffix(b"```")


def _read_text(data: bytes, label: str, suffix: str, hints: Hints) -> Table:
    if not _CONTENT.search(data):
        raise InputError(f"{label} is empty. Check the step that wrote it.")
    head = data[:4096]
    if len(_BINARY.findall(head)) > 2 + len(head) // 8:
        raise InputError(f"{label} is not a table. Save it as CSV, JSON Lines, Parquet or xlsx.")
    if suffix == ".arff" or _ARFF.match(data):
        from goldbench.io.formats.arff import read_arff

        return read_arff(data, label)
    if suffix in _JSON_SUFFIXES or _JSON.match(data):
        from goldbench.io.formats.json_tables import read_json

        return replace(read_json(data, label, hints), form="json")

    from goldbench.io.formats.delimited import read_delimited

    return read_delimited(data, label, tabular=suffix in TEXT_SUFFIXES, hints=hints)
