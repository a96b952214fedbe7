"""Humans and systems on equal terms: one row for each rating that the other raters can judge.

A row's gold is the consensus of the item's other raters. The human's answer is the rating, and a
system's is its prediction for the item. An item's rows are one group and share its weight.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Gold, Inputs, Predictions
from goldbench.core.labels import Labels
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.io.columns.convert import as_column
from goldbench.scoring.setup import Setup, set_up
from goldbench.studies.raters import matching
from goldbench.studies.raters.consensus import majority_of_others, mean_of_others
from goldbench.studies.raters.ratings import Ratings
from goldbench.tasks.registry import task_named

RATINGS_UNKNOWN = FindingType(
    "ratings-unknown", "warning", "Some ratings are none of the gold's classes."
)
RATERS_UNSCORED = FindingType(
    "raters-unscored",
    "info",
    "Rated items have no prediction, and are left out of the comparison with humans.",
    "If they were removed because the raters disagreed, that flatters the humans.",
)
RATERS_TIED = FindingType(
    "raters-tied", "info", "The other raters give no verdict on some ratings, which were left out."
)
RATERS_NO_LABELS = FindingType(
    "raters-no-labels",
    "warning",
    "A system gives no labels, so it is not compared with humans.",
    f"Pass {keyword('threshold')}.",
)

HUMAN = "human"


@dataclass(frozen=True, eq=False)
class LeaveOneRaterOut:
    """Humans and systems ready to score against the other raters' consensus, a row per rating."""

    inputs: Inputs
    original: Setup
    item: Ints
    rater: Labels
    findings: list[Finding]


def held_out(inputs: Inputs, ratings: Ratings, options: Options) -> LeaveOneRaterOut:
    """Builds the leave-one-rater-out data on which humans and systems are scored alike.

    `ratings` has one for each rater and item, and `options` names the task.
    """
    measured = matching.is_measured(task_named(str(options.task)))
    items = matching.items_of(inputs.gold.columns.get("id"), len(inputs.gold), ratings)
    setup = set_up(_with_gold_filled(inputs, ratings, items, measured=measured), options)
    items = items if setup.kept is None else items[setup.kept]
    findings: list[Finding] = []
    if measured:
        numbers = ratings.numbers()
        own, others = numbers[ratings.rating.codes], mean_of_others(ratings, numbers)
        judged = ~np.isnan(others)
    else:
        ratings = _in_classes(ratings, setup, findings)
        leaders = majority_of_others(ratings)
        own, judged = matching.texts(ratings.rating), leaders >= 0
        others = matching.texts(Labels(leaders, ratings.rating.names))
    rating, row = _joined(np.where(judged, ratings.item.codes, -1), items)
    if not len(row):
        raise InputError(
            f"No scored item has ratings in {ratings.label} that the other raters can judge. "
            "Give at least two ratings for some of them."
        )
    findings += _left_out(ratings, items, judged)
    item, gold = items[row], setup.problem.items.take(row).columns
    weight = gold["weight"].numbers() if "weight" in gold else 1.0
    columns = {
        **{role: column for role, column in gold.items() if role != "id"},
        "truth": as_column(others[rating], "consensus"),
        "weight": as_column(weight / np.bincount(item)[item], "weight"),
        "group": gold.get("group") or as_column(item, "item"),
    }
    answers = {HUMAN: own[rating], **_answers(setup, row, findings)}
    systems = (Predictions(name, {"prediction": as_column(v, name)}) for name, v in answers.items())
    stacked = Inputs(Gold(columns), tuple(systems))
    return LeaveOneRaterOut(stacked, setup, item, ratings.rater.take(rating), findings)


