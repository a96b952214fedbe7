"""Splits as a table that any other tool can follow."""

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, counted
from goldbench.core.result import Listing, Result
from goldbench.experiment import auditing
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.provenance import provenance, versions
from goldbench.experiment.splitting.design import designed
from goldbench.experiment.splitting.leakage import guard
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.experiment.splitting.splits import Splits, make_splits

_MOST_LINES = 200_000_000


def assign(data: Dataset, protocol: Protocol, seed: int) -> tuple[Result, pl.DataFrame]:
    """Splits a data set, and returns a report with the table that assigns rows to folds."""
    data, protocol = designed(data, protocol)
    splits = make_splits(data, protocol, seed)
    used = {k: v for k, v in data.used.items() if k != "time" or data.times is not None}
    findings = [*data.findings, *guard(data, splits, protocol.allow_overlap), *splits.findings]
    findings += auditing.copies(data, auditing.audited(data), splits)
    sizes = [
        {"repeat": split.repeat, "fold": split.fold}
        | {"training_rows": split.training_rows(len(data)), "test_rows": len(split.test)}
        for split in splits.each
    ]
    result = Result(
        command="split",
        task=None if data.target is None else data.task,
        rows=len(data),
        seed=seed,
        headline=f"{counted(len(sizes), 'split')} of {counted(len(data), 'row')}.",
        findings=findings,
        tables={"splits": Listing("Size of each split", sizes, in_summary=True)},
        about={
            "columns": used,
            "inferred": sorted(data.inferred & used.keys()),
            **provenance(data, splits),
            "versions": versions(),
        },
    )
    return result, _table(data, splits)


def _table(data: Dataset, splits: Splits) -> pl.DataFrame:
    """The splits as a table of rows and their folds.

    Where each repeat tests every row once, the fold that tests a row says it all.
    """
    each, count = splits.each, len(data)
    plain = all(s.train is None for s in each) and len(splits.stacked()) == count * each[-1].repeat
    if not plain and count * len(each) > _MOST_LINES:
        raise InputError(f"These splits would fill over {_MOST_LINES:,} lines. Ask for fewer.")
    sides = [(split, "test", split.test) for split in each]
    sides += [] if plain else [(split, "train", split.training(count)) for split in each]
    rows = np.concatenate([own for _, _, own in sides])
    side = np.repeat(np.arange(len(sides)), [len(own) for _, _, own in sides])
    keys = pl.DataFrame(
        [(split.repeat, split.fold, role) for split, role, _ in sides],
        schema=["repeat", "fold", "role"],
        orient="row",
    )
    names = [] if data.ids is None else [data.names_of(rows)]
    table = pl.DataFrame([*names, pl.Series("row", data.numbers[rows]), *keys[side]])
    return (
        table.drop("role").sort("repeat", "row") if plain else table.sort("repeat", "fold", "row")
    )
