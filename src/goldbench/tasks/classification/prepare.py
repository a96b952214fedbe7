"""Turns gold and prediction columns into checked rows for classification."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Inputs, Predictions
from goldbench.core.labels import label_name
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.io.names import is_usual
from goldbench.tasks.base import weights_of
from goldbench.tasks.classes import (
    ClassBook,
    check_class_count,
    stated_positive,
    usual_positive,
)
from goldbench.tasks.classification import scores
from goldbench.tasks.classification.decisions import decide
from goldbench.tasks.classification.options import FAVOURABLE, PREVALENCE
from goldbench.tasks.classification.problem import Classification
from goldbench.tasks.classification.rows import (
    CLASS_SCORES,
    PROBABILITIES,
    SCORES,
    Classified,
)
from goldbench.tasks.direction import SURE, share_above
from goldbench.tasks.options import CLASSES, NOMINAL, POSITIVE
from goldbench.tasks.protected import NEEDS_ALL_ROWS, Protected

PROBABILITIES_AS_LABELS = FindingType(
    "probabilities-as-labels",
    "warning",
    "The column of labels holds probabilities, and was read as scores.",
)
LABELS_DISJOINT = FindingType(
    "labels-disjoint",
    "warning",
    "A system's labels have nothing in common with the gold's.",
    "Give both the same names for the classes, or check the columns. For numbers, pass "
    f"{keyword('task', 'regression')}; for cluster numbers, {keyword('task', 'clustering')}.",
)

_MOST_NUMBERED_CLASSES = 5


@dataclass(frozen=True)
class _Answers:
    """A system's columns with their classes coded."""

    system: str
    predicted: Ints | None
    score: Column | None
    probabilities: dict[int, Column]
    threshold: Column | None


def prepare(inputs: Inputs, options: Options) -> Classification:
    """Checks and codes the gold's classes and each system's predicted labels and scores."""
    if options[NOMINAL] is not None:
        raise InputError(
            f"{keyword('nominal')} is the coverage that sets of labels claim, and these answers "
            f"are no sets. Give a list of labels for each row or, for intervals of numbers, pass "
            f"{keyword('task', 'regression')}."
        )
    column = inputs.gold.columns["truth"]
    gold = column.labels()
    check_class_count(len(gold.names), column.name)
    stated = options[CLASSES]
    book = ClassBook(_first_classes(gold.names, stated))
    gold_codes = book.codes(gold.names, "The gold")
    if stated is not None and len(book.names) > len(stated):
        raise InputError(
            f"The gold has {listed(book.names[len(stated) :])}, which "
            f"{keyword('classes')} does not list. List every class, in order."
        )
    real = set(range(len(book.names)))
    named = "prediction" not in inputs.schema.guessed
    answers = [
        _coded(system, book, set(gold_codes), labels_named=named) for system in inputs.systems
    ]
    positive = _positive(book, gold_codes, answers, options)
    if len(book.names) == 1:
        book.add(f"not {book.names[0]}")
    protected = Protected.of(inputs.gold, options.bins)
    favourable = _favourable(book, positive, protected, options)
    positive = favourable if positive is None else positive
    if protected and positive is None:
        raise InputError(
            f"{keyword('protected')} compares how often each group gets one of the classes "
            f"{listed(book.names)}. Name that class with {keyword('positive')} or "
            f"{keyword('favourable')}."
        )
    base = Classified(
        protected=protected.codes if protected else None,
        protected_names=protected.names if protected else (),
        favourable=favourable,
        truth=gold.recoded(gold_codes),
        weights=weights_of(inputs.gold),
        classes=tuple(book.names),
        two_classes=len(real.union(*(one.probabilities for one in answers))) <= 2,
        positive=positive,
        prevalence=options[PREVALENCE],
    )
    systems = {one.system: _with_scores(base, one, set(gold_codes), book) for one in answers}
    return decide(
        Classification(
            systems=systems,
            items=inputs.gold,
            defaults=(),
            classes=base.classes,
            positive=None if positive is None else base.classes[positive],
            findings=book.findings,
            protected=protected,
            baseline=inputs.blind,
            needs_all_rows=_hindrance(options, protected),
        ),
        options,
        inputs,
    )


