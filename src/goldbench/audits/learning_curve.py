"""Large enough? The default model's score as it gets more training rows."""

import numpy as np

from goldbench.audits.model import FOLDS, NAME, CrossFit
from goldbench.audits.outcome import Outcome, short
from goldbench.audits.ridge import Scatter
from goldbench.audits.study import Study
from goldbench.core.arrays import Floats, Ints
from goldbench.core.findings import FindingType
from goldbench.core.progress import tracked
from goldbench.core.result import Axis, Curve, Drawing
from goldbench.inference.intervals.average import Average

LEARNING_CURVE_RISING = FindingType(
    "learning-curve-rising",
    "info",
    "More training rows are likely to help.",
    "More training rows are likely to help.",
)
LEARNING_CURVE_FLAT = FindingType(
    "learning-curve-flat",
    "info",
    "More training rows are unlikely to help.",
    "Better columns or a richer model may help more than more rows.",
)
LEARNING_CURVE_UNCLEAR = FindingType(
    "learning-curve-unclear",
    "info",
    "There are too few rows to tell whether more would help.",
    "It takes more labelled rows to tell.",
)

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
_FEWEST_ROWS = 10
_SLIGHT = 0.01
"""A gain in accuracy, or in mae as a share of it, that is not worth twice the rows."""
DRAWING = Drawing(
    "Learning curve",
    "If the held-out score still improves at the right edge, more data would help.",
    Axis("Training rows"),
    Axis(None),
    "points",
    order=3,
)


def check(study: Study) -> Outcome:
    """Computes the default model's learning curve, and whether more rows are likely to help."""
    model, level = study.need_model(), study.options.level
    units, is_share = study.data.units[model.rows[model.training]], study.data.numbers is None
    whole = len(units) * (FOLDS - 1) / FOLDS
    shares = [share for share in _SHARES if share * whole >= _FEWEST_ROWS]
    # New groups teach more than new rows of known ones, so groups are added whole.
    _, first, which = np.unique(units, return_index=True, return_inverse=True)
    order = np.argsort(first[which], kind="stable")
    scores = list(_held_out_scores(model, order, shares))
    scores.append(model.scores(model.unseen[model.training], model.training))
    points = [study.average(model.rows[model.training], one) for one in scores]
    lows, highs = zip(*(point.bounds(level) for point in points), strict=True)
    curve = Curve(
        kind="learning",
        system=NAME,
        x=[round(share * whole) for share in (*shares, 1)],
        y=[point.value for point in points],
        low=list(lows),
        high=list(highs),
        drawing=DRAWING,
    )
    gains = (scores[-1] - scores[-2]) * (1 if is_share else -1)
    if is_share:
        # A pseudo-observation each way, as a few rows that all agree prove no gain of exactly 0.
        gains, units = np.append(gains, (1, -1)), np.append(units, (-1, -2))
    gain = Average(gains, units, seed=study.options.seed)
    low, high = gain.bounds(level)
    slight = _SLIGHT * (1 if is_share else points[-1].value)
    if low > 0 and gain.value >= slight / 2:
        kind, words = LEARNING_CURVE_RISING, "still rises"
    elif high < slight:
        kind, words = LEARNING_CURVE_FLAT, "has levelled off"
    else:
        kind, words = LEARNING_CURVE_UNCLEAR, "may or may not still rise"
    message = (
        f"The learning curve {words}: from {curve.x[-2]:,} to {curve.x[-1]:,} training rows, the "
        f"{NAME}'s {study.metric} improves by {short(gain.value)} "
        f"[{short(low)}, {short(high)}]."
    )
    evidence = {"metric": study.metric, "gain": gain.value, "low": low, "high": high}
    finding = kind(message, evidence=evidence)
    return Outcome([finding], curves=[curve], limit=model.limit)


def _held_out_scores(model: CrossFit, order: Ints, shares: list[float]) -> Floats:
    """Each row's out-of-fold score when the model trains on each share of the other rows.

    Each fold trains on another stretch of the rows, so that one lucky draw counts less.
    """
    scores = np.empty((len(shares), len(order)))
    for fold in tracked(range(FOLDS), FOLDS, "Drawing the learning curve"):
        rest = order[model.folds[order] != fold]
        rest = np.roll(rest, -fold * len(rest) // FOLDS)
        held = np.flatnonzero(model.folds == fold)
        training, tested = Scatter.of(model.matrix, rest[:0]), model.matrix[held]
        for own, share in zip(scores, shares, strict=True):
            added = rest[len(training.rows) : max(round(share * len(rest)), 2)]
            training += Scatter.of(model.matrix, added)
            own[held] = model.scores(model.predict(training, tested), held)
    return scores
