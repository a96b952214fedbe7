"""The unit and the dates of a data set, where its user named none."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.inputs import Column, Gold, Unread
from goldbench.experiment.data.source import DataSource, Part
from goldbench.io.concat import end_to_end
from goldbench.io.schema.levels import FEWEST_LEVELS
from goldbench.io.schema.meanings import meaning_of
from goldbench.io.schema.other_columns import dates_aside
from goldbench.io.schema.timing import find_time
from goldbench.io.schema.units import as_units, find_units


def found_unasked(source: DataSource, parts: Sequence[Part], gold: Gold) -> dict[str, Column]:
    """Under the roles `group` and `time`. `gold` is that of the parts, one after another."""
    columns, found = _other_columns(parts), dict[str, Column]()
    if source.roles.get("group") is None and "group" not in gold.columns:
        sliced = {column.name for column in gold.by.values()}
        free = [one for one in columns if one.name not in sliced]
        if len(parts) == 1 and (ids := gold.columns.get("id")) is not None:
            free.append(Unread.of(ids)._replace(name="id"))
        for one in find_units(free, len(gold), [*filter(None, [gold.columns.get("truth")])])[:1]:
            units = as_units(one.read(None))
            # A factor of an experiment has equal counts too, and models must see all its levels.
            if (
                meaning_of(one.name) in ("id", "entity", "thing")
                or len(units.keys().names) >= FEWEST_LEVELS
            ):
                found["group"] = units
    if source.roles.get("time") is None and (
        dates := find_time(columns, len(gold), date_format=source.date_format, dates_only=True)
    ):
        found["time"] = dates
    return found


def _other_columns(parts: Sequence[Part]) -> list[Unread]:
    """Those that every part has, features or not, and that serve in no role."""
    tables = [part.whole for part in parts if part.whole is not None]
    if len(tables) < len(parts):
        return []
    kept = [part.gold.columns["row"].numbers().astype(np.intp) - 1 for part in parts]

    def read(name: str, rows: Ints | None) -> Column:
        if len(tables) == 1:
            return tables[0].sample(name, kept[0] if rows is None else kept[0][rows])
        each = [table.sample(name, own) for table, own in zip(tables, kept, strict=True)]
        return end_to_end(each) if rows is None else end_to_end(each).take(rows)

    names = [name for name in tables[0].names if name not in parts[0].used.values()]
    names += dates_aside(tables[0])
    return [Unread(n, partial(read, n)) for n in names if all(n in table for table in tables)]
