"""Tables that are not one row to an item and one column to a role."""

import json
import shlex

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

import goldbench as gb

rng = np.random.default_rng(0)
SIZE = 120
NAMES = np.array(["ant", "bee", "cat"])
KIND = rng.integers(3, size=SIZE)
CHANCES = rng.dirichlet([1, 1, 1], SIZE) / 2 + np.eye(3)[KIND] / 2
TRUTH = rng.integers(2, size=SIZE)
SAID = {name: TRUTH ^ (rng.random(SIZE) < share) for name, share in {"a": 0.1, "b": 0.3}.items()}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def long(column="model", **more):
    tables = (
        pl.DataFrame({**more, "truth": TRUTH, "prediction": said}).with_columns(
            pl.lit(name).alias(column)
        )
        for name, said in SAID.items()
    )
    return pl.concat(tables)


@pytest.mark.parametrize("ids", [{}, {"id": range(SIZE)}, {"patient_no": range(SIZE)}], ids=list)
def test_score_gives_each_stacked_system(ids):
    report = gb.score(data=long(**ids), metrics="accuracy")
    for name, said in SAID.items():
        assert report["accuracy", name].value == pytest.approx(np.mean(said == TRUTH))


def test_a_column_of_an_unknown_name_stops_score_and_each_remedy_is_right():
    table = long("flavour", id=range(SIZE))
    with pytest.raises(gb.InputError, match=r'(?s)system_column="flavour".*sample="flavour"'):
        gb.score(data=table)
    each = [np.mean(said == TRUTH) for said in SAID.values()]
    named = gb.score(data=table, system_column="flavour", metrics="accuracy")
    assert [one.value for one in named.estimates] == pytest.approx(each)
    for remedy in ({"sample": "flavour"}, {"id": ["id", "flavour"], "group": "id"}):
        assert gb.score(data=table, **remedy)["accuracy"].value == pytest.approx(np.mean(each))


def test_a_covariate_called_model_is_no_system():
    cars = {"model": NAMES[KIND], "truth": TRUTH, "prediction": SAID["a"]}
    for table in (cars, {"id": range(SIZE), **cars}):
        assert gb.score(data=table)["accuracy"].value == pytest.approx(np.mean(SAID["a"] == TRUTH))


def test_a_column_of_metrics_is_no_system():
    table = {"id": [*range(SIZE)] * 2, "metric": ["bleu"] * SIZE + ["chrf"] * SIZE}
    with pytest.raises(gb.InputError):
        gb.compare(data=table | {"value": rng.random(2 * SIZE)}, outcome="value")


def test_a_users_system_may_be_called_baseline():
    report = gb.compare(TRUTH, {"baseline": SAID["a"], "new": SAID["b"]}, metrics="accuracy")
    assert str(report).startswith("baseline is better than new")
    ran = gb.benchmark({"baseline": lambda X: X[:, 0]}, SAID["a"][:, None], TRUTH)
    assert ran["accuracy", "baseline"].value == pytest.approx(np.mean(SAID["a"] == TRUTH))
    assert ran["accuracy", "naive baseline"].value < 0.7


