"""The base of each task's checked data: one system's answers beside the gold."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from goldbench.core.arrays import Floats, Index
from goldbench.core.inputs import sample_rows


@dataclass(frozen=True, kw_only=True, eq=False)
class Rows:
    """Every array field has one entry per item along its first axis."""

    weights: Floats | None = None

    def __len__(self) -> int:
        return next(len(one) for one in vars(self).values() if isinstance(one, np.ndarray))

    def take(self, index: Index) -> Self:
        return replace(self, **{name: array[index] for name, array in self._arrays().items()})

    def sampled(self, most: int = 20_000) -> Self:
        """Enough of them to check a guess on."""
        return self if (count := len(self)) < 2 * most else self.take(sample_rows(count, most))

    def lacks(self, need: str) -> str | None:
        """Why a metric with this need has no value here, or None if it has."""
        return None

    def _arrays(self) -> dict[str, Floats]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
