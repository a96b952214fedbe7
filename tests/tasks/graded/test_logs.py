"""Harnesses' logs as they lie on disk."""

import json
import zipfile
from pathlib import Path

import pytest

import goldbench as gb
from goldbench.core.origins import Origin
from goldbench.tasks.graded.logs.files import runs_at
from goldbench.tasks.graded.logs.texts import table_with_texts
from tests.tasks.graded import harnesses as write

HALF, MOST = [1, 0] * 20, [1, 1, 1, 0] * 10


def values(report, **where):
    return {
        (one.system, one.metric): one.value
        for one in report.estimates
        if one.slice == (where or None)
    }


def finding(report, code):
    (found,) = (one for one in report.findings if one.code == code)
    return found


def test_the_reference_logs(reference):
    folder = reference / "harness_logs"
    expected = json.loads((folder / "expected.json").read_text())
    for name, ((_, own),) in ((k, v.items()) for k, v in expected.items() if k != "about"):
        if "with_llm_scoring" in name:
            with pytest.raises(gb.InputError, match="holds no samples"):
                gb.score(data=folder / name)
            continue
        metric = "accuracy" if "accuracy" in own else "exact_match"
        assert gb.score(data=folder / name)[metric].value == pytest.approx(own[metric]), name
    suite = gb.score(data=folder / "lm_eval_suite")
    assert suite["exact_match"].value == pytest.approx(2 / 3)
    assert "counted 100 items, and the log has 3" in suite["exact_match"].note
    assert len(finding(suite, "older-runs-ignored").evidence["ignored"]) == 3


def test_a_suite_whose_tasks_have_other_metrics(cli):
    for folder, own in (("runs/v3.1", HALF), ("runs/v3.2", MOST)):
        write.lm_eval(f"{folder}/model", "arc", {"acc": own * 3, "acc_norm": HALF * 3})
        write.lm_eval(f"{folder}/model", "sums", {"em": HALF}, filters=("strict", "loose"))
    report = gb.compare(data=["runs/v3.1", "runs/v3.2"], by="doc.level")
    assert {m: v for (system, m), v in values(report).items() if system == "v3.2"} == pytest.approx(
        {
            "main_metric": (90 + 20) / 160,
            "main_metric_by_task": (0.75 + 0.5) / 2,
            "acc": 0.75,
            "acc_norm": 0.5,
            "em,strict": 0.5,
            "em,loose": 21 / 40,
        }
    )
    assert values(report, task="arc")["v3.1", "acc"] == 0.5
    (arc,) = (c for c in report.comparisons if c.slice == {"task": "arc"} and c.metric == "acc")
    assert arc.p_adjusted > arc.p_value and arc.winner == "v3.2"
    assert cli("score", "runs/v3.2", "--record", "main").status == 0
    assert cli("gate", "runs/v3.2", "--against", "main").status == 0
    assert cli("gate", "runs/v3.1", "--against", "main", "-o", "gate.html").status == 1
    assert cli("gate", "runs/v3.1", "--against", "runs/v3.2").status == 1


def test_what_the_harness_says_of_its_metrics():
    grades = {"acc": HALF, "perplexity": [-2.0] * 40, "bleu": [["a", "b"]] * 40, "wer": MOST}
    said = {"results": {"t": {"acc,none": 0.5}}, "higher_is_better": {"t": {"wer": False}}}
    report = gb.score(data=write.lm_eval("out", "t", grades, **said))
    assert report.to_dict()["metrics"] == {"acc": "high", "wer": "low"}
    assert [one.code for one in report.findings if one.code != "dependence-suspected"] == [
        "metrics-left-out"
    ]
    write.lm_eval("other", "t", grades, results={"t": {"acc,none": 0.6}})
    assert "harness's own summary" in gb.score(data="other")["acc"].note


def test_other_items_are_not_paired(cli):
    write.lm_eval("a", "t", {"acc": MOST})
    write.lm_eval("b", "t", {"acc": MOST}, docs=range(5, 45))
    with pytest.raises(gb.InputError, match="different items"):
        gb.compare(data=["a", "b"])
    assert "hashes" in gb.compare(data=["a", "b"], id="id").comparisons[0].note
    assert cli("score", "a", "--record", "main").status == 0
    assert "hash differs" in cli("gate", "b", "--against", "main").err


