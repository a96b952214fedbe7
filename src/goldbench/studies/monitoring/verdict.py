"""Says whether the alarm rang: when the change began, where it lies, or what could have shown."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from goldbench.core.digits import number, with_interval
from goldbench.core.errors import counted, keyword
from goldbench.core.findings import FindingType
from goldbench.core.result import Estimate, Finding
from goldbench.studies.monitoring.watch import MonitoredMetric, Watch

MONITOR_ALARM = FindingType(
    "monitor-alarm", "error", "A monitored system has got worse than its reference."
)

REFERENCE_UNSTEADY = FindingType(
    "reference-unsteady",
    "warning",
    "The metric already moves by more than chance within the reference.",
)

_SOON = 4
_LIKELY = float(ndtri(0.8))
_MOST_NAMED = 3
_UNSTEADY_BELOW = 0.002
_WHY_NOT_JUDGED = {"no labels": "no labels", "undefined": "an undefined metric"}


class Verdict(NamedTuple):
    """A monitor's conclusion: its headline and, on an alarm, the metric and the change point."""

    headline: str
    alarm: Finding | None = None
    track: MonitoredMetric | None = None
    began: int | None = None
    worst_slice: MonitoredMetric | None = None
    """The slice that rang, or else the one that shows the change most clearly."""


def verdict_of(watch: Watch, states: Sequence[str]) -> Verdict:
    """The verdict on the periods that could be judged, and a sentence on those that could not."""
    verdict, unit = _of_judged(watch), watch.periods.unit
    unjudged = [state for state in states if state in _WHY_NOT_JUDGED]
    if not 0 < len(unjudged) < len(states):
        return verdict
    latest = list(takewhile(_WHY_NOT_JUDGED.__contains__, reversed(states)))
    earlier = len(unjudged) - len(latest)
    which = [f"the latest {counted(len(latest), unit).removeprefix('1 ')}"] * bool(latest)
    which += [counted(earlier, f"earlier {unit}")] * bool(earlier)
    why = " or ".join(dict.fromkeys(map(_WHY_NOT_JUDGED.__getitem__, unjudged)))
    said = f"{' and '.join(which).capitalize()} could not be judged, with {why}."
    # An all-clear on old periods must not pass for one on the present.
    lines = [said, verdict.headline] if latest and not verdict.alarm else [verdict.headline, said]
    return verdict._replace(headline="\n".join(lines))


def _of_judged(watch: Watch) -> Verdict:
    """Describes the first alarm and when the change began, or else the change it could detect."""
    firsts = {track: int(track.alarms.argmax()) for track in watch.tracks if track.alarms.any()}
    if not firsts:
        return Verdict(_quiet(watch))
    look = min(firsts.values())
    # The whole speaks before its slices.
    track = max(
        (one for one, first in firsts.items() if first == look),
        key=lambda one: (one.slice is None, one.over_the_line[:, look].max()),
    )
    began = track.worst_chart(look).likeliest_start(look)
    names, unit = watch.periods.names, watch.periods.unit
    since, places = watch.over(track, began, look), _where(watch, track, began, look)
    change = "changed" if track.metric.best == "neither" else "got worse"
    said = [
        f"Alarm in the {unit} of {names[look]}: {track.metric.name} {change}{track.place}, "
        f"probably from the {unit} of {names[began]}.",
        f"From then until the alarm it was {_shown(since)}{' there' * bool(track.slice)}, against "
        "the reference's "
        f"{_shown(track.reference)}.",
    ]
    if track.slice is None and places:
        more = f", and in {len(places) - _MOST_NAMED} more slices" * (len(places) > _MOST_NAMED)
        figures = (
            f"{one.place} ({number(watch.over(one, began, look).value, 3)} against "
            f"{number(one.reference.value, 3)})"
            for one in places[:_MOST_NAMED]
        )
        said.append(f"It shows{' and'.join(figures)}{more}.")
    elif track.slice is None and any(one.slice for one in watch.tracks):
        said.append("No one slice shows it alone.")
    ringing = np.any([one.alarms for one in watch.tracks], axis=0)
    latest = int(watch.codes.max())
    if latest > look:
        state = "still rings" if ringing[latest] else "does not ring"
        last = np.array([latest + 1]), np.array([min(_SOON, latest - look)])
        lately = max(chart.scores(*last)[0] for one in firsts for chart in one.charts)
        if ringing[latest] and lately < ndtri(watch.live.options.level):
            recent = counted(int(last[1][0]), unit)
            said.append(f"It rings on for that alone: the latest {recent} showed no loss.")
        else:
            said.append(f"It {state} in the {unit} of {names[latest]}.")
    evidence: dict[str, Any] = {
        "period": names[look],
        "began": names[began],
        "metric": track.metric.name,
        "slice": track.slice,
        "slices": [one.slice for one in places],
        "value": since.value,
        "reference": track.reference.value,
        "periods": [names[at] for at in np.flatnonzero(ringing)],
    }
    message = (
        f"The alarm rang in {counted(int(ringing.sum()), unit)}, first in that of {names[look]}."
    )
    remedy = (
        f"Look at what changed around {names[began]}: the inputs, the labelling or the system. "
        "Once that is mended, or accepted as the new reference, watch only the periods after it."
    )
    alarm = MONITOR_ALARM(message, remedy, evidence)
    return Verdict(
        "\n".join(said), alarm, track, began, track if track.slice else next(iter(places), None)
    )


