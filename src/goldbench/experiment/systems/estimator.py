"""Anything with scikit-learn's `fit` and `predict`, or a factory that makes one."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from goldbench.core.options import Options
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.experiment.systems import fitting
from goldbench.experiment.systems.answers import ByRole
from goldbench.experiment.systems.parts import Pretrained, pretrained, tags
from goldbench.experiment.systems.protocol import SystemFault, Trial
from goldbench.experiment.systems.python_code import PythonSystem, takes_keyword
from goldbench.experiment.systems.targets import Target, targets
from goldbench.experiment.systems.tuning import choose
from goldbench.experiment.usage import Usage, pickled_size

_PREPROCESSING_HINT = (
    "It was given imputed, encoded and scaled numbers. If it needs the columns as they are, "
    "set preprocess = false."
)


@dataclass(frozen=True)
class Fitted:
    """An estimator after `fit`, with the form in which it took the gold."""

    model: Any
    data: Dataset
    """The rows that it was fitted on."""
    target: Target
    pretrained: Pretrained | None
    remarks: Sequence[str]

    def answers(self, features: Any) -> ByRole:
        model, features = self.model, fitting.as_input(self.model, features, self.data)
        if self.data.learning == "clusters" and not hasattr(model, "predict"):
            return ByRole(prediction=model.fit_predict(features))
        if type(model).__module__ == "sklearn.pipeline" and len(getattr(model, "steps", ())) > 1:
            # Labels and probabilities both need the transformed rows, so those are made once.
            features, model = model[:-1].transform(features), model[-1]
        return self.target.answers(model, features)


@dataclass(frozen=True, kw_only=True)
class Estimator(PythonSystem):
    """A system with scikit-learn's `fit` and `predict`, cloned, tuned and fitted for each split."""

    tune: Mapping[str, Sequence[Any]]
    preprocess: bool | None
    """None for only where its columns are features, and not those of a precomputed matrix."""
    fit_params: Mapping[str, Any] = field(default_factory=dict)
    validation: float | None = None

    def prepare(self) -> None:
        import goldbench.experiment.systems.preprocessing  # noqa: F401

        super().prepare()

    def answer(self, trial: Trial) -> tuple[ByRole, Usage]:
        assert trial.training is not None
        start = time.perf_counter()
        fitted, chosen, score = self.trained(trial.training, trial.options, trial.protocol)
        ready = time.perf_counter()
        output = fitted.answers(trial.features)
        return output, Usage(
            fit_seconds=ready - start,
            predict_seconds=time.perf_counter() - ready,
            model_bytes=pickled_size(fitted.model) if trial.first else None,
            chosen=chosen,
            inner_score=score,
            pretrained=fitted.pretrained,
            remarks=fitted.remarks,
        )

    def trained(
        self, training: Dataset, options: Options, protocol: Protocol
    ) -> tuple[Fitted, dict[str, Any], float | None]:
        """The estimator tuned and fitted on these rows, what tuning chose, and its inner score."""

        def learn(params: Mapping[str, Any], data: Dataset, features: Any) -> ByRole:
            return self._fitted(params, data, options, protocol).answers(features)

        chosen, score = (
            choose(self.tune, learn, training, options, protocol) if self.tune else ({}, None)
        )
        return self._fitted(chosen, training, options, protocol), chosen, score

    def _fitted(
        self, chosen: Mapping[str, Any], data: Dataset, options: Options, protocol: Protocol
    ) -> Fitted:
        given, rest = _given(self.loaded(), {**self.params, **chosen})
        if not hasattr(given, "fit"):
            raise SystemFault(
                f"its factory returned a {type(given).__name__}, which has no fit method",
                remedy="Have it return an estimator, or name it as a function.",
            )
        seed, remarks, held = options.seed, [], None
        bare = _cloned(given, rest)
        was = pretrained(given, _cloned(given, {}) if rest else bare)
        if share := self.validation or fitting.validation_share(bare, self.fit_params):
            data, held = fitting.held_out(data, share, protocol, seed)
            remarks.append(f"{share:.0%} of each training set to validate on")
        own = tags(bare)
        prepares = self.preprocess
        if prepares is None:
            prepares = own is None or not own.input_tags.pairwise
        refusals: list[Exception] = []
        for target in targets(bare, data, options):
            model = _seeded(_cloned(given, rest) if refusals else bare, seed)
            model = _prepared(model) if prepares else model
            try:
                fitting.fit_to(model, data, held, target, self.fit_params)
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                refusals.append(error)
            else:
                return Fitted(model, data, target, was, [*filter(None, [target.remark]), *remarks])
        if prepares and "parameter" not in str(refusals[0]):
            refusals[0].add_note(_PREPROCESSING_HINT)
        if len(refusals) > 1 and str(refusals[1]) != str(refusals[0]):
            refusals[0].add_note(f"With the gold in another form it said: {refusals[1]}")
        raise refusals[0]


def _prepared(model: Any) -> Any:
    from sklearn.pipeline import Pipeline

    from goldbench.experiment.systems.preprocessing import Preprocessor

    return Pipeline([("prepare", Preprocessor()), ("model", model)])


def is_factory(code: Any) -> bool:
    """Whether this is a class or function that makes an estimator, and not an estimator itself."""
    return isinstance(code, type) or (callable(code) and not hasattr(code, "fit"))


def built(code: Any, params: Mapping[str, Any]) -> Any:
    """A fresh clone of an estimator, or of what a factory makes, with these parameters set."""
    return _cloned(*_given(code, params))


def _given(code: Any, params: Mapping[str, Any]) -> tuple[Any, Mapping[str, Any]]:
    """The user's estimator, and the parameters that no factory took."""
    if not is_factory(code):
        return code, params
    own = {name: value for name, value in params.items() if takes_keyword(code, name)}
    return code(**own), {name: value for name, value in params.items() if name not in own}


def _cloned(given: Any, params: Mapping[str, Any]) -> Any:
    """A clone of an estimator, with clones of these parameters set.

    A factory may hand out one shared object, and a parameter may itself be an estimator.
    """
    from sklearn.base import clone

    model = clone(given, safe=False)
    if params:
        model.set_params(**{name: clone(value, safe=False) for name, value in params.items()})
    return model


def _seeded(model: Any, seed: int) -> Any:
    """The estimator with the benchmark's seed for each random state that the user left open."""
    params = model.get_params() if hasattr(model, "get_params") else {}
    unset = [
        name
        for name, value in params.items()
        if value is None and name.rpartition("__")[2] == "random_state"
    ]
    if unset:
        model.set_params(**dict.fromkeys(unset, seed))
    return model
