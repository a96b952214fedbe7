"""A fitted estimator with all that a benchmark put around it.

A saved model carries this file with it, so it imports no library that scikit-learn does not.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from goldbench.core.arrays import reaches


def _has(method: str) -> Callable[[Any], bool]:
    return lambda model: hasattr(model.estimator, method)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model:
    """A benchmark's system, fitted on all rows. It predicts from rows like the original ones."""

    system: str
    estimator: Any
    params: Mapping[str, Any]
    """What tuning chose."""
    prepare: Callable[[Any], Any] | None
    """Turns rows into what the estimator takes."""
    sklearn_settings: Mapping[str, Any]
    learned: Any = None
    """The gold's class for each of the estimator's, in its order."""
    codes: bool = False
    """Whether the estimator answers with places in `learned`."""
    labels: Any = None
    """For sets of labels, the name of each column of the answers."""
    threshold: float | None = None
    positive: Any = None

    def __repr__(self) -> str:
        cut = "" if self.threshold is None else f", threshold={self.threshold:g}"
        return f"Model({self.system!r}, {self.estimator!r}{cut})"

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)

    @property
    def classes_(self) -> Any:
        """What the columns of `predict_proba` stand for: the sorted classes, or the labels."""
        return self.labels if self.learned is None else np.sort(self.learned)

    def predict(self, X: Any) -> Any:
        """An answer for each row, in the gold's own terms and cut at the threshold."""
        if self.threshold is None:
            answers = self._ask("predict", X)
            return self.learned[np.ravel(answers).astype(int)] if self.codes else answers
        if self.labels is not None:
            return reaches(self.predict_proba(X), self.threshold).astype(int)
        at = self.classes_.tolist().index(self.positive)
        if hasattr(self, "predict_proba"):
            scores = np.array(self.predict_proba(X), dtype=float)
        else:
            scores = np.outer(self.decision_function(X), [-1, 1])
        scores[:, at] = np.where(reaches(scores[:, at], self.threshold), np.inf, -np.inf)
        return self.classes_[scores.argmax(axis=1)]

    @available_if(_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """The probability of each of `classes_`."""
        shares = self._ask("predict_proba", X)
        if self.labels is not None and isinstance(shares, list):
            pairs = zip(shares, self.estimator.classes_, strict=True)
            return np.column_stack([own @ (np.asarray(seen) == 1) for own, seen in pairs])
        return shares if self.learned is None else np.asarray(shares)[:, np.argsort(self.learned)]

    @available_if(_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """The score of each of `classes_` or, of two, that of the second."""
        scores = self._ask("decision_function", X)
        if not self.codes:
            return scores
        order = np.argsort(self.learned)
        return scores[:, order] if scores.ndim == 2 else -scores if order[0] else scores

    def _ask(self, method: str, X: Any) -> Any:
        with sklearn.config_context(**self.sklearn_settings):
            return getattr(self.estimator, method)(self.prepare(X) if self.prepare else X)
