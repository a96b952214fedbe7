"""Sorts a verb's keywords into where the data is, and how it is to be evaluated."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from goldbench.core.errors import InputError, keyword, quoted, suggestion
from goldbench.core.options import COMMON, Options
from goldbench.io.sources import Sources
from goldbench.scoring.scorers import without_negation
from goldbench.tasks.options import THRESHOLD
from goldbench.tasks.registry import ADDED_ROLES, OPTIONS, tasks_with_all

OPTION_NAMES = frozenset({*COMMON, *OPTIONS})
_SOURCES = frozenset(field.name for field in fields(Sources))
P = ParamSpec("P")
R = TypeVar("R")


def refusing_unknown(verb: Callable[P, R]) -> Callable[P, R]:
    """Meets a misspelt keyword with an `InputError` that suggests the right one."""
    code, name = verb.__code__, verb.__qualname__.removesuffix(".__init__")
    known = frozenset(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])

    @wraps(verb)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
        __tracebackhide__ = True
        for key in keywords.keys() - known:
            raise InputError(
                f"gb.{name} has no keyword {quoted(key)}.{suggestion(key, known)} "
                f"See help(gb.{name})."
            )
        return verb(*arguments, **keywords)

    return checked


def given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Of a function's `locals()`, the arguments that were not left out."""
    return {k: v for k, v in arguments.items() if v is not None and k != "self" and k[0] != "_"}


def options_of(
    keywords: Mapping[str, Any], folder: Path = Path(), *, several: bool = False
) -> tuple[Options, dict[str, Any]]:
    """The options, and the columns of tasks' own roles. A file is looked for in `folder`."""
    settings = {}
    columns = {role: keywords[role] for role in ADDED_ROLES if keywords.get(role) is not None}
    for name in filter(keywords.__contains__, OPTIONS):
        if (value := keywords[name]) is not None:
            option = OPTIONS[name]
            value, own = option.expand(value, folder) if option.expand else (value, {})
            settings[name] = option.check(name, value)
            columns |= own
    options = Options(**{name: keywords[name] for name in COMMON if name in keywords})
    options = options.changed(**settings) if settings else options
    if any(without_negation(one) is not one for one in options.metrics):
        options = options.changed(metrics=list(map(without_negation, options.metrics)))
    if isinstance(options[THRESHOLD], Mapping) and not several:
        raise InputError(f"Only compare takes a {keyword('threshold')} for each system. Give one.")
    # No data shows that it is free text before any system has answered, but a metric can.
    having = tasks_with_all(options.metrics) if options.task is None and not columns else []
    if len(having) == 1 and having[0].cells == "texts":
        options = options.changed(task=having[0].name)
    return options, columns


def sort_keywords(keywords: Mapping[str, Any], *, several: bool = False) -> tuple[Sources, Options]:
    """Splits a verb's keywords into the data's sources and the evaluation's options."""
    options, columns = options_of(keywords, several=several)
    where = {k: v for k, v in {**keywords, **options.settings}.items() if k in _SOURCES}
    where |= {"task": options.task, "settings": options.settings, "metrics": options.metrics}
    return Sources(several=several, extras=columns, **where), options
