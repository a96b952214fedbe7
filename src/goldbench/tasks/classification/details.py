"""Gathers the curves, tables and findings of a classification."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from goldbench.core.errors import keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.result import Curve, Finding, Listing
from goldbench.tasks.classification import curves, tables
from goldbench.tasks.classification.best_threshold import Choice
from goldbench.tasks.classification.costs import Prices, best_constant
from goldbench.tasks.classification.curves import Band, Sweep
from goldbench.tasks.classification.rows import PROBABILITIES, Classified
from goldbench.tasks.problem import Details

BEST_CONSTANT_COST = FindingType(
    "best-constant-cost", "info", "What always making the same decision would cost."
)
THRESHOLD_VALIDATED = FindingType(
    "threshold-validated", "info", "Thresholds were chosen on training rows alone."
)
THRESHOLD_CROSS_FITTED = FindingType(
    "threshold-cross-fitted",
    "info",
    "Thresholds were chosen on the test rows, and the metrics are cross-fitted.",
)
ROC_CURVES_CROSS = FindingType(
    "roc-curves-cross",
    "warning",
    "Two ROC curves cross, so the better system depends on the operating point.",
    "Compare them where you will operate, with "
    f"{keyword('metrics', 'tpr_at_fpr@0.1')} or {keyword('cost')}.",
)

_MOST_CLASS_CURVES = 12
_CLASS_CURVE_POINTS = 100


def drawn(
    systems: Mapping[str, Classified],
    baseline: str | None,
    band: Band,
    prices: Prices | None,
    used: Sequence[float],
) -> Details:
    """Builds a classification's curves and tables. `used` are the thresholds behind the labels."""
    sweeps = {
        name: Sweep(rows, band)
        for name, rows in systems.items()
        if rows.score is not None and rows.ranked.positives.total and rows.ranked.negatives.total
    }
    lines: list[Curve] = []
    for name, rows in systems.items():
        if name in sweeps:
            lines += curves.threshold_curves(name, sweeps[name])
        elif rows.class_scores is not None and rows.positive is None and name != baseline:
            lines += _one_vs_rest(name, rows, band)
        if not rows.lacks(PROBABILITIES) and rows.prevalence is None:
            lines.append(curves.calibration(name, rows, band))
    labelled = {name: rows for name, rows in systems.items() if rows.predicted is not None}
    cuts = tables.cuts_for({name: systems[name] for name in sweeps}, used)
    listings = {
        "confusion": Listing(
            "Confusion matrix",
            [row for name, rows in labelled.items() for row in tables.confusion(name, rows)],
            kind="confusion",
        ),
        "thresholds": Listing(
            "Counts at each threshold",
            [
                row
                for name in sweeps
                for row in tables.thresholds(name, systems[name], prices, cuts[name])
            ],
            kind="thresholds",
        ),
        "deciles": Listing(
            "Tenths of the rows, from the highest score down",
            [row for name in sweeps for row in tables.deciles(name, systems[name])],
            kind="per-system",
            reading="Gain and lift are cumulative: they count this tenth and all above it.",
        ),
    }
    return Details(
        lines, {k: v for k, v in listings.items() if v.rows}, _crossings(sweeps, baseline)
    )


def _one_vs_rest(system: str, rows: Classified, band: Band) -> list[Curve]:
    """One-vs-rest ROC and precision-recall curves for the commonest classes."""
    assert rows.class_scores is not None
    counts = np.bincount(rows.truth)
    lines = []
    for code in np.sort(np.argsort(-counts, kind="stable")[:_MOST_CLASS_CURVES]):
        if 0 < counts[code] < len(rows):
            alone = replace(rows, score=rows.class_scores[:, code], positive=int(code))
            sweep = Sweep(alone, band, _CLASS_CURVE_POINTS)
            lines += curves.roc_and_precision_recall(system, sweep, rows.classes[code])
    return lines


def _crossings(sweeps: Mapping[str, Sweep], baseline: str | None) -> list[Finding]:
    findings = []
    for a, b in combinations([name for name in sweeps if name != baseline], 2):
        if leads := curves.crossing(sweeps[a], sweeps[b]):
            findings.append(
                ROC_CURVES_CROSS(
                    f"The ROC curves cross: {a} leads at a false-positive rate of {leads[0]:.2f} "
                    f"and {b} at {leads[1]:.2f}, so AUC does not say which suits you.",
                    evidence={"systems": [a, b], "fpr": list(leads)},
                )
            )
    return findings


def constant_cost(prices: Prices, rows: Classified) -> tuple[Listing, Finding]:
    """The table and finding that give the expected cost of always predicting the cheapest class."""
    label, cost = best_constant(prices, rows)
    message = f"The best constant decision, always {quoted(label)}, costs {cost:.4g} per row."
    row = {"prediction": label, "expected_cost": cost}
    return (
        Listing("The best constant decision", [row]),
        BEST_CONSTANT_COST(message, evidence=row),
    )


def chosen_thresholds(
    choices: Mapping[str, Choice], baseline: str | None, goal: str
) -> tuple[Listing, Finding]:
    """The table of tuned thresholds, and a finding on how they were chosen."""
    rows = [
        {
            "system": name,
            "threshold": choice.threshold,
            "lowest_in_folds": None if folds is None else float(folds.min()),
            "highest_in_folds": None if folds is None else float(folds.max()),
        }
        for name, choice in choices.items()
        for folds in [choice.fold_thresholds]
    ]
    listing = Listing(f"Best threshold for {goal}", rows, in_summary=True, kind="chosen-thresholds")
    crossed = [n for n, one in choices.items() if one.fold_thresholds is not None and n != baseline]
    how = "cross-fitted: each row is judged by a threshold chosen without it."
    if all(choice.fold_thresholds is not None for choice in choices.values()):
        message = f"Thresholds were chosen for {goal}. Metrics of labels are {how}"
        return listing, THRESHOLD_CROSS_FITTED(message)
    message = f"Thresholds were chosen for {goal} on the training rows, and the test had no say."
    if crossed:
        message += f" Those of {listed(crossed)}, with no answers there, are {how}"
    return listing, THRESHOLD_VALIDATED(message)
