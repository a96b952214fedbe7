"""Runs the chat example against `transformers serve`, kills it halfway, and resumes it.

Then it runs conversations with a judge, and the RAG example, against the same server.
"""

import csv
import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "chat"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS = len((EXAMPLE / "questions.jsonl").read_text().splitlines())
RUN = [sys.executable, "-m", "goldbench", "run", "benchmark.toml"]


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, f"{process.args} ended early"
        time.sleep(0.2)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def saved(folder):
    journals = folder.glob(".goldbench/answers/*.jsonl")
    return sum(line.endswith("]") for path in journals for line in path.read_text().splitlines())


def check(folder):
    with subprocess.Popen(RUN, cwd=folder) as run:
        # Partway through the second prompt, so that one system is whole and one is not.
        wait_until(lambda: saved(folder) >= QUESTIONS + 5, run)
        run.kill()
    before = saved(folder)
    assert before < 2 * QUESTIONS
    subprocess.run([*RUN, "--resume", "-o", "result.json"], cwd=folder, check=True)
    result = json.loads((folder / "result.json").read_text())
    reused = [one["evidence"] for one in result["findings"] if one["code"] == "answers-reused"]
    assert sum(one["reused"] for one in reused) == before
    assert saved(folder) == 2 * QUESTIONS
    assert all(row["completion_tokens"] for row in result["tables"]["operations"]["rows"])
    print(f"{before} answers outlived the kill, and {2 * QUESTIONS - before} were asked for.")


def result_of(benchmark, port):
    benchmark.write_text(benchmark.read_text().replace(":8000/", f":{port}/"))
    saving = ["--missing", "wrong", "--save-predictions", "answers.csv", "-o", "result.json"]
    subprocess.run([*RUN[:-1], benchmark.name, *saving], cwd=benchmark.parent, check=True)
    with (benchmark.parent / "answers.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return json.loads((benchmark.parent / "result.json").read_text()), rows


def check_conversations(folder, port):
    result, rows = result_of(folder / "conversations.toml", port)
    # The town is named only in the first turn, so the model saw the whole conversation.
    recalled = sum(row["truth"] in row["prediction"] for row in rows)
    assert recalled > 0
    assert all(row["judge_reasoning"] for row in rows)
    assert result["about"]["judges"]["judge"]["model"] == MODEL
    spent = {row["system"]: row for row in result["tables"]["operations"]["rows"]}
    assert spent["judge"]["completion_tokens"]
    print(f"{recalled} of {len(rows)} replies recalled the first turn, and the judge read each.")


def check_pipeline(folder, port):
    _, rows = result_of(folder / "answers.toml", port)
    assert all(row["context"] and row["faithful_reasoning"] for row in rows)


def main(transformers):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = [transformers, "serve", MODEL, "--host", "127.0.0.1", "--port", str(port)]
    with tempfile.TemporaryDirectory() as name, subprocess.Popen(serve) as server:
        try:
            folder = shutil.copytree(EXAMPLE, Path(name, "chat"))
            text = (EXAMPLE / "benchmark.toml").read_text()
            (folder / "benchmark.toml").write_text(text.replace(":8000/", f":{port}/"))
            wait_until(lambda: is_listening(port), server)
            check(folder)
            check_conversations(folder, port)
            check_pipeline(shutil.copytree(EXAMPLE.with_name("rag"), Path(name, "rag")), port)
        finally:
            server.kill()


if __name__ == "__main__":
    main(sys.argv[1])
