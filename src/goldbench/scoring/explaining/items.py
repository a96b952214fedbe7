"""Every item of an evaluation, with its gold, each system's answer and its loss."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.arrays import Bools, Ints
from goldbench.core.inputs import Column, Fold, Inputs, is_numbering
from goldbench.core.options import Options
from goldbench.core.result import Result
from goldbench.scoring.folds import without_row_order
from goldbench.scoring.setup import Setup, set_up
from goldbench.scoring.slices import cuts_of, slices_of

FOUND_SLICE = "found_slice"


def set_up_again(inputs: Inputs, options: Options, folds: Sequence[Fold]) -> tuple[Setup, Ints]:
    """An evaluation's setup, and the items that its tables show."""
    setup = set_up(without_row_order(inputs) if folds else inputs, options)
    return setup, first_pass(setup, folds)


def first_pass(setup: Setup, folds: Sequence[Fold]) -> Ints:
    """All the items, or of a repeated cross-validation those of its first repeat."""
    if not folds:
        return np.arange(len(setup.problem.items))
    rows = np.concatenate([fold.rows for fold in folds if fold.repeat == folds[0].repeat])
    return rows if setup.kept is None else np.flatnonzero(np.isin(setup.kept, rows))


def found_rules(result: Result, setup: Setup, items: Ints) -> dict[str, Bools]:
    """Each rule that the search found for a setup's systems, with which of these items it holds."""
    if (table := result.tables.get("found_slices")) is None:
        return {}
    return {
        row["rule"]: np.isin(items, members, kind="table")
        for row, members in zip(table.rows, table.members, strict=False)
        if row["system"] in setup.problem.systems
    }


def item_frame(result: Result, setup: Setup, items: Ints) -> pl.DataFrame:
    """A row for each of these items and each system, or for each sample where there are several.

    The columns are `id`, `system`, those by which the task describes an answer, `loss`, the
    slices and shown columns, and after a search `found_slice`.
    """
    problem, inputs = setup.problem, setup.cleaned.inputs
    shared = {**_slices(setup, items), **_texts(inputs.gold.shown, items)}
    if inputs.gold.searched is not None:
        found = found_rules(result, setup, items)
        first = np.argmax([*found.values(), np.ones(len(items), bool)], axis=0)
        rules = pl.Series([*found, None], dtype=pl.String)
        shared = {FOUND_SLICE: rules.gather(first), **shared}
    shown, ids, frames = (
        {one.system: one.shown for one in inputs.systems},
        item_ids(setup, items),
        [],
    )
    for system, rows in problem.rivals.items():
        losses = problem.item_scores(rows, None).losses[items]
        own = {name: _series(cells) for name, cells in described(setup, system, items).items()}
        columns = {"id": ids, "system": pl.repeat(system, len(items), eager=True), **own}
        columns["loss"] = pl.Series(losses)
        for name, cells in {**shared, **_texts(shown.get(system, {}), items)}.items():
            columns[f"{name}_" if name in columns else name] = cells
        frames.append(pl.DataFrame(columns))
    return pl.concat(frames, how="diagonal_relaxed")


def described(setup: Setup, system: str, items: Ints) -> dict[str, Sequence[Any]]:
    """The task's description of a system's answers, with the texts that it shortened made whole."""
    problem, inputs = setup.problem, setup.cleaned.inputs
    columns = dict(problem.describe(problem.systems[system], items))
    answers = {one.system: one.columns for one in inputs.systems}
    given = {**inputs.gold.columns, **answers.get(system, {})}
    for name in columns.keys() & given.keys():
        cells = columns[name] = list(columns[name])
        cut = [at for at, cell in enumerate(cells) if isinstance(cell, str) and cell[-3:] == "..."]
        for at, text in zip(cut, given[name].take(items[cut]).texts(), strict=True):
            cells[at] = text
    return columns


def item_ids(setup: Setup, items: Ints) -> pl.Series:
    """These items' ids. With no ids, an item's is its row's number from 0."""
    ids = setup.problem.items.columns.get("id")
    if ids is None:
        return pl.Series(items if setup.kept is None else setup.kept[items])
    if is_numbering(ids):
        numbers = ids.numbers()
        return pl.Series((numbers[items] - min(numbers.min(), 1)).astype(np.int64))
    return pl.Series(ids.take(items).texts(), dtype=pl.String)


def _slices(setup: Setup, items: Ints) -> dict[str, pl.Series]:
    """Each column of `by`, with a number's bin in place of the number."""
    by, named = setup.problem.items.by, dict[str, Any]()
    for name, rows in slices_of(by, cuts_of(by, setup.options.bins)) if by else ():
        for column, level in name.items():
            named.setdefault(column, np.full(len(setup.problem.items), None))[rows] = level
    return {name: pl.Series(own[items].tolist(), dtype=pl.String) for name, own in named.items()}


def _texts(columns: Mapping[str, Column], items: Ints) -> dict[str, pl.Series]:
    return {k: pl.Series(one.take(items).texts(), dtype=pl.String) for k, one in columns.items()}


def _series(cells: Sequence[Any]) -> pl.Series:
    return pl.Series(list(cells), strict=False, nan_to_null=True)
