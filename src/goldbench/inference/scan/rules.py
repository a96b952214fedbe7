"""Every rule of one or two conditions, counted at once as products of matrices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from goldbench.core.arrays import Bools, Floats, Ints

Rule = tuple[int, int]
"""Two conditions by their numbers. A rule of one condition has it twice."""

_ROWS_AT_ONCE = 16_384
_ROWS_FOR_OVERLAP, _DRAWS = 1000, 30


@dataclass(frozen=True)
class Binned:
    """One feature: each row's bin, and for each condition on it the bins that meet it."""

    bins: Ints
    conditions: Bools
    """Of shape (conditions, bins)."""

    def take(self, rows: Ints) -> Self:
        return type(self)(self.bins[rows], self.conditions)


@dataclass(frozen=True)
class Rules:
    """The conditions on some features, and all their pairs."""

    features: Sequence[Binned]

    def __len__(self) -> int:
        return len(self.features[0].bins)

    def take(self, rows: Ints) -> "Rules":
        return Rules([one.take(rows) for one in self.features])

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        """Each condition's feature, and its number there."""
        return [(f, c) for f, one in enumerate(self.features) for c in range(len(one.conditions))]

    @cached_property
    def _unions(self) -> Any:
        """Sparse, with a row for each condition and a column for each bin."""
        blocks = [scipy.sparse.coo_array(one.conditions * 1.0) for one in self.features]
        return scipy.sparse.block_diag(blocks, "csr")

    def holds(self, rule: Rule) -> Bools:
        """The rows that meet a rule."""
        first, second = (
            self.features[f].conditions[c][self.features[f].bins]
            for f, c in map(self.places.__getitem__, rule)
        )
        return np.asarray(first & second)

    def sums(self, *values: Floats) -> Floats:
        """For each array of values, its sum over the rows of each rule: (arrays, first, second)."""
        widths = [one.conditions.shape[1] for one in self.features]
        cells = np.zeros((len(values), sum(widths), sum(widths)))
        for start in range(0, len(self), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            places = np.column_stack([one.bins[some] for one in self.features])
            marks = np.zeros((len(places), sum(widths)), np.float32)
            np.put_along_axis(marks, places + np.cumsum([0, *widths[:-1]]), 1, axis=1)
            for total, own in zip(cells, values, strict=True):
                total += marks.T @ (marks * own[some, None].astype(np.float32))
        return np.array([self._unions @ (self._unions @ own).T for own in cells])

    def effective_tests(self, allowed: Bools, z: float, rng: np.random.Generator) -> float:
        """How many independent tests would pass `z` by chance as often as any `allowed` rule does.

        It is found by importance sampling (Naiman and Priebe 2001): make one random rule pass, on
        normal noise, and count how many others pass with it. That depends only on how the rules
        overlap, which some of the rows show.
        """
        some = self.take(rng.permutation(len(self))[:_ROWS_FOR_OVERLAP])
        rows, counts = len(some), some.sums(np.ones(len(some)))[0]
        seen = allowed & (counts > 0) & (counts < rows)
        if not seen.any():
            return max(float(allowed.sum()), 1.0)
        noise = rng.standard_normal((_DRAWS, rows))
        noise -= noise.mean(axis=1, keepdims=True)
        passing = -scipy.special.ndtri(scipy.special.ndtr(-z) * (1 - rng.random(_DRAWS)))
        for draw, height, rule in zip(
            noise, passing, rng.choice(np.argwhere(seen), _DRAWS), strict=True
        ):
            contrast = (inside := some.holds(rule)) - inside.mean()
            contrast /= np.linalg.norm(contrast)
            draw += (height - draw @ contrast) * contrast
        spread = np.sqrt(counts[seen] * (1 - counts[seen] / rows))
        passed = (some.sums(*noise)[:, seen] / spread > z - 1e-3).sum(axis=1)
        return float(allowed.sum() * np.mean(1 / np.maximum(passed, 1)))
