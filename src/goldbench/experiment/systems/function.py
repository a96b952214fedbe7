"""A plain Python function: `f(X_test)`, or `f(X_train, y_train, X_test)` if it learns."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldbench.core.errors import counted
from goldbench.experiment.data.features import count_rows, take_rows
from goldbench.experiment.systems.answers import as_records
from goldbench.experiment.systems.batches import Batches
from goldbench.experiment.systems.parts import fitted_parts
from goldbench.experiment.systems.protocol import ItemFault, Trial
from goldbench.experiment.systems.python_code import PythonSystem
from goldbench.experiment.systems.tracebacks import raised_by_user
from goldbench.experiment.usage import Usage
from goldbench.io.columns.convert import as_array


@dataclass(frozen=True, kw_only=True)
class Function(PythonSystem):
    """A system that is a Python function: `f(X_test)`, or `f(X_train, y_train, X_test)`."""

    batch: int | None = None

    def answer(self, trial: Trial) -> tuple[Any, Usage]:
        function, training = self.loaded(), trial.training
        if self.batch is not None:
            return self._in_batches(function, trial, self.batch)
        lessons = () if training is None else (training.features, training.target)
        start = time.perf_counter()
        try:
            output = function(*lessons, trial.features, **self.params)
        except Exception as error:
            fault = raised_by_user(error)
            if trial.tolerates_gaps and not self.learns:
                fault.remedy = (
                    fault.remedy or "Set batch, so that one item's failure costs no other."
                )
            raise fault from error
        seconds = time.perf_counter() - start
        if self.learns:
            return output, Usage(fit_seconds=seconds)
        is_fitted = fitted_parts(getattr(function, "__self__", None))
        return output, Usage(predict_seconds=seconds, pretrained="frozen" if is_fitted else None)

    def _in_batches(self, function: Any, trial: Trial, size: int) -> tuple[list[Any], Usage]:
        batches = Batches(count_rows(trial.features), size, tolerated=trial.tolerates_gaps)
        latencies = []

        def ask(rows: range) -> list[Any]:
            batch = take_rows(trial.features, np.arange(rows.start, rows.stop))
            start = time.perf_counter()
            try:
                output = function(batch, **self.params)
            except Exception as error:
                raise raised_by_user(error) from error
            latencies.append(time.perf_counter() - start)
            is_table = isinstance(output, Mapping) or hasattr(output, "columns")
            answered = as_records(output) if is_table else _as_list(output)
            if not isinstance(answered, list) or len(answered) != len(rows):
                raise ItemFault(
                    f"given {counted(len(rows), 'row')}, it returned {str(output)[:80]}",
                    remedy="Have it return a list with one answer for each row.",
                )
            return answered

        answers = [answer for rows in batches.each for answer in batches.answers(ask, rows)]
        return answers, Usage(
            predict_seconds=sum(latencies), latencies=latencies, unanswered=batches.faults.causes()
        )


def _as_list(output: Any) -> Any:
    """A function's output as a list of answers.

    Answers that are arrays of several axes stay so, since they may be large and unlike.
    """
    first = output[0] if isinstance(output, list | tuple) and output else None
    if getattr(output, "ndim", 0) > 2 or getattr(first, "ndim", 0) > 1:
        return [as_array(answer, "its output").copy() for answer in output]
    return np.asarray(output, dtype=object).tolist()
