"""Any table of numbers, categories and text as a matrix. The labels play no part."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goldbench.audits.data import codes_of

Matrix = NDArray[np.float32]

MOST_WIDTH = 768
LANDMARKS = 256
_MOST_CATEGORIES = 50
_MOST_WORDS = 700
_FEWEST_MENTIONS = 3
_OUTLIER = 5.0
_ROWS_PER_LANDMARK = 4
_CURVES_WEIGHT = 3.0


def encoded(frame: pl.DataFrame, rng: np.random.Generator) -> Matrix:
    """Scaled columns, then Nyström's features for a Gaussian kernel on them."""
    matrix = np.zeros((frame.height, MOST_WIDTH), dtype=np.float32, order="F")
    width = 0
    for column in frame:
        for values in _numeric(column) if column.dtype == pl.Float64 else _textual(column):
            # Past the limit, features share places under random signs, which keeps distances.
            sign = 1 if width < MOST_WIDTH else rng.choice((-1, 1))
            matrix[:, width % MOST_WIDTH] += sign * values
            width += 1
    plain = matrix[:, : max(width, 1)]
    plain -= plain.mean(axis=0)
    plain /= np.sqrt(np.einsum("ij,ij->", plain, plain, dtype=np.float64) / len(plain)) or 1
    return np.ascontiguousarray(np.hstack([plain, _curves(plain, rng)]))


def is_prose(column: pl.Series) -> bool:
    """Whether a column is running text: mostly different cells of several words."""
    if column.dtype != pl.String:
        return False
    cells = column.drop_nulls()
    cells = cells.gather_every(len(cells) // 2000 + 1)
    spaced = cells.str.contains(r"\S\s+\S+\s+\S").sum()
    return bool(2 * spaced > len(cells) and cells.n_unique() > max(len(cells) / 10, 20))


def _numeric(column: pl.Series) -> Iterator[NDArray[Any]]:
    values = column.to_numpy()
    missing = np.isnan(values)
    if missing.all():
        return
    if missing.any():
        yield missing
    present = values[~missing]
    # Wild values would squeeze all the others together.
    low, high = np.quantile(present, (0.01, 0.99))
    if low < high:
        values = np.clip(values, low - (high - low), high + (high - low))
    values = values / (np.nanmax(np.abs(values)) or 1)
    if (deviation := np.nanstd(values)) > 0:
        yield np.clip(np.nan_to_num((values - np.nanmean(values)) / deviation), -_OUTLIER, _OUTLIER)


def _textual(column: pl.Series) -> Iterator[NDArray[Any]]:
    if is_prose(column):
        yield from _words(column)
        return
    codes = codes_of(column)
    counts = np.bincount(codes)
    for code in np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]:
        if counts[code] >= _FEWEST_MENTIONS:
            yield 1.5 * (codes == code)


def _words(column: pl.Series) -> Iterator[NDArray[Any]]:
    """The commonest words, weighted by rarity. Each cell weighs as much as a few columns."""
    found = pl.DataFrame({"word": column.str.to_lowercase().str.extract_all(r"\w+").list.unique()})
    found = found.with_row_index().explode("word", empty_as_null=False).drop_nulls()
    mentions = (
        found.group_by("word")
        .agg("index", count=pl.len())
        .filter(pl.col("count") >= _FEWEST_MENTIONS)
        .sort(["count", "word"], descending=True)
        .head(_MOST_WORDS)
    )
    rows = [one.to_numpy() for one in mentions["index"]]
    weights = np.log(len(column) / mentions["count"].to_numpy()) + 1
    lengths = np.zeros(len(column))
    for where, weight in zip(rows, weights, strict=True):
        lengths[where] += weight**2
    for where, weight in zip(rows, weights, strict=True):
        values = np.zeros(len(column), dtype=np.float32)
        values[where] = 3 * weight / np.sqrt(lengths[where])
        yield values


def _curves(plain: Matrix, rng: np.random.Generator) -> Matrix:
    """The rows' mean square is 1, so the kernel's width needs no tuning."""
    count = min(LANDMARKS, max(len(plain) // _ROWS_PER_LANDMARK, 1))
    chosen = rng.choice(len(plain), count, replace=False)
    norms = np.einsum("ij,ij->i", plain, plain)
    kernel = plain @ (2 * plain[chosen].T)
    kernel -= norms[:, None]
    kernel -= norms[chosen]
    np.exp(np.clip(kernel, -30, 0, out=kernel), out=kernel)
    values, vectors = np.linalg.eigh(kernel[chosen].astype(np.float64))
    kept = values > 1e-5 * values[-1]
    whitening = _CURVES_WEIGHT * vectors[:, kept] / np.sqrt(values[kept])
    curves: Matrix = kernel @ whitening.astype(np.float32)
    curves -= curves.mean(axis=0)
    return curves
