"""The task `retrieval`: how its inputs are prepared, and what it declares to the registry."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.inputs import Inputs
from goldbench.core.metric import Form, Metric
from goldbench.core.options import Option, Options, number
from goldbench.core.result import Curve, Listing
from goldbench.inference.resampling.units import Units
from goldbench.tasks.base import Task, children_of, weights_of
from goldbench.tasks.problem import Details, Problem
from goldbench.tasks.retrieval.curve import precision_curve
from goldbench.tasks.retrieval.findings import about_judgments, about_run
from goldbench.tasks.retrieval.formats.format import FORMAT
from goldbench.tasks.retrieval.formats.sniffing import DOCUMENT_ROLE, RANK_ROLE
from goldbench.tasks.retrieval.judgments import read_judgments
from goldbench.tasks.retrieval.metrics import CATALOGUE, Queries
from goldbench.tasks.retrieval.ranking import Ranking, rank_run

RELEVANCE_LEVEL = Option[int](
    "relevance_level",
    int,
    "Retrieval: lowest grade that is relevant (1).",
    number(1, math.inf, "from 1 up", whole=True),
)
_DEFAULTS = ("nDCG@10", "AP", "RR", "P@10", "R@100")

Objects = NDArray[np.object_]


@dataclass(frozen=True, kw_only=True, eq=False)
class Retrieval(Problem[Queries]):
    deciding: Metric
    """The built-in metric by which queries are worst."""
    _arguments: dict[Ranking, tuple[Objects, Objects]] = field(default_factory=dict)

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        per_query = [metric for metric in metrics if metric.form is Form.PER_UNIT]
        keys = ("system", "query", *(metric.name for metric in per_query))
        names = self.items.columns["id"].texts()
        listed: list[dict[str, Any]] = []
        curves: list[Curve] = []
        for system, queries in self.systems.items():
            columns = [metric.function(queries).tolist() for metric in per_query]
            rows = zip(names, *columns, strict=True)
            listed += [dict(zip(keys, (system, *row), strict=True)) for row in rows]
            curves.append(precision_curve(system, queries, units, options))
        return Details(curves, {"per_query": Listing("Each query", listed, item="query")})

    def losses(self, rows: Queries) -> Floats:
        return np.where(self.winnable(rows), 1 - self.deciding.function(rows), 0.0)

    def winnable(self, rows: Queries) -> Bools:
        return np.asarray(rows.ranking.judgments.relevant[rows.positions] > 0)

    def describe(self, rows: Queries, items: Ints) -> Mapping[str, Sequence[Any]]:
        run, at = rows.ranking, rows.positions[items]
        counts = {
            "relevant": run.judgments.relevant,
            "retrieved": run.retrieved,
            "found": run.over_hits(None),
        }
        first = run.over_hits(run.hit_rank * (run.hit_number == 1))
        return {
            **{name: values[at].astype(int).tolist() for name, values in counts.items()},
            "first_found_at": [int(rank) or None for rank in first[at]],
        }

    def arguments(self, rows: Queries, needs: str) -> tuple[Any, Any]:
        """For each query, a dict of grades by document, and a list of documents in rank order."""
        if rows.ranking not in self._arguments:
            self._arguments[rows.ranking] = _as_objects(rows.ranking)
        grades, ranked = self._arguments[rows.ranking]
        return grades[rows.positions], ranked[rows.positions]


def _as_objects(run: Ranking) -> tuple[Objects, Objects]:
    import polars as pl

    gold, results = run.judgments, run.results
    count = len(gold.names)
    grades = np.fromiter(({} for _ in range(count)), object, count)
    for query, document, grade in zip(gold.query, gold.document, gold.grade.tolist(), strict=True):
        grades[query][document] = grade
    ranked = np.fromiter(([] for _ in range(count)), object, count)
    lines = pl.DataFrame({"query": results.query, "id": results.document, "score": results.score})
    lines = lines.sort("score", "id", descending=True)
    for query, documents in lines.group_by("query").agg("id").iter_rows():
        ranked[query] = documents
    return grades, ranked


def prepare(inputs: Inputs, options: Options) -> Retrieval:
    items = inputs.gold
    judgments = read_judgments(items.columns["id"], children_of(items), options[RELEVANCE_LEVEL])
    positions = np.arange(len(items))
    findings = list(about_judgments(judgments))
    systems = {}
    for system in inputs.systems:
        ranking = rank_run(children_of(system), judgments)
        findings += about_run(system.system, ranking)
        systems[system.system] = Queries(
            positions=positions, ranking=ranking, weights=weights_of(items)
        )
    named = (name for name in (*options.metrics, *_DEFAULTS) if isinstance(name, str))
    return Retrieval(
        systems=systems,
        items=items,
        defaults=_DEFAULTS,
        unit="query",
        findings=findings,
        deciding=next(metric for metric in map(CATALOGUE.find, named) if metric),
    )


RETRIEVAL = Task(
    name="retrieval",
    catalogue=CATALOGUE,
    prepare=prepare,
    options=(RELEVANCE_LEVEL,),
    roles=(DOCUMENT_ROLE, RANK_ROLE),
    format=FORMAT,
)
