"""Standard data sets by name: `sklearn:NAME` and `openml:ID`."""

import hashlib
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from goldbench.core.errors import InputError, listed, quoted, suggestion
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.io.formats.tables import read_table
from goldbench.io.formats.text import as_utf8
from goldbench.io.names import shown
from goldbench.io.table import Table

SEVERAL_TARGETS = FindingType(
    "several-targets",
    "info",
    "A public data set has several targets, and none is used as a feature.",
)
DATA_SET_FLAGGED = FindingType(
    "data-set-flagged",
    "warning",
    "OpenML marks the data set as faulty or withdrawn.",
    "Look for a newer version of it.",
)

_SHIPPED = ("breast_cancer", "diabetes", "digits", "iris", "wine")


def is_standard(source: object) -> bool:
    """Whether a source names a standard data set, as `sklearn:NAME` or `openml:ID`."""
    return isinstance(source, str) and source.startswith(("sklearn:", "openml:"))


def read_standard(source: str) -> tuple[Table, str | None]:
    """Loads a scikit-learn or OpenML data set: its table, and the column it calls its target."""
    library, _, name = source.partition(":")
    table, target = _shipped(name) if library == "sklearn" else _from_openml(name)
    return replace(table, label=source), target


def _shipped(name: str) -> tuple[Table, str]:
    if name not in _SHIPPED:
        raise InputError(
            f"scikit-learn ships no data set {quoted(name)}.{suggestion(name, _SHIPPED)} "
            f"Choose one of {listed(_SHIPPED)}, or openml:ID."
        )
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    columns = dict(zip(map(str, bunch.feature_names), bunch.data.T, strict=True))
    return read_table(columns | {"target": bunch.target}), "target"


def _from_openml(number: str) -> tuple[Table, str | None]:
    if not (number.isascii() and number.isdecimal()):
        raise InputError(
            f"{quoted(number)} is no OpenML id. Give the number in the data set's address, as in "
            "openml:31."
        )
    from goldbench.io.formats.arff import read_arff

    label = f"openml:{number}"
    description, features, data = _fetched(int(number))
    table = read_arff(as_utf8(data, label, None)[0], label)

    def flagged(*flags: str) -> list[str]:
        return [shown(one["name"]) for one in features if "true" in map(one.get, flags)]

    targets, unused = flagged("is_target"), flagged("is_ignore", "is_row_identifier")
    findings = [*table.findings, *_problems(description, label)]
    names = [name for name in table.names if name not in (*targets, *unused)]
    if len(targets) > 1:
        message = f"{label} has the targets {listed(targets)}. None of them is used as a feature."
        findings.append(SEVERAL_TARGETS(message))
        return replace(table.select(names, aside=targets), findings=tuple(findings)), None
    table = replace(table.select([*names, *targets]), findings=tuple(findings))
    return table, next(iter(targets), None)


def _fetched(number: int) -> tuple[dict[str, Any], list[dict[str, str]], bytes]:
    """A data set's description, its columns and its ARFF file, by way of scikit-learn's cache.

    `fetch_openml` itself refuses dates, and leaves the unlisted targets of sparse rows unset.
    """
    from sklearn.datasets import _openml, get_data_home

    home = str(Path(get_data_home(), "openml"))

    def download(description: Mapping[str, Any]) -> bytes:
        with _openml._open_openml_url(description["url"], home) as file:
            data: bytes = file.read()
        if hashlib.md5(data, usedforsecurity=False).hexdigest() != description["md5_checksum"]:
            raise ValueError("its file does not have the checksum that OpenML gives")
        return data

    try:
        with warnings.catch_warnings(action="ignore"):
            description = _openml._get_data_description_by_id(number, home)
            retried = _openml._retry_with_clean_cache(urlparse(description["url"]).path[1:], home)
            features = _openml._get_data_features(number, home)
            return description, features, retried(download)(description)
    except OSError as error:
        raise InputError(
            f"openml:{number} is not in the cache and could not be downloaded ({error}). Run this "
            f"once while online, or copy {get_data_home()} from a machine that has, or save the "
            "data as a file and give its path."
        ) from error
    except (ValueError, KeyError, EOFError) as error:
        raise InputError(
            f"openml:{number} cannot be read: {error}. Check the id at openml.org."
        ) from error


def _problems(description: Mapping[str, Any], label: str) -> Iterator[Finding]:
    said = [f"reports: {description[key]}" for key in ("error", "warning") if key in description]
    if (status := description["status"]) != "active":
        said.insert(0, f"marks this version as inactive ({status}), so it may have faults")
    for problem in said:
        message = f"{label}: OpenML {problem.rstrip('.')}."
        yield DATA_SET_FLAGGED(message)
