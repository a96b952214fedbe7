"""Reads a benchmark file into the keywords that `gb.benchmark` takes."""

import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldbench.core.errors import InputError
from goldbench.experiment.config import DataKeys, FileKeys, ProtocolKeys, checked
from goldbench.io.formats.datasets import is_standard
from goldbench.io.formats.text import read_text


@dataclass(frozen=True)
class BenchmarkFile:
    """The contents of a benchmark file: its data sets, systems, reference scores and judges."""

    label: str
    folder: Path
    data: list[dict[str, Any]]
    """The keys of each data set, with those of the protocol. Paths are resolved."""
    systems: dict[str, Any]
    references: dict[str, dict[str, float]]
    judge: dict[str, Any] | None
    judges: dict[str, Any]


def read_benchmark(path: str | os.PathLike[str]) -> BenchmarkFile:
    """Parses and validates a benchmark file. Paths of data and metrics start from its folder."""
    label, folder = str(path), Path(path).parent
    keys = checked(FileKeys, _parsed(read_text(path), label), label)
    protocol = checked(ProtocolKeys, keys.protocol, f"{label}, [protocol]").given()
    if "metrics" in protocol:
        protocol["metrics"] = [
            str(folder.resolve() / name) if ".py:" in name else name for name in protocol["metrics"]
        ]
    tables = keys.data if isinstance(keys.data, list) and keys.data else [keys.data]
    data = [checked(DataKeys, table, f"{label}, [data]").given() | protocol for table in tables]
    for given in data:
        for key in given.keys() & {"source", "gold", "test_data"}:
            if not is_standard(given[key]):
                given[key] = folder / Path(given[key].replace("\\", "/")).expanduser()
    return BenchmarkFile(
        label, folder, data, keys.systems, keys.references, keys.judge, keys.judges
    )


def _parsed(text: str, label: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # Shown with escapes, since the fault is often a curly quote or an invisible space.
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1].strip("\r") if number else ""
        shown = f" The line is {line[:100]!a}." if line and "headers" not in line else ""
        remedy = "Write paths with / or inside 'single quotes'." if "\\" in line else "Correct it."
        raise InputError(f"{label} is not valid TOML: {error}.{shown} {remedy}") from error
