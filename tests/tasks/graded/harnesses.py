"""Writes logs in the layout of each harness."""

import json
from pathlib import Path

from goldbench.tasks.graded.logs.inspect_ai import zipfile

DAY = "2026-02-03T09-15-00.000001"


def lines(path, records):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(one) + "\n" for one in records))
    return path


def lm_eval(folder, task, grades, date=DAY, filters=("none",), docs=None, **summary):
    """`grades` has a list for each metric, which each filter after the first shifts by one."""
    count = len(next(iter(grades.values())))
    records = [
        {"doc_id": i, "doc": {"q": f"{task} {doc}", "level": "ab"[i % 2]}, "resps": [["x" * 200]]}
        | {"filter": name, "metrics": list(grades), "doc_hash": f"{doc} of {task}"}
        | {metric: own[max(i - shift, 0)] for metric, own in grades.items()}
        for shift, name in enumerate(filters)
        for i, doc in enumerate(docs or range(count))
    ]
    if summary:
        lines(f"{folder}/results_{date}.json", [summary])
    return lines(f"{folder}/samples_{task}_{date}.jsonl", records)


def inspect(path, values, *, epochs=1, method=None, model="mock/a", day=3, **head):
    """A value of None is a sample that errored."""
    samples = [
        {"id": at // epochs, "epoch": at % epochs + 1, "input": f"Q{at // epochs}", "target": "A"}
        | (
            {"error": {"message": "closed"}}
            if own is None
            else {"scores": {"match": {"value": own}}}
        )
        for at, own in enumerate(values)
    ]
    spec = {"task": "quiz", "model": model, "created": f"2026-02-0{day}T09:15:00+00:00"}
    spec["scorers"] = [{"name": "match", "metrics": [{"name": "inspect_ai/accuracy"}]}]
    head = {"version": 2, "status": "success", "eval": spec} | head
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    if method is None:
        path.write_text(json.dumps(head | {"samples": samples}, indent=2))
        return path
    with zipfile.ZipFile(path, "w", getattr(zipfile, method)) as archive:
        for one in samples:
            archive.writestr(f"samples/{one['id']}_epoch_{one['epoch']}.json", json.dumps(one))
        archive.writestr("header.json", json.dumps(head))
    return path


def inspect_scores(path, scores, *, arguments=None, topic="", epochs=1, day=3, model="mock/a"):
    """`scores` has each answer's values by scorer. Logs of one `topic` ask the same questions."""
    samples = [
        {"id": at // epochs, "epoch": at % epochs + 1, "input": f"{topic} {at // epochs}"}
        | {"target": "A", "scores": {name: {"value": value} for name, value in own.items()}}
        for at, own in enumerate(scores)
    ]
    spec = {"task": "quiz", "model": model, "created": f"2026-02-0{day}T09:15:00+00:00"}
    spec["task_args"] = arguments or {}
    return lines(path, [{"version": 2, "status": "success", "eval": spec, "samples": samples}])


def promptfoo(path, providers, repeat=1):
    results = [
        {"cost": 0.01 * (1 + column), "gradingResult": {}, "success": bool(own), "score": own or 0}
        | {"failureReason": {None: 2, 0: 1, 1: 0}[own], "provider": {"id": name, "label": ""}}
        | {"testIdx": at, "promptIdx": column, "testCase": {"vars": {"word": at // repeat}}}
        for column, (name, grades) in enumerate(providers.items())
        for at, own in enumerate(grades)
    ]
    whole = {"evalId": "eval-1", "results": {"version": 3, "results": results[::-1]}}
    return lines(path, results if path.endswith("l") else [whole])


def swebench(path, **states):
    report = {"total_instances": sum(map(len, states.values())), "submitted_instances": 0}
    ids = {f"{state}_ids": [f"shop__cart-{i}" for i in own] for state, own in states.items()}
    return lines(path, [report | ids])


def batch(path, replies):
    def line(at, text):
        body = {"choices": [{"message": {"content": text}}]}
        response = None if text is None else {"status_code": 200, "body": body}
        return {"id": f"batch_req_{at}", "custom_id": f"q{at}", "response": response, "error": None}

    return lines(path, [line(*pair) for pair in enumerate(replies)][::-1])
