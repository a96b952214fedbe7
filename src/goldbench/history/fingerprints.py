"""Fingerprints that follow what cells mean, not how a file spelled or ordered them.

Stores hold these for good, so they rest on SHA-256 and never on a library's own hash or on
how it prints a float.
"""

import hashlib
import json
from collections.abc import Mapping

import numpy as np
import polars as pl

from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import Column, Gold, Inputs, Predictions, Repeats
from goldbench.core.objects import cached_property, frozen
from goldbench.core.roles import role_of
from goldbench.io.align.nesting import flat
from goldbench.io.columns.convert import as_column, tidy_series
from goldbench.tasks.registry import INCIDENTAL_ROLES

_LENGTH = 32
_NAMING_ROLES = ("id", "sentence", "query", "document", "image")
# These say how to look at a gold standard, or how to show it, and not what it is.
_INCIDENTAL_ROLES = INCIDENTAL_ROLES | {"word"}
_WHOLE = r"^\+?(-?[0-9]+)\.0*$|^\+([0-9]+)$"
_FRACTION = r"^[+-]?([0-9]*\.[0-9]+|[0-9]+\.?[0-9]*[eE][+-]?[0-9]+|\.[0-9]+[eE][+-]?[0-9]+)$"
_NARROW = 1e-3


@frozen(eq=False)
class CanonicalGold:
    """A gold standard with one spelling for each cell and one order for its rows."""

    items: Gold
    splits: Ints | None = None
    """The fold of each row, where rows are stacked fold after fold."""

    @cached_property
    def gold(self) -> Gold:
        """Flat, as a store holds it."""
        return flat(Inputs(self.items, ())).gold

    @property
    def positional(self) -> bool:
        """Whether a system answers row by row: an answer to each item, or a tag to each token."""
        return self.items.children is None or "sentence" in self.gold.columns

    @cached_property
    def cells(self) -> dict[str, pl.Series]:
        columns = _by_role(self.gold.columns, indicator=self.gold.indicators)
        roles = sorted(key for key in columns if role_of(key) not in _INCIDENTAL_ROLES)
        return {role: _canonical(role, columns[role]) for role in roles}

    @cached_property
    def key(self) -> str | None:
        """The role that names an item, if any does."""
        return next((role for role in _NAMING_ROLES if role in self.cells), None)

    @cached_property
    def order(self) -> Ints:
        """The rows by fold and item. A sentence's tokens keep their order."""
        keys = {"fold": self.splits, "item": self.cells.get(self.key or "")}
        frame = pl.DataFrame({name: key for name, key in keys.items() if key is not None})
        if not frame.width:
            return np.arange(len(self.gold))
        order = frame.select(pl.arg_sort_by(frame.columns, maintain_order=True))
        return order.to_series().to_numpy().astype(np.int64)

    @cached_property
    def fingerprint(self) -> str:
        frame = pl.DataFrame(self.cells)
        if self.splits is not None:
            return _digest(frame.unique().sort(frame.columns))
        if self.positional:
            return _digest(frame[self.order])
        # A row that only lists an item may be there because a system named that item.
        content = [role for role in frame.columns if role not in _NAMING_ROLES]
        frame = frame.filter(pl.any_horizontal(pl.col(role).is_not_null() for role in content))
        return _digest(frame.sort(frame.columns))

    def fingerprint_of(self, system: Predictions) -> str:
        """Equal for systems that give the same answers on this gold standard."""
        if system.repeats is not None:
            return self._of_repeats(system.repeats)
        (system,) = flat(Inputs(self.items, (system,))).systems
        columns = _by_role(
            system.columns, probability=system.probabilities, indicator=system.indicators
        )
        frame = pl.DataFrame({role: _canonical(role, columns[role]) for role in sorted(columns)})
        return _digest(frame[self.order] if self.positional else frame.sort(frame.columns))

    def _of_repeats(self, repeats: Repeats) -> str:
        answers, ids = repeats.answers, self.items.columns.get("id")
        item = as_column(repeats.item, "item") if ids is None else ids.take(repeats.item)
        columns = {"id": item, **repeats.columns}
        if (children := answers.children) is None:
            columns |= _by_role(
                answers.columns, probability=answers.probabilities, indicator=answers.indicators
            )
        else:
            columns = {role: own.take(children.item) for role, own in columns.items()}
            columns |= children.columns
        frame = pl.DataFrame({role: _canonical(role, columns[role]) for role in sorted(columns)})
        keys = ["id", *repeats.columns] if self.positional else frame.columns
        return _digest(frame.sort(keys, maintain_order=True))


