"""Saving a table of predictions, items or folds for other tools."""

import os
from pathlib import Path

import polars as pl

from goldbench.core.errors import InputError, listed
from goldbench.core.files import replacing
from goldbench.io.formats.formulas import write_escaped

ENDINGS = (".csv", ".tsv", ".parquet", ".jsonl", ".arrow")


def check_target(path: str | os.PathLike[str]) -> None:
    """Refuses, before the work is done, a path at which a table could not be saved after it."""
    if Path(path).suffix.lower() not in ENDINGS:
        raise InputError(f"{path} has no ending for a table. Choose one of {listed(ENDINGS)}.")
    if not Path(path).parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no such folder. Create it first.")


def save(table: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Writes a table in the format of its ending. In CSV and TSV, nested cells are JSON."""
    ending = Path(path).suffix.lower()
    with replacing(path) as scratch, scratch.open("wb") as file:
        typed = {".parquet": "write_parquet", ".jsonl": "write_ndjson", ".arrow": "write_ipc"}
        if ending in typed:
            getattr(table, typed[ending])(file)
            return
        as_json = [
            pl.struct(pl.col(name).alias("x"))
            .struct.json_encode()
            .str.slice(5)
            .str.head(-1)
            .alias(name)
            for name, kind in table.schema.items()
            if kind.is_nested()
        ]
        separator = "\t" if ending == ".tsv" else ","
        write_escaped(table.with_columns(as_json), file, separator)