def test_shuffled_items_are_paired_by_their_content():
    write.lm_eval("a", "t", {"acc": MOST})
    write.lm_eval("b", "t", {"acc": MOST[::-1]}, docs=range(39, -1, -1))
    assert "flips" not in gb.compare(data=["a", "b"]).to_dict()["tables"]


@pytest.mark.parametrize("method", [None, "ZIP_DEFLATED", "ZIP_ZSTANDARD"])
def test_epochs_are_samples_and_errors_are_counted(method, monkeypatch):
    monkeypatch.setattr("goldbench.io.formats.json_stream._STEP", 7)
    grades = ["C", "P", "I", None, True, float("nan"), None, None, "no", 0.25]
    path = write.inspect("q.eval" if method else "q.json", grades, epochs=2, method=method)
    report = gb.score(data=path)
    assert report["accuracy"].value == pytest.approx((0.75 + 0 + 1 + 0.125) / 4)
    assert finding(report, "items-errored").evidence["errored"] == 4
    assert gb.score(data=path, missing="wrong")["accuracy"].value == pytest.approx(2.75 / 10)


@pytest.mark.parametrize("epochs", [1, 4])
def test_a_system_cannot_pass_a_gate_by_erroring_on_what_it_gets_wrong(cli, epochs):
    write.inspect("old.json", MOST * 4, epochs=epochs)
    write.inspect("new.json", [1, 1, None, None] * 40, epochs=epochs)
    assert cli("score", "old.json", "--record", "main").status == 0
    for against in ("main", "old.json"):
        assert "left out" in (done := cli("gate", "new.json", "--against", against)).err
        assert done.status == 2
    for missing in ("wrong", "drop"):
        assert cli("gate", "new.json", "--against", "main", "--missing", missing).status == 1


def test_the_newest_run_counts_and_a_folder_of_models_can_be_compared():
    write.inspect("logs/z.json", HALF, day=1)
    write.inspect("logs/a.json", MOST, day=2, model="mock/b", status="cancelled")
    report = gb.score(data="logs")
    assert values(report) == {("logs", "accuracy"): 0.75}
    assert "did not finish" in report["accuracy"].note
    assert finding(report, "older-runs-ignored").severity == "warning"
    assert values(gb.compare(data="logs")) == {
        ("mock/a", "accuracy"): 0.5,
        ("mock/b", "accuracy"): 0.75,
    }


