"""What systems see of the rows: a frame, an array, a sparse matrix or a list, kept in its type."""

import hashlib
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, listed, quoted
from goldbench.io.columns.convert import as_array
from goldbench.io.formats.tables import read_table
from goldbench.io.names import folded
from goldbench.io.table import Table


def is_sparse(features: Any) -> bool:
    """Whether the features are a SciPy sparse matrix, found out without importing SciPy."""
    # Every worker imports this file, and most have no use for SciPy.
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(features))


def indexable(features: Any) -> Any:
    """The features in a form whose rows can be picked."""
    if is_sparse(features):
        return features.tocsr()
    if isinstance(features, pl.LazyFrame):
        return features.collect()
    if isinstance(features, Mapping):
        return _typed(features)
    if not hasattr(features, "__len__") or getattr(features, "shape", None) == ():
        raise InputError(
            f"X is a {type(features).__name__}. Give an array, a frame or a list with one entry "
            "per row, or the path of a table."
        )
    return features


def count_rows(features: Any) -> int:
    """The number of rows of a frame, an array, a sparse matrix or a list."""
    return int(features.shape[0]) if hasattr(features, "shape") else len(features)


def take_rows(features: Any, rows: Ints) -> Any:
    """The rows at these positions of a frame, an array, a sparse matrix or a list."""
    if type(features).__module__.startswith("pyarrow"):
        return features.take(rows)
    if isinstance(features, Sequence):
        return [features[row] for row in rows.tolist()]
    if hasattr(features, "iloc"):
        return features.iloc[rows]
    return features[rows] if hasattr(features, "shape") else features.take(rows)


def joined(first: Any, second: Any) -> Any:
    """The rows of `first`, then those of `second`."""
    try:
        if is_sparse(first):
            from scipy import sparse

            return sparse.vstack([first, second]).tocsr()
        if isinstance(first, Sequence):
            return [*first, *second]
        if _is_array(first):
            return np.concatenate([first, second])
        if isinstance(first, pl.DataFrame | pl.Series) or not hasattr(first, "iloc"):
            return _joined_frames(as_frame(first), as_frame(second))
        if first.ndim == 2:
            second = second[list(first.columns)]
        return nw.get_native_namespace(nw.from_native(first, allow_series=True)).concat(
            [first, second], ignore_index=True
        )
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"test_data does not have the columns of the training data ({error}). "
            "Give both in the same form."
        ) from error


def _joined_frames(training: pl.DataFrame, test: pl.DataFrame) -> pl.DataFrame:
    names = {folded(name): name for name in test.columns}
    if absent := [name for name in training.columns if folded(name) not in names]:
        raise InputError(
            f"test_data lacks {listed(absent)}. Give it every column of the training data, or "
            "name those in drop."
        )
    test = pl.DataFrame([test[names[folded(name)]].alias(name) for name in training.columns])
    for ours, theirs in zip(training, test, strict=True):
        if (
            ours.dtype.is_numeric()
            and theirs.dtype == pl.String
            and ours.count()
            and theirs.count()
        ):
            raise InputError(
                f"Column {quoted(ours.name)} holds numbers in the training data and text in "
                "test_data. Make them alike, or name it in drop."
            )
    return pl.concat([training, test], how="vertical_relaxed")


def as_frame(features: Any) -> pl.DataFrame:
    """The features as a table. Columns without names are called x0, x1 and so on."""
    if isinstance(features, pl.DataFrame):
        return features
    if hasattr(features, "columns") or (isinstance(features, Sequence) and _is_record(features)):
        return _typed(features)
    array = features.toarray() if is_sparse(features) else _as_array(features)
    array = array.reshape(len(array), -1)
    names = [f"x{column}" for column in range(array.shape[1])]
    if array.dtype.kind in "biuf":
        return pl.from_numpy(array, schema=names, orient="row")
    return _typed(dict(zip(names, array.T.tolist(), strict=True)))


def digest(features: Any) -> str:
    """A hash of the features that changes with any cell, column name or order of the rows."""
    if isinstance(features, pl.DataFrame) and pl.Object not in features.dtypes:
        hasher = hashlib.sha256(str(features.schema).encode())
        for part in features.iter_slices(50_000):
            hasher.update(part.write_ndjson().encode())
            # JSON spells an infinity, NaN and a gap alike.
            floats = part.select(pl.selectors.float()).to_numpy()
            hasher.update(np.nan_to_num(floats).tobytes())
        return hasher.hexdigest()
    if _is_array(features) and features.dtype.kind != "O":
        hasher = hashlib.sha256(f"{features.dtype.str}{features.shape}".encode())
        hasher.update(np.ascontiguousarray(features).view(np.uint8).data)
        return hasher.hexdigest()
    import joblib

    return str(joblib.hash(features, hash_name="sha1"))


def _is_array(features: Any) -> bool:
    return isinstance(features, np.ndarray)


def _is_record(rows: Sequence[Any]) -> bool:
    return isinstance(rows[0], Mapping)


def _as_array(features: Any) -> np.ndarray[Any, Any]:
    if hasattr(features, "detach"):
        return as_array(features, "X")
    # Left to NumPy, a list of texts would be padded to its longest.
    is_text = isinstance(features, Sequence) and isinstance(features[0], str)
    return np.asarray(features, dtype=object if is_text else None)


def typed(table: Table, names: Sequence[str]) -> pl.DataFrame:
    """These columns of a table as a frame of features.

    Whole numbers stay integers, so that a command is sent `3` where the file had `3`.
    """
    frame = table.features(names)
    whole = [
        column.name
        for column in frame.select(pl.selectors.float())
        if ((column == column.round()) & (column.abs() < 2**53)).all()
    ]
    return frame.cast(dict.fromkeys(whole, pl.Int64)) if whole else frame


def _typed(source: Any) -> pl.DataFrame:
    table = read_table(source)
    return typed(table, table.names)
