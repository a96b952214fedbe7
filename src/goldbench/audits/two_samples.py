"""Whether one column differs between two sets of rows, and by how much."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import special

from goldbench.audits.data import codes_of
from goldbench.audits.outcome import short
from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import quoted

_NOTABLE = 0.05
_FEWEST_EXPECTED = 10
_MOST_EXACT_TESTS = 20


@dataclass(frozen=True)
class Difference:
    """The result of a two-sample test: effect size, p-value and the change in words."""

    effect: float
    """From 0 to 1: the Kolmogorov-Smirnov distance of numbers, or the total variation of shares."""
    p_value: float
    change: str
    notable: bool
    """Whether it is large enough to matter, if it is real."""
    of_values: bool = False
    """Whether numbers changed, and not the shares of categories or of empty cells."""


def of_columns(first: pl.Series, second: pl.Series) -> Difference:
    """Two-sample test of a column: as numbers if it is Float64, and otherwise as categories."""
    if first.dtype == pl.Float64:
        return of_numbers(first.to_numpy(), second.to_numpy())
    both = pl.concat([first, second])
    codes, names = codes_of(both), [None, *both.drop_nulls().unique().sort()]
    return of_categories(codes[: len(first)], codes[len(first) :], names)


def of_numbers(first: Floats, second: Floats) -> Difference:
    """Two-sample test of a numeric column.

    Three tests share the level: for any change of shape, for a move, and for missing values.
    """
    missing = [np.isnan(values) for values in (first, second)]
    tests: list[Difference] = []
    if missing[0].any() or missing[1].any():
        filled = [(~one).astype(np.intp) for one in missing]
        tests.append(of_categories(filled[0], filled[1], (None, "filled")))
    a, b = np.sort(first[~missing[0]]), np.sort(second[~missing[1]])
    if len(a) and len(b):
        values = np.unique(np.concatenate([a, b]))
        counts = [np.diff(np.searchsorted(one, values, "right"), prepend=0) for one in (a, b)]
        distance = float(np.abs(counts[0].cumsum() / len(a) - counts[1].cumsum() / len(b)).max())
        shape = special.kolmogorov(distance * np.sqrt(len(a) * len(b) / (len(a) + len(b))))
        change = f"{_summary(a)} to {_summary(b)}"
        for p in (float(shape), _moved(counts[0], counts[1])):
            tests.append(Difference(distance, p, f"mean {change}", distance >= _NOTABLE, True))
    best = min(tests, key=lambda test: (test.p_value, -test.effect))
    return replace(best, p_value=min(best.p_value * len(tests), 1))


def _summary(values: Floats) -> str:
    scale = float(np.abs(values).max()) or 1.0
    return f"{short((values / scale).mean() * scale, 3)} ± {short((values / scale).std() * scale)}"


def _moved(first: Ints, second: Ints) -> float:
    """The rank-sum test, from the count of each value in order."""
    totals = first + second
    if totals.sum() - totals.max() < _FEWEST_EXPECTED * totals.sum() / min(
        first.sum(), second.sum()
    ):
        # Nearly all values are the same, and the normal approximation would fail.
        if len(totals) < 2:
            return 1.0
        usual = int(totals.argmax())
        return float(_exact(second[[usual]], totals[[usual]], second.sum(), totals.sum())[0])
    rows, ranks = float(totals.sum()), totals.cumsum() - totals / 2
    ranks -= rows / 2
    variance = float(first.sum()) * second.sum() / (rows * (rows - 1)) * (totals @ ranks**2)
    return float(2 * special.ndtr(-abs(second @ ranks) / np.sqrt(variance)))


def _exact(found: Ints, totals: Ints, drawn: int, rows: int) -> Floats:
    """Fisher's test of each category against the rest, by doubling the smaller tail."""
    from scipy.stats import hypergeom

    below, above = (
        hypergeom.cdf(found, rows, totals, drawn),
        hypergeom.sf(found - 1, rows, totals, drawn),
    )
    return np.asarray(np.minimum(2 * np.minimum(below, above), 1))


def of_categories(first: Ints, second: Ints, names: Sequence[str | None]) -> Difference:
    """Exact tests of the commonest categories, and a chi-squared test of all. None is missing."""
    counts = np.stack([np.bincount(codes, minlength=len(names)) for codes in (first, second)])
    totals, sizes = counts.sum(axis=0), counts.sum(axis=1, keepdims=True)
    rows, used = int(sizes.sum()), np.count_nonzero(totals)
    tested = np.argsort(-totals, kind="stable")[: min(used, _MOST_EXACT_TESTS)]
    tested = np.flatnonzero(totals)[:1] if used == 2 else tested
    exact = _exact(counts[1, tested], totals[tested], len(second), rows)
    p = float(exact.min()) * len(tested)
    # Rare categories are pooled: chance alone would put each of them far apart.
    common = totals * sizes.min() >= _FEWEST_EXPECTED * rows
    pooled = np.column_stack([counts[:, common], counts[:, ~common].sum(axis=1)])
    expected = sizes * pooled.sum(axis=0) / rows
    full = expected.min(axis=0) >= _FEWEST_EXPECTED
    if full.sum() > 2:
        kept = pooled[:, full]
        fair = kept.sum(axis=1, keepdims=True) * kept.sum(axis=0) / kept.sum()
        if fair.all():
            statistic = (np.square(kept - fair) / fair).sum()
            p = 2 * min(p, float(special.chdtrc(full.sum() - 1, statistic)))
    moves = np.abs(counts[0] / len(first) - counts[1] / len(second))
    code = tested[np.lexsort((-moves[tested], exact))[0]]
    before, after = map(float, counts[:, code] / sizes[:, 0])
    effect = float(np.abs(np.diff(pooled / sizes, axis=0)).sum() / 2)
    effect = max(effect, float(moves[code]))
    name = "gaps" if names[code] is None else quoted(names[code])
    change = f"{name} {short(100 * before, 3)}% to {short(100 * after, 3)}%"
    doubled = any(max(a, b) >= 2 * min(a, b) for a, b in ((before, after), (1 - before, 1 - after)))
    return Difference(effect, min(p, 1), change, effect >= _NOTABLE or bool(used > 1 and doubled))
