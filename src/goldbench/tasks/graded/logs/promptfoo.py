"""promptfoo: the results of `promptfoo eval -o`, with a system for each provider and prompt."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from goldbench.core.errors import InputError
from goldbench.core.result import Best
from goldbench.io.formats.json_stream import json_lines, json_members
from goldbench.io.paths import dig, slim
from goldbench.tasks.graded.logs.log import HASH, ID, SAMPLE, Log, Run, digest
from goldbench.tasks.graded.logs.texts import texts

_ERROR = 2
"""The `failureReason` of a test that could not be run. A failed assertion also has an `error`."""


def run(path: Path) -> Run:
    started = path.stat().st_mtime
    return Run(path=path, task="promptfoo", model=None, started=started, read=partial(_read, path))


def _members(path: Path) -> Iterator[tuple[str, Any]]:
    if ".jsonl" in path.suffixes:
        return (("results.results", line) for _, line in json_lines(path))
    return json_members(path, ("results", "results.results"))


def _read(path: Path, paths: Collection[str]) -> list[Log]:
    columns: dict[tuple[Any, str, str], list[dict[str, Any]]] = {}
    prompts: Sequence[Any] = ()
    for key, value in _members(path):
        if key == "results.prompts":
            prompts = value
        elif key == "results.results":
            provider = dig(value, "provider.label") or dig(value, "provider.id")
            column = dig(value, "promptIdx"), str(provider), str(dig(value, "prompt.label"))
            columns.setdefault(column, []).append(_row(value, paths))
    if not columns:
        raise InputError(f"{path} holds no results. Run `promptfoo eval` again.")
    order = sorted(columns, key=lambda column: column[0] or 0)
    tests = sorted((row for rows in columns.values() for row in rows), key=lambda row: row[ID])
    numbers = {test: at for at, test in enumerate(dict.fromkeys(row[HASH] for row in tests), 1)}
    logs, per_provider, done = [], Counter(column[1] for column in order), Counter[str]()
    for column in order:
        done[provider := column[1]] += 1
        name = provider if per_provider[provider] == 1 else f"{provider}, prompt {done[provider]}"
        summary = dig(prompts, f"[{column[0]}].metrics")
        logs.append(_log(name if len(order) > 1 else None, columns[column], numbers, summary))
    return logs


def _row(result: Mapping[str, Any], paths: Collection[str]) -> dict[str, Any]:
    given = dig(result, "testCase.vars") or result.get("vars") or {}
    asked = {name: value for name, value in given.items() if not name.startswith("__")}
    asserted = dig(result, "testCase.assert") or ()
    named = {f"namedScores.{k}": v for k, v in (result.get("namedScores") or {}).items()}
    return (
        slim(result, paths, within=["vars", "metadata"])
        | named
        | texts(
            question=dig(result, "prompt.raw") or asked,
            target=[own for one in asserted if (own := dig(one, "value")) is not None],
            reply=dig(result, "response.output"),
            reasoning=dig(result, "gradingResult.reason"),
        )
        | {
            ID: result.get("testIdx", 0),
            HASH: digest(
                asked, dig(result, "testCase.assert"), dig(result, "testCase.description")
            ),
            "success": bool(result.get("success")),
            "score": result.get("score") or 0,
            "cost": result.get("cost") or 0,
            "latencyMs": result.get("latencyMs"),
            "errored": result.get("failureReason") == _ERROR,
        }
    )


def _log(
    system: str | None, rows: list[dict[str, Any]], numbers: Mapping[str, int], summary: Any
) -> Log:
    """With `--repeat`, each repeat has a test number of its own, and is a sample."""
    rows = sorted(rows, key=lambda row: row[ID])
    repeated, seen = len({row[HASH] for row in rows}) < len(rows), Counter[str]()
    for row in rows:
        seen[row[HASH]] += 1
        row |= {ID: numbers[row[HASH]]} | ({SAMPLE: seen[row[HASH]]} if repeated else {})
    outcomes: dict[str, Best | None] = {"success": "high", "score": "high"}
    if any(row["cost"] for row in rows):
        outcomes["cost"] = "low"
    counts = [dig(summary, f"test{kind}Count") or 0 for kind in ("Pass", "Fail", "Error")]
    return Log(
        rows=rows,
        outcomes=outcomes,
        published={"success": counts[0] / sum(counts)} if any(counts) else {},
        caveat="it counts a test again each time it is repeated" if repeated else None,
        errored=[row[ID] for row in rows if row.pop("errored")],
        system=system,
    )
