"""Signs in the data that a risk or an event does not mean what it was taken to."""

import numpy as np

from goldbench.core.arrays import Bools, Floats
from goldbench.core.errors import counted, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Gold
from goldbench.core.result import Finding
from goldbench.tasks.survival.events import EVENT_MAYBE_REVERSED
from goldbench.tasks.survival.metrics import SurvivalData
from goldbench.tasks.survival.pairs import TIE_TOLERANCE, Ranks

RISK_REVERSED = FindingType(
    "risk-reversed", "warning", "A system's risks seem to run the wrong way."
)
RISKS_NEARLY_TIED = FindingType(
    "risks-nearly-tied",
    "warning",
    "Many risks are so close that they count as tied.",
    "Give them on a wider scale, such as their logarithms or ranks.",
)
RISK_IS_EVENT = FindingType(
    "risk-is-event",
    "warning",
    "A system's risks are identical to the events.",
    "Check that the event was not passed twice, and that the system could not see it.",
)

_CLEARLY_BELOW_CHANCE = 0.45
_STANDARD_ERRORS = 3
_FEWEST_AT_THE_END = 10
_FEWEST_TO_MATCH = 20
_MOST_FALSE_TIES = 0.01


def reversed_risk(system: str, rows: SurvivalData, gold: Gold) -> list[Finding]:
    """Warns if a system's C index is clearly below 0.5, as when its risks have the wrong sign."""
    value = rows.harrell.value
    if not value < _CLEARLY_BELOW_CHANCE:
        return []
    # At worst, the rows of a group, or one id's rows in repeated folds, are worth one.
    units = gold.columns.get("group", gold.columns.get("id"))
    share = 1 if units is None else len(units.keys().names) / len(rows)
    if (0.5 - value) * 2 * np.sqrt(share * rows.harrell.pairs.trials()) < _STANDARD_ERRORS:
        return []
    message = (
        f"{quoted(system)} gives the lower risk to the earlier event in most pairs: its C index is "
        f"{value:.3f}, where chance is 0.5."
    )
    remedy = (
        "A higher score must mean an earlier event. If these are predicted durations or chances "
        f"of survival, negate them, which gives {1 - value:.3f}."
    )
    return [RISK_REVERSED(message, remedy, {"system": system})]


def false_ties(system: str, rows: SurvivalData) -> list[Finding]:
    """Warns if risks are on so tiny a scale that the absolute tolerance ties ones that differ."""
    if (rows.ranks.high - rows.ranks.low).max() == 1:
        return []
    with np.errstate(over="ignore"):
        # Single precision merges what differs by rounding alone.
        distinct = np.unique(rows.risk.astype(np.float32)).astype(np.float64)
    ranks = Ranks.of(distinct)
    if (ranks.high - ranks.low - 1).mean() <= _MOST_FALSE_TIES * len(distinct):
        return []
    message = (
        f"Many risks of {quoted(system)} differ by under {TIE_TOLERANCE:g}, and count as tied."
    )
    return [RISKS_NEARLY_TIED(message, evidence={"system": system})]


def risk_is_event(system: str, rows: SurvivalData) -> list[Finding]:
    """Warns if a system's risks are identical to the event indicator.

    It would pass for a good model, since such a risk does not score 1.
    """
    if len(rows) < _FEWEST_TO_MATCH or np.ptp(rows.risk) == 0 or (rows.risk != rows.event).any():
        return []
    message = f"The risks of {quoted(system)} are identical to the events in every row."
    return [RISK_IS_EVENT(message, evidence={"system": system})]


def events_at_the_end(name: str, duration: Floats, event: Bools) -> list[Finding]:
    """Warns if all the rows with the longest duration had the event, as if the codes were swapped.

    Rows pile up at the longest duration when a study ends, and those rows are censored.
    """
    last = event[duration == duration.max()]
    if len(last) < _FEWEST_AT_THE_END or not last.all() or event.all():
        return []
    if len(last) < np.unique(duration[event], return_counts=True)[1].max():
        return []
    message = (
        f"By {quoted(name)}, all {counted(len(last), 'row')} with the longest duration had the "
        "event. Rows that reach the end of a study are usually censored."
    )
    remedy = f"Check the column, and name the event's code with {keyword('positive')}."
    return [EVENT_MAYBE_REVERSED(message, remedy)]
