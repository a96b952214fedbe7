"""The task `forecast`: how its inputs are prepared, and what it declares to the registry."""

from goldbench.core.errors import keyword
from goldbench.core.roles import PREDICTION, SCORE
from goldbench.io.formats import glance
from goldbench.io.schema.families import quantile_level
from goldbench.io.sources import Sources
from goldbench.tasks.base import Format, Learning, Streaming, Task, when_used
from goldbench.tasks.forecast.metrics import CATALOGUE, QUANTILES
from goldbench.tasks.forecast.roles import NIXTLA, ROLES, SEASON
from goldbench.tasks.options import NA
from goldbench.tasks.placeholders import refuse_placeholders
from goldbench.tasks.regression.checks import doubts, stray_values

_PREFIXES = ("pred_", "prediction_", "y_pred_", "score_", "prob_")


def recognises(sources: Sources) -> bool:
    """Nixtla's layout, where no column has a name by which another task would find answers.

    Or a column that is named as a quantile, where a metric of quantiles is asked for.
    """
    if sources.data is None:
        return False
    data = sources.data[0] if isinstance(sources.data, list) and sources.data else sources.data
    asked = (
        CATALOGUE.declaration(one) for one in sources.metrics if isinstance(one, str) and "@" in one
    )
    of_quantiles = any(one and one.needs == QUANTILES for one in asked)
    if of_quantiles and any(map(quantile_level, glance.names_in(data))):
        return True
    if sources.prediction is not None or sources.score is not None:
        return False
    names = glance.names_in(data)
    answers = (
        n for n in names if n in (*PREDICTION.names, *SCORE.names) or n.startswith(_PREFIXES)
    )
    return names >= NIXTLA and not any(answers)


FORECAST = Task(
    name="forecast",
    catalogue=CATALOGUE,
    prepare=when_used(f"{__package__}.problem", "prepare"),
    options=(SEASON, NA),
    roles=ROLES,
    checks=(
        refuse_placeholders,
        stray_values,
        when_used(f"{__package__}.checks", "laid_in_time"),
    ),
    doubts=doubts,
    format=Format(recognises=recognises, read=when_used(f"{__package__}.reading", "read")),
    baseline=when_used(f"{__package__}.problem", "seasonal_naive"),
    learning=Learning(backtest=when_used(f"{__package__}.backtest", "backtest"), kind="numbers"),
    streaming=Streaming(
        possible=False,
        instead=(
            "A series is scaled by its own history. For errors that are not scaled, pass "
            f"{keyword('task', 'regression')}, with the series as {keyword('group')}."
        ),
    ),
)
