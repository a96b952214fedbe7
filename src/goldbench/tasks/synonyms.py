"""Other fields' and tools' names for metrics, and when a name is only a slip of the finger."""

import re
from collections.abc import Iterable

_SYNONYMS = {
    "accuracy": "acc",
    "balanced_accuracy": "bacc bal_accuracy balanced_acc",
    "recall": "sensitivity sens tpr true_positive_rate",
    "precision": "ppv positive_predictive_value",
    "specificity": "spec tnr true_negative_rate selectivity",
    "npv": "negative_predictive_value",
    "fpr": "false_positive_rate fall_out",
    "fnr": "false_negative_rate miss_rate",
    "f1": "f_measure f_meas dice",
    "f_beta@2": "f2",
    "f_beta@0.5": "f0.5",
    "jaccard": "iou",
    "jaccard_macro": "miou mean_iou",
    "mcc": "matthews matthews_corrcoef matthews_correlation",
    "kappa": "cohen_kappa cohens_kappa",
    "kappa_quadratic": "qwk quadratic_weighted_kappa",
    "youden": "youden_j j_index informedness",
    "lr_positive": "positive_likelihood_ratio lr+",
    "lr_negative": "negative_likelihood_ratio",
    "error_rate": "zero_one_loss misclassification_rate",
    "roc_auc": "auc auroc auc_roc c_statistic",
    "average_precision": "ap auprc aupr pr_auc auc_pr",
    "log_loss": "cross_entropy nll",
    "brier": "brier_score_loss",
    "ece": "expected_calibration_error",
    "rmse": "root_mean_squared_error",
    "mse": "mean_squared_error",
    "mae": "mean_absolute_error",
    "mape": "mean_absolute_percentage_error",
    "median_ae": "median_absolute_error medae",
    "rmsle": "root_mean_squared_log_error",
    "pearson": "pearsonr",
    "spearman": "spearmanr",
    "pinball": "mean_pinball_loss quantile_loss",
    "interval_score": "winkler",
    "r2": "r_squared",
    "ari": "adjusted_rand adjusted_rand_index",
    "nmi": "normalized_mutual_info normalised_mutual_information normalized_mutual_information",
    "subset_accuracy": "exact_match_ratio",
    "exact_match": "em",
}
_AVERAGE = re.compile(r"(macro|micro|weighted)[-_ ]?(.+)|(.+?)[-_ ]?(macro|micro|weighted|samples)")
_SHORTEST_WORD = 6


def bare(name: str) -> str:
    """Equal for `roc_auc`, `ROC-AUC` and `rocauc`."""
    return re.sub("[-_ ]", "", name.casefold())


_OURS = {bare(other): ours for ours, others in _SYNONYMS.items() for other in others.split()}


def readings(name: str) -> Iterable[str]:
    """What a name may stand for: `macro_sensitivity` for `recall_macro`."""
    name = name.casefold()
    for own in (name, re.sub("[-_ ]?score$", "", name)):
        yield _OURS.get(bare(own), own)
        if parts := _AVERAGE.fullmatch(own):
            rate, average = parts[2] or parts[3], parts[1] or parts[4]
            ours, at, parameter = _OURS.get(bare(rate), rate).partition("@")
            yield f"{ours}_{average}{at}{parameter}"


def is_typo(written: str, name: str) -> bool:
    """Only a word can be misspelt. An acronym with another letter is another metric."""
    from rapidfuzz.distance import OSA

    ours, theirs = (re.split("[-_ ]", one.casefold()) for one in (name, written))
    return len(ours) == len(theirs) and all(
        a == b
        or (len(a) > 3 and sorted(a) == sorted(b) and OSA.distance(a, b) == 1 and a.isalpha())
        or (len(a) >= _SHORTEST_WORD and OSA.distance(a, b) <= len(a) // 5 and a.isalpha())
        for a, b in zip(ours, theirs, strict=True)
    )


def known_as(names: Iterable[str]) -> list[str]:
    """These names and their synonyms."""
    return [own for name in names for own in (name, *_SYNONYMS.get(name, "").split())]
