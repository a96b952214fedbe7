"""An evaluation as Parquet files and JSON data, and back. Nothing here knows a task."""

import hashlib
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.arrays import Bools
from goldbench.core.inputs import (
    Children,
    Column,
    Fold,
    Gold,
    Inputs,
    ItemTable,
    Predictions,
    Repeats,
)
from goldbench.core.options import COMMON, Options
from goldbench.core.origins import Origin
from goldbench.core.result_json import plain, to_dict
from goldbench.core.roles import DESIGN, QUESTION, role_of
from goldbench.core.schema import Schema
from goldbench.history.evaluation import Evaluation
from goldbench.history.migrations.results import read_result
from goldbench.io.align.nesting import flat
from goldbench.io.align.questions import digests
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.hashing import name_hasher
from goldbench.io.columns.ids import positions
from goldbench.io.concat import concat
from goldbench.tasks.registry import OPTIONS, choose_task

_QUESTION = ("columns", QUESTION.name)


@dataclass
class Packed:
    """A serialised evaluation: a JSON manifest and content-addressed Parquet files."""

    manifest: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    """By their SHA-256, so that records with one gold standard share its file."""

    def add(self, columns: Mapping[str, pl.Series]) -> str:
        buffer = io.BytesIO()
        pl.DataFrame(columns).rechunk().write_parquet(buffer)
        digest = hashlib.sha256(buffer.getbuffer()).hexdigest()
        self.files[digest] = buffer.getvalue()
        return digest

    def add_side(self, side: ItemTable) -> dict[str, Any]:
        found: list[tuple[str, str, Column]] = [
            (part, key, column) for part, own in side.parts().items() for key, column in own.items()
        ]
        cells = {
            f"{part}.{key}": (digests(column) if (part, key) == _QUESTION else column).series()
            for part, key, column in found
        }
        return {
            "file": self.add(cells),
            "columns": [
                {"part": part, "key": key, "name": column.name} for part, key, column in found
            ],
        }

    def add_inputs(self, inputs: Inputs) -> dict[str, Any]:
        tables = flat(_with_units_hashed(inputs))
        systems = [{"system": one.system, **self.add_side(one)} for one in tables.systems]
        for stored, one in zip(systems, inputs.systems, strict=True):
            if one.absent is not None and one.children is None:
                stored["absent"] = self.add({"absent": pl.Series(one.absent)})
            if one.repeats is not None:
                stored["repeats"] = self.add_repeats(one.repeats, inputs.gold)
        return {"gold": self.add_side(tables.gold), "systems": systems}

    def add_repeats(self, repeats: Repeats, gold: Gold) -> dict[str, Any]:
        """Items with children are named, since their order is not stored."""
        children = repeats.answers.children
        item = as_column(repeats.item, "item")
        if children is not None:
            item = gold.columns["id"].take(repeats.item)
        stored = {"keys": self.add_side(Gold({"item": item, **repeats.columns}))}
        if children is None:
            return stored | {"answers": self.add_side(repeats.answers)}
        owners = {"answer": as_column(children.item, "answer")}
        return stored | {"children": self.add_side(Gold({**children.columns, **owners}))}


def _with_units_hashed(inputs: Inputs) -> Inputs:
    """The inputs with the names of inferred groups replaced by hashes.

    Nobody asked for a column of inferred units, which may hold people's names, to be stored.
    """
    if "group" not in inputs.schema.guessed:
        return inputs
    columns = {
        key: as_column((name_hasher(one)(slice(None)) >> np.uint64(11)).astype(np.int64), one.name)
        if role_of(key) == "group"
        else one
        for key, one in inputs.gold.columns.items()
    }
    return replace(inputs, gold=replace(inputs.gold, columns=columns))


def readers_of(inputs: Inputs) -> int:
    """A file mode that lets the group and others in only if they can read every source file."""
    tables = [own for side in inputs.sides for own in side.parts().values()]
    tables += [side.children.columns for side in inputs.sides if side.children]
    mode = 0o777
    for label in {column.origin.label for own in tables for column in own.values()} - {None}:
        with suppress(OSError, ValueError):
            readable = Path(str(label)).stat().st_mode
            mode &= 0o700 | 0o070 * bool(readable & 0o040) | 0o007 * bool(readable & 0o004)
    return mode


def described(evaluation: Evaluation) -> dict[str, Any]:
    """A manifest without the rows. A stream's lists them under `parts`."""
    assert evaluation.result is not None
    options, unstored = _storable(evaluation.options)
    return {
        "result": to_dict(evaluation.result),
        "options": options,
        "unkept": unstored,
        "schema": plain(evaluation.inputs.schema.columns),
        "inferred": sorted(evaluation.inputs.schema.guessed.intersection(DESIGN)),
        "declined": sorted(evaluation.inputs.schema.declined),
        "folds": None,
    }


