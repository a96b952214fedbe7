"""Seeded random inputs, with ties and weights, against scikit-learn and SciPy."""

from functools import partial

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

import goldbench as gb

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(params=range(12))
def draw(request):
    """A generator, a size and maybe weights. The largest size takes the chunked path."""
    rng = np.random.default_rng(request.param)
    size = (25, 300, 3000, 140_000)[request.param % 4 if request.param < 8 else request.param % 3]
    return (
        rng,
        size,
        rng.lognormal(size=size) if request.param >= 4 and request.param != 9 else None,
    )


def check(wanted, *arguments, **keywords):
    report = gb.score(*arguments, metrics=list(wanted), **keywords)
    assert {name: report[name].value for name in wanted} == pytest.approx(wanted, abs=1e-9)


def label_metrics(truth, predicted, weight):
    given = {"y_true": truth, "y_pred": predicted, "sample_weight": weight}
    wanted = {
        "accuracy": sk.accuracy_score(**given),
        "error_rate": sk.zero_one_loss(**given),
        "balanced_accuracy": sk.balanced_accuracy_score(**given),
        "balanced_error": 1 - sk.balanced_accuracy_score(**given),
        "mcc": sk.matthews_corrcoef(**given),
        "kappa": sk.cohen_kappa_score(truth, predicted, sample_weight=weight),
    }
    one_vs_rest = sk.multilabel_confusion_matrix(**given)
    errors = (one_vs_rest[:, 0, 1] + one_vs_rest[:, 1, 0]) / one_vs_rest.sum(axis=(1, 2))
    return wanted | averages(given) | {"error_macro": errors.mean()}


def averages(given, hows=("macro", "micro", "weighted")):
    wanted = {}
    for how in hows:
        rates = sk.precision_recall_fscore_support(**given, average=how, zero_division=0)
        wanted |= dict(zip((f"precision_{how}", f"recall_{how}", f"f1_{how}"), rates, strict=False))
        if how != "samples":
            wanted[f"f_beta_{how}@2"] = sk.fbeta_score(
                **given, beta=2, average=how, zero_division=0
            )
    return wanted


def test_binary(draw):
    rng, size, weight = draw
    truth = rng.permutation(np.arange(size) % 3 == 0).astype(int)
    score = special.expit((rng.normal(size=size) + truth - 0.5).round(rng.choice([1, 9])))
    predicted = (score >= 0.5).astype(int)
    given = {"sample_weight": weight}
    fpr, tpr, _ = sk.roc_curve(truth, score, drop_intermediate=False, **given)
    precision, recall, _ = sk.precision_recall_curve(truth, score, **given)
    ratios = sk.class_likelihood_ratios(truth, predicted, **given)
    share = np.average(truth, weights=weight)
    top = tpr[share * tpr + (1 - share) * fpr <= 0.2 + 1e-12].max()
    wanted = label_metrics(truth, predicted, weight) | {
        "precision": sk.precision_score(truth, predicted, **given),
        "recall": sk.recall_score(truth, predicted, **given),
        "specificity": sk.recall_score(truth, predicted, pos_label=0, **given),
        "npv": sk.precision_score(truth, predicted, pos_label=0, **given),
        "f1": sk.f1_score(truth, predicted, **given),
        "youden": sk.balanced_accuracy_score(truth, predicted, adjusted=True, **given),
        "lr_positive": ratios[0],
        "lr_negative": ratios[1],
        "roc_auc": sk.roc_auc_score(truth, score, **given),
        "roc_auc_strict": np.diff(fpr) @ tpr[:-1],
        "partial_auc_standardized@0.15": sk.roc_auc_score(truth, score, max_fpr=0.15, **given),
        "average_precision": sk.average_precision_score(truth, score, **given),
        "ks": np.abs(tpr - fpr).max(),
        "tpr_at_fpr@0.25": tpr[fpr <= 0.25].max(),
        "precision_at_recall@0.8": precision[recall >= 0.8].max(),
        "recall_at_precision@0.6": recall[precision >= 0.6].max(),
        "gain@0.2": top,
        "lift@0.2": top / 0.2,
        "log_loss": sk.log_loss(truth, score, **given),
        "brier": sk.brier_score_loss(truth, score, **given),
    }
    if weight is None:
        wanted["ks"] = stats.ks_2samp(
            score[truth == 1], score[truth == 0], method="asymp"
        ).statistic
        observed, stated = calibration_curve(truth, score, n_bins=10)
        counts = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], score))
        wanted["ece"] = np.average(abs(observed - stated), weights=counts[counts > 0])
    check(wanted, truth, score=score, weight=weight)


