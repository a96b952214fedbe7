"""A program in any language, which reads and writes tables."""

import re
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from goldbench.core.errors import quoted
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.execution.limits import past_the_limit, too_large, watching
from goldbench.experiment.systems.protocol import System, SystemFault, Trial, existing_files
from goldbench.experiment.usage import Usage
from goldbench.io.formats.tables import read_table
from goldbench.tasks.registry import task_named

PLACEHOLDER = re.compile(r"\{(\w+)\}")
FILLED_IN = ("train", "test", "predictions", "seed", "dataset", "python")


@dataclass(frozen=True, kw_only=True)
class Command(System):
    """A system that is an external program, run as a subprocess that reads and writes CSV files."""

    arguments: Sequence[str]
    params: Mapping[str, Any]
    folder: Path

    def answer(self, trial: Trial) -> tuple[Path, Usage]:
        scratch = trial.scratch()
        files = {name: scratch / f"{name}.csv" for name in ("train", "test", "predictions")}
        _with_ids(trial.ids(), trial.features).write_csv(files["test"])
        if trial.training is not None:
            _with_ids(trial.training_ids(), _answered(trial.training)).write_csv(files["train"])
        sent = sum(file.stat().st_size for file in scratch.iterdir())
        arguments = self._filled({"seed": trial.options.seed, "dataset": trial.dataset, **files})
        start = time.perf_counter()
        try:
            # Its output goes where the worker's does, and is shown if it fails.
            process = subprocess.Popen(arguments, cwd=self.folder)
        except OSError as error:
            raise SystemFault(f"{quoted(arguments[0])} cannot be started: {error}") from error
        with process, watching(files["predictions"], process.kill):
            status = process.wait()
            seconds = time.perf_counter() - start
        if too_large(files["predictions"]):
            remedy = "Have it write one line for each test row, and nothing else."
            raise SystemFault(past_the_limit("its predictions take"), remedy=remedy)
        if status:
            raise SystemFault(f"the command {ending(status)}")
        if not files["predictions"].is_file():
            raise SystemFault(
                "the command wrote no predictions",
                remedy="Have it write a table to the path that it is given for {predictions}.",
            )
        output, unanswered = files["predictions"], dict[int, str]()
        if trial.tolerates_gaps and not trial.has_children:
            unanswered = _omitted(output, trial.ids())
        return output, Usage(
            unanswered=unanswered,
            fit_seconds=seconds if self.learns else None,
            predict_seconds=None if self.learns else seconds,
            bytes_sent=sent,
            bytes_received=files["predictions"].stat().st_size,
        )

    def named_files(self) -> Sequence[Path]:
        program, *rest = self._filled({})
        values = [*rest, *(argument.partition("=")[2] for argument in rest)]
        # An interpreter, or a program such as docker, says nothing of the model.
        own = (
            [program]
            if program != sys.executable and Path(program).is_relative_to(self.folder)
            else []
        )
        return existing_files([*own, *values], self.folder)

    def has_fingerprint(self) -> bool:
        return bool(self.files or self.named_files()) and super().has_fingerprint()

    def _filled(self, values: Mapping[str, Any]) -> list[str]:
        known = {"python": sys.executable, **self.params, **values}
        return [
            PLACEHOLDER.sub(lambda found: str(known.get(found[1], found[0])), argument)
            for argument in self.arguments
        ]


def ending(status: int) -> str:
    """How a process ended, in words."""
    if status >= 0:
        return f"exited with status {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"


def _omitted(predictions: Path, wanted: pl.Series) -> dict[int, str]:
    """The rows that the program passed over, where its output has ids to tell that by."""
    table = read_table(predictions)
    if (ids := table.find("id")) is None:
        return {}
    absent = ~wanted.is_in(list(ids.keys().names))
    return {} if absent.all() else dict.fromkeys(absent.arg_true(), "it wrote no line for that id")


def _answered(training: Dataset) -> pl.DataFrame:
    wanted = ("group", "weight", *task_named(training.task).answers, "truth")
    roles = [role for role in wanted if role in training.gold.columns]
    features: pl.DataFrame = training.features
    return features.with_columns(
        training.gold.columns[role].series().alias(training.used.get(role, role)) for role in roles
    )


def _with_ids(ids: pl.Series, table: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([ids, *table.rename({"id": "id_"}, strict=False)])
