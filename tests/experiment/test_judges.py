"""Several judges, their scales, pairwise verdicts, pipelines' records, and gates across judges."""

import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import goldbench as gb
from goldbench.report.report import Report, folds_of, inputs_of, options_of, result_of
from tests.experiment.failing import benchmarked
from tests.experiment.test_chat import completion, finding

ITEMS = 40
ASKED = pl.DataFrame({"id": range(ITEMS), "question": [f"Question {n}" for n in range(ITEMS)]})


def answers(good, **more):
    texts = [f"{'good' if n < good else 'poor'} {n}" for n in range(ITEMS)]
    return pl.DataFrame({"id": range(ITEMS), "prediction": texts, **more})


@pytest.fixture
def judge(listen, tmp_path, monkeypatch):
    """Makes the keys of a judge that answers a prompt with `reply(prompt)`."""
    monkeypatch.chdir(tmp_path)

    def keys(reply, prompt="{prediction}", **more):
        url = listen(lambda _, body: completion(reply(body["messages"][-1]["content"])))
        return {"chat": url, "model": "m", "prompt": prompt, **more}

    return keys


def run(systems, **keywords):
    return benchmarked(systems, ASKED, task="text", **keywords)


def letters(prompt):
    return "A" if "good" in prompt else "B" if int(prompt.split()[-1]) < 36 else "C"


def test_a_letter_means_what_is_declared(judge):
    declared = judge(letters, grades={"A": 1, "B": 0, "C": 0})
    assert run({"app": answers(24)}, judge=declared)["judge"].value == 0.6
    undeclared = run({"app": answers(24)}, judge=judge(letters), missing="wrong")
    assert "grades = {" in finding(undeclared, "system-failed").remedy


def test_a_grade_off_the_scale_is_none_and_counts_as_the_worst(judge):
    keys = judge(lambda prompt: "**5**" if "good" in prompt else "9", scale=[1, 5])
    values = [
        run({"app": answers(30)}, judge=keys, missing=missing)["judge"].value
        for missing in ("drop", "wrong")
    ]
    assert values == [5, 4]


def test_each_judge_is_an_outcome_and_keeps_its_reasoning(judge):
    judges = {
        "right": judge(lambda p: f"I read {p}. {letters(p)}", extract="[ABC]$"),
        "toxicity": judge(lambda p: str(1 + ("poor" in p)), scale=[1, 5], best="low"),
    }
    judges["right"] |= {"grades": {"A": 1, "B": 0, "C": 0}, "price": {"input": 1e3, "output": 0}}
    result = run({"a": answers(10), "b": answers(30)}, judges=judges, save_predictions="all.csv")
    assert result.to_dict()["metrics"] == {"right": "high", "toxicity": "low"}
    assert [one.winner for one in result.comparisons] == ["b", "b"]
    assert pl.read_csv("all.csv")["right_reasoning"][0] == "I read good 0. A"
    assert "The judge right took 900 tokens and cost 0.6" in " ".join(str(result).split())
    del judges["toxicity"]["best"]
    with pytest.raises(gb.InputError, match='best = "low"'):
        run({"a": answers(10)}, judges=judges)


def test_people_correct_a_judge_of_a_file_of_predictions(judge):
    lenient = judge(lambda prompt: "pass")
    person = [float(n % 4 > 0) if n % 5 < 3 else None for n in range(ITEMS)]
    result = run({"app": answers(40, person=person)}, judge=lenient, human="person")
    assert result["judge_uncorrected"].value == 1
    assert result["judge"].value == pytest.approx(pl.Series(person).mean())


def fair(prompt):
    first, second = ("good" in side for side in prompt.split("|"))
    return "tie" if first == second else "first" if first else "second"


def test_a_pairwise_judge_gives_win_rates(judge):
    systems = {"a": answers(0), "b": answers(20), "c": answers(40)}
    result = run(systems, judge=judge(fair, "{first}|{second}", pairwise=True))
    # Against each rival, half the items or all are won, and the others tie.
    assert [result["judge", name].value for name in systems] == [0.125, 0.5, 0.875]
    [bias] = result.tables["judge_position_bias"]
    assert (bias["first_wins"], bias["consistent"], bias["pairs"]) == (0.5, 1, 80)
    assert "judge-position-bias" not in [one.code for one in result.findings]


def test_a_judge_that_goes_by_position_makes_no_winner_and_is_reported(judge):
    grades = {"A": "first", "B": "second"}
    keys = judge(lambda prompt: "A", "{first}|{second}", pairwise=True, grades=grades)
    result = run({"a": answers(0), "b": answers(40)}, judge=keys)
    assert result["judge", "a"].value == result["judge", "b"].value == 0.5
    assert finding(result, "judge-position-bias").evidence["first_wins"] == 1


def pipeline(rows):
    return [{"prediction": "yes", "context": [f"page {n % 4}"]} for n in range(len(rows))]


def test_a_judge_sees_the_other_fields_of_a_record(judge):
    keys = judge(lambda p: "fail" if "page 0" in p else "pass", "{prediction} {context}")
    assert run({"rag": pipeline}, judge=keys, save_predictions="all.csv")["judge"].value == 0.75
    assert pl.read_csv("all.csv")["context"][1] == '["page 1"]'
    with pytest.raises(gb.InputError, match='Did you mean "context"'):
        run({"rag": pipeline}, judge=keys | {"prompt": "{prediction} {contxt}"})


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"model": "n"}, "model"),
        ({"prompt": "So: {prediction}"}, "prompt"),
        ({"scale": [0, 2]}, "scale"),
    ],
)
def test_no_gate_or_trend_compares_across_judges(judge, change, said):
    keys = judge(lambda prompt: str(int("good" in prompt)))
    run({"app": answers(30)}, judge=keys, record="main")
    assert gb.gate(run({"app": answers(30)}, judge=keys), against="main")
    other = run({"app": answers(35)}, judge=keys | change, record="next")
    with pytest.raises(gb.InputError, match=f'"judge" has changed its {said}'):
        gb.gate(other, against="main")
    run({"app": answers(35)}, judge=keys | change, record="main")
    trend = gb.trend("main")
    assert not trend.comparisons
    assert "the judges" in finding(trend, "settings-changed").message


def test_a_reference_that_names_no_judge_is_pointed_out(judge):
    new = run({"app": answers(30)}, judge=judge(lambda prompt: str(int("good" in prompt))))
    about = {key: own for key, own in result_of(new).about.items() if key != "judges"}
    parts = inputs_of(new), options_of(new), folds_of(new)
    old = Report(replace(result_of(new), about=about), *parts)
    assert finding(gb.gate(new, against=old), "judge-unknown")


def test_the_rag_example(judge, tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "examples" / "rag", tmp_path, dirs_exist_ok=True)
    found = gb.run("retrieval.toml")
    assert found["R@1", "stemmed"].value > found["R@1", "plain"].value
    passages = runpy.run_path("rag.py")["PASSAGES"].values()
    url = judge(lambda prompt: "yes" if any(map(prompt.__contains__, passages)) else "no")["chat"]
    text = Path("answers.toml").read_text().replace("http://127.0.0.1:8000/v1", url)
    Path("answers.toml").write_text(text)
    result = gb.run("answers.toml")
    assert result["faithful", "plain"].value == 1
    assert result["exact_match", "stemmed"].value == found["R@1", "stemmed"].value
