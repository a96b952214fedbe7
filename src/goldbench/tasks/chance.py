"""A result no better than chance, and what would rescue it: other names, another scale or gold.

Nothing is renamed or rescaled. A task takes part by pairing its answers with the gold's.
"""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Inputs, numbers_or_nan
from goldbench.core.labels import label_key
from goldbench.core.result import Finding
from goldbench.core.roles import PREDICTION, SCORE, TRUTH
from goldbench.io.columns.convert import as_column
from goldbench.io.names import words_of
from goldbench.tasks.direction import SURE

SCALE_DIFFERS = FindingType(
    "scale-differs", "warning", "A system's numbers seem to be on another scale than the gold's."
)
GOLD_IN_DOUBT = FindingType(
    "gold-in-doubt",
    "warning",
    "Every system is at chance, so the gold may be misaligned or misread.",
)
CLASSES_SWAPPED = FindingType(
    "classes-swapped", "warning", "A system seems to code the classes otherwise than the gold does."
)

CHANCE_LEVEL = FindingType(
    "chance-level",
    "warning",
    "A system's answers are no better than chance.",
    "If it should have skill, check that its rows are in the gold's order, or have its ids.",
)

_MOST_CLASSES, _MOST_COLUMNS, _FEWEST_ROWS = 1000, 50, 20
_SKILL = 0.25
"""A correlation, or a kappa, that the data must rule out before a system is said to have none."""
_RESCUED = 0.5
"""The R², or the kappa, that another reading must reach."""
_OF_ANSWERS = {
    *(*PREDICTION.words, *SCORE.words, "hat", "score", "output", "forecast"),
    *("lower", "upper", "lo", "hi", "bound", "quantile"),
}


class Answered(NamedTuple):
    """What the gold says beside what a system says: numbers, or codes of `classes`."""

    truth: NDArray[Any]
    answer: NDArray[Any]
    classes: Sequence[str] | None = None
    counts: Floats | None = None
    """How often each pair occurs, where the pairs are of an item's children. They are then no
    independent trials, and show only whether classes are swapped."""
    renamable: bool = True
    """False where the two classes are only the low and the high scores."""


def against_chance(system: str, pairs: Answered, inputs: Inputs, rows: Ints) -> list[Finding]:
    """`rows` are those of `inputs` that the pairs are of, if they are of items."""
    if pairs.classes is None:
        return _of_numbers(system, pairs, inputs, rows)
    known = np.flatnonzero((pairs.answer >= 0) & (pairs.truth >= 0))
    both = np.array([pairs.truth[known], pairs.answer[known]], np.intp)
    used = np.flatnonzero(np.bincount(both.ravel()))
    codes = np.searchsorted(used, both)
    if not 1 < (k := len(used)) <= _MOST_CLASSES:
        return []
    counts = None if pairs.counts is None else pairs.counts[known]
    matrix = np.bincount(codes[0] * k + codes[1], counts, k * k).reshape(k, k)
    names = [pairs.classes[code] for code in used.tolist()]
    if pairs.renamable and (swapped := _swapped(system, matrix, names)):
        return swapped
    total, truths, answers = matrix.sum(), matrix.sum(axis=1), matrix.sum(axis=0)
    chance = float(truths @ answers) / total**2
    varies = total - max(truths.max(), answers.max()) >= _FEWEST_ROWS / 2
    if counts is not None or not varies:
        return []
    kappa = (np.trace(matrix) / total - chance) / (1 - chance)
    if kappa > _SKILL:
        return []
    said = as_column(np.array([*pairs.classes, None], dtype=object)[pairs.answer], system)
    other = likelier_gold(inputs, said, rows) if pairs.renamable else None
    # The variance of kappa under independence (Fleiss, Cohen and Everitt 1969).
    spread = chance + chance**2 - float(truths * answers @ (truths + answers)) / total**3
    error = math.sqrt(max(spread, 0) / total) / (1 - chance)
    return _without_skill(system, kappa, error, other, inputs)


def likelier_gold(
    inputs: Inputs, answers: Column, rows: Ints, *, numeric: bool = False
) -> str | None:
    """The unused column that these rows' answers agree with most, if they do with any."""
    best, name, truth = _RESCUED, None, inputs.gold.columns.get("truth")
    # A column that is called the truth is, and one that is only called a label may not be.
    if truth is not None and truth.origin.label and {*words_of(truth.name)} & {*TRUTH.words}:
        return None
    for column in islice(inputs.others.columns(rows), _MOST_COLUMNS) if inputs.others else ():
        if column.kind != "list" and _OF_ANSWERS.isdisjoint(words_of(column.name)):
            agreement = (_r2 if numeric else _kappa)(column, answers)
            best, name = max((best, name), (agreement, column.name), key=lambda one: one[0])
    return name


def _kappa(truth: Column, answers: Column) -> float:
    if truth.kind == "real":
        return 0.0
    keys = [[label_key(text) for text in column.texts()] for column in (truth, answers)]
    used, codes = np.unique(keys, return_inverse=True)
    shares = [np.bincount(own, minlength=len(used)) / len(own) for own in codes]
    chance = float(shares[0] @ shares[1])
    return (float(np.mean(codes[0] == codes[1])) - chance) / (1 - chance) if chance < 1 else 0.0