def pack(evaluation: Evaluation) -> Packed:
    """Serialises an evaluation, with its inputs and folds, for the store."""
    folds, packed = evaluation.folds, Packed()
    packed.manifest = described(evaluation) | packed.add_inputs(evaluation.inputs)
    if folds:
        rows = pl.Series(np.concatenate([fold.rows for fold in folds]), dtype=pl.Int64)
        packed.manifest["folds"] = {
            "file": packed.add({"row": rows}),
            "shapes": plain([[f.repeat, f.fold, len(f.rows), f.training_rows] for f in folds]),
        }
    return packed


def unpack(
    manifest: Mapping[str, Any], read: Callable[[str], bytes], label: str, *, in_parts: bool = False
) -> Evaluation:
    """Restores an evaluation from its manifest, with `read` giving each file by its hash.

    With `in_parts`, only the first part of a stream is read, and `rest` yields the others.
    """
    result = read_result(manifest["result"], label)
    parts = _parts(manifest.get("parts", [manifest]), read, label, result.task)
    inputs, folds = next(parts), []
    if not in_parts and (others := list(parts)):
        inputs = concat([inputs, *others])
    columns = {role: tuple(names) for role, names in manifest.get("schema", {}).items()}
    inferred, declined = (frozenset(manifest.get(key, ())) for key in ("inferred", "declined"))
    schema = Schema(columns, inferred, declined)
    inputs, parts = replace(inputs, schema=schema), (replace(p, schema=schema) for p in parts)
    if stored := manifest["folds"]:
        rows, start = pl.read_parquet(read(stored["file"]))["row"].to_numpy(), 0
        for repeat, number, size, training_rows in stored["shapes"]:
            folds.append(Fold(repeat, number, rows[start : start + size], training_rows))
            start += size
    known = {name: one for name, one in manifest["options"].items() if name in (*COMMON, *OPTIONS)}
    options = Options().changed(**known)
    return Evaluation(
        label, inputs, options, folds, result, manifest["unkept"], parts if in_parts else None
    )


def _parts(
    stored: Sequence[Mapping[str, Any]], read: Callable[[str], bytes], label: str, task: str | None
) -> Iterator[Inputs]:
    def side(stored: Mapping[str, Any], parts: tuple[str, ...]) -> dict[str, Any]:
        frame = pl.read_parquet(read(stored["file"]))
        found: dict[str, dict[str, Column]] = {part: {} for part in parts}
        for one in stored["columns"]:
            cells = frame[f"{one['part']}.{one['key']}"]
            found[one["part"]][one["key"]] = as_column(
                cells, one["name"], Origin(label, "row", row)
            )
        return found

    def absent(stored: Mapping[str, Any]) -> Bools | None:
        file = stored.get("absent")
        return None if file is None else pl.read_parquet(read(file))["absent"].to_numpy()

    def with_repeats(system: Predictions, stored: Mapping[str, Any], gold: Gold) -> Predictions:
        keys = side(stored["keys"], Gold.PARTS)["columns"]
        item = keys.pop("item")
        if gold.children is None:
            answers = Predictions(system.system, **side(stored["answers"], Predictions.PARTS))
            return replace(system, repeats=Repeats(item.numbers().astype(np.intp), answers, keys))
        columns = side(stored["children"], Gold.PARTS)["columns"]
        owners = columns.pop("answer").numbers().astype(np.intp)
        answers = Predictions(system.system, children=Children(gold.children.key, owners, columns))
        return replace(system, repeats=Repeats(positions(item, gold.columns["id"]), answers, keys))

    row = 1
    for part in stored:
        systems = (
            Predictions(one["system"], **side(one, Predictions.PARTS), absent=absent(one))
            for one in part["systems"]
        )
        inputs = Inputs(Gold(**side(part["gold"], Gold.PARTS)), tuple(systems), task)
        items = choose_task(inputs, None).nested(inputs)
        whole = (
            with_repeats(one, own["repeats"], items.gold) if "repeats" in own else one
            for one, own in zip(items.systems, part["systems"], strict=True)
        )
        yield replace(items, systems=tuple(whole))
        row += len(inputs.gold)


def _storable(options: Options) -> tuple[dict[str, Any], list[str]]:
    """The options that are data, and the names of those that are code.

    A `file.py:name` counts as code, so that reading a store can never make anything run.
    """
    given = options.by_name()
    code = [k for k, one in options.settings.items() if OPTIONS[k].takes_code and _is_code(one)]
    if options.metrics and _is_code(options.metrics[0]):
        code.append("metrics")
    data = {name: plain(value) for name, value in given.items() if name not in code}
    return data | {"metrics": [one for one in options.metrics if not _is_code(one)]}, code


def _is_code(option: object) -> bool:
    return not isinstance(option, str) or ":" in option
