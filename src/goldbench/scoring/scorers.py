"""scikit-learn's scorers, as objects or by name, taken as metrics.

A loss keeps its own sign and so loses the `neg_` of its name: a metric knows its direction.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.labels import label_key

# Listed here so that a mistyped name need not import scikit-learn.
_BORROWED_LOSSES = (
    *("max_error", "mean_gamma_deviance", "mean_poisson_deviance"),
    *("mean_squared_log_error", "root_mean_squared_log_error"),
)
_BORROWED = {
    *("adjusted_mutual_info_score", "fowlkes_mallows_score", "mutual_info_score", "rand_score"),
    *("d2_absolute_error_score", "d2_brier_score", "d2_log_loss_score", "explained_variance"),
    *("jaccard_samples", "roc_auc_ovo_weighted", *_BORROWED_LOSSES),
}
_NEGATED = {
    "neg_brier_score": "brier",
    "neg_log_loss": "log_loss",
    "neg_mean_absolute_error": "mae",
    "neg_mean_absolute_percentage_error": "mape",
    "neg_mean_squared_error": "mse",
    "neg_median_absolute_error": "median_ae",
    "neg_negative_likelihood_ratio": "lr_negative",
    "neg_root_mean_squared_error": "rmse",
    **{f"neg_{name}": name for name in _BORROWED_LOSSES},
}


class Unwrapped(NamedTuple):
    """The function of the gold and the answers inside a scorer, and what the scorer says of it."""

    function: Callable[..., Any]
    name: str | None
    is_loss: bool
    takes_labels: bool


def without_negation(metric: Any) -> Any:
    """The loss behind a name such as `neg_log_loss`. Anything else as it is."""
    return _NEGATED.get(metric, metric) if isinstance(metric, str) else metric


def is_scorer(metric: Any) -> bool:
    """Whether `make_scorer` made it, or it names a scorer that no built-in metric stands for."""
    return metric in _BORROWED if isinstance(metric, str) else hasattr(metric, "_score_func")


def unwrapped(scorer: Any, positive: str | None) -> Unwrapped:
    """Takes a scorer apart, since it wants an estimator and there are only answers."""
    name = None
    if isinstance(scorer, str):
        from sklearn.metrics import get_scorer

        name, scorer = scorer, get_scorer("neg_" * (scorer in _BORROWED_LOSSES) + scorer)
    keywords, takes_labels = dict(scorer._kwargs), scorer._response_method == "predict"
    if not takes_labels:
        # Beside scores, the gold comes as codes, and 1 stands for the positive class.
        keywords.pop("labels", None)
        stated = keywords.pop("pos_label", None)
        if stated is not None and (positive is None or label_key(stated) != label_key(positive)):
            raise InputError(
                f"A scorer has the pos_label {quoted(stated)}, which is not the positive class "
                f"here. Pass {keyword('positive', stated)}."
            )
    return Unwrapped(partial(scorer._score_func, **keywords), name, scorer._sign < 0, takes_labels)
