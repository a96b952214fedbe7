"""Forecasts: a number for each series and time, made before that time."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from goldbench.core.errors import keyword
from goldbench.core.roles import PREDICTION, SCORE
from goldbench.io.formats import glance
from goldbench.io.sources import Sources
from goldbench.tasks.base import Layout, Task
from goldbench.tasks.forecast.metrics import CATALOGUE
from goldbench.tasks.forecast.roles import NIXTLA, ROLES, SEASON
from goldbench.tasks.regression.checks import doubts

_PREFIXES = ("pred_", "prediction_", "y_pred_", "score_", "prob_")


def recognises(sources: Sources) -> bool:
    """Nixtla's layout, where no column has a name by which another task would find answers."""
    if sources.data is None or sources.prediction is not None or sources.score is not None:
        return False
    data = sources.data[0] if isinstance(sources.data, list) and sources.data else sources.data
    names = glance.names_in(data)
    answers = (
        n for n in names if n in (*PREDICTION.names, *SCORE.names) or n.startswith(_PREFIXES)
    )
    return names >= NIXTLA and not any(answers)


def _when_used(module: str, name: str) -> Callable[..., Any]:
    """These need Polars, which scoring arrays should not wait for."""
    return lambda *given: getattr(import_module(f"{__name__}.{module}"), name)(*given)


FORECAST = Task(
    name="forecast",
    catalogue=CATALOGUE,
    prepare=_when_used("problem", "prepare"),
    options=(SEASON,),
    roles=ROLES,
    checks=(_when_used("checks", "laid_in_time"),),
    doubts=doubts,
    layout=Layout(recognises=recognises, read=_when_used("reading", "read")),
    baseline=_when_used("problem", "seasonal_naive"),
    backtest=_when_used("backtest", "backtest"),
    learning="numbers",
    instead_of_stream=(
        "A series is scaled by its own history. For errors that are not scaled, pass "
        f"{keyword('task', 'regression')}, with the series as {keyword('group')}."
    ),
)
