"""Pairs each system's masks with the gold's, and keeps only the counts of their pixels.

The gold has a row for each class of each image, with a checksum of the mask, so that a record
knows its gold. A system has a row for each cell of each image's confusion matrix.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, inapplicable, keyword, quoted, with_faults_of
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Gold, Inputs, Predictions
from goldbench.core.parallel import in_threads
from goldbench.core.progress import tracked
from goldbench.core.result import Finding
from goldbench.core.schema import Schema
from goldbench.io.align.join import Keyed, align
from goldbench.io.columns.convert import as_column
from goldbench.io.formats.tables import check_hints
from goldbench.io.formats.text import is_path
from goldbench.io.names import are_names
from goldbench.io.nested_reading import Given, Part, Sides
from goldbench.io.schema.roles import item_columns
from goldbench.io.sources import Sources
from goldbench.tasks.annotations.tables import numbered
from goldbench.tasks.segmentation.masks import Mask
from goldbench.tasks.segmentation.names import KEY, not_in_gold
from goldbench.tasks.segmentation.sources import Masks, masks_of
from goldbench.tasks.tokens.arrays import ARGMAX

MASK_LAYOUT = FindingType("mask-layout", "warning", "How the axes or colours of masks were read.")

PART_MASKS = 200
_THREADED_PIXELS = 1 << 15

Counts = tuple[Ints, ...]


@dataclass(frozen=True, eq=False)
class _Paired:
    """Masks that are listed and not yet read."""

    ids: Column
    extras: Gold
    gold: Any
    systems: Mapping[str, tuple[Any, Sequence[int]]]
    """Each one's masks, and which goes with each of the gold's, or -1."""
    findings: Sequence[Finding]
    threaded: bool

    def part(self, items: range) -> "_Paired":
        """With nothing of the other items, since it may travel."""
        systems = {}
        for name, (each, rows) in self.systems.items():
            masks = [_anywhere(each[rows[at]]) if rows[at] >= 0 else None for at in items]
            systems[name] = masks, [-1 if one is None else at for at, one in enumerate(masks)]
        kept, gold = np.array(items), [_anywhere(self.gold[at]) for at in items]
        return _Paired(
            self.ids.take(kept), self.extras.take(kept), gold, systems, self.findings, False
        )

    def read(self) -> Inputs:
        names, each = [str(name) for name in self.ids.texts()], range(len(self.ids))

        def count(at: int) -> list[Counts | None]:
            masks = {k: own[rows[at]] for k, (own, rows) in self.systems.items() if rows[at] >= 0}
            truth, cells = _counts(names[at], self.gold[at], masks)
            return [truth, *map(cells.get, self.systems)]

        work = in_threads(count, each) if self.threaded else map(count, each)
        truth, *cells = zip(*tracked(work, len(each), "Reading masks"), strict=True)
        item, columns = _stacked(truth, ("truth", "count", "checksum"), self.ids)
        extras = self.extras.take(item)
        return Inputs(
            Gold({**columns, **extras.columns}, extras.by),
            tuple(
                Predictions(name, _stacked(own, ("truth", "prediction", "count"), self.ids)[1])
                for name, own in zip(self.systems, cells, strict=True)
            ),
            schema=Schema.of(extras.columns.items()),
            findings=tuple(self.findings),
        )


def read_segmentation(sides: Sides) -> Inputs:
    """All the masks at once."""
    return _listed(sides).read()


def in_parts(sides: Sides) -> list[Part]:
    """The masks, some images at a time."""
    whole = _listed(sides)
    items = range(len(whole.ids))
    return [Part(at, whole.part(items[at : at + PART_MASKS]).read) for at in items[::PART_MASKS]]


def _anywhere(mask: Any) -> Any:
    """A worker has a working folder of its own."""
    return mask.absolute() if isinstance(mask, Path) else mask


def _listed(sides: Sides) -> _Paired:
    given, answers, sources = sides
    if sources.score is not None:
        raise inapplicable("score", "segmentation")
    shared, copies = (
        sources.gold is None,
        given is None and len({id(a.source) for a in answers}) > 1,
    )
    given = given or Given("gold", answers[0].source, sources.truth)

    def each_system() -> dict[str, Masks]:
        return {one.name: masks_of(one, "prediction", sources, shared=shared) for one in answers}

    with with_faults_of(each_system):
        gold = masks_of(given, "truth", sources, shared=shared)
    if shared and (not gold.table.names or copies):
        raise InputError(f"Give the gold's masks once, with {keyword('gold')}.")
    if not len(gold.each):
        raise InputError("The gold standard has no masks. Give at least one.")
    systems = each_system()
    tables = [side.table for side in (gold, *systems.values())]
    check_hints(sources.hints, tables)
    _check_columns(sources, given, gold, answers, systems)
    ids = numbered(len(gold.each)) if gold.ids is None else gold.ids
    names = [str(name) for name in ids.texts()]
    findings = [one for table in tables for one in table.findings]
    paired = {name: (own.each, _paired(gold, name, own, findings)) for name, own in systems.items()}
    extras = item_columns(gold.table, sources, ids)
    first = Mask.read(gold.each[0], _called("the gold", names[0]))
    noticed = {one.message: one for one in (*findings, *_on_layout(gold, first))}.values()
    return _Paired(ids, extras, gold.each, paired, [*noticed], first.codes.size >= _THREADED_PIXELS)


def _check_columns(
    sources: Sources,
    given: Given,
    gold: Masks,
    answers: Sequence[Given],
    systems: Mapping[str, Masks],
) -> None:
    """A folder or an array has no columns to name."""
    named = {"truth": given.answer, "id": sources.id, "group": sources.group, "by": sources.by}
    named["weight"] = sources.weight
    sides = [(gold, named), *((systems[a.name], {"prediction": a.answer}) for a in answers)]
    for side, columns in sides:
        for role, column in columns.items():
            is_list = are_names(column) and len(column) != len(side.each)
            if not side.table.names and (isinstance(column, str) or is_list):
                raise InputError(
                    f"{keyword(role)} names a column, and {side.table.label} has none. Give a "
                    'table with "id", the path of each "mask", and that column.'
                )


def _paired(gold: Masks, system: str, own: Masks, findings: list[Finding]) -> Sequence[int]:
    """The system's mask for each of the gold's, or -1. A benchmark may ask for only some."""
    if (gold.ids is None or own.ids is None) and not (gold.ordered and own.ordered):
        folder, array = (own, gold) if gold.ordered else (gold, own)
        raise InputError(
            f"{folder.table.label} names its masks and {array.table.label} does not, so they "
            f"cannot be paired. Give both as folders, or list the names in {keyword('id')}."
        )
    items = Keyed("the gold", len(gold.each), gold.ids)
    joined = align(items, Keyed(system, len(own.each), own.ids), "drop")
    if own.ids is not None and len(unmatched := joined.unmatched):
        findings.append(not_in_gold(KEY, system, list(map(str, own.ids.take(unmatched).texts()))))
    return range(items.size) if joined.rows is None else joined.rows.tolist()


def _called(side: str, image: str) -> str:
    return f"The mask of {side} for image {quoted(image)}"


def _counts(image: str, source: Any, masks: Mapping[str, Any]) -> tuple[Counts, dict[str, Counts]]:
    gold, cells = Mask.read(source, _called("the gold", image)), dict[str, Counts]()
    for system, own in masks.items():
        mask = Mask.read(own, _called(system, image))
        if mask.codes.shape != gold.codes.shape:
            resize = "Resize it to the gold's, by nearest neighbour."
            raise InputError(
                f"{_called(system, image)} has the shape {mask.codes.shape}, and the gold's has "
                f"{gold.codes.shape}. {ARGMAX if mask.codes.ndim > gold.codes.ndim else resize}"
            )
        cells[system] = mask.against(gold)
    if cells:
        truth, _, count = next(iter(cells.values()))
        starts = np.flatnonzero(np.append(True, truth[1:] != truth[:-1]))
        classes, sizes = truth[starts], np.add.reduceat(count, starts)
    else:
        classes, sizes = gold.classes()
    return (classes, sizes, np.full(len(classes), gold.checksum())), cells


def _stacked(
    each: Sequence[Counts | None], roles: Sequence[str], ids: Column
) -> tuple[Ints, dict[str, Column]]:
    item = np.repeat(np.arange(len(each)), [0 if own is None else len(own[0]) for own in each])
    nothing = (np.zeros(0, np.int64),) * len(roles)
    parts = zip(roles, zip(nothing, *filter(None, each), strict=True), strict=True)
    columns = {role: as_column(np.concatenate(own), role) for role, own in parts}
    return item, {KEY: ids.take(item), **columns}


def _on_layout(gold: Masks, first: Mask) -> list[Finding]:
    """Arrays that can be read as masks, and probably are something else."""
    codes, finding = first.codes, MASK_LAYOUT("")
    are_rows = codes.ndim == 1 and gold.ids is None and not is_path(gold.each[0])
    if are_rows and np.ndim(gold.each[0]) < 2 and len(set(map(np.size, gold.each))) == 1:
        message = "The gold has under three axes, so each of its rows was taken for an image."
        return [replace(finding, message=message, remedy="If it is one image, give [mask].")]
    if codes.ndim < 3:
        return []
    if (first.low, first.span) == (0, 2) and any((codes.sum(a) == 1).all() for a in (0, -1)):
        message = "The gold seems to be one-hot, and was read as volumes of the classes 0 and 1."
        return [replace(finding, message=message, remedy="Take the argmax over the classes.")]
    if codes.ndim == 3 and 3 in (codes.shape[0], codes.shape[-1]) and first.low + first.span > 127:
        message = (
            "The gold seems to be in colour, and each channel was read as a slice of a volume."
        )
        return [replace(finding, message=message, remedy="Give each pixel its class number.")]
    return []
