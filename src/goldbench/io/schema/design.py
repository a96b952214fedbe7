"""Which rows hang together: the unit and the time, from flags first and then from the table."""

from collections.abc import Sequence
from dataclasses import replace

from goldbench.core.errors import InputError, keyword
from goldbench.core.inputs import Column, Inputs, Unread
from goldbench.core.roles import CROSSED, DESIGN
from goldbench.core.schema import Schema
from goldbench.io.columns.times import as_times
from goldbench.io.input_checks import REPEATED_IDS
from goldbench.io.names import folded
from goldbench.io.schema.timing import as_time, find_time
from goldbench.io.schema.units import as_units, find_units
from goldbench.io.sources import Sources

_MOST_SYSTEMS = 4


def with_design(inputs: Inputs, sources: Sources, *, timed: bool = True) -> Inputs:
    """With the unit and the time among the gold's columns. `timed` is off where a task has its own.

    What is inferred only widens intervals: it changes no value, and never stops a run.
    """
    recalled = frozenset() if sources.recalled is None else sources.recalled.declined
    candidates = _candidates(inputs)
    for role in DESIGN:
        if (given := getattr(sources, role)) is False or (given is None and role in recalled):
            declined = inputs.schema.declined | {role}
            own = replace(inputs, schema=replace(inputs.schema, declined=declined))
            inputs = own if role == "time" and not timed else inputs.without(role)
    if sources.group is None and "group" not in inputs.schema.declined:
        inputs = _with_units(inputs, sources, candidates)
    if not timed:
        return inputs
    if (time := inputs.gold.columns.get("time")) is not None:
        return _with_columns(inputs, time=as_times([time], sources.date_format)[0])
    if "time" not in inputs.schema.declined and (time := _time(inputs, sources, candidates)):
        inputs = _with_columns(inputs, time=time)
        return replace(inputs, schema=inputs.schema.inferring("time", time.name))
    if sources.date_format is not None and not sources.recalled:
        raise InputError(
            f"{keyword('date_format')} says how to read dates, and no column fits it. Name the "
            f"column with {keyword('time')}, or leave the format out."
        )
    return inputs


def _candidates(inputs: Inputs) -> list[Unread]:
    """The columns with no role, and those whose role does not keep them from repeating."""
    columns = inputs.gold.columns
    own = [Unread.of(columns[role]) for role in ("group", "question") if role in columns]
    every = [*own, *(inputs.others.unread() if inputs.others else ())]
    return list({folded(one.name): one for one in reversed(every)}.values())[::-1]


def _with_units(inputs: Inputs, sources: Sources, candidates: Sequence[Unread]) -> Inputs:
    gold = inputs.gold
    sliced = {folded(column.name) for column in gold.by.values()}
    free = [one for one in candidates if folded(one.name) not in sliced]
    ids = gold.columns.get("id")
    found = _recalled(sources, "group", [*free, *([] if ids is None else [Unread.of(ids)])])
    if found is None:
        if ids is not None and REPEATED_IDS.among(inputs.findings):
            free.append(Unread.of(ids)._replace(name="id"))
        found = find_units(free, len(gold), _labels(inputs), in_parts=sources.in_parts)
    units = [as_units(one.read(None)) for one in found]
    inputs = replace(inputs.without("group"), schema=inputs.schema.naming({"group": None}))
    if not units:
        return inputs
    if ids is not None and ids.name in (one.name for one in units):
        findings = tuple(one for one in inputs.findings if one.code != REPEATED_IDS.code)
        inputs = replace(inputs, findings=findings)
    inputs = _with_columns(inputs, **dict(zip(("group", CROSSED), units, strict=False)))
    return replace(inputs, schema=inputs.schema.inferring("group", *(one.name for one in units)))


def _labels(inputs: Inputs) -> list[Column]:
    answers = (one.columns.get("prediction") for one in inputs.systems[:_MOST_SYSTEMS])
    return list(filter(None, [inputs.gold.columns.get("truth"), *answers]))


def _time(inputs: Inputs, sources: Sources, candidates: Sequence[Unread]) -> Column | None:
    if (found := _recalled(sources, "time", candidates)) is not None:
        return as_time(found[0].read(None), sources.date_format) if found else None
    unit = inputs.gold.columns.get("group")
    return find_time(candidates, len(inputs.gold), unit, sources.date_format)


def _recalled(sources: Sources, role: str, candidates: Sequence[Unread]) -> list[Unread] | None:
    """What was inferred for the rows beside which these stand, where it must hold for these too."""
    schema = sources.recalled or Schema()
    names = schema.columns.get(role, ()) if role in schema.guessed else ()
    found = [one for name in names for one in candidates if folded(one.name) == folded(name)]
    return found if found or sources.settled else None


def _with_columns(inputs: Inputs, **columns: Column) -> Inputs:
    return replace(inputs, gold=replace(inputs.gold, columns={**inputs.gold.columns, **columns}))
