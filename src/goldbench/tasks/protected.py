"""The groups that one or several protected columns make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, keyword, listed
from goldbench.core.inputs import Gold
from goldbench.core.roles import Role, columns_in

PROTECTED = Role(
    "protected",
    help="Column of groups to find gaps between. Repeatable.",
    several=True,
    incidental=True,
)
MOST_GROUPS = 100


@dataclass(frozen=True)
class Protected:
    """Each row's protected group for fairness metrics: the protected columns, crossed."""

    codes: Ints
    levels: Sequence[Mapping[str, str]]
    """Each group's value in each column."""

    @classmethod
    def of(cls, gold: Gold) -> "Protected | None":
        columns = {name: one.labels() for name, one in columns_in(gold.columns, PROTECTED).items()}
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
                    "columns, and cut a number such as age into bands first."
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
