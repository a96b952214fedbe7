"""The task `detection`: how its inputs are prepared, and what it declares to the registry."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Children, Inputs
from goldbench.core.metric import Metric
from goldbench.core.options import Option, Options, choice, number
from goldbench.core.result import Axis, Curve, Drawing, Finding
from goldbench.inference.resampling.units import Units
from goldbench.tasks.annotations.items import class_codes
from goldbench.tasks.annotations.problem import AnnotationProblem
from goldbench.tasks.base import Task, children_of, weights_of
from goldbench.tasks.classes import ClassBook
from goldbench.tasks.detection.average_precision import RECALLS, View
from goldbench.tasks.detection.boxes import FORMATS, Boxes, box_rows, boxes_of, checked_format
from goldbench.tasks.detection.formats.format import BOX_ROLE, FORMAT
from goldbench.tasks.detection.matching import overlaps
from goldbench.tasks.detection.metrics import AP50, BY_CLASS, CATALOGUE, COCO_NUMBERS
from goldbench.tasks.detection.rows import MOST_BOXES, SCORES, Detected, Ranking, outcomes_of
from goldbench.tasks.options import THRESHOLD, thresholds_of
from goldbench.tasks.problem import Details
from goldbench.tasks.rates import CLASS_NOT_IN_GOLD

CLASSES_SCARCE = FindingType(
    "classes-scarce",
    "warning",
    "Many classes are in so few images that average precision runs high.",
)
BOXES_RELATIVE = FindingType(
    "boxes-relative", "info", "Boxes look like shares of the image, so all count as small."
)
BOXES_BEYOND_LIMIT = FindingType(
    "boxes-beyond-limit", "warning", "An image has more boxes than average precision looks at."
)
BOXES_SCALE = FindingType(
    "boxes-scale",
    "warning",
    "A system's boxes and the gold's seem to be in different units.",
    "Give both on the same scale.",
)

IOU = Option[float](
    "iou",
    float,
    "Detection: least overlap of a found box (0.5).",
    number(1e-12, 1, "above 0 and at most 1"),
)
BOX_FORMAT = Option[str](
    "box_format",
    str,
    "Detection: xyxy, xywh or cxcywh, of the boxes.",
    choice(*FORMATS),
    "system",
)
_RATES = ("f1", "precision", "recall")
_ONLY_CLASS = "object"
_FEW_IMAGES = 5
DRAWING = Drawing(
    "Precision and recall",
    "Nearer the top right is better: the mean over classes, at an overlap (IoU) of 0.5.",
    Axis("Recall", "unit"),
    Axis("Precision", "unit"),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Detection(AnnotationProblem[Detected]):
    brief: bool
    """Whether no metric was asked for, so that only the main ones are given for each class."""

    def by_class(self, metric: Metric) -> Metric | None:
        main = metric.name in ("AP", *_RATES)
        return super().by_class(metric) if main or not self.brief else None

    def in_one_place(self, rows: Detected, gold: Ints, predicted: Ints) -> tuple[Ints, Ints]:
        sides = [
            side.take(at)
            for side, at in zip(rows.sides, (gold, predicted), strict=True)
            if isinstance(side, Boxes)
        ]
        ours, theirs = (replace(side, label=np.zeros_like(side.label)) for side in sides)
        found = overlaps(ours, theirs, 0.5)
        return gold[found.gold], predicted[found.predicted]

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        curves = [
            Curve(kind="pr", system=system, x=RECALLS.tolist(), y=curve.tolist(), drawing=DRAWING)
            for system, rows in self.systems.items()
            if not rows.lacks(SCORES) and (curve := AP50.curve(rows)) is not None
        ]
        details = replace(super().details(metrics, units, options), curves=curves)
        rows = next(iter(self.systems.values()))
        rough = [m.name for m in metrics if isinstance(m.focus, View) and _scarce(m.focus, rows)]
        if not rough:
            return details
        message = (
            f"A quarter or more of the classes behind {listed(rough, 3)} are in fewer than "
            f"{_FEW_IMAGES} images. AP runs high on so few, and the intervals are rough."
        )
        scarce = CLASSES_SCARCE.doubt(
            message,
            evidence={"metrics": rough},
            note="many classes are in few images, so the interval is rough",
            estimates=[(None, name) for name in rough],
        )
        return replace(details, findings=[*details.findings, scarce])


def _scarce(view: View, rows: Detected) -> bool:
    owner, label = view.gold_boxes(rows)
    _, images = np.unique(np.unique(label * len(rows) + owner) // len(rows), return_counts=True)
    return len(images) > 1 and bool(np.mean(images < _FEW_IMAGES) >= 1 / 4)


def prepare(inputs: Inputs, options: Options) -> Detection:
    sides = {one.system: children_of(one) for one in inputs.systems}
    gold, iou = children_of(inputs.gold).columns, options[IOU] or 0.5
    form = checked_format(options[BOX_FORMAT], [gold, *(one.columns for one in sides.values())])
    book = ClassBook(list(gold["truth"].labels().names) if "truth" in gold else [])

    def boxes(side: Children, role: str, name: str) -> Boxes:
        columns, wanted = side.columns, box_rows(side.columns)
        if role in columns:
            labels = class_codes(columns[role], wanted, book, name)
        else:
            labels = np.full(len(wanted), book.add(_ONLY_CLASS) if wanted.any() else 0)
        if wanted.any() and box_rows(gold).any() and (role in columns) != ("truth" in gold):
            has, lacks = (name, "the gold") if role in columns else ("The gold", name)
            raise InputError(
                f"{has} gives each box a class, and {lacks} gives none. Name the columns with "
                f"{keyword('truth')} and {keyword('prediction')}, or leave the classes out of "
                "both."
            )
        return boxes_of(columns, side.item, labels, form)

    truth = boxes(children_of(inputs.gold), "truth", "The gold")
    answers = {name: boxes(side, "prediction", name) for name, side in sides.items()}
    classes, systems = tuple(book.names) or (_ONLY_CLASS,), {}
    cuts = thresholds_of(options, answers)
    for name, predicted in answers.items():
        ranking = Ranking.of(truth, predicted, iou)
        systems[name] = Detected(
            items=np.arange(len(inputs.gold)),
            weights=weights_of(inputs.gold),
            sides=(truth, predicted),
            classes=classes,
            ranking=ranking,
            outcomes=outcomes_of(ranking, iou, cuts[name]),
        )
    if unscored := [n for n, rows in systems.items() if cuts[n] is not None and rows.lacks(SCORES)]:
        raise InputError(
            f"{keyword('threshold')} cuts scores, and {quoted(unscored[0])} has none. Name their "
            f"column with {keyword('score')}, or leave it out."
        )
    given = options[THRESHOLD]
    least = "each system's threshold" if isinstance(given, dict) else f"a score of {given or 0:g}"
    cut = "" if given is None else f", from {least}"
    findings = [one for name, rows in systems.items() for one in _doubts(name, rows)]
    return Detection(
        systems=systems,
        items=inputs.gold,
        unit="image",
        classes=classes,
        defaults=_RATES if unscored else (*COCO_NUMBERS, *_RATES),
        findings=[*book.findings, *_scale_doubts(truth, answers), *findings],
        title=f"Boxes at an IoU of {iou:g}{cut}",
        class_forms=BY_CLASS,
        brief=not options.metrics,
    )


def _scale_doubts(gold: Boxes, answers: Mapping[str, Boxes]) -> Iterator[Finding]:
    def relative(boxes: Boxes) -> bool:
        return bool(boxes.corners.max() < 2)

    if not len(gold.item):
        return
    if relative(gold) and gold.size.max() < 4:
        message = "The boxes look like shares of the image, not pixels, so all count as small."
        yield BOXES_RELATIVE(message)
    for name, predicted in answers.items():
        if len(predicted.item) and relative(predicted) != relative(gold):
            message = f"Of {name} and the gold, one seems to be in pixels and one in shares."
            yield BOXES_SCALE(message)


def _doubts(system: str, rows: Detected) -> Iterator[Finding]:
    ranking = rows.ranking
    strangers = np.setdiff1d(ranking.predicted.label, ranking.gold.label[~ranking.gold.crowd])
    if names := [rows.classes[label] for label in strangers]:
        message = (
            f"{system} predicts {listed(names)}, of which the gold has no boxes. "
            "They count against precision and F1, but AP and AR leave such classes out."
        )
        yield CLASS_NOT_IN_GOLD(message, evidence={"classes": names[:100]})
    if not rows.lacks(SCORES) and (beyond := int((ranking.place >= MOST_BOXES).sum())):
        message = (
            f"AP and AR look at the best {MOST_BOXES} boxes of each image and class, which leaves "
            f"out {counted(beyond, 'box')} of {system}. Precision, recall and F1 count all."
        )
        yield BOXES_BEYOND_LIMIT(message, evidence={"boxes": beyond})


DETECTION = Task(
    name="detection",
    catalogue=CATALOGUE,
    prepare=prepare,
    options=(IOU, BOX_FORMAT, THRESHOLD),
    roles=(BOX_ROLE,),
    format=FORMAT,
)
