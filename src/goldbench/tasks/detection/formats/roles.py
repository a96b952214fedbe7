"""Finds the image, the class, the coordinates and the score among the columns of each side."""

from collections.abc import Mapping, Sequence

import numpy as np

from goldbench.core.errors import InputError, inapplicable, keyword, quoted
from goldbench.core.garbage import uncollected
from goldbench.core.inputs import Column, Inputs, refuse
from goldbench.io.columns.convert import as_column
from goldbench.io.formats.tables import check_hints
from goldbench.io.names import names_among
from goldbench.io.nested_reading import Given, Sides
from goldbench.io.schema.roles import first_of
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.annotations import names
from goldbench.tasks.annotations.tables import (
    AnnotationTable,
    id_column,
    inputs_of,
    item_ids,
    numbered,
)
from goldbench.tasks.detection.boxes import FORMATS, TIE_BREAKER, UNNAMED
from goldbench.tasks.detection.formats.coco import Dataset


@uncollected()
def read_boxes(sides: Sides) -> Inputs:
    """A row for each box."""
    given, systems, sources = sides
    if given is None or sources.gold is None:
        raise InputError(
            f"Detection needs the gold's boxes. Give their file with {keyword('gold')}."
        )
    gold = _dataset(given)
    truth = _side(gold, given, "truth", sources)
    answers = {}
    for system in systems:
        if (own := _dataset(system)).owner is None:
            _check_images(own, gold)
            own = Dataset(own.boxes, None, own.categories or gold.categories, gold.text_ids)
        answers[system.name] = _side(own, system, "prediction", sources)
    check_hints(sources.hints, [side.table for side in (truth, *answers.values())])
    return inputs_of("image", truth, answers, sources)


def _dataset(given: Given) -> Dataset:
    return given.source if isinstance(given.source, Dataset) else Dataset(given.source)


def _side(dataset: Dataset, given: Given, role: str, sources: Sources) -> AnnotationTable:
    table, images, owner, ids = dataset.boxes, dataset.images, dataset.owner, None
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
            return AnnotationTable(table, nothing, images, ids)
        image = id_column(table, sources, (*names.IMAGE, "frame", "id"), "image")
    columns = {"image": image, **_coordinates(table, names_among(sources.extras.get("box")))}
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
    return AnnotationTable(table, columns, images, ids)


def _coordinates(table: Table, named: Sequence[str]) -> dict[str, Column]:
    """Columns that the user named need only be on one side."""
    if len(named) not in (0, 1, 4):
        raise InputError(f"{keyword('box')} names {len(named)} columns. Name one, or four.")
    named = named if all(name in table for name in named) else ()
    if len(named) == 4:
        return dict(zip(UNNAMED, map(table.column, named), strict=True))
    for form, spellings in () if named else names.COORDINATES.items():
        for spelling in spellings:
            if all(name in table for name in spelling):
                return dict(zip(FORMATS[form], map(table.column, spelling), strict=True))
    is_coco = all(name in table for name in ("bbox", "image_id", "category_id"))
    roles = FORMATS["xywh"] if is_coco else UNNAMED
    if not named and all(name in table for name in UNNAMED):
        return dict(zip(roles, map(table.column, UNNAMED), strict=True))
    box = first_of(table, names.BOX, *named)
    if box is None:
        raise InputError(
            f"{table.label} has no boxes. {table.contents()}\nCall their columns x1, y1, x2 and "
            'y2, or x, y, width and height, or put the four numbers in a column called "box", '
            f"or name them with {keyword('box')}."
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
    classes = as_column([categories.get(key, key) for key in ids.names], column.name)
    return as_column(classes.take(ids.codes).series(), column.name, column.origin)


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