def _favourable(
    book: ClassBook, positive: int | None, protected: Protected | None, options: Options
) -> int | None:
    """The code of the class that the user named as the favourable outcome."""
    if (named := options[FAVOURABLE]) is None:
        return None
    if protected is None:
        raise InputError(
            f"{keyword('favourable')} is the outcome by which groups are compared, and there are "
            f"none. Name them with {keyword('protected')}."
        )
    if (code := book.find(named)) is None:
        raise InputError(
            f"The favourable outcome {quoted(named)} is none of the classes {listed(book.names)}. "
            "Give it as the data spells it."
        )
    if len(book.names) > 2 and positive not in (None, code):
        raise InputError(
            f"Of more than two classes, {keyword('favourable')} and {keyword('positive')} must "
            "name the same one. Pass one of them."
        )
    return code


def _hindrance(options: Options, protected: Protected | None) -> str | None:
    if protected:
        return NEEDS_ALL_ROWS
    # Which answer is the wrong one depends on how many classes there are.
    if options.missing == "wrong" and options[CLASSES] is None:
        return (
            f"In parts, {keyword('missing', 'wrong')} needs every class to be known. List them "
            f"with {keyword('classes')}, or score the rows in memory."
        )
    return None


def _first_classes(gold: tuple[str, ...], stated: list[Any] | None) -> list[str]:
    if stated is None:
        return list(gold)
    names = [label_name(name) for name in stated]
    if len(set(names)) < len(names):
        raise InputError(
            f"{keyword('classes')} names a class twice: {listed(names)}. List each once."
        )
    return names


def _coded(system: Predictions, book: ClassBook, gold: set[int], *, labels_named: bool) -> _Answers:
    labels, score = system.columns.get("prediction"), system.columns.get("score")
    if labels is not None and _are_scores(labels, len(gold)):
        book.findings.append(_scores_as_labels(labels, system, named=labels_named))
        labels, score = None, score or (None if system.probabilities else labels)
    codes = book.codes([label_name(name) for name in system.probabilities], system.system)
    if len(set(codes)) < len(codes):
        raise InputError(
            f"{system.system} has two probability columns for one class among "
            f"{listed(list(system.probabilities))}. Keep one for each class."
        )
    predicted = None
    if labels is not None:
        named = labels.labels()
        check_class_count(len(named.names), labels.name)
        predicted_codes = book.codes(named.names, system.system)
        predicted = named.recoded(predicted_codes)
        if predicted_codes and gold.isdisjoint(predicted_codes):
            book.findings.append(_nothing_in_common(system.system, named.names, book, gold))
    probabilities = dict(zip(codes, system.probabilities.values(), strict=True))
    return _Answers(system.system, predicted, score, probabilities, system.columns.get("threshold"))


def _are_scores(column: Column, gold_classes: int) -> bool:
    """Whether predictions are really scores: beside two classes, fractions of many sizes are."""
    if column.kind != "real" or gold_classes > 2 or column.missing(numeric=True) is not None:
        return False
    values = column.numbers()
    fewest = 2 if scores.outside_unit_range(values) is None else _MOST_NUMBERED_CLASSES
    return len(np.unique(values[:1000])) > fewest


def _scores_as_labels(labels: Column, system: Predictions, *, named: bool) -> Finding:
    spare = "score" in system.columns or bool(system.probabilities)
    numbers = "fractions" if scores.outside_unit_range(labels.numbers()) else "numbers from 0 to 1"
    return PROBABILITIES_AS_LABELS(
        f"{quoted(labels.name)} holds {numbers}, not labels, so it was "
        f"{'left out' if spare else 'taken as a score'}.",
        f"Pass {keyword('score', labels.name)} to confirm it, or name probabilities with "
        f"{keyword('probabilities')}.",
        severity="warning" if named or spare or is_usual(labels.name) else "info",
    )


def _nothing_in_common(
    system: str, predicted: tuple[str, ...], book: ClassBook, gold: set[int]
) -> Finding:
    return LABELS_DISJOINT.doubt(
        f"{system} predicts {listed(predicted)} and the gold holds "
        f"{listed([book.names[code] for code in sorted(gold)])}: they have no label in common, "
        "so every row counts as wrong.",
        note=f"{system} and the gold have no label in common",
        system=system,
    )


