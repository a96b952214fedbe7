"""Every guess is tested against the data, and clean data gets no warning for it."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score, recall_score, roc_auc_score

import goldbench as gb

rng = np.random.default_rng(0)
TRUTH = (rng.random(600) < 0.3).astype(int)
CHANCE = 1 / (1 + np.exp(0.5 - 2.5 * (TRUTH - 0.4) - rng.normal(size=600)))
LABEL = (CHANCE >= 0.5).astype(int)
CONFIDENCE = np.maximum(CHANCE, 1 - CHANCE)
AUC = roc_auc_score(TRUTH, CHANCE)
WORDS = np.array(["no", "yes"])


def warned(report):
    return {one.code: one for one in report.findings if one.severity == "warning"}


def scored(metrics=None, **columns):
    return gb.score(data=pl.DataFrame(columns), metrics=metrics)


def test_a_column_called_weight_is_used_only_when_named(cli, tmp_path):
    pounds = rng.normal(7, 1, 600) - 2 * CHANCE
    table = pl.DataFrame({"truth": TRUTH, "prediction": LABEL, "weight": pounds})
    table.write_csv(path := tmp_path / "births.csv")
    table.rename({"weight": "sample_weight"}).write_csv(stated := tmp_path / "survey.csv")
    plain, weighted = recall_score(TRUTH, LABEL), recall_score(TRUTH, LABEL, sample_weight=pounds)
    for stream in ([], ["--stream"]):
        for arguments, wanted in (
            ([path], plain),
            ([path, "--weight", "weight"], weighted),
            ([stated], weighted),
            ([stated, "--no-weight"], plain),
        ):
            shown = cli("score", *arguments, "-m", "recall", *stream, "--json").json
            assert shown["estimates"][0]["value"] == pytest.approx(wanted)
            assert ("weight" in shown["about"]["columns"]) == (wanted == weighted)
    assert cli("score", path, "--no-weight", "--weight", "weight").status == 2


def test_a_weight_that_changes_nothing_or_is_no_weight_gets_no_warning():
    for weight in (np.ones(600), WORDS[TRUTH]):
        report = scored("recall", truth=TRUTH, prediction=LABEL, sample_weight=weight)
        assert report["recall"].value == pytest.approx(recall_score(TRUTH, LABEL))
        assert not warned(report)
    for odd in (None, -1.2):
        with pytest.raises(gb.InputError, match="weight=False"):
            scored(truth=[0, 1, 1], prediction=[0, 1, 0], sample_weight=[7.5, odd, 6.1])


def test_weights_must_be_named_where_items_have_children_too():
    qrels = {"query": [1, 1, 2, 3], "doc": list("abab"), "grade": [1] * 4, "weight": [1, 1, 5, 2]}
    given = {"gold": qrels, "data": {query: ["a"] for query in (1, 2, 3)}, "metrics": "P@1"}
    assert gb.score(**given)["P@1"].value == pytest.approx(2 / 3)
    assert gb.score(**given, weight="weight")["P@1"].value == pytest.approx(6 / 8)


@pytest.mark.parametrize("scale", [1, 100])
def test_a_confidence_is_no_score(scale):
    report = scored(truth=TRUTH, prediction=LABEL, score=CONFIDENCE * scale)
    assert "roc_auc" not in report.to_dict()["metrics"]
    assert any("confidence" in one.message for one in report.findings)
    named = gb.score(TRUTH, LABEL, score=CONFIDENCE * scale)
    assert "score-is-confidence" in warned(named) and "in-doubt" in named["roc_auc"].reasons


def test_a_pipelines_labels_and_confidences_are_scored():
    classes = np.array(["joy", "fear", "anger"])
    truth = rng.integers(3, size=200)
    called = np.where(rng.random(200) < 0.8, truth, rng.integers(3, size=200))
    report = scored(
        truth=classes[truth], prediction=classes[called], score=rng.uniform(0.4, 1, 200)
    )
    assert report["accuracy"].value == np.mean(truth == called)


@pytest.mark.parametrize("threshold", [0.1, 0.5, 0.8])
def test_a_score_that_was_cut_anywhere_is_kept(threshold):
    for score in (CHANCE, 0.5 + CHANCE / 2):
        report = scored(truth=TRUTH, prediction=(threshold <= CHANCE) * 1, score=score)
        assert report["roc_auc"].value == pytest.approx(AUC) and not warned(report)


@pytest.mark.parametrize("names", [np.array(["2:no", "1:yes"]), np.arange(2)])
def test_the_prediction_is_the_column_that_shares_the_golds_values(names):
    report = scored("accuracy", actual=names[TRUTH], predicted=names[LABEL], prediction=CONFIDENCE)
    assert report["accuracy"].value == np.mean(TRUTH == LABEL)


@pytest.mark.parametrize("pattern", [".pred_{}", "{}", "P (class={})", "prediction_score_{}"])
def test_probabilities_are_known_by_their_values(pattern):
    columns = {pattern.format("no"): 1 - CHANCE, pattern.format("yes"): CHANCE}
    report = scored("roc_auc", truth=WORDS[TRUTH], prediction=WORDS[LABEL], **columns)
    assert report["roc_auc"].value == pytest.approx(AUC) and not warned(report)


def test_soft_labels_and_one_hot_truth_are_no_probabilities():
    for share in (TRUTH * 1.0, 0.1 + 0.8 * TRUTH):
        report = scored(truth=WORDS[TRUTH], prediction=WORDS[LABEL], v_no=1 - share, v_yes=share)
        assert "roc_auc" not in report.to_dict()["metrics"]


def test_a_vector_of_probabilities(tmp_path):
    vectors = np.column_stack([1 - CHANCE, CHANCE]).tolist()
    base = {"label": TRUTH, "prediction": LABEL * 1.0}
    pl.DataFrame({**base, "probability": list(map(json.dumps, vectors))}).write_csv(
        tmp_path / "p.csv"
    )
    packed = [{"type": 1, "size": None, "values": own} for own in vectors]
    pl.DataFrame({**base, "probability": packed}).write_parquet(tmp_path / "p.parquet")
    for name in ("p.csv", "p.parquet"):
        assert gb.score(data=tmp_path / name)["roc_auc"].value == pytest.approx(AUC)
    named = gb.score(data=tmp_path / "p.csv", probabilities="probability")
    assert named["roc_auc"].value == pytest.approx(AUC)
    indexed = scored(truth=WORDS[TRUTH], prediction=WORDS[LABEL], probability=vectors)
    assert "roc_auc" not in indexed.to_dict()["metrics"]


def test_labels_that_have_not_arrived_are_left_out_and_counted():
    answers = pl.DataFrame({"id": np.arange(600), "prediction": LABEL})
    gold = pl.DataFrame({"id": np.arange(600), "truth": TRUTH})[:463]
    with pytest.raises(gb.InputError, match='missing="drop"'):
        gb.score(data=answers, gold=gold)
    report = gb.score(data=answers, gold=gold, missing="drop", metrics="accuracy")
    assert report["accuracy"].value == np.mean((TRUTH == LABEL)[:463])
    assert warned(report)["labels-missing"].evidence == {"rows": 137}
    with pytest.raises(gb.InputError, match="belong together"):
        gb.score(data=answers[463:], gold=gold, missing="drop")


@pytest.mark.parametrize(
    ("truth", "prediction"),
    [
        ([["DET", "NOUN", "DET"], ["NOUN", "VERB"]], [["NOUN", "DET", "NOUN"], ["VERB", "NOUN"]]),
        ([[0, 2, 1, 2], [1, 1, 0, 2], [2, 0]], [[2, 0, 2, 1], [0, 2, 1, 1], [0, 2]]),
        ([[1, 0, 1], [0, 1, 1], [1]], [[0, 1, 0], [1, 0, 0], [0]]),
        ([list("abc"), list("cab")], [list("cba"), list("abc")]),
        ([CHANCE[:20].tolist(), CHANCE[20:30].tolist()], [CHANCE[30:50].tolist(), [0.5] * 10]),
    ],
)
def test_sequences_and_batches_are_no_sets(truth, prediction):
    with pytest.raises(gb.InputError, match='task="tagging"'):
        gb.score(truth, prediction)
    with pytest.raises(gb.InputError, match='task="tagging"'):
        gb.gate(truth, prediction, require="f1_micro>=0")


def test_sets_stay_sets():
    truth, prediction = [["a", "b", "a"], ["c"], ["b"]] * 2, [["b", "a"], ["c", "a"], []] * 2
    assert gb.score(truth, prediction)["f1_micro"].value == 0.75
    assert gb.score([["a", "b"], ["c"]], [["b", "a"], ["a"]])["f1_micro"].value == 2 / 3
    many = [list(rng.permutation(list("abcdef"))[: 2 + at % 3]) for at in range(30)]
    assert "lists-not-sets" in warned(gb.score(many, [own[::-1] for own in many]))
    assert "lists-not-sets" not in warned(gb.score(many, [own[1:] for own in many]))


@pytest.mark.parametrize("task", [None, "multilabel"])
def test_indicators_of_minus_one_and_one(task):
    truth, answers = rng.choice([-1, 1], (2, 40, 3))
    report = gb.score(truth.tolist(), answers.tolist(), task=task)
    assert report["f1_micro"].value == pytest.approx(
        f1_score(truth > 0, answers > 0, average="micro")
    )


def test_triples_in_a_column_of_labels_are_spans(tmp_path):
    files = {
        "gold": [[[0, 3, "PER"], [8, 11, "PER"]], [[3, 7, "LOC"]]],
        "found": [[[0, 3, "PER"], [8, 11, "LOC"]], [[0, 7, "LOC"]]],
    }
    records = {k: [{"id": at, "label": v} for at, v in enumerate(own)] for k, own in files.items()}
    for name, own in records.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, own)))
    report = gb.score(data=tmp_path / "found.jsonl", gold=tmp_path / "gold.jsonl")
    assert report["f1_macro"].value == pytest.approx(1 / 3)
    with pytest.raises(gb.InputError, match='task="spans"'):
        gb.score(data=records["found"], gold=records["gold"])


def test_counts_and_ratings_that_were_taken_for_classes_are_doubted():
    demand, stars = rng.poisson(0.7, 500), rng.integers(1, 6, 500)
    near = np.clip(stars + rng.choice([-1, 0, 0, 1], 500), 1, 5)
    for truth, answers in ((demand, np.roll(demand, 1)), (stars, near)):
        assert 'task="regression"' in warned(gb.score(truth, answers))["task-guessed"].remedy
        assert "task-guessed" not in warned(gb.score(truth, answers, task="classification"))
    for shares in (np.full(10, 0.1), 0.6 ** np.arange(10) / (0.6 ** np.arange(10)).sum()):
        truth, other = rng.choice(10, (2, 2000), p=shares)
        answers = np.where(rng.random(2000) < 0.8, truth, other)
        assert "task-guessed" not in warned(gb.score(truth, answers))


@pytest.mark.parametrize("value", [-100, -1, 255, "?", "<pad>"])
def test_padding_is_named(value):
    truth = np.arange(90) % 3
    padded = [value if at % 5 == 0 else type(value)(own) for at, own in enumerate(truth)]
    answers = [type(value)(own) for own in np.where(np.arange(90) % 7, truth, 0)]
    with pytest.raises(gb.InputError, match=r"(?s)18 such rows.*na=.*na=False"):
        gb.score(padded, answers)
    right = np.array(padded, object) == np.array(answers, object)
    without = gb.score(padded, answers, na=value, missing="drop")
    assert without["accuracy"].value == pytest.approx(right.sum() / 72)
    assert gb.score(padded, answers, na=False)["accuracy"].value == pytest.approx(right.mean())


def test_codes_for_missing_numbers_are_named():
    truth = rng.normal(170, 10, 300).round(1)
    assert not warned(gb.score(truth, truth + rng.normal(size=300)))
    for code in (-999, -99, 9999):
        given = np.where(np.arange(300) == 17, code, truth), truth + 1
        with pytest.raises(gb.InputError, match=f'position 17 holds "{code}"'):
            gb.score(*given)
        assert gb.score(*given, na=code, missing="drop")["mae"].value == pytest.approx(1)
    capped = np.clip(rng.normal(60, 25, 300), 0, 99).round(1)
    assert not warned(gb.score(capped, capped + rng.normal(size=300)))


def test_an_empty_answer_can_be_right():
    gold = [[], ["Rome", "in Rome"], [], ["1901"], ["Oslo"]]
    for missing in ("error", "wrong", "drop"):
        report = gb.score(gold, ["", "Rome", "Oslo", "1901", ""], task="text", missing=missing)
        assert report["success_rate"].value == 3 / 5 and not warned(report)
    lacking = gb.score(gold, [None, "Rome", "Oslo", "1901", "Oslo"], task="text", missing="wrong")
    assert lacking["success_rate"].value == 3 / 5
    silent = gb.score(["hello", "", "", "bye"], ["hello", "", "um", ""], task="text")
    assert silent["success_rate"].value == 0.5 and "empty-answer" in warned(silent)


def test_scores_that_run_the_wrong_way_are_doubted_and_never_flipped():
    report = gb.compare(TRUTH, score={"risk": CHANCE, "points": 600 - 29 * CHANCE})
    assert report["roc_auc", "points"].value == pytest.approx(1 - AUC)
    assert (
        report["roc_auc", "points"].reasons == ("in-doubt",) and not report["roc_auc", "risk"].note
    )
    assert "wrong way" in report.comparisons[0].note and "In doubt" in str(report).split("\n\n")[0]
    assert "scores-reversed" in warned(gb.score(CHANCE, -CHANCE))
    assert "classes-swapped" in warned(gb.score(TRUTH, 1 - LABEL))
    classes = rng.integers(4, size=300)
    chances = rng.dirichlet(np.ones(4), 300) / 2 + np.eye(4)[classes] / 2
    assert "classes-swapped" in warned(
        gb.score(classes, probabilities=chances, classes=[0, 2, 1, 3])
    )
    grades = (rng.random((40, 20)) < 0.2) * 1
    distances = rng.normal(size=(40, 20)) - 2 * grades
    assert "scores-reversed" in warned(gb.score(grades, score=distances, task="retrieval"))
    assert "scores-reversed" not in warned(gb.score(grades, score=-distances, task="retrieval"))


def test_a_system_with_no_skill_is_hardly_ever_doubted():
    alarms = 0
    for size in [20, 60, 300] * 100:
        truth, noise = rng.integers(2, size=size), rng.random(size)
        for report in (
            gb.score(truth, score=noise, intervals=False, metrics="accuracy"),
            gb.score(rng.normal(size=size), noise, intervals=False, metrics="mae"),
        ):
            alarms += bool(warned(report).keys() - {"chance-level"})
    assert alarms <= 6


@pytest.mark.parametrize(
    ("synonym", "name"),
    [
        ("sensitivity", "recall"),
        ("PPV", "precision"),
        ("AUROC", "roc_auc"),
        ("macro-F1", "f1_macro"),
        ("f1_score", "f1"),
        ("f2", "f_beta@2"),
        ("matthews_corrcoef", "mcc"),
        ("logloss", "log_loss"),
        ("sensitivity_weighted", "recall_weighted"),
    ],
)
def test_the_usual_synonyms_work(synonym, name):
    report = gb.score(TRUTH, score=CHANCE, metrics=[synonym, name])
    assert report[synonym].value == report[name].value
    floor = "<=5" if name == "log_loss" else ">=0.01"
    assert gb.gate(TRUTH, score=CHANCE, require=synonym + floor)


@pytest.mark.parametrize("other", ["rmspe", "smape", "mase", "msle", "wape", "r3", "nrmse"])
def test_another_metric_that_is_spelt_alike_is_never_suggested(other):
    with pytest.raises(gb.InputError) as refusal:
        gb.score(CHANCE, CHANCE + 1, metrics=other, task="regression")
    assert "Did you mean" not in str(refusal.value)


@pytest.mark.parametrize(
    ("typo", "meant"),
    [("sensitivty", "sensitivity"), ("acuracy", "accuracy"), ("f1_marco", "f1_macro")],
)
def test_a_typo_gets_its_suggestion(typo, meant):
    with pytest.raises(gb.InputError, match=f'Did you mean "{meant}"'):
        gb.score(TRUTH, LABEL, metrics=typo)


def test_a_blank_last_answer_counts_beside_a_list_of_truths(tmp_path):
    (path := tmp_path / "answers.txt").write_text("Rome\nOslo\n\n")
    report = gb.score(["Rome", "Oslo", "Bern"], data=path, task="text", missing="wrong")
    assert report["success_rate"].value == pytest.approx(2 / 3)
