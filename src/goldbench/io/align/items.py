"""The items of an evaluation, with every table's rows joined to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Predictions, Repeats, refuse
from goldbench.core.result import Finding
from goldbench.io.align.agreement import conflict, conflicts
from goldbench.io.align.join import (
    Alignment,
    Keyed,
    align,
    in_order_within_ids,
    left_out,
    united,
)
from goldbench.io.align.questions import other_questions, questions_differ
from goldbench.io.align.repeats import Repetition
from goldbench.io.columns.ids import is_among
from goldbench.io.schema.roles import ColumnResolver
from goldbench.io.sources import Sources

TRUTH_DIFFERS = FindingType(
    "truth-differs",
    "warning",
    "Two tables hold the gold, and disagree on some items.",
    "The gold's truth was used. Check that the files belong together.",
)
ITEMS_DIFFER = FindingType(
    "items-differ", "warning", "Two tables that share their ids seem to be about different items."
)

SAME_ORDER = (
    "Files that are read in parts must have the same ids in the same order. Sort them alike, or "
    f"leave out {keyword('stream')}."
)


@dataclass(eq=False)
class Source:
    """One table, or the arrays that stand in for one, and how its rows answer to the items."""

    resolver: ColumnResolver
    rows: Keyed
    repetition: Repetition | None = None
    alignment: Alignment = Alignment()  # noqa: RUF009

    @property
    def own_items(self) -> Keyed:
        """Its rows, with only the first of an item's samples or runs."""
        return self.rows if self.repetition is None else self.rows.take(self.repetition.first)

    def answers(self, system: Predictions) -> Predictions:
        """From the order of its rows into that of the items."""
        rows, item = self.alignment.rows, self.alignment.item
        aligned = system if rows is None else system.take(rows)
        if self.repetition is None or item is None:
            return aligned
        repeats = Repeats(item, system, self.repetition.columns)
        known = repeats if item.min() >= 0 else repeats.rows(np.flatnonzero(item >= 0))
        return replace(aligned, repeats=known)


class Items:
    """The gold defines them. Where several tables carry it, they are those that any has."""

    def __init__(
        self, golden: Sequence[Source], others: Sequence[Source], given: Sources, *, grouped: bool
    ) -> None:
        """With `grouped` an id may have several rows, each of which is an item."""
        self._given = given
        self.sources = [*golden, *others]
        self.findings: list[Finding] = []
        listed = [source.own_items for source in self.sources]
        if grouped and len(listed) > 1 and listed[0].ids is not None:
            listed = in_order_within_ids(listed)
        items = united(listed[: len(golden)])
        for source, own in zip(self.sources, listed, strict=True):
            found = Alignment(by_id=len(listed) > 1) if own is items else self._join(items, own)
            source.alignment = source.repetition.spread(found) if source.repetition else found
            self.findings += left_out(own, found)
        self.size, self.ids = items.size, items.ids
        if grouped:
            self.ids = self._merged([(s, s.rows.ids) for s in golden if s.rows.ids], None)

    def column(self, found: Sequence[tuple[Source, Column]], role: str) -> Column:
        """What describes an item, from the first table that has it. The others must agree."""
        for source, column in found:
            # Graded samples and runs are made one after another.
            if (
                source.repetition
                and (role != "time" or self._given.has_gold)
                and role != "question"
            ):
                source.repetition.refuse_changes(column, role)
        merged = self._merged(found, role)
        absent = [own for source, _ in found if (own := source.alignment.absent) is not None]
        needed = self._given.missing == "wrong" and role in ("weight", "group", "time", "count")
        if needed and len(absent) == len(found):
            remedy = f"To count an absent answer as wrong, give the {role} in the gold's table."
            refuse(merged, np.logical_and.reduce(absent), f"has no {role}", remedy)
        return merged

    def _join(self, items: Keyed, own: Keyed) -> Alignment:
        if not self._given.in_parts:
            return align(items, own, self._given.missing)
        if items.ids is not None and own.ids is not None:
            fault = f"holds {{}}, unlike the same row of {items.label}"
            refuse(own.ids, ~is_among(own.ids, items.ids), fault, SAME_ORDER)
        return align(items, own)

    def _merged(self, found: Sequence[tuple[Source, Column]], role: str | None) -> Column:
        (first, column), *others = found
        merged, absent = first.alignment.of_items(column), first.alignment.absent
        for source, own in others:
            aligned = source.alignment.of_items(own)
            if role not in (None, "time"):
                self._compare(merged, aligned, str(role))
            if absent is not None:
                from goldbench.io.concat import filled_from

                merged, theirs = filled_from(merged, aligned, absent), source.alignment.absent
                absent = None if theirs is None else absent & theirs
        return merged

    def _compare(self, ours: Column, theirs: Column, role: str) -> None:
        if role == "question":
            # Within one file, an id is one item whatever each system was prompted with.
            apart = ours.origin.label != theirs.origin.label
            if apart and (unlike := other_questions(ours, theirs)).any():
                raise questions_differ(conflict(ours, theirs, unlike))
            return
        if not (unlike := conflicts(ours, theirs)).any():
            return
        message = conflict(ours, theirs, unlike)
        if role == "truth" and self._given.gold is not None:
            self.findings.append(TRUTH_DIFFERS(message))
        elif role in ("truth", "count"):
            raise InputError(
                f"{message}\nThe files must agree on the {role}. Give them the same rows in the "
                f"same order or a column of ids, or name the right {role} with {keyword('gold')}."
            )
        else:
            self.findings.append(
                ITEMS_DIFFER.doubt(
                    f"{message} The second was taken for the {role}.",
                    "Check that the ids name the same items in both.",
                    note=f"the tables disagree on {quoted(ours.name)}",
                )
            )
