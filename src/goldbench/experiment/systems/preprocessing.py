"""Turning a table with text and gaps into numbers, as a step that is fitted inside each fold."""

from typing import Any

import polars as pl
import polars.selectors as cs
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from goldbench.experiment.features import as_frame

_MOST_CATEGORIES = 100
_MOST_WORDS = 1000


def preprocessor(training: Any) -> Any:
    """Not yet fitted. The output is dense, because many estimators take nothing else."""
    table = _numbers_and_text(training)
    texts = table.select(cs.string())
    prose = [column.name for column in texts if _is_prose(column)]
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    categories = OneHotEncoder(
        handle_unknown="ignore", max_categories=_MOST_CATEGORIES, sparse_output=False
    )
    steps: list[tuple[str, Any, Any]] = [
        ("numbers", numbers, table.select(cs.float()).columns),
        ("categories", categories, texts.drop(prose).columns),
    ]
    for place, name in enumerate(prose):
        words = TfidfVectorizer(max_features=_MOST_WORDS, token_pattern=r"\w+|[^\w\s]")
        steps.append((f"words{place}", words, name))
    columns = ColumnTransformer(steps, sparse_threshold=0, verbose_feature_names_out=False)
    return make_pipeline(FunctionTransformer(_numbers_and_text), columns)


def _numbers_and_text(features: Any) -> pl.DataFrame:
    """Dates and booleans become numbers, an infinity a gap, and a gap in text a category."""
    numeric = cs.numeric() | cs.boolean() | cs.temporal()
    number = numeric.to_physical().cast(pl.Float64)
    return as_frame(features).with_columns(
        number.replace([float("inf"), float("-inf")], None),
        (~numeric).cast(pl.String).fill_null(""),
    )


def _is_prose(column: pl.Series) -> bool:
    """Whether cells are mostly several words and mostly differ, so that none would recur whole."""
    filled = column.filter(column != "")
    wordy = filled.str.contains(r"\S\s+\S").sum()
    return 2 * wordy > len(filled) and 2 * filled.n_unique() > len(filled)
