"""What a look at part of the items settles, and how a run that stopped there is reported."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from goldbench.core.about import WHY_STOPPED, Stopped
from goldbench.core.best import merit
from goldbench.core.digits import number
from goldbench.core.errors import counted
from goldbench.core.result import Comparison, Note, Result, changed, noted


def _against_leader(result: Result) -> tuple[str | None, list[Comparison]]:
    """The leading system, and its comparisons with the user's others on the deciding metric."""
    metric = next(iter(result.metrics), None)
    values = {
        one.system: merit(one.value, result.metrics[one.metric])
        for one in result.estimates
        if one.metric == metric and not (one.slice or one.class_) and one.system != result.baseline
    }
    leader = max(values, key=values.__getitem__, default=None)
    return leader, [
        one
        for one in result.comparisons
        if one.metric == metric and one.slice is None
        if leader in (pair := {one.system, one.against}) and pair <= values.keys()
    ]


def settled_by(result: Result) -> Literal["winner", "equivalent"] | None:
    """Whether the leader beats every rival, or is equivalent to each that it does not beat."""
    leader, compared = _against_leader(result)
    others = [one for one in compared if one.winner != leader]
    if not compared or any(one.verdict != "equivalent" for one in others):
        return None
    return "equivalent" if others else "winner"


def losers(result: Result) -> list[str]:
    """The systems that the leader has beaten."""
    leader, compared = _against_leader(result)
    beaten = (one for one in compared if one.winner == leader)
    return [one.against if one.system == leader else one.system for one in beaten]


def as_stopped(
    result: Result, stopped: Stopped, dropped: Sequence[tuple[str, Result]], level: float
) -> Result:
    """The result of a look, stated at the run's own level, with the systems that were dropped.

    Each of those has the numbers of the look at which it lost, on fewer items.
    """
    estimates, comparisons = list(result.estimates), _allowing(result, level)
    systems = list(result.systems)
    for name, then in reversed(dropped):
        note = Note("dropped", f"{name} was dropped after {counted(then.rows, then.unit)}")
        estimates += [
            noted(one, note) for one in then.estimates if one.system == name and not one.slice
        ]
        systems.append(name)
        comparisons += [
            noted(one, note)
            for one in _allowing(then, level)
            if name in (pair := {one.system, one.against}) and pair <= {*systems} and not one.slice
        ]
    said = f"{stopped['asked']:,} of the {counted(stopped['of'], 'item')} were asked"
    said += f", at a cost of {number(stopped['cost'], 3)}" if "cost" in stopped else ""
    if stopped["asked"] < stopped["of"]:
        said += f": the run stopped {WHY_STOPPED[stopped['reason']]}"
    allowed = " Intervals and p-values allow for its looks." * (result.level != level)
    conclusions = [*result.about.get("conclusions", ()), f"{said}.{allowed}"]
    return replace(
        result,
        level=level,
        systems=systems,
        estimates=estimates,
        comparisons=comparisons,
        about={**result.about, "stopped": stopped, "conclusions": conclusions},
    )


def _allowing(look: Result, level: float) -> list[Comparison]:
    """A look's comparisons, with p-values below `1 - level` just where it found a winner."""
    times = (1 - level) / (1 - look.level)
    return [
        changed(one, p_adjusted=min(one.p_adjusted * times, 1.0), more_units=None)
        for one in look.comparisons
    ]
