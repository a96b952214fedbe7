"""The declaration of how the files and tables of detection are recognised and read."""

from goldbench.core.roles import Role
from goldbench.io.nested_reading import NestedFormat, first_sources
from goldbench.io.sources import Sources
from goldbench.tasks.annotations.names import BOX, COORDINATES, IMAGE, MARKUP, PER_BOX
from goldbench.tasks.annotations.sources import names_in, nesting
from goldbench.tasks.base import when_used
from goldbench.tasks.detection.boxes import UNNAMED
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


BOX_ROLE = Role(
    "box",
    of_children=True,
    several=True,
    help="Detection: column of boxes, or repeat it for the four numbers.",
)
_CORNERS = (name for usual in COORDINATES.values() for spelling in usual for name in spelling)

FORMAT = NestedFormat(
    recognises=recognises,
    nesting=nesting("image", may_be_empty=("image",)),
    ids=(*IMAGE, "frame", "id"),
    names=(*PER_BOX, *BOX, *_CORNERS, *UNNAMED, "segmentation", "keypoints"),
    open=when_used(f"{__package__}.tables", "opened"),
    flatten=when_used(f"{__package__}.roles", "read_boxes"),
    gold_names=(*MARKUP, *BOX),
)
