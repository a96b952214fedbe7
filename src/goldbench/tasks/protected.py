"""The groups that one or several protected columns make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Ints, split_by
from goldbench.core.errors import InputError, counted, keyword, listed
from goldbench.core.inputs import Gold
from goldbench.core.metric import Metric
from goldbench.core.roles import Role, columns_in
from goldbench.io.columns.bins import edges_of, levels_of
from goldbench.tasks.hooks import Breakdown

PROTECTED = Role(
    "protected",
    help="Column of groups to find gaps between. Repeatable.",
    several=True,
    incidental=True,
)
MOST_GROUPS = 100
ENOUGH_ROWS = 30
"""Of a group that can be judged. With fewer, a rate near a half is not known to within 0.18."""


@dataclass(frozen=True)
class Protected:
    """Each row's protected group for fairness metrics: the protected columns, crossed."""

    codes: Ints
    levels: Sequence[Mapping[str, str]]
    """Each group's value in each column."""

    @classmethod
    def of(cls, gold: Gold, bins: int | None) -> "Protected | None":
        """A number such as age is cut into bands, as a column of slices is."""
        given = columns_in(gold.columns, PROTECTED)
        columns = {name: levels_of(one, edges_of(one, bins)) for name, one in given.items()}
        if not columns:
            return None
        codes, levels = np.zeros(len(gold), np.intp), [dict[str, str]()]
        for name, labels in columns.items():
            crossed = codes * len(labels.names) + labels.codes
            present = np.bincount(crossed) > 0
            if (count := int(present.sum())) > MOST_GROUPS:
                raise InputError(
                    f"{keyword(PROTECTED.name)} makes {counted(count, 'group')} or more of "
                    f"{listed(list(columns))}, and the limit is {MOST_GROUPS}. Cross fewer "
                    f"columns, or cut numbers into fewer bands with {keyword('bins')}."
                )
            pairs = (divmod(int(one), len(labels.names)) for one in np.flatnonzero(present))
            levels = [levels[before] | {name: labels.names[own]} for before, own in pairs]
            codes = (np.cumsum(present) - 1)[crossed]
        return cls(codes, levels)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(
            ", ".join(f"{column} = {value}" for column, value in level.items())
            for level in self.levels
        )

    def breakdown(
        self, title: str, metrics: Sequence[Metric], shown: int | None = None
    ) -> Breakdown:
        """The table `groups`: these metrics in each group, of which the first are `shown`."""
        slices = list(zip(self.levels, split_by(self.codes), strict=True))
        return Breakdown(name="groups", title=title, slices=slices, metrics=metrics, shown=shown)


NEEDS_ALL_ROWS = f"{keyword(PROTECTED.name)} needs all the rows at once. Score them in memory."
