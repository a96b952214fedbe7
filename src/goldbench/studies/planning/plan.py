"""A plan for labelling: its size in words and numbers, and its sheet."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from goldbench.core.arrays import Floats
from goldbench.core.digits import number
from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.inputs import Inputs, numbers_or_nan
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import Listing, Result
from goldbench.core.roles import INCLUSION
from goldbench.io.align.label_sheet import CHECK, checks_of
from goldbench.io.columns.convert import as_column
from goldbench.scoring.setup import set_up
from goldbench.scoring.surveys.guesses import guesses_of
from goldbench.studies.planning.allocation import Allocation
from goldbench.studies.planning.size import FEWEST_LABELS, Precision, made_up_truth, with_sample
from goldbench.tasks.base import Task

_SHOWN_SIZES = (30, 100, 300, 1000, 3000, 10_000)
_FEWEST_IN_A_PILOT = 10


@dataclass(frozen=True, kw_only=True)
class Goal:
    """What the labels are for. With no goal, a plan shows what several numbers would give."""

    labels: int | None = None
    """So many more are to be drawn."""
    gap: float | None = None
    precision: float | None = None
    """The half-width of the interval."""


def plan(
    pool: Inputs, task: Task, goal: Goal, options: Options
) -> tuple[Result, pl.DataFrame | None]:
    """The plan for a pool, whose gold may hold earlier labels, and its sheet if it has a size."""
    earlier, known = _earlier(pool)
    options = options.changed(task=task.name)
    metric = _deciding(pool, task, options)
    allocation = Allocation(guesses := guesses_of(pool, task, metric, options))
    pilot = (
        with_sample(pool, earlier, pool.gold.columns["truth"])
        if known >= _FEWEST_IN_A_PILOT
        else None
    )
    several, before = len(pool.systems) > 1, int(np.count_nonzero(~np.isnan(earlier)))
    total: int | None
    facts: dict[str, float | None] = {}
    if guesses.numeric and not several and pilot is None:
        if goal.labels is None:
            raise InputError(
                "How large the errors are cannot be told from one system's numbers. Label a pilot "
                f"with {keyword('labels', 50)}, and pass it as {keyword('gold')}."
            )
        precision, said = None, list[str]()
        total = before + goal.labels
    else:
        precision = Precision.of(allocation, metric, options, pilot)
        what = f"the difference in {metric.name}" if several else metric.name
        total, said, facts = _sized(precision, goal, before, what, metric.name)
    if several and not guesses.numeric and guesses.by_labels:
        share = float(guesses.doubt.mean())
        said.append(f"The systems disagree on {share:.1%} of the items, where most labels go.")
        if goal.gap is not None and metric.name == "accuracy" and goal.gap > share:
            said.append("So the gap cannot be that large.")
    if precision is not None and total is not None:
        basis = f"{counted(known, 'label')} that you have" if pilot else "the answers alone"
        said.append(f"This is judged from {basis}.")
    new = None if total is None else max(min(total, len(pool.gold)) - before, 0)
    sheet = (
        None
        if new is None
        else sheet_of(pool, allocation.drawn(new, earlier, options.seed), options.seed)
    )
    if sheet is not None:
        new = len(sheet) - before
        said.insert(
            0, f"Label {new:,}{' more' * bool(before)} of the {counted(len(pool.gold), 'item')}."
        )
    return Result(
        command="plan",
        task=task.name,
        rows=len(pool.gold),
        unit="item",
        systems=[one.system for one in pool.systems],
        metrics={metric.name: metric.best},
        level=options.level,
        seed=options.seed,
        headline="\n".join(said),
        findings=pool.findings,
        tables={} if precision is None else {"sizes": _sizes(precision, goal.gap)},
        about={"plan": {"labels": new, **facts}, "columns": _columns(pool)},
    ), sheet


def _columns(pool: Inputs) -> dict[str, str]:
    return {k: v for k, v in pool.schema.shown().items() if k not in ("truth", INCLUSION.name)}


def _earlier(pool: Inputs) -> tuple[Floats, int]:
    """The chances of the items of an earlier round, and how many have labels.

    How labels with no chances were picked is not known, so each stands only for itself.
    """
    gaps = pool.gold.columns["truth"].missing()
    known = np.ones(len(pool.gold), bool) if gaps is None else ~gaps
    if (column := pool.gold.columns.get(INCLUSION.name)) is not None:
        return numbers_or_nan(column), int(known.sum())
    if known.all():
        raise InputError("Every item has its label already. Use `score` or `compare`.")
    return np.where(known, 1.0, np.nan), int(known.sum())


def _deciding(pool: Inputs, task: Task, options: Options) -> Metric:
    """As scoring will choose it, which also checks the answers and the options."""
    truth = made_up_truth(guesses_of(pool, task, None, options), options.seed)
    columns = {k: one for k, one in pool.gold.columns.items() if k != INCLUSION.name}
    made_up = Inputs(
        type(pool.gold)(columns | {"truth": truth}), pool.systems, task.name, pool.schema
    )
    metric = set_up(made_up, options.changed(intervals=False)).metrics[0]
    if metric.per_class:
        raise InputError(f"{metric.name} has a value for each class. Plan for an average of them.")
    return metric


def _sized(
    precision: Precision, goal: Goal, before: int, what: str, metric: str
) -> tuple[int | None, list[str], dict[str, float | None]]:
    """The number of labels in all, sentences on what they give, and the same in numbers."""
    pool, gap = int(precision.allocation.sizes.sum()), goal.gap or 0
    said = []
    if goal.labels is not None:
        total = before + goal.labels
    elif goal.precision is None and not gap:
        hint = f"Pass {keyword('gap')}, {keyword('precision')} or {keyword('labels')} for a sheet."
        return None, [f"The table says how well labels would tell {what}.", hint], {}
    elif (needed := precision.labels_for(goal.precision, gap)) is None:
        total, said = pool, ["Even all of them fall short of that goal: it takes more items."]
    else:
        total = max(needed, before)
    total = min(total, pool)
    width, error = precision.half_width(total), precision.error(total)
    facts: dict[str, float | None] = {"precision": width}
    if gap:
        facts |= {"gap": gap, "power": (power := precision.power(total, gap))}
        said.append(f"They show a gap of {number(gap)} in {metric} {power:.0%} of the time.")
    else:
        said.append(f"They tell {what} to within about ±{number(width, 2)}.")
    if error and (at_random := precision.overall / error**2) > 1.1 * total:
        facts["random_labels"] = math.ceil(at_random)
        said.append(f"Drawn at random, it would take about {float(f'{at_random:.2g}'):,.0f}.")
    return total, said, facts


def _sizes(precision: Precision, gap: float | None) -> Listing:
    pool = int(precision.allocation.sizes.sum())
    rows = [
        {"labels": labels, "within": precision.half_width(labels)}
        | ({"power": precision.power(labels, gap)} if gap else {})
        for labels in sorted({min(size, pool) for size in _SHOWN_SIZES if size >= FEWEST_LABELS})
    ]
    return Listing("What other numbers of labels would give", rows, in_summary=True)


def sheet_of(pool: Inputs, chances: Floats, seed: int) -> pl.DataFrame:
    """The items to label, in a random order and with nothing of any answer. Known labels stay."""
    gold = pool.gold
    items = np.random.default_rng(seed).permutation(np.flatnonzero(~np.isnan(chances)))
    ids = gold.columns.get("id") or as_column(np.arange(len(gold)), "id")
    names, truth = ids.take(items).texts(), gold.columns["truth"].take(items).texts()
    shown = {f"{k}_" if k in ("id", "truth", CHECK) else k: one for k, one in gold.shown.items()}
    return pl.DataFrame(
        {
            "id": pl.Series(names, dtype=pl.String) if "id" in gold.columns else items,
            **{k: pl.Series(one.take(items).texts(), dtype=pl.String) for k, one in shown.items()},
            "truth": pl.Series(truth, dtype=pl.String),
            INCLUSION.name: chances[items],
            CHECK: checks_of(names, chances[items]),
        }
    ).sort(pl.col("truth").is_not_null(), maintain_order=True)
