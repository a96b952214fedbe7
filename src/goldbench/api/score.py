"""`score` and `compare`: predictions that are already made, against a gold standard."""

from collections.abc import Mapping
from typing import Any, Unpack

from goldbench.api.keywords import ScoreKeywords, sort_keywords
from goldbench.core.errors import InputError
from goldbench.readers.inputs import read_inputs
from goldbench.report.report import Report
from goldbench.scoring.evaluate import evaluate


def score(truth: Any = None, prediction: Any = None, **keywords: Unpack[ScoreKeywords]) -> Report:
    """How good are these predictions?

        gb.score(y_true, y_pred, score=p, positive="bad", metrics=["f1", "roc_auc"])
        gb.score("y", "pred", data=frame_or_path, by="region")

    `truth`, `prediction`, `score`, `id`, `weight`, `group` and `by` are arrays, or names of
    columns in `data` or `gold`. `probabilities` maps each class to such a column, or is an
    (n, k) array with `classes`. The other keywords are the flags of `goldbench score`.
    """
    return _evaluated("score", {"truth": truth, "prediction": prediction, **keywords})


def compare(truth: Any = None, prediction: Any = None, **keywords: Unpack[ScoreKeywords]) -> Report:
    """Is one set of predictions better than another?

        gb.compare(y_true, {"old": a, "new": b}).comparisons[0].verdict
        gb.compare(y_true, score={"old": p, "new": q}, metrics=["roc_auc"])
        gb.compare(data=["old.csv", "new.csv"], gold="gold.csv")

    As `score`, but `prediction`, `score`, `probabilities` or `data` holds one entry per system.
    """
    return _evaluated("compare", {"truth": truth, "prediction": prediction, **keywords})


def _evaluated(verb: str, keywords: Mapping[str, Any]) -> Report:
    sources, options = sort_keywords(verb, keywords, several=verb == "compare")
    inputs = read_inputs(sources)
    if verb == "compare" and len(inputs.systems) < 2:
        raise InputError(
            "compare needs at least two systems. Give one file for each, or name two columns: "
            "--prediction a --prediction b."
        )
    return Report(evaluate(inputs, options), inputs, options)
