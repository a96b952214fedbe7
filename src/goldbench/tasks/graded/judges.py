"""What the human labels say of a judge, and whether they can stand for all the items."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import scipy

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import counted, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column
from goldbench.core.result import Finding, Listing
from goldbench.inference.intervals import wilson
from goldbench.tasks.graded.outcomes import Outcome
from goldbench.tasks.graded.rows import FEWEST_LABELS, Grades
from goldbench.tasks.problem import Details

MORE_LABELS = FindingType(
    "more-labels",
    "info",
    "How much more precise a judge's correction would be with more human labels.",
)
LABELS_NOT_RANDOM = FindingType(
    "labels-not-random",
    "warning",
    "The items that people labelled do not look like a random sample.",
    "Label items that are drawn at random, and leave out labels that were picked.",
)
LABELS_IN_ONE_STRETCH = FindingType(
    "labels-in-one-stretch",
    "info",
    "The items that people labelled follow one another in the table.",
)

_MEASURES = ("agreement", "correlation", "bias")
_FALSE_ALARMS = 0.01
_FEWEST_EXPECTED = 5
_GRADE_BINS = 5
_MOST_LEVELS = 100
_MOST_DISCRETE = 11


def judge_details(
    systems: Mapping[str, Grades], outcome: Outcome, at: int, by: Mapping[str, Column], level: float
) -> tuple[list[dict[str, Any]], list[Finding]]:
    """A judge's agreement with human labels by system, and findings on the labelled sample."""
    rows, findings, plans = [], list[Finding](), list[Finding]()
    for system, grades in systems.items():
        assert grades.human is not None and grades.judged is not None
        seen = np.isfinite(grades.human[:, at])
        if seen.sum() < FEWEST_LABELS:
            continue
        human, judged = grades.human[seen, at], grades.judged[seen, at]
        rows.append({"system": system, "judge": outcome.name, **_quality(human, judged, level)})
        columns = {name: column.labels().codes + 1 for name, column in by.items()}
        alpha = _FALSE_ALARMS / len(systems)
        findings += _selection(system, outcome.name, seen, grades.values[:, at], columns, alpha)
        plans += _plan(system, outcome.name, human, judged, len(seen), level)
    return rows, findings + plans[:1]


def as_details(rows: list[dict[str, Any]], findings: list[Finding]) -> Details:
    """Puts the judges' agreement, correlation and bias in a table, less any that no row defines."""
    unknown = {key for key in _MEASURES if all(math.isnan(row[key]) for row in rows)}
    shown = [{k: v for k, v in row.items() if k.split("_")[0] not in unknown} for row in rows]
    table = Listing(
        "The judge against people, on the labelled items",
        shown,
        in_summary=True,
        reading="Agreement is the share of equal grades. Bias is the judge's mean minus people's.",
        intervals={key: (f"{key}_low", f"{key}_high") for key in _MEASURES if key not in unknown},
    )
    return Details(tables={"judge": table} if rows else {}, findings=findings)


def _quality(human: Floats, judged: Floats, level: float) -> dict[str, Any]:
    count, z = len(human), float(scipy.special.ndtri((1 + level) / 2))
    sides = np.array([-z, z])
    found: dict[str, tuple[Any, ...]] = dict.fromkeys(_MEASURES, (math.nan,) * 3)
    levels = len(np.unique(np.concatenate([human, judged])))
    if levels <= _MOST_DISCRETE:
        share = float((human == judged).mean())
        found["agreement"] = (share, *wilson.bound(share, count, sides))
    if levels > 2 and np.ptp(human) and np.ptp(judged):
        r = float(np.corrcoef(human, judged)[0, 1])
        fisher = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12))
        found["correlation"] = (r, *np.tanh(fisher + sides / np.sqrt(count - 3)))
    errors = judged - human
    # Half a disagreement each way keeps the interval open where none was seen.
    unseen = np.ptp(np.concatenate([human, judged])) ** 2 / count if levels <= 2 else 0
    half = scipy.special.stdtrit(count - 1, (1 + level) / 2) * np.sqrt(
        (errors.var(ddof=1) + unseen) / count
    )
    found["bias"] = (errors.mean(), errors.mean() - half, errors.mean() + half)
    return {"labels": count} | {
        key + end: float(value)
        for key, values in found.items()
        for end, value in zip(("", "_low", "_high"), values, strict=True)
    }


