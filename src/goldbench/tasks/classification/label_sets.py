"""A set of labels as a classifier's answer, as conformal prediction gives it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, inapplicable
from goldbench.core.inputs import Inputs, Predictions, numbers_or_nan
from goldbench.core.labels import label_name
from goldbench.core.metric import HIGH, LOW, Form, Metric
from goldbench.core.options import Options
from goldbench.core.rows import Rows
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.tasks.base import answer_column, weights_of
from goldbench.tasks.classes import ClassBook, check_class_count
from goldbench.tasks.classification.rows import CATALOGUE
from goldbench.tasks.coverage import coverage_in_words
from goldbench.tasks.hooks import Breakdown, Measure
from goldbench.tasks.multilabel.checks import SEPARATORS
from goldbench.tasks.options import CLASSES, NA, NOMINAL
from goldbench.tasks.problem import Problem
from goldbench.tasks.protected import NEEDS_ALL_ROWS, Protected

SETS = "sets of labels"


@dataclass(frozen=True, kw_only=True, eq=False)
class PredictedSets(Rows):
    """One system's set of labels for each row, beside the one gold class."""

    truth: Ints
    members: Bools
    """(rows, classes)."""


_of_sets = partial(CATALOGUE.metric, Form.PER_UNIT, needs=SETS)


@_of_sets(best=HIGH, range=(0, 1))
def coverage(rows: PredictedSets) -> Floats:
    """Share of rows whose set of labels holds the gold class. Larger sets buy it."""
    return np.asarray(rows.members[np.arange(len(rows)), rows.truth], dtype=np.float64)


@_of_sets(best=LOW, range=(0, np.inf), interval=BootstrapT(unseen_loss=lambda mean: 1 + mean))
def set_size(rows: PredictedSets) -> Floats:
    """Mean number of labels in a predicted set."""
    return np.asarray(rows.members.sum(axis=1), dtype=np.float64)


_COVERAGE, _SIZE = (metric for metric in CATALOGUE if metric.needs == SETS)


@dataclass(frozen=True, kw_only=True, eq=False)
class SetPrediction(Problem[PredictedSets]):
    """A checked classification whose answers are sets of labels."""

    nominal: float | None = None
    protected: Protected | None = None

    def fit(self, metric: Metric) -> Metric:
        if metric.needs != SETS and CATALOGUE.declaration(metric.name):
            raise InputError(
                f"{metric.name} needs one label for each row, and these are scored as sets of "
                "labels. Choose among coverage and set_size, or give single labels."
            )
        return metric

    def safeguards(self, rows: PredictedSets, named: Sequence[Metric]) -> Sequence[Metric]:
        """Each of the two can be bought with the other."""
        return [
            one for one in (_COVERAGE, _SIZE) if all(one.function is not m.function for m in named)
        ]

    def breakdown(self, metrics: Sequence[Metric], options: Options) -> Breakdown | None:
        if self.protected is None:
            return None
        return self.protected.breakdown("Sets of each protected group", metrics)

    def conclusions(
        self, system: str, metrics: Sequence[Metric], measure: Measure
    ) -> Iterator[str]:
        if self.nominal is not None:
            yield coverage_in_words(
                measure(system, _COVERAGE), self.nominal, "sets", ("small", "large")
            )

    def losses(self, rows: PredictedSets) -> Floats:
        return 1 - coverage(rows)

    def arguments(self, rows: PredictedSets, needs: str) -> tuple[Any, Any]:
        """As MAPIE's metrics take them: each row's class as a column of the matrix of sets."""
        return rows.truth, rows.members

    def describe(self, rows: PredictedSets, items: Ints) -> Mapping[str, Sequence[Any]]:
        names = np.array(self.classes, dtype=object)
        return {
            "truth": names[rows.truth[items]].tolist(),
            "prediction": [", ".join(names[row]) for row in rows.members[items]],
        }


def gives_sets(inputs: Inputs, options: Options) -> bool:
    """Whether the answers are sets of labels, by their form or by what is asked of them."""
    asked = (CATALOGUE.declaration(one) for one in options.metrics if isinstance(one, str))
    if any(one and one.needs == SETS for one in asked):
        return True
    for system in inputs.systems:
        if (column := system.columns.get("prediction")) is not None and column.kind == "list":
            return True
        ticks = None if options.metrics or column is not None else _ticks(system)
        if ticks is not None and (options[NOMINAL] is not None or (ticks.sum(axis=1) > 1).any()):
            return True
    return False


def _ticks(system: Predictions) -> Bools | None:
    """A system's column for each class as a matrix, if they hold only 0 and 1."""
    columns = system.probabilities.values()
    if len(columns) < 2 or not all(np.isin(numbers_or_nan(one), (0, 1)).all() for one in columns):
        return None
    return np.column_stack([one.numbers() == 1 for one in columns])


def _members(system: Predictions, book: ClassBook) -> tuple[Ints, Ints]:
    """The row and the class of every label in a system's sets. A lone label is a set of one."""
    column = system.columns.get("prediction")
    if (column is None or column.kind != "list") and (ticks := _ticks(system)) is not None:
        names, (rows, codes) = [*map(label_name, system.probabilities)], np.nonzero(ticks)
    else:
        column = answer_column(system)
        rows, values = column.lists(separators=SEPARATORS)
        labels = values.labels()
        check_class_count(len(labels.names), column.name)
        names, rows, codes = (
            [*labels.names],
            rows[labels.codes >= 0],
            labels.codes[labels.codes >= 0],
        )
    return rows, np.array(book.codes(names, system.system), dtype=np.intp)[codes]


def prepare_sets(inputs: Inputs, options: Options) -> SetPrediction:
    """Codes the gold's classes, and each system's sets as a matrix."""
    if others := sorted(options.settings.keys() - {CLASSES.name, NOMINAL.name, NA.name}):
        raise inapplicable(others[0], SETS)
    gold = inputs.gold.columns["truth"].labels()
    check_class_count(len(gold.names), inputs.gold.columns["truth"].name)
    book = ClassBook([*map(label_name, options[CLASSES] or gold.names)])
    truth, weights = gold.recoded(book.codes(gold.names, "The gold")), weights_of(inputs.gold)
    systems = {}
    for name, cells in {one.system: _members(one, book) for one in inputs.systems}.items():
        members = np.zeros((len(truth), len(book.names)), dtype=bool)
        members[cells] = True
        systems[name] = PredictedSets(truth=truth, members=members, weights=weights)
    protected = Protected.of(inputs.gold, options.bins)
    return SetPrediction(
        systems=systems,
        items=inputs.gold,
        defaults=("coverage", "set_size"),
        classes=tuple(book.names),
        findings=book.findings,
        nominal=options[NOMINAL],
        protected=protected,
        needs_all_rows=NEEDS_ALL_ROWS if protected else None,
    )
