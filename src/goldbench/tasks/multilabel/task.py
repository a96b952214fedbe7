"""The task `multilabel`: how its inputs are prepared, and what it declares to the registry."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, reaches
from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Gold, Inputs, Predictions, numbers_or_nan
from goldbench.core.labels import label_name
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.core.roles import PREDICTION, TRUTH
from goldbench.core.tally import Tally
from goldbench.inference.resampling.units import Units
from goldbench.io.align.missing import null_lists
from goldbench.tasks.base import Learning, Streaming, Task, answer_column, weights_of
from goldbench.tasks.chance import Answered
from goldbench.tasks.classes import ClassBook, check_class_count
from goldbench.tasks.classification.scores import outside_unit_range
from goldbench.tasks.confusion import Classes, Confusion
from goldbench.tasks.multilabel.checks import (
    SEPARATORS,
    lists_are_sets,
    reversed_labels,
    vectors_in,
)
from goldbench.tasks.multilabel.metrics import CATALOGUE, SCORES, Labelled, LabelSets, hamming_loss
from goldbench.tasks.multilabel.ranking import labels_not_ranked
from goldbench.tasks.options import CLASSES, NA, THRESHOLD, thresholds_of
from goldbench.tasks.problem import Details, Problem
from goldbench.tasks.rates import undefined_classes

CELLS_UNMEASURED = FindingType(
    "cells-unmeasured",
    "warning",
    "Labels that the gold leaves empty on some rows were left out there.",
)

MOST_CELLS = 500_000_000
_UNLISTED = (
    "Parts can be tallied only if they know the same labels. List every label with "
    f"{keyword('classes')}, or score the rows in memory."
)
_RANKING = ["roc_auc_macro", "average_precision_macro"]
_DEFAULTS = (
    "f1_micro f1_macro f1_samples precision_micro recall_micro subset_accuracy hamming_loss "
    "precision recall f1"
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Multilabel(Problem[Labelled]):
    def fit(self, metric: Metric) -> Metric:
        if all(reasons := [rows.lacks(metric.needs) for rows in self.systems.values()]):
            raise InputError(
                f"{metric.name} cannot be measured: {reasons[0]}. Pass "
                f"{keyword('probabilities')} for each of {listed(self.classes)}."
            )
        return metric

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        return Details(findings=[*labels_not_ranked(next(iter(self.systems.values())), metrics)])

    def remarks(self, system: str, total: Tally, metrics: Sequence[Metric]) -> list[Finding]:
        return undefined_classes(system, total, metrics) if isinstance(total, Confusion) else []

    def losses(self, rows: Labelled) -> Floats:
        return hamming_loss(rows)

    def pairs(self, rows: Labelled) -> Answered:
        """Each label that was found, and each row's first missed one with its first false one."""
        found = np.nonzero(rows.truth & rows.predicted)[1]
        missed, spurious = rows.truth & ~rows.predicted, rows.predicted & ~rows.truth
        both = missed.any(axis=1) & spurious.any(axis=1)
        truth, answer = (np.append(found, own[both].argmax(axis=1)) for own in (missed, spurious))
        return Answered(truth, answer, self.classes, np.ones(len(truth)))

    def describe(self, rows: Labelled, items: Ints) -> Mapping[str, Sequence[Any]]:
        names = np.array(self.classes, dtype=object)
        sides = {"truth": rows.truth, "prediction": rows.predicted}
        return {side: [", ".join(names[row]) for row in has[items]] for side, has in sides.items()}

    def arguments(self, rows: Labelled, needs: str) -> tuple[Any, Any]:
        return rows.truth.view(np.int8), rows.predicted.view(np.int8)


