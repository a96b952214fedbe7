"""From columns of grades to numbers for each item."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.errors import InputError, keyword, listed, quoted, suggestion
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Inputs, Predictions, refuse
from goldbench.core.labels import label_key, label_name
from goldbench.core.metric import HIGH, LOW
from goldbench.core.options import Options
from goldbench.core.result import Best, Finding
from goldbench.io.names import folded
from goldbench.tasks.base import weights_of
from goldbench.tasks.graded.coverage import applying, is_partial, partial_findings, reported
from goldbench.tasks.graded.outcomes import (
    OUTCOME_NOT_COMPARED,
    Outcome,
    grades_of,
    has_words,
    outcome_of,
)
from goldbench.tasks.graded.problem import UNCORRECTED, Graded
from goldbench.tasks.graded.roles import (
    GRADES,
    HUMAN,
    MAXIMIZE,
    MINIMIZE,
    TASK,
    held,
    key_of,
)
from goldbench.tasks.graded.rows import Grades
from goldbench.tasks.options import POSITIVE
from goldbench.tasks.problem import Sampling

DIRECTION_UNKNOWN = FindingType(
    "direction-unknown", "warning", "An outcome may be better when lower, so no system wins on it."
)

_IN_MEMORY = (
    "Human labels, several samples of an item, and suites of tasks need all the rows at once. "
    "Score them in memory."
)


def prepare(inputs: Inputs, options: Options) -> Graded:
    """Turns each system's columns of grades, and any human labels, into numbers for each item."""
    answers = [one.repeats.answers if one.repeats else one for one in inputs.systems]
    columns, stated = _shared(answers)
    positive = options[POSITIVE]
    worded = _with_positive(columns, positive)
    outcomes, values, humans, labels = [], [], {}, {}
    for at, (name, own) in enumerate(columns.items()):
        passes = positive if name in worded else None
        grades = [grades_of(column, passes) for column in own]
        outcome = outcome_of(name, stated.get(folded(name)), grades)
        outcomes.append(replace(outcome, partial=is_partial(answers, name)))
        grades = [_failed(*pair, outcome) for pair in zip(own, grades, strict=True)]
        if outcomes[at].partial:
            pairs = zip(answers, grades, strict=True)
            grades = [np.where(applying(one, name), its, np.nan) for one, its in pairs]
        values.append(grades)
        if any(key_of(HUMAN, name) in one.columns for one in answers):
            labels[at] = [_labels(one, name, passes) for one in answers]
            humans[at] = _as_people_grade(outcome, labels[at])
    passing = next(
        (at for at, o in enumerate(outcomes) if o.binary and o.best == HIGH and not o.partial), None
    )
    gold = inputs.gold
    strata = [column.labels().codes.astype(np.intp) + 1 for column in gold.by.values()]
    shared: dict[str, Any] = {
        "weights": weights_of(gold),
        "passing": passing,
        "strata": np.array(strata).T if strata else None,
    }
    systems = {
        one.system: _by_item(
            one, [own[place] for own in values], {at: own[place] for at, own in labels.items()}
        )
        for place, one in enumerate(inputs.systems)
    }
    patchy, findings = any(one.partial for one in outcomes), list[Finding]()
    if patchy:
        systems, findings = _with_coverage(systems, inputs.systems, outcomes)
    if uncorrectable := [outcomes[at].name for at in humans if outcomes[at].partial]:
        raise InputError(
            f"{keyword('human')} corrects an outcome that every item has, and some lack "
            f"{listed(uncorrectable)}. Give a table of the items that have it."
        )
    if humans and len(systems) > 1:
        total = sum(rows.values for rows in systems.values())
        rest = {name: (total - one.values) / (len(systems) - 1) for name, one in systems.items()}
        systems = {name: replace(rows, others=rest[name]) for name, rows in systems.items()}
    defaults = [*columns, *(UNCORRECTED.format(outcomes[at].name) for at in humans)]
    if TASK in gold.by and 0 not in humans:
        defaults.insert(1, f"{outcomes[0].name}_by_{TASK}")
    sampled = any(one.repeats for one in inputs.systems)
    described = (humans.get(at, one) for at, one in enumerate(outcomes))
    return Graded(
        systems={name: replace(rows, **shared) for name, rows in systems.items()},
        items=gold,
        defaults=defaults,
        unit="item",
        sampling=Sampling(stratified_by=TASK if TASK in gold.by else None),
        positive=None if positive is None else label_name(positive),
        findings=[*_undirected(outcomes), *_unshared(answers, columns), *findings],
        about={"outcomes": {one.name: "share" if one.is_share else "number" for one in described}},
        outcomes=outcomes,
        humans=humans,
        needs_all_rows=_IN_MEMORY if humans or patchy or TASK in gold.by or sampled else None,
        deciding=_deciding(outcomes, passing, options),
    )


def _by_item(system: Predictions, grades: Sequence[Floats], labels: Mapping[int, Floats]) -> Grades:
    """Averages the grades of each item's samples. Items weigh the same, however many each has."""
    repeats, count = system.repeats, len(next(iter(system.columns.values())))

    def means(columns: Iterable[Floats]) -> Floats:
        if repeats is not None:
            sums = partial(np.bincount, repeats.item, minlength=count)
            columns = (ratio(sums(np.nan_to_num(own)), sums(~np.isnan(own))) for own in columns)
        return np.array(list(columns)).T

    tries = None if repeats is None else np.bincount(repeats.item, minlength=count).astype(float)
    rows = Grades(values=means(grades), tries=tries)
    if not labels:
        return rows
    human = [labels.get(at, np.full(len(own), np.nan)) for at, own in enumerate(grades)]
    judged = (np.where(np.isnan(own), np.nan, one) for own, one in zip(human, grades, strict=True))
    return replace(rows, human=means(human), judged=means(judged))


