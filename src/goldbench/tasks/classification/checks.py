"""Checks that a score belongs to its labels, runs the right way, and that classes are classes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import (
    Column,
    Gold,
    Inputs,
    Predictions,
    cell,
    numbers_or_nan,
    sample_rows,
)
from goldbench.core.labels import label_key
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.io.align.agreement import differing
from goldbench.io.formats.grid import is_numeral
from goldbench.io.names import NAME_THE_COLUMNS
from goldbench.io.table import LONE_COLUMN
from goldbench.tasks.chance import likelier_gold
from goldbench.tasks.classification.problem import Classification
from goldbench.tasks.classification.rows import PROBABILITIES, RISKS, SCORES, Classified
from goldbench.tasks.direction import SCORES_REVERSED, SURE, share_above, share_if_reversed
from goldbench.tasks.guesses import GUESS_DROPPED, TASK_GUESSED
from goldbench.tasks.options import CLASSES, NA, POSITIVE
from goldbench.tasks.placeholders import placeholder_classes, placeholder_error, refuse_placeholders

SCORE_IS_CONFIDENCE = FindingType(
    "score-is-confidence", "warning", "The score seems to be the confidence of the predicted label."
)

_MOST_CLASSES = 100
_FEWEST_ROWS = 3
_SEPARATED = 0.98
_FEWEST_COUNTS = 4
_BOTH_SURE = 2.0
"""Standard errors. Two independent tests both pass it by chance once in 2,000 times."""


def scores_agree_with_labels(inputs: Inputs, options: Options) -> Inputs:
    """Checks for a score that is the predicted label's confidence, not one class's probability.

    Many tools write the probability of whichever class they predict, and call it the score.
    """
    confident = [
        one for one in inputs.systems if _is_confidence(one, inputs.gold.columns.get("truth"))
    ]
    guessed = "score" in inputs.schema.guessed
    for one in confident:
        column = quoted(one.columns["score"].name)
        message = (
            f"For {one.system}, column {column} is high whichever class is predicted. It seems to "
            "be the confidence of the predicted label, not a score for one "
            f"class{', so it was left out' * guessed}."
        )
        remedy = "For AUC and the like, give the probability of the positive class, or of each."
        note = f"column {column} contradicts the predicted labels"
        inputs = inputs.with_findings(
            GUESS_DROPPED(message, remedy)
            if guessed
            else SCORE_IS_CONFIDENCE.doubt(message, remedy, note=note, system=one.system)
        )
    if not (guessed and confident):
        return inputs
    names = {one.system for one in confident}
    systems = tuple(
        replace(one, columns={"prediction": one.columns["prediction"]})
        if one.system in names
        else one
        for one in inputs.systems
    )
    left = any("score" in one.columns for one in systems)
    return replace(inputs if left else inputs.without("score"), systems=systems)


def _is_confidence(system: Predictions, truth: Column | None) -> bool:
    score, labels = system.columns.get("score"), system.columns.get("prediction")
    if (
        score is None
        or labels is None
        or score.kind in ("text", "list")
        or labels.kind in ("real", "list")
    ):
        return False
    rows = sample_rows(len(score), 2000)
    values, called = numbers_or_nan(score.take(rows)), labels.take(rows).labels()
    known = ~np.isnan(values) & (called.codes >= 0)
    values, codes = values[known], called.codes[known]
    if truth is not None and truth.kind not in ("real", "list") and len(called.names) == 2:
        # On any scale, a confidence is higher in the right answers of both classes, and a score
        # for one class is higher in the wrong answers of the other.
        gold = truth.take(rows).labels()
        keys = [np.array([*map(label_key, own.names), ""])[own.codes] for own in (called, gold)]
        right = (keys[0] == keys[1])[known]
        own = [(values[codes == code], right[codes == code]) for code in (0, 1)]
        weaker = min(share_above(scores[hit], scores[~hit])[1] for scores, hit in own)
        if abs(weaker) > _BOTH_SURE:
            return weaker > 0
    return _is_likeliest(values, codes)


def _is_likeliest(values: Floats, codes: Ints) -> bool:
    """Whether the values look like probabilities of the classes that were predicted."""
    sizes = np.bincount(codes)
    if np.count_nonzero(sizes >= _FEWEST_ROWS) < 2 or not 0 < values.max() <= 100:
        return False
    values = values / 100 if values.max() > 1 else values
    # The likeliest class has at least an even share, and one class cannot be likely in two places.
    commonest = np.argsort(-sizes)[: min(np.count_nonzero(sizes >= _FEWEST_ROWS), 10)]
    likely = sum(np.median(values[codes == code]) > 0.5 for code in commonest)
    least = 0.5 if len(sizes) == 2 else 0.0
    if values.min() < least - 1e-6 or likely < 2:
        return False
    shares = (share_above(values[codes == code], values[codes != code])[0] for code in commonest)
    return not np.ptp(values) or all(1 - _SEPARATED < share < _SEPARATED for share in shares)


def lines_are_labels(inputs: Inputs, options: Options) -> Inputs:
    """Raises if labels such as `cat 0.93` or `1:0.2 2:0.8` are rows of a table with no header."""
    truth = inputs.gold.columns.get("truth")
    given = (one.columns.get("prediction") for one in inputs.systems)
    for labels in given if truth is not None else ():
        for lines, other in ((labels, truth), (truth, labels)):
            if lines is not None and other is not None and _are_rows(lines, other):
                raise InputError(
                    f"holds {cell(lines, 0)}. Each line has several values, and is no "
                    f"class.\n{NAME_THE_COLUMNS}",
                    at=lines.place(0),
                )
    return inputs


def _are_rows(lines: Column, other: Column) -> bool:
    if lines.name != LONE_COLUMN or lines.kind != "text" or other.kind == "list":
        return False
    theirs = other.take(sample_rows(len(other))).labels().names
    cells = lines.take(sample_rows(len(lines), 200)).labels().names
    rows = [own.split() for own in cells]
    return (
        not any(" " in name for name in theirs)
        and len(set(map(len, rows))) == 1
        and len(rows[0]) > 1
        and all(any(is_numeral(field.rpartition(":")[2]) for field in row) for row in rows)
    )


def doubts(problem: Classification, inputs: Inputs) -> Iterator[Finding]:
    """Warnings of reversed scores, mislabelled probability columns, or numeric-looking classes."""
    samples = {name: rows.sampled() for name, rows in problem.rivals.items()}
    for name, sample in samples.items():
        yield from _reversed(name, sample) or _misplaced(name, sample)
    if "task" in inputs.schema.guessed and inputs.gold.columns["truth"].kind == "integer":
        yield from _quantities(list(samples.values()), problem.classes)


def _reversed(system: str, rows: Classified) -> list[Finding]:
    if rows.score is None:
        return []
    sides = rows.score.compress(rows.is_positive), rows.score.compress(~rows.is_positive)
    share = share_if_reversed(*sides, 0.45)
    if share is None:
        return []
    assert rows.positive is not None
    return [
        SCORES_REVERSED.doubt(
            f"The scores of {system} seem to run the wrong way: "
            f"{quoted(rows.classes[rows.positive])} scores lower than the rest in {1 - share:.0%} "
            "of pairs, which is worse than chance.",
            f"If high scores stand for another class, name it with {keyword('positive')}; if they "
            "are "
            "distances or points, negate them. Nothing was flipped.",
            {"system": system, "share_in_order": share},
            note=f"the scores of {system} seem to run the wrong way",
            system=system,
            needs=None if _cut_from_score(rows) else (SCORES, PROBABILITIES, RISKS),
        )
    ]


def _misplaced(system: str, rows: Classified) -> list[Finding]:
    """Warns of a class whose own rows get less of its probability than other rows do."""
    matrix = rows.class_scores
    if matrix is None or len(rows.classes) > _MOST_CLASSES:
        return []
    sample = sample_rows(len(rows), 2000)
    truth, matrix = rows.truth[sample], matrix[sample]
    orders = [share_above(own[truth == at], own[truth != at]) for at, own in enumerate(matrix.T)]
    # One more standard error allows for the many classes.
    names = [
        name
        for name, (share, z) in zip(rows.classes, orders, strict=True)
        if z < -SURE - 1 and share < 0.4
    ]
    if not names:
        return []
    return [
        SCORES_REVERSED.doubt(
            f"The probabilities of {system} seem to run the wrong way for {listed(names)}: the "
            "rows of such a class score lower for it than the rest do.",
            "Check which column is which class, and that they are no distances or losses. "
            "Nothing was flipped.",
            {"system": system, "classes": names},
            note=f"the probabilities of {system} seem to run the wrong way",
            system=system,
        )
    ]


def _cut_from_score(rows: Classified) -> bool:
    if rows.predicted is None or rows.score is None:
        return False
    called = rows.predicted == rows.positive
    return share_above(rows.score[called], rows.score[~called])[0] > _SEPARATED


def recognises(inputs: Inputs) -> bool:
    """Whether the inputs look like classification: a discrete truth, or probabilities."""
    truth = inputs.gold.columns.get("truth")
    return truth is None or truth.kind != "real" or any(one.probabilities for one in inputs.systems)


def classes_are_real(inputs: Inputs, options: Options) -> Inputs:
    """Raises at a placeholder class such as -100. It is accepted once any system predicts it."""
    column = inputs.gold.columns.get("truth")
    if options[NA] == [] or column is None or column.kind == "list":
        return inputs
    rivals = [one for one in inputs.systems if one.system != inputs.blind]
    gold = column.labels()
    stated = {label_key(name) for name in (*(options[CLASSES] or ()), options[POSITIVE])}
    for name in placeholder_classes(gold.names) if rivals else ():
        padded = gold.codes == gold.names.index(name)
        known = any(label_key(name) in map(label_key, one.probabilities) for one in rivals)
        answers = (one.columns.get("prediction") for one in rivals)
        labels = [own for own in answers if own is not None and own.kind not in ("real", "list")]
        called = [own for own in labels if label_key(name) in map(label_key, own.labels().names)]
        if (
            label_key(name) not in stated
            and not known
            and all(_is_mask(column, own, padded) for own in called)
        ):
            sign = "is predicted in just those rows" if called else "is never predicted"
            raise placeholder_error(column, name, padded, sign, options.missing)
    for one in rivals:
        if (score := one.columns.get("score")) is not None:
            refuse_placeholders(Inputs(Gold({"truth": score}), ()), options)
    return inputs


def _is_mask(truth: Column, predicted: Column, padded: Bools) -> bool:
    """Whether a label that the gold and the predictions share is padding.

    Padding that both sides share is never wrong, where a class would be wrong five times.
    """
    wrong, said = differing(truth, predicted), predicted.labels().codes
    if padded.all() or wrong[padded].any() or (said[~padded] == said[padded.argmax()]).any():
        return False
    return bool(padded.sum() * np.mean(wrong[~padded]) >= 5)


def labels_in_common(inputs: Inputs, options: Options) -> Inputs:
    """Stops where neither side has any of the other's several labels, so no row could be right."""
    truth = inputs.gold.columns.get("truth")
    if inputs.partial or truth is None or truth.kind == "list":
        return inputs
    if len(gold := truth.labels().names) < 2:
        return inputs
    keys = {label_key(name).casefold() for name in (*gold, *(options[CLASSES] or ()))}
    for system in inputs.systems:
        column = system.columns.get("prediction")
        if (
            column is None
            or column.kind in ("real", "list")
            or len(said := column.labels().names) < 2
        ):
            continue
        if keys.isdisjoint(label_key(name).casefold() for name in said):
            rows = sample_rows(len(truth), 2000)
            other = likelier_gold(inputs, column.take(rows), rows)
            remedy = (
                "Give both the same names for the classes, or check the columns. For numbers, pass "
                f"{keyword('task', 'regression')}; for cluster numbers, "
                f"{keyword('task', 'clustering')}; for free text, {keyword('task', 'text')}."
                if other is None
                else f"Column {quoted(other)} has the predicted labels. If it is the gold, pass "
                f"{keyword('truth', other)}."
            )
            raise InputError(
                f"holds {listed(said)}, and the gold holds {listed(gold)}: they have no label in "
                f"common.\n{remedy}",
                at=column.place(0),
            )
    return inputs


