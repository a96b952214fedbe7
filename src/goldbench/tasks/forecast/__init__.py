"""Forecasts: a number for each series and time, made before that time."""

from goldbench.tasks.base import Layout, Task
from goldbench.tasks.forecast.backtest import backtest
from goldbench.tasks.forecast.checks import laid_in_time
from goldbench.tasks.forecast.metrics import CATALOGUE
from goldbench.tasks.forecast.problem import prepare, seasonal_naive
from goldbench.tasks.forecast.reading import read, recognises
from goldbench.tasks.forecast.roles import ROLES, SEASON
from goldbench.tasks.regression.checks import doubts

FORECAST = Task(
    name="forecast",
    catalogue=CATALOGUE,
    prepare=prepare,
    options=(SEASON,),
    roles=ROLES,
    checks=(laid_in_time,),
    doubts=doubts,
    layout=Layout(recognises=recognises, read=read),
    baseline=seasonal_naive,
    backtest=backtest,
    learning="numbers",
)
