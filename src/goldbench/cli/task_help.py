"""Which of the tasks' flags a command's help shows."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from cyclopts.help import DefaultFormatter, HelpPanel

from goldbench.tasks.base import Task
from goldbench.tasks.registry import ADDED_ROLES, OPTIONS, TASKS, task_named

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions


class TaskHelp(DefaultFormatter):
    """Shows all the flags of the task that `--task` names, and else those that many tasks share."""

    def __init__(self, arguments: Sequence[str]) -> None:
        super().__init__()
        words = [part for word in arguments for part in word.split("=", 1)]
        name = next((value for flag, value in pairwise(words) if flag == "--task"), None)
        hidden = _for_few() if name is None else _not_for(task_named(name))
        self._hidden = {f"--{one.replace('_', '-')}" for one in hidden}

    def __call__(self, console: "Console", options: "ConsoleOptions", panel: HelpPanel) -> None:
        panel.entries = [e for e in panel.entries if self._hidden.isdisjoint(e.positive_names)]
        super().__call__(console, options, panel)


def _flags_of(task: Task) -> set[str]:
    return {*task.role, *(option.name for option in task.options)}


def _not_for(task: Task) -> set[str]:
    return {*ADDED_ROLES, *OPTIONS, "score"} - _flags_of(task)


def _for_few() -> set[str]:
    """The flags that are unlisted, or that only tasks with no help section of their own have."""
    usual = [_flags_of(task) for task in TASKS.values() if task.topic != Task.topic]
    return {
        name
        for name, one in (ADDED_ROLES | OPTIONS).items()
        if not one.listed or not any(name in own for own in usual)
    }
