"""Semantic segmentation: a class for each pixel or voxel. The unit is the image."""

import os
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from goldbench.core.arrays import Bools
from goldbench.core.errors import InputError, counted, keyword, listed
from goldbench.core.inputs import Children, Inputs
from goldbench.core.labels import MISSING, Labels
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.io.align.nesting import Nesting
from goldbench.io.columns.convert import as_column
from goldbench.io.formats.text import is_path
from goldbench.io.sources import Sources
from goldbench.tasks.annotations.sources import first_sources
from goldbench.tasks.base import Format, Part, Task, children_of
from goldbench.tasks.options import POSITIVE
from goldbench.tasks.segmentation.names import KEY, MASK_NAMES, not_in_gold
from goldbench.tasks.tokens.cells import TokenConfusion, label_metrics
from goldbench.tasks.tokens.labels import IGNORE, Labelled
from goldbench.tasks.tokens.problem import TokenProblem

_GLANCE = 100


class Segmentation(TokenProblem):
    NOUN = "pixel"
    CATALOGUE = label_metrics(NOUN)
    DEFAULTS = ("jaccard_macro", "f1_macro", "accuracy", "jaccard", "precision", "recall")


def prepare(inputs: Inputs, options: Options) -> Segmentation:
    """A mask may be absent until here, since a benchmark may ask for only some of the gold's."""
    absent = {
        one.system: np.bincount(children_of(one).item, minlength=len(inputs.gold)) == 0
        for one in inputs.systems
    }
    findings = [_on_absent(inputs, s, own, options) for s, own in absent.items() if own.any()]
    given = len(inputs.gold)
    if findings and options.missing == "drop":
        inputs = inputs.take(np.flatnonzero(~np.any(list(absent.values()), axis=0)))
    truth = children_of(inputs.gold)
    systems = {one.system: _labelled(children_of(one), truth) for one in inputs.systems}
    gaps = given - len(inputs.gold)
    problem = Segmentation.of(inputs.gold, _labelled(truth, truth), systems, options, gaps)
    return replace(problem, findings=[*findings, *problem.findings])


def _on_absent(inputs: Inputs, system: str, absent: Bools, options: Options) -> Finding:
    ids = inputs.gold.columns["id"].take(np.flatnonzero(absent)).texts()
    fault = f"{system} has no mask for {counted(len(ids), KEY)} of the gold ({listed(ids, 3)})."
    if options.missing == "error":
        raise InputError(
            f"{fault}\nAdd them, or pass {keyword('missing', 'drop')} to leave them out, or "
            f"{keyword('missing', 'wrong')} to count them as errors."
        )
    code, fate = {
        "drop": ("missing-dropped", "They were left out, for every system."),
        "wrong": ("missing-counted-wrong", "All their pixels count as wrong."),
    }[options.missing]
    return Finding(code, "warning", f"{fault} {fate}", evidence={"ids": list(ids[:100])})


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
        and any(file.suffix == ".png" for file in islice(Path(side).rglob("*"), _GLANCE))
        for side in first_sources(sources)
    )


def _read(sources: Sources) -> Inputs:
    # Imported late, because it brings in Polars.
    from goldbench.tasks.segmentation.reading import read_segmentation

    return read_segmentation(sources)


def _in_parts(sources: Sources) -> list[Part]:
    from goldbench.tasks.segmentation.reading import in_parts

    return in_parts(sources)


SEGMENTATION = Task(
    name="segmentation",
    catalogue=Segmentation.CATALOGUE,
    prepare=prepare,
    options=(IGNORE, POSITIVE),
    format=Format(
        recognises=_are_folders,
        read=_read,
        nesting=Nesting(keys=(KEY,), scores_strays=False, on_strays=not_in_gold),
        gold_names=MASK_NAMES,
        in_parts=_in_parts,
    ),
    streams=True,
    after_tally=(POSITIVE,),
    tally=TokenConfusion,
)
