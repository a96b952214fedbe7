"""A benchmark whose answers a judge has graded, as items that have no gold."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError
from goldbench.core.inputs import Inputs
from goldbench.core.metric import Form
from goldbench.core.options import Options
from goldbench.core.schema import Schema
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.systems.answers import as_predictions, by_sample
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.verbatim import NO_ANSWER
from goldbench.io.sources import Sources
from goldbench.scoring.setup import set_up
from goldbench.tasks.reading import read_inputs
from goldbench.tasks.registry import TASKS, task_adding

JUDGE = "judge"


def with_blank_gold(data: Dataset) -> Dataset:
    """For open questions, whose answers are free text. Its `target` stays None."""
    blank = as_column(pl.repeat(NO_ANSWER, len(data), eager=True), "truth")
    task = next(name for name, one in TASKS.items() if one.cells == "texts")
    return replace(
        data, task=task, gold=replace(data.gold, columns={**data.gold.columns, "truth": blank})
    )


def as_graded(
    tables: Mapping[str, pl.DataFrame], data: Dataset, rows: Ints, options: Options
) -> tuple[Inputs, Options]:
    """The judge is one outcome, and each metric of the data's own task that is named another."""
    task = task_adding(["outcome"])
    assert task is not None
    own = [
        one
        for one in options.metrics
        if not (isinstance(one, str) and (one.startswith(JUDGE) or task.catalogue.declaration(one)))
    ]
    frames, lower, names = {}, list[str](), list[str]()
    for name, table in tables.items():
        frame = by_sample(table)
        frame = frame.with_columns(id=data.keys_of(rows).gather(np.arange(len(frame)) % len(rows)))
        items = np.resize(rows, len(frame))
        scored = _per_answer(frame, data, items, replace(options, metrics=own)) if own else {}
        names, lower = list(scored), [n for n, (_, is_loss) in scored.items() if is_loss]
        gold = data.gold.take(items)
        described = {
            **gold.by,
            **{r: c for r, c in gold.columns.items() if r in ("group", "weight")},
        }
        frames[name] = frame.drop("prediction", strict=False).with_columns(
            **{
                metric: pl.Series(values, nan_to_null=True)
                for metric, (values, _) in scored.items()
            },
            **{key: column.series() for key, column in described.items()},
        )
    sources = Sources(
        several=len(frames) > 1,
        data=frames if len(frames) > 1 else next(iter(frames.values())),
        id="id",
        system_column=False,
        weight="weight" if "weight" in data.gold.columns else None,
        sample="sample" if any("sample" in frame for frame in frames.values()) else None,
        by=list(data.gold.by),
        missing=options.missing,
        extras={
            "outcome": [JUDGE, *names],
            "minimize": lower,
            "maximize": [name for name in names if name not in lower],
        },
    )
    inputs = read_inputs(sources)
    if len(frames) == 1:
        inputs = replace(inputs, systems=(replace(inputs.systems[0], system=next(iter(frames))),))
    renamed = dict(zip(map(id, own), names, strict=False))
    metrics = [renamed.get(id(one), one) for one in options.metrics]
    graded = replace(options, task=task.name, metrics=metrics, settings={"na": []})
    return replace(inputs, schema=Schema().naming(data.used)), graded


def _per_answer(
    frame: pl.DataFrame, data: Dataset, items: Ints, options: Options
) -> dict[str, tuple[Floats, bool]]:
    """Each metric's value for each answer, and whether less is better."""
    if data.target is None:
        raise InputError("With no gold, only the judge can grade. Name truth, or drop the metrics.")
    answers = as_predictions("it", frame.select("prediction"))
    inputs = Inputs(data.gold.take(items), (answers,), data.task)
    setup = set_up(inputs, replace(options, missing="drop", test=None, margin=None))
    found = {}
    for metric in setup.metrics:
        if metric.form is not Form.PER_UNIT:
            raise InputError(
                f"{metric.name} is no mean over the items, so it cannot stand beside a judge. Run "
                "again without the judge for it: the answers of chat models are saved."
            )
        values = np.full(len(frame), np.nan)
        kept = slice(None) if setup.kept is None else setup.kept
        values[kept] = metric.function(setup.problem.systems["it"])
        found[metric.name] = values, metric.best == "low"
    return found
