"""What a reader should know of the reference, the periods and their labels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Ints, ratio
from goldbench.core.errors import InputError, counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs
from goldbench.core.labels import label_key
from goldbench.core.result import Finding
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.setup import Setup
from goldbench.studies.monitoring.periods import Period, Periods
from goldbench.studies.monitoring.setup import as_in, reference_scope, watch_of
from goldbench.studies.monitoring.verdict import unsteady
from goldbench.studies.monitoring.watch import Watch

SWINGS_ALLOWED_FOR = FindingType(
    "swings-allowed-for",
    "info",
    "The reference's errors swing over time, and the alarm allows for that.",
    "A steadier or longer reference lets the alarm ring sooner.",
)
LABELS_NOT_IN_REFERENCE = FindingType(
    "labels-not-in-reference",
    "warning",
    "The live data has classes that the reference lacks.",
    "If it means that the label has not arrived, leave those cells empty.",
)
PERIODS_EMPTY = FindingType("periods-empty", "info", "Some periods have no rows.")
PERIOD_OPEN = FindingType("period-open", "info", "The last period seems not to be over.")
PERIODS_UNSCORED = FindingType(
    "periods-unscored", "warning", "Many labelled rows of some periods have no answer."
)
PERIODS_UNLABELLED = FindingType(
    "periods-unlabelled", "info", "Some periods have no labels, so they were not judged."
)
LABELS_INCOMPLETE = FindingType(
    "labels-incomplete",
    "warning",
    "Some periods have a smaller share of labels than the others.",
    "Leave a period's labels empty until all are in.",
)

_LABELS_LAG = 0.8
_RARE_CLASS = 0.03


def without_slices(inputs: Inputs, features: Sequence[str]) -> Inputs:
    """The inputs with the columns `features` no longer among those to slice by."""
    by = {name: one for name, one in inputs.gold.by.items() if name not in features}
    return replace(inputs, gold=replace(inputs.gold, by=by))


def swings_allowed_for(base: RowScope) -> Iterator[Finding]:
    """A note that serial dependence in the reference inflates the standard errors, if it does."""
    if base.se_inflation > 1:
        yield SWINGS_ALLOWED_FOR(
            "The reference's errors come and go over time, so intervals and the alarm allow for "
            f"swings {base.se_inflation:.1f} times those of independent rows.",
            evidence={"widening": base.se_inflation},
        )


def on_the_reference(base: RowScope, inputs: Inputs, unit: Period) -> list[Finding]:
    """The findings on the reference, with a warning if its own periods differ beyond chance."""
    swings: list[Finding] = []
    if (time := inputs.gold.columns.get("time")) is not None:
        # The reference needs no times, so it is not held to any.
        with suppress(InputError):
            periods, options = Periods.of(time, unit), as_in(base.setup)
            plain = without_slices(inputs, list(inputs.gold.by))
            options = options.changed(metrics=options.metrics[:1], bins=None)
            own = watch_of(reference_scope(plain, options), plain, periods, options)
            swings = unsteady(own) if own else []
    return [*base.setup.findings, *swings]


def new_classes(reference: Setup, watch: Watch) -> Iterator[Finding]:
    """Warns of gold labels in the log that the reference never has.

    A log often marks a label that has not arrived with a word such as "pending".
    """
    if reference.task.learning.kind != "classes" or reference.task.cells != "values":
        return
    known, now = (
        side.cleaned.inputs.gold.columns["truth"].labels() for side in (reference, watch.live)
    )
    new = [
        at
        for at, name in enumerate(now.names)
        if label_key(name) not in map(label_key, known.names)
    ]
    if not new:
        return
    rows = np.isin(now.codes, new)
    shares = ratio(np.bincount(watch.codes, rows), np.bincount(watch.codes))
    # A rare class that the reference happened to miss is no news.
    if np.nanmax(shares) > _RARE_CLASS:
        names = [now.names[at] for at in new]
        yield LABELS_NOT_IN_REFERENCE.doubt(
            f"The truth is {listed(names)} in {counted(int(rows.sum()), 'row')}, and never so in "
            "the reference. Those rows were scored.",
            evidence={"labels": names, "rows": int(rows.sum())},
            note=f"{listed(names)} was scored as a class",
            system=next(iter(watch.live.problem.systems)),
        )


def on_the_periods(periods: Periods, labelled: Ints, scored: Ints) -> Iterator[Finding]:
    """Findings on periods that are empty, unfinished, unscored, or partly or wholly unlabelled."""
    unit, names = periods.unit, np.array(periods.names)
    if len(empty := periods.empty):
        first = periods.named(empty[:6])
        message = f"{counted(len(empty), unit)} had no rows, first that of {first[0]}."
        yield PERIODS_EMPTY(message, evidence={"count": len(empty), "first": first})
    if periods.last_is_open:
        message = (
            f"The {unit} of {names[-1]} seems not to be over. Until it is, only a much clearer "
            "change rings in it."
        )
        yield PERIOD_OPEN(message, evidence={"period": str(names[-1])})
    share = labelled / np.array([len(rows) for rows in periods.rows])
    if len(lost := names[(scored < _LABELS_LAG * labelled)]):
        message = (
            f"Many labelled rows were left out for a gap in {listed(lost.tolist())}. If "
            "the system gave no answer there, no alarm can show that."
        )
        yield PERIODS_UNSCORED(message, evidence={"periods": lost.tolist()})
    if share.any() and len(waiting := names[share == 0]):
        message = (
            f"{counted(len(waiting), unit)} had no labels to judge: {listed(waiting.tolist())}."
        )
        yield PERIODS_UNLABELLED(message, evidence={"periods": waiting.tolist()})
    if len(partly := names[(share > 0) & (share < _LABELS_LAG * share.max())]):
        yield LABELS_INCOMPLETE(
            f"A smaller share of the rows has labels in {counted(len(partly), unit)} than in the "
            f"others: {listed(partly.tolist())}. If some outcomes are known sooner, those rows "
            "are no random sample, and their verdict may change.",
            evidence={"periods": partly.tolist()},
        )
