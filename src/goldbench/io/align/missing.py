"""Applies `missing` to absent answers and empty cells, and leaves out rows that weigh nothing."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from goldbench.core.arrays import Bools, Ints
from goldbench.core.errors import InputError, NoRowsError, counted, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Gold, Inputs, Repeats, numbers_or_nan, refuse_missing
from goldbench.core.labels import label_key, natural_order
from goldbench.core.options import Missing
from goldbench.core.result import Finding
from goldbench.core.roles import Role, role_of
from goldbench.io.align.join import absent_error
from goldbench.io.schema.counts import counted_rows

MISSING_DROPPED = FindingType(
    "missing-dropped", "warning", "Items with a missing value were left out."
)
MISSING_COUNTED_WRONG = FindingType(
    "missing-counted-wrong", "warning", "Missing answers were counted as wrong."
)

Roles = Mapping[str, Role]


@dataclass(frozen=True)
class Complete:
    """Inputs in which no gap is left but those that count as wrong."""

    inputs: Inputs
    kept: Ints | None = None
    """The row of each item that remains, unless all do, once each."""
    dropped: int = 0
    counted_wrong: int = 0

    @property
    def findings(self) -> list[Finding]:
        outcomes = (
            (MISSING_DROPPED, self.dropped, "left out, for every system"),
            (MISSING_COUNTED_WRONG, self.counted_wrong, "counted as wrong"),
        )
        return [
            kind(
                f"{counted(rows, 'row')} with a gap {'was' if rows == 1 else 'were'} {fate}.",
                evidence={"rows": rows},
            )
            for kind, rows, fate in outcomes
            if rows
        ]


def complete(
    inputs: Inputs, roles: Roles, policy: Missing, *, finds_nothing: bool = False
) -> Complete:
    """With `finds_nothing`, an item with no rows may be one in which the system found nothing."""
    size, columns = len(inputs.gold), inputs.gold.columns
    if size == 0:
        raise InputError("The gold standard has no rows. Give at least one.")
    weight = columns.get("weight")
    usable = weight is not None and weight.missing(numeric=True) is None
    rows = _weighty_rows(inputs.gold) if usable else None
    if rows is None and "count" in columns:
        gold = replace(inputs.gold, columns={k: v for k, v in columns.items() if k != "count"})
        rows, inputs = counted_rows(columns["count"]), replace(inputs, gold=gold, others=None)
    if rows is not None:
        # Rows that weigh or count nothing are as if absent, and so are their gaps.
        rest = complete(inputs.take(rows), roles, policy, finds_nothing=finds_nothing)
        return replace(rest, kept=rows if rest.kept is None else rows[rest.kept])
    drop: list[Bools] = []
    wrong: list[Bools] = []
    for system in inputs.systems:
        if system.absent is not None and policy != "error":
            (drop if policy == "drop" else wrong).append(system.absent)
        elif system.absent is not None and system.absent.any() and not finds_nothing:
            raise absent_error(columns["id"], system.system, system.absent)
    unmeasured = _unmeasured(inputs) if policy != "error" else {}
    if unmeasured:
        drop.append(np.all([unmeasured[id(c)] for c in inputs.gold.indicators.values()], axis=0))
    for role, column, numeric, answered in _columns(inputs, roles):
        if (missing := _gaps(roles, role, column, numeric, answered=answered)) is None:
            continue
        if id(column) in unmeasured and not (missing := missing & ~unmeasured[id(column)]).any():
            continue
        can_be_wrong = answered and not numeric
        if policy == "error" or (policy == "wrong" and answered and numeric):
            refuse_missing(
                column, role, _remedy(policy, can_be_wrong=can_be_wrong), numeric=numeric
            )
        (wrong if policy == "wrong" and can_be_wrong else drop).append(missing)
    kept = np.flatnonzero(~np.any(drop, axis=0)) if any(own.any() for own in drop) else None
    if kept is not None:
        if not len(kept):
            raise NoRowsError("Every row has a gap, so none is left. Check the columns.", size)
        inputs = inputs.take(kept)
    dropped = 0 if kept is None else size - len(kept)
    if not usable and (weighty := _weighty_rows(inputs.gold)) is not None:
        inputs, kept = inputs.take(weighty), weighty if kept is None else kept[weighty]
    counted_wrong = int(np.any(wrong, axis=0)[... if kept is None else kept].sum()) if wrong else 0
    return Complete(inputs, kept, dropped, counted_wrong)


def _unmeasured(inputs: Inputs) -> dict[int, Bools]:
    """Where the gold has a column for each label, the rows on which it leaves each one empty.

    They are keyed by the identity of that label's columns on every side. Such a cell costs only
    itself, and needs no answer. With no systems yet, rows are for learning, and must be whole.
    """
    gaps = {label_key(name): one.missing() for name, one in inputs.gold.indicators.items()}
    if not inputs.systems or all(rows is None for rows in gaps.values()):
        return {}
    none = np.zeros(len(inputs.gold), dtype=bool)
    return {
        id(column): none if (rows := gaps.get(label_key(name))) is None else rows
        for side in inputs.sides
        for part in ("indicators", "probabilities")
        for name, column in side.parts().get(part, {}).items()
    }


def whole_answers(repeats: Repeats, roles: Roles, policy: Missing) -> tuple[Repeats, Ints]:
    """For samples that a task pools: those that count, and the item of each with a gap."""
    gaps = np.zeros(len(repeats.item), dtype=bool)
    for role, column, numeric, _ in _columns(Inputs(Gold({}), (repeats.answers,)), roles):
        if (missing := _gaps(roles, role, column, numeric, answered=True)) is not None:
            if policy == "error":
                refuse_missing(column, role, _remedy(policy, can_be_wrong=True))
            gaps |= missing
    drop = policy == "drop" and gaps.any()
    return repeats.rows(np.flatnonzero(~gaps)) if drop else repeats, repeats.item[gaps]


def null_lists(column: Column) -> Bools | None:
    """The gaps in a column of typed lists, where an empty answer would have been `[]`."""
    missing = column.missing()
    return missing if missing is not None and column.series().dtype.is_nested() else None


def _gaps(
    roles: Roles, role: str, column: Column, numeric: bool, *, answered: bool
) -> Bools | None:
    if role in roles and roles[role].may_be_empty:
        return null_lists(column) if answered else None
    return column.missing(numeric=numeric)


def _columns(inputs: Inputs, roles: Roles) -> Iterator[tuple[str, Column, bool, bool]]:
    """Each column's role, whether it must hold numbers, and whether it is a system's answer."""
    for side in inputs.sides:
        answered = side is not inputs.gold
        for key, column in side.columns.items():
            if (role := role_of(key)) != "id":
                yield role, column, role in roles and roles[role].numeric, answered
        for column in side.parts().get("probabilities", {}).values():
            yield "probability", column, True, True
        for column in side.parts()["indicators"].values():
            yield "indicator", column, False, answered


def _weighty_rows(gold: Gold) -> Ints | None:
    """Checks the weights. A row of weight 0 is as if absent: the others, if there is one."""
    column = gold.columns.get("weight")
    if column is None:
        return None
    weights = column.numbers()
    least, most = weights.min(), weights.max()
    if least < 0 or most > 1e50:
        row = int(weights.argmin() if least < 0 else weights.argmax())
        raise InputError(
            f"holds the weight {weights[row]:g}. Give weights from 0 to 1e50, or pass "
            f"{keyword('weight', False)} if the column is something else.",
            at=column.place(row),
        )
    if most < 1e-50:
        raise NoRowsError(
            f"Every weight in {quoted(column.name)} is zero or nearly so. Give some rows weight."
        )
    return None if least > 0 else np.flatnonzero(weights)


def _remedy(policy: Missing, *, can_be_wrong: bool) -> str:
    remedy = f"Fix those rows, or pass {keyword('missing', 'drop')} to leave them out"
    if can_be_wrong:
        remedy += f", or {keyword('missing', 'wrong')} to count them as errors"
    if policy == "wrong":
        remedy += ": a missing number cannot be counted as wrong"
    return f"{remedy}."


def without_values(column: Column, values: Collection[str]) -> Column:
    """With an empty cell wherever it holds one of these, which the user says mean missing."""
    if column.kind == "list":
        return column
    if column.kind == "real":
        numbers = [float(value) for value in values if natural_order(value)[0] == 0]
        # A file may hold the code in single precision.
        with np.errstate(over="ignore"):
            rows = np.isin(
                numbers_or_nan(column), [*numbers, *np.array(numbers, np.float32).tolist()]
            )
    else:
        labels, keys = column.labels(), set(map(label_key, values))
        rows = np.array([*(label_key(name) in keys for name in labels.names), False])[labels.codes]
    return column.take(np.where(rows, -1, np.arange(len(rows)))) if rows.any() else column