def _with_coverage(
    systems: Mapping[str, Grades], answers: Sequence[Predictions], outcomes: Sequence[Outcome]
) -> tuple[dict[str, Grades], list[Finding]]:
    """The grades with a mask of those that count in place of their NaN, and what to say of it."""
    tasks = np.array([reported(answers, one.name) for one in outcomes]).T
    covered = {name: tasks & ~np.isnan(rows.values) for name, rows in systems.items()}
    findings: list[Finding] = []
    for at, outcome in enumerate(outcomes):
        graded = {name: own[:, at] for name, own in covered.items()}
        findings += partial_findings(outcome.name, tasks[:, at], graded)
    masked = {
        name: replace(rows, values=np.where(covered[name], rows.values, 0), covered=covered[name])
        for name, rows in systems.items()
    }
    return masked, findings


def _labels(system: Predictions, outcome: str, positive: object) -> Floats:
    if (column := system.columns.get(key_of(HUMAN, outcome))) is None:
        return np.full(len(next(iter(system.columns.values()))), np.nan)
    return grades_of(column, positive if has_words(column) else None)


def _as_people_grade(judge: Outcome, labels: Sequence[Floats]) -> Outcome:
    """The outcome on the scale of the human labels.

    A few labels do not show how far their scale goes, unless they are pass or fail.
    """
    own = outcome_of(judge.name, judge.best, labels)
    ends = min(own.range[0], judge.range[0]), max(own.range[1], judge.range[1])
    return own if own.binary else replace(own, range=ends)


def _unshared(systems: Sequence[Predictions], shared: Collection[str]) -> Iterator[Finding]:
    every = {name: None for one in systems for _, name, _ in held(one.columns, *GRADES)}
    if left := [name for name in every if folded(name) not in map(folded, shared)]:
        message = f"Not every system is graded on {listed(left)}, so that is not compared."
        yield OUTCOME_NOT_COMPARED(message, evidence={"outcomes": left})


def _shared(systems: Sequence[Predictions]) -> tuple[dict[str, list[Column]], dict[str, Best]]:
    """Each system's column for the outcomes that all have, and the directions that any states.

    The last system has the last word, since in a gate it is the new one.
    """
    each = [list(held(one.columns, *GRADES)) for one in systems]
    ways: dict[object, Best] = {MINIMIZE: LOW, MAXIMIZE: HIGH}
    stated = {folded(name): ways[role] for own in each for role, name, _ in own if role in ways}
    by_name = [{folded(name): column for _, name, column in own} for own in each]
    columns = {
        name: [own[folded(name)] for own in by_name]
        for _, name, _ in each[-1]
        if all(folded(name) in own for own in by_name)
    }
    if not columns:
        has = (
            f"{quoted(one.system)} has {listed([name for _, name, _ in own]) or 'none'}"
            for one, own in zip(systems, each, strict=True)
        )
        raise InputError(
            f"No outcome is graded for every system: {', '.join(has)}. Name one with "
            f"{keyword('outcome')}."
        )
    return columns, stated


def _with_positive(columns: Mapping[str, Sequence[Column]], positive: object) -> list[str]:
    """The outcomes that `positive` is about: those in words that have it, or else the first."""
    if positive is None:
        return []
    worded = [name for name, own in columns.items() if any(map(has_words, own))] or [*columns][:1]
    seen = {name: {n for one in columns[name] for n in one.labels().names} for name in worded}
    key = label_key(positive).casefold()
    if found := [n for n, own in seen.items() if key in (label_key(one).casefold() for one in own)]:
        return found
    names = sorted(set().union(*seen.values()))
    raise InputError(
        f"No grade is {quoted(positive)}: they are {listed(names)}."
        f"{suggestion(str(positive), names)} Check {keyword('positive')}."
    )


def _failed(column: Column, grades: Floats, outcome: Outcome) -> Floats:
    """Fills the missing grades that are left with the worst grade, so that they count as wrong."""
    if not (gaps := np.isnan(grades)).any():
        return grades
    if not outcome.is_share or outcome.best == "neither":
        remedy = (
            "Only pass or fail, or a score from 0 to 1 that is no cost, has a worst value to count "
            "as wrong. Fill the gaps, leave this outcome out, or pass "
            f"{keyword('missing', 'drop')}."
        )
        refuse(column, gaps, "has no grade", remedy)
    return np.where(gaps, float(outcome.best == LOW), grades)


def _deciding(outcomes: Sequence[Outcome], passing: int | None, options: Options) -> int:
    names, first = [folded(one.name) for one in outcomes], next(iter(options.metrics), None)
    if not isinstance(first, str):
        return 0
    return names.index(folded(first)) if folded(first) in names else (passing or 0) * ("@" in first)


def _undirected(outcomes: Sequence[Outcome]) -> Iterator[Finding]:
    for name in (one.name for one in outcomes if one.best == "neither"):
        yield DIRECTION_UNKNOWN(
            f"{quoted(name)} sounds like something of which less is better, and no direction was "
            "given, so no system wins on it.",
            f"Pass {keyword('minimize', name)}, or {keyword('maximize', name)} if more is better.",
            {"outcome": name},
        )
