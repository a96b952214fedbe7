"""Brings every system's tags into the order of the gold's tokens."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Gold, Inputs, Predictions, cell, refuse
from goldbench.core.result import Finding
from goldbench.core.schema import Schema
from goldbench.io.align.agreement import conflicts
from goldbench.io.align.join import Keyed, align, left_out
from goldbench.io.schema.roles import item_columns
from goldbench.io.sources import Sources
from goldbench.io.table import LONE_COLUMN, Table
from goldbench.tasks.annotations.tables import numbered

TOKENS_DIFFER = FindingType(
    "tokens-differ",
    "warning",
    "A system's tokens differ from the gold's.",
    "Check that both tag the same text.",
)
ONE_SENTENCE = FindingType(
    "one-sentence", "warning", "No sentences are marked, so all the tokens are one."
)


@dataclass(frozen=True)
class Tagged:
    """`tags`, `rows`, `sentence` and `words` have an entry for each token."""

    table: Table
    tags: Column
    rows: Ints
    """Each token's row of the table."""
    sentence: Ints | None
    """A position among `ids`, or else a count from 0. None if no sentences are marked."""
    ids: Column | None = None
    words: Column | None = None

    @property
    def sentences(self) -> Ints:
        return np.zeros(len(self.tags), dtype=np.intp) if self.sentence is None else self.sentence


def tagged_inputs(
    gold: Tagged, systems: Mapping[str, Tagged], copies: list[Tagged], sources: Sources
) -> Inputs:
    """`copies` are the gold's tags as the other systems' files have them."""
    findings = [one for side in (gold, *systems.values()) for one in side.table.findings]
    for copy in copies:
        own = copy.tags.take(_order(gold, copy, sources.missing)[0])
        remedy = f"Systems must share their gold, which is taken from {gold.table.label}."
        refuse(own, conflicts(gold.tags, own), "holds {}, unlike the gold", remedy)
    predictions = []
    for name, system in systems.items():
        order, unmatched = _order(gold, system, sources.missing)
        findings += unmatched
        predictions.append(Predictions(name, {"prediction": system.tags.take(order)}))
        if gold.words is not None and system.words is not None and system.table is not gold.table:
            findings += _other_words(gold.words, system.words.take(order))
    if gold.sentence is None:
        message = "No sentences are marked, so all tokens count as one sentence."
        remedy = 'For intervals, give a list for each sentence or a column called "sentence".'
        findings.append(ONE_SENTENCE(message, remedy))
    ids = numbered(int(gold.sentences.max(initial=0)) + 1) if gold.ids is None else gold.ids
    extras = item_columns(gold.table, sources, ids.take(gold.sentences), gold.rows)
    columns = {"sentence": ids.take(gold.sentences), "truth": gold.tags, **extras.columns}
    answers = (("prediction", one.tags) for one in systems.values())
    unnamed = gold.table.names in ((), (LONE_COLUMN,))
    return Inputs(
        Gold(columns if gold.words is None else {**columns, "word": gold.words}, extras.by),
        tuple(predictions),
        schema=Schema() if unnamed else Schema.of([*columns.items(), *answers]),
        findings=tuple({one.message: one for one in findings}.values()),
    )


def _other_words(gold: Column, own: Column) -> list[Finding]:
    rows = np.flatnonzero(conflicts(gold, own))
    if not len(rows):
        return []
    first, second = (quoted(column.take(rows[:1]).texts()[0]) for column in (own, gold))
    message = (
        f"{own.place(int(rows[0]))} holds {first} where the gold has {second} "
        f"({counted(len(rows), 'such token')})."
    )
    return [TOKENS_DIFFER(message)]


def _order(gold: Tagged, other: Tagged, missing: str) -> tuple[Ints, list[Finding]]:
    """The other side's token for each of the gold's, or -1 in a sentence that it lacks."""
    ours, theirs = gold.sentences, other.sentences
    if other.sentence is None and len(ours) == len(theirs):
        return np.arange(len(ours)), []
    findings, absent = list[Finding](), None
    if gold.ids is not None and other.ids is not None:
        listed = Keyed(other.table.label, len(other.ids), other.ids)
        joined = align(Keyed(gold.table.label, len(gold.ids), gold.ids), listed, missing)
        theirs = theirs if joined.item is None else joined.item[theirs]
        findings, absent = left_out(listed, joined), joined.absent
    known = np.flatnonzero(theirs >= 0)
    answered = np.arange(len(ours)) if absent is None else np.flatnonzero(~absent[ours])
    size = int(max(ours.max(initial=0), theirs.max(initial=0))) + 1
    wanted, found = (np.bincount(side, minlength=size) for side in (ours[answered], theirs[known]))
    if (uneven := np.flatnonzero(wanted != found)).size:
        at = int(uneven[0])
        side, sentences = (other, theirs) if found[at] else (gold, ours)
        name = at + 1 if gold.ids is None or at >= len(gold.ids) else cell(gold.ids, at)
        # The row tells it already, and a part of a stream counts its sentences afresh.
        is_row = gold.ids is None and gold.rows is gold.sentence and gold.table.names
        which = "" if is_row else f" (sentence {name})"
        raise InputError(
            f"starts a sentence that has {counted(int(wanted[at]), 'token')} in the gold and "
            f"{found[at]:,} in {other.table.label}{which}. Give one tag for each of the gold's "
            "tokens.",
            at=side.tags.place(int((sentences == at).argmax())),
        )
    order = np.full(len(ours), -1)
    places = answered[np.argsort(ours[answered], kind="stable")]
    order[places] = known[np.argsort(theirs[known], kind="stable")]
    return order, findings
