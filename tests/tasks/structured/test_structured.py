"""JSON answers and tool calls: their values, and every way in which they are read."""

import itertools
import json
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

import goldbench as gb

GOLD = [
    {"name": f"Shop {i % 3}", "total": i + 0.5, "paid": i % 2 == 0, "lines": [{"n": i}]}
    | ({"note": {"text": "late"}} if i % 4 == 0 else {})
    for i in range(20)
]
ANSWERS = [one | {"total": 0.0} if i < 5 else one for i, one in enumerate(GOLD)]


def values(result):
    return {one.metric: one.value for one in result.estimates if not one.slice}


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def openai(name, arguments):
    return {"id": "call_1", "type": "function", "function": {"name": name, "arguments": arguments}}


def counts(result):
    rows = result.tables["fields"]
    return {r["field"]: (r["right"], r["wrong"], r["missing"], r["extra"]) for r in rows}


@pytest.mark.parametrize("task", [None, "text"])
@pytest.mark.parametrize(
    ("gold", "answer", "equal"),
    [
        ({"a": 1, "b": "é"}, '{ "b":"\\u00e9",\n"a": 1.0 }', True),
        ({"a": 1}, '```json\n{"a": 1}\n```', True),
        ({"a": 1}, '```{"a": 1}```', True),
        ({"a": 1}, {"a": 1, "b": None}, True),
        ({"a": 1}, 'Here it is: {"a": 1}', False),
        ({"a": 1}, {"a": True}, False),
        ({"a": [0]}, {"a": [False]}, False),
        ({"a": 1}, {"a": "1"}, False),
        ({"a": 2**53}, {"a": 2**53 + 1}, False),
        ({"a": [1, 2]}, {"a": [2, 1]}, False),
        ({"a": [None, 1]}, {"a": [1]}, False),
        ({"a": []}, {"a": {}}, False),
        ({"a": {"0": 1}}, {"a": [1]}, False),
        ({"a": {"b": 1}}, {"a.b": 1}, False),
        ({}, "[]", False),
        ([{"a": 1}], {"a": 1}, False),
        ([{"name": "x"}, {"name": "y"}], [{"name": "y"}, {"name": "x"}], False),
        ([call("f", x=1), call("g")], [call("g"), call("f", x=1)], True),
        ([call("f", x=1)], call("f", x=1), True),
        ([call("f", x=1)], [call("f", x=1)] * 2, False),
        (call("f", x=1), [openai("f", '{"x": 1.0}')], True),
        (call("f"), openai("f", ""), True),
        (call("f", x=1), openai("f", '{"x": 1'), False),
        (call("f", x=[1, 2]), call("f", x=[2, 1]), False),
    ],
)
def test_exact_match_compares_values(gold, answer, equal, task):
    result = gb.score([gold] * 2, [answer] * 2, task=task, metrics="exact_match", intervals=False)
    assert (result.to_dict()["task"], values(result)) == (
        task or "structured",
        {"exact_match": equal},
    )


def _leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        members = value.items() if isinstance(value, dict) else enumerate(value)
        return {leaf for key, one in members for leaf in _leaves(one, (*path, key))}
    return {(path, json.dumps(value))}


def _random_value(rng, depth):
    kind = rng.integers(4 if depth else 2)
    if kind < 2:
        return [0, 1, True, "1"][rng.integers(4)]
    members = [_random_value(rng, depth - 1) for _ in range(rng.integers(3))]
    return members if kind == 2 else dict(zip("ab", members, strict=False))


def test_field_metrics_agree_with_sets_of_leaves():
    rng = np.random.default_rng(0)
    gold, answers = (
        [{key: _random_value(rng, 2) for key in "xy"} for _ in range(300)] for _ in range(2)
    )
    weights = rng.random(300)
    pairs = [(_leaves(g), _leaves(a)) for g, a in zip(gold, answers, strict=True)]
    right, expected, given = weights @ [(len(g & a), len(g), len(a)) for g, a in pairs]
    assert values(gb.score(gold, answers, weight=weights, intervals=False)) == pytest.approx(
        {
            "exact_match": np.average([g == a for g, a in pairs], weights=weights),
            "valid_json": 1,
            "field_precision": right / given,
            "field_recall": right / expected,
            "field_f1": 2 * right / (expected + given),
        }
    )


