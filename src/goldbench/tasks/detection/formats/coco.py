"""COCO's JSON, and any other records or arrays in which a box is four numbers in one place."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, Place, quoted
from goldbench.core.inputs import Column
from goldbench.core.origins import Origin
from goldbench.io.columns.cells import is_empty
from goldbench.io.columns.convert import as_array, as_column
from goldbench.io.limits import check_nesting
from goldbench.io.table import Table
from goldbench.tasks.annotations.names import BOX
from goldbench.tasks.annotations.tables import fields_of, lazy_table
from goldbench.tasks.detection.boxes import UNNAMED


@dataclass(frozen=True)
class Dataset:
    """A COCO-style source as tables: its boxes and, where listed, its images and category names."""

    boxes: Table
    images: Table | None = None
    categories: Mapping[str, str] = field(default_factory=dict)
    """The name of each category, by its id."""
    text_ids: bool = False
    """Whether the images' ids are strings, which pycocotools sorts as text: "10" before "9"."""
    owner: Ints | None = None
    """The image of each box, where the source has an entry for each image."""


def parsed(data: bytes, label: str) -> Any:
    """The JSON value, or None for JSON Lines."""
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None
        raise InputError(
            f", character {error.colno} is not valid JSON: {error.msg}. If the file was cut "
            "short, write it again.",
            at=Place(label, error.lineno),
        ) from error
    except (RecursionError, ValueError) as error:
        check_nesting(data, label)
        raise InputError(f"{label} cannot be read as JSON: {error}. Write it again.") from error


def is_dataset(value: object) -> bool:
    """Whether a value looks like a COCO dataset: a mapping with "annotations" or "images"."""
    return isinstance(value, Mapping) and ("annotations" in value or "images" in value)


def dataset_of(value: Mapping[str, Any], label: str) -> Dataset:
    """Reads the annotations, images and categories of a parsed COCO file."""
    for part in ("annotations", "images", "categories"):
        if not isinstance(value.get(part, None if part == "annotations" else []), list | tuple):
            raise InputError(f'{label} has no list of "{part}". Give a COCO file that has one.')

    def table(part: str, unit: str) -> Table | None:
        records, origin = value.get(part), Origin(label, unit, 1)
        if not records:
            return None
        return lazy_table(f'"{part}" in {label}', len(records), fields_of(records, origin))

    boxes = records_table(value["annotations"], Origin(label, "annotation", 1))
    images = table("images", "image")
    text_ids = images is not None and isinstance(value["images"][0].get("id"), str)
    return Dataset(boxes, images, _names(table("categories", "category")), text_ids)


def _names(categories: Table | None) -> dict[str, str]:
    if categories is None or "name" not in categories:
        return {}
    ids, names = (categories.column(key).texts() for key in ("id", "name"))
    uses = Counter(names)
    return {
        key: name if uses[name] == 1 else f"{name} ({key})"
        for key, name in zip(ids, names, strict=True)
        if key and name
    }


def records_table(records: Sequence[Any], origin: Origin) -> Table:
    """A table of annotation records, with any field that holds a box split into four columns."""
    columns = fields_of(records, origin)
    if key := next((key for key in BOX if key in columns), None):
        columns |= box_columns([record.get(key) for record in records], key, origin)
    return lazy_table(str(origin.label), len(records), columns)


def box_columns(boxes: Any, name: str, origin: Origin) -> dict[str, Callable[[], Column]]:
    """A maker of a column for each of the boxes' four coordinates, by role."""
    numbers = four_numbers(boxes, name, origin)
    return {role: partial(as_column, numbers[:, i], name, origin) for i, role in enumerate(UNNAMED)}


def four_numbers(boxes: Any, name: str, origin: Origin) -> Floats:
    """Box coordinates as a (boxes, 4) array, with NaN where there is no box."""
    if hasattr(boxes, "__array__"):
        boxes = as_array(boxes, name)
    with suppress(ValueError, TypeError, OverflowError, RuntimeError):
        numbers = np.asarray(boxes, dtype=np.float64)
        if numbers.shape[1:] == (4,):
            return numbers
    if not hasattr(boxes, "__len__"):
        raise InputError(f"{origin.label}: {name} is {quoted(boxes)}. Give a list of boxes.")
    numbers = np.full((len(boxes), 4), np.nan)
    for row, box in enumerate(boxes):
        with suppress(ValueError, TypeError, OverflowError, RuntimeError):
            if is_empty(box) or len(box) == 0:
                continue
            if np.shape(box) == (4,):
                numbers[row] = box
                continue
        raise InputError(f"holds {quoted(box)}. Give four numbers.", at=origin.place(name, row))
    return numbers
