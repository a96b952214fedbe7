"""A plan for people's checks of a judge: a plain random sample, as the correction needs."""

import math

import numpy as np
import polars as pl

from goldbench.core.digits import number
from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.inputs import Inputs
from goldbench.core.options import Options
from goldbench.core.result import Result
from goldbench.core.roles import INCLUSION
from goldbench.inference.distribution import critical_value, normal_quantile
from goldbench.io.align.label_sheet import ANSWER_OF, CHECK, DIGITS, checks_of, mark_of
from goldbench.scoring.setup import set_up
from goldbench.studies.planning.plan import Goal
from goldbench.studies.planning.size import FEWEST_LABELS, POWER
from goldbench.tasks.base import Task

_JUDGE_WRONG = 0.15
"""How often a judge is taken to differ from people, by the whole range of its grades."""


def plan(pool: Inputs, task: Task, goal: Goal, options: Options) -> tuple[Result, pl.DataFrame]:
    """A sheet with a row for each system's answer to each drawn item.

    The order is the same for any size, so a larger sheet holds the items of a smaller one.
    """
    setup = set_up(pool, options)
    metric, count = setup.metrics[0], len(pool.gold)
    grades = [
        setup.problem.item_scores(rows, metric).values for rows in setup.problem.systems.values()
    ]
    of_pool = float(np.var(grades[0] - grades[1] if len(grades) > 1 else grades[0])) / count
    of_a_label = _JUDGE_WRONG * float(np.ptp(grades) or 1) ** 2 * min(len(grades), 2)
    z = critical_value(options.level)
    errors = [goal.precision / z] if goal.precision else []
    errors += [goal.gap / (z + normal_quantile(POWER))] if goal.gap else []
    if goal.labels is not None:
        items = math.ceil(goal.labels / len(grades))
    elif errors:
        items = math.ceil(of_a_label / max(min(errors) ** 2 - of_pool, of_a_label / count))
    else:
        raise InputError(f"Pass {keyword('labels')}, {keyword('gap')} or {keyword('precision')}.")
    items = min(max(items, FEWEST_LABELS // len(grades)), count)
    width = z * math.sqrt(of_pool + of_a_label / items)
    what = f"the difference in {metric.name}" if len(grades) > 1 else metric.name
    headline = (
        f"Have people grade {counted(items * len(grades), 'answer')}, to {items:,} of the "
        f"{counted(count, 'item')}.\nIf the judge is wrong on {_JUDGE_WRONG:.0%} of answers, they "
        "tell "
        f"{what} to within about ±{number(width, 2)}."
    )
    result = Result(
        command="plan",
        task=task.name,
        rows=count,
        unit="item",
        systems=list(setup.problem.systems),
        level=options.level,
        seed=options.seed,
        headline=headline,
        about={"plan": {"labels": items * len(grades), "precision": width}},
    )
    return result, _sheet(pool, items, options.seed)


def _sheet(pool: Inputs, items: int, seed: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    drawn = rng.permutation(len(pool.gold))[:items]
    ids = pool.gold.columns["id"].take(drawn).texts()
    chances = np.full(items, float(f"{items / len(pool.gold):.{DIGITS}g}"))
    frames = [
        pl.DataFrame(
            {
                "id": pl.Series(ids, dtype=pl.String),
                # People grade blind, so a system is known only by its mark.
                **({ANSWER_OF: mark_of(one.system)} if len(pool.systems) > 1 else {}),
                **{
                    name: pl.Series(column.take(drawn).texts(), dtype=pl.String)
                    for name, column in {**pool.gold.shown, **one.shown}.items()
                    if not name.endswith("reasoning")
                },
                "truth": pl.repeat(None, items, dtype=pl.String, eager=True),
                INCLUSION.name: chances,
                CHECK: checks_of(ids, chances),
            }
        )
        for one in pool.systems
    ]
    return pl.concat(frames, how="diagonal").sample(fraction=1, shuffle=True, seed=seed)
