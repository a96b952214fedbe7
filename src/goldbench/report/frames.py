"""A result's estimates, comparisons and tables as data frames."""

from importlib import import_module
from typing import Any

import polars as pl

from goldbench.core.errors import InputError, listed, quoted, suggestion
from goldbench.core.result import Result
from goldbench.core.result_json import plain
from goldbench.report.spreadsheet import ESTIMATE_COLUMNS, records
from goldbench.report.text import slice_name

_COMPARISON_COLUMNS = (
    *("system", "against", "metric", "slice", "difference", "low", "high", "p_value"),
    *("p_adjusted", "test", "statistic", "df", "verdict", "note"),
)
_NUMBERS = {"value", "difference", "low", "high", "p_value", "p_adjusted", "statistic", "df"}


def frame_of(result: Result, name: str) -> pl.DataFrame:
    """The `estimates`, the `comparisons` or the table of this name. What is undefined is null."""
    columns = {"estimates": ESTIMATE_COLUMNS, "comparisons": _COMPARISON_COLUMNS}
    if name in columns:
        schema = {one: pl.Float64 if one in _NUMBERS else pl.String for one in columns[name]}
        return pl.DataFrame(records(getattr(result, name)), schema=schema)
    if name not in result.tables:
        names = [*columns, *result.tables]
        raise InputError(
            f"This report has no table {quoted(name)}.{suggestion(str(name), names)} "
            f"Choose one of {listed(names, most=len(names))}."
        )
    rows = plain(result.tables[name].rows)
    for row in rows:
        if isinstance(row.get("slice"), dict):
            row["slice"] = slice_name(row["slice"])
    return pl.DataFrame(rows, infer_schema_length=None, strict=False)


def as_pandas(frame: pl.DataFrame) -> Any:
    """The frame in pandas, without the pyarrow that Polars' own `to_pandas` needs."""
    try:
        pd = import_module("pandas")
    except ImportError as error:
        raise InputError("to_pandas needs pandas. Run: pip install pandas") from error
    return pd.DataFrame(
        {one.name: one.to_numpy() if one.dtype.is_numeric() else one.to_list() for one in frame}
    )