def test_calls_are_paired_as_well_as_any_order_allows():
    rng = np.random.default_rng(0)
    gold, answers = rng.integers(2, size=(2, 50, 4, 4)).tolist()

    def shared(one, other):
        return (one[0] == other[0]) * sum(a == b for a, b in zip(one, other, strict=True))

    right = sum(
        max(sum(map(shared, g, order)) for order in itertools.permutations(a))
        for g, a in zip(gold, answers, strict=True)
    )
    truth, said = (
        [[call("fg"[tool], x=x, y=y, z=z) for tool, x, y, z in item] for item in side]
        for side in (gold, answers)
    )
    result = gb.score(truth, said, intervals=False)
    assert values(result)["field_recall"] == pytest.approx(right / (50 * 16))
    assert counts(result).keys() == {"name", "arguments.x", "arguments.y", "arguments.z"}


def test_the_table_counts_each_field_worst_first():
    gold = [{"a": 1, "b": [{"c": 1}, {"c": 2}]}] * 3
    answers = [gold[0], {"a": 1, "b": [{"c": 9}], "d": 0}, "Sorry."]
    result = gb.score(gold, answers, intervals=False)
    expected = [("b[].c", (2, 1, 3, 0)), ("a", (2, 0, 1, 0)), ("d", (0, 0, 0, 1))]
    assert list(counts(result).items()) == expected
    assert "b[].c" in str(result)
    assert "answer-not-json" in {one.code for one in result.findings}


def test_a_cut_table_says_so():
    gold = [{f"k{i}": 1 for i in range(150)}] * 2
    result = gb.score(gold, [gold[0] | {"k149": 2}] * 2, intervals=False)
    assert "the 100 worst of 150" in str(result)
    assert (len(counts(result)), next(iter(counts(result)))) == (100, "k149")


@pytest.mark.parametrize(
    "answer",
    ["{'a': 1}", '{"a": 1', "[" * 100_000, "[" * 65 + "1" + "]" * 65, "9" * 5000, "```"],
    ids=lambda text: text[:8],
)
def test_an_answer_that_is_no_json_is_wrong(answer):
    found = values(gb.score([{"a": 1}] * 2, ['{"a": 1}', answer], intervals=False))
    assert found["exact_match"] == found["valid_json"] == found["field_recall"] == 0.5


def test_half_a_surrogate_pair_can_be_saved():
    result = gb.score([{"a": 1}] * 2, ['{"\\ud83d": "\\ud83d"}'] * 2, intervals=False)
    assert "\\ud83d" in counts(result)
    assert str(result).encode()


@pytest.mark.parametrize(
    ("cell", "fault"), [("{oops", "is not JSON"), ('{"a":' * 65 + "1" + "}" * 65, "limit of 64")]
)
def test_a_gold_that_is_no_json_is_refused_with_its_place(tmp_path, cell, fault):
    cells = ['{"a": 1}', '{"a": 2}', cell]
    pl.DataFrame({"truth": cells, "prediction": cells}).write_csv(tmp_path / "a.csv")
    with pytest.raises(gb.InputError, match=f"a.csv, line 4.*{fault}"):
        gb.score(data=tmp_path / "a.csv")


def _write(path, **columns):
    rows = [
        {"id": f"r{i}"} | {name: cells[i] for name, cells in columns.items()} for i in range(20)
    ]
    if path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, rows)))
    elif path.suffix == ".parquet":
        pl.DataFrame(rows, infer_schema_length=None).write_parquet(path)
    else:
        texts = {name: list(map(json.dumps, cells)) for name, cells in columns.items()}
        pl.DataFrame({"id": [row["id"] for row in rows], **texts}).write_csv(path)
    return path


