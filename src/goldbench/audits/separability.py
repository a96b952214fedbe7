"""Representative? Whether a classifier can tell which file a row comes from."""

import numpy as np
import polars as pl
from scipy import special

from goldbench.audits.encoding import encoded
from goldbench.audits.outcome import FALSE_ALARMS, NotRun, Outcome
from goldbench.audits.ridge import Ridge, Scatter
from goldbench.audits.study import Study
from goldbench.core.arrays import Floats
from goldbench.core.findings import FindingType
from goldbench.core.result import ENDS, Listing
from goldbench.inference.tests.paired import delong

SHIFT_CLASSIFIER = FindingType(
    "shift-classifier",
    "warning",
    "A classifier can tell the test rows from the training rows.",
    "Scores on one file may not hold on the other. See the table shift; if no column stands "
    "out there, what changed is how the columns go together.",
)

_FEWEST_ROWS = 20
_MOST_ROWS = 20_000
_NOTABLE = 0.55


def check(study: Study) -> Outcome:
    """Classifier two-sample test (adversarial validation): can test rows be told from training?"""
    first, second = (study.sample(rows, _MOST_ROWS) for rows in study.need_both_sides())
    if min(len(first), len(second)) < _FEWEST_ROWS:
        raise NotRun(f"under {_FEWEST_ROWS} {study.unit}s in a file")
    rows = np.concatenate([first, second])
    matrix = encoded(study.data.shared_inputs[rows], study.rng())
    is_test = np.arange(len(rows)) >= len(first)
    # One split and no cross-validation, whose folds are dependent: this keeps the test exact.
    held = np.arange(len(rows)) % 2 == 1
    ridge = Ridge(matrix, Scatter.of(matrix, np.flatnonzero(~held)))
    predict = ridge.fit(is_test[:, None].astype(np.float64))
    # Rounded, so that identical rows tie wherever they lie in memory.
    scores = predict(matrix[held])[:, 0].round(5)
    figures = _auc(scores[is_test[held]], scores[~is_test[held]], study.options.level)
    title = "Telling test rows from training rows"
    tables = {"shift_classifier": Listing(title, [figures], intervals={"roc_auc": ENDS})}
    if figures["p_value"] > FALSE_ALARMS:
        return Outcome(tables=tables)
    notable = figures["roc_auc"] >= _NOTABLE
    message = (
        f"A classifier can {'' if notable else 'just '}tell test rows from training rows: roc_auc "
        "{roc_auc:.2f} [{low:.2f}, {high:.2f}], where 0.5 is chance.".format(**figures)
    )
    finding = SHIFT_CLASSIFIER(message, evidence=figures, severity="warning" if notable else "info")
    return Outcome([finding], tables)


def _auc(high: Floats, low: Floats, level: float) -> dict[str, float]:
    """ROC AUC of `high` against `low`, with DeLong's interval and the one-sided rank-sum test."""
    ranks = pl.Series(np.concatenate([high, low])).rank().to_numpy()
    beaten = (ranks[: len(high)] - pl.Series(high).rank().to_numpy()) / len(low)
    beating = (ranks[len(high) :] - pl.Series(low).rank().to_numpy()) / len(high)
    auc = float(beaten.mean())
    least, most = delong(beaten, 1 - beating, level).bounds or (auc, auc)
    by_chance = np.sqrt(ranks.var(ddof=1) / (len(ranks) * len(high) * len(low)))
    p = float(special.ndtr((0.5 - auc) / by_chance)) if by_chance else 1.0
    return {"roc_auc": auc, "low": max(least, 0), "high": min(most, 1), "p_value": p}
