"""The forms in which an estimator may take the gold, and its answers in the gold's own terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldbench.core.labels import label_key
from goldbench.core.options import Options
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.features import is_sparse
from goldbench.experiment.systems.answers import ByRole
from goldbench.experiment.systems.parts import tags
from goldbench.experiment.systems.protocol import SystemFault
from goldbench.tasks.options import POSITIVE, THRESHOLD

_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Target:
    """The gold as it was given."""

    training: Dataset
    options: Options

    @property
    def remark(self) -> str | None:
        """What the user could not know that the estimator was given."""
        return None

    def of(self, data: Dataset) -> Any:
        return None if data.learning == "clusters" else data.target

    def labels(self, answers: Any) -> Any:
        return answers

    def answers(self, model: Any, features: Any) -> ByRole:
        training, options = self.training, self.options
        if training.learning == "scores":
            return ByRole(score=model.predict(features))
        output = ByRole(prediction=self.labels(model.predict(features)))
        if training.learning != "classes" or training.classes is None:
            return output
        learned = getattr(model, "classes_", None)
        learned = sorted(set(self.of(training))) if learned is None else learned
        keys = [label_key(name) for name in self.labels(learned)]
        if hasattr(model, "predict_proba"):
            by_class = dict(zip(keys, np.asarray(model.predict_proba(features)).T, strict=True))
            never = np.zeros(len(output["prediction"]))
            output |= {
                f"prob_{name}": by_class.get(label_key(name), never)
                for name in training.classes.names
            }
        elif (
            hasattr(model, "decision_function") and len(keys) == 2 and options[POSITIVE] is not None
        ):
            sign = 1 if keys[1] == label_key(options[POSITIVE]) else -1
            output["score"] = sign * np.ravel(model.decision_function(features))
        if options[THRESHOLD] is not None and len(output) > 1:
            del output["prediction"]
        return output


@dataclass(frozen=True, eq=False)
class Codes(Target):
    """The training rows' classes as 0 to k-1."""

    classes: Sequence[Any]

    @property
    def remark(self) -> str:
        codes = [f"{code} for {name}" for code, name in enumerate(self.classes[:_SHOWN])]
        return f"the classes as {', '.join(codes)}{' and so on' * (len(self.classes) > _SHOWN)}"

    def of(self, data: Dataset) -> Any:
        names, which = np.unique(np.asarray(data.target), return_inverse=True)
        codes = {name: code for code, name in enumerate(self.classes)}
        return np.array([codes[name] for name in names.tolist()])[which]

    def labels(self, answers: Any) -> Any:
        codes = np.ravel(answers)
        if not np.isin(codes, np.arange(len(self.classes))).all():
            raise SystemFault(
                f"it took only {self.remark}, and then answered with other numbers",
                remedy="Use a classifier, or name another task.",
            )
        return np.array(self.classes, dtype=object)[codes.astype(np.intp)]


class Indicators(Target):
    """Sets of labels as a 0/1 matrix, with a column for each."""

    @property
    def names(self) -> list[str]:
        """The label of each column."""
        marks = self.training.marks
        assert marks is not None
        # Many estimators refuse a column of zeros, but the user's own matrix stays whole.
        return [one.name for one in marks if _is_matrix(self.training) or one.any()]

    def of(self, data: Dataset) -> Any:
        assert data.marks is not None
        return data.marks[self.names].to_numpy().astype(np.int64)

    def answers(self, model: Any, features: Any) -> ByRole:
        assert self.training.marks is not None
        prefix = "is_"
        matrix: Any = None
        if self.options[THRESHOLD] is not None and hasattr(model, "predict_proba"):
            prefix, matrix = "prob_", model.predict_proba(features)
        if isinstance(matrix, list):
            pairs = zip(matrix, model.classes_, strict=True)
            matrix = np.column_stack([own @ (np.asarray(seen) == 1) for own, seen in pairs])
        given: Any = model.predict(features) if matrix is None else matrix
        matrix = given.toarray() if is_sparse(given) else np.asarray(given)
        found = dict(zip(self.names, matrix.reshape(len(matrix), -1).T, strict=True))
        never = np.zeros(len(matrix), matrix.dtype)
        return ByRole({prefix + one: found.get(one, never) for one in self.training.marks.columns})


def _is_matrix(data: Dataset) -> bool:
    return data.target is not None and data.target.ndim == 2


def targets(model: Any, training: Dataset, options: Options) -> list[Target]:
    """The forms to try in turn. Labels come first, since parameters may name them."""
    given = Target(training, options)
    if training.marks is not None:
        matrix, own = Indicators(training, options), tags(model)
        if _is_matrix(training):
            return [matrix]
        many = own is not None and (
            own.target_tags.multi_output or getattr(own.classifier_tags, "multi_label", False)
        )
        return [matrix, given] if many else [given, matrix]
    if training.learning != "classes" or training.target is None:
        return [given]
    classes = np.unique(training.target).tolist()
    if classes == list(range(len(classes))):
        return [given]
    if len(classes) == 2 and options[POSITIVE] is not None:
        # Parameters such as scale_pos_weight are about the class 1.
        classes.sort(key=lambda name: label_key(name) == label_key(options[POSITIVE]))
    return [given, Codes(training, options, classes)]
