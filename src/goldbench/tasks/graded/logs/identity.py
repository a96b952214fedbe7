"""Which runs are of the same system, and which of the same task."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from goldbench.tasks.graded.logs.log import Run

Settings = Mapping[str, Any]
Questions = Callable[[Run], Hashable]
"""Gives what a run asked. It reads the whole log, so it is called only where arguments differ."""


def latest(runs: Iterable[Run], questions: Questions) -> dict[Path, Run]:
    """For each run, the newest of its reruns, which may be itself.

    A rerun is of the same task, and has the same arguments or asks the same questions.
    """
    newest: dict[Path, Run] = {}
    for of_task in _grouped(runs, lambda run: run.task):
        alike = _grouped(of_task, lambda run: _canonical(run.arguments))
        asked = [questions(same[-1]) if len(alike) > 1 else None for same in alike]
        for same, own in zip(alike, asked, strict=True):
            rivals = (other[-1] for other, its in zip(alike, asked, strict=True) if its == own)
            newest |= dict.fromkeys((run.path for run in same), max(rivals, key=_age))
    return newest


def task_names(systems: Sequence[Sequence[Run]]) -> dict[Path, str]:
    """Each run's task, with the arguments that tell it from its system's other runs of that task.

    An argument that differs only between systems is no part of the name, so they still pair.
    """
    keys: dict[str, set[str]] = defaultdict(set)
    for runs in systems:
        for of_task in _grouped(runs, lambda run: run.task):
            keys[of_task[0].task].update(_telling([run.arguments for run in of_task]))
    return {
        run.path: _with_settings(run.task, run.arguments, keys[run.task])
        for runs in systems
        for run in runs
    }


def model_names(runs: Sequence[Run]) -> dict[Path, str | None]:
    """Each run's model, with what tells its checkpoint from others of that name."""
    names: dict[Path, str | None] = {}
    for named in _grouped(runs, lambda run: run.model):
        keys = _varying([run.checkpoint for run in named])
        names |= {
            run.path: run.model and _with_settings(run.model, run.checkpoint, keys) for run in named
        }
    return names


def system_names(runs: Sequence[Run], questions: Questions) -> dict[Path, str | None]:
    """The system of each run in a folder: its model, variant and, if those repeat, its folder."""
    names = model_names(runs)
    keys = set[str]()
    for of_task in _grouped(runs, lambda run: (names[run.path], run.task)):
        if _varying([run.arguments for run in of_task]):
            for same in _grouped(of_task, questions):
                keys.update(_varying([run.arguments for run in same]))
    # A variant is a system only if it says of every run whether that is its own.
    keys = {key for key in keys if all(key in run.arguments for run in runs)}
    for run in runs if keys else ():
        names[run.path] = _with_settings(names[run.path] or run.task, run.arguments, keys)
    namesakes = _grouped(runs, lambda run: names[run.path])
    for named in namesakes:
        folders, name = _folders(named), names[named[0].path]
        parts = _grouped(named, lambda run: folders[run.path])  # noqa: B023
        # Beside other models, a folder that repeats only some tasks holds reruns.
        whole = len({frozenset(map(_test, part)) for part in parts}) == 1
        if len(parts) > 1 and (whole or name is None or len(namesakes) == 1):
            names |= {path: f"{name} ({own})" if name else own for path, own in folders.items()}
    return names


def _folders(runs: Sequence[Run]) -> dict[Path, str]:
    """The parts of each run's folder in which runs of one task differ."""
    parts = {run.path: dict(enumerate(run.path.absolute().parent.parts)) for run in runs}
    depths = {
        depth
        for same in _grouped(runs, _test)
        for run in same
        for depth, part in parts[run.path].items()
        if any(parts[other.path].get(depth) != part for other in same)
    }
    return {
        path: "/".join(own[depth] for depth in sorted(depths) if depth in own) or "."
        for path, own in parts.items()
    }


def _test(run: Run) -> tuple[str, str]:
    return run.task, _canonical(run.arguments)


def _age(run: Run) -> tuple[float, Path]:
    return run.started, run.path


def _grouped(runs: Iterable[Run], key: Callable[[Run], Hashable]) -> list[list[Run]]:
    """The runs that share a key, the oldest of each first."""
    groups = defaultdict(list)
    for run in sorted(runs, key=_age):
        groups[key(run)].append(run)
    return list(groups.values())


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _distinct(settings: Sequence[Settings], keys: Sequence[str]) -> int:
    return len({_canonical([[one[key]] if key in one else [] for key in keys]) for one in settings})


def _varying(settings: Sequence[Settings]) -> list[str]:
    keys = sorted({key for one in settings for key in one})
    return [key for key in keys if _distinct(settings, [key]) > 1]


def _telling(settings: Sequence[Settings]) -> list[str]:
    """Keys that tell all of these apart, of which none can be spared."""
    keys = _varying(settings)
    for key in sorted(keys, key=lambda key: _distinct(settings, [key])):
        rest = [other for other in keys if other != key]
        if _distinct(settings, rest) == _distinct(settings, keys):
            keys = rest
    return keys


def _with_settings(name: str, settings: Settings, keys: Iterable[str]) -> str:
    """As in `quiz (language=sw)`."""
    shown = [f"{key}={_shown(settings[key])}" for key in sorted(keys) if key in settings]
    return f"{name} ({', '.join(shown)})" if shown else name


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else _canonical(value)
