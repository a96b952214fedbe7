"""Correct? Rows whose label a model that never saw them confidently contradicts.

Rows are ranked by margin: the probability of the best other class less that of the label. How
many are likely wrong is estimated by confident learning (Northcutt, Jiang and Chuang 2021).
"""

import numpy as np
from scipy import special

from goldbench.audits.data import Data
from goldbench.audits.model import NAME, CrossFit
from goldbench.audits.outcome import NotRun, Outcome
from goldbench.audits.study import Study
from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import counted
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding, Listing

LABEL_ERRORS = FindingType(
    "label-errors",
    "warning",
    "A model that is cross-validated on the data contradicts some labels with confidence.",
)

_MOST_LISTED = 1000
_CALIBRATION_ROWS = 10_000
_WORTH_A_WARNING = 0.02
_FAR_OUT = 6.0
"""In robust standard deviations of the residuals."""
_TITLE = "Suspected label errors, likeliest first"
_REMEDY = "Review the table label_errors from the top; never relabel unseen."


def check(study: Study) -> Outcome:
    """Finds likely label errors from out-of-fold probabilities, or for numbers from residuals."""
    data = study.data
    if data.probabilities is not None:
        rows = study.need_gold(np.flatnonzero(~np.isnan(data.probabilities[:, 0])))
        return _by_class(data, rows, data.probabilities[rows], None)
    model = study.need_model()
    if data.classes is None:
        return _by_residual(model)
    return _by_class(data, model.rows, _probabilities(model), model.limit)


def _probabilities(model: CrossFit) -> Floats:
    """A softmax of the outputs, as sharp as fits the labels best."""
    outputs, targets = model.unseen[:_CALIBRATION_ROWS], model.targets[:_CALIBRATION_ROWS]
    sharpness = min(
        np.geomspace(1, 30, 16),
        key=lambda factor: -(special.log_softmax(factor * outputs, axis=1) * targets).sum(),
    )
    return np.asarray(special.softmax(sharpness * model.unseen, axis=1))


def _estimated_errors(gold: Ints, probabilities: Floats) -> int:
    """The number of label errors, as confident learning estimates it.

    Rows that reach another class's usual confidence, and not more so their own.
    """
    own = probabilities[np.arange(len(gold)), gold]
    sizes = np.bincount(gold, minlength=probabilities.shape[1])
    usual = np.where(sizes, np.bincount(gold, own, len(sizes)) / np.maximum(sizes, 1), np.inf)
    confident = probabilities >= usual - 1e-6
    guess = np.where(confident, probabilities, -1).argmax(axis=1)
    best = probabilities[np.arange(len(gold)), guess]
    return int((confident.any(axis=1) & (best > own)).sum())


def _by_class(data: Data, rows: Ints, probabilities: Floats, limit: str | None) -> Outcome:
    gold, each = data.gold[rows].astype(np.intp), np.arange(len(rows))
    others = probabilities.copy()
    others[each, gold] = -1
    suggested = others.argmax(axis=1)
    margins = others[each, suggested] - probabilities[each, gold]
    suspects = np.lexsort((rows, -margins))[: int((margins > 0).sum())]
    likely = _estimated_errors(gold, probabilities)
    listed = [
        data.locate(rows[at])
        | {
            "label": data.gold_of(gold[at]),
            "suggested": data.gold_of(suggested[at]),
            "margin": float(margins[at]),
            "likely": place < likely,
        }
        for place, at in enumerate(suspects[:_MOST_LISTED].tolist())
    ]
    tables = {"label_errors": Listing(_TITLE, listed)}
    if not likely:
        return Outcome(tables=tables, limit=limit)
    return Outcome(
        [_finding(data, rows, probabilities, rows[suspects[:likely]])], tables, limit=limit
    )


def _finding(data: Data, rows: Ints, probabilities: Floats, worst: Ints) -> Finding:
    gold = data.gold[rows].astype(np.intp)
    right = probabilities.argmax(axis=1) == gold
    accuracy, guessing = float(right.mean()), np.bincount(gold).max() / len(rows)
    # Hard rows lie where a model is in doubt. Careless labels lie anywhere.
    surest = np.argsort(-probabilities.max(axis=1), kind="stable")[: len(rows) // 4 + 1]
    clear = float((~right[surest]).mean())
    given = data.probabilities is not None
    message = (
        f"{len(worst):,} of {counted(len(rows), 'label')} ({len(worst) / len(rows):.1%}) may be "
        f"wrong, going by the {'given probabilities' if given else NAME} ({data.mention(worst)}). "
    )
    weak = 1 - accuracy > (1 - guessing) / 2
    if weak:
        message += (
            f"But the model's accuracy is only {accuracy:.0%}, against {guessing:.0%} for a "
            "constant guess, so many of these will be hard rows and not errors."
        )
    else:
        message += (
            f"Some may just be hard: where the model is surest, it disputes {clear:.1%} of the "
            "labels."
        )
    share = len(worst) / len(rows) if given else min(len(worst) / len(rows), clear)
    serious = not weak and share >= _WORTH_A_WARNING
    evidence = data.evidence(worst) | {"accuracy": accuracy, "contradicted_where_sure": clear}
    return LABEL_ERRORS(message, _REMEDY, evidence, severity="warning" if serious else "info")


def _by_residual(model: CrossFit) -> Outcome:
    data = model.data
    gold, predicted = data.gold[model.rows], model.answers(model.unseen)
    residuals = gold - predicted
    distances = np.abs(residuals - np.median(residuals))
    # The upper quartile, as residuals of skewed targets crowd around their median.
    scale = float(np.quantile(distances, 0.75) / special.ndtri(0.875))
    if not scale > 0:
        raise NotRun("nearly all labels are the same")
    suspects = np.argsort(-distances, kind="stable")[: int((distances > _FAR_OUT * scale).sum())]
    listed = [
        data.locate(model.rows[at])
        | {
            "label": float(gold[at]),
            "suggested": float(predicted[at]),
            "margin": float(distances[at] / scale),
            "likely": True,
        }
        for at in suspects[:_MOST_LISTED].tolist()
    ]
    tables = {"label_errors": Listing(_TITLE, listed)}
    if not listed:
        return Outcome(tables=tables, limit=model.limit)
    worst = model.rows[suspects]
    message = (
        f"In {counted(len(worst), 'row')} the label is over {_FAR_OUT:g} standard deviations from "
        f"what the {NAME} expects ({data.mention(worst)}): a slip, another unit, or a long tail."
    )
    finding = LABEL_ERRORS(message, _REMEDY, data.evidence(worst))
    return Outcome([finding], tables, limit=model.limit)