def _selection(
    system: str, judge: str, seen: Bools, grades: Floats, by: Mapping[str, Ints], alpha: float
) -> Iterator[Finding]:
    edges = np.unique(np.quantile(grades, np.linspace(0, 1, _GRADE_BINS + 1)))
    bins = np.searchsorted(edges, grades) + np.searchsorted(edges, grades, "right")
    tests = {"the judge's grades": bins}
    tests |= {quoted(name): codes for name, codes in by.items() if codes.max() <= _MOST_LEVELS}
    p_values = {what: _homogeneity(seen, codes) for what, codes in tests.items()}
    what = min(p_values, key=p_values.__getitem__)
    if p_values[what] < alpha / len(tests):
        yield LABELS_NOT_RANDOM.doubt(
            f"The items of {system} that people labelled differ from the others in {what}, so "
            f"they do not look like a random part, and the corrected {judge} may be biased.",
            evidence={"system": system, "p_value": p_values[what]},
            note="the labelled items do not look like a random part",
            estimates=[(system, judge)],
        )
    elif not seen.all() and np.ptp(np.flatnonzero(seen)) < seen.sum():
        yield LABELS_IN_ONE_STRETCH(
            "The labelled items follow one another in the table. The correction holds only if "
            "its order is random."
        )


def _homogeneity(seen: Bools, codes: Ints) -> float:
    """The p-value for items being labelled by people at the same rate in every level.

    Pearson's chi-squared test, with the levels that expect few labels pooled.
    """
    share = min(seen.mean(), 1 - seen.mean())
    sizes, hits = np.bincount(codes), np.bincount(codes, seen)
    large = sizes * share >= _FEWEST_EXPECTED
    sizes, hits = (np.append(own[large], own[~large].sum()) for own in (sizes, hits))
    sizes, hits = (own[sizes * share >= _FEWEST_EXPECTED] for own in (sizes, hits))
    if len(sizes) < 2 or not 0 < (rate := hits.sum() / sizes.sum()) < 1:
        return float(len(sizes) < 2)
    statistic = ((hits - sizes * rate) ** 2 / (sizes * rate * (1 - rate))).sum()
    return float(scipy.special.chdtrc(len(sizes) - 1, statistic))


def _plan(
    system: str, judge: str, human: Floats, judged: Floats, items: int, level: float
) -> Iterator[Finding]:
    """Says how far more human labels would narrow the interval of a corrected judge.

    With n of N labelled, the variance is var(y) / N + var(y | f) (1 / n - 1 / N).
    """
    count, z = len(human), float(scipy.special.ndtri((1 + level) / 2))
    if count == items or not np.ptp(human):
        return
    fit = max(float(np.corrcoef(human, judged)[0, 1]), 0) ** 2 if np.ptp(judged) else 0.0
    floor, residual = human.var(ddof=1) / items, human.var(ddof=1) * max(1 - fit, 1 / count)
    now, least = math.sqrt(floor + residual * (1 / count - 1 / items)), math.sqrt(floor)
    halfway = (now + least) / 2
    more = math.ceil(1 / ((halfway**2 - floor) / residual + 1 / items)) - count
    said = f"About {counted(more, 'more label')} would narrow the interval of {judge} for {system}"
    if now < 1.2 * least:
        more, said = 0, f"More labels are hardly worth getting: {system}'s {judge} is known to"
        said += f" about ±{z * now:.2g}."
    else:
        said += f" from about ±{z * now:.2g} to ±{z * halfway:.2g}."
    yield MORE_LABELS(
        f"{said} Labels for all {items:,} items would give ±{z * least:.2g}.",
        evidence={"system": system, "labels": count, "more": more},
    )
