"""The filters of the browser of items: found rules, slices, classes and confusions."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.result import Result
from goldbench.report.document.parts import Link
from goldbench.report.page.item_lists import Codes, Partition
from goldbench.report.text import slice_name
from goldbench.scoring.explaining.items import found_rules
from goldbench.scoring.setup import Setup
from goldbench.scoring.slices import cuts_of, slices_of

_MOST_CLASSES = 1000
_WHOLE_DEPTH, _RULE_DEPTH = 10, 4


def partitions(
    result: Result, setup: Setup, items: Ints, systems: Sequence[str], links: Sequence[Link]
) -> Iterator[Partition]:
    """All the items, then every filter. Of confusions, only those to which the page links."""
    yield Partition("all", [()], np.ones(len(items), np.int16), depth=_WHOLE_DEPTH)
    for rule, inside in found_rules(result, setup, items).items():
        yield Partition("rule", [(rule,)], inside.astype(np.int16), depth=_RULE_DEPTH)
    yield from _slices(setup, items)
    yield from _classes(setup, items, systems, links)


def _slices(setup: Setup, items: Ints) -> Iterator[Partition]:
    """Those of each column of `by`, then the task's own, such as protected groups."""
    problem, options = setup.problem, setup.options
    columns = ({name: column} for name, column in problem.items.by.items())
    every = [slices_of(by, cuts_of(by, options.bins)) for by in columns]
    if own := problem.breakdown(setup.metrics, options):
        every.append(((dict(level), rows) for level, rows in own.slices))
    seen = set()
    for slices in every:
        codes, names = np.zeros(len(problem.items), np.int16), []
        for level, rows in slices:
            if (name := slice_name(level)) not in seen:
                seen.add(name)
                names.append((name,))
                codes[rows] = len(names)
        yield Partition("slice", names, codes[items])


def _classes(
    setup: Setup, items: Ints, systems: Sequence[str], links: Sequence[Link]
) -> Iterator[Partition]:
    problem = setup.problem
    gold = problem.item_scores(problem.systems[systems[0]], None).classes
    if gold is None:
        return
    gold, names = gold[items], [*problem.classes, None]
    sizes = np.bincount(gold)
    commonest = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CLASSES])
    yield Partition("class", [(names[at],) for at in commonest], _among(gold, commonest.tolist()))
    code = {name: at for at, name in enumerate(names)}
    for system in systems:
        linked = (one.names for one in links if (one.kind, one.system) == ("confusion", system))
        if cells := [pair for pair in linked if all(name in code for name in pair)]:
            labels = problem.describe(problem.systems[system], items)["prediction"]
            answers = pl.Series(labels, dtype=pl.String).cast(pl.Enum(problem.classes))
            said = answers.to_physical().cast(pl.Int64).fill_null(code[None]).to_numpy()
            wanted = [code[truth] * len(names) + code[answer] for truth, answer in cells]
            pairs = gold.astype(np.int64) * len(names) + said
            yield Partition("confusion", cells, _among(pairs, wanted), system)


def _among(values: Ints, wanted: Sequence[int]) -> Codes:
    """Each value's place among those wanted, from 1, or 0 if it is not one of them."""
    places = range(1, len(wanted) + 1)
    found = pl.Series(values).replace_strict(wanted, places, default=0, return_dtype=pl.Int16)
    return found.to_numpy()
