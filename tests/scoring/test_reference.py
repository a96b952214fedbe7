"""Real data, against the values of pROC, yardstick, scikit-learn and published tables."""

import json

import polars as pl
import pytest

import goldbench as gb


def expected(reference, name):
    return json.loads((reference / name / "expected.json").read_text("utf-8"))


def check(wanted, **keywords):
    report = gb.score(**keywords, metrics=list(wanted))
    found = {metric: report[metric].value for metric in wanted}
    assert found == pytest.approx(wanted, abs=1e-9)


def averaged(values):
    rates = {"precision": "precision", "recall": "recall", "f1": "f1"}
    return {f"{r}_{how}": values[how][r] for r in rates for how in ("macro", "micro", "weighted")}


def two_class(reference):
    path = reference / "two_class" / "two_class_example.csv"
    return {"data": path, "prediction": "predicted", "probabilities": ["Class1", "Class2"]}


def asah(reference):
    return {"data": reference / "asah" / "asah.csv", "truth": "outcome", "positive": "Poor"}


@pytest.mark.parametrize("marker", ["s100b", "ndka", "wfns"])
def test_asah(reference, marker):
    proc, python = (expected(reference, "asah")[k]["values"][marker] for k in ("pROC", "python"))
    wanted = {
        "roc_auc": proc["auc"],
        "average_precision": python["average_precision"],
        "ks": python["ks"],
        "tpr_at_fpr@0.1": proc["best_sensitivity_with_specificity_at_least_0.9"],
        "partial_auc@0.1": proc["partial_auc_specificity_0.9_to_1"],
        "partial_auc@0.2": proc["partial_auc_specificity_0.8_to_1"],
        "partial_auc_standardized@0.1": proc["partial_auc_specificity_0.9_to_1_mcclish"],
    }
    check(wanted, **asah(reference), score=marker)
    auc = gb.score(**asah(reference), score=marker, interval="delong")["roc_auc"]
    assert [auc.low, auc.high] == pytest.approx(proc["delong_ci95"], abs=1e-9)
    best = gb.score(**asah(reference), score=marker, best_threshold="youden")
    assert best.tables["best_threshold"][0]["threshold"] == pytest.approx(
        proc["youden"][0]["threshold"]
    )


def test_asah_paired_delong(reference):
    for pair, wanted in expected(reference, "asah")["paired_delong"]["values"].items():
        (found, *_) = gb.compare(
            **asah(reference), score=pair.split(" - ")[::-1], test="delong"
        ).comparisons
        assert [found.statistic, found.p_value, found.low, found.high] == pytest.approx(
            [wanted["z"], wanted["p_two_sided"], *wanted["difference_ci95"]], abs=1e-9
        )


def test_two_class(reference):
    python, r = (expected(reference, "two_class")[k]["values"] for k in ("python", "yardstick"))
    same = "accuracy balanced_accuracy kappa mcc roc_auc average_precision log_loss brier ks"
    wanted = {name: python[name] for name in same.split()} | averaged(python)
    wanted |= {"f_beta@2": python["f2"], "f_beta@0.5": python["f0_5"], "f1": r["f_meas"]}
    wanted |= {"specificity": r["spec"], "npv": r["npv"], "youden": r["j_index"]}
    wanted |= {"precision": r["precision"], "recall": r["recall"], "gini": r["gain_capture"]}
    check(wanted, **two_class(reference), positive="Class1")


@pytest.mark.parametrize(("name", "key"), [("wilson", "wilson95"), ("exact", "clopper_pearson95")])
def test_textbook_intervals_of_a_proportion(reference, name, key):
    wanted = expected(reference, "two_class")["python"]["values"][f"accuracy_{key}"]
    found = gb.score(**two_class(reference), interval=name)["accuracy"]
    assert (found.method, [found.low, found.high]) == (name, pytest.approx(wanted, abs=1e-9))


