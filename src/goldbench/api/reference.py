"""A reference that is already scored: a record or a report, and the settings that it hands on."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from goldbench.api.history import evaluation_of
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.history.evaluation import Evaluation
from goldbench.history.reuse import tried_until
from goldbench.history.selection import Selection
from goldbench.history.store import Store
from goldbench.report.report import Report
from goldbench.tasks.base import Format
from goldbench.tasks.registry import OPTIONS

CUTS = {"threshold", "best_threshold"}
_EXPANDED = {name for name, option in OPTIONS.items() if option.expand}


def is_file(source: object) -> bool:
    """Whether `source` is a path object, or a string that names an existing file."""
    return isinstance(source, os.PathLike) or (isinstance(source, str) and os.path.isfile(source))  # noqa: PTH113


def known_reference(against: Any, store: Store, *, in_parts: bool) -> Evaluation | None:
    """The already scored reference that `against` names: a report or a record, else None.

    It says how the new system is to be read.
    """
    if isinstance(against, Report):
        return evaluation_of(against, "past")
    if not isinstance(against, str):
        return None
    if is_file(against):
        if store.exists() and (same := store.select(Selection(name=against, limit=1))):
            raise InputError(
                f"{quoted(against)} is both a file and a record. Write ./{against} for the file, "
                f"or {same[0].reference} for the record."
            )
        return None
    if not store.exists():
        raise InputError(
            f"{quoted(against)} is no file, and there is no store in {store.folder}. Check the "
            f"path, make the record with {keyword('record')}, or pass {keyword('store')}."
        )
    if not (found := store.select(Selection(name=against, limit=1))):
        raise InputError(f"{quoted(against)} is no file, and {store.absent(against)}")
    return replace(store.load(found[0], in_parts=in_parts), tried=tried_until(store, found[0]))


def inherited_options(
    reference: Evaluation, given: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that the reference was scored with, where nothing else is given.

    The second are settings that a record holds already read from their files and columns.
    """
    for name in set(reference.unstored) - {"metrics"} - given.keys():
        raise InputError(
            f"{reference.label} was scored with your own {keyword(name)}. Pass it here too."
        )
    overruled = given.keys() | (CUTS if given.keys() & CUTS else set())
    known = {
        "task": reference.task.name,
        "missing": reference.options.missing,
        **reference.options.settings,
    }
    own = reference.task.format
    if isinstance(own, Format) and "data" in given and not given.keys() & set(reference.task.added):
        known |= own.recall(reference.inputs)
    kept = {name: value for name, value in known.items() if name not in overruled}
    expanded = {name: kept.pop(name) for name in kept.keys() & _EXPANDED}
    return kept, expanded
