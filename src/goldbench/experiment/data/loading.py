"""From the user's account of a data set to a `Dataset`."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, quoted
from goldbench.core.inputs import Column, Inputs, refuse
from goldbench.core.labels import Labels, label_key, label_name
from goldbench.core.options import Options
from goldbench.core.roles import DESIGN
from goldbench.experiment.data import features as feature_sets
from goldbench.experiment.data.context import in_context
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.forms import Form, table_of, written
from goldbench.experiment.data.found import found_unasked
from goldbench.experiment.data.gold_file import GoldFile
from goldbench.experiment.data.source import DataSource, Part, joined, read_part, test_side
from goldbench.io.columns.convert import as_written
from goldbench.io.columns.times import as_times, time_steps
from goldbench.io.formats.text import is_path
from goldbench.io.nested_reading import NestedFormat
from goldbench.io.table import Table
from goldbench.tasks.options import CLASSES, NA
from goldbench.tasks.placeholders import without_placeholders
from goldbench.tasks.registry import (
    TASKS,
    choose_task,
    task_adding,
    task_named,
    tasks_adding,
    text_task_implied,
)


def load_dataset(
    source: DataSource,
    options: Options,
    likely_task: str | None = None,
    *,
    need_gold: bool = True,
    forms: Collection[Form] = (),
    asked: Collection[str] = (),
) -> Dataset:
    """`likely_task` serves where none is named, as when every system is a regressor."""
    meant = task_adding(source.roles) if options.task is None else task_named(options.task)
    if meant is not None and not meant.has_gold:
        raise InputError(
            f"A benchmark scores systems against a gold, and the task {meant.name} has none. Use "
            "`goldbench compare` on the files that the systems wrote."
        )
    gold_file, format = None, None if meant is None else meant.children
    if format is None:
        source = replace(source, task=meant)
        parts = [read_part(source, need_gold)]
    else:
        part, gold = _questions(source, format)
        parts, gold_file = [part], GoldFile.read(gold, format, part.used.get("id", "id"))
    if source.test_data is not None:
        parts.append(read_part(test_side(source, parts[0]), need_gold))
    if options.task is None and len(tasks_adding(source.roles)) > 1:
        # They read such a column alike, so it does not say which of them this is.
        meant = None
    named = likely_task if meant is None else meant.name
    if meant is None and text_task_implied(options.metrics):
        named = choose_task(Inputs(parts[0].gold, ()), None, options.metrics).name
    has_truth = "truth" in parts[0].gold.columns
    task = choose_task(
        Inputs(parts[0].gold, ()), named if has_truth or gold_file else "classification"
    )
    if meant is None and has_truth and parts[0].gold.columns["truth"].kind == "list":
        # Classifiers also learn several classes to a row.
        task = (
            choose_task(Inputs(parts[0].gold, ()), None)
            if task.learning.kind == "classes"
            else task
        )
    timed = (
        one
        for one in TASKS.values()
        if one.learning.backtest and one.learning.kind == task.learning.kind
    )
    if meant is None and source.rolling and (own := next(timed, None)):
        return load_dataset(
            source, options.changed(task=own.name), need_gold=need_gold, forms=forms
        )
    source_rows = len(parts[0].gold)
    tables = [table_of(p.features) if p.table is None else p.table for p in parts if forms]
    for place, part in enumerate(parts):
        if (ids := part.gold.columns.get("id")) is not None:
            refuse(ids, ids.missing(), "is empty", "Give every row an id.")
        gold = as_written(part.gold) if task.cells == "texts" else part.gold
        cleaned = task.complete(
            without_placeholders(Inputs(gold, ()), options[NA] or ()), options.missing
        )
        features, findings = part.features, (*part.findings, *cleaned.findings)
        if cleaned.kept is not None:
            features = feature_sets.take_rows(features, cleaned.kept)
        parts[place] = replace(part, features=features, gold=cleaned.inputs.gold, findings=findings)
    if all("time" in part.gold.columns for part in parts):
        read = as_times([part.gold.columns["time"] for part in parts], source.date_format)
        golds = (
            replace(p.gold, columns={**p.gold.columns, "time": t})
            for p, t in zip(parts, read, strict=True)
        )
        parts = [replace(part, gold=gold) for part, gold in zip(parts, list(golds), strict=True)]
    whole = parts[0] if len(parts) == 1 else joined(*parts)
    found = {} if task.learning.backtest else found_unasked(source, parts, whole.gold)
    columns = {**whole.gold.columns, **found}
    times, folds, numbers = (columns.pop(role, None) for role in ("time", "fold", "row"))
    if task.learning.backtest is not None and times is not None:
        columns["time"] = times
    learning = task.learning.kind if has_truth else None
    classes = columns["truth"].labels() if learning in ("classes", "clusters") else None
    assert numbers is not None
    target = None
    if has_truth and task.learning.target:
        target = task.learning.target(whole.gold, options)
    elif has_truth:
        target = _target(columns["truth"], classes, learning)
    marks, order = None, []
    if has_truth and task.learning.indicators:
        ticks, is_matrix = task.learning.indicators(whole.gold, options)
        marks = pl.DataFrame(ticks)
        target = marks.to_numpy().astype(np.int64) if is_matrix else target
    if learning == "classes" and target is not None:
        order = [label_name(name) for name in options[CLASSES] or np.unique(target).tolist()]
    unit = found["group"].name if "group" in found else whole.used.get("group")
    gold, shown_fields = in_context(whole.gold, source, parts[-1], asked, unit)
    return Dataset(
        name=source.label,
        features=whole.features,
        from_text=parts[0].table is not None,
        shown_fields=shown_fields,
        gold=replace(gold, columns={"id": numbers} | columns),
        task=task.name,
        learning=learning,
        target=target,
        classes=classes,
        marks=marks,
        class_order=order,
        source_rows=source_rows,
        ids=columns["id"].keys() if "id" in columns else None,
        numbers=numbers.numbers().astype(np.int64),
        groups=columns["group"].keys() if "group" in columns else None,
        weights=columns["weight"].numbers() if "weight" in columns else None,
        times=None if times is None or "time" in found else time_steps(times),
        dates=times,
        inferred=frozenset(found),
        declined=frozenset(role for role in DESIGN if source.roles.get(role) is False),
        folds=None if folds is None else folds.labels(),
        training_rows=len(parts[0].gold) if len(parts) == 2 else None,
        gold_file=gold_file,
        dropped=_dropped(parts),
        forms={form: _written(tables, parts, form) for form in forms},
        used=whole.used | {role: column.name for role, column in found.items()},
        findings=whole.findings,
    )


def _dropped(parts: Sequence[Part]) -> pl.DataFrame | None:
    """As codes. They may have been dropped for being unreadable."""
    if len(parts) > 1 or (table := parts[0].dropped) is None:
        return None
    rows = parts[0].gold.columns["row"].numbers().astype(np.intp) - 1
    with suppress(InputError):
        keys = {name: table.column(name).keys().codes[rows] + 1 for name in table.names}
        return pl.DataFrame(keys)
    return None


def _written(tables: Sequence[Table], parts: Sequence[Part], form: Form) -> pl.DataFrame:
    kept = (part.gold.columns["row"].numbers().astype(np.intp) - 1 for part in parts)
    pairs = zip(tables, kept, strict=True)
    return pl.concat([written(table, tables[0].names, rows, form) for table, rows in pairs])


def _questions(source: DataSource, format: NestedFormat) -> tuple[Part, Any]:
    """What the systems are asked, and the gold, which is not one answer to each row of that."""
    truth = None if source.gold is None else source.roles.get("truth")
    for key, given in {"test_data": source.test_data, "truth": truth}.items():
        if given is not None and given is not False:
            raise InputError(f"{quoted(key)} cannot be used with a gold of this kind. Remove it.")
    if (
        is_path(source.gold)
        and is_path(source.source)
        and Path(source.gold).resolve() == Path(source.source).resolve()
    ):
        raise InputError(
            "source and gold are the same file, so the systems would see the answers. Leave out "
            "gold and name their column in truth, or list the questions in a file of their own."
        )
    # A gold column in the source is found either way, so that no system sees it.
    roles = {"group": False, **source.roles}
    gold = source.gold
    if gold is None and _has_axes(roles.get("truth")):
        gold, roles["truth"] = roles["truth"], False
    part = read_part(replace(source, gold=None, roles=roles), False, format.gold_names)
    columns = dict(part.gold.columns)
    if source.gold is None and "id" not in columns:
        # The gold came with the rows, so their numbers will do.
        columns["id"], part = columns["row"], replace(part, used={"id": "id", **part.used})
    ids, truth = columns.get("id"), columns.pop("truth", None)
    if ids is None:
        raise InputError(f"{source.label} has no ids to match the gold's. Name their column in id.")
    if gold is None and truth is None:
        raise InputError(
            "For this task, source lists what the systems are asked, and gold names the file of "
            "right answers. Add gold."
        )
    if gold is None and truth is not None:
        gold = pl.DataFrame({"id": ids.series(), "truth": truth.series()})
    return replace(part, gold=replace(part.gold, columns=columns)), gold


def _has_axes(truth: Any) -> bool:
    """Whether it is too many values for the cells of a column, as a mask for each row is."""
    first = truth[0] if isinstance(truth, list | tuple) and truth else None
    return getattr(truth, "ndim", 0) > 1 or getattr(first, "ndim", 0) > 1


def _target(truth: Column, classes: Labels | None, learning: str | None) -> np.ndarray[Any, Any]:
    if learning == "numbers":
        return truth.numbers()
    if classes is None:
        return np.fromiter(truth.series().to_list(), dtype=object)
    keys = [label_key(name) for name in classes.names]
    whole = all(key.removeprefix("-").isdecimal() and str(int(key)) == key for key in keys)
    names = np.array([int(key) for key in keys]) if whole else np.array(classes.names, dtype=object)
    return np.asarray(names[classes.codes])
