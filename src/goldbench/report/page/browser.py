"""The data of the page's browser of items, which `templates/items.js` shows."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.result import Result
from goldbench.report.document.parts import Document, Link
from goldbench.report.document.view import MOST_PICKED, View
from goldbench.report.names import MENU_WIDTH, told_apart
from goldbench.report.page.item_cells import shown
from goldbench.report.page.item_filters import partitions
from goldbench.report.page.item_lists import ItemLists
from goldbench.scoring.explaining.items import described, item_ids
from goldbench.scoring.setup import Setup

_MOST_BYTES = 3_000_000
_MOST_COUNTS = 150_000


def browser_data(
    result: Result, document: Document, setups: Sequence[tuple[Setup, Ints]], room: int
) -> str:
    """JSON of about `room` bytes at most, with an entry for each evaluation.

    A gate of several systems has an evaluation for each. The text is safe inside a script element.
    """
    tables = [one.table for one in document.exhibits if one.table]
    links = [cell.link for table in tables for row in table.rows for cell in row if cell.link]
    share = min(room, _MOST_BYTES) // len(setups)
    return _json([_evaluation(result, *one, links, share) for one in setups])


def _json(data: Any) -> str:
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def _size(data: Any) -> int:
    return len(_json(data).encode(errors="replace")) + 1


def _evaluation(
    result: Result, setup: Setup, items: Ints, links: Sequence[Link], room: int
) -> dict[str, Any]:
    systems = list(setup.problem.rivals or setup.problem.systems)
    every = len(systems)
    if every > 2:
        standing = View(result).order
        systems.sort(key=lambda name: standing.index(name) if name in standing else len(standing))
        del systems[MOST_PICKED:]
    filters = list(partitions(result, setup, items, systems, links))
    # Every pair of systems has a count for every filter.
    while (
        len(systems) > 2 and len(systems) ** 2 * sum(len(p.names) for p in filters) > _MOST_COUNTS
    ):
        last = systems.pop()
        filters = [one for one in filters if one.system != last]
    losses, orders = zip(*(_worst_first(setup, name, items) for name in systems), strict=True)
    lists = ItemLists(losses, orders, filters)
    chosen = lists.chosen()
    shared, answers = _columns(setup, systems, items[chosen])
    data: dict[str, Any] = {
        "systems": systems,
        "shortNames": list(told_apart(systems, MENU_WIDTH).values()),
        "systemsLeftOut": every - len(systems),
        "noun": "item" if setup.layout.item is None else "sample",
        "graded": lists.graded,
        "filters": [(one.kind, names, one.system) for one in filters for names in one.names],
        "counts": lists.counts(),
        "shared": list(shared),
        "own": [list(columns) for columns in answers],
        "items": [],
    }
    room -= _size(data)
    ids = item_ids(setup, items[chosen]).cast(str).to_list()
    for item in _items(lists, chosen, ids, [shared, *answers]):
        if (room := room - _size(item)) < 0:
            break
        data["items"].append(item)
    return data


def _worst_first(setup: Setup, system: str, items: Ints) -> tuple[Floats, Ints]:
    """A system's losses, and the items in their order, with ties broken as the task would."""
    problem, rows = setup.problem, setup.problem.systems[system]
    losses = np.nan_to_num(problem.item_scores(rows, None).losses[items])
    # Sorting takes most of the time, and the items that are right need no order.
    wrong, severity = np.flatnonzero(losses > 0), problem.severity(rows)
    ties = (problem.losses(rows) if severity is None else severity)[items[wrong]]
    order = wrong[np.lexsort((-ties, -losses[wrong]))]
    return losses, np.concatenate([order, np.flatnonzero(losses <= 0)])


Columns = dict[str, Sequence[Any]]


def _columns(setup: Setup, systems: Sequence[str], items: Ints) -> tuple[Columns, list[Columns]]:
    """What the systems share, such as the question and the gold, and what each has of its own."""
    inputs = setup.cleaned.inputs
    shared: Columns = {name: one.take(items).texts() for name, one in inputs.gold.shown.items()}
    extra, answers = {one.system: one.shown for one in inputs.systems}, []
    for system in systems:
        own = described(setup, system, items)
        if "truth" in own:
            shared["truth"] = own.pop("truth")
        for name, column in extra.get(system, {}).items():
            own[f"{name}_" if name in own else name] = column.take(items).texts()
        answers.append(own)
    return shared, answers


def _items(
    lists: ItemLists, chosen: Ints, ids: Sequence[str], sides: Sequence[Columns]
) -> Iterator[list[Any]]:
    """Each item's id, its filters, its loss and rank in each system, and its cells."""
    firsts = np.cumsum([0, *(len(one.names) for one in lists.partitions[:-1])]).tolist()
    codes = np.column_stack([one.codes[chosen] for one in lists.partitions]).tolist()
    losses = np.column_stack([own[chosen] for own in lists.losses]).tolist()
    is_chosen = np.zeros(len(lists.losses[0]), bool)
    is_chosen[chosen] = True
    places = np.argsort(np.argsort(chosen))
    ranks = np.column_stack([np.argsort(own[is_chosen[own]])[places] for own in lists.orders])
    for at, name in enumerate(ids):
        held = [first + code - 1 for first, code in zip(firsts, codes[at], strict=True) if code]
        cells = [[shown(column[at]) for column in side.values()] for side in sides]
        yield [name, held, losses[at], ranks[at].tolist(), *cells]
