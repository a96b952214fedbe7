"""A benchmark whose answers judges have graded, as items that have no gold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import Inputs
from goldbench.core.metric import Form
from goldbench.core.options import Options
from goldbench.core.result import Best
from goldbench.core.schema import Schema
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.systems.answers import FIELD, as_predictions, beside, by_sample
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.verbatim import NO_ANSWER
from goldbench.io.sources import Sources
from goldbench.scoring.setup import set_up
from goldbench.tasks.reading import read_inputs
from goldbench.tasks.registry import TASKS, task_adding


class Outcome(NamedTuple):
    """The grades of one judge, which a table of answers holds under the judge's name."""

    name: str
    best: Best | None
    """None leaves the direction to the name."""
    range: tuple[float, float] | None
    human: str | None = None
    """The field of the systems' answers that holds people's grades of some of them."""


def with_blank_gold(data: Dataset) -> Dataset:
    """For open questions, whose answers are free text. Its `target` stays None."""
    blank = as_column(pl.repeat(NO_ANSWER, len(data), eager=True), "truth")
    task = next(name for name, one in TASKS.items() if one.cells == "texts")
    return replace(
        data, task=task, gold=replace(data.gold, columns={**data.gold.columns, "truth": blank})
    )


def as_graded(
    tables: Mapping[str, pl.DataFrame],
    judges: Sequence[Outcome],
    data: Dataset,
    rows: Ints,
    options: Options,
) -> tuple[Inputs, Options]:
    """Each judge is an outcome, and so is each metric of the data's own task that is named."""
    task = task_adding(["outcome"])
    assert task is not None
    judged = tuple(judge.name for judge in judges)
    own = [
        one
        for one in options.metrics
        if not (
            isinstance(one, str) and (one.startswith(judged) or task.catalogue.declaration(one))
        )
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
        frames[name] = _grades(frame, judges, name, options).with_columns(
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
            "outcome": [*judged, *names],
            "minimize": [*(one.name for one in judges if one.best == "low"), *lower],
            "maximize": [
                *(one.name for one in judges if one.best == "high"),
                *(name for name in names if name not in lower),
            ],
            **({"human": humans} if (humans := [j.human for j in judges if j.human]) else {}),
        },
    )
    inputs = read_inputs(sources)
    if len(frames) == 1:
        inputs = replace(inputs, systems=(replace(inputs.systems[0], system=next(iter(frames))),))
    inputs = _with_texts(inputs, tables, judged, data, rows)
    renamed = dict(zip(map(id, own), names, strict=False))
    metrics = [renamed.get(id(one), one) for one in options.metrics]
    graded = replace(options, task=task.name, metrics=metrics, settings={"na": []})
    return replace(inputs, schema=Schema().naming(data.used)), graded


def _with_texts(
    inputs: Inputs,
    tables: Mapping[str, pl.DataFrame],
    judges: Sequence[str],
    data: Dataset,
    rows: Ints,
) -> Inputs:
    """With the gold, the answers and the judges' reasoning to show beside the grades."""
    gold, named = data.gold.take(rows), [*data.shown_fields, *(f"{j}_reasoning" for j in judges)]
    target = {} if data.target is None else {"target": gold.columns["truth"]}
    systems = (
        replace(
            one, shown={"answer": as_column(table["prediction"], "answer"), **beside(table, named)}
        )
        for one, table in zip(inputs.systems, tables.values(), strict=True)
    )
    gold = replace(inputs.gold, shown={**gold.shown, **target}, searched=gold.searched)
    return replace(inputs, gold=gold, systems=tuple(systems))


def _grades(
    answers: pl.DataFrame, judges: Sequence[Outcome], system: str, options: Options
) -> pl.DataFrame:
    """The keys of a system's answers, with each judge's grades and people's."""
    frame = answers.select(name for name in ("id", "sample") if name in answers)
    for judge in judges:
        grades = answers[judge.name]
        if options.missing == "wrong" and judge.range and judge.range != (0, 1):
            # Scoring knows the worst grade only of a share.
            grades = grades.fill_null(judge.range[judge.best == "low"])
        frame = frame.with_columns(grades)
        if judge.human is not None:
            if (labels := answers.get_column(FIELD + judge.human, default=None)) is None:
                raise InputError(
                    f"{keyword('human')} is {quoted(judge.human)}, which the answers of {system} "
                    "lack. Add people's grades as a column of each file of predictions."
                )
            frame = frame.with_columns(labels.alias(judge.human))
    return frame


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
                f"again without the judge for it, and with {keyword('resume', True)}."
            )
        values = np.full(len(frame), np.nan)
        kept = slice(None) if setup.kept is None else setup.kept
        values[kept] = metric.function(setup.problem.systems["it"])
        found[metric.name] = values, metric.best == "low"
    return found
