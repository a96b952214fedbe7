"""`split`: the folds that `run` would use, for any other tool."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from goldbench.api.planning import data_of, protocol_of
from goldbench.api.request import Request
from goldbench.core.errors import InputError
from goldbench.core.result import Listing, Result
from goldbench.experiment.benchmark_file import read_benchmark
from goldbench.experiment.data.loading import load_dataset
from goldbench.experiment.splitting.assignments import assign
from goldbench.experiment.systems.building import build_systems
from goldbench.experiment.systems.protocol import likely_task_of
from goldbench.io.formats import export
from goldbench.report.report import Report
from goldbench.tasks.registry import OPTIONS

_OF_SCORING = {name for name, option in OPTIONS.items() if option.expand}
"""They may name files, and have no say in the folds."""


class Folds(Report):
    """A report whose frame, and whose CSV or Parquet form, says which fold each row is in."""

    def __init__(self, result: Result, assignments: pl.DataFrame) -> None:
        super().__init__(result)
        self._assignments = assignments

    def to_frame(self, name: str | None = None) -> pl.DataFrame:
        return self._assignments if name is None else super().to_frame(name)

    def to_dict(self) -> dict[str, Any]:
        return self._with_assignments().to_dict()

    def save(self, path: str | os.PathLike[str]) -> None:
        if Path(path).suffix.lower() in export.ENDINGS:
            export.save(self._assignments, path)
        elif Path(path).suffix.lower() == ".json":
            self._with_assignments().save(path)
        else:
            super().save(path)

    def _with_assignments(self) -> Report:
        listing = Listing("The fold of each row", self._assignments.to_dicts())
        return Report(replace(self._result, tables={**self._result.tables, "assignments": listing}))


def split(request: Request) -> Report:
    """The body of `gb.split`."""
    data = request.given.get("data")
    given: dict[str, Any] = {"source": data}
    likely_task = None
    if isinstance(data, str | os.PathLike) and Path(data).suffix.lower() == ".toml":
        given, likely_task = _from_benchmark(data)
    given |= request.given
    source, options = data_of(given)
    dataset = load_dataset(source, options, likely_task, need_gold=False)
    return Folds(*assign(dataset, protocol_of(given), options.seed))


def _from_benchmark(path: str | os.PathLike[str]) -> tuple[dict[str, Any], str | None]:
    benchmark = read_benchmark(path)
    if len(benchmark.data) > 1:
        raise InputError(f"{path} has several data sets. Split each of them from its own file.")
    given = {key: value for key, value in benchmark.data[0].items() if key not in _OF_SCORING}
    # The systems are loaded only where they may settle the task, and with it the strata.
    estimators = {
        name: keys
        for name, keys in benchmark.systems.items()
        if "task" not in given and isinstance(keys, dict) and "estimator" in keys
    }
    systems = build_systems(estimators, benchmark.folder, benchmark.label) if estimators else ()
    return given, likely_task_of(systems)
