"""Checks a harness's own summary against the items of its logs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean

from goldbench.core.errors import counted, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.tasks.graded.logs.log import ID, GroupSummary, Log, is_grade
from goldbench.tasks.graded.roles import TASK

HARNESS_DIFFERS = FindingType(
    "harness-differs", "warning", "A harness's own summary differs from the mean of its items."
)
GROUP_DIFFERS = FindingType(
    "group-differs",
    "warning",
    "A harness's summary of a group of tasks is not the mean of the group's items.",
)


def task_differences(system: str, logs: Mapping[str, Log]) -> Iterator[Finding]:
    """Where the harness's own value for a task is not the mean of its log."""
    unlike = [
        {"task": task, "metric": name, "harness": said, "log": own, "cause": log.caveat}
        for task, log in logs.items()
        for name, said in log.published.items()
        if (grades := _item_grades(log, name)) and _differs(own := fmean(grades), said)
    ]
    if unlike:
        first = unlike[0]
        cause = first["cause"] or "it takes no plain mean of these grades"
        yield HARNESS_DIFFERS.doubt(
            f"For {first['metric']} on {quoted(first['task'])}, the harness reports "
            f"{first['harness']:.4g} and the log of {system} gives {first['log']:.4g}: "
            f"{cause}.{_others(len(unlike))}",
            evidence={"values": unlike},
            note=f"the harness's own summary of {system} differs, since {cause}",
            estimates=[(system, str(one["metric"])) for one in unlike],
        )


def group_differences(system: str, logs: Mapping[str, Log]) -> Iterator[Finding]:
    """Where the harness's own value for a group of tasks is not the mean of their items."""
    members: dict[GroupSummary, dict[str, list[float]]] = defaultdict(dict)
    names = {}
    for task, log in logs.items():
        for group, name in log.groups.items():
            if grades := _item_grades(log, name):
                members[group][task], names[group] = grades, name
    by_item = {
        group: fmean(grade for grades in tasks.values() for grade in grades)
        for group, tasks in members.items()
        # Otherwise some of its tasks are absent, or were run again.
        if tasks.keys() == group.tasks
    }
    unlike = [group for group, mean in by_item.items() if _differs(mean, group.value)]
    if not unlike:
        return
    group = max(unlike, key=lambda one: len(one.tasks))
    name, remedy = names[group], None
    cause = "it weighs the tasks otherwise, or counted other items"
    if not _differs(fmean(map(fmean, members[group].values())), group.value):
        cause = f"it gives its {counted(len(group.tasks), 'task')} the same weight"
        if group.tasks == {task for task, log in logs.items() if name in log.outcomes}:
            cause += f", as {name}_by_{TASK} does"
            remedy = f"To let that decide, pass {keyword('metrics', f'{name}_by_{TASK}')}."
    values = [
        {"group": one.name, "metric": names[one], "harness": one.value, "log": by_item[one]}
        for one in unlike
    ]
    yield GROUP_DIFFERS(
        f"For {name} on the group {quoted(group.name)}, the harness reports {group.value:.4g} and "
        f"the items of {system} give {by_item[group]:.4g}: {cause}.{_others(len(unlike))}",
        remedy,
        {"system": system, "values": values},
    )


def _differs(own: float, said: float) -> bool:
    return abs(own - said) > 1e-6 * max(1, abs(said))


def _others(count: int) -> str:
    return f" {count - 1:,} more of its values differ." if count > 1 else ""


def _item_grades(log: Log, outcome: str) -> list[float]:
    """The mean grade of each item that has one."""
    grades = defaultdict(list)
    for row in log.rows:
        if is_grade(grade := row.get(outcome)):
            grades[row[ID]].append(grade)
    return [fmean(own) for own in grades.values()]
