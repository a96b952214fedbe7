"""`init`: a first benchmark file."""

from pathlib import Path

from goldbench.core.errors import InputError
from goldbench.core.files import replacing
from goldbench.experiment.starter import source_from, starter
from goldbench.io.formats.hints import Hints
from goldbench.io.formats.tables import read_table


def init(data: str, output: Path, **given: str | None) -> None:
    """Writes a starter benchmark file for the table `data`, and never overwrites a file."""
    if output.exists():
        raise InputError(f"{output} exists, and was left as it is. Name another file with -o.")
    table = read_table(data, Hints(given["sheet"], given["encoding"], given["records"]))
    text = starter(table, source_from(data, output.parent), given)
    with replacing(output) as scratch:
        scratch.write_text(text, encoding="utf-8")
