"""A result no better than chance names what would rescue it."""

import numpy as np
import polars as pl
import pytest

import goldbench as gb
from tests.laws.tables import NAMES, TABLES

rng = np.random.default_rng(0)
KIND = rng.integers(3, size=400)
SAID = np.where(rng.random(400) < 0.1, 0, KIND)
PRICE = rng.lognormal(5, 0.5, 400)
GUESS = PRICE * rng.lognormal(0, 0.1, 400)
CHANCE = {"chance-level", "classes-swapped", "scale-differs", "gold-in-doubt"}


def found(report):
    return {one.code: one for one in report.findings if one.code in CHANCE}


@pytest.mark.parametrize("tables", TABLES, ids=lambda tables: tables.task)
def test_a_system_with_skill_is_left_alone(tables):
    named = {tables.id: "id", **tables.keywords}
    assert not found(
        gb.score(data=tables.answers("new"), gold=tables.gold, task=tables.task, **named)
    )


@pytest.mark.parametrize("task", ["classification", "tagging", "spans", "detection", "multilabel"])
def test_renamed_classes_are_named_in_every_task(task):
    (tables,) = (one for one in TABLES if one.task == task)
    answers = tables.gold.rename({"truth": "prediction"}, strict=False)
    name = "label" if task == "detection" else "prediction"
    others = {"ant": "bee", "bee": "cat", "cat": "ant", "B-PER": "B-LOC", "B-LOC": "B-PER"}
    if task == "multilabel":
        gold = pl.DataFrame({"truth": [[name] for name in NAMES[KIND].tolist()]})
        answers = gold.rename({"truth": "prediction"})
    else:
        gold = tables.gold
    if answers[name].dtype.is_nested():
        renamed = pl.col(name).list.eval(pl.element().replace(others))
    else:
        renamed = pl.col(name).replace(others)
    report = gb.score(data=answers.with_columns(renamed), gold=gold, task=task)
    assert found(report).keys() == {"classes-swapped"}


@pytest.mark.parametrize(
    ("answers", "words"), [(np.log(GUESS), "logarithms"), (GUESS / 1000, "× prediction")]
)
def test_another_scale(answers, words):
    assert words in found(gb.score(PRICE, answers))["scale-differs"].message


def test_another_column_is_the_gold_and_the_remedy_gives_its_value():
    table = {"label": rng.permutation(KIND), "species": KIND, "prediction": SAID}
    assert "species" in found(gb.score(data=table))["gold-in-doubt"].remedy
    assert gb.score(data=table, truth="species")["accuracy"].value == np.mean(KIND == SAID)


def test_rows_out_of_order_have_no_rescue():
    assert found(gb.score(KIND, rng.permutation(SAID))).keys() == {"chance-level"}


@pytest.mark.parametrize("keywords", [{}, {"positive": "cat"}, {"stream": True}], ids=str)
def test_labels_with_nothing_in_common_stop_the_run(keywords, tmp_path):
    table = pl.DataFrame({"truth": np.array(["cat", "dog"])[KIND % 2], "prediction": KIND % 2})
    table.write_csv(path := tmp_path / "p.csv")
    with pytest.raises(gb.InputError, match="no label in common"):
        gb.score(data=path, **keywords)


def test_a_bound_around_the_answers_is_no_gold():
    answers = PRICE[::-1]
    for truth, beside in (("label", "upper_bound"), ("actual", "smoothed")):
        table = {truth: PRICE, "prediction": answers, beside: answers + 1}
        assert "gold-in-doubt" not in found(gb.score(data=table))


def test_noisy_predictions_are_not_on_another_scale():
    rng = np.random.default_rng(0)
    for _ in range(20):
        truth = rng.normal(100, 1, 100)
        assert not gb.score(truth, truth + 1.1 * rng.normal(size=100)).findings
