"""The built-in comparisons c(expected, produced), each from 0 for wrong to 1 for right."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import wraps
from typing import TYPE_CHECKING

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.metric import HIGH, Form, Parameter
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.text.answers import Answers, Items
from goldbench.tasks.text.sets import set_pairs

if TYPE_CHECKING:
    import polars as pl

CATALOGUE = Catalogue(respell=lambda name: re.sub("(?i)^normalized", "normalised", name))
MOST_EDIT_STEPS = 10**13
"""The products of the lengths of the answers compared, added up. A core does 10^10 a second."""

_NUMBER = r"^[-+]?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]*)(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?$"
_MARK = r"[\p{P}[:punct:]]"
_DASH = "[-\u2010-\u2013\u2212\ufe63\uff0d]"
_BOUNDS = {"<=": "\u2264", ">=": "\u2265", "<": "\uff1c", ">": "\uff1e"}
# The minus sign U+2212 and these bounds are no punctuation, so they outlast the rest. Polars cannot
# look around a match, so a pattern whose matches may share a digit is applied twice.
_IN_NUMBERS = (
    (r"(^|[^\w.])\.([0-9])", "${1}0.${2}"),
    (rf"(^|\W){_DASH}(\p{{Sc}}?[0-9])", "${1}\u2212${2}"),
    *[(rf"([0-9]e?){_DASH}([0-9])", "${1}\u2212${2}")] * 2,
    *[(r"([0-9]),([0-9]{3})(\D|$)", "${1}${2}${3}")] * 2,
    *[
        (rf"(^|\s)(?:{typed}|{sign}) ?(\p{{Sc}}?\u2212?[0-9])", f"${{1}}{sign}${{2}}")
        for typed, sign in _BOUNDS.items()
    ],
)
_ROUNDING = 2 * np.finfo(np.float64).eps

Comparison = Callable[..., Floats]


@CATALOGUE.metric(Form.PER_UNIT, best=HIGH, range=(0, 1))
def success_rate(items: Items) -> Floats:
    """Mean of the comparison that --match names, which is exact_match unless told otherwise."""
    return items.match(items)


def _comparison(parameter: Parameter | None = None) -> Callable[[Comparison], Comparison]:
    def declare(function: Comparison) -> Comparison:
        @CATALOGUE.metric(Form.PER_UNIT, best=HIGH, range=(0, 1), parameter=parameter)
        @wraps(function)
        def of_items(items: Items, *argument: float | None) -> Floats:
            return items.answers.once(function, *argument)[items.positions]

        return function

    return declare


@_comparison()
def exact_match(answers: Answers) -> Floats:
    """Whether the answer is an accepted one, letter for letter. JSON records match by value."""
    as_text = answers.best(answers.pairs["expected"] == answers.pairs["produced"])
    if not answers.gold.is_record.any():
        return as_text
    from goldbench.tasks.text.records import matched_by_value

    return matched_by_value(answers, as_text)


@_comparison()
def normalised_match(answers: Answers) -> Floats:
    """Exact match, ignoring case, punctuation, spacing and the words a, an and the."""
    words = answers.once(_words)
    return answers.best(words["expected"].list.join(" ") == words["produced"].list.join(" "))


@_comparison()
def token_f1(answers: Answers) -> Floats:
    """F1 of the normalised words that the answer shares with an accepted one."""
    shared, total = _overlap(answers.once(_words))
    return answers.best(np.nan_to_num(ratio(2 * shared, total), nan=1))


@_comparison()
def edit_similarity(answers: Answers) -> Floats:
    """One minus the Levenshtein distance over the length of the longer text."""
    from rapidfuzz import distance, process

    expected, produced = answers.pairs["expected"], answers.pairs["produced"]
    steps = expected.str.len_chars().to_numpy() @ produced.str.len_chars().to_numpy().astype(float)
    if steps > MOST_EDIT_STEPS:
        raise InputError(
            f"edit_similarity would compare {steps:.0e} pairs of characters, and the limit is "
            f"{MOST_EDIT_STEPS:.0e}. Choose other metrics with -m, such as token_f1."
        )
    similarity = process.cpdist(
        expected.to_list(),
        produced.to_list(),
        scorer=distance.Levenshtein.normalized_similarity,
        dtype=np.float64,
        workers=-1,
    )
    return answers.best(similarity)


@_comparison(Parameter("T", 0, math.inf, "0.01", optional=True))
def numeric_match(answers: Answers, tolerance: float | None) -> Floats:
    """Whether the answer is the expected number, to within the share T of it."""
    expected, produced = _numbers(answers)
    return _near(answers, expected, produced, (tolerance or 0) * np.abs(expected))


@_comparison(Parameter("D", 0, math.inf, "0.5"))
def numeric_within(answers: Answers, distance: float) -> Floats:
    """Whether the answer is a number at most D from the expected one."""
    return _near(answers, *_numbers(answers), np.asarray(distance))


@_comparison()
def set_overlap(answers: Answers) -> Floats:
    """Members that the two sets share, over the members of either (Jaccard)."""
    import polars as pl

    sets = set_pairs(answers).with_columns(pl.col("expected", "produced").list.unique())
    shared, total = _overlap(sets)
    return answers.best(np.nan_to_num(ratio(shared, total - shared), nan=1), sets["item"])


def _words(answers: Answers) -> "pl.DataFrame":
    """SQuAD's normalisation, with the punctuation of every script, and two exceptions.

    A number keeps its sign, its point and whatever parts its digits, so that -3.5, <35, 3-5 and 3,5
    are not 35. Only a comma between thousands goes. An answer is never erased altogether, or the
    choice "A" and the sign "+" would match each other.
    """
    import polars as pl

    def normalised(name: str) -> "pl.Expr":
        lower = pl.col(name).str.to_lowercase()
        marked = lower
        for pattern, replacement in _IN_NUMBERS:
            marked = marked.str.replace_all(pattern, replacement)
        bare = marked.str.replace_all(rf"([0-9]+(?:{_MARK}[0-9]+)+)|{_MARK}", "${1}")
        nouns = bare.str.replace_all(r"\b(?:a|an|the)\b", " ")
        filled = (pl.when(text.str.contains(r"\S")).then(text) for text in (nouns, bare))
        return pl.coalesce(*filled, lower).str.extract_all(r"\S+").alias(name)

    return answers.pairs.lazy().select(normalised("expected"), normalised("produced")).collect()


def _overlap(lists: "pl.DataFrame") -> tuple[Floats, Floats]:
    """For each pair of lists: the entries shared, counting repeats, and the two lengths added."""
    import polars as pl

    def counts(side: str) -> "pl.LazyFrame":
        entries = lists.lazy().select(entry=side).with_row_index("pair")
        flat = entries.explode("entry", empty_as_null=False, keep_nulls=False)
        return flat.group_by("pair", "entry").len(side)

    both = counts("expected").join(counts("produced"), on=["pair", "entry"])
    fewer = both.select("pair", count=pl.min_horizontal("expected", "produced")).collect()
    shared = np.bincount(fewer["pair"].to_numpy(), fewer["count"].to_numpy(), lists.height)
    total = lists["expected"].list.len() + lists["produced"].list.len()
    return shared.astype(np.float64), total.to_numpy().astype(np.float64)


def _without_units() -> "pl.Expr":
    import polars as pl

    return pl.first().str.replace("−", "-").str.replace_all(r"\s*\p{Sc}\s*|\s*%$|\.$", "")


def as_numbers(texts: "pl.Series") -> Floats:
    """NaN for what is no number. `$1,200.50` and `12%` are 1200.5 and 12."""
    import polars as pl

    bare = _without_units()
    number = bare.str.replace_all(",", "").cast(pl.Float64, strict=False)
    read = pl.when(bare.str.contains(_NUMBER) & number.is_finite()).then(number)
    return texts.to_frame().select(read).to_series().to_numpy()


def _numbers(answers: Answers) -> tuple[Floats, Floats]:
    gold, pairs = answers.gold, answers.pairs
    readable = answers.best(~np.isnan(as_numbers(gold.entries["text"])), gold.entries["item"])
    if len(rows := np.flatnonzero(readable == 0)):
        row = int(rows[0])
        raise InputError(
            f"holds {quoted(gold.texts[row])}, which is not a number "
            f"({counted(len(rows), 'such row')}).\nWrite numbers with a decimal point and no "
            "unit, or choose another comparison.",
            at=gold.column.place(row),
        )
    return as_numbers(pairs["expected"]), as_numbers(pairs["produced"])


def _near(answers: Answers, expected: Floats, produced: Floats, allowed: Floats) -> Floats:
    # In binary, 1.1 - 1.0 comes to a little more than 0.1.
    slack = _ROUNDING * (np.abs(expected) + allowed) * (allowed > 0)
    with np.errstate(over="ignore"):
        near = np.asarray(np.abs(produced - expected) <= allowed + slack, dtype=np.float64)
    # Floats cannot tell long numbers apart, so their digits decide.
    if len(rows := np.flatnonzero((near > 0) & (allowed < slack + 1) & (np.abs(expected) > 1e14))):
        digits = _without_units().str.replace_all(",", "")
        sides = (answers.pairs[rows, [side]].select(digits) for side in ("expected", "produced"))
        ours, theirs = (np.frompyfunc(Decimal, 1, 1)(side.to_numpy()[:, 0]) for side in sides)
        near[rows] = np.abs(ours - theirs) <= np.broadcast_to(allowed, near.shape)[rows]
    return answers.best(near)
