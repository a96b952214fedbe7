"""Which system people prefer: win rates, and strengths that allow for who met whom."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from goldbench.core.about import About
from goldbench.core.arrays import Floats
from goldbench.core.errors import InputError, counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column
from goldbench.core.options import Options
from goldbench.core.result import (
    INTERVALS_OFF,
    Best,
    Comparison,
    Estimate,
    Finding,
    Listing,
    Note,
    Result,
    noted,
    notes_of,
)
from goldbench.core.version import __version__
from goldbench.inference.intervals.average import Average
from goldbench.inference.tests.few_flips import sign_bound
from goldbench.io.table import Table
from goldbench.scoring.agreement import no_bolder_than
from goldbench.scoring.comparisons import judged, tested
from goldbench.scoring.families import pairs
from goldbench.studies.common import check_options, estimate, too_few_in, with_widest_grouping
from goldbench.studies.preferences import biases, bradley_terry
from goldbench.studies.preferences.bradley_terry import Fit
from goldbench.studies.preferences.reading import Preferences, read_preferences, side_names

STRENGTH_UNBOUNDED = FindingType(
    "strength-unbounded",
    "warning",
    "A system never lost or tied, so the data set no limit to its strength.",
    "Trust the order more than the size of the gap.",
)

MOST_SYSTEMS = 300
_METHOD = "sandwich"


def rank(preferences: Preferences, options: Options) -> Result:
    """Bradley-Terry strengths and win rates from preferences, with a Wald test of each pair."""
    names = preferences.systems
    if len(names) > MOST_SYSTEMS:
        raise InputError(
            f"The preferences name {counted(len(names), 'system')}, and the limit is "
            f"{MOST_SYSTEMS}. Rank fewer at a time."
        )
    won = bradley_terry.points_won(preferences)
    unbounded = _unbounded(won, names)
    correction = biases.corrected(preferences, options.level, bounded=not unbounded)
    fit, values = correction.fit, correction.fit.values
    fits = {"strength": fit} | ({biases.UNCORRECTED: correction.plain} if correction.biases else {})
    metrics: dict[str, Best] = dict.fromkeys(("strength", "win_rate", *fits), "high")
    rates = [_win_rate(preferences, code, options.seed) for code in range(len(names))]
    doubts = [_doubt(name, rate, options) for name, rate in zip(names, rates, strict=True)]
    estimates = []
    for code, name in enumerate(names):
        rate = estimate(name, "win_rate", rates[code], options)
        level = None if doubts[code] else options.level
        strength, *uncorrected = (
            noted(_strength(name, metric, own, code, level), *notes_of(rate))
            for metric, own in fits.items()
        )
        estimates += [strength, rate, *uncorrected]
    compared, bounds = [], list(map(_sign_bound, rates))
    for (j, i), (system, against) in zip(
        combinations(range(len(names)), 2), pairs(names), strict=True
    ):
        lead, doubt = float(values[i] - values[j]), doubts[i] or doubts[j]
        one = Comparison(system=system, against=against, metric="strength", difference=lead)
        if doubt:
            compared.append(noted(one, doubt))
            continue
        one = tested(one, "wald", fit.contrast(i, j, options.level))
        compared.append(no_bolder_than(one, min(bounds[i], bounds[j]), options.level))
    groups = preferences.groups
    grouped: About = {} if groups is None else {"groups": int(groups.max()) + 1}
    compared = judged(compared, metrics, options, grouped.get("groups", len(preferences.a)))
    findings = [*preferences.findings, *unbounded, *correction.findings]
    if any(one.winner for one in compared):
        findings += biases.unmeasured_position(preferences)
    tables = {"head_to_head": Listing("Head to head", _head_to_head(preferences, won))}
    description = "Bradley-Terry strengths in log odds, ties as half a win"
    if correction.biases:
        description += f", corrected for {' and '.join(correction.biases)}"
    return Result(
        command="rank",
        rows=len(preferences.a),
        unit="preference",
        systems=names,
        metrics=metrics,
        level=options.level,
        seed=options.seed,
        estimates=estimates,
        comparisons=compared,
        findings=findings,
        tables=tables | ({"biases": correction.table} if correction.table.rows else {}),
        about={
            "columns": preferences.used,
            "margin": options.margin,
            "protocol": {"description": description},
            "versions": {"goldbench": __version__},
            **grouped,
        },
    )


def _strength(system: str, metric: str, fit: Fit, at: int, level: float | None) -> Estimate:
    bare = Estimate(system=system, metric=metric, value=float(fit.values[at]))
    if level is None:
        return bare
    ends = fit.test(at, level).bounds
    assert ends is not None
    return replace(bare, low=ends[0], high=ends[1], method=_METHOD)


def _unbounded(won: Floats, names: tuple[str, ...]) -> list[Finding]:
    count, part = connected_components(won, connection="weak")
    if count > 1:
        inside, outside = (np.array(names)[own].tolist() for own in (part == 0, part > 0))
        raise InputError(
            f"No preference links {listed(inside)} with {listed(outside)}, so they cannot be put "
            "on one scale. Collect some between them, or rank each set alone."
        )
    count, part = connected_components(won, connection="strong")
    if count == 1:
        return []
    unbeaten = next(p for p in range(count) if not won[np.ix_(part != p, part == p)].any())
    top = np.array(names)[part == unbeaten].tolist()
    finding = STRENGTH_UNBOUNDED(
        f"None of the others ever beat or tied with {listed(top)}, so the data set no upper limit "
        "to that lead. One imagined tie for each system keeps the strengths finite.",
        evidence={"systems": top},
    )
    return [finding]


def _win_rate(preferences: Preferences, code: int, seed: int) -> Average:
    rows = np.flatnonzero((preferences.a == code) | (preferences.b == code))
    points, groups = preferences.points[rows], preferences.groups
    own = np.where(preferences.a[rows] == code, points, 1 - points)
    return Average(own, None if groups is None else groups[rows], (0.0, 1.0), seed)


def _sign_bound(rate: Average) -> float:
    """The least p-value that a system's decided votes, or groups of them, can support."""
    leads = rate.values - 0.5
    leads = leads if rate.groups is None else np.bincount(rate.groups, leads).astype(np.float64)
    return sign_bound(leads[leads != 0])


def _doubt(name: str, rate: Average, options: Options) -> Note | None:
    if not options.intervals:
        return INTERVALS_OFF
    few = too_few_in(rate, "preference")
    return few and few._replace(text=f"{name} has {few.text}")


def _head_to_head(preferences: Preferences, won: Floats) -> list[dict[str, Any]]:
    names, tied = preferences.systems, preferences.points == 0.5
    ties = np.zeros_like(won)
    np.add.at(ties, (preferences.a[tied], preferences.b[tied]), 1)
    ties += ties.T
    wins, games = won - ties / 2, won + won.T
    return [
        {
            "system": names[i],
            "against": names[j],
            "wins": int(wins[i, j]),
            "ties": int(ties[i, j]),
            "losses": int(wins[j, i]),
            "win_rate": float(won[i, j] / games[i, j]),
        }
        for i, j in zip(*np.nonzero(np.tril(games)), strict=True)
    ]


def rank_preferences(table: Table, options: Options, group: Any = None) -> Result:
    """Ranks the systems in a table of pairwise preferences by Bradley-Terry strength."""
    check_options(options, (), "pairwise preferences")

    def measured(groups: Column | None) -> Result:
        return rank(read_preferences(table, groups), options)

    return with_widest_grouping(measured, table, group, [*(side_names(table) or ()), "winner"])
