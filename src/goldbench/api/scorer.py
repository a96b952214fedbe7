"""`gb.scorer`: a metric as the `scoring` of scikit-learn's searches and cross-validation."""

import inspect
import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldbench.api.verbs import score
from goldbench.core.best import merit
from goldbench.core.errors import InputError, keyword, quoted, suggestion
from goldbench.core.labels import label_key
from goldbench.experiment.systems.parts import tags, task_of_estimator
from goldbench.report.report import result_of
from goldbench.scoring.scorers import without_negation
from goldbench.tasks.registry import GOLD_ROLES, OPTIONS, TASKS, tasks_with

_COLUMNS = {*GOLD_ROLES, "weight"}
_KEYWORDS = (_COLUMNS | {*OPTIONS, "task"}) & inspect.signature(score).parameters.keys()


def scorer(name: str, **options: Any) -> "Scorer":
    """A metric as a scikit-learn scorer, for `scoring=` in `GridSearchCV` and its like.

        GridSearchCV(model, grid, scoring=gb.scorer("tpr_at_fpr@0.1", positive="fraud"))

    Higher is better, so a loss is negated, and so is the distance from a metric's target.
    `options` are those of `gb.score`, such as `positive`, `threshold` or `cost`. `weight` and
    `protected` name columns of `X`.
    """
    for key in options.keys() - _KEYWORDS:
        raise InputError(
            f"gb.scorer has no keyword {quoted(key)}.{suggestion(key, _KEYWORDS)} "
            "See help(gb.scorer)."
        )
    name = without_negation(name)
    tasks = tasks_with(name) if isinstance(name, str) else ()
    metric = tasks[0].catalogue.find(name) if tasks else None
    if metric is None:
        near = next(filter(None, (t.catalogue.suggestion(str(name)) for t in TASKS.values())), "")
        raise InputError(
            f"There is no metric {quoted(name)}.{near} `goldbench metrics` lists them."
        )
    if metric.best == "neither":
        raise InputError(f"No value of {name} is better than another. Choose another metric.")
    return Scorer(name, options)


def _is_classifier(estimator: Any) -> bool:
    return getattr(tags(estimator), "estimator_type", None) == "classifier"


@dataclass(frozen=True, eq=False)
class Scorer:
    """A built-in metric with its options, called as scikit-learn calls a scorer."""

    name: str
    options: Mapping[str, Any]

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        given = {"weight": sample_weight, **self.options}
        for role in _COLUMNS.intersection(self.options):
            given[role] = X[given[role]]
        if fields := getattr(getattr(y, "dtype", None), "names", None):
            # scikit-survival's gold has the event first, and then the time.
            given["event"], y = y[fields[0]], y[fields[1]]
        y = y.toarray() if hasattr(y, "toarray") else y
        has_labels = _is_classifier(estimator) and np.ndim(y) == 2 and np.shape(y)[1] > 1
        if has_labels:
            y = np.asarray(y)
            given = {"classes": range(y.shape[1]), **given}
        given.setdefault("task", None if has_labels else task_of_estimator(estimator))
        answers = self._answers(estimator, X, y, given["task"], has_labels=has_labels)
        report = score(y, **answers, metrics=[self.name], intervals=False, **given)
        estimate = report.estimates[0]
        if estimate.class_ is not None:
            raise InputError(
                f"{self.name} has a value for each class. Pass {keyword('positive')} to gb.scorer, "
                "or name an average such as f1_macro."
            )
        if math.isnan(estimate.value):
            warnings.warn(f"{self.name} is undefined: {estimate.note}.", stacklevel=2)
        return float(merit(estimate.value, result_of(report).metrics[estimate.metric]))

    def _answers(
        self, estimator: Any, X: Any, y: Any, task: str | None, *, has_labels: bool
    ) -> dict[str, Any]:
        """The estimator's labels, and its scores where the metric or a threshold needs them."""
        labels = estimator.predict(X)
        labels = labels.toarray() if hasattr(labels, "toarray") else labels
        tasks = [one for one in tasks_with(self.name) if task in (None, one.name)]
        if tasks and tasks[0].learning.kind == "scores":
            return {"score": labels}
        needs = {metric.needs for one in tasks if (metric := one.catalogue.declaration(self.name))}
        cuts = self.options.get("threshold") is not None
        if not _is_classifier(estimator) or (needs <= {"labels"} and not cuts):
            return {"prediction": labels}
        method = getattr(estimator, "predict_proba", None) or getattr(
            estimator, "decision_function", None
        )
        if method is None:
            return {"prediction": labels}
        scores, classes = method(X), estimator.classes_
        if has_labels:
            if isinstance(scores, list):
                pairs = zip(scores, classes, strict=True)
                scores = np.column_stack([own @ (np.asarray(seen) == 1) for own, seen in pairs])
            return {"prediction": labels, "probabilities": scores}
        if scores.ndim == 1:
            # A lone decision value is for the second class, and its negative for the first.
            scores = np.column_stack([-scores, scores]) / 2
        # A class that the training rows lacked has no chance.
        columns = {label_key(name): np.zeros(len(scores)) for name in np.unique(y)}
        columns |= dict(zip(map(label_key, classes), scores.T, strict=True))
        return {"prediction": labels, "probabilities": columns}
