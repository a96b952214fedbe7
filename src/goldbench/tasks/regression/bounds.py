"""Finds and checks the columns that hold the ends of each system's prediction intervals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Inputs, Predictions, Unread, numbers_or_nan, refuse
from goldbench.core.roles import PREDICTION, Role
from goldbench.io.names import words_of
from goldbench.io.sources import Sources

LOWER, UPPER = (
    Role(
        name,
        numeric=True,
        of_systems=True,
        beside_prediction=True,
        listed=False,
        help=f"Column of the {name} ends of prediction intervals.",
    )
    for name in ("lower", "upper")
)
INTERVALS_NOT_SCORED = FindingType(
    "intervals-not-scored",
    "warning",
    "Columns that are named like the ends of prediction intervals were not scored.",
    f"To score them, name each system's with {keyword(LOWER.name)} and {keyword(UPPER.name)}.",
)

_ENDS = {"lower": "upper", "lo": "hi", "lwr": "upr", "lb": "ub", "low": "high"}
_OF_INTERVALS = {"y", "hat", "pi", "ci", "obs", "interval", "bound", "limit", *PREDICTION.words}

Pair = tuple[Unread, Unread]


def with_bounds_found(inputs: Inputs, sources: Sources) -> Inputs:
    """With each system's pair of columns such as `lower` and `upper`, unless the user named any."""
    if inputs.others is None or not sources.extras.keys().isdisjoint((LOWER.name, UPPER.name)):
        return inputs
    pairs, systems, unused = _pairs(inputs.others.unread()), [], dict[str, None]()
    # A part cannot leave out what the other parts score.
    gaps = sources.in_parts
    for system in inputs.systems:
        own = [pair for pair in pairs if _belongs(pair[0], system, len(inputs.systems))]
        ends = _ends(*own[0], gaps=gaps) if len(own) == 1 and system.repeats is None else {}
        systems.append(replace(system, columns={**system.columns, **ends}))
        if not ends:
            unused |= dict.fromkeys(end.name for pair in own for end in pair)
    schema = inputs.schema
    for role in (LOWER.name, UPPER.name):
        if names := dict.fromkeys(one.columns[role].name for one in systems if role in one.columns):
            schema = schema.inferring(role, *names)
    inputs = replace(inputs, systems=tuple(systems), schema=schema)
    if len(systems) > 1 and LOWER.name not in schema.columns:
        unused |= dict.fromkeys(e.name for p in pairs if not _owner_words(p[0]) for e in p)
    if not unused:
        return inputs
    return inputs.with_findings(
        INTERVALS_NOT_SCORED(
            f"The columns {listed(list(unused))} were not scored as prediction intervals. Only "
            "one pair for a system is found unasked, and only if it has no gaps and is in order.",
            evidence={"columns": list(unused)},
        )
    )


def _pairs(columns: Sequence[Unread]) -> list[Pair]:
    """The columns of one table whose names differ only as `lower` does from `upper`."""
    by_words = {(one.system, tuple(words_of(one.name))): one for one in columns}
    pairs = (
        (lower, by_words.get((system, tuple(_ENDS.get(word, word) for word in words))))
        for (system, words), lower in by_words.items()
        # On their own, these are as often a day's prices.
        if words != ("low",)
    )
    return [(lower, upper) for lower, upper in pairs if upper is not None and upper is not lower]


def _owner_words(lower: Unread) -> set[str]:
    """The words of a name that say whose it is, or what else: `old`, of `old_lower_90`."""
    return {word for word in words_of(lower.name) if not word.isdigit()} - {*_ENDS, *_OF_INTERVALS}


def _belongs(lower: Unread, system: Predictions, systems: int) -> bool:
    prediction = system.columns.get("prediction")
    names = {*words_of(system.system), *words_of("" if prediction is None else prediction.name)}
    if lower.system is not None or systems == 1:
        return lower.system in (None, system.system) and _owner_words(lower) <= names
    # Systems that stand side by side in one table are told apart by their names.
    return {*words_of(system.system)} - _OF_INTERVALS == {*words_of(lower.name)} - {
        *_ENDS,
        *_OF_INTERVALS,
    }


def _ends(first: Unread, second: Unread, *, gaps: bool) -> dict[str, Column]:
    """The two columns by role, if they hold numbers that are mostly in order."""
    lower, upper = first.read(None), second.read(None)
    if {lower.kind, upper.kind} - {"integer", "real"}:
        return {}
    whole = gaps or all(end.missing(numeric=True) is None for end in (lower, upper))
    in_order = np.mean(numbers_or_nan(lower) > numbers_or_nan(upper)) <= 0.5
    return {LOWER.name: lower, UPPER.name: upper} if whole and in_order else {}


def bounds_of(system: Predictions) -> tuple[Floats, Floats] | tuple[None, None]:
    """The lower and upper ends of a system's intervals, if it has any."""
    lower, upper = system.columns.get(LOWER.name), system.columns.get(UPPER.name)
    if lower is None and upper is None:
        return None, None
    if lower is None or upper is None:
        raise InputError(
            f"The intervals of {quoted(system.system)} have only one end. Name both, with "
            f"{keyword(LOWER.name)} and {keyword(UPPER.name)}. For one quantile, use pinball@Q."
        )
    low, high = lower.numbers(), upper.numbers()
    # Quantiles that are fitted one by one may cross now and then, but not as a rule.
    if (crossed := low > high).mean() > 0.5:
        fault = f"holds {{}}, which is above {quoted(upper.name)}"
        refuse(lower, crossed, fault, "The two columns seem swapped. Check their names.")
    return low, high
