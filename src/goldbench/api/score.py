"""`score` and `compare`: predictions that are already made, against a gold standard."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from goldbench.api.keywords import OPTION_NAMES, sort_keywords
from goldbench.core.errors import InputError, NeedsAllRowsError, inapplicable, keyword
from goldbench.core.options import Options
from goldbench.core.result import Best
from goldbench.io.align.missing import without_values
from goldbench.io.names import are_names
from goldbench.io.schema.counts import expanded
from goldbench.io.schema.roles import as_list
from goldbench.io.sources import Sources
from goldbench.report.report import Report
from goldbench.scoring.evaluate import evaluate
from goldbench.tasks.options import NA
from goldbench.tasks.reading import read_inputs, settled
from goldbench.tasks.registry import task_named

_FOR_ARMS = {"data", "group", "count", "sheet", "encoding", "records", *OPTION_NAMES}


def score(given: dict[str, Any]) -> Report:
    return _evaluated(given, several=False)


def compare(given: dict[str, Any]) -> Report:
    arm, lower = given.pop("arm", None), given.pop("lower_is_better", False)
    if arm is not None:
        lower = lower or "minimize" in given
        outcomes = [given.pop(role) for role in ("outcome", "minimize") if role in given]
        return _arms(given, arm, _one_outcome(outcomes, given.get("data")), lower_is_better=lower)
    if lower and "outcome" not in given:
        raise InputError(
            f"{keyword('lower_is_better')} is for {keyword('outcome')}; a metric knows its own "
            "direction."
        )
    if lower:
        given["minimize"] = given.pop("outcome")
    return _evaluated(given, several=True)


def _evaluated(keywords: dict[str, Any], *, several: bool) -> Report:
    name, store = keywords.pop("record", None), keywords.pop("store", None)
    raters = keywords.pop("raters", None)
    stream, scheduler = keywords.pop("stream", None), keywords.pop("scheduler", None)
    sources, options = sort_keywords(keywords, several=several)
    in_parts, records = bool(stream) or scheduler is not None, name is not None or store is not None
    if in_parts and (raters is not None or stream is False):
        raise InputError(
            f"{keyword('stream')} and {keyword('scheduler')} keep no rows, so they go with neither "
            f"{keyword('raters')} nor {keyword('stream', False)}. Leave one side out."
        )
    if raters is not None and (
        roles := [
            *sources.repeats,
            *["time"] * (sources.time is not None and sources.time is not False),
        ]
    ):
        raise InputError(
            f"The comparison with {keyword('raters')} cannot allow for {keyword(roles[0])}. Leave "
            "one out."
        )
    if records and scheduler is not None:
        raise InputError(
            f"With {keyword('scheduler')} the rows stay on the workers, so they cannot be "
            f"recorded. Pass {keyword('stream')} in its place."
        )
    if records:
        from goldbench.api.history import check_record, recorded, recorded_in_parts

        check_record(name, store)
        if in_parts:
            return recorded_in_parts(sources, options, name, store)
        return recorded(_report(sources, options, raters), name, store)
    if in_parts:
        from goldbench.api.streaming import evaluate_in_parts

        return Report(evaluate_in_parts(sources, options, scheduler))
    if stream is None and raters is None and (report := _streamed_if_large(sources, options)):
        return report
    return _report(sources, options, raters)


def _streamed_if_large(sources: Sources, options: Options) -> Report | None:
    if not isinstance(sources.data, str | os.PathLike) or sources.gold is not None:
        return None
    from goldbench.io.parts import is_large

    if not is_large(sources.data):
        return None
    from goldbench.api.streaming import evaluate_in_parts

    try:
        return Report(evaluate_in_parts(sources, options, as_in_memory=True))
    except NeedsAllRowsError:
        return None


def _report(sources: Sources, options: Options, raters: Any) -> Report:
    if raters is not None:
        from goldbench.api.human import evaluate_with_raters

        result, inputs = evaluate_with_raters(sources, raters, options)
        return Report(result, inputs, options)
    inputs = read_inputs(sources)
    if sources.several and len(inputs.systems) < 2:
        raise InputError(
            "compare needs at least two systems. Give one file for each, or name two columns: "
            f"{keyword('prediction', ['a', 'b'])}."
        )
    options = settled(options, inputs)
    named = options.task or inputs.task
    scored = task_named(named).with_baseline(inputs, options) if named else inputs
    # A report outlives the call, and should not keep whole tables alive.
    kept = inputs if inputs.others is None else replace(inputs, others=None)
    return Report(evaluate(scored, options), kept, options)


def _one_outcome(given: list[Any], log: Any) -> Any:
    """Without a log, a list is the outcomes themselves."""
    if log is not None and all(isinstance(one, str) or are_names(one) for one in given):
        given = list(dict.fromkeys(name for one in given for name in as_list(one)))
    if len(given) > 1:
        raise InputError(f"With {keyword('arm')} there is one outcome. Compare them one by one.")
    return given[0] if given else None


def _arms(given: dict[str, Any], arm: Any, outcome: Any, *, lower_is_better: bool) -> Report:
    from goldbench.api.users import compare_arms
    from goldbench.io.formats.tables import read_table

    for name in sorted(given.keys() - _FOR_ARMS):
        raise InputError(f"{keyword(name)} does not apply to a usage log. Leave it out.")
    sources, options = sort_keywords(given)
    log = sources.data
    if isinstance(log, list) and log and not isinstance(log[0], Mapping):
        raise InputError("A usage log is one table with a column for the arm. Give one file.")
    if log is not None:
        log = read_table(log, sources.hints)
        if options[NA] and isinstance(outcome, str):
            grades = without_values(log.column(outcome), options[NA] or ())
            log, options = log.with_columns({grades.name: grades}), options.changed(na=None)
        log = log if sources.count is None else expanded(log, sources.count)
    elif sources.count is not None:
        raise inapplicable("count", "arrays of a usage log")
    best: Best = "low" if lower_is_better else "high"
    return Report(compare_arms(log, arm, outcome, sources.group, options, best=best))