def _where(watch: Watch, rung: MonitoredMetric, began: int, look: int) -> list[MonitoredMetric]:
    """The slices that are worse in those periods, by one look at each, the clearest first."""
    slices = [one for one in watch.tracks if one.slice and one.metric is rung.metric]
    window = np.array([look + 1]), np.array([look + 1 - began])
    scores = {one: max(chart.scores(*window)[0] for chart in one.charts) for one in slices}
    bar = -ndtri((1 - watch.live.options.level) / max(len(slices), 1))
    return sorted((one for one in slices if scores[one] > bar), key=lambda one: -scores[one])


def _quiet(watch: Watch) -> str:
    whole = [track for track in watch.tracks if track.slice is None]
    track, unit, margin = whole[0], watch.periods.unit, watch.live.options.margin
    chart = track.charts[0]
    sizes = chart.periods.size[chart.periods.size > 0]
    if not len(sizes):
        return f"There is no verdict: {track.metric.name} is undefined in every {unit}."
    what = f"{track.metric.name} is not" if len(whole) == 1 else f"none of {len(whole)} metrics is"
    by = f" by more than {margin:g}" if margin else ""
    slices = len({str(one.slice) for one in watch.tracks if one.slice})
    where = f", overall or in {counted(slices, 'slice')}" * bool(slices)
    said = (
        f"No alarm in {counted(len(sizes), unit)}: {what} shown to be worse than in the "
        f"reference{by}{where}."
    )
    error = np.sqrt(
        chart.reference.variance * (1 / chart.reference.size + 1 / (_SOON * np.median(sizes)))
    )
    cut = chart.critical_values(np.full_like(track.alpha, track.alpha[0]))[-1]
    if (visible := float((cut + _LIKELY) * error[0])) > 0:
        said += (
            f"\nA lasting change of {visible + (margin or 0):.2g} in {track.metric.name} would "
            f"likely ring within {counted(_SOON, unit)}."
        )
    return said


def unsteady(own: Watch) -> list[Finding]:
    """Warns if the reference's own periods differ by more than chance, by Cochran's Q test.

    `own` is the reference, monitored against itself.
    """
    track, margin = own.tracks[0], own.live.options.margin or 0
    chart = track.charts[0]
    kept = chart.periods.size > 0
    if kept.sum() < 2 or not chart.reference.variance[0] > 0:
        return []
    variances = np.maximum(chart.periods.variance, chart.reference.variance * chart.inflation)
    weights, values = (chart.periods.size / variances)[kept], chart.periods.value[kept]
    q = weights @ (values - weights @ values / weights.sum()) ** 2
    # DerSimonian and Laird's estimate of the spread between them.
    spread = np.sqrt(
        max(q - len(values) + 1, 0) / (weights.sum() - weights @ weights / weights.sum())
    )
    if chdtrc(len(values) - 1, q) > _UNSTEADY_BELOW or margin >= 2 * spread:
        return []
    wanted = float(f"{3 * spread:.1g}")
    return [
        REFERENCE_UNSTEADY(
            f"Within the reference, {track.metric.name} already moves from {own.periods.unit} to "
            f"{own.periods.unit} by more than chance, typically by {spread:.2g}. Such swings are "
            "real, and can ring the alarm.",
            f"If they do not matter, pass {keyword('margin', wanted)}, or choose a longer "
            f"{keyword('period')}.",
            {"spread": float(spread)},
        )
    ]


def _shown(one: Estimate) -> str:
    return with_interval(one.value, one.low, one.high)


def statuses(watch: Watch | None, labelled: Sequence[int]) -> list[str]:
    """Each period's status: "alarm", "no alarm", "undefined" or "no labels"."""
    if watch is None:
        return ["no labels"] * len(labelled)
    alarms = np.any([track.alarms for track in watch.tracks], axis=0)
    defined = np.any([track.charts[0].periods.size > 0 for track in watch.tracks], axis=0)
    return [
        "alarm" if rung else "no alarm" if known else "undefined" if count else "no labels"
        for rung, known, count in zip(alarms, defined, labelled, strict=True)
    ]