def prepare(inputs: Inputs, options: Options) -> Multilabel:
    gold = inputs.gold
    in_vectors = bool(gold.indicators) or vectors_in(gold.columns["truth"], sure=False) is not None
    rows, codes, names = _marks(gold, options, in_vectors=in_vectors)
    stated = [label_name(name) for name in options[CLASSES] or names]
    book = ClassBook(list(stated))
    marks = [(rows, np.array(book.codes(names, "The gold"), dtype=np.intp)[codes])]
    if options[THRESHOLD] is not None and not any(one.probabilities for one in inputs.systems):
        raise InputError(
            f"{keyword('threshold')} cuts probabilities, and there are none. Leave it out."
        )
    known = len(book.names)
    cuts = thresholds_of(options, [system.system for system in inputs.systems])
    for system in inputs.systems:
        rows, codes, names = _marks(system, options, cuts[system.system], in_vectors=in_vectors)
        marks.append((rows, np.array(book.codes(names, system.system), dtype=np.intp)[codes]))
    check_class_count(len(book.names), "the labels")
    if not book.names or len(gold) * len(book.names) > MOST_CELLS:
        raise InputError(
            f"There are {len(gold):,} rows and {len(book.names):,} labels. There must be a label, "
            f"and rows times labels must be at most {MOST_CELLS:,}. Score a sample of the rows."
        )
    truth, *predicted = (np.zeros((len(gold), len(book.names)), dtype=bool) for _ in marks)
    for table, cells in zip((truth, *predicted), marks, strict=True):
        table[cells] = True
    unmeasured = _empty_cells(gold, book, truth.shape)
    for system, own in zip(inputs.systems, predicted, strict=True):
        # As of two classes, the wrong answer to each label is the other one.
        np.copyto(own, ~truth, where=_unanswered(system, book, own.shape))
        own[unmeasured] = False
    if gaps := unmeasured.any():
        message = "Where the gold leaves a label empty, that cell was left out, but not its row."
        book.findings.append(CELLS_UNMEASURED(message))
    classes = Classes(tuple(book.names), all_count=bool(in_vectors or options[CLASSES]))
    systems = {
        system.system: Labelled(
            truth=truth,
            predicted=own,
            classes=classes,
            labels=max(1, known + int(own[:, known:].any(axis=0).sum())),
            gold_labels=max(1, known),
            scores=_scores(system, book),
            unmeasured=unmeasured if gaps else None,
            weights=weights_of(gold),
        )
        for system, own in zip(inputs.systems, predicted, strict=True)
    }
    # Hamming loss divides by the number of labels, so every part must know the same ones.
    all_listed = classes.all_count and len(book.names) == len(stated)
    return Multilabel(
        systems=systems,
        items=gold,
        defaults=_DEFAULTS.split()
        + _RANKING * all(rows.scores is not None for rows in systems.values()),
        classes=classes.names,
        findings=book.findings,
        needs_all_rows=None if all_listed else _UNLISTED,
    )


def _scores(system: Predictions, book: ClassBook) -> Floats | None:
    """A system's scores as (rows, classes), if it has them for every label."""
    codes = book.codes([*map(label_name, system.probabilities)], system.system)
    by_code = dict(zip(codes, system.probabilities.values(), strict=True))
    if len(by_code) < len(book.names):
        return None
    return np.column_stack([numbers_or_nan(by_code[code]) for code in sorted(by_code)])


def _empty_cells(side: Gold | Predictions, book: ClassBook, shape: tuple[int, ...]) -> Bools:
    gaps = np.zeros(shape, dtype=bool)
    for name, column in side.indicators.items():
        if (rows := column.missing()) is not None:
            gaps[rows, book.find(label_name(name))] = True
    return gaps


def _unanswered(system: Predictions, book: ClassBook, shape: tuple[int, ...]) -> Bools:
    """The cells that are still gaps, and so are to count as wrong."""
    gaps, column = _empty_cells(system, book, shape), system.columns.get("prediction")
    for rows in (system.absent, None if column is None else null_lists(column)):
        gaps[slice(0) if rows is None else rows] = True
    return gaps


def whole_rows_for_own_metrics(inputs: Inputs, options: Options) -> Inputs:
    """Empties each row of the gold that has a gap, if a metric cannot be told which cells count."""
    gold = inputs.gold
    built_in = all(isinstance(one, str) and ":" not in one for one in options.metrics)
    if built_in or options.missing == "error":
        return inputs
    if not (gaps := [rows for c in gold.indicators.values() if (rows := c.missing()) is not None]):
        return inputs
    kept = np.where(np.any(gaps, axis=0), -1, np.arange(len(gold)))
    emptied = {name: column.take(kept) for name, column in gold.indicators.items()}
    return replace(inputs, gold=replace(gold, indicators=emptied))


