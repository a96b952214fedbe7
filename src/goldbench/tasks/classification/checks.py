"""Checks that a score belongs to its labels, runs the right way, and that classes are classes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.doubts import Doubt
from goldbench.core.errors import InputError, counted, listed, quoted
from goldbench.core.inputs import Column, Inputs, Predictions, cell, numbers_or_nan, sample_rows
from goldbench.core.labels import label_key
from goldbench.core.options import Options
from goldbench.core.result import BASELINE, Finding
from goldbench.io.formats.grid import is_numeral
from goldbench.io.names import NAME_THE_COLUMNS
from goldbench.io.table import LONE_COLUMN
from goldbench.tasks.classification.label_tally import pair_codes
from goldbench.tasks.classification.problem import Classification
from goldbench.tasks.classification.rows import PROBABILITIES, RISKS, SCORES, Classified
from goldbench.tasks.direction import SURE, share_above, share_if_reversed
from goldbench.tasks.placeholders import placeholder_classes

_MOST_CLASSES = 100
_FEWEST_ROWS = 3
_SEPARATED = 0.98
_FEWEST_COUNTS = 4
_BOTH_SURE = 2.0
"""Standard errors. Two independent tests both pass it by chance once in 2,000 times."""


def scores_agree_with_labels(inputs: Inputs, options: Options) -> Inputs:
    """Many tools write the probability of whichever class they predict, and call it the score."""
    confident = [
        one for one in inputs.systems if _is_confidence(one, inputs.gold.columns.get("truth"))
    ]
    guessed = "score" in inputs.guessed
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
            Finding("guess-dropped", "info", message, remedy)
            if guessed
            else Doubt(
                "score-is-confidence", "warning", message, remedy, note=note, system=one.system
            )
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
    """A line such as `cat 0.93` or `1:0.2 2:0.8` is a row of a table that has no header."""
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
    rivals = {name: rows for name, rows in problem.systems.items() if name != BASELINE}
    samples = {name: rows.sampled() for name, rows in rivals.items()}
    for name, sample in samples.items():
        yield from _reversed(name, sample) or _permuted(name, sample) or _misplaced(name, sample)
    yield from _placeholders(problem, inputs)
    if "task" in inputs.guessed and inputs.gold.columns["truth"].kind == "integer":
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
        Doubt(
            "scores-reversed",
            "warning",
            f"The scores of {system} seem to run the wrong way: "
            f"{quoted(rows.classes[rows.positive])} scores lower than the rest in {1 - share:.0%} "
            "of pairs, which is worse than chance.",
            "If high scores stand for another class, name it with --positive; if they are "
            "distances or points, negate them. Nothing was flipped.",
            {"system": system, "share_in_order": share},
            note=f"the scores of {system} seem to run the wrong way",
            system=system,
            needs=None if _cut_from_score(rows) else (SCORES, PROBABILITIES, RISKS),
        )
    ]


def _misplaced(system: str, rows: Classified) -> list[Finding]:
    """A class whose own rows get less of its probability than other rows do."""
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
        Doubt(
            "scores-reversed",
            "warning",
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


def _permuted(system: str, rows: Classified) -> list[Finding]:
    """Each class mostly gets another's name, as when columns or codes are in another order."""
    k = len(rows.classes)
    if rows.predicted is None or k > _MOST_CLASSES:
        return []
    matrix = np.bincount(pair_codes(rows), minlength=k * (k + 1)).reshape(k, k + 1)[:, 1:]
    if matrix.argmax(axis=1).tolist() == [*range(k)]:
        return []
    seen = np.flatnonzero(matrix.any(axis=1))
    usual = matrix[seen].argmax(axis=1)
    if not (moved := usual != seen).any():
        return []
    gained, lost = matrix[seen, usual][moved].sum(), matrix[seen, seen][moved].sum()
    distinct = len(seen) > 1 and len(set(usual.tolist())) == len(seen)
    clear = gained > 0.6 * matrix[seen[moved]].sum() and gained - lost > 1.2 * SURE * np.sqrt(
        gained + lost
    )
    if not (distinct and clear) or set(usual.tolist()).isdisjoint(seen.tolist()):
        return []
    pairs = [
        f"{quoted(rows.classes[b])} for {quoted(rows.classes[a])}"
        for a, b in zip(seen[moved], usual[moved], strict=True)
    ]
    right = matrix[seen, usual].sum() / len(rows)
    return [
        Doubt(
            "classes-swapped",
            "warning",
            f"{system} mostly says {', '.join(pairs[:3])}{' and so on' * (len(pairs) > 3)}. With "
            f"its classes renamed, it would be right on {right:.0%} of rows.",
            "Check that it codes the classes as the gold does, and the order of --classes. For "
            "cluster numbers, pass --task clustering. Nothing was renamed.",
            {"system": system},
            note=f"the classes of {system} seem to be swapped",
            system=system,
        )
    ]


