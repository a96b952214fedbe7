"""Inspect: one JSON object, or an `.eval` archive with a member for each sample and epoch."""

import json
import math
import sys
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from goldbench.core.errors import InputError, counted, listed
from goldbench.io.formats.json_stream import json_members
from goldbench.io.limits import check_archive
from goldbench.io.paths import dig, slim
from goldbench.tasks.graded.logs.log import HASH, ID, SAMPLE, Log, Run, digest, is_grade
from goldbench.tasks.graded.logs.texts import texts

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_HEADS = ("header.json", "_journal/start.json")
_MEANS = ("accuracy", "mean")


def run(path: Path) -> Run:
    spec = next((value for key, value in _members(path) if key == "eval"), None)
    if not isinstance(spec, dict):
        raise InputError(f"{path} is no log of Inspect: it does not say what was run. Remove it.")
    started = path.stat().st_mtime
    with suppress(ValueError):
        started = datetime.fromisoformat(str(spec.get("created"))).timestamp()
    arguments = spec.get("task_args")
    return Run(
        path=path,
        task=str(spec.get("task")),
        model=spec.get("model"),
        started=started,
        read=partial(_read, path),
        arguments=arguments if isinstance(arguments, dict) else {},
    )


def _members(path: Path) -> Iterator[tuple[str, Any]]:
    if path.suffix.lower() != ".eval":
        yield from json_members(path, ("samples", "reductions"))
        return
    with _archive(path) as archive:
        # A sample that was written again has two members, and the last counts.
        names = dict.fromkeys(archive.namelist())
        for head in [name for name in _HEADS if name in names][:1]:
            yield from json.loads(archive.read(head)).items()
        for name in names:
            if name.startswith("samples/") and name.endswith(".json"):
                yield "samples", json.loads(archive.read(name))


@contextmanager
def _archive(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = [one.file_size for one in archive.infolist()]
            check_archive(path.stat().st_size, sizes, str(path))
            yield archive
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, ZstdError) as error:
        raise InputError(
            f"{path} is cut short or damaged ({error}). Copy it again, once Inspect has finished."
        ) from error


def _read(path: Path, paths: Collection[str]) -> list[Log]:
    head: dict[str, Any] = {}
    rows: list[dict[str, Any]] = []
    scores: list[dict[tuple[str, str | None], Any]] = []
    for member, value in _members(path):
        if member == "samples" and isinstance(value, dict):
            rows.append(_row(value, paths))
            scores.append(dict(_scores(value)))
        elif member != "reductions":
            head[member] = value
    if not (keys := _keys(scores)):
        lacks = "has no score for any sample" if rows else "holds no samples"
        raise InputError(
            f"{path} {lacks}, so there is nothing to test. Run it with a scorer, and with "
            "Inspect's log_samples option left on."
        )
    skipped = [key for key in keys if any(isinstance(own.get(key), list | dict) for own in scores)]
    keys = [key for key in keys if key not in skipped]
    summaries = {key: _summary(head, *key) for key in keys}
    names = {key: _name(key, summaries[key][0], keys) for key in keys}
    unknown: set[str] = set()
    for row, own in zip(rows, scores, strict=True):
        grades = {key: _grade(own.get(key), unknown) for key in keys}
        graded = any(map(is_grade, grades.values()))
        for key, name in names.items():
            row[name] = grades[key] if graded else None
            row.setdefault(key[1] or key[0], row[name])
    if len({row[SAMPLE] for row in rows}) == 1:
        for row in rows:
            del row[SAMPLE]
    reducers = [one for one in dig(head, "eval.config.epochs_reducer") or () if one != "mean"]
    log = Log(
        rows=sorted(rows, key=lambda row: (isinstance(row[ID], str), row[ID])),
        outcomes=dict.fromkeys(n for n in names.values() if any(is_grade(r[n]) for r in rows)),
        published={names[k]: value for k, (_, value) in summaries.items() if is_grade(value)},
        caveat=f"it reduces epochs by {listed(reducers)}, not their mean" if reducers else None,
        skipped=[key or scorer for scorer, key in skipped],
        errored=[row[ID] for row in rows if any(row[name] is None for name in names.values())],
        drops_errors=True,
        doubt=_doubt(head.get("status", "started"), len(rows), unknown),
    )
    return [log]


