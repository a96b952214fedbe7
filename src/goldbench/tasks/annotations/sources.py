"""Sorts what the user gave for detection or spans into the gold and the systems."""

from collections.abc import Mapping, Sequence
from typing import Any

from goldbench.core.errors import InputError, counted, keyword, listed
from goldbench.core.objects import frozen
from goldbench.core.result import Finding
from goldbench.io.align.nesting import Nesting
from goldbench.io.formats.glance import column_names, header, opening
from goldbench.io.formats.text import is_path
from goldbench.io.formats.tables import stem_of
from goldbench.io.schema.systems import named_files
from goldbench.io.sources import Sources

ONE_SYSTEM = "system"


@frozen()
class Given:
    """A file, a table or a list, with the columns that the user named in it."""

    name: str
    source: Any
    answer: str | None = None
    score: str | None = None


def first_sources(sources: Sources) -> tuple[Any, Any]:
    """The gold, if it is given apart, and the first system, to tell the task by."""
    gold = sources.gold
    if gold is None and not (sources.data is not None and isinstance(sources.truth, str)):
        gold = sources.truth
    system = sources.prediction if sources.data is None else sources.data
    if sources.several and _lists_systems(system, sources):
        system = next(iter(system.values() if isinstance(system, Mapping) else system))
    return gold, system


def names_in(source: Any) -> set[str]:
    """The names of a source's columns or fields, from a glance at its opening."""
    if is_path(source):
        return header(opening(source)) - {""}
    is_list = isinstance(source, list | tuple) and len(source) > 0
    return column_names(source[0] if is_list else source)


def _lists_systems(given: Any, sources: Sources) -> bool:
    if isinstance(given, Mapping):
        names_columns = sources.data is not None and (sources.prediction or sources.score)
        return bool(given) and not (names_columns and _names(sources.prediction or sources.score))
    return isinstance(given, list | tuple) and bool(given) and all(map(is_path, given))


def _names(columns: Any) -> dict[str, str] | None:
    """Several columns of one table, by the name of the system that each stands for."""
    if isinstance(columns, list | tuple) and all(isinstance(one, str) for one in columns):
        return {one: one for one in columns}
    if isinstance(columns, Mapping) and all(isinstance(one, str) for one in columns.values()):
        return {str(name): one for name, one in columns.items()}
    return None


def sort_sources(sources: Sources, task: str) -> tuple[Given | None, list[Given]]:
    """The gold is None where it shares the systems' files."""
    if sources.gold_only:
        return Given("gold", sources.gold), []
    gold, _ = first_sources(sources)
    data, answer = sources.data, sources.prediction
    if data is None:
        data, answer = answer, None
    if data is None:
        raise InputError("There are no predictions. Give them after the gold, or as data=.")
    several = sources.several and not isinstance(answer, str | None) and _names(answer)
    truth = None if gold is sources.truth else sources.truth
    named = {"truth": truth, "prediction": None if several else answer, "score": sources.score}
    for role, column in named.items():
        if not isinstance(column, str | None):
            raise InputError(
                f"For {task}, {role} is the name of one column. Give each system its own table."
            )
    files = {_stem(data): data}
    if sources.several and _lists_systems(data, sources):
        files = (
            {str(k): v for k, v in data.items()}
            if isinstance(data, Mapping)
            else named_files(data, _stem)
        )
    if several and len(files) > 1:
        raise InputError(
            f"Give several files or several {keyword('prediction')} columns, not both."
        )
    systems = [
        Given(name, source, column, sources.score)
        for file, source in files.items()
        for name, column in (several or {file: answer}).items()
    ]
    return None if gold is None else Given("gold", gold, truth), systems


def _stem(source: Any) -> str:
    return stem_of(source) if is_path(source) else ONE_SYSTEM


def nesting(*keys: str) -> Nesting:
    return Nesting(keys=keys, scores_strays=True, on_strays=_not_in_gold)


def _not_in_gold(key: str, system: str, ids: Sequence[str]) -> Finding:
    message = (
        f"The gold has no row for {counted(len(ids), key)} ({listed(ids, 3)}), so all that "
        f"{system} predicts there counts as spurious."
    )
    remedy = f"If that is right, give each a gold row that holds only the {key}."
    return Finding(f"{key}-not-in-gold", "warning", message, remedy, {"ids": list(ids[:100])})
