"""How replies are read, retried, priced and saved, against a server on loopback."""

import json
from collections import Counter

import polars as pl
import pytest

import goldbench as gb
from goldbench.experiment.http.client import Failure, pause_before_retry
from goldbench.experiment.systems.protocol import SystemFault
from goldbench.io.formats.completions import Reply
from tests.experiment import test_chat
from tests.experiment.test_chat import DATA, ITEMS, completion, finding, right

server = test_chat.server


def first_time(fault):
    """Every fourth item meets the fault once."""
    seen = Counter()

    def reply(number, body):
        seen[number] += 1
        return fault if number % 4 == 0 and seen[number] == 1 else right(number, body)

    return reply


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>Is it 5?</think>\n\n4", "4"),
        ("The template opened this block.</think>4", "4"),
        ("[THINK]Is it 5?[/THINK]4", "4"),
        ("<thinking>cut off before it could say 4", ""),
        ("Write <think> and </think> around it.", "Write <think> and </think> around it."),
    ],
)
def test_thinking_is_no_part_of_the_answer(text, answer):
    assert Reply.of(completion(text)[1]).answer == answer


@pytest.mark.parametrize(
    "fault",
    [
        (409, {}, {}),
        (524, {}, {}),
        (400, {}, {"x-should-retry": "true"}),
        (200, {"error": {"code": 502, "message": "down"}}, {}),
        completion("A: 1", "abort"),
        completion("A: 1", "insufficient_system_resource"),
    ],
)
def test_a_passing_fault_is_asked_again(server, project, fault):
    server.reply = first_time(fault)
    result = gb.run(project(server.table(more="concurrency = 10"), DATA))
    assert (result["success_rate"].value, len(server.bodies)) == (1, ITEMS + 10)


def test_a_reply_that_stays_broken_off_is_a_failure_and_is_never_saved(server, project):
    server.reply = lambda n, body: right(n, body) if n % 4 else completion("A: 1", "abort")
    path = project(server.table(more="retries = 0"), DATA)
    assert finding(gb.run(path, missing="drop"), "items-failed").evidence["items"] == 10
    server.reply = right
    assert gb.run(path, resume=True)["success_rate"].value == 1


def test_a_rate_limit_that_names_no_wait_is_outlasted_for_over_a_minute():
    limited = Failure("429", rate_limited=True)
    assert sum(pause_before_retry(limited, attempt, 3) for attempt in range(1, 10)) > 60
    with pytest.raises(SystemFault):
        pause_before_retry(limited, 10, 3)


def test_a_filtered_prompt_is_a_refusal_and_an_unknown_ending_is_counted(server, project):
    odd = {
        0: (400, {"error": {"code": "content_filter", "message": "Filtered."}}, {}),
        1: completion("A: 2", "recursion"),
    }
    server.reply = lambda n, body: odd.get(n) or right(n, body)
    result = gb.run(project(server.table(), DATA))
    assert (result["success_rate"].value, len(server.bodies)) == (39 / 40, ITEMS)
    for code in ("answers-refused", "answers-ended-oddly"):
        assert finding(result, code).evidence["replies"] == 1


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"completion_tokens": 5, "total_tokens": 705}, 100 * 2 + 605 * 10),
        ({"completion_tokens": 605, "total_tokens": 705}, 100 * 2 + 605 * 10),
        ({"completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 80}}, 40 + 40 + 50),
    ],
)
def test_reasoning_and_cached_tokens_have_their_prices(server, project, usage, tokens):
    body = completion("A: 0")[1] | {"usage": {"prompt_tokens": 100, **usage}}
    server.reply = lambda *_: (200, body, {})
    priced = server.table(more="price = { input = 2, output = 10, cached = 0.5 }")
    [spent] = gb.run(project(priced, DATA)).tables["operations"]
    assert spent["cost"] == pytest.approx(ITEMS * tokens / 1e6)


def test_saved_answers_are_announced_and_reused_only_on_request(server, project, cli):
    path = project(server.table(), DATA)
    assert "--resume" not in cli("run", path).err
    server.reply = lambda *_: completion("A: none")
    assert gb.run(path, resume=True)["success_rate"].value == 1
    again = cli("run", path, "--json")
    assert "saved 40 answers of small" in again.err
    assert json.loads(again.out)["estimates"][0]["value"] == 0


