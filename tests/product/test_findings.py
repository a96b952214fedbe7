"""Small inputs that raise each finding, through the public API."""

import warnings
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet
from sklearn.datasets import _openml
from sklearn.dummy import DummyClassifier, DummyRegressor

import goldbench as gb
from goldbench.studies.raters import dawid_skene
from tests.experiment.conftest import listen  # noqa: F401
from tests.experiment.test_chat import completion
from tests.experiment.test_standard_data import ARFF, stand_in
from tests.tasks.graded.harnesses import inspect, lm_eval

ROWS = np.arange(40)
Y = ROWS % 2
X = np.random.default_rng(0).normal(size=(40, 2))
P = 0.2 + 0.4 * Y + ROWS / 200
PETS = ["cat", "dog"] * 20
DAYS = [date(2024, 1, 1) + timedelta(day) for day in range(120)]
PASSES = [1, 0, 1, 1]
BOX = {"image": "a", "label": "cat", "xmin": 0, "ymin": 0}
SERIES = {"unique_id": "a", "ds": [4, 5, 6], "y": [1.0, 2.0, 4.0], "M": [1.5, 2.5, 3.0]}
VOTES = {"ann": PETS, "bo": PETS, "cy": PETS}


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def file(name, text):
    Path(name).write_text(text)
    return name


def csv(name="data.csv", **columns):
    pl.DataFrame(columns).write_csv(name)
    return name


def wrong_on(rows, truth=Y):
    return np.where(np.isin(np.arange(len(truth)), rows), 1 - truth, truth)


def score(*arguments, **keywords):
    return gb.score(*arguments, intervals=False, **keywords)


def bench(*data, system=None, **keywords):
    usual = {"folds": 2, "jobs": 1, "intervals": False, "metrics": "accuracy"}
    return gb.benchmark({"one": system or DummyClassifier()}, *data or (X, Y), **usual | keywords)


class Boosted(DummyClassifier):
    def fit(self, train, truth):
        if not set(truth) <= {0, 1}:
            raise ValueError("Invalid classes inferred from unique values of `y`.")
        return super().fit(train, truth)


def zeros(test):
    return [0] * len(test)


def warns(train, truth, test):
    warnings.warn("no convergence", stacklevel=1)
    return zeros(test)


def fails_on_one_feature(train, truth, test):
    return (test[:, 1] > 0).astype(int)