def test_damaged_and_vast_logs_are_refused():
    for path in (write.inspect("a.json", HALF), write.inspect("a.eval", HALF, method="ZIP_STORED")):
        path.write_bytes(path.read_bytes()[:-900])
        with pytest.raises(gb.InputError, match="cut short"):
            gb.score(data=path)
    with zipfile.ZipFile("vast.eval", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("header.json", b" " * (129 << 20))
    with pytest.raises(gb.InputError, match="limit of 128 MB"):
        gb.score(data="vast.eval")
    Path("empty").mkdir()
    with pytest.raises(gb.InputError, match="log_samples"):
        gb.compare(data=[write.inspect("b.json", HALF), "empty"])


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_promptfoo(name):
    report = gb.compare(data=write.promptfoo(name, {"a": HALF, "b": [None, *MOST[1:]]}, repeat=2))
    assert report.to_dict()["rows"] == 20 and report.to_dict()["metrics"]["cost"] == "low"
    assert (report["success", "a"].value, report["success", "b"].value) == (0.5, 29 / 40)
    assert finding(report, "items-errored").evidence["errored"] == 1


def test_swebench():
    states = {"resolved": range(18), "unresolved": range(18, 30), "empty_patch": range(30, 43)}
    report = gb.score(data=write.swebench("m.run.json", **states, error=range(43, 50)), by="repo")
    assert report["resolved"].value == 18 / 50
    assert finding(report, "items-errored").evidence["errored"] == 7
    part = gb.score(data=write.swebench("m.run.json", **states, incomplete=range(43, 50)))
    assert "7 instances had no prediction" in part["resolved"].note


def test_batch_output_as_grades_and_as_answers():
    path = write.batch("out.jsonl", ["pass", "fail", None, "pass", "pass"])
    reply = "response.body.choices[0].message.content"
    with pytest.raises(gb.InputError, match="missing"):
        gb.score(data=path, outcome=reply)
    report = gb.score(data=path, outcome=reply, missing="drop")
    assert report[reply].value == 0.75 and "q2" in finding(report, "items-errored").message
    for key in ("id", "custom_id"):
        gold = {key: [f"q{i}" for i in range(5)], "truth": ["pass"] * 3 + ["fail"] * 2}
        scored = gb.score(data=path, gold=gold, missing="wrong", metrics="accuracy")
        assert scored["accuracy"].value == 0.2


def test_folders_tell_apart_logs_that_name_no_model():
    for model, grades in {"small": [0, 1] * 10, "large": [1] * 20}.items():
        write.lm_eval(f"unnamed/{model}", "arc", {"acc": grades})
    report = gb.compare(data="unnamed")
    assert (report["acc", "small"].value, report["acc", "large"].value) == (0.5, 1)


def test_a_summary_stands_for_the_samples_of_its_run():
    write.lm_eval("runs", "arc", {"acc": [0, 1] * 10}, model_name="a", results={})
    write.lm_eval("runs", "arc", {"acc": [1] * 20}, date="2031-01-01T00-00-00.0", model_name="a")
    assert gb.score(data=f"runs/results_{write.DAY}.json")["acc"].value == 0.5


def first_texts(path):
    (log,) = runs_at(path)[0].read(())
    table = table_with_texts(log.rows, Origin("log", "record", 1))
    return {name: table.column(name).texts()[0] for name in table.aside}


def test_texts_are_kept_beside_the_grades():
    asked = [{"role": "user", "content": [{"type": "text", "text": "Why?"}, {"image": "data:"}]}]
    sample = {"id": 1, "input": asked, "target": "So.", "output": {"completion": "la" * 2000}}
    sample["scores"] = {"judge": {"value": "I", "explanation": "It sings."}}
    path = write.lines("log.json", [{"version": 2, "eval": {"task": "t"}, "samples": [sample]}])
    assert first_texts(path) == {
        "question": "Why?",
        "target": "So.",
        "reply": "la" * 1000,
        "reasoning": "It sings.",
    }
    line = {"doc_id": 0, "doc": {"question": "Why?", "answer": "So."}, "target": "So."}
    line |= {"filtered_resps": ["No."], "em": 0}
    assert first_texts(write.lines("samples.jsonl", [line])) == {
        "question": "Why?",
        "target": "So.",
        "reply": "No.",
    }
    assert first_texts(write.promptfoo("out.json", {"a": HALF})) == {"question": '{"word": 0}'}


ASKED = 'Why is "blue" the sky\'s colour?'
PROMPT = f"Q: Two and two?\nA: Four.\n\nQ: {ASKED}\nA:"


@pytest.mark.parametrize(
    ("field", "arguments", "question"),
    [
        (ASKED, {"gen_args_0": {"arg_0": PROMPT}}, ASKED),
        (ASKED, {"gen_args_0": {"arg_0": [json.dumps([{"content": PROMPT}])]}}, ASKED),
        (ASKED, [[PROMPT, {"until": ["Q:"]}]], ASKED),
        ("sky", [["x" * 3000 + PROMPT, " Air"]], ("x" * 3000 + PROMPT)[-2000:]),
    ],
    ids=["text", "chat", "early version", "no field"],
)
def test_a_question_of_any_name_is_what_the_prompt_holds_of_the_doc(field, arguments, question):
    doc = {"stem": field, "worked": "Air scatters short waves more than it does long ones."}
    line = {"doc_id": 0, "doc": doc, "arguments": arguments, "em": 0}
    assert first_texts(write.lines("samples.jsonl", [line])) == {"question": question}


def test_a_logs_gold_is_not_searched():
    lines = [
        {"doc_id": at, "doc": {"question": f"Is {at // 4} odd?", "choice": at % 4}}
        | {"target": "ABCD"[at % 4], "em": int(at % 4 > 0)}
        for at in range(400)
    ]
    report = gb.score(data=write.lines("samples.jsonl", lines), find_slices=True)
    assert not report.tables["found_slices"]


def test_texts_change_no_number():
    reports = []
    for text in ("", "Question {}"):
        samples = [
            {
                "id": at,
                "input": text.format(at // 4),
                "output": {"completion": text.format(at % 20)},
            }
            | {"scores": {"reasoning": {"value": at // 4 % 2, "explanation": text}}}
            for at in range(80)
        ]
        log = {"version": 2, "status": "success", "eval": {"task": "t"}, "samples": samples}
        reports.append(gb.score(data=write.lines("log.json", [log])))
    assert reports[0].estimates == reports[1].estimates
    assert reports[1]["reasoning"].value == 0.5
