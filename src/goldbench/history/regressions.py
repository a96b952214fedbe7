"""The items that a system used to get right and now gets wrong."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.history.pairing import PairedComparison
from goldbench.scoring.explaining.items import first_pass
from goldbench.scoring.worst import shown_beside

MOST_LISTED = 1000
_RARELY_RIGHT = 0.1


class _Item(NamedTuple):
    was_wrong: bool
    gain: float
    name: dict[str, Any]
    before: dict[str, Any]
    after: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Regressions:
    """Those of two parts of the rows add up to those of both."""

    grown: list[_Item]
    """Items whose loss grew: first those that were right, and no more than `MOST_LISTED`."""
    items: int
    right: int
    """In the reference."""
    flips: Ints
    """How many went from right to wrong, and how many the other way."""
    moves: Ints
    """How many losses grew, and how many shrank."""
    extremes: frozenset[float]
    """The least and the greatest loss above zero, of each part."""

    @classmethod
    def of(cls, pairing: PairedComparison, first_row: int = 0) -> Self:
        assert pairing.reference is not None
        problem, kept = pairing.setup.problem, pairing.setup.kept
        old, new = problem.systems[pairing.reference], problem.systems[pairing.system]
        before, after = problem.losses(old), problem.losses(new)
        items = _each_once(pairing)
        items = items[problem.winnable(old)[items]]
        was, now = before[items], after[items]
        found = items[now > was]
        found = found[np.lexsort((before[found] - after[found], before[found] > 0))[:MOST_LISTED]]
        ids = problem.items.columns.get("id")
        names: dict[str, Any] = (
            {"row": ((found if kept is None else kept[found]) + first_row + 1).tolist()}
            if ids is None
            else {"id": ids.take(found).texts()}
        )
        sides = (
            {**shown_beside(pairing.setup, system, found), **problem.describe(rows, found)}
            for system, rows in ((pairing.reference, old), (pairing.system, new))
            if len(found)
        )
        shown = (names, *sides)
        grown = [
            _Item(
                before[i] > 0,
                before[i] - after[i],
                *({k: v[at] for k, v in s.items()} for s in shown),
            )
            for at, i in enumerate(found)
        ]
        wrong = np.concatenate([was[was > 0], now[now > 0]])
        return cls(
            grown,
            items=len(items),
            right=int((was == 0).sum()),
            flips=np.array([((was == 0) & (now > 0)).sum(), ((was > 0) & (now == 0)).sum()]),
            moves=np.array([(now > was).sum(), (now < was).sum()]),
            extremes=frozenset((wrong.min(), wrong.max()) if len(wrong) else ()),
        )

    def __add__(self, other: Self) -> "Regressions":
        return Regressions(
            sorted(self.grown + other.grown, key=lambda item: item[:2])[:MOST_LISTED],
            self.items + other.items,
            self.right + other.right,
            self.flips + other.flips,
            self.moves + other.moves,
            self.extremes | other.extremes,
        )

    @property
    def graded(self) -> bool:
        """Whether hardly any item is exactly right, so that every growth of the error counts."""
        return self.right < _RARELY_RIGHT * self.items and len(self.extremes) > 1

    @property
    def worse(self) -> int:
        return int((self.moves if self.graded else self.flips)[0])

    @property
    def better(self) -> int:
        return int((self.moves if self.graded else self.flips)[1])

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The worst first. The reference has a column of its own wherever it differs."""
        shown = self.grown[: self.worse]
        changed = {k for one in shown for k, v in one.after.items() if one.before.get(k, v) != v}
        rows = [dict(one.name) for one in shown]
        for row, one in zip(rows, shown, strict=True):
            for key, cell in one.after.items():
                row |= (
                    {f"past_{key}": one.before[key], key: cell} if key in changed else {key: cell}
                )
        return rows


def _each_once(pairing: PairedComparison) -> Ints:
    """All items, by their first sample, or their first repeat where a benchmark has several."""
    if (item := pairing.setup.layout.item) is not None:
        return np.unique(item, return_index=True)[1]
    return first_pass(pairing.setup, pairing.new.folds)
