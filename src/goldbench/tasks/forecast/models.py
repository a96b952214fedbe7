"""Which columns of a table hold forecasts, and which hold the quantiles of each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.inputs import Column, numbers_or_nan
from goldbench.core.roles import PREDICTION, TRUTH
from goldbench.io.names import folded, is_usual, words_of
from goldbench.io.schema.families import quantile_level
from goldbench.io.schema.roles import ColumnResolver, as_list
from goldbench.io.schema.systems import Entry, entries_of
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.forecast.roles import CUTOFF, NIXTLA, QUANTILE
from goldbench.tasks.forecast.tables import column_for

_NO_MODELS = {"y", "h", "index", "level_0", "horizon", "fold", CUTOFF.name, *NIXTLA}
_POINTS = ("mean", "forecast", "point_forecast", "median", "0.5", "q50", "p50")


def forecasters(
    sources: Sources, tables: Mapping[str, Table], covariates: Sequence[str] = ()
) -> list[Entry]:
    """Each system with its point forecast and its quantiles.

    `covariates` are the columns of the history and the gold, which no model can have written.
    """
    models = {name: _model_columns(table, sources, covariates) for name, table in tables.items()}
    if sources.prediction is None and models and all(models.values()):
        sources = replace(sources, prediction=_as_prediction(models, tables, sources))
    entries = entries_of(sources, tables)
    named = sources.prediction
    if len(entries) == 1 and isinstance(named, str) and any(named in n for n in models.values()):
        entries = [replace(entries[0], name=named)]
    return [_with_quantiles(entry, sources) for entry in entries]


def _as_prediction(
    models: Mapping[str, list[str]], tables: Mapping[str, Table], sources: Sources
) -> Any:
    if len(models) > 1:
        return models
    ((name, own),) = models.items()
    if len(own) > 1 and not sources.several:
        raise InputError(
            f"{tables[name].label} has forecasts of {listed(own)}. Choose one with "
            f"{keyword('prediction')}, or use `compare`."
        )
    return own if len(own) > 1 else own[0]


def _model_columns(table: Table, sources: Sources, covariates: Sequence[str]) -> list[str]:
    """In Nixtla's layout, every column of numbers that is like a forecast and has no other role."""
    prefixed = any(name.lower().startswith(("prediction_", "pred_")) for name in table.names)
    if prefixed or not all(n in table for n in NIXTLA) or ColumnResolver(table).found(PREDICTION):
        return []
    taken = [*replace(sources, prediction=None).named, *sources.shared, *covariates]
    others = {*map(folded, taken), *_NO_MODELS}
    free = [name for name in table.names if folded(name) not in others and not is_usual(name)]
    free = [name for name in free if "lag" not in words_of(name)[:1]]
    numbers = [name for name in free if table.column(name).kind in ("real", "integer")]
    points = [name for name in numbers if not _is_quantile(name, numbers)]
    truth = column_for(table, TRUTH, sources.truth)
    if truth is None or len(points) < 2:
        return points
    return [name for name in points if not _is_covariate(table.column(name), truth)] or points


def _is_quantile(name: str, names: Sequence[str]) -> bool:
    """A median with no mean beside it is the model's point forecast."""
    found = quantile_level(name)
    return found is not None and (not name.endswith("median") or found[0] in names)


def _is_covariate(column: Column, truth: Column) -> bool:
    """Nine in ten of its values lie beyond nine in ten actual ones, and do not follow them."""
    pairs = np.array([numbers_or_nan(column), numbers_or_nan(truth)])
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    # A constant is the plainest of forecasts.
    if pairs.shape[1] < 10 or not np.ptp(pairs[0]):
        return False
    low, high = np.quantile(pairs, [0.1, 0.9], axis=1)
    follows = np.ptp(pairs, axis=1).all() and np.corrcoef(pairs)[0, 1] > 0.5
    return bool(not follows and (3 * high[0] < low[1] or low[0] > 3 * high[1] > 0))


def _with_quantiles(entry: Entry, sources: Sources) -> Entry:
    table, stated = entry.table, _stated(sources.extras.get(QUANTILE.name))
    point = entry.given.get("prediction")
    if table is not None and point is None:
        found = ColumnResolver(table).found(PREDICTION)
        point = (
            next((name for name in _POINTS if name in table), None) if found is None else found.name
        )
    if table is not None and isinstance(point, str) and not stated:
        model = table.column(point).name.removesuffix("-median")
        marks = {name: mark for name in table.names if (mark := quantile_level(name))}
        own = {level: name for name, (owner, level) in marks.items() if owner == model}
        # In a table of one model, whatever quantiles there are belong to it.
        owners = {owner for owner, _ in marks.values()}
        rivals = [owner for owner in owners if owner in table.names and not is_usual(owner)]
        if not own and entry.alone and len(owners) == 1 and not rivals:
            own = {level: name for name, (_, level) in marks.items()}
        stated = {level: name for level, name in own.items() if name != point or len(own) > 1}
    quantiles = {f"{QUANTILE.name}:{level:g}": column for level, column in stated.items()}
    points = {} if point is None else {"prediction": point}
    return replace(entry, given={**entry.given, **points, **quantiles})


def _stated(given: Any) -> dict[float, Any]:
    """From `{0.9: column}`, `"0.9=COLUMN"`, or a name that shows its own level."""
    if given is None:
        return {}
    pairs = (
        given.items()
        if isinstance(given, Mapping)
        else ((one.partition("=")[0], one.rpartition("=")[2]) for one in map(str, as_list(given)))
    )
    stated = {}
    for level, column in pairs:
        if (found := quantile_level(str(level))) is None:
            raise InputError(
                f"{keyword(QUANTILE.name)} is {quoted(level)}, which shows no level between 0 and "
                f"1. Write it as {keyword(QUANTILE.name, '0.9=COLUMN')}."
            )
        stated[found[1]] = column
    return stated
