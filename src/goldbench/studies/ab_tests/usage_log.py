"""A usage log: on each row the arm that served it, and how it turned out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, counted, keyword, listed, quoted, suggestion
from goldbench.core.inputs import Column
from goldbench.core.labels import Labels, label_key
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.io.align.missing import MISSING_COUNTED_WRONG, MISSING_DROPPED
from goldbench.io.table import Table
from goldbench.tasks.options import POSITIVE

_USUAL_PAIRS = (("0", "1"), ("no", "yes"), ("-1", "1"), ("failure", "success"))
_CONTROL = "control"


@dataclass(frozen=True, kw_only=True, eq=False)
class UsageLog:
    """The rows of an A/B test: each one's arm, outcome and group, if any."""

    arms: Labels
    """`control` first, and the others as they first appear."""
    outcomes: Floats
    positive: str | None
    """The outcome that is a success. None where outcomes are ratings."""
    groups: Ints | None
    used: Mapping[str, str]
    findings: Sequence[Finding]


def read_log(
    table: Table, arm: str, outcome: str, groups: Column | None, options: Options
) -> UsageLog:
    """Reads an A/B test's arms and outcomes from a table, treating missing values as asked."""
    columns = {"arm": table.column(arm), "outcome": table.column(outcome)}
    columns |= {} if groups is None else {"group": groups}
    used = {role: column.name for role, column in columns.items()}
    if len(set(used.values())) < len(used):
        raise InputError(
            f"{keyword('arm')}, {keyword('outcome')} and {keyword('group')} must be different "
            "columns."
        )
    columns, findings = _complete(columns, options)
    outcomes, positive = _outcomes(columns["outcome"], options)
    return UsageLog(
        arms=_arms(columns["arm"]),
        outcomes=outcomes,
        positive=positive,
        groups=columns["group"].keys().codes.astype(np.intp) if "group" in columns else None,
        used=used,
        findings=findings,
    )


def _complete(
    columns: dict[str, Column], options: Options
) -> tuple[dict[str, Column], list[Finding]]:
    drop = np.zeros(len(columns["arm"]), dtype=bool)
    findings = []
    for role, column in columns.items():
        missing = column.missing(numeric=role == "outcome" and column.kind in ("integer", "real"))
        if missing is None:
            continue
        rows = int(missing.sum())
        if options.missing == "error":
            failures = f", or {keyword('missing', 'wrong')} to count them as failures"
            raise InputError(
                f"has no {role} ({counted(rows, 'such row')}).\nFix those rows, or pass "
                f"{keyword('missing', 'drop')} to leave them "
                f"out{failures * (role == 'outcome')}.",
                at=column.place(int(missing.argmax())),
            )
        if role == "outcome" and options.missing == "wrong":
            kind, fate, remedy = MISSING_COUNTED_WRONG, "counted as failures", None
        else:
            drop |= missing
            kind, fate = MISSING_DROPPED, "left out"
            remedy = "If the arms differ in who leaves a gap, that biases the comparison."
        message = f"Rows with no {role} were {fate}: {rows:,}."
        findings.append(kind(message, remedy, {"rows": rows}))
    if drop.any():
        columns = {role: column.take(np.flatnonzero(~drop)) for role, column in columns.items()}
    return columns, findings


def _arms(column: Column) -> Labels:
    arms = column.labels()
    if len(arms.names) < 2:
        raise InputError(
            f"Column {quoted(column.name)} holds {counted(len(arms.names), 'arm')} on the usable "
            f"rows, and a comparison needs two. Check {keyword('arm')}."
        )
    first = np.unique(arms.codes, return_index=True)[1]
    order = np.lexsort((first, np.array([name.casefold() != _CONTROL for name in arms.names])))
    return Labels(np.argsort(order)[arms.codes], tuple(arms.names[code] for code in order))


def _outcomes(column: Column, options: Options) -> tuple[Floats, str | None]:
    labels = None if column.kind == "real" and options[POSITIVE] is None else column.labels()
    keys = [] if labels is None else [label_key(name).casefold() for name in labels.names]
    success = next((pair[1] for pair in _USUAL_PAIRS if keys and {*keys} <= {*pair}), None)
    if options[POSITIVE] is not None:
        assert labels is not None
        success = label_key(options[POSITIVE]).casefold()
        if success not in keys:
            raise InputError(
                f"No outcome is {quoted(options[POSITIVE])}: they are "
                f"{listed(labels.names)}.{suggestion(str(options[POSITIVE]), labels.names)} Check "
                f"{keyword('positive')}."
            )
    if labels is not None and success is not None:
        hits = np.array([*(key == success for key in keys), False], dtype=np.float64)
        return hits[labels.codes], labels.names[keys.index(success)] if hits.any() else success
    if column.kind not in ("integer", "real"):
        raise InputError(
            f"Column {quoted(column.name)} holds {listed(column.labels().names)}, which are not "
            f"all numbers. Name the outcome that is a success with {keyword('positive')}, or give "
            "numbers, with empty cells for gaps."
        )
    if column.missing(numeric=True) is not None:
        raise InputError(
            f"A missing rating cannot be counted as a failure. Pass {keyword('missing', 'drop')}."
        )
    return column.numbers(), None
