"""Compares systems from scores made elsewhere: one per fold, or one per data set."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.best import as_compared, distance_note, merit
from goldbench.core.errors import InputError, counted, keyword, listed, quoted, suggestion
from goldbench.core.findings import FindingType
from goldbench.core.labels import Labels
from goldbench.core.options import Options
from goldbench.core.result import Best, Comparison, Estimate, Finding, Listing, Note, Result, noted
from goldbench.core.version import __version__
from goldbench.inference.tests import paired, ranks
from goldbench.scoring.comparisons import judged, tested
from goldbench.scoring.families import pairs
from goldbench.scoring.fold_tests import INDEPENDENT_TESTS, Design, independent_test
from goldbench.scoring.selection import with_mean_picked

REPEATS_TAKEN_AS_INDEPENDENT = FindingType(
    "repeats-taken-as-independent", "warning", "Repeats with no folds were taken as independent."
)
TOO_FEW_BLOCKS = FindingType(
    "too-few-blocks",
    "warning",
    "There are too few data sets or folds for the test ever to name a winner.",
)

AVERAGE_RANK = "average_rank"


@dataclass(frozen=True, kw_only=True)
class Scores:
    """A score for each system on each row. With no keys, every row is a data set."""

    values: Mapping[str, Floats]
    metric: str = "score"
    best: Best = "high"
    datasets: Labels | None = None
    repeats: Ints | None = None
    folds: Ints | None = None

    def take(self, rows: Ints) -> "Scores":
        return replace(
            self,
            values={system: own[rows] for system, own in self.values.items()},
            datasets=None,
            repeats=None if self.repeats is None else self.repeats[rows],
            folds=None if self.folds is None else self.folds[rows],
        )

    def __len__(self) -> int:
        return len(next(iter(self.values.values()), ()))


def rank_systems(scores: Scores, options: Options) -> Result:
    """Ranks systems and tests their differences, from scores per fold, repeat or data set."""
    if len(scores) < 2 or len(scores.values) < 2:
        raise InputError(
            f"There are {counted(len(scores.values), 'system')} and {counted(len(scores), 'row')}"
            " of scores. Give at least two of each: a column per system, a row per fold or "
            "data set."
        )
    result = Result(
        command="rank",
        rows=len(scores),
        systems=list(scores.values),
        metrics={scores.metric: scores.best},
        level=options.level,
        seed=options.seed,
        about={"margin": options.margin, "versions": {"goldbench": __version__}},
    )
    if options.test is not None:
        result = replace(result, about={**result.about, "test": options.test})
    several = scores.datasets is not None and len(scores.datasets.names) > 1
    if not several and scores.folds is None and scores.repeats is not None:
        return _across(replace(result, unit="repeat"), scores, options, _reseeding())
    if not several and scores.folds is not None:
        return _on_folds(result, scores, options)
    if scores.datasets is None or not several:
        return _across(replace(result, unit="data set"), scores, options, [])
    codes, names = scores.datasets.codes, scores.datasets.names
    means = {s: np.bincount(codes, own) / np.bincount(codes) for s, own in scores.values.items()}
    for_folds = scores.folds is not None and options.test not in ("wilcoxon", "sign")
    overall = _across(
        replace(result, rows=len(names), unit="data set"),
        Scores(values=means, metric=scores.metric, best=scores.best),
        replace(options, test=None)
        if for_folds and options.test not in INDEPENDENT_TESTS
        else options,
        [],
    )
    if not for_folds:
        return overall
    estimates, comparisons = list(overall.estimates), list(overall.comparisons)
    findings: Sequence[Finding] = ()
    for code, name in enumerate(names):
        own = _on_folds(result, scores.take(np.flatnonzero(codes == code)), options)
        estimates += [replace(one, slice={"dataset": name}) for one in own.estimates]
        comparisons += [replace(one, slice={"dataset": name}) for one in own.comparisons]
        findings = own.findings
    findings = [*overall.findings, *findings]
    return replace(overall, estimates=estimates, comparisons=comparisons, findings=findings)


def _reseeding() -> list[Finding]:
    message = (
        "There are repeats but no folds, so the repeats were taken as independent. If they share "
        "their test rows, the verdict holds for those rows only."
    )
    return [REPEATS_TAKEN_AS_INDEPENDENT(message)]


def _too_few(
    blocks: int, unit: str, scores: Scores, test: str | None, level: float
) -> list[Finding]:
    """A warning if there are too few folds or data sets for the test ever to name a winner.

    A test of signs or ranks gives no p-value below 2 / 2^blocks, even for a clean sweep.
    """
    tests = len(pairs(scores.values))
    needed = math.floor(math.log2(2 * tests / (1 - level))) + 1
    if test not in ("wilcoxon", "sign", "permutation") or blocks >= needed:
        return []
    message = (
        f"With {counted(blocks, unit)}, the {test} test can never name a winner among "
        f"{len(scores.values)} systems: it needs at least {needed}."
    )
    remedy = (
        f"Leave {keyword('test')} out for a t-test."
        if unit == "fold"
        else f"If the scores are on one scale, pass {keyword('test', 'paired_t')}. Otherwise add "
        "more, or give "
        "the score of every fold, for a verdict on each data set."
    )
    return [TOO_FEW_BLOCKS(message, remedy, {"needed": needed})]


def _estimate(
    system: str, metric: str, values: Floats, test: paired.Outcome, method: str
) -> Estimate:
    low, high = test.bounds or (math.nan, math.nan)
    bare = Estimate(system=system, metric=metric, value=float(values.mean()))
    if math.isnan(low):
        return noted(bare, Note("no-variance", "no interval: the value is the same everywhere"))
    return replace(bare, low=low, high=high, method=method)


def _differences(scores: Scores) -> list[tuple[Comparison, Floats]]:
    found = []
    for system, against in pairs(scores.values):
        first, second = (as_compared(scores.values[s], scores.best) for s in (system, against))
        d = paired.differences(first, second)
        gap = float(d.mean())
        found.append(
            (Comparison(system=system, against=against, metric=scores.metric, difference=gap), d)
        )
    return found


def _on_folds(result: Result, scores: Scores, options: Options) -> Result:
    assert scores.folds is not None
    folds = len(np.unique(scores.folds))
    repeats = 1 if scores.repeats is None else len(np.unique(scores.repeats))
    if folds < 2 or folds * repeats != len(scores):
        raise InputError(
            f"There are {counted(len(scores), 'row')} for {counted(repeats, 'repeat')} of "
            f"{counted(folds, 'fold')}. Give one row for every fold of every repeat, at least "
            "two folds, and a column called repeat if there are several."
        )
    keys = (scores.folds,) if scores.repeats is None else (scores.folds, scores.repeats)
    scores, design = scores.take(np.lexsort(keys)), Design(folds, repeats, 1 / (folds - 1))
    findings = design.check(options.test)
    findings += _too_few(len(scores), "fold", scores, options.test, options.level)
    estimates = [
        _estimate(system, scores.metric, own, design.student(own, options.level), "corrected-t")
        for system, own in scores.values.items()
    ]
    compared = []
    for bare, d in _differences(scores):
        default = tested(bare, design.default_test, design.student(d, options.level))
        compared.append(tested(default, *design.test(d, options)))
    comparisons = judged(compared, {scores.metric: scores.best}, options, None)
    estimates = with_mean_picked(estimates, scores.values, scores.best, comparisons, options)
    return replace(
        result, unit="fold", estimates=estimates, comparisons=comparisons, findings=findings
    )


def _across(result: Result, scores: Scores, options: Options, findings: list[Finding]) -> Result:
    test, level = options.test or "wilcoxon", options.level
    if test not in INDEPENDENT_TESTS:
        raise InputError(
            f"There is no test {quoted(test)} across data sets."
            f"{suggestion(test, INDEPENDENT_TESTS)} "
            f"Choose one of {listed(INDEPENDENT_TESTS)}; if the rows are folds, add a column "
            "called fold."
        )
    systems, table = list(scores.values), np.column_stack(list(scores.values.values()))
    places = ranks.ranks_of(merit(table, scores.best))
    compared = [
        tested(
            tested(bare, "paired_t", paired.t_test(d, level)),
            test,
            independent_test(test, d, options),
        )
        for bare, d in _differences(scores)
    ]
    compared = [noted(one, distance_note(scores.best)) for one in compared]
    comparisons = judged(compared, {scores.metric: scores.best}, options, len(table))
    ranked = Scores(
        values=dict(zip(systems, places.T, strict=True)), metric=AVERAGE_RANK, best="low"
    )
    estimates = []
    for mean, rank in zip(
        *(_means(one, comparisons, options) for one in (scores, ranked)), strict=True
    ):
        low, high = np.clip([rank.low, rank.high], 1, len(systems)).tolist()
        estimates += [mean, replace(rank, low=low, high=high)]
    average = dict(
        sorted(zip(systems, places.mean(axis=0).tolist(), strict=True), key=lambda x: x[1])
    )
    friedman = ranks.friedman(places)
    critical = ranks.critical_difference(len(table), len(systems), level)
    groups = _indistinguishable(list(average), comparisons)
    tables = {
        "ranks": Listing(
            "Average ranks", [{"system": s, AVERAGE_RANK: r} for s, r in average.items()]
        ),
        "indistinguishable": Listing(
            "Neighbours in rank that cannot be told apart",
            [{"systems": own} for own in groups],
            in_summary=True,
        ),
    }
    futile = _too_few(len(table), result.unit, scores, test, level)
    headline = _headline(result, average, comparisons, friedman, critical)
    return replace(
        result,
        metrics={**result.metrics, AVERAGE_RANK: "low"},
        headline="\n".join([headline, *(finding.message for finding in futile)]),
        estimates=estimates,
        comparisons=comparisons,
        findings=[*findings, *futile],
        tables=tables,
        about={**result.about, "friedman": vars(friedman), "critical_difference": critical},
    )


def _means(scores: Scores, comparisons: Sequence[Comparison], options: Options) -> list[Estimate]:
    means = [
        _estimate(system, scores.metric, own, paired.t_test(own, options.level), "t")
        for system, own in scores.values.items()
    ]
    return with_mean_picked(means, scores.values, scores.best, comparisons, options)


def _indistinguishable(ordered: list[str], comparisons: Sequence[Comparison]) -> list[list[str]]:
    """The longest runs of neighbours in rank among which no verdict names a winner."""
    apart = [{c.system, c.against} for c in comparisons if c.winner is not None]
    groups, reached = [], 0
    for start in range(len(ordered)):
        stop = max(start + 1, reached)
        while stop < len(ordered) and not any(p <= set(ordered[start : stop + 1]) for p in apart):
            stop += 1
        if stop > reached and stop - start > 1:
            groups.append(ordered[start:stop])
        reached = stop
    return groups


def _headline(
    result: Result,
    average: Mapping[str, float],
    comparisons: Sequence[Comparison],
    friedman: ranks.Friedman,
    critical: float,
) -> str:
    leader, *others = average
    beaten = {c.against for c in comparisons if (c.system, c.verdict) == (leader, "better")}
    beaten |= {c.system for c in comparisons if (c.against, c.verdict) == (leader, "worse")}
    claim = f"is better than {', '.join(s for s in others if s in beaten)}"
    if not beaten or len(beaten) == len(others) > 1:
        claim = (
            "is better than all others" if beaten else "is not shown to be better than any other"
        )
    alike = [
        c for c in comparisons if c.verdict == "equivalent" and leader in (c.system, c.against)
    ]
    if alike:
        names = (c.against if c.system == leader else c.system for c in alike)
        claim += f"; it is equivalent to {', '.join(names)}"
    leads = "shares the lead" if average[others[0]] == average[leader] else "leads"
    return (
        f"{leader} {leads} with an average rank of {average[leader]:.2f} over "
        f"{counted(result.rows, result.unit)}, and {claim}.\nFriedman's test that all rank alike "
        f"gives p = {friedman.iman_davenport_p_value:.2g} (Iman-Davenport), and Nemenyi's "
        f"critical difference is {critical:.2f}."
    )
