"""Turns a column into the conditions that a rule can put on it, each with its words."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, quoted
from goldbench.core.inputs import Column, numbers_or_nan, sample_rows
from goldbench.inference.scan.rules import Binned
from goldbench.io.columns.times import dates_in, moments

_QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_MOST_LEVELS, _MOST_WORDS = 24, 30
_PROSE = 0.5
"""Text with a larger share of distinct cells is no category."""
_SEVERAL_WORDS = r"\S\s+\S|[^\x00-\u2e7f]"
"""Or any of a script that is written without spaces."""
_FILLERS = "the and for with that this are was has have her his from they she its were you"


@dataclass(frozen=True)
class Feature:
    """One thing about the items by which they can be cut, such as a column or its length."""

    column: str
    binned: Binned
    words: Sequence[str]
    """Of each condition."""


def features_of(name: str, column: Column, fewest: float) -> Iterator[Feature]:
    """A number is cut, a category matched, and text offers its length and its common words.

    Being missing is a value like any other. `fewest` rows must have a category or a word.
    """
    if column.kind in ("integer", "real"):
        yield _cut(name, name, numbers_or_nan(column))
        return
    if (times := _times(column)) is not None:
        yield _cut(name, name, times, dated=True)
        return
    if column.kind != "list":
        sample = column.take(sample_rows(len(column), 2000)).labels()
        if len(sample.names) <= max(_PROSE * len(sample.codes), _MOST_LEVELS):
            yield _matched(name, column, fewest)
            return
    texts = pl.Series(column.texts(), dtype=pl.String)
    # Cells of one word that hardly repeat are names.
    if column.kind == "list" or texts.str.contains(_SEVERAL_WORDS).sum() > _PROSE * texts.count():
        yield _cut(name, f"length of {name}", texts.str.len_chars().cast(pl.Float64).to_numpy())
        yield from _with_words(name, texts, fewest)


def _times(column: Column) -> Floats | None:
    if column.kind == "text":
        with suppress(InputError):
            sample = column.take(sample_rows(len(column), 200))
            if np.mean(~np.isnan(moments(dates_in(sample)))) > _PROSE:
                return moments(dates_in(column))
    return None


def _cut(column: str, name: str, values: Floats, *, dated: bool = False) -> Feature:
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    few = len(distinct) <= len(_QUANTILES) + 1
    cuts = (
        distinct[1:] if few else _round_cuts(np.quantile(known, _QUANTILES), distinct, dated=dated)
    )
    bins = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values, "right"))
    places = np.arange(len(cuts) + 2)
    spell = _date if dated else "{:.12g}".format
    conditions = {f"{name} is missing": places == len(cuts) + 1}
    if few:
        conditions |= {f"{name} = {spell(one)}": places == at for at, one in enumerate(distinct)}
    for at, cut in enumerate(cuts):
        if not few or at > 0:
            conditions[f"{name} < {spell(cut)}"] = places <= at
        if not few or at < len(cuts) - 1:
            conditions[f"{name} >= {spell(cut)}"] = (places > at) & (places <= len(cuts))
    return Feature(column, Binned(bins, np.array(list(conditions.values()))), list(conditions))


def _round_cuts(cuts: Floats, distinct: Floats, *, dated: bool) -> Floats:
    """With few digits, so that a rule as it is printed holds exactly the rows that it was given."""
    day, gaps = 86_400e6, np.gradient(cuts)
    if dated:
        steps = np.where(gaps > 2 * day, day, 1e6)
    else:
        least = 1 if (distinct == np.rint(distinct)).all() else np.diff(distinct).min()
        steps = 10 ** np.floor(np.log10(np.maximum(gaps / 2, least)))
    rounded = np.array([float(f"{cut:.12g}") for cut in np.ceil(cuts / steps) * steps])
    # A value that many rows share, such as 0, is a slice of its own.
    above_ties = distinct[np.searchsorted(distinct[:-1], cuts[:-1][np.diff(cuts) == 0], "right")]
    every = np.union1d(rounded, above_ties)
    return np.asarray(every[(every > distinct[0]) & (every <= distinct[-1])])


def _date(microseconds: float) -> str:
    return f"{datetime.fromtimestamp(microseconds / 1e6, UTC):%Y-%m-%d %H:%M:%S}".removesuffix(
        " 00:00:00"
    )


def _matched(name: str, column: Column, fewest: float) -> Feature:
    labels = column.labels()
    codes: Ints = labels.codes.astype(np.intp) + 1
    sizes = np.bincount(codes, minlength=len(labels.names) + 1)
    common = np.argsort(-sizes, kind="stable")[:_MOST_LEVELS]
    common = common[sizes[common] >= fewest]
    bins = np.full(len(sizes), len(common))
    bins[common] = np.arange(len(common))
    words = [
        f"{name} = {_bare(labels.names[c - 1])}" if c else f"{name} is missing" for c in common
    ]
    return Feature(
        name, Binned(bins[codes], np.eye(len(common), len(common) + 1, dtype=bool)), words
    )


def _bare(level: str) -> str:
    return quoted(level) if " and " in level or len(level) > 40 else level


def _with_words(name: str, texts: pl.Series, fewest: float) -> Iterator[Feature]:
    words = texts.str.to_lowercase().str.extract_all(r"\w{3,}|[%$?]").list.unique()
    counts = words.explode().drop_nulls().alias("word").value_counts(name="rows")
    rows = pl.col("rows")
    common = counts.filter(
        rows >= fewest, rows <= _PROSE * len(texts), ~pl.col("word").is_in(_FILLERS.split())
    ).sort("rows", "word", descending=[True, False])
    for word in common["word"].head(_MOST_WORDS):
        has = words.list.contains(word).fill_null(False).to_numpy().astype(np.intp)
        yield Feature(name, Binned(has, np.array([[False, True]])), [f'{name} has "{word}"'])