def _by_role(columns: Mapping[str, Column], **by_class: Mapping[str, Column]) -> dict[str, Column]:
    classes = {f"{kind} {name}": own[name] for kind, own in by_class.items() for name in own}
    return {**columns, **classes}


def _digest(frame: pl.DataFrame) -> str:
    digest = hashlib.sha256(json.dumps([frame.columns, frame.height]).encode())
    for cells in frame.iter_columns():
        lengths = cells.str.len_bytes().cast(pl.Int64).fill_null(-1)
        digest.update(lengths.to_numpy().astype("<i8").tobytes())
        digest.update(cells.str.join("").cast(pl.Binary).item())
    return digest.hexdigest()[:_LENGTH]


def _canonical(role: str, column: Column) -> pl.Series:
    if role in _NAMING_ROLES:
        cells = column.series()
        return (
            pl.Series(column.texts(), dtype=pl.String)
            if cells.dtype.is_float()
            else _as_text(cells)
        )
    if column.kind != "list":
        return _spelled(tidy_series(column))
    rows, values = column.lists()
    flat = pl.DataFrame({"row": rows.astype(np.int64), "value": _spelled(values.series())})
    joined = flat.group_by("row").agg(pl.col("value").str.join("\x1f"))
    empty = pl.repeat("", len(column), dtype=pl.String, eager=True)
    return empty.scatter(joined["row"], joined["value"])


def _as_text(cells: pl.Series) -> pl.Series:
    return (cells.cast(pl.Int8) if cells.dtype == pl.Boolean else cells).cast(pl.String)


def _spelled(cells: pl.Series) -> pl.Series:
    """One spelling for `1`, `1.0` and `True`, and one for `0.5`, `0.50` and `5e-1`."""
    if cells.dtype.is_float():
        return _numerals(cells.cast(pl.Float64).to_numpy())
    if cells.dtype != pl.String:
        return _as_text(cells)
    text = pl.col("cell").str.replace(_WHOLE, "${1}${2}")
    text = text.str.replace("^(?i:true)$", "1").str.replace("^(?i:false)$", "0")
    cells = cells.to_frame("cell").select(text).to_series()
    rows = cells.str.contains(_FRACTION).arg_true()
    if len(rows):
        cells = cells.scatter(rows, _numerals(cells.gather(rows).cast(pl.Float64).to_numpy()))
    return cells


def _numerals(values: Floats) -> pl.Series:
    """Whole numbers in digits, and the rest by their bits.

    Exports disagree in the last digits, so fractions count to single precision, unless that
    would blur the column's values together.
    """
    whole = (np.floor(values) == values) & (np.abs(values) < 2.0**63)
    fractions = values[~whole & np.isfinite(values)]
    largest = np.abs(fractions).max(initial=0)
    if 1e-30 < largest < 1e30 and not 0 < np.ptp(fractions) < _NARROW * largest:
        values = np.where(whole, values, values.astype(np.float32))
    bits = "~" + pl.Series(np.ascontiguousarray(values).view(np.int64)).cast(pl.String)
    digits = pl.Series(np.where(whole, values, 0).astype(np.int64)).cast(pl.String)
    return digits.zip_with(pl.Series(whole), bits).scatter(np.flatnonzero(np.isnan(values)), None)
