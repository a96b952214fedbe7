"""Forecasts: a number for each series and time, made before that time."""

from goldbench.core.errors import keyword
from goldbench.core.roles import PREDICTION, SCORE
from goldbench.io.formats import glance
from goldbench.io.sources import Sources
from goldbench.tasks.base import Format, Task, when_used
from goldbench.tasks.forecast.metrics import CATALOGUE
from goldbench.tasks.forecast.roles import NIXTLA, ROLES, SEASON
from goldbench.tasks.options import NA
from goldbench.tasks.placeholders import refuse_placeholders
from goldbench.tasks.regression.checks import doubts, stray_values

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


FORECAST = Task(
    name="forecast",
    catalogue=CATALOGUE,
    prepare=when_used(f"{__name__}.problem", "prepare"),
    options=(SEASON, NA),
    roles=ROLES,
    checks=(
        refuse_placeholders,
        stray_values,
        when_used(f"{__name__}.checks", "laid_in_time"),
    ),
    doubts=doubts,
    format=Format(recognises=recognises, read=when_used(f"{__name__}.reading", "read")),
    baseline=when_used(f"{__name__}.problem", "seasonal_naive"),
    backtest=when_used(f"{__name__}.backtest", "backtest"),
    learning="numbers",
    instead_of_stream=(
        "A series is scaled by its own history. For errors that are not scaled, pass "
        f"{keyword('task', 'regression')}, with the series as {keyword('group')}."
    ),
)
