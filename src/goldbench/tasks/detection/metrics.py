"""COCO's twelve summary numbers, and the rates at one IoU threshold."""

import re
from dataclasses import replace

import numpy as np

from goldbench.core.metric import HIGH, Metric
from goldbench.inference.assumptions import Violation
from goldbench.inference.intervals.dirichlet import Dirichlet
from goldbench.inference.resampling.samples import TallySample
from goldbench.tasks.annotations.outcomes import add_annotation_rates
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.detection.average_precision import Credits, Precision, Recall
from goldbench.tasks.detection.rows import SCORES
from goldbench.tasks.rare_classes import rare_classes

_OTHER_SPELLING = re.compile(r"(?i)m?(a[pr])[_@]?(?:0?\.)?(\d*|s|m|l|small|medium|large)")
_SIZES = {"small": "up to 32²", "medium": "from 32² to 96²", "large": "at least 96²"}


def _respelled(name: str) -> str:
    """`mAP`, `map_50`, `AP@0.5`, `AR@10` and `APs` are in use elsewhere."""
    parts = _OTHER_SPELLING.fullmatch(name)
    if parts is None:
        return name
    suffix = parts[2].lower()
    size = next((f"_{size}" for size in _SIZES if suffix and size.startswith(suffix)), None)
    return parts[1] + (size or ("50" if suffix == "5" else suffix))


def _rare_in_gold(sample: TallySample) -> Violation | None:
    """Not for one size of object, since a class that is never small is not an unseen one."""
    credits = sample.tallied.buckets
    if credits.frame.size != "all":
        return None
    return rare_classes(np.count_nonzero(credits.sums[:, 0], axis=0))


CATALOGUE = Catalogue(_respelled)
AP50 = Precision(levels=(0, 1))
_AP = "Average precision, averaged over the gold's classes"
_AR = "Recall, averaged over classes and the IoU thresholds 0.5 to 0.95"
_COCO: dict[str, tuple[Precision | Recall, str]] = {
    "AP": (Precision(), f"{_AP} and the IoU thresholds 0.5 to 0.95: COCO's mAP."),
    "AP50": (AP50, f"{_AP}, at an IoU of 0.5."),
    "AP75": (Precision(levels=(5, 6)), f"{_AP}, at an IoU of 0.75."),
    **{
        f"AP_{size}": (Precision(size), f"`AP` on objects with an area of {area} pixels.")
        for size, area in _SIZES.items()
    },
    **{
        f"AR{most}": (Recall(most=most), f"{_AR}, of the best {most} in each image and class.")
        for most in (1, 10, 100)
    },
    **{
        f"AR_{size}": (Recall(size), f"`AR100` on objects with an area of {area} pixels.")
        for size, area in _SIZES.items()
    },
}
COCO_NUMBERS = tuple(_COCO)

for _name, (_view, _summary) in _COCO.items():
    CATALOGUE.add(
        Metric(
            name=_name,
            summary=_summary,
            form=Credits,
            function=Credits.mean,
            focus=_view,
            best=HIGH,
            range=(0, 1),
            needs=SCORES,
            interval=Dirichlet(pseudo_observations=1, debiased=True, check=_rare_in_gold),
            undefined=f"the gold has no {'' if _view.size == 'all' else _view.size + ' '}boxes",
        )
    )

BY_CLASS = add_annotation_rates(CATALOGUE, "boxes")
for _metric in CATALOGUE:
    if _metric.form is Credits:
        BY_CLASS.add(
            replace(
                _metric,
                function=Credits.of_classes,
                per_class=True,
                interval=Dirichlet(pseudo_observations=None),
            )
        )
