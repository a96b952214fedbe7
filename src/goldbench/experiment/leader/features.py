"""Turns new rows into the features that a model was fitted on.

A saved model carries this file with it, so it imports no library that scikit-learn does not.
"""

import datetime
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from goldbench.core.labels import label_key, label_name
from goldbench.io.columns.cells import MISSING_WORDS


@dataclass(frozen=True)
class Feature:
    """One column of the training rows, and how its cells were read."""

    name: Any
    dtype: str
    """NumPy's name for it. `object` is text."""
    gap: str | None = None
    """The training rows' word for an empty cell, such as `NA`, which pandas would read as empty."""

    def read(self, column: Any) -> Any:
        given = np.asarray(column)
        if self.dtype == "object":
            texts = [self.gap if cell is None else _text(cell) for cell in _cells(column)]
            return np.array(texts, dtype=object)
        if np.dtype(self.dtype).kind in "mM":
            return np.array(_cells(column), dtype=self.dtype)
        if given.dtype.kind not in "biuf":
            given = np.array([self._number(cell) for cell in _cells(column)], dtype=float)
        is_exact = np.dtype(self.dtype).kind == "f" or bool((given == np.round(given * 1.0)).all())
        return given.astype(self.dtype if is_exact else float)

    def _number(self, cell: Any) -> float:
        if cell is None or str(cell).strip().lower() in ("", *MISSING_WORDS):
            return np.nan
        if isinstance(cell, datetime.timedelta):
            return cell.total_seconds()
        try:
            return float(label_key(cell))
        except ValueError:
            raise ValueError(
                f"Column {self.name!r} holds {cell!r}, and the model was fitted on numbers there."
            ) from None


def _cells(column: Any) -> list[Any]:
    """Python values, with None for whatever stands for an empty cell."""
    cells = column.to_list() if hasattr(column, "to_list") else np.asarray(column).tolist()
    gaps = column.isna() if hasattr(column, "isna") else [cell != cell for cell in cells]
    return [None if gap else cell for cell, gap in zip(cells, gaps, strict=True)]


def _text(cell: Any) -> str | None:
    if isinstance(cell, datetime.datetime):
        cell = str(cell).removesuffix(" 00:00:00")
    return label_name(cell) or None


def _columns(X: Any, features: Sequence[Feature]) -> list[Any]:
    """The features' columns: by name from a frame, which may have others, or else by position."""
    if not hasattr(X, "columns"):
        rows = X.toarray() if hasattr(X, "toarray") else X
        rows = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
        if (rows := rows.reshape(len(rows), -1)).shape[1] != len(features):
            raise ValueError(f"X has {rows.shape[1]} columns, and the model takes {len(features)}.")
        return list(rows.T)
    names = {str(name).strip(): name for name in X.columns}
    wanted = [str(one.name).strip() for one in features]
    if absent := [name for name in wanted if name not in names]:
        raise ValueError(f"X lacks the columns {absent}, on which the model was fitted.")
    return [X[names[name]] for name in wanted]


def library_of(frame: Any) -> str:
    """The package that a frame's type is from."""
    return type(frame).__module__.partition(".")[0]


@dataclass(frozen=True)
class Selector:
    """The training columns in their order, in the kind of frame that the estimator was given."""

    features: Sequence[Feature]
    library: str
    categories: Mapping[Any, Sequence[Any]]
    """Those of each categorical column."""
    as_given: bool
    """Whether the estimator had the user's own frame, and not one that was read from a file."""

    def __call__(self, X: Any) -> Any:
        columns = _columns(X, self.features)
        if self.as_given and library_of(X) == self.library:
            return X[[column.name for column in columns]]
        read = {one.name: one.read(own) for one, own in zip(self.features, columns, strict=True)}
        if self.library == "polars":
            # Where Polars is not installed, pandas stands in for it.
            with suppress(ImportError):
                return self._in_polars(read)
        pd = import_module("pandas")
        for name, cells in read.items():
            if name in self.categories:
                known = self.categories[name]
                codes = {label_name(category): code for code, category in enumerate(known)}
                read[name] = pd.Categorical.from_codes([codes.get(c, -1) for c in cells], known)
            elif cells.dtype == object:
                # An encoder tells the None of a Polars column from the NaN of a pandas one.
                gap = None if self.library == "polars" else np.nan
                read[name] = pd.Series([gap if c is None else c for c in cells], dtype=object)
        return pd.DataFrame(read)

    def _in_polars(self, read: Mapping[str, Any]) -> Any:
        pl = import_module("polars")
        return pl.DataFrame(
            pl.Series(
                name, cells.tolist(), pl.Categorical if name in self.categories else pl.String
            )
            if cells.dtype == object
            else pl.Series(name, cells, nan_to_null=True)
            for name, cells in read.items()
        )


@dataclass(frozen=True)
class Encoder:
    """A fitted `Preprocessor` without Polars: filled and scaled numbers, then coded texts."""

    features: Sequence[Feature]
    fills: Any
    centres: Any
    scales: Any
    coders: Sequence[Any]
    """For each column of text, its categories or its vectorizer."""

    def __call__(self, X: Any) -> Any:
        pairs = zip(self.features, _columns(X, self.features), strict=True)
        read = [feature.read(column) for feature, column in pairs]
        numbers = np.empty((len(read[0]), len(self.fills)))
        for at, own in enumerate(own for own in read if own.dtype != object):
            numbers[:, at] = np.where(np.isfinite(own), own.astype(float), self.fills[at])
        parts = [(numbers - self.centres) / self.scales]
        for own, coder in zip(
            (own for own in read if own.dtype == object), self.coders, strict=True
        ):
            texts = [text or "" for text in own]
            if isinstance(coder, list):
                places = {label_name(name): at for at, name in enumerate(coder)}
                codes = np.array([places.get(text, -1) for text in texts])
                parts.append(codes[:, None] == np.arange(len(coder)))
            else:
                parts.append(coder.transform(texts).toarray())
        return np.hstack(parts)
