"""The population stability index (PSI) of scores and features, which needs no labels."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtri

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import counted, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Predictions, numbers_or_nan, sample_rows
from goldbench.core.labels import label_key
from goldbench.core.result import Axis, Curve, Drawing, Finding
from goldbench.inference.tests.sequential import LOOKS
from goldbench.io.columns.convert import as_column
from goldbench.studies.monitoring.periods import Periods

DRIFT = FindingType(
    "drift",
    "warning",
    "Scores or a feature are distributed unlike the reference's.",
    "That is no alarm: only labels can show whether the system has got worse.",
)

_BINS = 10
_MOST_CATEGORIES = 20
_NOTABLE = 0.1
"""The usual bar of credit scoring. With many rows, far less is already beyond chance."""
_FEWEST_EXPECTED = 5


@dataclass(frozen=True)
class Drift:
    """The population stability index (PSI) of one column in each period, against the reference."""

    name: str
    psi: Floats
    df: int
    scale: Floats
    """With no drift, PSI is this times a chi-squared variable (Yurdakul and Naranjo 2020)."""
    enough: Bools
    """Whether a period has rows enough for that to hold."""

    @classmethod
    def of(
        cls,
        name: str,
        reference: Column,
        live: Column,
        periods: Periods,
        units: tuple[float, Floats],
    ) -> "Drift":
        """`units` counts the independent ones in the reference, and in each period."""
        before, now = _binned(reference, live)
        bins = int(max(before.max(), now.max())) + 1
        expected = np.bincount(before, minlength=bins)
        cells = np.multiply(periods.codes, bins, dtype=np.int32) + now
        seen = np.bincount(cells, minlength=len(periods) * bins).reshape(-1, bins)
        # A bin that only one side fills gets half a row on the other, or its log would be infinite.
        used = (seen > 0) | (expected > 0)
        p, q = (np.maximum(own, 0.5) / own.sum(axis=-1, keepdims=True) for own in (seen, expected))
        psi = (used * (p - q) * np.log(p / q)).sum(axis=1)
        filled = int(np.count_nonzero(expected))
        scale = 1 / units[0] + 1 / units[1]
        return cls(name, psi, max(filled - 1, 1), scale, 1 / scale >= _FEWEST_EXPECTED * filled)

    def by_chance(self, alpha: float) -> Floats:
        """What a period with no drift passes with this probability."""
        return np.asarray(self.scale * chdtri(self.df, alpha))

    def drifted(self, alpha: float) -> Bools:
        looks = np.maximum(np.arange(1, len(self.psi) + 1), LOOKS)
        bar = self.scale * chdtri(self.df, alpha / looks)
        return np.asarray(self.enough & (self.psi > np.maximum(bar, _NOTABLE)))


def answers_of(system: Predictions) -> dict[str, Column]:
    """The column of a system's output to check for drift: score, prediction or top probability."""
    for role in ("score", "prediction"):
        if (column := system.columns.get(role)) is not None and column.kind != "list":
            return {role: column}
    if not system.probabilities:
        return {}
    every = [numbers_or_nan(column) for column in system.probabilities.values()]
    return {"largest probability": as_column(np.maximum.reduce(every), "probability")}


def _binned(reference: Column, live: Column) -> tuple[Ints, Ints]:
    """The bin of each row of the reference and of the log, for the PSI.

    Tenths of the reference, or its commonest values and the rest. Empty cells are a bin too.
    """
    if reference.kind in ("real", "integer"):
        numbers = numbers_or_nan(reference)
        known = numbers[sample_rows(len(numbers), 200_000)]
        known = known[~np.isnan(known)]
        if reference.kind == "real" or len(np.unique(known)) > _MOST_CATEGORIES:
            shares = np.arange(1, _BINS) / _BINS
            edges = np.unique(np.quantile(known, shares, method="inverted_cdf"))
            return _between(numbers, edges), _between(numbers_or_nan(live), edges)
    before, now = reference.labels(), live.labels()
    counts = np.bincount(before.codes[before.codes >= 0], minlength=len(before.names))
    common = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
    place = {label_key(before.names[code]): at for at, code in enumerate(common, 1)}
    first, second = (
        side.recoded([place.get(label_key(name), 0) for name in side.names]) + 1
        for side in (before, now)
    )
    return first, second


def _between(numbers: Floats, edges: Floats) -> Ints:
    """Each number's bin among `edges`, with 0 for NaN. A few comparisons beat a search."""
    bins = np.ones(len(numbers), np.int8)
    for edge in edges:
        bins += numbers > edge
    bins[np.isnan(numbers)] = 0
    return bins


def table(drifts: list[Drift], periods: Periods, level: float) -> list[Mapping[str, Any]]:
    """A row for each period and column: its PSI, what chance gives, and whether it drifted."""
    columns = [(d, d.by_chance(1 - level), d.drifted((1 - level) / len(drifts))) for d in drifts]
    return [
        {
            "period": period,
            "column": drift.name,
            "psi": round(float(drift.psi[at]), 6),
            "by_chance": round(float(chance[at]), 6),
            "drifted": bool(drifted[at]) if drift.enough[at] else None,
        }
        for at, period in enumerate(periods.names)
        for drift, chance, drifted in columns
    ]


def curves(drifts: list[Drift], periods: Periods, level: float) -> Iterator[Curve]:
    """Each column's PSI over time, and the level that chance alone stays under."""
    for at, drift in enumerate(drifts):
        drawing = Drawing(
            f"Drift in {drift.name}",
            f"With no drift, {level:.0%} of periods stay under the line of chance. Drift needs no "
            "labels, and says nothing on quality.",
            Axis("", "date"),
            Axis("Population stability index", "from-zero"),
            "points",
            order=2,
        )
        for name, y in (("PSI", drift.psi), ("chance", drift.by_chance(1 - level))):
            if drift.enough.any():
                x, y = periods.seconds[drift.enough].tolist(), y[drift.enough]
                yield Curve(kind=f"drift_{at + 1}", system=name, x=x, y=y.tolist(), drawing=drawing)


def findings(drifts: list[Drift], periods: Periods, level: float) -> Iterator[Finding]:
    """A warning for each column whose distribution has drifted from the reference's."""
    for drift in drifts:
        if len(found := np.flatnonzero(drift.drifted((1 - level) / len(drifts)))):
            last = found[-1]
            yield DRIFT(
                f"{quoted(drift.name)} is distributed unlike the reference's in "
                f"{counted(len(found), periods.unit)}, first in that of {periods.names[found[0]]}. "
                f"In that of {periods.names[last]} its PSI is {drift.psi[last]:.2f}, where chance "
                f"gives up to {drift.by_chance(1 - level)[last]:.2g}.",
                evidence={"column": drift.name, "periods": [periods.names[at] for at in found]},
            )
