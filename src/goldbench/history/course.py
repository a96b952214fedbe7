"""Whether a metric has really moved between two records."""

from contextlib import suppress
from dataclasses import replace

from goldbench.core.errors import InputError
from goldbench.core.result import Comparison
from goldbench.history.pairing import trials
from goldbench.history.store import Record, Store

_MOST_ROWS = 1_000_000


def change(
    store: Store, first: Record, last: Record, metric: str, system: str | None
) -> Comparison | None:
    """The last less the first, paired. None where that is costly, or needs the user's own code."""
    if last.rows > _MOST_ROWS:
        return None
    with suppress(InputError):
        past, new = store.load(first), store.load(last)
        if set(new.unstored) - {"metrics"}:
            return None
        new = replace(new, inputs=replace(new.inputs, gold=replace(new.inputs.gold, by={})))
        past = replace(past, inputs=replace(past.inputs, gold=replace(past.inputs.gold, by={})))
        options = new.options.changed(task=new.task.name, metrics=[metric], intervals=True)
        options = options.changed(test=None, interval=None, margin=None, bins=None)
        past = replace(past, options=past.options.changed(bins=None))
        for trial in trials(new, past, options, system)[0][:1]:
            for found in (one for one in trial.result.comparisons if one.slice is None):
                return replace(found, system=last.reference, against=first.reference)
    return None