FORMS = ("csv", "jsonl", "parquet")
CALLS = [[call("f", x=i), call("g", y="a")][: i % 3] for i in range(20)]
KINDS = {
    "records": (GOLD, ANSWERS),
    "calls": (CALLS, [[call("h", x=1)] if i < 5 else one[::-1] for i, one in enumerate(CALLS)]),
    "one call": (
        [call("f", x=i) for i in range(20)],
        [[call("f", x=i + (i < 5))] for i in range(20)],
    ),
    "numbers": (
        [{"a": i, "b": 0.5} for i in range(20)],
        [{"a": i + (i < 5), "b": 0.5} for i in range(20)],
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_form_of_file_gives_the_same(tmp_path, kind):
    truth, answers = KINDS[kind]
    expected = gb.score(truth, answers, intervals=False)
    assert values(expected)["exact_match"] == 0.75
    frame = pd.DataFrame({"truth": truth, "prediction": answers})
    sources = [{"data": frame}, {"truth": frame["truth"], "prediction": frame["prediction"]}]
    sources += [{"data": _write(tmp_path / f"b.{f}", truth=truth, output=answers)} for f in FORMS]
    golds = [_write(tmp_path / f"gold.{form}", expected=truth) for form in FORMS]
    systems = [_write(tmp_path / f"new.{form}", prediction=answers) for form in FORMS]
    sources += [{"gold": gold, "data": data} for gold in golds for data in systems]
    for source in sources:
        result = gb.score(**source, intervals=False)
        assert (result.to_dict()["task"], values(result)) == ("structured", values(expected)), (
            source
        )
        assert counts(result) == counts(expected)


def test_records_may_be_named_and_sliced_by_a_field(tmp_path):
    path = _write(tmp_path / "a.jsonl", invoice=GOLD, old=ANSWERS, new=GOLD)
    result = gb.compare(data=path, truth="invoice", prediction=["old", "new"], by="invoice.paid")
    exact = [one for one in result.estimates if one.metric == "exact_match"]
    assert {one.system: one.value for one in exact if not one.slice} == {"old": 0.75, "new": 1}
    assert Counter(one.system for one in exact if one.slice) == {"old": 2, "new": 2}


def test_other_tasks_keep_their_records(tmp_path):
    labels = ["cat", "dog"] * 10
    wrapped = _write(
        tmp_path / "a.jsonl",
        truth=[{"label": one, "source": "web"} for one in labels],
        prediction=labels,
    )
    assert gb.score(data=wrapped).to_dict()["task"] == "classification"
    assert gb.score([["cat"], ["cat", "dog"]], [["cat"], ["dog"]]).to_dict()["task"] == "multilabel"
    spans = [[{"start": 0, "end": 2, "label": "PER"}]] * 2
    assert gb.score(spans, spans).to_dict()["task"] == "spans"
    assert gb.score(["1", "2"], ["1", "2.0"], metrics="exact_match").to_dict()["task"] == "text"


def extract(rows):
    return [json.dumps(ANSWERS[int(number)]) for number in rows["number"]]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metrics", [None, "exact_match"])
def test_a_benchmark_infers_the_task_from_the_gold(tmp_path, form, metrics):
    path = _write(tmp_path / f"a.{form}", number=range(20), truth=GOLD)
    result = gb.benchmark({"extract": extract}, path, metrics=metrics)
    assert (result.to_dict()["task"], values(result)["exact_match"]) == ("structured", 0.75)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_function_may_return_the_values_themselves(tmp_path, kind, wrapped):
    truth, answers = KINDS[kind]

    def system(rows):
        said = [answers[int(number)] for number in rows["number"]]
        return [{"prediction": one, "context": "x"} for one in said] if wrapped else said

    path = _write(tmp_path / "a.jsonl", number=range(20), truth=truth)
    assert values(gb.benchmark({"system": system}, path))["exact_match"] == 0.75


def test_a_batch_of_the_accumulator_may_have_no_calls():
    truth, answers = KINDS["calls"]
    accumulator = gb.Accumulator()
    for rows in (slice(6), slice(6, 7), slice(7, 20)):
        accumulator.update(truth[rows], answers[rows])
    assert values(accumulator.report()) == values(gb.score(truth, answers))


def test_a_stream_of_structs_gives_the_same(tmp_path):
    path = _write(tmp_path / "a.parquet", truth=GOLD, prediction=[None, *ANSWERS[1:]])
    streamed, whole = (gb.score(data=path, missing="wrong", stream=one) for one in (True, False))
    assert values(streamed) == pytest.approx(values(whole))
    assert values(whole)["valid_json"] == 0.95
