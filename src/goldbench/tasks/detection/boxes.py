"""Columns of coordinates, checked and turned into boxes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, keyword, listed
from goldbench.core.inputs import Column, refuse
from goldbench.tasks.annotations.items import annotated_rows, numbers_in
from goldbench.tasks.annotations.outcomes import Annotations

FORMATS = {
    "xyxy": ("x1", "y1", "x2", "y2"),
    "xywh": ("x", "y", "width", "height"),
    "cxcywh": ("cx", "cy", "width", "height"),
}
"""The roles of a box's four numbers."""
UNNAMED = ("box_1", "box_2", "box_3", "box_4")
"""The roles of four numbers whose meaning the source does not give."""
TIE_BREAKER = "tie_breaker"
"""The role of text whose order, in place of the images', settles equal scores."""

_CHOICES = (
    "xyxy for two corners, xywh for a corner, the width and the height, "
    "or cxcywh for the centre, the width and the height"
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Boxes(Annotations):
    """The bounding boxes of all images, with their areas, crowd flags and any confidence scores."""

    corners: Floats
    """Left, top, right and bottom, (boxes, 4)."""
    area: Floats
    size: Floats
    """What makes an object small or large: in COCO's gold, the area of its outline."""
    crowd: Bools
    score: Floats | None = None
    tie_breaker: Ints | None = None

    def take(self, index: Ints | Bools) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{k: v[index] for k, v in values.items() if v is not None})

    def plain(self, at: Ints, classes: NDArray[Any]) -> dict[str, Any]:
        """As torchvision has them."""
        scores = {} if self.score is None else {"scores": self.score[at]}
        return {"boxes": self.corners[at], "labels": classes[self.label[at]], **scores}


def _named_format(columns: Mapping[str, Column]) -> str | None:
    return next((name for name, roles in FORMATS.items() if roles[0] in columns), None)


def checked_format(name: str | None, sides: Sequence[Mapping[str, Column]]) -> str | None:
    """Returns the user's box format, or raises if the files or the columns' names contradict it."""
    named = [_named_format(columns) for columns in sides]
    if name and None not in named and name not in named:
        raise InputError(
            f"{keyword('box_format')} is {name}, but the files' format or their columns' names "
            f"say that the boxes are {named[0]}. Leave it out, or give the boxes as a table with "
            f"the columns {listed(FORMATS[name])}."
        )
    return name


def box_rows(columns: Mapping[str, Column]) -> Bools:
    """The rows that hold a box. The others only name an image."""
    roles = FORMATS.get(_named_format(columns) or "", UNNAMED)
    others = [role for role in ("truth", "prediction", "score") if role in columns]
    return annotated_rows([columns[role] for role in (*roles, *others)])


def boxes_of(
    columns: Mapping[str, Column], item: Ints, label: Ints, box_format: str | None
) -> Boxes:
    """Checks columns of coordinates in xyxy, xywh or cxcywh format, and makes `Boxes` of them."""
    wanted, named = box_rows(columns), _named_format(columns)
    own = [columns[role] for role in FORMATS.get(named or "", UNNAMED)]
    numbers = np.stack([numbers_in(column, wanted) for column in own], axis=1)
    form = named or box_format
    if form is None and wanted.any():
        raise InputError(
            f"does not say what its four numbers are. Set {keyword('box_format')} to {_CHOICES}.",
            at=own[0].place(int(wanted.argmax())),
        )
    first, second = numbers[:, :2], numbers[:, 2:]
    extent = second - first if form == "xyxy" else second
    for axis, side in enumerate(("width", "height")):
        fault = f"holds {{}}, which makes the box's {side} negative"
        refuse(own[2 + axis], extent[:, axis] < 0, fault, f"Check that the boxes are {form}.")
    if form == "cxcywh":
        first = first - extent / 2
    area = extent[:, 0] * extent[:, 1]
    return Boxes(
        item=item,
        label=label,
        corners=numbers if form == "xyxy" else np.hstack([first, first + extent]),
        area=area,
        size=_stated(columns.get("area"), area),
        crowd=_crowds(columns.get("crowd"), len(item)),
        score=numbers_in(columns["score"], wanted) if "score" in columns else None,
        tie_breaker=_text_order(columns[TIE_BREAKER]) if TIE_BREAKER in columns else None,
    ).take(wanted)


def _text_order(column: Column) -> Ints:
    keys = column.keys()
    return keys.recoded(np.argsort(np.argsort(keys.names)).tolist())


def _stated(column: Column | None, default: Floats) -> Floats:
    if column is None:
        return default
    values = numbers_in(column, np.zeros(len(column), dtype=bool))
    refuse(column, values < 0, "holds {}", "Give a number that is not negative.")
    return np.where(np.isnan(values), default, values)


def _crowds(column: Column | None, count: int) -> Bools:
    flags = _stated(column, np.zeros(count))
    if column is not None:
        refuse(column, ~np.isin(flags, (0, 1)), "holds {}", "Give 1 for a crowd and 0 otherwise.")
    return flags > 0
