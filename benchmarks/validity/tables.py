"""The simulation's results in Markdown: a summary for docs/statistics.md, and the details."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby
from typing import Any

import numpy as np

from benchmarks.validity.shares import Means
from benchmarks.validity.topic import Topic
from benchmarks.validity.trials import PEER_TRIALS

LEAST_COVERAGE = 0.92
MOST_FALSE_WINS = 0.065
LEAST_IN_SERIES, MOST_IN_SERIES = 0.9, 0.08

Cells = Sequence[Means]

_SHARES = {
    "coverage": "Coverage",
    "difference_coverage": "Of differences",
    "false_wins": "False wins",
    "warned": "Warned",
}
_COSTS = {
    "taken": "A unit or time taken",
    "doubted": "In doubt",
    "lost": "Power lost",
    "widening": "Wider",
}
_HEADER = " | ".join(_SHARES.values())
_SPREAD = "Cells | Coverage, mean | least | Of differences, mean | least | False wins, mean | most"

HEADING = "## Measured coverage\n"
_OPENING = """
`make validity` writes this section, and the [figures for each setting](validity.md).

Each trial draws units from a large population, whose values are therefore known, and compares
three systems: one, its exact equal, and a better one. A cell is one metric in one setting.
Intervals are nominally 95%, and a missing one counts as a miss. Every miss and false win counts,
*warned* or not by the number's own `note`. All figures are percentages.
"""
_INDEPENDENT = """### Independent units

Every default metric. {trials}
The targets are coverage of at least 92% in every cell and of 94% to
97% on average, and at most 6.5% false wins.
"""
_HOSTILE = """### Dependent and skewed data, with no flags

From formulas, and from public data that scikit-learn and statsmodels ship. A flag is given only
where a row names it. {trials}
The targets are 93% coverage and 6.5% false wins on clusters, and 90% and 8% on series.
"""
_CONTROLS = """### What independent rows pay

