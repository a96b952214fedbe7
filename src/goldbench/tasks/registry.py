"""Every task, and the choice among them."""

from collections.abc import Collection
from functools import lru_cache

from goldbench.core.errors import InputError, listed, quoted, suggestion
from goldbench.core.inputs import Inputs
from goldbench.core.roles import role_of
from goldbench.tasks.base import Task
from goldbench.tasks.classification.task import CLASSIFICATION
from goldbench.tasks.clustering.task import CLUSTERING
from goldbench.tasks.detection.task import DETECTION
from goldbench.tasks.forecast.task import FORECAST
from goldbench.tasks.graded.task import GRADED
from goldbench.tasks.multilabel.task import MULTILABEL
from goldbench.tasks.regression.task import REGRESSION
from goldbench.tasks.retrieval.task import RETRIEVAL
from goldbench.tasks.segmentation.task import SEGMENTATION
from goldbench.tasks.spans.task import SPANS
from goldbench.tasks.structured.task import STRUCTURED
from goldbench.tasks.survival.task import SURVIVAL
from goldbench.tasks.tagging.task import TAGGING
from goldbench.tasks.text.task import TEXT

TASKS = {
    task.name: task
    for task in (
        CLASSIFICATION,
        REGRESSION,
        MULTILABEL,
        CLUSTERING,
        RETRIEVAL,
        TEXT,
        STRUCTURED,
        DETECTION,
        SPANS,
        TAGGING,
        SEGMENTATION,
        SURVIVAL,
        GRADED,
        FORECAST,
    )
}
OPTIONS = {option.name: option for task in TASKS.values() for option in task.options}
ADDED_ROLES = {role.name: role for task in TASKS.values() for role in task.roles if role.help}
"""The roles that some task adds, and that have a keyword of their own."""
GOLD_ROLES = {
    name: role
    for name, role in ADDED_ROLES.items()
    if not (role.of_systems or role.is_file or role.of_children)
}
INCIDENTAL_ROLES = frozenset().union(*(task.incidental for task in TASKS.values()))


def task_named(name: str) -> Task:
    """The task with this name, in any case. An unknown name is an error that lists the tasks."""
    task = TASKS.get(str(name).casefold())
    if task is None:
        raise InputError(
            f"There is no task {quoted(name)}.{suggestion(str(name), TASKS)} "
            f"Choose one of {listed(list(TASKS), most=len(TASKS))}."
        )
    return task


def tasks_adding(roles: Collection[str]) -> list[Task]:
    """The tasks that add whichever of these roles the fewest tasks do."""
    given = set(map(role_of, roles))
    each = ([t for t in TASKS.values() if name in t.added] for name in ADDED_ROLES if name in given)
    return min(each, key=len, default=[])


def task_adding(roles: Collection[str]) -> Task | None:
    """The first task that can read the columns given for these roles."""
    return next(iter(tasks_adding(roles)), None)


@lru_cache(maxsize=256)
def tasks_with(metric: str) -> tuple[Task, ...]:
    """The tasks that have a built-in metric of this name or synonym.

    Where some take a parameter and others none, as with `brier@365`, the name tells them apart.
    """
    having = [task for task in TASKS.values() if task.catalogue.declaration(metric)]
    return tuple([task for task in having if task.catalogue.fits(metric)] or having)


def tasks_with_all(metrics: Collection[object]) -> list[Task]:
    """The tasks that have each of these metrics that is built in. With no such metric, none."""
    each = (tasks_with(name) for name in metrics if isinstance(name, str))
    having = [{task.name for task in own} for own in each if own]
    names = set.intersection(*having) if having else ()
    return [task for task in TASKS.values() if task.name in names]


def text_task_implied(metrics: Collection[object]) -> Task | None:
    """The plainest task with these metrics, if they are only for answers that stay as written."""
    having = tasks_with_all(metrics)
    return having[0] if having and all(task.cells == "texts" for task in having) else None


def choose_task(
    inputs: Inputs,
    name: str | None,
    metrics: Collection[object] = (),
    settings: Collection[str] = (),
) -> Task:
    """The task that is named, or else the last in `TASKS` that fits the inputs and the metrics.

    Where none fits both, the metrics decide if they leave one task. If not, the data does, and
    that task says which metric it lacks.
    """
    if name := name or inputs.task:
        return task_named(name)
    inferable = [task for task in reversed(TASKS.values()) if task.recognises]
    having = [task for task in tasks_with_all(metrics) if task.recognises][::-1]
    if len(having) == 1 and not having[0].format:
        return having[0]
    if len(having) > 1 and _all_numbers(inputs):
        # Whole numbers could be classes too, but a metric of quantities, such as MAE, says not.
        for task in (task for task in having if "truth" in task.numeric):
            if {*settings} <= {option.name for option in task.options}:
                return task
    if (plainest := text_task_implied(metrics)) is not None:
        return next((t for t in having if t.recognises and t.recognises(inputs)), plainest)
    return next(t for t in (*having, *inferable) if t.recognises and t.recognises(inputs))


def _all_numbers(inputs: Inputs) -> bool:
    """Whether the gold, and each system's predictions, are one number for each row."""
    given = (one.columns.get("prediction") for one in inputs.systems)
    columns = (inputs.gold.columns.get("truth"), *given)
    return all(one is not None and one.kind not in ("text", "list") for one in columns)
