"""What a result says of the dependence between its rows, beyond allowing for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Unread
from goldbench.core.metric import Metric
from goldbench.core.result import Comparison, Finding
from goldbench.inference.intervals.named import INTERVALS
from goldbench.inference.tests import dependence as tests
from goldbench.inference.tests.named import DEFAULT_TEST, TESTS
from goldbench.io.schema.levels import Levels, levels_of
from goldbench.io.schema.meanings import meaning_of
from goldbench.io.schema.units import FEWEST_UNITS, FEWEST_UNNAMED, as_units, sampled_rows
from goldbench.scoring.comparisons import compare_pair
from goldbench.scoring.losses import Losses
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.scope import Scope
from goldbench.scoring.setup import Setup

DEPENDENCE_SUSPECTED = FindingType(
    "dependence-suspected",
    "warning",
    "A difference varies with a column whose values may be a sample of many.",
)
DEPENDENCE_NOT_ALLOWED_FOR = FindingType(
    "dependence-not-allowed-for",
    "warning",
    "A named test or interval takes dependent rows as independent.",
)

_ALPHA = 0.004
_MOST_COLUMNS = 100


def not_allowed_for(scope: Scope) -> Iterator[Finding]:
    """For a test or an interval that the user named, and that takes the rows as independent."""
    setup, units = scope.setup, scope.units
    for flag, choices in (("test", TESTS), ("interval", INTERVALS)):
        name = getattr(setup.options, flag)
        if name not in choices or name == DEFAULT_TEST or not scope.wants_intervals:
            continue
        grouped = units.count < units.rows and not choices[name].takes_weights
        if grouped or units.dependent:
            shown = setup.columns
            roles = [role for role in ("group", "time") if role in shown][not grouped :]
            found = listed([shown[role] for role in roles or shown.keys() & {"group", "time"}])
            yield DEPENDENCE_NOT_ALLOWED_FOR.doubt(
                f"{keyword(flag, name)} takes the rows as independent, and they hang together by "
                f"{found}.",
                f"Leave {keyword(flag)} out: the default allows for that.",
                note=f"{name} does not allow for {found}",
            )


def doubtful_unit(
    scope: Scope, metric: Metric, compared: Sequence[Comparison]
) -> Iterator[Finding]:
    """For a column that could be a category or a cluster, if the verdict depends on which."""
    setup = scope.setup
    stated = "group" in setup.problem.items.columns or "group" in setup.inputs.schema.declined
    won = [one for one in compared if one.metric == metric.name and one.winner]
    won = [one for one in won if setup.problem.baseline not in (one.system, one.against)]
    if stated or not won or not isinstance(scope, RowScope):
        return
    closest = max(won, key=lambda one: one.p_value)
    if (suspect := _likeliest_cluster(setup, closest)) is None:
        return
    items = setup.problem.items
    items = replace(items, columns={**items.columns, "group": as_units(suspect.read(None))})
    options = replace(setup.options, test=None, interval=None)
    grouped = replace(setup, problem=replace(setup.problem, items=items), options=options)
    pair = closest.system, closest.against
    p_value = compare_pair(RowScope(grouped, se_inflation=scope.se_inflation), metric, pair).p_value
    if p_value >= 1 - options.level:
        name = quoted(suspect.name)
        yield DEPENDENCE_SUSPECTED.doubt(
            f"The gap between {pair[0]} and {pair[1]} differs by {name}. It holds for these values "
            f"of it. If they are a sample of many more, it may be chance (p = {p_value:.2g}).",
            f"If they are, pass {keyword('group', suspect.name)}; if not, "
            f"{keyword('group', False)}.",
            {"column": suspect.name, "p_value": p_value},
            note=f"it holds only if {name} is a fixed category",
            estimates=[(pair[0], metric.name)],
        )


def _likeliest_cluster(setup: Setup, pair: Comparison) -> Unread | None:
    """The column within whose values the differences of the two systems' losses are most alike."""
    inputs, problem = setup.cleaned.inputs, setup.problem
    if inputs.others is None or len(problem.items) != len(inputs.gold):
        return None
    two = replace(problem, systems={s: problem.systems[s] for s in (pair.system, pair.against)})
    losses = Losses(two, inputs, sampled_rows(len(problem.items)))
    differences = losses.own[0] - losses.own[1]
    sliced = {column.name for column in inputs.gold.by.values()}
    unsure = (
        one
        for one in inputs.others.unread()
        if meaning_of(one.name) not in ("category", "repeat", "time") and one.name not in sliced
    )
    unsure_ones = list(islice(unsure, _MOST_COLUMNS))
    effects = {
        at: _design_effect(differences, levels, _ALPHA / len(unsure_ones))
        for at, one in enumerate(unsure_ones)
        if (levels := _levels(one, losses)) is not None
    }
    worst = max(effects, key=effects.__getitem__, default=None)
    return None if worst is None or effects[worst] <= 1 else unsure_ones[worst]


def _levels(one: Unread, losses: Losses) -> Levels | None:
    try:
        levels = levels_of(one.read(losses.items))
    except InputError:
        return None
    fewest = FEWEST_UNNAMED if meaning_of(one.name) is None else FEWEST_UNITS
    if levels is None or np.count_nonzero(levels.sizes > 1) < fewest:
        return None
    copied = any(_is_copy(levels.codes + 1, own) for own in (*losses.gold, *losses.answers))
    return None if copied or levels.top_share > 0.5 else levels


def _design_effect(differences: Floats, levels: Levels, alpha: float) -> float:
    """Kish's, or 1 where the values are no more alike than chance or a measurement makes them."""
    filled = levels.codes >= 0
    values, codes = differences[filled], levels.codes[filled]
    if np.ptp(values) == 0 or not tests.is_clustered(
        ranks := tests.centred_ranks(values), codes, alpha
    ):
        return 1.0
    if levels.ordered and not tests.is_locally_clustered(ranks, codes):
        return 1.0
    return 1 + levels.companions * tests.intraclass_correlation(values, codes)


def _is_copy(codes: Ints, values: Floats) -> bool:
    others = np.unique(values, return_inverse=True)[1]
    return bool(len(np.unique(codes * len(codes) + others)) == others.max() + 1 == codes.max())
