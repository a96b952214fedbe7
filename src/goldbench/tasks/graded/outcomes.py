"""What a column of grades means: its numbers, their range, and which way is better."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Bools, Floats
from goldbench.core.errors import keyword, listed
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, refuse
from goldbench.core.labels import label_key
from goldbench.core.result import Best
from goldbench.io.columns.cells import GRADE_WORDS, MISSING_WORDS
from goldbench.io.columns.convert import as_column
from goldbench.tasks.graded.roles import GRADES, HUMAN, held, key_of

OUTCOME_NOT_COMPARED = FindingType(
    "outcome-not-compared", "warning", "An outcome that some systems lack is not compared."
)

_NAME_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\$")
_COSTS = re.compile(
    r"(cost|price|spend|usd|dollar|cent|eur|\$|time|latency|latencie|duration|elapsed|delay|runtime"
    r"|walltime|ttft|second|sec|ms|millisecond|minute|hour|token|call|step|turn|retrie|memory"
    r"|error|loss|perplexity|wer|cer|timeout|failure|failed|violation|hallucination|hallucinated"
    r"|toxicity|toxic)s?"
)
_MERITS = re.compile(
    r"\b(per (s|sec|second|minute|dollar|usd)|saved|savings?|on time|in time|within|under|no|free"
    r"|f|acc|accuracy|precision|recall|match|correct|success|passed|ok|quality|efficiency)\b"
)


@dataclass(frozen=True)
class Outcome:
    """What a column of grades measures: its name, its range and which direction is better."""

    name: str
    best: Best
    """`neither` where the name speaks against the usual direction, and none was given."""
    range: tuple[float, float]
    binary: bool
    partial: bool = False
    """Whether some tasks of a suite do not report it, or it does not apply to some answers."""

    @property
    def is_share(self) -> bool:
        return self.range == (0, 1)


def sounds_like_a_cost(name: str) -> bool:
    """Whether a column's name suggests that less is better, as with price or latency."""
    words = [word.casefold() for word in _NAME_PARTS.findall(name)]
    merit = _MERITS.search(" ".join(words)) and words[:2] != ["cost", "per"]
    return any(map(_COSTS.fullmatch, words)) and not merit


def outcome_of(name: str, stated: Best | None, grades: Sequence[Floats]) -> Outcome:
    """Infers an outcome's direction and range from its name and grades.

    A cost that happens to stay below 1 is no share, and has no ceiling.
    """
    best: Best = stated or ("neither" if sounds_like_a_cost(name) else "high")
    least = min(float(np.fmin.reduce(own, initial=0)) for own in grades)
    most = max(float(np.fmax.reduce(own, initial=0)) for own in grades)
    within = least >= 0 and most <= 1
    binary = within and not any(((own > 0) & (own < 1)).any() for own in grades)
    share = binary or (within and best == "high")
    return Outcome(
        name, best, (0.0 if least >= 0 else -math.inf, 1.0 if share else math.inf), binary
    )


def has_words(column: Column) -> bool:
    """Whether a column holds text, such as "pass" and "fail", and is not wholly empty."""
    return column.kind == "text" and bool(column.labels().names)


def grades_of(column: Column, positive: object = None) -> Floats:
    """A column's grades as numbers, with NaN in empty cells. With `positive`, all others fail."""
    if column.kind == "list":
        remedy = f"Give one grade to a row, and number an item's several with {keyword('sample')}."
        refuse(column, np.ones(len(column), bool), "holds {}, which is a list", remedy)
    if positive is None and column.kind != "text":
        numbers = column.numbers()
        remedy = "Give grades between -1e100 and 1e100."
        refuse(column, np.abs(numbers) > 1e100, "holds {}, which is too large", remedy)
        return numbers
    labels = column.labels()
    keys = [label_key(name).casefold() for name in labels.names]
    if positive is None:
        meanings = [GRADE_WORDS.get(key, math.inf) for key in keys]
    else:
        meanings = [float(key == label_key(positive).casefold()) for key in keys]
    grades: Floats = np.array([*meanings, math.nan])[labels.codes]
    refuse(
        column,
        np.isinf(grades),
        "holds {}, which is neither a number nor a word for pass or fail",
        f"Its grades are {listed(labels.names)}. Name the one that passes with "
        f"{keyword('positive')}, and the others fail. Or give numbers, and leave gaps empty.",
    )
    return grades


def without_words_for_gaps(
    columns: Mapping[str, Column], missing: str
) -> Iterator[tuple[str, Column]]:
    """Turns cells such as `n/a` into missing grades, and yields the columns that change."""
    for role, name, column in held(columns, *GRADES, HUMAN):
        if (gaps := _written_gaps(column, only_usual=role is HUMAN)) is None:
            if (
                column.kind in ("boolean", "integer", "real")
                and column.missing(numeric=True) is None
            ):
                # Numbers are far quicker than text to put in another order.
                numbers = column.numbers()
                cells = numbers == 1 if column.kind == "boolean" else numbers
                yield (
                    key_of(role, name),
                    as_column(cells, column.name, column.origin),
                )
            continue
        if missing == "error" and role is not HUMAN:
            remedy = (
                f"Fix those rows, or pass {keyword('missing', 'drop')} to leave them out, or "
                f"{keyword('missing', 'wrong')} to count them as failed."
            )
            refuse(column, gaps, "holds {}, which is no grade", remedy)
        yield key_of(role, name), column.take(np.where(gaps, -1, np.arange(len(gaps))))


def _written_gaps(column: Column, *, only_usual: bool) -> Bools | None:
    """Mask of the cells that spell a missing value, such as `n/a`.

    Among numbers any other word is one too, unless `only_usual`.
    """
    if column.kind in ("boolean", "list"):
        return None
    if column.kind != "text":
        gaps, empty = column.missing(numeric=True), column.missing()
        if gaps is None or not (gaps := gaps if empty is None else gaps & ~empty).any():
            return None
        if not only_usual:
            return gaps
    labels = column.labels()
    usual = [name.casefold() in MISSING_WORDS for name in labels.names]
    return np.array([*usual, False])[labels.codes] if any(usual) else None
