"""Ratings that may not mean what they were taken for."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from goldbench.core.errors import counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.labels import natural_order
from goldbench.core.result import Finding
from goldbench.io.columns.cells import MISSING_WORDS
from goldbench.tasks.classes import LABEL_CASE

RATING_LIKE_GAP = FindingType(
    "rating-like-gap", "warning", "A rating looks like a missing value, and was taken as a rating."
)
RATING_ORDER = FindingType(
    "rating-order",
    "warning",
    "Ratings list the same labels in another order, and count as different.",
)
NAMES_ALIKE = FindingType(
    "names-alike",
    "warning",
    "Names of raters, items or ratings are spelt almost alike.",
    "Spell each one way.",
)

_FAR = 5
"""How many times the range of all other ratings a value must lie beyond them to be a code."""
_NINES = re.compile(r"-?9+")


def doubtful_ratings(names: Sequence[str]) -> Iterator[Finding]:
    """Warns of ratings that look like missing-value codes, or differ only in case or order."""
    if codes := _codes_for_missing(names):
        message = f"{listed(codes)} was taken as a rating, not as a gap."
        remedy = "If it means no rating, leave those cells empty."
        yield RATING_LIKE_GAP(message, remedy, {"labels": codes})
    if alike := _alike(names, str.casefold):
        message = (
            f"{counted(len(alike), 'rating')} differ only in case, and were taken as different "
            f"classes: {listed(alike)}."
        )
        yield LABEL_CASE(message, "Spell each class one way.", {"labels": alike})
    if alike := _alike(names, _as_set):
        message = f"{listed(alike)} list the same labels, and were taken as different classes."
        remedy = "Write the labels of each rating in one order."
        yield RATING_ORDER(message, remedy, {"labels": alike})


def split_names(raters: Sequence[str], items: Sequence[str]) -> Iterator[Finding]:
    """Warns of raters or items whose names are spelt almost alike.

    A name that is typed in two ways splits its ratings. Items' ids may differ by case alone.
    """
    plain = partial(unicodedata.normalize, "NFKC")
    for role, alike in (
        ("raters", _alike(raters, lambda name: plain(name).casefold().rstrip("."))),
        ("items", [] if all(map(str.isascii, items)) else _alike(items, plain)),
    ):
        if alike:
            message = f"{listed(alike)} are spelt almost alike, and were taken as different {role}."
            yield NAMES_ALIKE(message, evidence={role: alike})


def _alike(names: Sequence[str], key: Callable[[str], Hashable]) -> list[str]:
    counts = Counter(map(key, names))
    return sorted((name for name in names if counts[key(name)] > 1), key=str.casefold)


def _as_set(name: str) -> Hashable:
    labels = frozenset(label.strip(" '\"") for label in re.split("[,;|]", name.strip("[](){}")))
    return labels if len(labels) > 1 and not re.fullmatch("[0-9]+,[0-9]+", name) else name


def _codes_for_missing(names: Sequence[str]) -> list[str]:
    """The ratings that may mean a missing value: the usual words, and values unlike all others."""
    keys = sorted(map(natural_order, names))
    numbers = [(number, name) for is_word, number, name in keys if not is_word]
    words = [name for is_word, _, name in keys if is_word]
    signs = [name for name in words if not any(map(str.isalnum, name))]
    odd = {name for name in words if name.casefold() in MISSING_WORDS}
    if len(words) == 1 and len(numbers) > 1:
        odd.update(words)
    if len(signs) == 1 and len(names) > 2:
        odd.update(signs)
    odd.update(_off_the_scale(numbers))
    return [name for name in names if name in odd]


def _off_the_scale(numbers: Sequence[tuple[float, str]]) -> Iterator[str]:
    """The lowest or highest of these sorted numbers, where it is far from the rest."""
    if len(numbers) < 3:
        return
    for (value, name), rest in ((numbers[0], numbers[1:]), (numbers[-1], numbers[:-1])):
        low, high = rest[0][0], rest[-1][0]
        distance = max(low - value, value - high)
        # Surveys code a missing answer as nines, or as a negative number below a positive scale.
        span = high - low
        nines = _NINES.fullmatch(name) is not None and distance >= span
        negative = value < 0 <= low and value.is_integer() and 2 * distance >= span
        if (len(rest) > 2 and distance > _FAR * span) or (distance > 1 and (nines or negative)):
            yield from (name, *_off_the_scale(rest))
            return
