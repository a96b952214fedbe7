"""The columns of a table of forecasts, and those that are worked out from the history."""

from dataclasses import replace

from goldbench.core import roles
from goldbench.core.options import Option, number
from goldbench.core.roles import Role

NIXTLA = {"unique_id", "ds"}
SERIES = Role(
    "series",
    (("series",), ("unique_id",), ("series_id", "item_id")),
    help="Forecast: column that names the series. Repeatable.",
    compound=True,
    incidental=True,
)
TRAIN_DATA = Role(
    "train_data",
    help="Forecast: file of history, for scaled errors.",
    incidental=True,
    is_file=True,
)
TIME = replace(roles.TIME, usual=(("ds",), ("time", "date", "datetime", "timestamp")))
CUTOFF = Role("cutoff", help="Forecast: column of the last time a model saw.", incidental=True)
QUANTILE = Role(
    "quantile",
    numeric=True,
    of_systems=True,
    help="Forecast: a quantile's column, or 0.9=COLUMN.",
)
SEASON = Option[int](
    "season", int, "Forecast: steps in a season (1).", number(1, 1e6, "of steps", whole=True)
)

HORIZON, SCALE, SQUARED_SCALE, NAIVE = (
    Role(name, numeric=True, may_be_empty=True, incidental=True)
    for name in ("horizon", "scale", "squared_scale", "naive")
)
TARGET_TIME = Role("target_time", incidental=True)
"""Where `time` goes when it is not what intervals allow for."""

ROLES = (
    replace(roles.TRUTH, numeric=True),
    replace(roles.PREDICTION, numeric=True),
    *(SERIES, TRAIN_DATA, TIME, CUTOFF, QUANTILE, HORIZON, SCALE, SQUARED_SCALE, NAIVE),
    TARGET_TIME,
)
