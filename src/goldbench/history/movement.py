"""Whether a metric has really moved between two records."""

from contextlib import suppress
from dataclasses import replace

from goldbench.core.errors import InputError
from goldbench.core.result import Comparison, Note, noted
from goldbench.history.pairing import pairings
from goldbench.history.store import Record, Store

_MOST_ROWS = 1_000_000


def change(
    store: Store, first: Record, last: Record, metric: str, system: str | None
) -> Comparison | None:
    """The last less the first, paired. None where that is costly, or needs the user's own code."""
    if last.rows > _MOST_ROWS:
        return None
    with suppress(InputError):
        reference, new = store.load(first), store.load(last)
        if set(new.unstored) - {"metrics"}:
            return None
        new = replace(new, inputs=replace(new.inputs, gold=replace(new.inputs.gold, by={})))
        reference = replace(
            reference, inputs=replace(reference.inputs, gold=replace(reference.inputs.gold, by={}))
        )
        options = new.options.changed(task=new.task.name, metrics=[metric], intervals=True)
        options = options.changed(test=None, interval=None, margin=None, bins=None)
        reference = replace(reference, options=reference.options.changed(bins=None))
        for pairing in pairings(new, reference, options, system)[0][:1]:
            for found in (one for one in pairing.result.comparisons if one.slice is None):
                return replace(found, system=last.reference, against=first.reference)
    return None


def from_the_best(one: Comparison, earlier: int, level: float) -> Comparison:
    """A change from the best of several records, with Bonferroni's allowance for its luck."""
    p = min(one.p_value * earlier, 1.0)
    verdict = one.verdict if p < 1 - level else "inconclusive"
    note = Note("selected", f"{one.against} was the best of {earlier:,} earlier records")
    return noted(replace(one, p_adjusted=p, verdict=verdict), note)


def threshold_of(store: Store, record: Record, system: str) -> float | None:
    """The threshold, given or tuned, at which a record cut this system's scores."""
    result = store.result(record)
    tuned = (table for table in result.tables.values() if table.kind == "chosen-thresholds")
    cuts = {row["system"]: row["threshold"] for table in tuned for row in table.rows}
    return (cuts or result.about.get("thresholds", {})).get(system, result.about.get("threshold"))
