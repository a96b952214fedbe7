"""One small search, written in every way that is read."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import ndcg_score

import goldbench as gb
from goldbench.io.sources import Sources
from goldbench.tasks.retrieval.formats.format import recognises

QRELS = "q1 0 007 2\nq1 0 7 0\nq1 0 é 1\nq2 0 NA 1\n"
RUN = "q1 Q0 7 1 3.5 s\nq1 Q0 007 2 2 s\nq1 Q0 x 3 -1e-3 s\nq2 Q0 x 1 9 s\nq2 Q0 NA 2 8 s\n"
AP = (1 / 4 + 1 / 2) / 2
JUDGED = [(q, d, int(g)) for q, _, d, g in map(str.split, QRELS.splitlines())]
RANKED = [(q, d, float(s)) for q, _, d, _, s, _ in map(str.split, RUN.splitlines())]


def nested(rows):
    return {query: {d: value for q, d, value in rows if q == query} for query, _, _ in rows}


def delimited(header, rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header.split(), *rows])


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


SAVED_AS = {
    "plain": lambda text: text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "aligned": lambda text: text.replace(" ", " \t  "),
    "padded": lambda text: " " + text.replace("\n", " \n "),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "comment": lambda text: "# made on Monday\n#" + text.splitlines(True)[0] + text,
    "gzip": lambda text: gzip.compress(text.encode()),
    "reversed": lambda text: "".join(reversed(text.splitlines(True))),
}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_trec_files_as_people_save_them(write, saved):
    report = gb.score(data=write("bm25.run", saved(RUN)), gold=write("qrels", saved(QRELS)))
    assert (report["AP"].value, report["AP"].system) == (AP, "bm25")
    assert not [one for one in report.findings if one.severity != "info"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test.tsv", delimited("query-id corpus-id score", JUDGED, "\t")),
        ("qrels.csv", delimited("qid docno label", JUDGED)),
        ("qrels.json", json.dumps(nested(JUDGED), indent=2)),
        ("pairs.csv", delimited("query doc", [row[:2] for row in JUDGED if row[2]])),
        ("twice.txt", QRELS * 2),
    ],
)
def test_other_judgments_with_a_trec_run(write, name, text):
    assert gb.score(data=write("run", RUN), gold=write(name, text))["AP"].value == AP


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.csv", delimited("query_id doc_id score", RANKED)),
        ("ranks.csv", delimited("qid pid rank", [(*r[:2], n) for n, r in enumerate(RANKED)][::-1])),
        ("run.json", json.dumps(nested(RANKED))),
        ("lists.json", json.dumps({q: list(own) for q, own in nested(RANKED).items()})),
        (
            "run.jsonl",
            "\n".join(json.dumps({"qid": q, "docid": d, "score": s}) for q, d, s in RANKED),
        ),
        (
            "lists.jsonl",
            "\n".join(
                json.dumps({"retrieved": list(own), "id": q}) for q, own in nested(RANKED).items()
            ),
        ),
    ],
)
def test_other_runs_with_trec_qrels(write, name, text):
    assert gb.score(data=write(name, text), gold=write("qrels", QRELS))["AP"].value == AP


def test_python_objects(tmp_path):
    gold = pd.DataFrame(JUDGED, columns=["query_id", "doc_id", "relevance"])
    run = pl.DataFrame(RANKED, schema=["query_id", "doc_id", "score"], orient="row")
    run.write_parquet(tmp_path / "run.parquet")
    relevant, ranked = [{"007", "é"}, {"NA"}], [["7", "007", "x"], ["x", "NA"]]
    reports = [
        gb.score(nested(JUDGED), nested(RANKED)),
        gb.score(data=nested(RANKED), gold=nested(JUDGED)),
        gb.score(data=run, gold=gold),
        gb.score(data=tmp_path / "run.parquet", gold=gold),
        gb.score(data=run.to_dict(as_series=False), gold=gold.to_dict("list")),
        gb.score(gold, run, task="retrieval"),
        gb.score(relevant, ranked, task="retrieval"),
        gb.score(relevant, ranked, id=["q1", "q2"], by=["a", "a"], weight=[2, 2], task="retrieval"),
        gb.score("a", "b", data={"a": relevant, "b": ranked}, task="retrieval"),
    ]
    assert [report.estimates[1].value for report in reports] == [AP] * len(reports)


def test_arrays_of_grades_and_scores():
    rng = np.random.default_rng(0)
    grades, scores, weight = rng.integers(4, size=(9, 6)), rng.random((9, 6)), rng.random(9)
    flat = {"id": np.arange(9).repeat(6), "weight": weight.repeat(6), "score": scores.ravel()}
    asked = {"task": "retrieval", "metrics": ["nDCG@3"]}
    for report in (
        gb.score(grades, scores, weight=weight, **asked),
        gb.score(grades.ravel(), **flat, **asked),
        gb.compare(grades, score={"a": scores, "b": -scores}, weight=weight, **asked),
    ):
        wanted = ndcg_score(grades, scores, k=3, sample_weight=weight)
        assert report.estimates[0].value == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("gold", "run"),
    [
        (["a"], [["x", "a"]]),
        ({"topic": {"a": 1}}, {"topic": {"x": 2, "a": 1}}),
        ({1: {5: 1}}, pd.DataFrame({"qid": [1.0, 1.0], "doc": [5.0, 6.0], "score": [1, 2]})),
        ({"q": ["1,5"]}, {"qid": ["q", "q"], "doc": ["1,5", "1,50"], "score": [1, 2]}),
        ({"q": "a"}, {"qid": ["q", "q"], "docid": [1, 2], "docno": ["x", "a"], "rank": [0, 1]}),
    ],
)
def test_ids_that_look_like_something_else(gold, run):
    assert gb.score(gold, run, task="retrieval")["RR"].value == 1 / 2


def test_whole_numbers_as_ids_match_their_text(write):
    report = gb.score(data={1: {10: 0.5, 9: 0.5}}, gold=write("qrels", "1 0 10 1\n"))
    assert report["RR"].value == 1 / 2


def test_one_table_holds_grades_scores_and_slices(write, cli):
    rows = [(1, "a", 1, 0.9, 0.1, "en"), (1, "b", 0, 0.2, 0.8, "en"), (2, "c", 1, 1, 1, "de")]
    path = write("ltr.csv", delimited("qid doc relevance old new language", rows))
    flags = ["--score", "old", "--score", "new", "-m", "RR", "--by", "language", "--json"]
    estimates = cli("compare", path, *flags).json["estimates"]
    assert [one["value"] for one in estimates if one["system"] == "new"] == [0.75, 1, 0.5]
    varying = cli("score", path, "--score", "old", "--by", "new")
    assert "line 3" in varying.err
    assert "one value" in varying.err


def test_rows_stand_for_documents_in_a_table_that_names_none():
    table = {"qid": [1, 1, 2], "label": [0, 1, 1], "prediction": [0.9, 0.1, 0.5]}
    assert gb.score(data=table, task="retrieval")["RR"].value == 0.75


def test_runs_are_named_apart(write):
    gold = write("qrels", QRELS)
    for paths, names in (
        (["run.bm25", "run.dense"], ["run.bm25", "run.dense"]),
        (["old/run.txt", "new/run.txt"], ["old", "new"]),
    ):
        report = gb.compare(data=[write(path, RUN) for path in paths], gold=gold)
        assert report.to_dict()["systems"] == names
    runs = {"old": nested(RANKED), "new": nested(JUDGED)}
    for report in (gb.compare(nested(JUDGED), runs), gb.compare(data=runs, gold=gold)):
        assert report.comparisons[1].difference == 1 - AP


def test_run_on_standard_input(write, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(RUN))
    assert gb.score(data="-", gold=write("qrels", QRELS))["AP"].value == AP


def test_empty_run_scores_zero_with_a_warning(write):
    report = gb.score(data=write("run", ""), gold=write("qrels", QRELS))
    assert report["AP"].value == 0
    assert [one.code for one in report.findings] == ["query-without-results"]


def test_infinite_scores_keep_their_place(write):
    run = write("run", RUN.replace("3.5", "inf").replace("-1e-3", "-inf"))
    assert gb.score(data=run, gold=write("qrels", QRELS))["AP"].value == AP


def test_extra_fields_are_pointed_out(write):
    report = gb.score(data=write("run", RUN + "q2 Q0 page 5 3 1.5 s\n"), gold=write("q", QRELS))
    assert "line 6" in next(one for one in report.findings if one.code == "extra-fields").message


@pytest.mark.parametrize(
    ("run", "qrels", "words"),
    [
        (RUN + "q2 Q0 y 3 s\n", QRELS, "run, line 6 has 5 fields"),
        (RUN + "\n\nq2 Q0 y 3 high s\n", QRELS, 'run, line 8 has the score "high"'),
        (RUN + "q2 Q0 y 3 nan s\n", QRELS, 'run, line 6 has the score "nan"'),
        (RUN + "q2 Q0 y 3 0,5 s\n", QRELS, 'run, line 6 has the score "0,5"'),
        (RUN + "q2 Q0 my doc 3 1 s\n", QRELS, "run, line 6 has 7 fields"),
        (RUN + "q2 Q0  3 1 s\n", QRELS, "run, line 6 has 5 fields"),
        ("q1 Q0 7\n" + RUN, QRELS, "run, line 1 has 3 fields"),
        (RUN + "\nq1 Q0 x 4 -5 s\n", QRELS, 'line 7: column "document" lists "x" a second time'),
        (RUN, QRELS + "q2 0 b\n", "qrels, line 5 has 3 fields"),
        (RUN, "q2 0 b yes\n" + QRELS, 'qrels, line 1 has the grade "yes"'),
        (RUN, QRELS + "q2 0 b 1 1\n", "qrels, line 5 has 5 fields"),
        (RUN, QRELS + "q2 0 b inf\n", "qrels, line 5"),
        (RUN, QRELS + "q1 0 7 1\n", 'line 5: column "grade" gives document "7" the grade 1'),
        (RUN, "", "no rows"),
        (QRELS, RUN, "swapped"),
        ("q1\t7\t1.5\nq1\t007\t0.5\n", QRELS, "needs a header"),
        ("qid,doc,score\nq1,a,1\nq1,b,\n", QRELS, 'line 3: column "score" has no score'),
        ("qid,doc,score\nq1,a,1\n,b,1\n", QRELS, 'line 3: column "qid" has no query'),
        ("qid,doc,score\nq1,a,1\nq1,,1\n", QRELS, 'line 3: column "doc" has no document'),
        ("qid,doc,sim\nq1,a,1\n", QRELS, "--score"),
        ('{"q1": {"a": 1, "a": 2}}', QRELS, '"a" twice'),
        ('{"q1": {"a": 1,\n"b"}}', QRELS, "line 2 is not valid JSON"),
        ('{"q1": {"a": "high"}}', QRELS, 'query "q1" holds "high"'),
        ('{"q1": [["a", 1]]}', QRELS, "pairs or records"),
    ],
)
def test_faults_are_refused_with_their_place(write, cli, run, qrels, words):
    outcome = cli("score", write("run", run), "--gold", write("qrels", qrels))
    assert outcome.status == 2
    assert words in " ".join(outcome.err.split())


@pytest.mark.parametrize("flag", ["--truth", "--score", "--id", "--sheet", "--by", "--probability"])
def test_no_flag_is_ignored(write, cli, flag):
    assert cli("score", write("run", RUN), "--gold", write("qrels", QRELS), flag, "x").status == 2


def test_run_without_judgments(write, cli):
    assert "--gold" in cli("score", write("run", RUN)).err


def test_other_tasks_are_left_alone(write):
    frame = pd.DataFrame({"truth": [0, 1], "prediction": [1, 1]})
    pairs = write("pairs.csv", "query,doc,label,score\nq,d,1,0.3\n")
    for sources in (
        Sources(truth=[0, 1], prediction=[1, 1]),
        Sources(data=frame.to_dict(), gold=frame.to_dict()),
        Sources(data=write("a.json", frame.to_json()), gold=write("b.json", frame.to_json())),
        Sources(data=pairs),
        Sources(data=pairs, gold=pairs),
        Sources(data="-", gold="absent.csv"),
        Sources(data=write("p.txt", "0 1 0 1\n"), gold=write("g.txt", "0 1 1 1\n")),
    ):
        assert not recognises(sources), sources


def test_an_ms_marco_run_has_ranks_and_not_scores(tmp_path):
    (tmp_path / "qrels.tsv").write_text("1\t0\t10\t1\n2\t0\t20\t1\n")

    def reciprocal_rank(thirds):
        pairs = ["1\t11", "1\t10", "1\t12", "2\t20", "2\t21", "2\t22"]
        lines = (f"{pair}\t{third}\n" for pair, third in zip(pairs, thirds, strict=True))
        (tmp_path / "run.tsv").write_text("".join(lines))
        return gb.score(data=tmp_path / "run.tsv", gold=tmp_path / "qrels.tsv")["RR"].value

    assert reciprocal_rank([1, 2, 3, 1, 2, 3]) == 0.75
    assert reciprocal_rank([2, 1, 3, 3, 1, 2]) == pytest.approx((1 + 1 / 3) / 2)
    for scores in ([3, 2, 1, 3, 2, 1], [40, 31, 7, 12, 15, 2], [1, 1, 0, 1, 0, 0]):
        with pytest.raises(gb.InputError, match="do not count up"):
            reciprocal_rank(scores)
