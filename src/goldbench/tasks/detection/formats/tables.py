"""Boxes in any of their forms, as a table with a row for each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, counted
from goldbench.core.garbage import uncollected
from goldbench.core.origins import Origin
from goldbench.core.result import Finding
from goldbench.io.columns.convert import as_array, as_column
from goldbench.io.formats.glance import opening
from goldbench.io.formats.text import as_utf8, is_path, label_of, read_bytes
from goldbench.io.nested_reading import Given
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.annotations.names import BOX, PER_BOX
from goldbench.tasks.annotations.tables import fields_of, lazy_table, table_of
from goldbench.tasks.detection.formats import coco, unsupported


@uncollected()
def opened(given: Given, sources: Sources) -> Table | coco.Dataset:
    """A plain table of boxes, unless the source also lists its images or categories."""
    value, label = given.source, given.name
    findings: tuple[Finding, ...] = ()
    unsupported.refuse_per_image_files(value)
    is_json = is_path(value) and opening(value, pipes=True).lstrip().startswith(("{", "["))
    if is_json and sources.records is None:
        label = label_of(value)
        data, findings = as_utf8(read_bytes(value), label, sources.encoding)
        whole = coco.parsed(data, label)
        value = whole if isinstance(whole, list) or coco.is_dataset(whole) else value
    if isinstance(value, list | tuple) and value and isinstance(value[0], Mapping):
        unsupported.refuse_masks(value[0], label)
    if coco.is_dataset(value):
        dataset = coco.dataset_of(value, label)
        unsupported.refuse_masks(dataset.boxes, label)
        findings += tuple(unsupported.other_rules(dataset.images, label))
    elif isinstance(value, list | tuple):
        if value and isinstance(value[0], Mapping) and "boxes" in value[0]:
            dataset = _from_images(value, label, sources)
        else:
            dataset = coco.Dataset(coco.records_table(value, Origin(label, "record", 1)))
    elif isinstance(value, Mapping) and any(key in value for key in BOX):
        dataset = coco.Dataset(_from_arrays(value, label))
    else:
        table = table_of(given, sources)
        unsupported.refuse_masks(table, table.label)
        return table
    boxes = replace(dataset.boxes, form="json" if is_json else "memory", findings=findings)
    plain = dataset.images is None and not dataset.categories and not coco.is_dataset(value)
    return boxes if plain else replace(dataset, boxes=boxes)


def _from_arrays(arrays: Mapping[Any, Any], label: str) -> Table:
    origin, key = Origin(label), next(key for key in BOX if key in arrays)
    boxes = coco.box_columns(arrays[key], key, origin)
    count = len(arrays[key])
    for name, values in arrays.items():
        if not hasattr(values, "__len__") or len(values) != count:
            raise InputError(
                f"{label} has {counted(count, 'box')}, and not as many values of {name}. "
                "Give one for each box."
            )
    columns = {str(k): partial(as_column, v, str(k), origin) for k, v in arrays.items()}
    return lazy_table(label, count, {**columns, **boxes})


def _from_images(images: Sequence[Any], label: str, sources: Sources) -> coco.Dataset:
    """As torchvision has them: a dict of `boxes`, `labels` and `scores` for each image."""
    origin = Origin(label, "image", 1)
    fields = fields_of(images, origin)

    def values(row: int, key: str) -> list[Any]:
        own = images[row].get(key, [])
        own = as_array(own, key).tolist() if hasattr(own, "__array__") else own
        if not isinstance(own, list | tuple) or (key != "boxes" and len(own) != sizes[row]):
            raise InputError("needs a list with an entry for each box.", at=origin.place(key, row))
        return list(own)

    boxes = [values(row, "boxes") for row in range(len(images))]
    sizes = list(map(len, boxes))
    owner = np.repeat(np.arange(len(images)), sizes)
    of_boxes = origin.take(owner)

    def column(key: str) -> Any:
        cells = chain.from_iterable(values(row, key) for row in range(len(images)))
        return as_column(list(cells), key, of_boxes)

    per_box = [key for key in fields if key in (*PER_BOX, *sources.named)]
    columns = {key: partial(column, key) for key in per_box if key != "name"}
    corners = coco.box_columns(list(chain.from_iterable(boxes)), "boxes", of_boxes)
    table = lazy_table(label, len(owner), {**columns, **corners})
    return coco.Dataset(table, lazy_table(label, len(images), fields), owner=owner)
