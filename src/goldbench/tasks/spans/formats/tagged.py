"""Brings every system's tags into the order of the gold's tokens."""

from collections.abc import Mapping

import numpy as np

from goldbench.core.arrays import Bools, Ints
from goldbench.core.errors import InputError, counted, listed, quoted
from goldbench.core.inputs import Column, Gold, Inputs, Predictions, cell, refuse
from goldbench.core.objects import frozen
from goldbench.core.result import Finding
from goldbench.io.schema.roles import item_columns
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.annotations.tables import numbered


@frozen()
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
        own = copy.tags.take(_order(gold, copy))
        remedy = f"Systems must share their gold, which is taken from {gold.table.label}."
        refuse(own, _differ(gold.tags, own), "holds {}, unlike the gold", remedy)
    predictions = []
    for name, system in systems.items():
        order = _order(gold, system)
        predictions.append(Predictions(name, {"prediction": system.tags.take(order)}))
        if gold.words is not None and system.words is not None and system.table is not gold.table:
            findings += _other_words(gold.words, system.words.take(order))
    if gold.sentence is None:
        message = "No sentences are marked, so all tokens count as one sentence."
        remedy = 'For intervals, give a list for each sentence or a column called "sentence".'
        findings.append(Finding("one-sentence", "warning", message, remedy))
    ids = numbered(int(gold.sentences.max(initial=0)) + 1) if gold.ids is None else gold.ids
    extras = item_columns(gold.table, sources, ids.take(gold.sentences), gold.rows)
    columns = {"sentence": ids.take(gold.sentences), "truth": gold.tags, **extras.columns}
    used = {role: column.name for role, column in columns.items() if column.name}
    used["prediction"] = ", ".join(dict.fromkeys(one.tags.name for one in systems.values()))
    if gold.words is not None:
        columns["word"] = gold.words
    return Inputs(
        Gold(columns, extras.by),
        tuple(predictions),
        used={
            role: name for role, name in used.items() if gold.table.names not in ((), ("value",))
        },
        findings=tuple({one.message: one for one in findings}.values()),
    )


def _differ(first: Column, second: Column) -> Bools:
    a, b = first.keys(), second.keys()
    codes = {name: code for code, name in enumerate(a.names)}
    return np.asarray(b.recoded([codes.get(name, -2) for name in b.names]) != a.codes)


def _other_words(gold: Column, own: Column) -> list[Finding]:
    rows = np.flatnonzero(_differ(gold, own))
    if not len(rows):
        return []
    first, second = (quoted(column.take(rows[:1]).texts()[0]) for column in (own, gold))
    message = (
        f"{own.place(int(rows[0]))} holds {first} where the gold has {second} "
        f"({counted(len(rows), 'such token')})."
    )
    return [Finding("tokens-differ", "warning", message, "Check that both tag the same text.")]


def _order(gold: Tagged, other: Tagged) -> Ints:
    """The other side's token for each of the gold's."""
    ours, theirs = gold.sentences, other.sentences
    if other.sentence is None and len(ours) == len(theirs):
        return np.arange(len(ours))
    if gold.ids is not None and other.ids is not None:
        codes = {name: code for code, name in enumerate(gold.ids.texts())}
        names = other.ids.texts()
        if extra := [name for name in names if name not in codes]:
            raise InputError(
                f"{other.table.label} has sentences that the gold lacks: {listed(extra)}. "
                "Give both the same sentences."
            )
        theirs = np.array([codes[name] for name in names], dtype=np.intp)[theirs]
    size = int(max(ours.max(initial=0), theirs.max(initial=0))) + 1
    wanted, found = (np.bincount(side, minlength=size) for side in (ours, theirs))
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
    order = np.empty(len(ours), dtype=np.intp)
    order[np.argsort(ours, kind="stable")] = np.argsort(theirs, kind="stable")
    return order
