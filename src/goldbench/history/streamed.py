"""Puts a stream beside the same rows of its reference, part by part, and keeps only tallies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, NoRowsError, keyword
from goldbench.core.inputs import Inputs
from goldbench.core.options import Options
from goldbench.history.common_gold import (
    check_same_kind,
    differences,
    own_ids,
    with_reference_columns,
)
from goldbench.history.evaluation import Evaluation
from goldbench.history.omissions import Omissions
from goldbench.history.pairing import PairedComparison, check_positive, pairings
from goldbench.history.regressions import Regressions
from goldbench.history.safeguards import safeguarded
from goldbench.io.align.nesting import in_file_order
from goldbench.io.columns.ids import id_texts
from goldbench.io.concat import concat
from goldbench.scoring.scope import Scope
from goldbench.scoring.setup import Setup
from goldbench.scoring.state import State
from goldbench.scoring.streaming.summary import for_a_part
from goldbench.scoring.streaming.tallies import streams


@dataclass(frozen=True, kw_only=True, eq=False)
class _TalliedComparison(PairedComparison):
    tallied: Scope

    @cached_property
    def scope(self) -> Scope:
        return self.tallied

    @cached_property
    def setup(self) -> Setup:
        return self.tallied.setup


def trial_in_parts(
    new: Evaluation,
    reference: Evaluation | None,
    options: Options,
    system: str | None,
    named: Sequence[Any],
) -> tuple[PairedComparison, Regressions | None, Omissions]:
    """A stream holds one new system."""
    in_parts = for_a_part(new.inputs, options)
    if reference is not None:
        check_same_kind(new, reference)
        if any(one.repeats for one in reference.inputs.systems):
            raise InputError(
                f"{reference.label} has samples or runs, which need all the rows at once. "
                f"Leave out {keyword('stream')}."
            )
    state, last = State(options, 0), None
    regressions, omissions = None, Omissions()
    for first_row, ours, theirs in _side_by_side(replace(new, options=options), reference):
        (pairing,), _ = pairings(ours, theirs, in_parts, system, partial(_same, first_row))
        omissions += Omissions.of(pairing)
        try:
            if last is None:
                pairing = safeguarded(pairing, reference, named, streams)
            else:
                pairing = replace(pairing, options=last.options)
            check_positive(pairing, reference)
            state.tally(pairing.setup, first_row)
        except NoRowsError as error:
            state.dropped += error.dropped
            continue
        last = pairing
        if reference is not None:
            own = Regressions.of(pairing, first_row)
            regressions = own if regressions is None else regressions + own
    # If the task was a guess from the first part, the others may yet belie it.
    settled = replace(last.options, settings=options.settings) if last else options
    state.options = replace(settled, task=new.options.task)
    scope = state.scope()
    assert last is not None
    whole = _TalliedComparison(
        new, last.inputs, settled, reference_name=last.reference_name, tallied=scope
    )
    return whole, regressions, omissions


def _side_by_side(
    new: Evaluation, reference: Evaluation | None
) -> Iterator[tuple[int, Evaluation, Evaluation | None]]:
    """Each new part after the number of rows before it, and the reference cut alike."""
    parts = chain([reference.inputs], reference.rest or ()) if reference else ()
    older, first_row = _Rows(map(in_file_order, parts)), 0
    for inputs in chain([new.inputs], new.rest or ()):
        size, theirs = len(inputs.gold), None
        if reference is not None:
            if (rows := older.next(size)) is None:
                raise _differs(
                    new, reference, f"it has more rows than the reference's {older.seen:,}"
                )
            theirs = replace(reference, inputs=rows)
        yield first_row, replace(new, inputs=inputs), theirs
        first_row += size
    if reference is not None and older.next(1) is not None:
        raise _differs(
            new, reference, f"it ends after {first_row:,} rows, and the reference goes on"
        )


@dataclass
class _Rows:
    parts: Iterator[Inputs]
    seen: int = 0
    _part: Inputs | None = None
    _used: int = 0

    def next(self, count: int) -> Inputs | None:
        """None if there are not so many left."""
        pieces = []
        while count:
            if self._part is None or self._used == len(self._part.gold):
                self._part, self._used = next(self.parts, None), 0
            if self._part is None:
                return None
            size = min(count, len(self._part.gold) - self._used)
            pieces.append(self._part.take(np.arange(self._used, self._used + size)))
            self._used, self.seen, count = self._used + size, self.seen + size, count - size
        return pieces[0] if len(pieces) == 1 else concat(pieces)


def _same(first_row: int, new: Evaluation, reference: Evaluation) -> tuple[Inputs, Ints]:
    """As `common_gold`, for a part whose gold must be the reference's row for row."""
    rows = np.arange(len(new.inputs.gold))
    inputs = with_reference_columns(new.inputs, reference, rows)
    ours, theirs = own_ids(inputs.gold), own_ids(reference.inputs.gold)
    if ours is None and theirs is not None:
        raise _differs(new, reference, f"only {reference.label} has a column for id")
    found = differences(inputs.gold, reference, rows, new.label)
    if ours is not None and theirs is not None:
        found = chain([("id", id_texts(ours).ne_missing(id_texts(theirs)).to_numpy())], found)
    for role, unlike in found:
        if unlike is None:
            raise _differs(new, reference, role)
        if unlike.any():
            raise _differs(
                new, reference, f"the {role} differs in row {first_row + unlike.argmax() + 1:,}"
            )
    return inputs, rows


def _differs(new: Evaluation, reference: Evaluation, how: str) -> InputError:
    return InputError(
        f"The gold standard of {new.label} differs from that of {reference.label}: {how}.\nIn a "
        "stream "
        "they must be the same row for row. If only the order differs, give both ids and leave out "
        f"{keyword('stream')}. Otherwise score the old system on the new gold, and gate against "
        "that."
    )
