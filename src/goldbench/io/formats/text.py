"""Local files and standard input as bytes or text."""

import gzip
import io
import json
import os
import re
import sys
import zlib
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TextIO, TypeGuard

from goldbench.core.errors import InputError, Place, keyword, quoted, suggestion
from goldbench.core.findings import FindingType
from goldbench.core.interrupts import hear_interrupts
from goldbench.core.result import Finding
from goldbench.io.limits import check_expansion

ENCODING = FindingType(
    "encoding",
    "info",
    "A file is not UTF-8, and was read in another encoding.",
    f"If its letters look wrong, pass {keyword('encoding')}.",
)

PathLike = str | os.PathLike[str]

_WINDOWS = "cp1252"
_UNPACKING_STEP = 16 * 2**20
_NEARBY_FILES = 1000
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+]+:/")


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """A file's text, without a byte-order mark and with `\\n` at the ends of lines."""
    return as_utf8(read_bytes(path), label_of(path), encoding)[0].decode().replace("\r\n", "\n")


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether a source is a string or a path object, and so is taken to name a file."""
    return isinstance(source, str | os.PathLike)


def label_of(path: PathLike) -> str:
    """What to call a file in a message: its path, or "standard input" for `-`."""
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def read_bytes(path: PathLike) -> bytes:
    """A file's content, unpacked if it is gzipped. `-` is standard input."""
    label = label_of(path)
    try:
        piped = os.fspath(path) == "-"
        data = _piped(sys.stdin) if piped else Path(path).expanduser().read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(_unreadable(label, error)) from error
    return unpacked(data, label)


def unpacked(data: bytes, label: str) -> bytes:
    """Decompresses gzip data, within the limit on expansion. Other data is returned as it is."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    whole = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while whole.write(stream.read(_UNPACKING_STEP)):
                check_expansion(len(data), whole.tell(), label)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{label} is a gzip file that is cut short or damaged ({error}). Copy or save it again."
        ) from error
    return whole.getvalue()


def as_utf8(data: bytes, label: str, encoding: str | None) -> tuple[bytes, tuple[Finding, ...]]:
    """The same text in UTF-8, and a finding if another encoding was chosen for it."""
    findings: tuple[Finding, ...] = ()
    if encoding or not data.isascii() or b"\0" in data:
        chosen = encoding or _detected(data)
        data = _decoded(data, chosen, label).removeprefix("\ufeff").encode(errors="replace")
        if not encoding and not chosen.lower().startswith("utf-8"):
            findings = (ENCODING(f"{label} was read as {chosen}."),)
    first_line = data[: data.find(b"\n") + 1 or None]
    if b"\r" in first_line.removesuffix(b"\r\n"):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data, findings


def _detected(data: bytes) -> str:
    # Not chardet: beside its current versions, `requests` 2.32 warns whenever it is imported.
    from bs4.dammit import UnicodeDammit

    # JSON's rule reads a byte-order mark, or else the zero bytes of two ASCII letters.
    marked = data[:4].count(0) == 2 or not data[:1].isascii()
    tried = [json.detect_encoding(data) if marked else "utf-8", _WINDOWS]
    found = UnicodeDammit(data, tried).original_encoding
    return _WINDOWS if found == _WINDOWS else tried[0]


def _decoded(data: bytes, encoding: str, label: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError as error:
        raise InputError(
            f"{keyword('encoding')} is {quoted(encoding)}, which is not known. Try utf-8, utf-16 "
            "or cp1252."
        ) from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"is not {encoding} text. Save the file as UTF-8 text, Parquet or xlsx, or name its "
            f"encoding, as in {keyword('encoding', 'cp1252')}.",
            at=Place(label, line),
        ) from error


@lru_cache(maxsize=1)
def _piped(stream: TextIO | None) -> bytes:
    """The bytes of standard input.

    Kept, because a pipe can be read only once and its format may have to be looked at first.
    """
    if stream is None or stream.isatty():
        raise OSError("nothing is piped in")
    hear_interrupts()
    content: str | bytes = getattr(stream, "buffer", stream).read()
    return content.encode() if isinstance(content, str) else content


def _unreadable(label: str, error: Exception) -> str:
    if _URL.match(label):
        return f"{label} is an address, and only local files are read. Download it first."
    if isinstance(error, FileNotFoundError):
        path = Path(label)
        nearby = [file.name for file in islice(path.parent.glob("*"), _NEARBY_FILES)]
        return f"{label} does not exist.{suggestion(path.name, nearby) or ' Check the path.'}"
    if isinstance(error, IsADirectoryError):
        return f"{label} is a folder. Name a file in it."
    cause = getattr(error, "strerror", None) or error
    return f"{label[:200]} cannot be read: {cause}. Name a file that you can open."