def _r2(truth: Column, answers: Column) -> float:
    if truth.kind == "text" or not np.isfinite(values := numbers_or_nan(truth)).all():
        return 0.0
    return _explained(values, answers.numbers())


def _explained(truth: Floats, answer: Floats) -> float:
    with np.errstate(all="ignore"):
        errors, spread = truth - answer, truth - truth.sum() / len(truth)
        share = float(1 - (errors @ errors) / (spread @ spread))
    return share if math.isfinite(share) else 0.0


def _of_numbers(system: str, pairs: Answered, inputs: Inputs, rows: Ints) -> list[Finding]:
    truth, answer = pairs.truth, pairs.answer
    if (
        len(truth) < _FEWEST_ROWS
        or _explained(truth, answer) > 0
        or not np.ptp(truth) * np.ptp(answer) > 0
    ):
        return []
    other = likelier_gold(inputs, as_column(answer, system), rows, numeric=True)
    slope, offset, r = _line(answer, truth)
    if other is None and (rescaling := _rescaling(truth, answer, slope, offset, r)):
        return [
            _doubt(
                SCALE_DIFFERS,
                system,
                f"The predictions of {system} are no better than a constant as they stand, but "
                f"seem to be on another scale than the gold: {rescaling}.",
                "Check the units, and undo any transform of the target. Nothing was rescaled.",
                f"the predictions of {system} seem to be on another scale",
            )
        ]
    return _without_skill(system, r, 1 / math.sqrt(len(truth)), other, inputs)


def _line(x: Floats, y: Floats) -> tuple[float, float, float]:
    """The slope and the offset of least squares, and the correlation."""
    with np.errstate(all="ignore"):
        slope = np.mean((x - x.mean()) * (y - y.mean())) / x.var()
        found = np.nan_to_num([slope, y.mean() - slope * x.mean(), slope * x.std() / y.std()])
    return float(found[0]), float(found[1]), float(found[2])


def _rescaling(truth: Floats, answer: Floats, slope: float, offset: float, r: float) -> str | None:
    sides = ((answer, truth, "they are"), (truth, answer, "the gold is"))
    for logs, plain, whose in (side for side in sides if side[1].min() >= 0):
        for base, log in (("", np.log1p), (" to base 10", np.log10), (" to base 2", np.log2)):
            with np.errstate(all="ignore"):
                if (fit := _explained(log(plain), logs)) > _RESCUED:
                    return f"if {whose} in logarithms{base}, R² is {fit:.2f}"
    # Mere noise also spreads the predictions, but not so far.
    spread, shift = answer.std() / truth.std(), abs(answer.mean() - truth.mean()) / truth.std()
    if r > math.sqrt(_RESCUED) and (shift > 0.5 or not 0.5 < spread < 1.8):
        line = f"{slope:.3g} × prediction {'-' if offset < 0 else '+'} {abs(offset):.3g}"
        return f"{line} has R² {r * r:.2f}"
    return None


def _without_skill(
    system: str, skill: float, error: float, other: str | None, inputs: Inputs
) -> list[Finding]:
    if other is not None:
        return [
            _doubt(
                GOLD_IN_DOUBT,
                system,
                f"{system} is little better than chance against the gold, but agrees well with "
                f"the column {quoted(other)}.",
                f"If that is the gold, pass {keyword('truth', other)}.",
                f"{system} agrees with {quoted(other)} and not with the gold",
            )
        ]
    # Beside a baseline, the verdict says it. Far worse than chance has a finding of its own.
    if inputs.blind or not -SURE * error < skill < min(2 * error, _SKILL - 2 * error):
        return []
    message = f"The answers of {system} are no better than chance, and no renaming would help."
    return [CHANCE_LEVEL(message, evidence={"system": system})]


def _swapped(system: str, matrix: NDArray[Any], names: Sequence[str]) -> list[Finding]:
    """Each class mostly gets another's name, as when columns or codes are in another order."""
    seen = np.flatnonzero(matrix.any(axis=1))
    usual = matrix[seen].argmax(axis=1)
    if not (moved := usual != seen).any():
        return []
    gained, lost = matrix[seen, usual][moved].sum(), matrix[seen, seen][moved].sum()
    distinct = len(seen) > 1 and len(set(usual.tolist())) == len(seen)
    most = gained > 0.6 * matrix[seen[moved]].sum()
    if not (distinct and most and gained - lost > 1.2 * SURE * np.sqrt(gained + lost)):
        return []
    pairs = [
        f"{quoted(names[b])} for {quoted(names[a])}"
        for a, b in zip(seen[moved], usual[moved], strict=True)
    ]
    return [
        _doubt(
            CLASSES_SWAPPED,
            system,
            f"{system} mostly says {', '.join(pairs[:3])}{' and so on' * (len(pairs) > 3)}. With "
            f"its classes renamed, {matrix[seen, usual].sum() / matrix.sum():.0%} would be right.",
            "Check that it codes the classes as the gold does, from the same number and in the "
            f"order of any {keyword('classes')}. For cluster numbers, pass "
            f"{keyword('task', 'clustering')}. Nothing was "
            "renamed.",
            f"the classes of {system} seem to be swapped",
        )
    ]


def _doubt(kind: FindingType, system: str, message: str, remedy: str, note: str) -> Finding:
    return kind.doubt(message, remedy, {"system": system}, note=note, system=system)
