"""The columns of a benchmark's data that are shown beside its items, or searched for slices."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from goldbench.core.inputs import Gold, Inputs
from goldbench.core.schema import Schema
from goldbench.experiment.data.features import is_sparse
from goldbench.experiment.data.forms import table_of
from goldbench.experiment.data.source import DataSource, Part
from goldbench.io.schema.context import with_context
from goldbench.io.schema.other_columns import OtherColumns
from goldbench.io.schema.roles import as_list


def in_context(
    gold: Gold, source: DataSource, tested: Part, asked: Collection[str], unit: str | None
) -> tuple[Gold, Sequence[str]]:
    """The gold with those columns, and the names to show that must be fields of the answers.

    `tested` is the last of the gold's rows: all of them, unless there is a test file. `asked` are
    the columns that chat models are asked, which are shown unasked.
    """
    named = list(dict.fromkeys([*asked, *([] if source.show is None else as_list(source.show))]))
    if not named and (source.find_slices is None or source.find_slices is False):
        return gold, []
    rows = tested.gold.columns["row"].numbers().astype(np.intp) - 1
    table = tested.whole
    if table is None and not is_sparse(tested.features):
        table, rows = table_of(tested.features), np.arange(len(rows))
    others, known = None, []
    if table is not None:
        # Rows that are only trained on are never shown, so any row can stand for them.
        rows = np.concatenate([np.zeros(len(gold) - len(rows), np.intp), rows])
        roles = {name for role, name in tested.used.items() if role != "time"} - {*named}
        others = OtherColumns([(table, [name for name in table.names if name not in roles], rows)])
        known = [name for name in named if name in table]
    inputs = Inputs(gold, (), schema=Schema().naming({"group": unit}), others=others)
    found = with_context(inputs, known or None, source.find_slices).gold
    return replace(gold, shown=found.shown, searched=found.searched), [
        name for name in named if name not in known
    ]
