"""The simulation's results in Markdown: a summary for docs/statistics.md, and the details."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

LEAST_COVERAGE = 0.92
MOST_FALSE_WINS = 0.065

Row = dict[str, Any]

_SHARES = "Coverage | Of differences | False wins"

_SPREAD = "Cells | Coverage, mean | least | Of differences, mean | least | False wins, mean | most"

HEADING = "## Measured coverage\n"
_OPENING = """
`make validity` writes this section, and the [figures for each setting](validity.md).

Each trial draws units from a large population, whose values are therefore known, and calls
`gb.compare` on three systems: one, its exact equal, and a better one. A cell is one default
metric in one setting, with {trials:,} trials, so a share near 95% or 5% has a standard error of
{error:.1f} points. Intervals are nominally 95%. A missing interval counts as a miss.
The targets are coverage of at least 92% in every cell and of 94% to 97% on average, and at most
6.5% false wins. All figures but widths are percentages.
"""


def _percent(share: float) -> str:
    return "" if np.isnan(share) else f"{100 * share:.1f}"


def _table(header: str, rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {header} |", "|---" * (header.count("|") + 1) + "|"]
    return "\n".join([*lines, *(f"| {' | '.join(row)} |" for row in rows)]) + "\n"


def _summary(name: str, cells: Sequence[Row]) -> list[str]:
    def over(key: str, *ways: Any) -> list[str]:
        return [_percent(way([cell[key] for cell in cells])) for way in ways]

    return [
        name,
        str(len(cells)),
        *over("coverage", np.nanmean, np.nanmin),
        *over("difference_coverage", np.nanmean, np.nanmin),
        *over("false_wins", np.nanmean, np.nanmax),
    ]


def _misses(cell: Row) -> bool:
    covered = (cell["coverage"], cell["difference_coverage"])
    return any(share < LEAST_COVERAGE for share in covered) or cell["false_wins"] > MOST_FALSE_WINS


def summary(cells: Sequence[Row], contests: Sequence[Row], trials: int) -> str:
    shares = ("coverage", "difference_coverage", "false_wins")
    by_task = groupby(cells, key=lambda cell: cell["setting"].partition(",")[0])
    missed = [
        [c["setting"], f"`{c['metric']}`", *(_percent(c[k]) for k in shares)]
        for c in cells
        if _misses(c)
    ]
    keys = (*shares, "plain_false_wins", "power", "plain_power")
    return "\n".join(
        [
            HEADING + _OPENING.format(trials=trials, error=100 * np.sqrt(0.05 * 0.95 / trials)),
            _table(
                f"Task | {_SPREAD}",
                [*(_summary(t, list(own)) for t, own in by_task), _summary("all", cells)],
            ),
            "### Cells that miss a target\n",
            _table(f"Setting | Metric | {_SHARES}", missed) if missed else "None.\n",
            "### Under cross-validation\n",
            "Accuracy through `gb.benchmark` on 200 rows, or 60 for leave-one-out. The plain test "
            "is the\npaired t-test on the folds. With five systems, a false win is any "
            "winner among their ten pairs.\n",
            _table(
                f"Protocol | Trials | {_SHARES} | plain | Power | plain",
                (
                    [c["setting"], str(c["trials"]), *(_percent(c[k]) for k in keys)]
                    for c in contests
                ),
            ),
        ]
    )


def details(cells: Sequence[Row]) -> str:
    beside = [
        [
            c["setting"],
            f"`{c['metric']}`",
            *(
                f"{_percent(c[k])} / {_percent(c['peer'][k])}"
                for k in ("coverage", "false_wins", "power")
            ),
            f"{c['width']:.3g} / {c['peer']['width']:.3g}",
        ]
        for c in cells
        if c["peer"]
    ]
    return "\n".join(
        [
            "# Coverage in each setting\n",
            "Written by `make validity`. [Statistics](statistics.md#measured-coverage) has the "
            "method and the summary.\n",
            "## Beside the usual tools\n",
            "Each pair is goldbench / the usual tool, which ran on the first 300 trials. The usual "
            "interval\nis SciPy's percentile bootstrap of the rows. The usual test is the paired "
            "t-test on the rows or,\nfor F1, that bootstrap of the difference.\n",
            _table("Setting | Metric | Coverage | False wins | Power | Median width", beside),
            "## By setting\n",
            _table(
                f"Setting | {_SPREAD}",
                (_summary(s, list(own)) for s, own in groupby(cells, key=lambda c: c["setting"])),
            ),
        ]
    )