@pytest.mark.parametrize("part", ["pooled", "Fold01"])
def test_hpc_cv(reference, part):
    python, r = (expected(reference, "hpc_cv")[k]["values"][part] for k in ("python", "yardstick"))
    frame = pl.read_csv(reference / "hpc_cv" / "hpc_cv.csv")
    classes = python["labels"]
    given = {"truth": "obs", "prediction": "pred", "probabilities": classes, "classes": classes}
    given["data"] = frame if part == "pooled" else frame.filter(Resample=part)
    wanted = {
        n: python[n] for n in ("accuracy", "balanced_accuracy", "kappa", "mcc", "kappa_quadratic")
    }
    wanted |= averaged(python) | {
        "roc_auc_ovo": python["roc_auc_hand_till"],
        "roc_auc_ovr": python["roc_auc_ovr_macro"],
        "roc_auc_ovr_weighted": python["roc_auc_ovr_weighted"],
        "brier": python["brier_sum_over_classes"],
        "top_k_accuracy@2": python["top2_accuracy"],
        "average_precision_macro": r["average_precision"],
    }
    for ours, theirs in (("macro", "macro"), ("micro", "micro"), ("weighted", "macro_weighted")):
        for rate, key in (("specificity", "spec"), ("npv", "npv"), ("youden", "j_index")):
            wanted[f"{rate}_{ours}"] = r[theirs][key]
    check(wanted, **given)

    report = gb.score(**given)
    for label, own in python["per_class"].items():
        for rate in ("precision", "recall", "f1"):
            assert report[rate, label].value == pytest.approx(own[rate], abs=1e-9)
    counts = {(row["truth"], row["prediction"]): row["count"] for row in report.tables["confusion"]}
    assert [[counts.get((t, p), 0) for p in classes] for t in classes] == python[
        "confusion_rows_gold"
    ]
    # The references clip one probability up to machine epsilon, and goldbench clips nothing.
    table = given["data"]
    own = table.select(pl.coalesce(pl.when(obs=name).then(name) for name in classes)).to_series()
    clipping = (own.clip(2.220446049250313e-16).log() - own.log()).mean()
    assert report["log_loss"].value == pytest.approx(python["log_loss"] + clipping, abs=1e-9)


def test_solubility(reference):
    python = expected(reference, "solubility")["python"]["values"]
    given = {"data": reference / "solubility" / "solubility_test.csv", "truth": "solubility"}
    wanted = {
        "mse": python["mean_squared_error"],
        "rmse": python["root_mean_squared_error"],
        "mae": python["mean_absolute_error"],
        "median_ae": python["median_absolute_error"],
        "r2": python["r2_score"],
    }
    check(wanted, **given)
    assert "zero" in gb.score(**given)["mape"].note


def test_tests_on_the_folds_of_54_data_sets(reference):
    path = reference / "folds" / "accuracies.csv"
    names = dict(pl.read_csv(path).select("dataset_id", "dataset").unique().iter_rows())
    found = {
        test: {
            (one.slice["dataset"], f"{one.against} - {one.system}"): one
            for one in gb.rank(path, test=test, margin=1.0).comparisons
            if one.slice
        }
        for test in ("paired_t", "corrected_t", "bayesian")
    }
    checked = 0
    for key, pairs in expected(reference, "folds")["tests"]["values"].items():
        number = int(key.split(":")[0])
        name = names[number] if names[number] != "credit" else f"credit ({number})"
        for pair, wanted in pairs.items():
            plain, corrected, bayesian = (own[name, pair] for own in found.values())
            assert -plain.difference == pytest.approx(wanted["mean_difference"], abs=1e-9)
            if wanted["paired_t"] is None:
                assert plain.p_value != plain.p_value
                continue
            assert [
                -plain.statistic,
                plain.p_value,
                -corrected.statistic,
                corrected.p_value,
            ] == pytest.approx(
                [wanted[k] for k in ("paired_t", "paired_p", "corrected_t", "corrected_p")],
                rel=1e-8,
            )
            chances = [bayesian.probabilities[k] for k in ("worse", "equivalent", "better")]
            assert chances == pytest.approx(wanted["bayes_rope1"], abs=1e-9)
            checked += 1
    assert checked > 100


@pytest.mark.parametrize(
    ("file", "key", "lower"),
    [("auc.csv", "from_printed_auc", False), ("published_ranks.csv", "from_published_ranks", True)],
)
def test_demsar_ranks(reference, file, key, lower):
    every = expected(reference, "demsar")
    wanted, report = every[key], gb.rank(reference / "demsar" / file, lower_is_better=lower)
    ranks = {row["system"]: row["average_rank"] for row in report.tables["ranks"]}
    assert ranks == pytest.approx(wanted["average_ranks"], abs=1e-9)
    about = report.to_dict()["about"]
    plain, tied = wanted["no_tie_correction"]["values"], wanted["scipy_tie_corrected"]["values"]
    assert list(about["friedman"].values()) == pytest.approx(
        [
            plain["chi2"],
            plain["p"],
            tied["chi2"],
            tied["p"],
            plain["iman_davenport_F"],
            plain["iman_davenport_p"],
        ],
        abs=1e-9,
    )
    assert about["critical_difference"] == pytest.approx(every["nemenyi"]["values"]["0.05"]["cd"])


def test_demsar_wilcoxon(reference):
    wanted = expected(reference, "demsar")["wilcoxon_C45m_vs_C45"]["values"]
    found = gb.rank(reference / "demsar" / "auc.csv").comparisons[0]
    assert (found.system, found.against) == ("C4.5+m", "C4.5")
    assert {"T": found.statistic, "p": found.p_value} == wanted["zsplit_exact_permutation"]
