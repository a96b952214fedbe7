"""The traits of the built-in metrics, as plain data."""

from typing import Any

from goldbench.core.errors import InputError, quoted, suggestion
from goldbench.core.metric import Metric
from goldbench.core.result_json import plain
from goldbench.tasks.registry import TASKS, task_named


def describe_metrics(name: str | None = None, task: str | None = None) -> list[dict[str, Any]]:
    tasks = list(TASKS.values()) if task is None else [task_named(task)]
    if name is None:
        return [_traits(metric, one.name) for one in tasks for metric in one.catalogue]
    found = [_traits(m, one.name) for one in tasks if (m := one.catalogue.declaration(name))]
    if not found:
        near = suggestion(name, (metric.name for one in tasks for metric in one.catalogue))
        raise InputError(
            f"There is no metric {quoted(name)}.{near} `goldbench metrics` lists them."
        )
    return found


def _traits(metric: Metric, task: str) -> dict[str, Any]:
    return {
        "name": metric.spelling,
        "task": task,
        "summary": metric.summary,
        "best": metric.best,
        "range": plain([float(end) for end in metric.range]),
        "needs": metric.needs,
        "per_class": metric.per_class,
        "interval": metric.interval,
        "undefined": None if metric.undefined == Metric.undefined else metric.undefined,
    }
