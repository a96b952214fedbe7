"""Scoring batch by batch, in a training loop or on the workers of a Spark or Ray job."""

from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import replace
from typing import Any, Self

from goldbench.api.keywords import given, refusing_unknown, sort_keywords
from goldbench.api.verbs import BoxFormat, IntervalName, Metrics, TagScheme, TaskName, TestName
from goldbench.core.errors import InputError
from goldbench.core.options import Missing
from goldbench.io.concat import concat
from goldbench.report.report import Report
from goldbench.scoring.state import State
from goldbench.tasks.reading import read_inputs
from goldbench.tasks.registry import ADDED_ROLES

HELD_CELLS = 2**21


class Accumulator:
    """Takes batches, merges with others, and reports.

        seen = gb.Accumulator(metrics=["roc_auc", "f1"])
        for y, p in batches:
            seen.update(y, score=p)
        print(seen.report())

    The keywords are those of `gb.score`. Many rows are kept as tallies, in flat memory, where
    the task, options and metrics allow it. An accumulator can be pickled.
    """

    @refusing_unknown
    def __init__(
        self,
        *,
        task: TaskName | None = None,
        metrics: Metrics | None = None,
        level: float | None = None,
        seed: int | None = None,
        intervals: bool | None = None,
        interval: IntervalName | None = None,
        test: TestName | None = None,
        margin: float | None = None,
        missing: Missing | None = None,
        na: Any = None,
        bins: int | None = None,
        positive: Any = None,
        classes: Iterable[Any] | None = None,
        threshold: float | None = None,
        best_threshold: str | None = None,
        cost: Any = None,
        prevalence: float | None = None,
        favourable: Any = None,
        nominal: float | None = None,
        relevance_level: int | None = None,
        match: str | Callable[[Any, Any], Any] | None = None,
        tokenize: str | None = None,
        iou: float | None = None,
        box_format: BoxFormat | None = None,
        scheme: TagScheme | None = None,
        ignore: Any = None,
        season: int | None = None,
    ) -> None:
        self._sources, options = sort_keywords(given(locals()))
        self._state, self._empty = State(options, HELD_CELLS), True

    @refusing_unknown
    def update(
        self,
        truth: Any = None,
        prediction: Any = None,
        *,
        score: Any = None,
        probabilities: Any = None,
        lower: Any = None,
        upper: Any = None,
        event: Any = None,
        protected: Any = None,
        series: Any = None,
        cutoff: Any = None,
        train_data: Any = None,
        outcome: Any = None,
        minimize: Any = None,
        maximize: Any = None,
        human: Any = None,
        weight: Any = None,
        group: Any = None,
        time: Any = None,
        id: Any = None,
        by: Any = None,
    ) -> Self:
        """Adds a batch. A dict such as `{"old": a, "new": b}` holds systems to compare."""
        roles = {name: own for name, own in given(locals()).items() if name in ADDED_ROLES}
        if isinstance(truth, Sized) and not len(truth):
            return self
        answers = (prediction, score, outcome, minimize, maximize)
        batch = replace(
            self._sources,
            several=any(_by_system(one, truth) for one in answers),
            truth=truth,
            prediction=prediction,
            score=score,
            probabilities=probabilities,
            weight=weight,
            group=group,
            time=time,
            id=id,
            by=by,
            extras={**self._sources.extras, **roles},
            settled=True,
        )
        # A copy, since the caller may be about to reuse the batch's buffers.
        self._state.update(concat([read_inputs(batch)]))
        self._empty = False
        return self

    def merge(self, other: "Accumulator") -> Self:
        """Adds the rows that another has seen, and leaves it as it was."""
        if not isinstance(other, Accumulator) or repr(other._state.options) != repr(
            self._state.options
        ):
            raise InputError(
                "Only accumulators with the same keywords can be merged. Make them alike."
            )
        self._state.merge(other._state)
        self._empty &= other._empty
        return self

    def report(self) -> Report:
        """The result so far. More batches can follow."""
        if self._empty:
            raise InputError("The accumulator has seen no rows. Call update first.")
        return Report(self._state.compute(), self._state.rows(), self._state.options)


def _by_system(answers: Any, truth: Any) -> bool:
    """A dict names systems, unless it is keyed as the gold is."""
    if not isinstance(answers, dict) or not answers:
        return False
    return not isinstance(truth, Mapping) or {*map(str, answers)}.isdisjoint(map(str, truth))
