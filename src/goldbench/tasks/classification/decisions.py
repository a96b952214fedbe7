"""Settles each system's predicted labels, what they cost, and which metrics to show."""

from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Bools, Ints, reaches
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs
from goldbench.core.labels import natural_order
from goldbench.core.options import Options
from goldbench.core.schema import Schema
from goldbench.tasks.classification import best_threshold, scores
from goldbench.tasks.classification.costs import best_constant, read_prices, two_classes
from goldbench.tasks.classification.fairness import default_gaps
from goldbench.tasks.classification.options import BEST_THRESHOLD, COST, PREVALENCE
from goldbench.tasks.classification.ordinal_metrics import ORDERED_LABELS
from goldbench.tasks.classification.problem import Classification
from goldbench.tasks.classification.rows import (
    CLASS_SCORES,
    COSTS,
    LABELS,
    PROBABILITIES,
    SCORES,
    Classified,
)
from goldbench.tasks.options import CLASSES, THRESHOLD, thresholds_of

ONE_AGAINST_REST = FindingType(
    "one-against-rest", "info", "The score is for one class, so all the others count as one."
)

_BINARY = {
    SCORES: "roc_auc average_precision",
    LABELS: "accuracy f1 precision recall specificity balanced_accuracy mcc kappa",
    PROBABILITIES: "log_loss brier",
}
_MULTICLASS = {
    LABELS: "accuracy f1_macro balanced_accuracy precision_macro recall_macro f1_weighted mcc "
    "kappa precision recall f1",
    CLASS_SCORES: "roc_auc_ovr",
    PROBABILITIES: "log_loss brier",
}


def decide(problem: Classification, options: Options, inputs: Inputs) -> Classification:
    """Applies thresholds and costs to settle each system's labels, and picks default metrics."""
    blind = inputs.blind
    cutting = options[THRESHOLD] is not None or options[BEST_THRESHOLD] is not None
    _check_cut(problem, options)
    systems = problem.systems.values()
    if len(problem.classes) > 2 and any(
        rows.score is not None
        and (cutting or (rows.predicted is None and rows.lacks(CLASS_SCORES)))
        for rows in systems
    ):
        problem = _against_the_rest(problem)
    if cutting:
        kept = {name: replace(r, overruled=r.predicted) for name, r in problem.systems.items()}
        problem = replace(problem, systems=kept)
    first = next(iter(problem.systems.values()))
    if options[PREVALENCE] is not None and (first.positive is None or len(first.classes) > 2):
        raise InputError(
            f"{keyword('prevalence')} is the share of positives, so it needs "
            f"{two_classes(first)}, or leave it out."
        )
    lead = default_gaps(first) if problem.protected and not first.prevalence else []
    if (prices := read_prices(options[COST], problem.items, first)) is not None:
        problem, lead = replace(problem, prices=prices), [*lead, "expected_cost"]
    if (goal := options[BEST_THRESHOLD]) is not None:
        problem, aim = _cross_fitted(_levelled(problem, blind), goal, options.seed, inputs.schema)
        lead.insert(0, aim)
    ordered = options[CLASSES] is not None or all(
        natural_order(name)[0] == 0 for name in problem.classes
    )
    given = thresholds_of(options, problem.systems)
    cuts = {name: _cut(rows, given[name]) for name, rows in problem.systems.items()}
    decided = {name: _labelled(rows, cuts[name]) for name, rows in problem.systems.items()}
    used = {name: cut for name, cut in cuts.items() if cut is not None and name != blind}
    if isinstance(options[THRESHOLD], dict):
        problem = replace(problem, about={"thresholds": used})
    elif used:
        problem = replace(problem, about={"threshold": next(iter(used.values()))})
    if first.prevalence is not None:
        problem = replace(problem, about={**problem.about, "prevalence": first.prevalence})
    if blind in decided:
        decided[blind] = _shrewd(decided[blind], problem)
    decided = {name: _priced(rows, problem, ordered=ordered) for name, rows in decided.items()}
    problem = replace(problem, systems=decided)
    if ordered and options[CLASSES] is None:
        problem = _in_numeric_order(problem)
    if options.metrics:
        return problem
    return replace(problem, defaults=list(dict.fromkeys([*lead, *_defaults(problem)])))


