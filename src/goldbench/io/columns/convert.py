"""Lists, arrays, tensors and the columns of any frame library, as a `Column`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from goldbench.core.errors import InputError, quoted
from goldbench.core.inputs import Column, Gold, Predictions
from goldbench.core.origins import IN_MEMORY, Origin
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.columns.cells import is_empty

_NUMBERS = (bool, int, float, np.bool_, np.integer, np.floating)
_NOT_IN_NUMPY = ("bfloat16", "float8")
_PLAIN_TYPES = "?fd" + np.typecodes["AllInteger"]
ItemTableT = TypeVar("ItemTableT", Gold, Predictions)


def as_column(values: Any, name: str, origin: Origin = IN_MEMORY) -> Column:
    """One value per row. None and NaN are empty cells. Numeric arrays are not copied."""
    if isinstance(values, np.ndarray):
        return _from_array(values, name, origin)
    if isinstance(values, list | tuple):
        return _from_cells(values, name, origin)
    if is_column(values):
        column: Column = values
        return column
    library = library_of(values)
    if library in ("pandas", "polars") and getattr(values, "shape", ())[1:] == (1,):
        values = values.iloc[:, 0] if library == "pandas" else values.to_series()
    if library == "pandas" and getattr(values, "ndim", None) == 1:
        return _from_pandas(values, name, origin)
    if library in ("polars", "pyarrow") and not hasattr(values, "columns"):
        return _from_arrow(values, name, origin)
    if hasattr(values, "__array__") or hasattr(values, "toarray"):
        return _from_array(as_array(values, name), name, origin)
    if isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | set):
        return _from_cells(list(values), name, origin)
    given = (
        quoted(values)
        if isinstance(values, str | os.PathLike)
        else f"of the type {type(values).__name__}"
    )
    raise InputError(f"{name} is {given}. Give a list, an array or a column, one value to a row.")


def is_flat_array(values: object) -> bool:
    """Whether the values are numbers that an `ArrayColumn` takes as they are."""
    if type(values) is not np.ndarray or values.ndim != 1:
        return False
    return values.dtype.isnative and values.dtype.char in _PLAIN_TYPES


def as_matrix(values: Any, name: str) -> NDArray[Any] | None:
    """An array, a tensor, a frame or a sparse matrix, if it has several numbers to a row."""
    shape: tuple[int, ...] = getattr(values, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return None
    matrix = as_array(values, name)
    return matrix if matrix.dtype.kind in "biuf" else None


def as_written(side: ItemTableT) -> ItemTableT:
    """The gold or predictions with their answers marked as free text.

    No store or stack of folds then turns them into numbers.
    """
    from goldbench.io.columns.list_column import ListColumn
    from goldbench.io.columns.text_column import TextColumn

    answers = {}
    for role in side.columns.keys() & {"truth", "prediction"}:
        column = side.columns[role]
        if isinstance(column, ArrayColumn) and column.kind == "boolean" and column.origin.is_json:
            column = as_column(column.texts(), column.name, column.origin)
        if isinstance(column, ListColumn) and column.as_json is not None:
            column = TextColumn(column.as_json, column.name, column.origin)
        if isinstance(column, TextColumn):
            answers[role] = column.verbatim()
    return replace(side, columns={**side.columns, **answers})


def is_column(values: object) -> bool:
    """Whether a value is already one of goldbench's own `Column` objects."""
    return library_of(values) == "goldbench" and hasattr(values, "origin")


def library_of(values: object) -> str:
    """The package that a value's type comes from, found without importing any."""
    packages = [kind.__module__.partition(".")[0] for kind in type(values).__mro__]
    return "pandas" if "pandas" in packages else packages[0]


def as_array(values: Any, name: str) -> NDArray[Any]:
    """A tensor or a sparse matrix as a NumPy array."""
    try:
        if hasattr(values, "detach"):
            values = _plain_tensor(values)
        return _widened(np.asarray(values.toarray() if hasattr(values, "toarray") else values))
    except (TypeError, ValueError, RuntimeError) as error:
        if isinstance(values, list | tuple) and any(hasattr(one, "detach") for one in values):
            return as_array([as_array(one, name) for one in values], name)
        raise InputError(
            f"{name} cannot be read as an array: {error}\nGive numbers or text, in rows of one "
            "length."
        ) from error


def _plain_tensor(tensor: Any) -> Any:
    """A tensor as a training loop holds it: with gradients, on a device, in a type NumPy lacks."""
    tensor = tensor.detach()
    tensor = tensor.cpu() if hasattr(tensor, "cpu") else tensor
    narrow = any(kind in str(getattr(tensor, "dtype", "")) for kind in _NOT_IN_NUMPY)
    return tensor.float() if narrow else tensor