def stacked_folds():
    rows = pl.DataFrame({"id": ROWS, "truth": Y, "prediction": wrong_on([0]), "fold": ROWS // 20})
    return rows.join(pl.DataFrame({"learner": ["tree", "forest"]}), how="cross")


def retrieving(queries):
    gold = file("a.qrels", "q1 0 d1 1\nq2 0 d2 1\nq3 0 d1 1\n")
    run = file("a.run", "q1 Q0 d1 1 0.9 mine\nq2 Q0 d1 1 0.9 mine\nq3 Q0 d1 1 0.9 mine\n")
    asked = csv(id=queries, text=["why", "how"])
    return gb.benchmark({"one": {"predictions": run}}, asked, gold=gold, task="retrieval", jobs=1)


def two_sheets():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("results")
    for row in [("truth", "prediction"), (0, 0), (1, 1), (1, 0)]:
        sheet.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


def trend(**changed):
    for keywords in ({}, changed):
        gb.score(Y, wrong_on([0]), metrics="accuracy", record="main", **keywords)
    return gb.trend("main")


def missed_floor():
    with pytest.raises(gb.GateFailed) as failure:
        gb.gate(Y, wrong_on([0]), require="accuracy>=1")
    return failure.value.report


def against_the_best_of_three():
    systems = {name: wrong_on([at, at + 5]) for at, name in enumerate("abc")}
    past = gb.compare(Y, systems, metrics="accuracy")
    return gb.gate(Y, systems["a"], against=past, system="a")


def with_raters(votes=VOTES, **keywords):
    raters = pl.DataFrame({"id": range(len(votes["ann"]))} | votes)
    given = {"truth": PETS, "prediction": PETS, "id": ROWS, "metrics": "accuracy"} | keywords
    return score(raters=raters, **given)


def monitor(truth=Y, time=None, by=None):
    time = [DAYS[row // 10] for row in ROWS] if time is None else time
    given = {"truth": truth, "prediction": wrong_on(ROWS[::7]), "time": time}
    past = score(Y, wrong_on(ROWS[::7]), by=by and by[:1] * 40)
    return gb.monitor(period="day", metrics="accuracy", against=past, by=by, **given)


def boxes(size, copies=1):
    box = BOX | {"xmax": size, "ymax": size}
    found = pl.DataFrame([box | {"score": 0.9}] * copies)
    return score(data=found, gold=pl.DataFrame([box]))


def forecast(history, **keywords):
    past = {"unique_id": "a", "ds": [1, 2, 3], "y": history}
    return score(data=pl.DataFrame(SERIES), train_data=pl.DataFrame(past), **keywords)


def judged(labelled, grades):
    human = [int(grade) if row in labelled else None for row, grade in enumerate(grades)]
    rows = pl.DataFrame({"judge": wrong_on([1, 2], grades), "person": human})
    return gb.score(data=rows, outcome="judge", human="person")


def suite(**tasks):
    for task, grades in tasks.items():
        lm_eval("logs", task, grades)
    return score(data="logs")


def two_logs(grades=None, docs=None, **keywords):
    old = lm_eval("old", "quiz", {"acc": PASSES})
    new = lm_eval("new", "quiz", {"acc": PASSES} | (grades or {}), docs=docs)
    return gb.compare(data=[old, new], intervals=False, **keywords)


def two_models():
    lm_eval("logs", "quiz", {"acc": PASSES}, model_name="small", results={})
    lm_eval("logs", "exam", {"acc": PASSES}, "2026-02-04T09-15-00.1", model_name="big", results={})
    return score(data="logs")


def spans(copies):
    return pl.DataFrame([{"document": "a", "start": 0, "end": 3, "label": "PER"}] * copies)


# For each code: a call that raises it, and perhaps the evidence that it must give.
CASES = {
    # Reading
    "columns-unfilled": [lambda: score(data=file("a.csv", "truth,prediction,note\n0,0\n1,1\n"))],
    "sheet-chosen": [lambda: score(data=two_sheets())],
    "instance-weights": [
        lambda: score(
            data=file(
                "a.arff",
                "@relation r\n@attribute truth {a,b}\n@attribute prediction {a,b}\n"
                "@data\na,a,{2}\nb,a,{3}\n",
            )
        )
    ],
    "comment-lines": [
        lambda: score(
            data=file("a.run", "# by hand\nq1 Q0 d1 1 0.9 mine\n"),
            gold=file("a.qrels", "q1 0 d1 1\n"),
        )
    ],
    "paired-by-position": [
        lambda: score(data=csv(prediction=Y), gold=csv("gold.csv", id=ROWS, truth=Y))
    ],
    "truth-differs": [
        lambda: score(
            data=csv(id=ROWS, truth=wrong_on([3]), prediction=Y),
            gold=csv("gold.csv", id=ROWS, truth=Y),
        )
    ],
    "guess-dropped": [
        lambda: score(data=csv(truth=Y, prediction=Y, sample_weight=["light", "heavy"] * 20))
    ],
    "folds-pooled": [lambda: score(data=stacked_folds(), system_column="learner")],
    "missing-samples": [
        lambda: score(outcome=[1, 0, None, 1], id=list("aabb"), sample=[1, 2] * 2, missing="drop"),
        {"samples": 1},
    ],
    # Classification
    "labels-disjoint": [lambda: score(PETS, ["ox"] * 40)],
    "one-against-rest": [lambda: score(ROWS % 3, score=P, positive=1)],
    "prevalence-restated": [lambda: score(Y, wrong_on([0]), prevalence=0.1)],
    "threshold-cross-fitted": [lambda: score(Y, score=P, best_threshold="f1")],
    "best-constant-cost": [
        lambda: score(Y, Y, cost={"fp": 1, "fn": 5}),
        {"prediction": "1", "expected_cost": 0.5},
    ],
    "probabilities-do-not-sum": [
        lambda: score(list("abc"), probabilities=np.eye(3) / 2, classes=list("abc"))
    ],
    "group-left-out": [
        lambda: score([0, 1, 0, 1, 0, 0], [0, 1, 1, 0, 0, 1], protected=list("aabbcc")),
        {"groups": ["protected = c"]},
    ],
    # Other tasks
    "boxes-relative": [lambda: boxes(0.5)],
    "boxes-beyond-limit": [lambda: boxes(50, copies=103), {"boxes": 3}],
    "time-from-order": [
        lambda: score(data=pl.DataFrame(SERIES).drop("ds"), prediction="M", task="forecast")
    ],
    "season-assumed": [lambda: forecast([1.0, 3.0, 2.0])],
    "no-baseline": [lambda: forecast([1.0, 3.0, 2.0], season=7)],
    "several-answers": [
        lambda: score([["a cat", "cat"], ["a dog", "dog"]], ["cat", "ox"], task="text"),
        {"rows": 2},
    ],
    "span-repeated": [lambda: score(data=spans(2), gold=spans(1))],
    "one-sentence": [lambda: score(["B-PER", "I-PER", "O"], ["B-PER", "O", "O"], task="spans")],
    "labels-ignored": [
        lambda: score([["N", "X", "X"]], [["N", "V", "N"]], task="tagging", ignore="X"),
        {"X": 2},
    ],
    "items-empty": [
        lambda: score([["N", "V"], ["X"]], [["N", "V"], ["N"]], task="tagging", ignore="X")
    ],
    # Grades, and the logs of harnesses
    "direction-unknown": [
        lambda: score(data=csv(toxicity=P), outcome="toxicity"),
        {"outcome": "toxicity"},
    ],
    "outcome-not-compared": [lambda: two_logs({"acc_norm": PASSES})],
    "labels-in-one-stretch": [lambda: judged(range(20), Y)],
    "labels-not-random": [lambda: judged([0, 2, *range(1, 40, 2)], Y)],
    "paired-by-content": [lambda: two_logs(docs=[3, 2, 1, 0])],
    "items-differ": [lambda: two_logs(docs=[0, 1, 2, 9], id="doc_id")],
    "main-metric": [
        lambda: suite(quiz={"acc": PASSES}, exam={"exact_match": PASSES}),
        {"metrics": {"quiz": "acc", "exam": "exact_match"}},
    ],
    "tasks-left-out": [lambda: suite(quiz={"acc": PASSES}, prose={"bleu": [["a", "b"]] * 4})],
    "harness-differs": [
        lambda: score(
            data=lm_eval("logs", "quiz", {"acc": PASSES}, results={"quiz": {"acc,none": 0.5}})
        )
    ],
    "models-mixed": [two_models],
    "log-in-doubt": [lambda: score(data=inspect("quiz.json", "CICC", status="cancelled"))],
    # Benchmarks and audits
    "baseline-from-test-rows": [lambda: bench(system=zeros, folds=None)],
    "class-too-rare": [lambda: bench(X, np.where(ROWS, Y, 2)), {"rows": {"2": 1}}],
    "group-guessed": [
        lambda: bench(csv(x=X[:, 0], group=ROWS // 4, label=Y), "label"),
        {"column": "group"},
    ],
    "weight-as-feature": [lambda: bench(csv(weight=X[:, 0], label=Y), "label")],
    "time-inferred": [
        lambda: bench(
            pl.DataFrame({"date": DAYS, "x": np.resize(X, 120)}),
            np.arange(120) ** 1.5,
            system=DummyRegressor(),
            metrics="mae",
        )
    ],
    "leakage-unchecked": [lambda: bench([[X[: row + 1], "text"] for row in ROWS], Y)],
    "reference-unmatched": [lambda: bench(references={"paper": {"f1": 0.9}})],
    "system-warned": [lambda: bench(system=warns), {"system": "one"}],
    "not-recorded": [
        lambda: gb.benchmark(
            {"one": fails_on_one_feature, "two": DummyClassifier()}, X[:, :1], Y, record="main"
        )
    ],
    "not-ranked": [
        lambda: bench({"wide": (X, Y), "narrow": (X[:, :1], Y)}, system=fails_on_one_feature),
        {"systems": ["one"]},
    ],
    "system-adapted": [lambda: bench(X, PETS, system=Boosted()), {"system": "one"}],
    "gold-not-asked": [lambda: retrieving(["q1", "q2"])],
    "ids-not-in-gold": [lambda: retrieving(["x1", "x2"])],
    "gold-column-hidden": [
        lambda: bench(
            pl.DataFrame({"x": X[:, 0], "died": Y}),
            P,
            event=pl.Series("died", Y),
            system=zeros,
            folds=None,
            metrics=None,
        )
    ],
    "ranked-within-folds": [
        lambda: bench(
            X,
            np.r_[ROWS[:20] < 3, ROWS[:20] < 17],
            folds=None,
            fold_column=ROWS // 20,
            metrics="roc_auc",
        ),
        {"metrics": ["roc_auc"]},
    ],
    "predictions-unused": [lambda: gb.audit(csv(x=P, truth=PETS, prediction=PETS), task="text")],
    "test-overstates-significance": [
        lambda: gb.rank(csv(fold=range(5), a=P[:5], b=P[5:10]), test="paired_t")
    ],
    "repeats-taken-as-independent": [lambda: gb.rank(csv(repeat=range(5), a=P[:5], b=P[5:10]))],
    # The gate and the history
    "loss-not-ruled-out": [
        lambda: gb.gate(Y, wrong_on(range(8, 24)), against=wrong_on(range(8)), metrics="accuracy")
    ],
    "slices-not-tested": [
        lambda: gb.gate(Y, Y, against=Y, metrics="accuracy", by=["rare"] + ["usual"] * 39),
        {"slices": 1},
    ],
    "other-metric-worse": [
        lambda: gb.gate(Y, score=0.45 + 0.1 * Y, metrics="accuracy", against=gb.score(Y, score=P))
    ],
    "requirement-missed": [missed_floor, {"requirements": ["accuracy >= 1"]}],
    "past-was-picked": [against_the_best_of_three, {"systems": 3}],
    "settings-changed": [lambda: trend(prevalence=0.1)],
    "levels-differ": [lambda: trend(level=0.9), {"levels": [0.9, 0.95]}],
    # Monitoring
    "periods-in-utc": [lambda: monitor(time=1_700_000_000 + 86_400 * (ROWS // 10))],
    "periods-unlabelled": [lambda: monitor([*Y[:30].tolist(), *[None] * 10])],
    "slices-not-watched": [lambda: monitor(by=["old"] * 30 + ["new"] * 10)],
    # People
    "position-unknown": [
        lambda: gb.rank(csv(model_a="x", model_b="y", winner=["x"] * 18 + ["y"] * 2))
    ],
    "winner-ambiguous": [
        lambda: gb.rank(csv(model_a=list("abab"), model_b=list("baba"), winner=list("aaab")))
    ],
    "consensus-written": [lambda: gb.raters(VOTES, consensus="gold.csv")],
    "items-rated-once": [
        lambda: gb.raters({"ann": PETS, "bo": [None] * 3 + PETS[3:]}),
        {"items": 3},
    ],
    "consensus-few-raters": [
        lambda: gb.raters({"ann": Y, "bo": wrong_on([0])}, method="dawid-skene")
    ],
    "agreement-low": [lambda: gb.raters({"ann": Y, "bo": ROWS // 20})],
    "scale-assumed": [lambda: gb.raters({"ann": ROWS % 4, "bo": ROWS % 4}), {"ordinal_alpha": 1}],
    "gold-from-raters": [lambda: with_raters(truth=None)],
    "humans-not-sliced": [lambda: with_raters(by=ROWS // 20)],
    "ratings-unknown": [lambda: with_raters(VOTES | {"cy": ["ox", *PETS[1:]]}), {"labels": ["ox"]}],
    "raters-unscored": [lambda: with_raters(dict.fromkeys(VOTES, PETS + PETS[:2])), {"items": 2}],
    "raters-tied": [lambda: with_raters(VOTES | {"cy": ["dog", *PETS[1:]]}), {"ratings": 2}],
    "raters-no-labels": [
        lambda: with_raters(prediction=None, score=10 * P, positive="dog", metrics="roc_auc")
    ],
}


@pytest.mark.parametrize("code", CASES)
def test_a_finding_is_raised(code):
    call, *evidence = CASES[code]
    found = {one.code: one for one in call().findings}
    assert code in list(found)
    for wanted in evidence:
        assert {key: found[code].evidence[key] for key in wanted} == wanted


@pytest.mark.parametrize("call", [lambda: score(Y, wrong_on([0])), bench, with_raters, monitor])
def test_plain_inputs_raise_none_of_them(call):
    assert not {one.code for one in call().findings} & set(CASES)


def messages(report, code):
    return [one.message for one in report.findings if one.code == code]


def test_a_column_that_cannot_be_read_is_named():
    wide = pa.array([Decimal("1.5")] * 40, pa.decimal256(50, 2))
    parquet.write_table(pa.table({"truth": Y, "prediction": Y, "wide": wide}), "a.parquet")
    [message] = messages(score(data="a.parquet"), "column-unread")
    assert '"wide"' in message


def test_a_consensus_that_ran_out_of_rounds_is_unsettled(monkeypatch):
    votes = {"ann": Y, "bo": wrong_on([0, 1, 2]), "cy": wrong_on([2, 3, 4])}
    assert not messages(gb.raters(votes, method="dawid-skene"), "consensus-unsettled")
    monkeypatch.setattr(dawid_skene, "MOST_ROUNDS", 1)
    assert messages(gb.raters(votes, method="dawid-skene"), "consensus-unsettled")


@pytest.mark.parametrize(
    ("code", "described", "said"),
    [
        ("several-targets", {"targets": ("grade", "class")}, '"grade", "class"'),
        ("data-set-flagged", {"warning": "Some rows repeat."}, "Some rows repeat."),
    ],
)
def test_what_openml_says_of_a_data_set_is_passed_on(monkeypatch, tmp_path, code, described, said):
    arff = ARFF + b"".join(b"%d,1,%s\n" % (n, b"good" if n % 2 else b"bad") for n in range(20))
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    monkeypatch.setattr(_openml, "urlopen", stand_in(arff, **described))
    [message] = messages(bench("openml:7", "class"), code)
    assert said in message


@pytest.fixture
def chat(listen):  # noqa: F811
    """Asks two questions of a model on loopback, which always gives the one answer."""

    def chat(keys="", answer="4"):
        url = listen(lambda request, body: completion(answer))
        csv(question=["2 + 2", "2 + 3"], answer=["4", "5"])
        data = '[data]\nsource = "data.csv"\ntask = "text"\ntruth = "answer"\n'
        model = f'[systems.m]\nchat = "{url}/v1"\nmodel = "m"\nprompt = "{{question}}"\n'
        return gb.run(file("bench.toml", data + model + keys), jobs=1, intervals=False)

    return chat


def test_answers_that_cannot_be_saved_are_scored_with_a_warning(chat):
    file(".goldbench", "a file in the place of the folder")
    report = chat()
    assert messages(report, "answers-not-kept")
    assert report["success_rate"].value == 0.5


@pytest.mark.parametrize(
    ("samples", "temperature", "alike"), [(2, 0, True), (2, 0.5, False), (1, 0, False)]
)
def test_several_samples_at_temperature_zero_are_alike(chat, samples, temperature, alike):
    report = chat(f"samples = {samples}\nparams = {{ temperature = {temperature} }}")
    assert bool(messages(report, "samples-alike")) == alike


def test_answers_that_repeat_a_secret_are_counted(chat, monkeypatch):
    monkeypatch.setenv("MY_KEY", key := "sk-not-to-be-seen")
    report = chat('headers = { Authorization = "Bearer ${MY_KEY}" }', answer=f"It is {key}")
    [found] = [one for one in report.findings if one.code == "secret-in-answer"]
    assert found.evidence == {"system": "m", "answers": 2}
    assert key not in str(report.to_dict())
