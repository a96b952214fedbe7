"""Which rows had the event. Where a column's codes could mean either, the user must say."""

import re

import numpy as np

from goldbench.core.arrays import Bools
from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Gold
from goldbench.core.labels import label_key
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.core.roles import Role
from goldbench.tasks.options import POSITIVE

COMPETING_EVENTS_CENSORED = FindingType(
    "competing-events-censored", "info", "Several kinds of outcome all count as censored."
)
EVENT_MAYBE_REVERSED = FindingType(
    "event-maybe-reversed", "warning", "The column of events may mark censoring."
)

EVENT = Role(
    "event",
    (("event",), ("status", "event_observed")),
    help="Survival: column of 1 for an event, 0 if censored.",
)
# Yes and no answer a question that the column's name asks. The other words speak for themselves.
_YES, _NO = {"1", "yes", "y", "t"}, {"0", "no", "n", "f"}
_HAPPENED = _YES | {"event", "dead", "died", "death", "deceased", "failed", "failure"}
_CENSORED = _NO | {"censored", "alive", "living"}
_NAMES_OF_CENSORING = {"censored", "cnsr", "alive", "survived"}
_NAMES_OF_EITHER = {"cens", "censor", "censoring", "censorship"}
"""Published data sets use these for events as well as for censorings."""


def read_events(gold: Gold, options: Options) -> tuple[Bools, list[Finding]]:
    """Which rows had the event and were not censored, with findings on how the codes were read."""
    column = gold.columns.get(EVENT.name)
    if column is None:
        raise InputError(
            "Survival needs to know which durations ended in the event. Name that column with "
            f"{keyword(EVENT.name)}. If no row is censored, give a column of ones."
        )
    labels, positive = column.labels(), options[POSITIVE]
    chosen, findings = (
        _usual(column, labels.names) if positive is None else _named(column, labels.names, positive)
    )
    return np.array(chosen)[labels.codes], findings


def _named(
    column: Column, codes: tuple[str, ...], positive: object
) -> tuple[list[bool], list[Finding]]:
    chosen = [label_key(code) == label_key(positive) for code in codes]
    others = [code for code, is_event in zip(codes, chosen, strict=True) if not is_event]
    if len(others) < 2:
        return chosen, []
    if not any(chosen):
        raise InputError(
            f"{keyword('positive')} is {quoted(positive)}, and {quoted(column.name)} holds "
            f"{listed(codes)}. Choose the one that means the event."
        )
    message = (
        f"In {quoted(column.name)}, {listed(others)} all count as censored. If some are competing "
        "events, the metrics are cause-specific."
    )
    return chosen, [COMPETING_EVENTS_CENSORED(message)]


def _usual(column: Column, codes: tuple[str, ...]) -> tuple[list[bool], list[Finding]]:
    name, keys = quoted(column.name), [label_key(code).casefold() for code in codes]
    if not set(keys) <= _HAPPENED | _CENSORED:
        example = f" (in R's coding, {keyword('positive', 2)})" * (set(keys) <= {"1", "2"})
        raise InputError(
            f"{name} holds {listed(codes)}, which does not say which rows had the event. Name "
            f"the event's code with {keyword('positive')}{example}, and any other counts as "
            "censored. Or give 1 for an event and 0 for a censoring."
        )
    chosen = [key in _HAPPENED for key in keys]
    words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", column.name).casefold()))
    if not set(keys) <= _YES | _NO or words & {"not", "non"}:
        return chosen, []
    yes = next((code for code, key in zip(codes, keys, strict=True) if key in _YES), "1")
    no = next((code for code, key in zip(codes, keys, strict=True) if key in _NO), "0")
    if words & _NAMES_OF_CENSORING:
        raise InputError(
            f"By its name, {name} marks the rows that did not have the event. If so pass "
            f"{keyword('positive', no)}, and if {yes} is the event, {keyword('positive', yes)}."
        )
    if words & _NAMES_OF_EITHER:
        message = f"{yes} in {name} was read as the event, though the name may mean censored."
        remedy = (
            f"Pass {keyword('positive', yes)} to confirm that, or {keyword('positive', no)} if it "
            "is wrong."
        )
        return chosen, [EVENT_MAYBE_REVERSED(message, remedy)]
    return chosen, []
