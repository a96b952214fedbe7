"""Boxes: COCO JSON, tables with a row for each box, and lists with an entry for each image."""

from goldbench.core.garbage import uncollected
from goldbench.core.inputs import Inputs
from goldbench.io.sources import Sources
from goldbench.tasks.annotations.names import BOX, COORDINATES, IMAGE, MARKUP
from goldbench.tasks.annotations.sources import first_sources, names_in, nesting
from goldbench.tasks.base import Format
from goldbench.tasks.detection.formats.unsupported import per_image_format

_COCO_PARTS = {"images", "annotations", "categories", "licenses", "info"}
_COCO_FIELDS = {"bbox", "segmentation", "file_name"}


def recognises(sources: Sources) -> bool:
    gold, system = first_sources(sources)
    predicted = names_in(system)
    is_results = {"image_id", "category_id", "score"} <= predicted and predicted & {
        "bbox",
        "segmentation",
    }
    if is_results or per_image_format(gold, folders_only=True):
        return True
    if gold is None or (predicted and not _has_boxes(predicted) and not predicted & _COCO_PARTS):
        return False
    truth = names_in(gold)
    if len(truth & _COCO_PARTS) > 1 or (truth & _COCO_PARTS and truth & _COCO_FIELDS):
        return True
    # Where both sides give each box an id, the boxes are given and only their classes are judged.
    return _has_boxes(truth) and "id" not in truth & predicted


def _has_boxes(names: set[str]) -> bool:
    if "boxes" in names:
        return True
    spelled = any(names.issuperset(own) for usual in COORDINATES.values() for own in usual)
    return not names.isdisjoint(IMAGE) and (spelled or not names.isdisjoint(BOX))


def read(sources: Sources) -> Inputs:
    # Imported late, because it brings in Polars and every evaluation calls `recognises`.
    from goldbench.tasks.detection.formats.roles import read_boxes

    with uncollected():
        return read_boxes(sources)


FORMAT = Format(
    recognises=recognises, read=read, nesting=nesting("image"), gold_names=(*MARKUP, *BOX)
)
