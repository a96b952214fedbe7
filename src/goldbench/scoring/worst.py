"""The items that each system got most wrong."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import ROW_NUMBERS
from goldbench.core.parallel import chunks, in_threads
from goldbench.core.result import Listing
from goldbench.core.rows import Rows
from goldbench.scoring.setup import Setup
from goldbench.tasks.problem import Problem

_SHOWN = 10


def worst_errors(setup: Setup, systems: Mapping[str, Rows], among: Ints | None) -> Listing:
    """A table of the items with the largest loss for each system, other than the baseline."""
    problem, kept = setup.problem, setup.kept
    ids = problem.items.columns.get("id")
    listed: list[dict[str, Any]] = []
    for system, rows in systems.items():
        if system == setup.problem.baseline:
            continue
        items, losses = _worst(problem, rows)
        overall = items if among is None else among[items]
        if ids is None:
            positions = (overall if kept is None else kept[overall]) + 1
            names: dict[str, Any] = {"row": positions.tolist()}
        else:
            own = ids.take(overall)
            numbered = ids.name == ROW_NUMBERS
            names = {"row": own.numbers().astype(int).tolist()} if numbered else {"id": own.texts()}
        described = {**problem.describe(rows, items), "loss": losses.tolist()}
        columns = {**names, **shown_beside(setup, system, overall), **described}
        listed += [
            {"system": system, **dict(zip(columns, cells, strict=True))}
            for cells in zip(*columns.values(), strict=True)
        ]
    keys = dict.fromkeys(key for row in listed for key in row)
    return Listing("Worst errors", [keys | row for row in listed])


def _worst(problem: Problem[Any], rows: Rows) -> tuple[Ints, Floats]:
    parts = chunks(len(rows)) if problem.sampling.poolable else [slice(0, len(rows))]

    def leaders(part: slice, floor: float) -> tuple[Ints, Floats]:
        some = rows if len(parts) == 1 else rows.take(part)
        losses = problem.losses(some) if (finer := problem.severity(some)) is None else finer
        above = np.flatnonzero(losses > floor)
        if len(above) > _SHOWN:
            bar = np.sort(losses[above])[-_SHOWN]
            tied = np.flatnonzero(losses == bar)[:_SHOWN]
            above = np.concatenate([np.flatnonzero(losses > bar), tied])
        return above + part.start, losses[above]

    # The first chunk sets a bar that few later items pass, so later chunks need no sorting.
    first = leaders(parts[0], 0.0)
    floor = float(first[1].min()) if len(first[1]) >= _SHOWN else 0.0
    found = [first, *in_threads(lambda part: leaders(part, floor), parts[1:])]
    items, losses = (np.concatenate(side) for side in zip(*found, strict=True))
    order = np.lexsort((items, -losses))[:_SHOWN]
    worst = items[order]
    alone = problem.sampling.poolable and len(worst)
    return worst, problem.losses(rows.take(worst)) if alone else losses[order]


def shown_beside(setup: Setup, system: str, items: Ints) -> dict[str, Sequence[str | None]]:
    """The cells that the user asked to see beside these items and a system's answers to them."""
    inputs = setup.cleaned.inputs
    sides = (inputs.gold, *(one for one in inputs.systems if one.system == system))
    return {name: one.take(items).texts() for side in sides for name, one in side.shown.items()}
