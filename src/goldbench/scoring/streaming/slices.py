"""The tallies of each slice, in memory that the limit on slices bounds."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from goldbench.core.errors import InputError, NeedsAllRowsError, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.labels import label_key
from goldbench.core.result import Finding
from goldbench.core.tally import Buckets, Tally
from goldbench.io.columns.bins import is_numeric, may_be_binned
from goldbench.scoring import slices
from goldbench.scoring.scope import BUCKETS_FOR_SLICES
from goldbench.scoring.setup import Setup
from goldbench.scoring.slices import EMPTY, Cuts
from goldbench.scoring.streaming.tallies import Tallies

BINS_FROM_FIRST_PART = FindingType(
    "bins-from-first-part",
    "info",
    "A stream's numeric slices were cut at the quantiles of its first part.",
)

MOST_CELLS = 2**25

Key = tuple[str, str]
"""A column, and the `label_key` of a value in it."""


@dataclass(frozen=True, eq=False)
class Slices:
    """Mergeable tallies for each slice of streamed data, with the bin edges that define them."""

    cuts: Cuts
    numeric: frozenset[str]
    """The columns that held numbers in some part."""
    names: Mapping[Key, str]
    tallies: Mapping[Key, Tallies]
    cells: int
    """Of one slice, without its sketches, which shrink as slices are added."""

    @classmethod
    def of(cls, setup: Setup, buckets: Buckets, whole: Tallies, cuts: Cuts | None) -> Self:
        """Without `cuts`, these rows settle them."""
        assert buckets.index is not None
        columns, systems = setup.problem.items.by, setup.problem.systems
        cuts = slices.cuts_of(columns, setup.options.bins) if cuts is None else cuts
        found = list(slices.slices_of(columns, cuts, NeedsAllRowsError))
        sums = (one.sums[0].size for one in whole.each.values() if isinstance(one, Tally))
        cells = BUCKETS_FOR_SLICES * sum(sums)
        _check_size(len(found), cells)
        names: dict[Key, str] = {}
        tallies: dict[Key, Tallies] = {}
        for name, items in found:
            ((column, level),) = name.items()
            own = Tallies.of(
                {system: rows.take(items) for system, rows in systems.items()},
                setup.metrics,
                Buckets(buckets.index[items] % BUCKETS_FOR_SLICES, BUCKETS_FOR_SLICES),
                among=len(found),
            )
            names[key := (column, label_key(level))] = level
            tallies[key] = tallies[key] + own if key in tallies else own
        numeric = (name for name, column in columns.items() if is_numeric(column))
        return cls(cuts, frozenset(numeric), names, tallies, cells)

    def __add__(self, other: Self) -> "Slices":
        for column in (name for name, edges in self.cuts.items() if edges != other.cuts[name]):
            raise InputError(
                f"The two sides cut {quoted(column)} at different values, each taken from its own "
                "first rows, so their slices cannot be merged. Cut the numbers yourself, and pass "
                f"the names of the bins as {keyword('by')}."
            )
        names, cells = {**other.names, **self.names}, max(self.cells, other.cells)
        slices.check_count(_counts(names), NeedsAllRowsError)
        _check_size(len(names), cells)
        tallies = {}
        for key in names:
            first, *rest = (side.tallies[key] for side in (self, other) if key in side.tallies)
            tallies[key] = sum(rest, first.among(len(names)))
        return Slices(self.cuts, self.numeric | other.numeric, names, tallies, cells)

    def __iter__(self) -> Iterator[tuple[dict[str, str], Tallies]]:
        for column, edges in self.cuts.items():
            keys = {name: key for key, name in self.names.items() if key[0] == column}
            for name in (*slices.in_order(keys.keys() - {EMPTY}, edges), EMPTY):
                if name in keys:
                    yield {column: name}, self.tallies[keys[name]]

    def as_in_memory(self, bins: int | None) -> bool:
        """Whether all the rows at once would surely be cut into these slices."""
        counts = _counts(self.names)
        return not any(may_be_binned(counts[column], bins) for column in self.numeric) and (
            all(edges is None for edges in self.cuts.values())
        )

    def findings(self, bins: int | None) -> list[Finding]:
        binned = [column for column, edges in self.cuts.items() if edges is not None]
        uncut = sorted(self.numeric.difference(binned)) if bins else []
        remarks = (
            (binned, "was cut into bins on the first part, so they may hold unequal shares of all"),
            (uncut, "held no numbers in the first part, so it was not cut into bins"),
        )
        return [
            BINS_FROM_FIRST_PART(f"{quoted(column)} {remark}.")
            for columns, remark in remarks
            for column in columns
        ]


def _counts(names: Mapping[Key, str]) -> Counter[str]:
    return Counter(column for column, level in names if level != EMPTY)


def _check_size(count: int, cells: int) -> None:
    if count * cells > MOST_CELLS:
        raise NeedsAllRowsError(
            f"With these classes and systems, at most {MOST_CELLS // cells:,} slices can be "
            f"tallied in parts, and there are {count:,}. Slice by a column with fewer values, or "
            "score the rows in memory."
        )