def _check_cut(problem: Classification, options: Options) -> None:
    if options[THRESHOLD] is not None and options[BEST_THRESHOLD] is not None:
        raise InputError(
            f"{keyword('threshold')} and {keyword('best_threshold')} contradict each other. Pass "
            "one."
        )
    given = thresholds_of(options, problem.systems)
    for name, rows in problem.systems.items():
        cutting = given[name] is not None or options[BEST_THRESHOLD] is not None
        if cutting and rows.score is None:
            raise InputError(
                f"A threshold cuts a score for the positive class, and {quoted(name)} has none. "
                f"Pass {keyword('score')} and {keyword('positive')}, or leave the threshold out."
            )


def _against_the_rest(problem: Classification) -> Classification:
    """Collapses the classes to one-vs-rest, since a score only tells its class from the rest."""
    classes = (f"not {problem.positive}", str(problem.positive))

    def collapsed(rows: Classified) -> Classified:
        predicted = rows.predicted
        if predicted is None and rows.class_scores is not None:
            predicted = scores.likeliest(rows.class_scores)
        if predicted is not None:
            predicted = np.where(predicted < 0, -1, predicted == rows.positive)
        return replace(
            rows,
            truth=rows.is_positive.astype(np.int8),
            predicted=predicted,
            class_scores=None,
            classes=classes,
            positive=1,
            favourable=None if rows.favourable is None else 1,
            two_classes=True,
            unmet={**rows.unmet, CLASS_SCORES: "the other classes were merged into one"},
        )

    message = f"The score is for {quoted(problem.positive)}, so all other classes count as one."
    return replace(
        problem,
        systems={name: collapsed(rows) for name, rows in problem.systems.items()},
        classes=classes,
        findings=[*problem.findings, ONE_AGAINST_REST(message)],
    )


def _as_labels(called: Bools, rows: Classified) -> Ints:
    return (called if rows.positive == 1 else ~called).view(np.int8)


def _levelled(problem: Classification, blind: str | None) -> Classification:
    """Replaces the baseline's scores with their mean, before a threshold is tuned.

    Priors lean away from each fold's own rows, which a fitted threshold would pick up.
    """
    rows = problem.systems.get(blind or "")
    if blind is None or rows is None or rows.score is None:
        return problem
    level = replace(rows, score=np.full(len(rows), rows.score.mean()))
    return replace(problem, systems={**problem.systems, blind: level})


def _shrewd(rows: Classified, problem: Classification) -> Classified:
    """Makes the baseline predict the best constant class.

    With costs or another prevalence, the commonest class is not the constant to beat.
    """
    if problem.prices is not None:
        answer = rows.classes.index(best_constant(problem.prices, rows)[0])
    elif rows.prevalence is not None and rows.positive is not None:
        answer = rows.positive if rows.prevalence > 0.5 else 1 - rows.positive
    else:
        return rows
    return replace(rows, predicted=np.full(len(rows), answer))


def _cross_fitted(
    problem: Classification, goal: str, seed: int, schema: Schema
) -> tuple[Classification, str]:
    merit, aim = best_threshold.read_goal(goal, priced=problem.prices is not None)
    # Repeated cross-validation lists a row several times, and its copies must stay together.
    # Groups that were only inferred must change no value.
    group = None if "group" in schema.guessed else problem.items.columns.get("group")
    unit = group or problem.items.columns.get("id")
    units = None if unit is None else unit.keys().codes
    choices = {
        name: best_threshold.cross_fit(rows, merit, problem.prices, units, seed)
        for name, rows in problem.systems.items()
    }
    systems = {
        name: replace(rows, predicted=_as_labels(choices[name].called, rows))
        for name, rows in problem.systems.items()
    }
    return replace(problem, systems=systems, choices=choices), aim