def test_a_key_of_two_columns_is_found():
    key = {"shop": np.arange(SIZE) // 12, "month": np.arange(SIZE) % 12}
    answers = pl.DataFrame({**key, "prediction": SAID["a"]}).reverse()
    report = gb.score(data=answers, gold={**key, "truth": TRUTH})
    assert report["accuracy"].value == pytest.approx(np.mean(SAID["a"] == TRUTH))


def test_counts_give_the_interval_of_that_many_items():
    cells = {"truth": [0, 0, 1, 1], "prediction": [0, 1, 0, 1], "n": [500, 40, 60, 400]}
    with pytest.raises(gb.InputError, match='count="n"'):
        gb.score(data=cells)
    one = gb.score(data=cells, count="n", metrics="accuracy", interval="wilson")["accuracy"]
    assert (one.low, one.high) == pytest.approx(proportion_confint(900, 1000, method="wilson"))
    with pytest.raises(gb.InputError, match="no count"):
        gb.score(data=cells | {"n": [1, 2.5, 3, 4]}, count="n")


@pytest.mark.parametrize(
    "pack",
    [
        lambda row: {"scores": [{"label": k, "prob": p} for k, p in reversed(row.items())]},
        lambda row: {"probs": row},
        lambda row: {f"p({name})": p for name, p in row.items()},
        lambda row: {"labels_out": list(row), "scores": list(row.values())},
    ],
    ids=["records", "dict", "columns", "two lists"],
)
def test_probabilities_are_found_by_their_classes(pack, tmp_path):
    rows = (
        {"truth": NAMES[kind], **pack(dict(zip(NAMES, own.tolist(), strict=True)))}
        for kind, own in zip(KIND, CHANCES, strict=True)
    )
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = gb.score(data="p.jsonl", metrics="log_loss")
    assert report["log_loss"].value == pytest.approx(metrics.log_loss(KIND, CHANCES))


def test_a_column_for_each_label(cli):
    ticks = rng.random((SIZE, 3)) < 0.4
    said = ticks ^ (rng.random(ticks.shape) < 0.2)
    ids, wanted = pl.Series("id", range(SIZE)), metrics.f1_score(ticks, said, average="macro")
    pl.DataFrame(ticks * 1, list(NAMES)).with_columns(ids).write_csv("gold.csv")
    pl.DataFrame(said * 1, list(NAMES)).with_columns(ids).reverse()[:, ::-1].write_csv("p.csv")
    shown = cli("score", "p.csv", "--gold", "gold.csv", "-m", "f1_macro", "--json").json
    assert (shown["task"], shown["estimates"][0]["value"]) == ("multilabel", pytest.approx(wanted))


@pytest.mark.parametrize("name", ["0.9", "q90", "p90", "upper"])
def test_a_quantile_is_scored_from_its_own_column(name):
    y = rng.normal(50, 5, SIZE)
    table = {"unique_id": np.arange(SIZE) // 6, "ds": np.arange(SIZE) % 6, "y": y}
    table |= {"mean": y + rng.normal(size=SIZE), name: y + 2 + rng.normal(size=SIZE)}
    named = {"quantile": "0.9=upper", "prediction": "mean"} if name == "upper" else {}
    report = gb.score(data=table, metrics="pinball@0.9", **named)
    wanted = metrics.mean_pinball_loss(y, table[name], alpha=0.9)
    assert report.estimates[0].value == pytest.approx(wanted)


def test_records_inside_json(tmp_path):
    rows = [{"truth": int(a), "prediction": int(b)} for a, b in zip(TRUTH, SAID["a"], strict=True)]
    right = pytest.approx(np.mean(SAID["a"] == TRUTH))
    (tmp_path / "one.json").write_text(json.dumps({"config": {"seed": 1}, "run": {"rows": rows}}))
    assert gb.score(data="one.json")["accuracy"].value == right
    (tmp_path / "two.json").write_text(json.dumps({"dev": rows[:20], "test": rows}))
    with pytest.raises(gb.InputError, match="records="):
        gb.score(data="two.json")
    assert gb.score(data="two.json", records="test")["accuracy"].value == right


@pytest.mark.parametrize("line", ["{id} {text}", "{text} ({id})", "{id}\t{text}"])
def test_lines_of_text_are_joined_by_their_ids(line, tmp_path):
    texts = [" ".join(rng.choice(NAMES, 5)) + " sat down" for _ in range(30)]
    lines = [line.format(id=f"utt_{at:03}", text=text) for at, text in enumerate(texts)]
    (tmp_path / "ref.txt").write_text("\n".join(lines))
    (tmp_path / "hyp.txt").write_text("\n".join(reversed(lines)).replace("down", "up"))
    report = gb.score(data="hyp.txt", gold="ref.txt", metrics="wer")
    assert report["wer"].value == pytest.approx(1 / 7)


def test_ranked_ids_parted_by_spaces():
    gold = {"query_id": ["q1", "q2"], "doc_id": ["d3", "d7"], "relevance": [1, 1]}
    run = {"query_id": ["q1", "q2"], "prediction": ["d1 d2 d3", "d7 d8 d9"]}
    assert gb.score(data=run, gold=gold, metrics="RR")["RR"].value == pytest.approx(2 / 3)


def test_sentences_are_no_classes():
    texts = [f"the {a} saw {at} of the {b} today" for at, (a, b) in enumerate([NAMES[:2]] * 60)]
    assert gb.score(texts, texts[1:] + texts[:1]).to_dict()["task"] == "text"


def test_only_a_file_of_our_own_loses_an_apostrophe(tmp_path):
    (tmp_path / "theirs.csv").write_text("truth,prediction\n'=a,=a\n'-b,'-b\n")
    assert gb.score(data="theirs.csv")["accuracy"].value == 0.5
    labels = np.array(["=a", "'=a", "b"])[KIND]
    gb.benchmark(
        {"copy": lambda X: labels[X[:, 0]]},
        np.arange(SIZE)[:, None],
        labels,
        save_predictions="ours.csv",
    )
    assert ",=a" not in (tmp_path / "ours.csv").read_text()
    assert gb.compare(data="ours.csv").to_dict()["classes"] == sorted(set(labels))


def test_one_stop_names_all_that_is_missing():
    with pytest.raises(gb.InputError, match=r"(?s)truth=.*prediction="):
        gb.score(data={"a": TRUTH, "b": SAID["a"]})
    with pytest.raises(gb.InputError, match=r'(?s)"wrong".*"worse"'):
        gb.score(data={"a": TRUTH, "b": SAID["a"]}, truth="wrong", prediction="worse")
    with pytest.raises(gb.InputError, match=r"(?s)id=.*document=|document=.*id="):
        run, gold = (
            pl.DataFrame({"u": [1], "v": [2], "score": [1]}),
            pl.DataFrame({"w": [3], "x": [4]}),
        )
        gb.score(data=run, gold=gold, task="retrieval")


@pytest.mark.parametrize(
    ("truth", "answer"),
    [("GroundTruth", "predict"), ("true_species", "Predicted Species"), ("kind", "kind_pred")],
)
def test_a_longer_name_shows_a_role_by_its_words(truth, answer):
    table = {truth: TRUTH, answer: SAID["a"], "pred_time": SAID["b"], "has_gt_file": SAID["b"]}
    assert gb.score(data=table)["accuracy"].value == pytest.approx(np.mean(SAID["a"] == TRUTH))


def test_scores_and_probabilities_under_longer_names():
    report = gb.score(data={"y_true": KIND == 0, "oof_proba": CHANCES[:, 0]})
    assert report["roc_auc"].value == metrics.roc_auc_score(KIND == 0, CHANCES[:, 0])
    table = {"truth": KIND} | {f"prob_class_{at}": CHANCES[:, at] for at in range(3)}
    assert gb.score(data=table)["log_loss"].value == pytest.approx(metrics.log_loss(KIND, CHANCES))


def test_a_label_beside_a_ground_truth_is_not_taken_for_it():
    with pytest.raises(gb.InputError, match="truth="):
        gb.score(data={"label": SAID["a"], "probability": SAID["a"] / 2, "groundtruth": TRUTH})


@pytest.mark.parametrize("upper", [1, 2])
def test_the_labels_show_which_class_a_score_is_for(upper):
    chance = (TRUTH + 2 * rng.random(SIZE)) / 3
    codes = np.array([3 - upper, upper])
    report = gb.score(codes[TRUTH], codes[(chance > 0.5) * 1], score=chance)
    assert report["roc_auc"].value == pytest.approx(metrics.roc_auc_score(TRUTH, chance))


def test_systems_side_by_side_under_any_names():
    report = gb.compare(data={"y_true": TRUTH, **SAID}, metrics="accuracy")
    assert [one.value for one in report.estimates] == [np.mean(v == TRUTH) for v in SAID.values()]
    with pytest.raises(gb.InputError, match="prediction="):
        gb.compare(data={"y_true": TRUTH, "age": range(SIZE, 0, -1), "kind": KIND, **SAID})


def test_a_list_of_graded_records_under_each_systems_name(tmp_path):
    lists = {
        name: [{"gold_answer": 7, "correct": bool(right)} for right in said == TRUTH]
        for name, said in SAID.items()
    }
    (tmp_path / "all.json").write_text(json.dumps(lists))
    report = gb.compare(data="all.json")
    assert [one.value for one in report.estimates] == [np.mean(v == TRUTH) for v in SAID.values()]


def test_paragraphs_are_not_decided_by_exact_match():
    texts = [" ".join(rng.choice(NAMES, 30)) for _ in range(30)]
    assert gb.score(texts, texts[::-1]).estimates[0].metric == "token_f1"
    assert gb.score(texts, texts[::-1], task="text").estimates[0].metric == "success_rate"


@pytest.mark.parametrize(
    "ids", [np.arange(15_000), np.char.add("u", np.arange(15_000).astype(str))]
)
def test_a_large_stacked_table_is_found_from_a_few_of_its_items(ids):
    one = pl.DataFrame({"visitor": ids, "truth": np.resize(TRUTH, len(ids))})
    each = (one.with_columns(prediction=np.resize(SAID[k], len(ids)), k=pl.lit(k)) for k in SAID)
    pl.concat(each).write_csv("all.csv")
    report = gb.compare(data="all.csv", metrics="accuracy")
    assert [e.value for e in report.estimates] == [np.mean(v == TRUTH) for v in SAID.values()]


@pytest.mark.parametrize("answer", ["xgb", "disease"])
def test_features_that_both_tables_carry_are_no_labels(answer):
    features = {"id": range(SIZE), "is_male": KIND % 2, "smoker": KIND // 2}
    given = {"gold": features | {"disease": TRUTH}, "data": features | {answer: SAID["a"]}}
    with pytest.raises(gb.InputError, match="truth="):
        gb.score(**given)
    report = gb.score(**given, truth="disease", prediction=answer)
    assert report["accuracy"].value == np.mean(SAID["a"] == TRUTH)


@pytest.mark.parametrize("answer", ["prediction", "y_pred", "probability"])
def test_a_truth_called_passed_is_no_grade(answer):
    with pytest.raises(gb.InputError, match="truth="):
        gb.score(data={"passed": TRUTH, answer: SAID["a"]})


def test_numbers_that_each_table_gave_its_own_rows_are_no_ids():
    y = rng.normal(size=SIZE)
    said, places = y + rng.normal(size=SIZE), rng.permutation(SIZE)
    right = pytest.approx(np.abs(y - said).mean())
    ranks = [own.argsort().argsort() for own in (y, said)]
    report = gb.score(gold={"truth": y, "rank": ranks[0]}, data={"pred": said, "rank": ranks[1]})
    assert report["mae"].value == right
    given = {"gold": {"index": places, "truth": y}, "data": {"index": range(SIZE), "pred": said}}
    with pytest.raises(gb.InputError, match=r'id="index".*id=False'):
        gb.score(**given)
    assert gb.score(**given, id=False)["mae"].value == right


@pytest.mark.parametrize("misread", ["AB11", "XY99"])
def test_words_that_look_like_ids_may_be_answers(misread, tmp_path):
    plates = [f"AB{at} CAE" for at in range(10, 40)]
    (tmp_path / "ref.txt").write_text("\n".join(plates))
    (tmp_path / "hyp.txt").write_text("\n".join([f"{misread} CAE", *plates[1:]]))
    report = gb.score(data="hyp.txt", gold="ref.txt", metrics="exact_match")
    assert report["exact_match"].value == pytest.approx(29 / 30)


@pytest.mark.parametrize("column", ["model", "flavour"])
def test_stacked_systems_with_no_ids_are_not_pooled(column):
    with pytest.raises(gb.InputError, match=f'by="{column}"'):
        gb.score(data=long(column)[: -1 if column == "model" else None])
    report = gb.compare(data=long(column), metrics="accuracy")
    assert [e.value for e in report.estimates] == [np.mean(v == TRUTH) for v in SAID.values()]


def test_a_gate_misses_a_system_that_has_left_the_table():
    table = long(id=range(SIZE))
    gb.score(data=table, record="main")
    with pytest.raises(gb.GateFailed, match=r"no\s+successor"):
        gb.gate(data=table.filter(model="b"), against="main")


def test_a_feature_with_a_word_of_a_role_does_not_take_it():
    y = rng.normal(size=SIZE)
    table = {"gold_price": y * 9, "output": y * 3, "close": y, "predicted_close": y + 1}
    assert gb.score(data=table)["mae"].value == pytest.approx(1)
    for names in (("true_depth", "pred"), ("depth", "predicted_depth")):
        with pytest.raises(gb.InputError, match="truth="):
            gb.score(data={"x": y * 2, "y": y * 3, **dict(zip(names, (y, y + 1), strict=True))})
    with pytest.raises(gb.InputError, match="truth="):
        gb.score(data={"gold_member": KIND % 2, "churn": TRUTH, "prediction": SAID["a"]})


def test_a_code_in_single_precision():
    y = np.float32([-999.9, *rng.normal(size=SIZE)])
    assert gb.score(y, y + 1, na=-999.9, missing="drop").to_dict()["rows"] == SIZE


@pytest.mark.parametrize("name", ["count(1)", "f0_", "0", "COUNT(*)"])
def test_counts_as_databases_name_them(name, cli):
    cells = {"truth": [0, 0, 1, 1], "prediction": [0, 1, 0, 1], name: [50, 4, 6, 40]}
    pl.DataFrame(cells | {"pct": [50, 4, 6, 40]}).write_csv("cells.csv")
    assert f"--count {shlex.quote(name)}" in cli("score", "cells.csv").err


def test_counts_of_several_systems_are_scored_apart():
    cells = {"truth": [0, 0, 1, 1] * 2, "prediction": [0, 1] * 4, "n": [5, 1, 1, 3, 4, 2, 2, 2]}
    cells["model"] = [*"aaaabbbb"]
    with pytest.raises(gb.InputError, match='by="model"'):
        gb.score(data=cells, count="n")
    report = gb.score(data=cells, count="n", by="model", metrics="accuracy")
    assert [one.value for one in report.estimates if one.slice] == [0.8, 0.6]


def test_a_size_beside_measurements_is_no_count():
    truth = np.random.default_rng(0).normal(size=200).round(2)
    table = {"truth": truth, "prediction": truth.round(2) + 0.5, "size": np.arange(200) % 4 + 1}
    table["prediction"] += np.arange(200) // 2 / 1000
    assert gb.score(data=table).to_dict()["rows"] == 200
