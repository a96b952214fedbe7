"""Finds the image, the class, the coordinates and the score among the columns of each side."""

from collections.abc import Mapping

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, inapplicable, keyword, quoted
from goldbench.core.inputs import Column, Inputs, refuse
from goldbench.io.columns.convert import as_column
from goldbench.io.schema.roles import first_of
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.annotations import names
from goldbench.tasks.annotations.sources import Given, sort_sources
from goldbench.tasks.annotations.tables import (
    Side,
    check_file_options,
    id_column,
    inputs_of,
    item_ids,
    numbered,
)
from goldbench.tasks.detection.boxes import FORMATS, TIE_BREAKER, UNNAMED
from goldbench.tasks.detection.formats.coco import Dataset
from goldbench.tasks.detection.formats.tables import read_dataset


def read_boxes(sources: Sources) -> Inputs:
    given, systems = sort_sources(sources, "detection")
    if given is None:
        raise InputError(
            f"Detection needs the gold's boxes. Give their file with {keyword('gold')}."
        )
    gold, owner = read_dataset(given, sources)
    truth = _side(gold, owner, given, "truth", sources)
    sides = {}
    for system in systems:
        own, owner = read_dataset(system, sources)
        if owner is None:
            _check_images(own, gold)
            own = Dataset(own.boxes, None, own.categories or gold.categories, gold.text_ids)
        sides[system.name] = _side(own, owner, system, "prediction", sources)
    check_file_options(sources, [side.table for side in (truth, *sides.values())])
    return inputs_of("image", truth, sides, sources)


def _side(dataset: Dataset, owner: Ints | None, given: Given, role: str, sources: Sources) -> Side:
    table, images, ids = dataset.boxes, dataset.images, None
    if images is not None and owner is not None:
        ids = item_ids(images, sources, (*names.IMAGE, "id"))
        image = (numbered(len(images)) if ids is None else ids).take(owner)
    else:
        if images is not None:
            if sources.id is not None:
                raise inapplicable("id", "a COCO file")
            ids = item_ids(images, Sources(id="id"), ())
        if not len(table):
            nothing = dict.fromkeys(("image", *UNNAMED), as_column([], ""))
            return Side(table, nothing, images, ids)
        image = id_column(table, sources, (*names.IMAGE, "frame", "id"), "image")
    columns = {"image": image, **_coordinates(table)}
    usual = (role, *names.CLASS, *(names.TRUTH if role == "truth" else names.PREDICTION))
    if dataset.categories and "category_id" in table:
        usual = ("category_id",)
    if (label := first_of(table, usual, given.answer)) is not None:
        columns[role] = _named(label, dataset.categories)
    if role == "truth":
        others = {
            "crowd": first_of(table, ("iscrowd", "is_crowd", "crowd")),
            "area": first_of(table, ("area",)),
        }
    else:
        others = {"score": first_of(table, names.SCORE, given.score)}
        others[TIE_BREAKER] = image if dataset.text_ids else None
    columns |= {name: column for name, column in others.items() if column is not None}
    return Side(table, columns, images, ids)


def _coordinates(table: Table) -> dict[str, Column]:
    for form, spellings in names.COORDINATES.items():
        for spelling in spellings:
            if all(name in table for name in spelling):
                return dict(zip(FORMATS[form], map(table.column, spelling), strict=True))
    is_coco = all(name in table for name in ("bbox", "image_id", "category_id"))
    roles = FORMATS["xywh"] if is_coco else UNNAMED
    if all(name in table for name in UNNAMED):
        return dict(zip(roles, map(table.column, UNNAMED), strict=True))
    box = first_of(table, names.BOX)
    if box is None:
        raise InputError(
            f"{table.label} has no boxes. {table.contents()}\nCall their columns x1, y1, x2 and "
            'y2, or x, y, width and height, or put the four numbers in a column called "box".'
        )
    rows, numbers = box.lists(separators=",; ")
    counts = np.bincount(rows, minlength=len(box))
    refuse(box, (counts != 4) & (counts != 0), "holds {}", "Give four numbers.")
    first = np.cumsum(counts) - counts
    return {role: numbers.take(np.where(counts, first + i, -1)) for i, role in enumerate(roles)}


def _named(column: Column, categories: Mapping[str, str]) -> Column:
    if column.name != "category_id" or not categories:
        return column
    refuse(column, column.missing(), "is empty", "Give each box its category.")
    ids = column.keys()
    return as_column([categories.get(key, key) for key in ids.names], column.name).take(ids.codes)


def _check_images(own: Dataset, gold: Dataset) -> None:
    """Two exports of the same pictures may number them differently."""

    def files(images: Table | None) -> dict[str | None, str]:
        if images is None or "file_name" not in images or "id" not in images:
            return {}
        pairs = zip(images.column("id").texts(), images.column("file_name").texts(), strict=True)
        return {key: name for key, name in pairs if name}

    ours = files(own.images)
    ids = {name: key for key, name in files(gold.images).items()} if ours else {}
    for key, name in ours.items():
        if ids.get(name, key) != key and name != files(gold.images).get(key):
            raise InputError(
                f"{own.boxes.label} gives {quoted(name)} the id {key}, and the gold gives it "
                f"{ids[name]}. Number the images as the gold does."
            )