def _placeholders(problem: Classification, inputs: Inputs) -> Iterator[Finding]:
    """A class with such a name is taken as meant once any system predicts it."""
    rivals = [rows for name, rows in problem.systems.items() if name != BASELINE]
    if not rivals:
        return
    classes, truth, answers = problem.classes, rivals[0].truth, [rows.predicted for rows in rivals]
    merged = any(finding.code == "one-against-rest" for finding in problem.findings)
    if merged and all(one.columns.keys() == {"score"} for one in inputs.systems):
        gold = inputs.gold.columns["truth"].labels()
        classes, truth, answers = gold.names, gold.codes, []
    if not placeholder_classes(classes):
        return
    counts = np.bincount(truth, minlength=len(classes))
    for name in placeholder_classes([classes[code] for code in np.flatnonzero(counts)]):
        code = classes.index(name)
        count = int(counts[code])
        called = [own for own in answers if own is not None and (own == code).any()]
        if all(_is_mask(truth, own, code) for own in called):
            sign = "predicted in just those" if called else "never predicted"
            yield Doubt(
                "placeholder-as-value",
                "warning",
                f"The gold has {quoted(name)} in {counted(count, 'row')}, and it is {sign}. "
                "It looks like padding or a missing label, but was scored as a class.",
                "If it means no label, leave those cells empty and pass --missing drop; for "
                f"tokens, pass --task tagging --ignore {name}.",
                {"value": name, "rows": count},
                note=f"{quoted(name)} was scored as a class",
            )


def _is_mask(truth: Ints, predicted: Ints, code: int) -> bool:
    """Padding that both sides share is never wrong, where a class would be wrong five times."""
    padded = truth == code
    if padded.all() or not np.array_equal(padded, predicted == code):
        return False
    return bool(padded.sum() * np.mean((truth != predicted)[~padded]) >= 5)


def _quantities(systems: list[Classified], classes: tuple[str, ...]) -> Iterator[Finding]:
    """Counts thin out towards the top, and a wrong quantity is mostly off by one."""
    if len(classes) < _FEWEST_COUNTS or any(
        r.predicted is None or r.class_scores is not None for r in systems
    ):
        return
    if not all(name.removeprefix("-").isdecimal() for name in classes):
        return
    values = np.array([*map(float, classes), np.nan])
    if any(_are_quantities(values[rows.truth], values[rows.predicted]) for rows in systems):
        yield Doubt(
            "task-guessed",
            "warning",
            f"The truth holds whole numbers ({listed(classes)}) that behave like counts or "
            "ratings. They were scored as classes, so being off by one is as wrong as any error.",
            "Pass --task regression, or --task classification to confirm it.",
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
    """One peak, then ever fewer, within noise, down to a rare top."""
    peak, steps = int(counts.argmax()), np.diff(counts) / np.sqrt(counts[1:] + counts[:-1])
    return bool(
        (steps[:peak] > -2).all() and (steps[peak:] < 2).all() and 8 * counts[-1] < counts[peak]
    )
