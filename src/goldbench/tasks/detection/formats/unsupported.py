"""Annotations that are not read, or not by their own rules, and what to tell their user."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldbench.core.errors import InputError
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.io.formats.glance import first_line, opening
from goldbench.io.formats.text import is_path
from goldbench.tasks.annotations.names import BOX, COORDINATES

if TYPE_CHECKING:
    from goldbench.io.table import Table

FEDERATED_GOLD = FindingType(
    "federated-gold",
    "warning",
    "The gold is annotated as LVIS is, and was scored by COCO's rules.",
    "Use the LVIS API for numbers that compare with published ones.",
)

_FILES_SEEN = 50
_YOLO_LINE = re.compile(r"[0-9]+(?: +[01](?:\.[0-9]+)?(?:e-[0-9]+)?){4,}")
_BOX_LINE = re.compile(r"(?:[^\s,]+[ ,]+)?(?:-?[0-9.]+[ ,]+){3,}-?[0-9.]+(?:[ ,]+\S+){0,2}")
_MASKS = ("segmentation", "masks", "mask", "segments_info")
_REMEDY = (
    "Convert the boxes to COCO's JSON, or to one table with the columns image, label, x1, y1, x2 "
    "and y2, and score for predictions."
)


def per_image_format(source: Any, *, folders_only: bool = False) -> str | None:
    """The name of the format, if this is a file, or a folder of files, for one image each."""
    if not is_path(source):
        return None
    is_folder = os.path.isdir(source)  # noqa: PTH112 - Path's own raises for a name that is too long
    if folders_only and not is_folder:
        return None
    for file in islice(Path(source).iterdir(), _FILES_SEEN) if is_folder else [Path(source)]:
        text = opening(file)
        if text.lstrip().startswith("<") and "<annotation" in text:
            return "Pascal VOC's XML"
        line = first_line(text)
        if str(file).endswith(".txt") and "." in line and _YOLO_LINE.fullmatch(line):
            return "YOLO's text format"
        if is_folder and file.suffix == ".txt" and _BOX_LINE.fullmatch(line):
            return "a text format of boxes"
    return None


def refuse_per_image_files(source: Any) -> None:
    """Raises for unsupported files of one image each, such as Pascal VOC XML, YOLO or PNG masks."""
    if name := per_image_format(source):
        raise InputError(
            f"{source} is in {name}, a file for each image, which is not read.\n{_REMEDY}"
        )
    if is_path(source) and os.path.isdir(source) and any(Path(source).glob("*.png")):  # noqa: PTH112
        raise _masks_error(str(source))


def refuse_masks(fields: "Table | Mapping[Any, Any]", label: str) -> None:
    """Raises if annotations have segmentation masks but no bounding boxes."""
    spelled = (spelling for usual in COORDINATES.values() for spelling in usual)
    has_boxes = any(name in fields for name in (*BOX, *(own[0] for own in spelled)))
    if not has_boxes and any(name in fields for name in _MASKS):
        raise _masks_error(label)


def _masks_error(label: str) -> InputError:
    return InputError(
        f"{label} has masks and no boxes, and detection scores only boxes.\nGive each object its "
        "box, or score a label for each pixel with the task segmentation."
    )


def other_rules(images: "Table | None", label: str) -> Iterator[Finding]:
    """Warns of an LVIS gold, which looks like COCO but covers only some categories per image."""
    if images is not None and any(
        name in images for name in ("neg_category_ids", "not_exhaustive_category_ids")
    ):
        yield FEDERATED_GOLD(
            f"{label} is annotated as LVIS is, for only some categories in each image, and was "
            "scored by COCO's rules. Boxes of a category that an image was not checked for count "
            "as spurious, so AP and precision are too low, and are not LVIS's numbers."
        )