def _quantities(systems: list[Classified], classes: tuple[str, ...]) -> Iterator[Finding]:
    """Warns if whole-number classes behave like quantities, which call for regression.

    Counts thin out towards the top, and a wrong quantity is mostly off by one.
    """
    if len(classes) < _FEWEST_COUNTS or any(
        r.predicted is None or r.class_scores is not None for r in systems
    ):
        return
    if not all(name.removeprefix("-").isdecimal() for name in classes):
        return
    values = np.array([*map(float, classes), np.nan])
    if any(_are_quantities(values[rows.truth], values[rows.predicted]) for rows in systems):
        yield TASK_GUESSED.doubt(
            f"The truth holds whole numbers ({listed(classes)}) that behave like counts or "
            "ratings. They were scored as classes, so being off by one is as wrong as any error.",
            f"Pass {keyword('task', 'regression')}, or {keyword('task', 'classification')} to "
            "confirm it.",
            note="whole numbers were taken for classes",
        )


def _are_quantities(truth: Floats, answers: Floats) -> bool:
    levels, counts = np.unique(truth, return_counts=True)
    wrong = np.abs(truth - answers) > 0
    if len(levels) < _FEWEST_COUNTS or wrong.sum() < 10:
        return False
    shares = counts / counts.sum()
    near = float(np.mean(np.abs(truth - answers)[wrong] == 1))
    apart = np.abs(levels[:, None] - levels)
    by_chance = float(shares @ (apart == 1) @ shares / (1 - shares @ shares))
    # Classes numbered by how common they are thin out too, but are told apart well.
    unskilled = wrong.mean() > 0.6 * (1 - shares @ shares)
    off_by_one = near > 0.75 and near - by_chance > SURE * np.sqrt(
        by_chance * (1 - by_chance) / wrong.sum()
    )
    # Classes are often numbered from 1, or by codes that lie far apart.
    counting = levels[0] == 0 or (levels[0] > 1 and np.ptp(levels) < 1.5 * len(levels))
    return bool(off_by_one or (unskilled and counting and _thin_out(counts)))


def _thin_out(counts: Ints) -> bool:
    """Whether a histogram has one peak and then falls, within noise, to a rare top value."""
    peak, steps = int(counts.argmax()), np.diff(counts) / np.sqrt(counts[1:] + counts[:-1])
    return bool(
        (steps[:peak] > -2).all() and (steps[peak:] < 2).all() and 8 * counts[-1] < counts[peak]
    )
