"""Reads a benchmark file into the keywords that `gb.benchmark` takes."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldbench.core.errors import InputError
from goldbench.experiment.settings import DataKeys, FileKeys, ProtocolKeys, checked
from goldbench.readers.datasets import is_standard
from goldbench.readers.text import read_text


@dataclass(frozen=True)
class BenchmarkFile:
    label: str
    folder: Path
    data: list[dict[str, Any]]
    """The keys of each data set, with those of the protocol. Paths are resolved."""
    systems: dict[str, Any]
    references: dict[str, dict[str, float]]


def read_benchmark(path: str | os.PathLike[str]) -> BenchmarkFile:
    label, folder = str(path), Path(path).parent
    try:
        document = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        slash = "\\" in str(error) or "hex" in str(error) or "scape" in str(error)
        remedy = "Write paths with / or inside 'single quotes'." if slash else "Correct that line."
        raise InputError(f"{label} is not valid TOML: {error}. {remedy}") from error
    keys = checked(FileKeys, document, label)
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
    return BenchmarkFile(label, folder, data, keys.systems, keys.references)