def _positive(
    book: ClassBook, gold: list[int], answers: list[_Answers], options: Options
) -> int | None:
    lone = {code for one in answers if len(one.probabilities) == 1 for code in one.probabilities}
    if len(gold) > 1 and (strangers := lone - set(gold)):
        raise InputError(
            f"There is a probability for {quoted(book.names[strangers.pop()])}, which is none of "
            f"the gold's classes {listed([book.names[code] for code in gold])}. Name the column "
            f"after its class, or pass it with {keyword('score')} and {keyword('positive')}."
        )
    if options[POSITIVE] is not None:
        return stated_positive(book, options[POSITIVE], len(gold))
    if len(lone) == 1:
        return lone.pop()
    known = {*gold, *(code for one in answers for code in one.probabilities)}
    candidates = book.names if len(known) < 2 else [book.names[code] for code in known]
    positive = usual_positive(book, list(candidates))
    if positive is None and len(known) == 2 and len(upper := set(map(_cut_above, answers))) == 1:
        positive = upper.pop()
    if positive is None and (lone or any(one.score is not None for one in answers)):
        raise InputError(
            f"The classes are {listed(book.names)}, and nothing says which one high scores stand "
            f"for. Name it with {keyword('positive')}."
        )
    return positive


def _cut_above(one: _Answers) -> int | None:
    """The class that a system predicts for its high scores, if its labels are a cut of them."""
    if one.score is None or one.predicted is None or len(codes := np.unique(one.predicted)) != 2:
        return None
    share, z = share_above(*(one.score.numbers()[one.predicted == code] for code in codes))
    return int(codes[int(share == 0)]) if share in (0, 1) and abs(z) > SURE else None


def _with_scores(base: Classified, one: _Answers, gold: set[int], book: ClassBook) -> Classified:
    score: Floats | None = None if one.score is None else one.score.numbers()
    matrix, unmet = None, {}
    if reason := scores.lacking(one.probabilities, book.names, gold):
        labelled = one.predicted is not None
        book.findings.append(scores.left_out(one.system, reason, labelled=labelled))
        unmet = dict.fromkeys((CLASS_SCORES, PROBABILITIES), reason)
    elif len(one.probabilities) > 1:
        matrix = scores.score_matrix(one.probabilities, book.names)
        first = next(iter(one.probabilities.values()))
        if outside := scores.outside_unit_range(matrix):
            unmet[PROBABILITIES] = outside
            book.findings.append(scores.not_probabilities(one.system, outside))
        elif finding := scores.bad_sums(matrix, first, one.system):
            book.findings.append(finding)
            unmet[PROBABILITIES] = "the probabilities do not sum to 1"
        if score is None and base.positive is not None:
            score = matrix[:, base.positive]
            if outside and len(one.probabilities) == 2:
                # Of two logits, only the difference means anything.
                score = 2 * score - matrix.sum(axis=1)
    else:
        unmet[CLASS_SCORES] = "there is no probability for each class"
        if score is None and one.probabilities:
            ((code, column),) = one.probabilities.items()
            score = _for_positive(column.numbers(), code, base, gold)
        if score is None:
            unmet[PROBABILITIES] = "there are no probabilities"
        elif outside := scores.outside_unit_range(score):
            unmet[PROBABILITIES] = outside
    if score is None:
        unmet[SCORES] = "there is no score for a positive class"
    validated = None if one.threshold is None else one.threshold.numbers()
    return replace(
        base,
        predicted=one.predicted,
        score=score,
        class_scores=matrix,
        unmet=unmet,
        validated=validated,
    )


def _for_positive(probability: Floats, code: int, base: Classified, gold: set[int]) -> Floats:
    if code == base.positive:
        return probability
    assert base.positive is not None
    if len(gold | {code, base.positive}) > 2 or scores.outside_unit_range(probability):
        raise InputError(
            f"The only probability is for {quoted(base.classes[code])}, and the positive class "
            f"is {quoted(base.classes[base.positive])}. Give that class's probability."
        )
    return 1 - probability