def _widened(array: NDArray[Any]) -> NDArray[Any]:
    """The array as float32, if it has a narrow type that NumPy itself lacks.

    JAX and TensorFlow add such types to NumPy, where little can be done with them.
    """
    narrow = array.dtype.type.__name__.startswith(_NOT_IN_NUMPY)
    return array.astype(np.float32) if narrow else array


def _from_array(array: NDArray[Any], name: str, origin: Origin) -> Column:
    absent = None
    if type(array) is not np.ndarray:
        if isinstance(array, np.ma.MaskedArray):
            absent = np.ma.getmaskarray(array).ravel()
        array = np.asarray(array)
    array = _widened(array)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} has the shape {array.shape}. Give one value to a row.")
    if array.dtype.kind in "biuf":
        if not array.dtype.isnative:
            array = array.astype(array.dtype.newbyteorder("="))
        return ArrayColumn(array, name, origin, absent)
    if array.dtype.kind in "cV":
        raise InputError(f"{name} has the type {array.dtype}. Give real numbers or text.")
    if array.dtype.kind in "mM":
        unit = "datetime64[us]" if array.dtype.kind == "M" else "timedelta64[us]"
        return _from_arrow(array.astype(unit), name, origin)
    cells = array.tolist()
    if absent is not None:
        cells = [None if masked else cell for cell, masked in zip(cells, absent, strict=True)]
    return _from_cells(cells, name, origin)


def _from_cells(cells: Sequence[Any], name: str, origin: Origin) -> Column:
    types = set(map(type, cells))
    if any(hasattr(kind, "__array__") and not issubclass(kind, np.generic) for kind in types):
        cells = [as_array(cell, name).tolist() if _is_array(cell) else cell for cell in cells]
        types = set(map(type, cells))
    if types == {list} and all(len(c) == 1 and isinstance(c[0], _NUMBERS) for c in cells):
        return _from_cells([cell[0] for cell in cells], name, origin)
    others = {kind for kind in types if not issubclass(kind, _NUMBERS)}
    if {kind.__name__ for kind in others} <= {"NoneType", "NAType"}:
        absent = np.fromiter(map(is_empty, cells), bool, len(cells)) if others else None
        filled = [False if is_empty(cell) else cell for cell in cells] if others else cells
        array = np.array(filled)
        if array.dtype.kind in "biuf" and not _lost_digits(array, types):
            return ArrayColumn(array, name, origin, absent)

    from goldbench.io.columns.series import from_objects

    return from_objects(cells, name, origin)


def _is_array(cell: object) -> bool:
    return hasattr(cell, "__array__") and not isinstance(cell, np.generic)


def _lost_digits(array: NDArray[Any], types: set[type]) -> bool:
    """Whether long integers, such as ids, were rounded to fit in with floats."""
    return array.dtype.kind == "f" and int in types and bool((np.abs(array) >= 2**53).any())


def _from_pandas(series: Any, name: str, origin: Origin) -> Column:
    """A pandas series as a column, by way of NumPy, which works with or without pyarrow."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _from_array(series.to_numpy(), name, origin)
    array = getattr(series, "array", series)
    if dtype.name == "category":
        categories = as_column(array.categories, name)
        taken: Any = categories.take(array.codes)
        if isinstance(taken, ArrayColumn):
            return ArrayColumn(taken.values, name, origin, taken.missing())
        return _from_arrow(taken.cells, name, origin)
    plain = getattr(dtype, "numpy_dtype", None)
    if plain is not None and plain.kind in "biuf":
        values = array.to_numpy(dtype=plain, na_value=plain.type(0).item())
        return ArrayColumn(values, name, origin, np.asarray(array.isna()))
    if getattr(dtype, "storage", None) == "pyarrow":
        return _from_arrow(array.__arrow_array__(), name, origin)
    return _from_cells(np.asarray(array, dtype=object).tolist(), name, origin)


def _from_arrow(values: Any, name: str, origin: Origin) -> Column:
    import polars as pl

    from goldbench.io.columns.series import allow_offset_zones, from_series

    if library_of(values) == "pyarrow":
        allow_offset_zones()
    try:
        series = values if isinstance(values, pl.Series) else pl.Series(values)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{name} is a {type(values).__name__} that cannot be read as a column. "
            "Give a list, an array or a series."
        ) from error
    return from_series(series, name, origin)
