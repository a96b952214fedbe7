"""`score` and `compare`: predictions that are already made, against a gold standard."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from goldbench.api.keywords import OPTION_NAMES, sort_keywords
from goldbench.api.request import Request
from goldbench.core.errors import InputError, NeedsAllRowsError, inapplicable, keyword
from goldbench.core.options import Options
from goldbench.io.sources import Sources
from goldbench.report.report import Report
from goldbench.scoring.evaluate import evaluate
from goldbench.tasks.options import THRESHOLD
from goldbench.tasks.reading import read_inputs, settled
from goldbench.tasks.registry import task_named

_NEED_ROWS = ("raters", "show", "save_items")
_FOR_ARMS = {
    *("data", "arm", "outcome", "minimize", "lower_is_better", "group", "count"),
    *("sheet", "encoding", "records", *OPTION_NAMES),
}


def score(request: Request) -> Report:
    """The body of `gb.score`."""
    return _evaluated(request, several=False)


def compare(request: Request) -> Report:
    """The body of `gb.compare`."""
    if request.arm is not None:
        return _arms(request)
    if request.lower_is_better:
        if "outcome" not in request.given:
            raise InputError(
                f"{keyword('lower_is_better')} is for {keyword('outcome')}; a metric knows its own "
                "direction."
            )
        request = request.giving(minimize=request.given["outcome"], outcome=None)
    return _evaluated(request, several=True)


def _evaluated(request: Request, *, several: bool) -> Report:
    sources, options = sort_keywords(request.given, several=several)
    name, store, raters = request.record, request.store, request.raters
    in_parts = bool(request.stream) or request.scheduler is not None
    _check_combination(request, sources, in_parts=in_parts)
    if name is not None and isinstance(options[THRESHOLD], Mapping):
        raise InputError(
            f"A record has one {keyword('threshold')}. Score and record each system by itself."
        )
    if name is not None or store is not None:
        from goldbench.api.history import check_record, recorded, recorded_in_parts

        check_record(name, store)
        if in_parts and name is not None:
            return recorded_in_parts(sources, options, name, store)
        return recorded(_report(sources, options, raters), name, store)
    if in_parts:
        return _streamed(sources, options, request.scheduler)
    may_stream = request.stream is None and request.passed.isdisjoint(_NEED_ROWS)
    if may_stream and (report := _streamed_if_large(sources, options)):
        return report
    return _report(sources, options, raters)


def _check_combination(request: Request, sources: Sources, *, in_parts: bool) -> None:
    if in_parts and (request.raters is not None or request.stream is False):
        raise InputError(
            f"{keyword('stream')} and {keyword('scheduler')} keep no rows, so they go with neither "
            f"{keyword('raters')} nor {keyword('stream', False)}. Leave one side out."
        )
    timed = sources.time is not None and sources.time is not False
    if request.raters is not None and (roles := [*sources.repeats, *["time"] * timed]):
        raise InputError(
            f"The comparison with {keyword('raters')} cannot allow for {keyword(roles[0])}. Leave "
            "one out."
        )
    if request.scheduler is not None and request.passed & {"record", "store"}:
        raise InputError(
            f"With {keyword('scheduler')} the rows stay on the workers, so they cannot be "
            f"recorded. Pass {keyword('stream')} in its place."
        )


def _streamed(sources: Sources, options: Options, scheduler: str | None) -> Report:
    from goldbench.scoring.streaming.parts import evaluate_in_parts

    if scheduler is None:
        return Report(evaluate_in_parts(sources, options))
    from goldbench.experiment.execution.cluster import map_on_cluster

    return Report(evaluate_in_parts(sources, options, partial(map_on_cluster, scheduler)))


def _streamed_if_large(sources: Sources, options: Options) -> Report | None:
    if not isinstance(sources.data, str | os.PathLike) or sources.gold is not None:
        return None
    from goldbench.io.parts import is_large

    if not is_large(sources.data):
        return None
    from goldbench.scoring.streaming.parts import evaluate_in_parts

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


def _arms(request: Request) -> Report:
    from goldbench.studies.ab_tests.reading import compare_log

    if stray := sorted(request.passed - _FOR_ARMS):
        raise inapplicable(stray[0], "a usage log")
    outcomes = [request.given[role] for role in ("outcome", "minimize") if role in request.given]
    lower = request.lower_is_better or "minimize" in request.given
    sources, options = sort_keywords(request.giving(outcome=None, minimize=None).given)
    return Report(compare_log(sources, request.arm, outcomes, options, "low" if lower else "high"))