def _cut(rows: Classified, given: float | None) -> float | None:
    """The threshold that turns this system's scores into labels, if one does."""
    if given is not None or rows.predicted is not None or rows.score is None:
        return given
    return 0.5 if len(rows.classes) == 2 and not rows.lacks(PROBABILITIES) else None


def _labelled(rows: Classified, threshold: float | None) -> Classified:
    if rows.score is not None and threshold is not None:
        return replace(rows, predicted=_as_labels(reaches(rows.score, threshold), rows))
    if rows.predicted is not None:
        if rows.two_classes and np.count_nonzero(rows.predicted < 0) and rows.truth.max() < 2:
            # Of two classes, the wrong answer is the other one.
            wrong = np.where(rows.predicted < 0, 1 - rows.truth, rows.predicted)
            return replace(rows, predicted=wrong)
        return rows
    if rows.class_scores is not None:
        return replace(rows, predicted=scores.likeliest(rows.class_scores))
    if rows.score is None:
        raise InputError(
            f"There is nothing to score. Pass {keyword('prediction')}, {keyword('score')} or "
            f"{keyword('probabilities')}."
        )
    reason = (
        f"{scores.outside_unit_range(rows.score)}; pass {keyword('threshold')} to get labels from "
        "them"
    )
    return replace(rows, unmet={**rows.unmet, LABELS: reason})


def _priced(rows: Classified, problem: Classification, *, ordered: bool) -> Classified:
    unmet, costs = dict(rows.unmet), None
    if rows.predicted is None:
        unmet[COSTS] = unmet[ORDERED_LABELS] = unmet[LABELS]
    elif problem.prices is None:
        unmet[COSTS] = "no costs are given"
    else:
        costs = problem.prices.incurred(rows.truth, rows.predicted)
    if not ordered:
        unmet[ORDERED_LABELS] = "the order of the classes is not given"
    return replace(rows, costs=costs, unmet=unmet)


def _in_numeric_order(problem: Classification) -> Classification:
    """Sorts numeric classes by value, since one that only a system predicts was coded last."""
    order = sorted(range(len(problem.classes)), key=lambda i: natural_order(problem.classes[i]))
    if order == sorted(order):
        return problem
    classes, code = tuple(problem.classes[i] for i in order), np.append(np.argsort(order), -1)
    prices = problem.prices
    if prices is not None and prices.matrix is not None:
        prices = replace(prices, matrix=prices.matrix[np.ix_(order, order)])

    def recoded(rows: Classified) -> Classified:
        return replace(
            rows,
            truth=code[rows.truth],
            predicted=None if rows.predicted is None else code[rows.predicted],
            overruled=None if rows.overruled is None else code[rows.overruled],
            class_scores=None if rows.class_scores is None else rows.class_scores[:, order],
            classes=classes,
            positive=None if rows.positive is None else int(code[rows.positive]),
            favourable=None if rows.favourable is None else int(code[rows.favourable]),
        )

    systems = {name: recoded(rows) for name, rows in problem.systems.items()}
    return replace(problem, systems=systems, classes=classes, prices=prices)


def _defaults(problem: Classification) -> list[str]:
    """The metrics that every system can supply."""
    rivals = [rows for name, rows in problem.systems.items() if name != problem.baseline]
    systems = rivals or list(problem.systems.values())
    menu = _MULTICLASS if problem.positive is None else _BINARY
    met = [need for need in menu if not any(rows.lacks(need) for rows in systems)]
    if systems[0].prevalence is not None and PROBABILITIES in met:
        met.remove(PROBABILITIES)
    if not met:
        raise InputError(
            "These systems have no metric in common: some give only labels, and others only "
            "scores outside 0 to 1. Give every system labels, or every system scores."
        )
    return [name for need in met for name in menu[need].split()]
