"""Turning a table with text and gaps into numbers, as a step that is fitted inside each fold."""

from typing import Any, Self

import numpy as np
import polars as pl
import polars.selectors as cs
from sklearn.base import BaseEstimator, TransformerMixin

from goldbench.core.arrays import Floats
from goldbench.experiment.data.features import as_frame

_MOST_CATEGORIES = 100
_MOST_WORDS = 1000


class Preprocessor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Median imputation and scaling, one-hot categories, and TF-IDF for running text.

    A ColumnTransformer does the same, at several times the cost of fitting a small model, which
    tuning multiplies. The output is dense, because many estimators take nothing else.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        numbers, texts = _numbers_and_texts(X)
        known = np.isfinite(numbers)
        self.fills_ = np.array(
            [
                np.median(own[ok]) if ok.any() else 0
                for own, ok in zip(numbers.T, known.T, strict=True)
            ]
        )
        filled = np.where(known, numbers, self.fills_)
        self.centres_ = filled.mean(axis=0)
        self.scales_ = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), 1)
        self.coders_ = [_words(own) if _is_prose(own) else _commonest(own) for own in texts]
        return self

    def transform(self, X: Any) -> Floats:
        numbers, texts = _numbers_and_texts(X)
        filled = np.where(np.isfinite(numbers), numbers, self.fills_)
        parts = [(filled - self.centres_) / self.scales_]
        for column, coder in zip(texts, self.coders_, strict=True):
            if isinstance(coder, list):
                places = np.arange(len(coder))
                codes = column.replace_strict(coder, places.tolist(), default=-1).to_numpy()
                parts.append(codes[:, None] == places)
            else:
                parts.append(coder.transform(column).toarray())
        return np.hstack(parts)


def _numbers_and_texts(features: Any) -> tuple[Floats, list[pl.Series]]:
    """Dates and booleans count as numbers, and a gap in text is a category of its own."""
    table, numeric = as_frame(features), cs.numeric() | cs.boolean() | cs.temporal()
    numbers = table.select(numeric.to_physical().cast(pl.Float64))
    texts = table.select((~numeric).cast(pl.String).fill_null(""))
    return numbers.to_numpy() if numbers.width else np.empty((len(table), 0)), list(texts)


def _is_prose(column: pl.Series) -> bool:
    """Whether cells are mostly several words and mostly differ, so that few would recur whole."""
    filled = column.filter(column != "")
    wordy = filled.str.contains(r"\S\s+\S").sum()
    return 2 * wordy > len(filled) and 2 * filled.n_unique() > len(filled)


def _words(column: pl.Series) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(max_features=_MOST_WORDS, token_pattern=r"\w+|[^\w\s]").fit(column)


def _commonest(column: pl.Series) -> list[str]:
    counts = column.alias("name").value_counts().sort("count", "name", descending=[True, False])
    return sorted(counts["name"].head(_MOST_CATEGORIES))
