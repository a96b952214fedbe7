"""Dates and times as such. They are written out only if text is asked for."""

import re
from functools import cached_property

import polars as pl

from goldbench.core.arrays import Bools, Ints
from goldbench.core.inputs import Kind
from goldbench.core.origins import Origin
from goldbench.io.columns.text_column import TextColumn, gathered

_OFFSET = re.compile(r"([+-])([0-9]{2}):?([0-9]{2})")


class MomentColumn(TextColumn):
    """`offsets` are each cell's from UTC, where `moments` are local times with no zone."""

    def __init__(
        self, moments: pl.Series, name: str, origin: Origin, offsets: pl.Series | None = None
    ) -> None:
        super().__init__(moments, name, origin)
        self.moments, self._offsets = self.__dict__.pop("cells"), offsets

    @cached_property
    def cells(self) -> pl.Series:  # type: ignore[override]
        if not isinstance(dtype := self.moments.dtype, pl.Datetime):
            return pl.Series(self.moments.cast(pl.String))
        if self._offsets is not None:
            text = self.utc.dt.to_string("%F %T%.f")
        elif offset := _OFFSET.fullmatch(dtype.time_zone or ""):
            text = self.local.dt.to_string("%F %T%.f{}{}:{}".format(*offset.groups()))
        else:
            text = self.moments.dt.to_string("%F %T%.f" + ("%:z" if dtype.time_zone else ""))
        return text.str.strip_suffix(" 00:00:00")

    def __len__(self) -> int:
        return len(self.moments)

    @cached_property
    def kind(self) -> Kind:
        return "text"

    def take(self, rows: Ints) -> "MomentColumn":
        offsets = None if self._offsets is None else gathered(self._offsets, rows)
        moments = gathered(self.moments, rows)
        return MomentColumn(moments, self.name, self.origin.take(rows), offsets)

    def missing(self, *, numeric: bool = False) -> Bools | None:
        if numeric:
            return super().missing(numeric=True)
        return self.moments.is_null().to_numpy() if self.moments.has_nulls() else None

    @cached_property
    def utc(self) -> pl.Series:
        """Without a zone. A column that names none is taken as it is."""
        if self._offsets is not None:
            return pl.Series(self.moments - self._offsets)
        if not isinstance(dtype := self.moments.dtype, pl.Datetime):
            return pl.Series(self.moments.cast(pl.Datetime("us")))
        return pl.Series(self.moments.to_physical().cast(pl.Datetime(dtype.time_unit)))

    @cached_property
    def local(self) -> pl.Series:
        """As a clock in the column's zone shows them."""
        if self._offsets is not None:
            return pl.Series(self.moments)
        zone = getattr(self.moments.dtype, "time_zone", None)
        if offset := _OFFSET.fullmatch(zone or ""):
            sign, hours, minutes = offset.groups()
            return self.utc.dt.offset_by(f"{sign.strip('+')}{hours}h{minutes}m")
        return self.utc if zone is None else pl.Series(self.moments.dt.replace_time_zone(None))