def test_multiclass(draw):
    rng, size, weight = draw
    classes = int(rng.choice([3, 5, 12]))
    truth = rng.permutation(np.arange(size) % classes)
    chances = special.softmax(rng.normal(size=(size, classes)) + np.eye(classes)[truth], axis=1)
    predicted, given = chances.argmax(axis=1), {"sample_weight": weight}
    auc = partial(sk.roc_auc_score, truth, chances)
    wanted = label_metrics(truth, predicted, weight) | {
        "log_loss": sk.log_loss(truth, chances, **given),
        "brier": sk.brier_score_loss(truth, chances, **given),
        "top_k_accuracy@2": sk.top_k_accuracy_score(truth, chances, k=2, **given),
        "roc_auc_ovr": auc(multi_class="ovr", **given),
        "roc_auc_ovr_weighted": auc(multi_class="ovr", average="weighted", **given),
        "average_precision_macro": sk.average_precision_score(truth, chances, **given),
        "kappa_linear": sk.cohen_kappa_score(truth, predicted, weights="linear", **given),
        "kappa_quadratic": sk.cohen_kappa_score(truth, predicted, weights="quadratic", **given),
    }
    if weight is None:
        wanted["roc_auc_ovo"] = auc(multi_class="ovo")
    check(wanted, truth, probabilities=chances, classes=range(classes), weight=weight)


def test_regression(draw):
    rng, size, weight = draw
    truth = rng.normal(1e6, 3, size)
    predicted = truth + rng.standard_t(3, size)
    given = {"y_true": truth, "y_pred": predicted, "sample_weight": weight}
    wanted = {
        "mse": sk.mean_squared_error(**given),
        "rmse": sk.root_mean_squared_error(**given),
        "mae": sk.mean_absolute_error(**given),
        "median_ae": sk.median_absolute_error(**given),
        "r2": sk.r2_score(**given),
        "mape": sk.mean_absolute_percentage_error(**given),
    }
    check(wanted, truth, predicted, weight=weight)


def test_multilabel(draw):
    rng, size, weight = draw
    truth = rng.random((size, 5)) < [0.5, 0.3, 0.1, 0.02, 0]
    predicted = truth ^ (rng.random((size, 5)) < [0.2, 0.2, 0.1, 0.02, 0])
    given = {"y_true": truth, "y_pred": predicted, "sample_weight": weight}
    wanted = averages(given, ("macro", "micro", "weighted", "samples"))
    wanted |= {
        "subset_accuracy": sk.accuracy_score(**given),
        "hamming_loss": sk.hamming_loss(**given),
    }
    check(wanted, truth, predicted, weight=weight)


def test_clustering(draw):
    rng, size, _ = draw
    truth = rng.integers(4, size=size)
    found = np.where(rng.random(size) < 0.6, 5 - truth, rng.integers(6, size=size))
    homogeneity, completeness, v_measure = sk.homogeneity_completeness_v_measure(truth, found)
    wanted = {
        "ari": sk.adjusted_rand_score(truth, found),
        "nmi": sk.normalized_mutual_info_score(truth, found),
        "homogeneity": homogeneity,
        "completeness": completeness,
        "v_measure": v_measure,
        "purity": sk.cluster.contingency_matrix(truth, found).max(axis=0).sum() / size,
    }
    check(wanted, truth, found, task="clustering")


@pytest.mark.parametrize("pattern", ["random", "sorted", "cycle", "ties"])
@pytest.mark.parametrize("count", [250_000, 250_001])
def test_the_median_of_many_rows_is_exact(pattern, count):
    errors = np.random.default_rng(0).exponential(size=count)
    errors = {
        "random": errors,
        "sorted": np.sort(errors),
        "cycle": errors + np.arange(count) % 3,
        "ties": errors.round(),
    }[pattern]
    found = gb.score(np.full(count, 0.5), errors + 0.5, metrics="median_ae")["median_ae"]
    assert found.value == pytest.approx(np.median(errors), rel=1e-12)
    if pattern != "ties":
        ends = np.quantile(errors, 0.5 + np.array([-0.98, 0.98]) / np.sqrt(count))
        assert found.high - found.low == pytest.approx(ends[1] - ends[0], rel=0.2)
