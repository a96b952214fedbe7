"""The task `segmentation`: how its inputs are prepared, and what it declares to the registry."""

import os
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from goldbench.core.inputs import Children, Inputs
from goldbench.core.labels import MISSING, Labels
from goldbench.core.options import Options
from goldbench.io.align.nesting import Nesting
from goldbench.io.columns.convert import as_column
from goldbench.io.formats.text import is_path
from goldbench.io.nested_reading import NestedFormat, first_sources
from goldbench.io.sources import Sources
from goldbench.tasks.annotations.names import IMAGE
from goldbench.tasks.base import Streaming, Task, children_of, when_used
from goldbench.tasks.options import NA, POSITIVE
from goldbench.tasks.segmentation.names import KEY, MASK_NAMES, not_in_gold
from goldbench.tasks.tokens.cells import TokenConfusion, label_metrics
from goldbench.tasks.tokens.labels import IGNORE, Labelled
from goldbench.tasks.tokens.problem import TokenProblem

_GLANCE = 100
_PICTURES = (".png", ".npy", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".gif", ".webp")


class Segmentation(TokenProblem):
    NOUN = "pixel"
    CATALOGUE = label_metrics(NOUN)
    DEFAULTS = ("jaccard_macro", "f1_macro", "accuracy", "jaccard", "precision", "recall")


def prepare(inputs: Inputs, options: Options) -> Segmentation:
    truth = children_of(inputs.gold)
    systems = {one.system: _labelled(children_of(one), truth) for one in inputs.systems}
    return Segmentation.of(inputs.gold, _labelled(truth, truth), systems, options, 0)


def _labelled(own: Children, gold: Children) -> Labelled:
    """Where it has no mask, the gold's pixels have no prediction."""
    absent = np.flatnonzero(~np.isin(gold.item, own.item))
    count, truth = (
        np.append(own.columns[role].numbers(), gold.columns[role].numbers()[absent]).astype(
            np.int64
        )
        for role in ("count", "truth")
    )
    side = Labelled(np.append(own.item, gold.item[absent]), count, as_column(truth, "").labels())
    if own is gold:
        return side
    said = own.columns["prediction"].labels()
    codes = np.append(said.codes, np.full(len(absent), MISSING))
    return replace(side, prediction=Labels(codes, said.names))


def _are_folders(sources: Sources) -> bool:
    return all(
        is_path(side)
        and os.path.isdir(side)  # noqa: PTH112
        and any(file.suffix.lower() in _PICTURES for file in islice(Path(side).rglob("*"), _GLANCE))
        for side in first_sources(sources)
    )


SEGMENTATION = Task(
    name="segmentation",
    catalogue=Segmentation.CATALOGUE,
    prepare=prepare,
    options=(IGNORE, NA, POSITIVE),
    format=NestedFormat(
        recognises=_are_folders,
        # Here a count is of pixels.
        nesting=Nesting(
            keys=(KEY,),
            scores_strays=False,
            of_items=("weight", "group", "time"),
            on_unmatched=not_in_gold,
        ),
        ids=("id", *IMAGE),
        names=MASK_NAMES,
        open=when_used(f"{__package__}.sources", "opened"),
        flatten=when_used(f"{__package__}.reading", "read_segmentation"),
        gold_names=MASK_NAMES,
        in_parts=when_used(f"{__package__}.reading", "in_parts"),
    ),
    streaming=Streaming(after_tally=(POSITIVE,)),
    tally=TokenConfusion,
)
