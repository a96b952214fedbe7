"""Predictions in the shapes that learners write them get the right number, or the remedy."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import goldbench as gb

rng = np.random.default_rng(1)
N = 400
TRUTH = (rng.random(N) < 0.5).astype(int)
MARGIN = 2.5 * (TRUTH - 0.5) + 1.5 * rng.normal(size=N)
CHANCE = 1 / (1 + np.exp(-MARGIN))
LABEL = (MARGIN > 0).astype(int)
AUC = roc_auc_score(TRUTH, MARGIN)
KIND = rng.integers(3, size=N)
CHANCES = 0.7 * rng.dirichlet(np.ones(3), N) + 0.3 * np.eye(3)[KIND]
CALLED = CHANCES.argmax(axis=1)
NAMES = np.array(["cat", "dog", "eel"])


def warned(report):
    return {one.code for one in report.findings if one.severity == "warning"}


def scored(metrics=None, **columns):
    return gb.score(data=pl.DataFrame(columns), metrics=metrics, intervals=False)


@pytest.fixture
def lines(tmp_path):
    def write(rows):
        (path := tmp_path / "out.txt").write_text("".join(f"{row}\n" for row in rows))
        return path

    return write


@pytest.mark.parametrize("truth", [TRUTH, 2 * TRUTH - 1])
@pytest.mark.parametrize("answers", [MARGIN, 100 * CHANCE])
def test_margins_beside_two_classes_are_no_estimates(truth, answers):
    assert "in-doubt" in gb.score(truth, answers, metrics="rmse")["rmse"].reasons
    assert "task-guessed" in warned(gb.compare(truth, {"a": answers, "b": answers + 1}))
    assert not warned(gb.score(truth, answers, task="regression", metrics="rmse"))
    assert gb.score(truth, answers, task="classification")["roc_auc"].value == pytest.approx(AUC)


def test_confidences_beside_numbered_classes_are_no_estimates():
    assert "task-guessed" in warned(gb.score(KIND, CHANCES.max(axis=1), metrics="rmse"))
    rate = np.random.default_rng(0).uniform(0.05, 0.9, N)
    claims = np.random.default_rng(1).poisson(rate)
    assert "task-guessed" not in warned(gb.score(claims, rate, metrics="rmse"))


def test_margins_beside_named_classes_are_scores():
    report = gb.score(NAMES[TRUTH], MARGIN, positive="dog")
    assert report["roc_auc"].value == pytest.approx(AUC)


def test_a_bare_file_of_probabilities_is_clean(lines):
    report = gb.score(TRUTH, data=lines(CHANCE))
    assert report["roc_auc"].value == pytest.approx(AUC) and not warned(report)
    assert warned(scored(truth=TRUTH, prediction=CHANCE)) == {"probabilities-as-labels"}


@pytest.mark.parametrize("pattern", ["{0} {1:.3f}", "cat:{2:.3f} dog:{1:.3f}", "{2:e} {1:e}"])
def test_lines_of_several_values_are_no_labels(lines, pattern):
    rows = [pattern.format(NAMES[k], p, 1 - p) for k, p in zip(LABEL, CHANCE, strict=True)]
    with pytest.raises(gb.InputError, match=r"(?s)line 1.*several values.*header"):
        gb.score(NAMES[TRUTH], data=lines(rows))


def test_labels_with_spaces_are_labels(lines):
    names = np.array(["type 1", "type 2"])
    assert gb.score(names[TRUTH], data=lines(names[LABEL]))["accuracy"].value == np.mean(
        TRUTH == LABEL
    )
    with pytest.raises(gb.InputError, match="no label in common"):
        gb.score(names[TRUTH], LABEL)


def test_an_unknown_header_is_shown_and_its_remedy_works(lines):
    rows, gold = [f"{k} {p}" for k, p in zip(LABEL, CHANCE, strict=True)], {"truth": TRUTH}
    with pytest.raises(gb.InputError, match=r'starting with "class 1".*"prediction score"'):
        gb.score(data=lines(["class 1", *rows]), gold=gold)
    report = gb.score(data=lines(["prediction score", *rows]), gold=gold)
    assert report["roc_auc"].value == pytest.approx(AUC)


def test_numbered_columns_stand_for_the_stated_classes():
    order = [2, 0, 1]
    data = pl.DataFrame({str(at): CHANCES[:, k] for at, k in enumerate(order)})
    with pytest.raises(gb.InputError, match="in order with classes="):
        gb.score(NAMES[KIND], data=data)
    report = gb.score(NAMES[KIND], data=data, classes=list(NAMES[order]), metrics="log_loss")
    assert report["log_loss"].value == pytest.approx(log_loss(KIND, CHANCES))


def test_probabilities_of_a_class_that_the_gold_lacks():
    kept = KIND < 2
    report = scored("log_loss", truth=KIND[kept], **{f"p{k}": CHANCES[kept, k] for k in range(3)})
    assert report["log_loss"].value == pytest.approx(
        log_loss(KIND[kept], CHANCES[kept], labels=range(3))
    )


@pytest.mark.parametrize("name", ["predict", "Decision (y)", "response"])
def test_labels_cut_at_the_tools_own_threshold_are_used(name):
    own = (CHANCE > 0.2).astype(int)
    report = scored(truth=TRUTH, **{name: own}, p0=1 - CHANCE, p1=CHANCE, sex=np.arange(N) % 2)
    assert report["accuracy"].value == np.mean(own == TRUTH)
    assert report["roc_auc"].value == pytest.approx(AUC)


def test_another_raters_labels_are_not_taken_for_the_predictions():
    other = np.where(np.arange(N) % 50, CALLED, KIND)
    report = scored(truth=KIND, second=other, **{f"p{k}": CHANCES[:, k] for k in range(3)})
    assert report["accuracy"].value == np.mean(KIND == CALLED)


def test_soft_labels_do_not_displace_a_prediction_of_a_lesser_name():
    votes = {f"votes_{k}": CHANCES[:, k] for k in range(3)}
    report = scored(truth=KIND, output=CALLED[::-1], **votes)
    assert report["accuracy"].value == np.mean(CALLED[::-1] == KIND)


def test_the_top_scores_are_no_probabilities_of_classes():
    report = scored(truth=KIND, prediction=CALLED, score=(-np.sort(-CHANCES)).tolist())
    assert "log_loss" not in report.to_dict()["metrics"]


def test_probabilities_under_the_wrong_classes_are_doubted():
    for matrix, doubted in ((CHANCES, False), (CHANCES[:, [1, 0, 2]], True), (1 - CHANCES, True)):
        report = gb.score(KIND, CALLED, probabilities=matrix, classes=[0, 1, 2], intervals=False)
        assert ("scores-reversed" in warned(report)) == doubted


@pytest.mark.parametrize("score", [np.abs(MARGIN), np.log(np.maximum(CHANCE, 1 - CHANCE))])
def test_a_confidence_on_any_scale_is_no_score(score):
    assert "roc_auc" not in scored(truth=TRUTH, prediction=LABEL, score=score).to_dict()["metrics"]
    assert "score-is-confidence" in warned(gb.score(TRUTH, LABEL, score=score))


def test_a_high_score_beside_another_models_labels_is_kept():
    other = (MARGIN + np.random.default_rng(2).normal(size=N) > 0).astype(int)
    report = scored(truth=TRUTH, prediction=other, score=50 + 50 * CHANCE)
    assert report["roc_auc"].value == pytest.approx(AUC)


def test_padding_is_named_beside_scores_and_on_both_sides():
    real = np.arange(N) % 4 > 0
    with pytest.raises(gb.InputError, match='na="-1"'):
        gb.score(np.where(real, TRUTH, -1), score=CHANCE, positive=1)
    with pytest.raises(gb.InputError, match='na="-100"'):
        gb.score(np.where(real, KIND, -100), np.where(real, CALLED, -100))
    for truth, answers in ((2 * TRUTH - 1, LABEL), (np.array(["-", "+"])[TRUTH], ["+"] * N)):
        assert "placeholder-as-value" not in warned(gb.score(truth, answers))


@pytest.mark.parametrize("codes", [[-200], [9999.9], [1e20], [-3.4e38], [-997, -998]])
def test_any_number_that_recurs_far_from_the_rest_is_named(codes):
    heights = 170 + 4 * MARGIN
    truth = np.where(np.arange(N) % 9, heights, np.resize(codes, N))
    assert "placeholder-as-value" in warned(gb.score(truth, heights + 1, intervals=False))


def test_zeros_and_a_lone_outlier_are_values():
    for truth in (np.where(TRUTH, 900 + MARGIN, 0), np.append(MARGIN[1:], 5000.5)):
        assert "placeholder-as-value" not in warned(gb.score(truth, truth + 0.5, intervals=False))


def test_counts_that_never_reach_zero_are_doubted():
    counts = np.random.default_rng(2).poisson(20, (2, N))
    assert "task-guessed" in warned(gb.score(*counts, intervals=False))


def test_labels_that_are_given_where_they_do_not_apply_are_doubted():
    draw = np.random.default_rng(2)
    truth = (draw.random((N, 4)) < 0.3).astype(int)
    chances = 0.4 * truth + 0.6 * draw.random((N, 4))
    for own, doubted in ((chances, False), (chances[::-1], False), (1 - chances, True)):
        report = gb.score(truth, probabilities=own, intervals=False)
        assert ("scores-reversed" in warned(report)) == doubted


@pytest.mark.parametrize("stray", ["Dog", "dgo"])
def test_a_stray_label_is_named_and_does_not_hide_the_probabilities(stray):
    truth = [stray, *NAMES[KIND][1:]]
    chances = dict(zip(NAMES.tolist(), CHANCES.T, strict=True))
    labelled = chances | {"prediction": NAMES[CALLED]}
    for columns in (chances, labelled):
        with pytest.raises(gb.InputError, match=f'none for the gold\'s "{stray}"'):
            scored("log_loss", truth=truth, **columns)
    report = scored(truth=truth, **labelled)
    assert report["accuracy"].value == np.mean(NAMES[CALLED] == truth)
    assert "class-without-probability" in warned(report)


@pytest.mark.parametrize("codes", [[-1], [9999], [-998, -999]])
def test_a_usual_code_far_from_the_rest_stops_the_run(codes):
    heights = 170 + 4 * MARGIN
    truth = np.where(np.arange(N) % 9, heights, np.resize(codes, N))
    with pytest.raises(gb.InputError, match=r"na=.*na=False"):
        gb.score(truth, heights + 1)
    assert gb.score(truth, heights + 1, na=codes, missing="drop")["mae"].value == pytest.approx(1)
