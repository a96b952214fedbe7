"""`plan`: how many labels a verdict takes, and which items to label."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from goldbench.api.keyword_help import explained
from goldbench.api.keywords import refusing_unknown, sort_keywords
from goldbench.api.request import PathLike, Request
from goldbench.api.verbs import Metrics, TaskName
from goldbench.core.errors import InputError, keyword
from goldbench.core.options import Missing, number
from goldbench.core.result import Result
from goldbench.io.formats import export
from goldbench.io.formats.tables import read_table
from goldbench.report.report import Report
from goldbench.studies.planning import judges
from goldbench.studies.planning import plan as planning
from goldbench.studies.planning.reading import read_pool
from goldbench.studies.planning.size import FEWEST_LABELS


class Plan(Report):
    """A report whose items are those to label."""

    def __init__(self, result: Result, sheet: pl.DataFrame | None) -> None:
        super().__init__(result)
        self._sheet = sheet

    def per_item(self) -> pl.DataFrame:
        """The sheet: `id`, any shown columns, an empty `truth` and `inclusion_probability`."""
        if self._sheet is None:
            raise InputError(
                f"This plan has no size, and so no items. Pass {keyword('labels')}, "
                f"{keyword('gap')} or {keyword('precision')}."
            )
        return self._sheet


@refusing_unknown
@explained(
    data="A path or a frame of predictions, or a list or dict with one for each system.",
    gold="The sheet of an earlier round, or a pilot's labels by id. The new sheet holds them too.",
    labels="How many items to label, beyond those of `gold`.",
    gap="The smallest difference that the labels should show, 80% of the time.",
    precision="How far the interval may reach to each side.",
    save_items="Path of the sheet to fill in.",
    show="Name of a column that the person who labels needs to see, or a list of them.",
)
def plan(
    data: Any = None,
    prediction: Any = None,
    *,
    labels: int | None = None,
    gap: float | None = None,
    precision: float | None = None,
    save_items: PathLike | None = None,
    show: Any = None,
    gold: Any = None,
    truth: str | None = None,
    score: Any = None,
    probabilities: Any = None,
    outcome: Any = None,
    id: Any = None,
    system_column: str | None = None,
    weight: Any = None,
    group: Any = None,
    sheet: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    task: TaskName | None = None,
    metrics: Metrics | None = None,
    level: float | None = None,
    seed: int | None = None,
    missing: Missing | None = None,
    positive: Any = None,
    classes: Any = None,
    threshold: float | None = None,
) -> Report:
    """How many labels does a verdict take, and which items should get them?

        gb.plan(["old.csv", "new.csv"], gap=0.01).to_dict()["about"]["plan"]["labels"]
        gb.plan(["old.csv", "new.csv"], labels=300, show="text", save_items="todo.csv")

    Once its column `truth` is filled in, the sheet is the `gold` of `score`, `compare` or `gate`.
    """
    request = Request.of(locals())
    if labels is not None:
        fewest = FEWEST_LABELS if gold is None else 1
        number(fewest, np.inf, f"of {fewest} or more", whole=True)("labels", labels)
    for name in request.given.keys() & {"gap", "precision"}:
        number(1e-12, np.inf, "above 0")(name, request.given[name])
    if save_items is not None:
        export.check_target(save_items)
        _spare_labels(save_items)
    sources, options = sort_keywords(request.given, several=True)
    pool, found = read_pool(sources, options)
    planner = planning.plan if found.has_gold else judges.plan
    result, drawn = planner(
        pool, found, planning.Goal(labels=labels, gap=gap, precision=precision), options
    )
    report = Plan(result, drawn)
    if save_items is None:
        return report
    export.save(report.per_item(), save_items)
    flag = keyword("gold" if found.has_gold else "human", str(save_items))
    step = f"Fill in the column truth of {save_items}, and pass it as {flag}."
    return Plan(replace(result, headline=f"{result.headline}\n{step}"), drawn)


def _spare_labels(path: PathLike) -> None:
    """Refuses to write over a sheet that someone has begun to fill in."""
    if not Path(path).is_file():
        return
    truth = read_table(path).find("truth")
    if truth is not None and any(truth.texts()):
        raise InputError(
            f"{path} holds labels, which would be lost. Name another file. For a second round, "
            f"pass this one as {keyword('gold')}."
        )