def test_systems_that_differ_only_by_their_keys_keep_their_own_answers(server, project):
    def reply(number, body):
        return right(number + (server.headers[-1]["Authorization"] == "old"), body)

    server.reply = reply
    path = project(
        "".join(
            f'[systems.{key}]\nchat = "{server.url}"\nmodel = "m"\nprompt = "{{question}}"\n'
            f"extract = 'A: (\\w+)'\nconcurrency = 1\nheaders = {{ Authorization = '{key}' }}\n"
            for key in ("old", "new")
        ),
        DATA,
    )
    for _ in range(2):
        result = gb.run(path, resume=True)
        assert [result["success_rate", name].value for name in ("old", "new")] == [0, 1]
    assert len(server.bodies) == 2 * ITEMS


def test_resuming_never_mixes_two_checkpoints(server, project):
    def serving(name, offset):
        return lambda n, body: (200, right(n + offset, body)[1] | {"model": name}, {})

    server.reply, path = serving("step-1", 0), project(server.table(), DATA)
    gb.run(path, limit=30)
    server.reply = serving("step-2", 1)
    assert gb.run(path, resume=True)["success_rate"].value == 0


def test_a_limit_asks_for_random_items_that_a_larger_one_includes(server, project):
    path = project(server.table(), DATA)
    assert gb.run(path, limit=10).to_dict()["rows"] == len(server.bodies) == 10
    asked = {int(body["messages"][0]["content"].split()[1][:-1]) for body in server.bodies}
    assert max(asked) > 20
    gb.run(path, limit=25, resume=True)
    assert len(server.bodies) == 25


@pytest.fixture
def talks(server, project, tmp_path):
    def write(keys, *more):
        said = [("user", "Think of {}."), ("assistant", "Done."), ("user", "Double {}."), *more]
        turns = [
            [{"role": role, "content": text.format(n, 2 * n)} for role, text in said]
            for n in range(8)
        ]
        frame = pl.DataFrame({"talk": turns, "answer": [str(2 * n) for n in range(8)]})
        frame.write_ndjson(tmp_path / "sums.jsonl")
        model = f'[systems.bot]\nchat = "{server.url}"\nmodel = "m"\nextract = "A: (.+)"\n'
        return project(model + keys, DATA)

    return write


def test_a_conversation_is_sent_turn_by_turn(server, talks):
    result = gb.run(talks('messages = "talk"\nsystem = "Be brief."'))
    assert result["success_rate"].value == 1
    roles = {tuple(turn["role"] for turn in body["messages"]) for body in server.bodies}
    assert roles == {("system", "user", "assistant", "user")}


@pytest.mark.parametrize(
    ("keys", "more", "said"),
    [
        ('prompt = "{talk}"', (), 'Write messages = "talk"'),
        ('messages = "tlak"', (), 'Did you mean "talk"'),
        ('messages = "talk"', [("assistant", "{1}")], "leak"),
    ],
)
def test_a_conversation_that_would_go_wrong_is_refused(server, talks, keys, more, said):
    with pytest.raises(gb.InputError, match=said):
        gb.run(talks(keys, *more))
    assert not server.bodies


def test_tool_calls_are_the_answer():
    call = {"function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
    one, two = (Reply.of(completion(None, "tool_calls", tool_calls=[call] * n)[1]) for n in (1, 2))
    assert json.loads(one.answer) == {"name": "weather", "arguments": {"city": "Oslo"}}
    assert json.loads(two.answer) == [json.loads(one.answer)] * 2


def test_a_batch_is_read_as_the_same_replies_would_be(tmp_path):
    filtered = (400, {"error": {"code": "content_filter"}}, {})
    replies = [
        *[completion("<think>no</think>yes")] * 5,
        completion("ye", "length"),
        filtered,
        completion("yes", "error"),
    ]
    lines = (
        {"custom_id": f"q{n}", "response": {"status_code": status, "body": body}, "error": None}
        for n, (status, body, _) in enumerate(replies)
    )
    (tmp_path / "out.jsonl").write_text("\n".join(map(json.dumps, lines)))
    gold = {"id": [f"q{n}" for n in range(8)], "truth": ["yes"] * 8}
    result = gb.score(data=tmp_path / "out.jsonl", gold=gold, task="text", missing="drop")
    assert result["success_rate"].value == pytest.approx(5 / 7)
    codes = {one.code for one in result.findings}
    assert {"answers-cut-off", "answers-refused", "items-errored"} <= codes
