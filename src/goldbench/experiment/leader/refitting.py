"""Tunes and fits one of a benchmark's systems on all rows, as a `Model`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import sample_rows
from goldbench.core.labels import label_key
from goldbench.core.result import Result
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.features import as_frame, count_rows, take_rows
from goldbench.experiment.execution.jobs import Job
from goldbench.experiment.execution.sklearn_config import configured
from goldbench.experiment.leader.features import Encoder, Feature, Selector, library_of
from goldbench.experiment.leader.model import Model
from goldbench.experiment.systems.estimator import Estimator, Fitted
from goldbench.experiment.systems.parts import tags
from goldbench.experiment.systems.preprocessing import Preprocessor
from goldbench.experiment.systems.protocol import SystemFault
from goldbench.experiment.systems.targets import Codes, Indicators
from goldbench.experiment.systems.tracebacks import raised_by_user
from goldbench.io.columns.cells import MISSING_WORDS


def refitted(job: Job, data: Dataset, result: Result) -> Model:
    """The system of a job, with the threshold that the result reports for it."""
    system = job.system
    assert isinstance(system, Estimator)
    try:
        _check_row_parameters(system, data)
        with configured(job.sklearn_settings):
            whole = data.take(np.arange(len(data)))
            fitted, params, _ = system.trained(whole, job.options, job.protocol)
            estimator, prepare = _taken_apart(fitted, data)
    except Exception as error:
        fault = error if isinstance(error, SystemFault | InputError) else raised_by_user(error)
        remedy = getattr(fault, "remedy", None) or ""
        raise InputError(
            f"{quoted(system.name)} cannot be refitted on all rows: {str(fault).rstrip('.')}. "
            f"{remedy}".strip()
        ) from error
    model = Model(
        system=system.name,
        estimator=estimator,
        params=params,
        prepare=prepare,
        sklearn_settings=job.sklearn_settings,
    )
    return _with_classes(model, fitted, result, _threshold(job, result))


def _check_row_parameters(system: Estimator, data: Dataset) -> None:
    sized = (one for one in system.fit_params.values() if np.ndim(one))
    if data.training_rows is not None and any(count_rows(one) == data.source_rows for one in sized):
        raise SystemFault(
            f"fit_params has values for the training rows, and none for {keyword('test_data')}",
            remedy='Name a column in weight, and give "{weight}".',
        )


def _threshold(job: Job, result: Result) -> float | None:
    chosen = (table for table in result.tables.values() if table.kind == "chosen-thresholds")
    own = (row for table in chosen for row in table.rows if row["system"] == job.system.name)
    cut: float | None = next(own, job.options.settings).get("threshold")
    return cut


def _with_classes(model: Model, fitted: Fitted, result: Result, threshold: float | None) -> Model:
    target, estimator = fitted.target, model.estimator
    if isinstance(target, Indicators):
        threshold = threshold if hasattr(estimator, "predict_proba") else None
        return replace(model, labels=np.array(target.names), threshold=threshold)
    if fitted.data.learning != "classes":
        return model
    own = getattr(estimator, "classes_", None)
    own = np.unique(target.of(fitted.data)) if own is None else own
    learned = np.array(list(target.labels(own)))
    positives = [one for one in learned.tolist() if label_key(one) == label_key(result.positive)]
    return replace(
        model,
        learned=learned,
        codes=isinstance(target, Codes),
        threshold=threshold,
        positive=next(iter(positives), None),
    )


def _taken_apart(fitted: Fitted, data: Dataset) -> tuple[Any, Callable[[Any], Any] | None]:
    """The user's estimator, and what turns new rows into its input."""
    model, rows = fitted.model, fitted.data.features
    if not hasattr(model, "predict"):
        raise SystemFault("it has no predict method", remedy="Use one that answers new rows.")
    if (own := tags(model)) is not None and own.input_tags.pairwise:
        raise SystemFault("it takes a precomputed matrix", remedy="Fit it yourself.")
    steps = getattr(model, "steps", ())
    if not (steps and isinstance(step := steps[0][1], Preprocessor)):
        return model, _selector(rows, as_given=not data.from_text)
    features = _features(as_frame(rows), as_given=False)
    encoder = Encoder(features, step.fills_, step.centres_, step.scales_, step.coders_)
    sample = take_rows(rows, sample_rows(count_rows(rows), 200))
    if not np.allclose(encoder(sample), step.transform(sample)):
        raise SystemFault(
            "its automatic preprocessing reads these columns in a way that cannot be saved",
            remedy="Make them plain numbers and text, or preprocess in a pipeline of your own.",
        )
    return model[-1], encoder


def _selector(rows: Any, *, as_given: bool) -> Selector | None:
    if (library := library_of(rows)) not in ("pandas", "polars") or not hasattr(rows, "columns"):
        return None
    categories: dict[Any, Sequence[Any]] = {}
    for name in rows.columns:
        if library == "pandas" and rows[name].dtype == "category":
            categories[name] = rows[name].cat.categories.tolist()
        elif library == "polars" and rows[name].dtype in (pl.Categorical, pl.Enum):
            categories[name] = rows[name].unique().drop_nulls().sort().to_list()
    features = [
        replace(one, dtype="object") if one.name in categories else one
        for one in _features(rows, as_given=as_given)
    ]
    return Selector(features, library, categories, as_given)


def _features(frame: Any, *, as_given: bool) -> list[Feature]:
    features = []
    for name in frame.columns:
        cells = np.asarray(frame[name])
        if cells.dtype.kind in "biufmM":
            features.append(Feature(name, cells.dtype.name))
        elif isinstance(frame, pl.DataFrame) and (
            frame[name].dtype.is_numeric() or frame[name].dtype == pl.Boolean
        ):
            features.append(Feature(name, "float64"))
        else:
            features.append(Feature(name, "object", None if as_given else _gap(frame[name])))
    return features


def _gap(texts: pl.Series) -> str | None:
    if texts.dtype != pl.String or texts.has_nulls():
        return None
    words = texts.filter(texts.str.to_lowercase().is_in(MISSING_WORDS))
    return words.mode().sort().item(0) if len(words) else None