Samples of real tables with all their columns, against `--no-group --no-time`. The targets are at
most 10% more width, and 3 points of power lost.
"""


def _percent(share: float) -> str:
    return "" if np.isnan(share) else f"{100 * share:.1f}"


def _table(header: str, rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {header} |", "|---" * (header.count("|") + 1) + "|"]
    return "\n".join([*lines, *(f"| {' | '.join(row)} |" for row in rows)]) + "\n"


def _trials(cells: Cells) -> str:
    counts = Counter({cell["setting"]: cell["trials"] for cell in cells}.values())
    least, most = min(counts), max(counts)
    span = f"{least:,}" if least == most else f"{least:,} to {most:,}"
    error = 100 * np.sqrt(0.05 * 0.95 / least)
    return (
        f"A cell has {span} trials, so a share near 95% or 5%\nhas a standard error of up to "
        f"{error:.1f} points."
    )


def _over(cells: Cells, key: str, *ways: Callable[[Any], float]) -> list[str]:
    shares = [cell[key] for cell in cells if not np.isnan(cell[key])] or [np.nan]
    return [_percent(way(shares)) for way in ways]


def _spread(cells: Cells) -> list[str]:
    return [
        str(len(cells)),
        *_over(cells, "coverage", np.mean, min),
        *_over(cells, "difference_coverage", np.mean, min),
        *_over(cells, "false_wins", np.mean, max),
    ]


def _kind(cell: Means) -> str:
    return cell["setting"].partition(",")[0]


def _kind_and_flag(cell: Means) -> str:
    flags = [f"`{part}`" for part in cell["setting"].split(", ") if part.startswith("--")]
    return " with ".join([_kind(cell), *flags])


def _each(cells: Cells, **more: str) -> str:
    rows = (
        [
            c["setting"],
            f"`{c['metric']}`",
            f"{c['trials']:,}",
            *(_percent(c[k]) for k in _SHARES | more),
        ]
        for c in cells
    )
    header = " | ".join(["Setting | Metric | Trials", _HEADER, *more.values()])
    return _table(header, rows) if cells else "None.\n"


def _misses(cell: Means, errors: int = 0) -> bool:
    """By more than so many standard errors of a share that just meets its target."""

    def beyond(share: float, target: float) -> bool:
        return share > target + errors * np.sqrt(target * (1 - target) / cell["trials"])

    uncovered = (1 - cell["coverage"], 1 - cell["difference_coverage"])
    return beyond(cell["false_wins"], MOST_FALSE_WINS) or any(
        beyond(share, 1 - LEAST_COVERAGE + 1e-9) for share in uncovered
    )


def _is_poor(cell: Means) -> bool:
    return cell["coverage"] < LEAST_IN_SERIES or cell["false_wins"] > MOST_IN_SERIES


def _hostile(cells: Cells) -> str:
    kinds = dict.fromkeys(map(_kind_and_flag, cells))
    rows = ([kind, *_spread([c for c in cells if _kind_and_flag(c) == kind])] for kind in kinds)
    return _table(f"Data | {_SPREAD}", rows)


def _controls(cells: Cells) -> str:
    rows = (
        [kind, *chain(*(_over(own, key, np.mean) for key in _COSTS)), *_over(own, "widening", max)]
        for kind, group in groupby(cells, _kind)
        for own in [list(group)]
    )
    return _table(f"Rows | {' | '.join(_COSTS.values())} | in the worst table", rows)


def summary(settings: Cells, controls: Cells, hostile: Cells, contests: Cells) -> str:
    by_task = [[task, *_spread(list(own))] for task, own in groupby(settings, _kind)]
    keys = (*_SHARES, "plain_false_wins", "power", "plain_power")
    return "\n".join(
        [
            HEADING + _OPENING,
            _HOSTILE.format(trials=_trials(hostile)),
            _hostile(hostile),
            "Cells with a coverage under 90%, or over 8% false wins:\n",
            _each([cell for cell in hostile if _is_poor(cell)]),
            "With one run, the interval is about that model, and is here held to its recipe's "
            "mean.\nNothing in one run shows how much runs vary, so pass `--run`.\n",
            _CONTROLS,
            _controls(controls),
            _INDEPENDENT.format(trials=_trials(settings)),
            _table(f"Task | {_SPREAD}", [*by_task, ["all", *_spread(settings)]]),
            f"Of these cells, {sum(map(_misses, settings))} miss a target, as some must by chance. "
            "Those that miss by\nmore than a standard error:\n",
            _each([cell for cell in settings if _misses(cell, errors=1)]),
            "### Under cross-validation\n",
            "Accuracy through `gb.benchmark` on 200 rows, or 60 for leave-one-out. The plain test "
            "is the\npaired t-test on the folds. With five systems, a false win is any "
            "winner among their ten pairs.\n",
            _table(
                f"Protocol | Trials | {_HEADER} | plain | Power | plain",
                (
                    [c["setting"], str(c["trials"]), *(_percent(c[k]) for k in keys)]
                    for c in contests
                ),
            ),
        ]
    )


def details(settings: Cells, hostile: Cells) -> str:
    beside = [
        [
            c["setting"],
            f"`{c['metric']}`",
            *(
                f"{_percent(c[k])} / {_percent(c[f'peer_{k}'])}"
                for k in ("coverage", "false_wins", "power")
            ),
            f"{c['width']:.3g} / {c['peer_width']:.3g}",
        ]
        for c in settings
        if "peer_coverage" in c
    ]
    by_setting = groupby(settings, lambda cell: (cell["setting"], f"{cell['trials']:,}"))
    return "\n".join(
        [
            "# Coverage in each setting\n",
            "Written by `make validity`. [Statistics](statistics.md#measured-coverage) has the "
            "method and the summary.\n",
            "## Dependent and skewed data\n",
            "A setting that names a data set draws from it, and the others from a formula. For "
            "clusters and\ngroups, n counts those. With training runs, the true value is the "
            "recipe's mean over runs.\n",
            _each(hostile, power="Power"),
            "## Beside the usual tools\n",
            f"Each pair is goldbench / the usual tool, which ran on the first {PEER_TRIALS} "
            "trials. The usual interval\nis SciPy's percentile bootstrap of the rows. The usual "
            "test is the paired t-test on the rows or,\nfor F1, that bootstrap of the "
            "difference.\n",
            _table("Setting | Metric | Coverage | False wins | Power | Mean width", beside),
            "## Independent units, by setting\n",
            _table(
                f"Setting | Trials | {_SPREAD}",
                ([*names, *_spread(list(own))] for names, own in by_setting),
            ),
        ]
    )


def section(topic: Topic, cells: Cells) -> str:
    columns = topic.columns or _SHARES

    def shown(cell: Means, key: str) -> str:
        is_ratio = key in topic.ratios and not np.isnan(cell[key])
        return f"{cell[key]:.2f}" if is_ratio else _percent(cell[key])

    rows = (
        [c["setting"], f"`{c['metric']}`", f"{c['trials']:,}", *(shown(c, k) for k in columns)]
        for c in cells
    )
    header = " | ".join(["Setting | Metric | Trials", *columns.values()])
    return f"## {topic.title}\n\n{topic.method.strip()}\n\n{_table(header, rows)}"


def merged(*pages: str) -> str:
    """A later page's section takes the place of an earlier one with its heading."""
    parts = (part.strip() for page in pages for part in re.split(r"(?m)^(?=##? )", page))
    return "\n\n".join({one.partition("\n")[0]: one for one in parts if one}.values()) + "\n"