def _row(sample: Mapping[str, Any], paths: Collection[str]) -> dict[str, Any]:
    asked, choices = sample.get("input"), sample.get("choices")
    if isinstance(asked, list):
        # Messages get new ids in every run.
        asked = [dig(message, "content") for message in asked]
    usage = (sample.get("model_usage") or {}).values()
    return slim(sample, paths, within=["metadata"]) | {
        ID: sample.get("id"),
        SAMPLE: sample.get("epoch", 1),
        # Choices may be shuffled, and the target's letter with them.
        HASH: digest(asked, sorted(choices) if choices else sample.get("target")),
        "total_tokens": sum(dig(one, "total_tokens") or 0 for one in usage),
        "total_time": sample.get("total_time"),
        **texts(
            question=_words(asked),
            target=sample.get("target"),
            reply=dig(sample, "output.completion")
            or _words(dig(sample, "output.choices[0].message.content")),
            reasoning=_explanations(sample.get("scores") or {}),
        ),
    }


def _words(content: Any) -> str:
    """The text in messages' contents, without their images."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_words, content)))
    return content if isinstance(content, str) else dig(content, "text") or ""


def _explanations(scores: Mapping[str, Any]) -> list[str]:
    """Each scorer's explanation, under its name where there are several."""
    said = {name: own for name, score in scores.items() if (own := dig(score, "explanation"))}
    return [f"{name}: {own}" if len(scores) > 1 else own for name, own in said.items()]


def _scores(sample: Mapping[str, Any]) -> Iterator[tuple[tuple[str, str | None], Any]]:
    """By scorer and, where its value is a dict, by key."""
    for scorer, score in (sample.get("scores") or {}).items():
        if isinstance(value := dig(score, "value"), dict):
            # Inspect takes null under a key as it takes NaN.
            yield from (((scorer, k), math.nan if v is None else v) for k, v in value.items())
        else:
            yield (scorer, None), None if isinstance(value, float) and math.isnan(value) else value


def _keys(scores: list[dict[tuple[str, str | None], Any]]) -> list[tuple[str, str | None]]:
    """Those that have a value, in the order of the scorers, whichever samples they left out."""
    scorers = list({scorer: None for own in scores for scorer, _ in own})
    keys = {key: None for own in scores for key, value in own.items() if value is not None}
    return sorted(keys, key=lambda key: scorers.index(key[0]))


def _summary(head: Mapping[str, Any], scorer: str, key: str | None) -> tuple[str | None, Any]:
    """The name and the value of the harness's own mean."""
    scores = dig(head, "results.scores") or ()
    own = [one for one in scores if (one.get("scorer"), one.get("name")) == (scorer, key or scorer)]
    for one in sorted(own, key=lambda one: one.get("reducer") not in (None, "mean")):
        for metric in (name for name in _MEANS if name in one.get("metrics", ())):
            return metric, dig(one["metrics"][metric], "value")
    declared = (one for one in dig(head, "eval.scorers") or () if one.get("name") == scorer)
    first = dig(next(declared, None), "metrics[0].name")
    return None if first is None or key else str(first).rpartition("/")[2], None


def _name(key: tuple[str, str | None], metric: str | None, every: list[tuple[str, Any]]) -> str:
    """The metric's, unless that is only "mean", and with the scorer where there are several."""
    scorer, part = key
    name = part or ("accuracy" if metric == "accuracy" else scorer)
    return name if name == scorer or len({one for one, _ in every}) == 1 else f"{name},{scorer}"


def _grade(value: Any, unknown: set[str]) -> float | None:
    """As Inspect's `value_to_float`, which makes 0 of any other word."""
    if not isinstance(value, str):
        return None if value is None else float(value)
    if (known := _LETTERS.get(value, _WORDS.get(value.lower()))) is not None:
        return known
    with suppress(ValueError):
        if math.isfinite(number := float(value)):
            return number
    unknown.add(value)
    return 0.0


def _doubt(status: object, samples: int, unknown: set[str]) -> str | None:
    if status != "success":
        return (
            f"the run did not finish (its status is {status}), after {counted(samples, 'sample')}"
        )
    return f"the scores {listed(sorted(unknown))} count as 0, as in Inspect" if unknown else None
