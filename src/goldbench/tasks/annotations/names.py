"""What the columns of boxes, spans and tags are usually called."""

from goldbench.core import roles

IMAGE = ("image", "image_id", "imageid", "image_name", "img", "img_id", "file_name", "filename")
BOX = ("box", "bbox", "boxes", "bboxes")
_EXTENTS = (("w", "h"), ("width", "height"))
_CENTRES = (("cx", "cy"), ("xc", "yc"), ("x_center", "y_center"), ("xcenter", "ycenter"))
_CORNERS = (("x", "y"), ("left", "top"), ("xmin", "ymin"), ("x_min", "y_min"))
COORDINATES = {
    "xyxy": (
        ("x1", "y1", "x2", "y2"),
        ("x0", "y0", "x1", "y1"),
        ("xmin", "ymin", "xmax", "ymax"),
        ("x_min", "y_min", "x_max", "y_max"),
        ("left", "top", "right", "bottom"),
    ),
    "cxcywh": tuple((*centre, *extent) for centre in _CENTRES for extent in _EXTENTS),
    "xywh": (
        ("bbox_x", "bbox_y", "bbox_width", "bbox_height"),
        *((*corner, *extent) for corner in _CORNERS for extent in _EXTENTS),
    ),
}
"""The names of a box's four columns, by the format that they imply."""
CLASS = (
    *("label", "labels", "class", "class_name", "category", "category_name", "type", "labelname"),
    *("entity_group", "entity_type", "entity", "tag", "category_id", "class_id", "cls", "name"),
)
SCORE = ("score", "scores", "confidence", "conf", "probability", "prob")

SENTENCE = ("sentence", "sentence_id", "sent_id", "sentence_#", "sent")
DOCUMENT = ("document", "document_id", "doc_id", "doc", "text_id", *SENTENCE)
START = ("start", "start_char", "start_offset", "char_start", "begin")
END = ("end", "end_char", "end_offset", "char_end", "stop")
WORD = ("word", "words", "token", "tokens")
MARKUP = ("tags", "tag", "ner_tags", "ner", "spans", "entities", "ents", "labels", "label")
"""Names for the tags or spans of a text, which do not say whose they are."""

TRUTH = tuple(name for tier in roles.TRUTH.usual[:2] for name in tier)
PREDICTION = tuple(name for tier in roles.PREDICTION.usual[:2] for name in tier)


PER_BOX = (*CLASS, *SCORE, "iscrowd", "crowd", "area")
"""What a box may have beside its place."""
