"""The ranks of three or more systems, and the frontier of quality against cost."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

from goldbench.core.best import merit
from goldbench.core.result import Listing, Result
from goldbench.report import verdict

_READING = (
    "All true ranks lie between best and worst at once, at the report's level. A system's best "
    "rank is one more than the number of systems that are shown to be better."
)


def with_leaderboard(result: Result) -> Result:
    """The result with its table `leaderboard`, if it compares more than two systems.

    The verdicts on all pairs hold together, and so do the ranks that they leave open (Mogstad,
    Romano, Shaikh and Wilhelm 2024).
    """
    metric = next(iter(result.metrics), "")
    if len(result.systems) < 3 or result.command not in ("compare", "run", "rank"):
        return result
    found, best = verdict.overall(result, metric), result.metrics.get(metric, "neither")
    order = [s for s in verdict.contenders(result) if s in found and not math.isnan(found[s].value)]
    if len(order) < 3 or best == "neither":
        return result
    merits = {system: merit(found[system].value, best) for system in order}
    wins, losses = Counter[str](), Counter[str]()
    for one in result.comparisons:
        if (one.metric, one.slice) == (metric, None) and one.winner:
            loser = one.against if one.winner == one.system else one.system
            if one.winner in merits and loser in merits:
                wins[one.winner] += 1
                losses[loser] += 1
    rows: list[dict[str, Any]] = []
    for system in order:
        rank = 1 + sum(other > merits[system] for other in merits.values())
        rows.append(
            {
                "system": system,
                "value": found[system].value,
                "rank": rank,
                # A test of ranks or signs can put systems in another order than their means do.
                "best_rank": min(rank, 1 + losses[system]),
                "worst_rank": max(rank, len(order) - wins[system]),
            }
        )
    if second := verdict.second_outcome(result):
        points = {
            s: (merits[s], merit(v, second.best)) for s, v in second.values.items() if s in merits
        }
        for row in rows:
            row.setdefault(second.name, second.values.get(row["system"]))
            row["on_frontier"] = _is_undominated(points.get(row["system"]), list(points.values()))
    board = Listing("Leaderboard", rows, reading=_READING)
    return replace(result, tables={**result.tables, "leaderboard": board})


def _is_undominated(
    own: tuple[float, float] | None, every: list[tuple[float, float]]
) -> bool | None:
    if own is None:
        return None
    return not any(one != own and one[0] >= own[0] and one[1] >= own[1] for one in every)