def _only_ranks(options: Options) -> bool:
    """Whether every metric that is asked for reads the scores, and none the labels."""
    asked = [
        CATALOGUE.declaration(one) if isinstance(one, str) else None for one in options.metrics
    ]
    return bool(asked) and all(one and one.needs == SCORES for one in asked)


def _marks(
    side: Gold | Predictions, options: Options, threshold: float | None = None, *, in_vectors: bool
) -> tuple[Ints, Ints, list[str]]:
    """The row and the code of every label that is given, and the names behind the codes."""
    if isinstance(side, Predictions) and side.probabilities:
        listed_too = side.indicators or "prediction" in side.columns
        if threshold is not None or not listed_too:
            scores = {name: numbers_or_nan(one) for name, one in side.probabilities.items()}
            cut = 0.5 if threshold is None else threshold
            for name, own in scores.items() if threshold is None else ():
                if reason := outside_unit_range(own[~np.isnan(own)]):
                    if not _only_ranks(options):
                        raise InputError(
                            f"In {quoted(side.probabilities[name].name)}, {reason}. Pass "
                            f"{keyword('threshold')}."
                        )
                    # These labels only choose the errors to show, and margins change sign at 0.
                    cut = 0.0
            return _where({name: reaches(own, cut) for name, own in scores.items()})
    if side.indicators:
        return _where({name: _ticks(column) for name, column in side.indicators.items()})
    column = side.columns["truth"] if isinstance(side, Gold) else answer_column(side)
    if (vectors := vectors_in(column, sure=in_vectors)) is not None:
        names = options[CLASSES] or range(vectors.shape[1])
        if len(names) != vectors.shape[1] or not np.isin(vectors, (0, 1)).all():
            raise InputError(
                f"{quoted(column.name)} holds {vectors.shape[1]} numbers to a row. Give a 0 or 1 "
                "for each class, or a list of labels, or a column of probabilities for each class."
            )
        return _where(dict(zip(map(label_name, names), vectors.T == 1, strict=True)))
    rows, values = column.lists(separators=SEPARATORS)
    labels = values.labels()
    check_class_count(len(labels.names), column.name)
    given = labels.codes >= 0
    return rows[given], labels.codes[given], list(labels.names)


def _where(ticks: Mapping[str, Bools]) -> tuple[Ints, Ints, list[str]]:
    codes, rows = np.nonzero(np.stack(list(ticks.values())))
    return rows, codes, [label_name(name) for name in ticks]


def _ticks(column: Column) -> Bools:
    labels, book = column.labels(), ClassBook(["0", "1"])
    codes = (
        labels.recoded(book.codes(labels.names[:3], column.name)) if len(labels.names) < 4 else None
    )
    if codes is None or len(book.names) > 2:
        raise InputError(
            f"{quoted(column.name)} holds {listed(labels.names)}, and an indicator holds only 0 "
            f"and 1. Pass probabilities with {keyword('probabilities')}."
        )
    return np.asarray(codes == 1)


def indicators(gold: Gold, options: Options) -> tuple[dict[str, Bools], bool]:
    in_vectors = vectors_in(gold.columns["truth"], sure=False) is not None
    rows, codes, names = _marks(gold, options, in_vectors=in_vectors)
    ticks = np.zeros((len(names), len(gold)), dtype=bool)
    ticks[codes, rows] = True
    return dict(zip(names, ticks, strict=True)), in_vectors


def doubts(problem: Multilabel, inputs: Inputs) -> Iterator[Finding]:
    for system, rows in problem.systems.items():
        yield from reversed_labels(system, rows.truth, rows.predicted)


def recognises(inputs: Inputs) -> bool:
    truth = inputs.gold.columns.get("truth")
    return bool(inputs.gold.indicators) or (truth is not None and truth.kind == "list")


MULTILABEL = Task(
    name="multilabel",
    catalogue=CATALOGUE,
    prepare=prepare,
    recognises=recognises,
    options=(CLASSES, THRESHOLD, NA),
    checks=(lists_are_sets, whole_rows_for_own_metrics),
    doubts=doubts,
    cells="sets",
    learning=Learning(indicators=indicators),
    roles=(replace(TRUTH, may_be_empty=True), replace(PREDICTION, may_be_empty=True)),
    streaming=Streaming(),
    tally=LabelSets,
)