def _with_gold_filled(inputs: Inputs, ratings: Ratings, items: Ints, *, measured: bool) -> Inputs:
    """The inputs with missing gold filled in from the ratings.

    A consensus gold is missing where raters tie. Leaving those items out would flatter them.
    """
    truth = inputs.gold.columns["truth"]
    if (missing := truth.missing(numeric=measured)) is None:
        return inputs
    stand_in = matching.consensus_of(ratings, items, measured=measured, settle=True)
    known = truth.take(np.where(missing, -1, np.arange(len(truth))))
    filled = np.where(
        missing, stand_in, known.numbers() if measured else matching.texts(known.labels())
    )
    column = as_column(filled, truth.name)
    if (still := column.missing()) is not None:
        # Rows without gold or rating take no part, and any value keeps them in their places.
        column = column.take(np.where(still, still.argmin(), np.arange(len(still))))
    columns = {**inputs.gold.columns, "truth": column}
    return replace(inputs, gold=replace(inputs.gold, columns=columns))


def _in_classes(ratings: Ratings, setup: Setup, findings: list[Finding]) -> Ratings:
    problem = setup.problem
    spelled = matching.spelled_as(ratings, problem.classes)
    if any(finding.code == "one-against-rest" for finding in problem.findings):
        spelled = {name: known or problem.classes[0] for name, known in spelled.items()}
    if unknown := [name for name, known in spelled.items() if known is None]:
        message = (
            f"{ratings.label} has the ratings {listed(unknown)}, which are none of the classes "
            f"{listed(problem.classes)}."
        )
        remedy = "Spell the ratings as the classes are spelled."
        if len(unknown) == len(spelled):
            raise InputError(f"{message} {remedy}")
        findings.append(RATINGS_UNKNOWN(message, remedy, {"labels": unknown}))
    names = [known or name for name, known in spelled.items()]
    code = {name: position for position, name in enumerate(dict.fromkeys(names))}
    recoded = ratings.rating.recoded([code[name] for name in names])
    return replace(ratings, rating=Labels(recoded, tuple(code)))


def _joined(of_ratings: Ints, of_rows: Ints) -> tuple[Ints, Ints]:
    """Every rating with every row of the same item. Repeated folds give an item several rows."""
    order = np.argsort(of_rows, kind="stable")
    first = np.searchsorted(of_rows[order], of_ratings)
    count = (np.searchsorted(of_rows[order], of_ratings, "right") - first) * (of_ratings >= 0)
    rating = np.repeat(np.arange(len(of_ratings)), count)
    nth = np.arange(len(rating)) - (np.cumsum(count) - count)[rating]
    return rating, order[first[rating] + nth]


def _left_out(ratings: Ratings, items: Ints, judged: Any) -> list[Finding]:
    scored = np.isin(ratings.item.codes, items)
    findings = []
    if len(unscored := np.unique(ratings.item.codes[~scored])):
        names = [ratings.item.names[item] for item in unscored.tolist()]
        message = (
            f"{ratings.label} has {counted(len(names), 'item')} with no prediction, left out of "
            f"the comparison with humans: {listed(names, 3)}."
        )
        findings.append(RATERS_UNSCORED(message, evidence={"items": len(names)}))
    if count := int((scored & ~judged).sum()):
        message = (
            f"On {count:,} of {counted(int(scored.sum()), 'rating')} the other raters tie or there "
            "are none; those were left out for humans and systems alike."
        )
        findings.append(RATERS_TIED(message, evidence={"ratings": count}))
    return findings


def _answers(setup: Setup, rows: Ints, findings: list[Finding]) -> dict[str, Any]:
    """Each system's answers as they were scored, with any threshold applied."""
    answers = {}
    for system in setup.cleaned.inputs.systems:
        described = setup.problem.describe(setup.problem.systems[system.system], rows)
        if "prediction" not in described:
            message = f"{quoted(system.system)} gives no labels, so it is not compared with humans."
            findings.append(RATERS_NO_LABELS(message))
            continue
        given, own = system.columns.get("prediction"), described["prediction"]
        if given is not None and (missing := given.missing()) is not None:
            own = np.where(missing[rows], np.array(None), np.array(own, dtype=object)).tolist()
        answers[system.system] = own
    return answers
