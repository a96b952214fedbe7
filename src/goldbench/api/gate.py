"""`gate`: fails when a system has got worse than its past, or misses a floor."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from goldbench.api.history import evaluation_of
from goldbench.api.keywords import OPTION_NAMES, sort_keywords
from goldbench.api.past import CUTS, inherited_options, is_file, known_past
from goldbench.core.errors import InputError, keyword, listed
from goldbench.core.inputs import Gold, Inputs
from goldbench.core.options import Options
from goldbench.core.schema import Schema
from goldbench.history.evaluation import Evaluation
from goldbench.history.floors import Floor
from goldbench.history.gate import Rules, check_nothing_more_dropped, crashes, judge
from goldbench.history.pairing import has_scores
from goldbench.history.reuse import count_gate, reuse_findings
from goldbench.history.selection import Selection
from goldbench.history.store import Store
from goldbench.io.sources import Sources
from goldbench.report.gate import gate_result
from goldbench.report.report import Report, inputs_of, result_of
from goldbench.tasks.reading import read_inputs, settled

_ANSWERS = ("prediction", "score", "probabilities", "outcome")
_RUNNING = ("jobs", "fresh", "resume")


class GateFailed(AssertionError):
    """A gate that did not pass. `report` says why."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


def gate(given: dict[str, Any]) -> Report:
    __tracebackhide__ = True
    against = given.pop("against", None)
    rules = _rules(given, has_past=against is not None)
    store = given.pop("store", None)
    history = Store(store)
    if _is_folder(against) and not (
        history.exists() and history.select(Selection(name=against, limit=1))
    ):
        against = Path(against)
    past = known_past(against, history, in_parts=bool(given.get("stream")))
    if store is not None and not (past and isinstance(against, str)):
        raise InputError(
            f"{keyword('store')} says where the record of {keyword('against')} is, and that is no "
            "record."
        )
    new = _new_side(given, past)
    if against is not None and past is None:
        past = _read_past(against, given, new)
    if past and "metrics" in past.unstored and not new.options.metrics:
        raise InputError(
            f"{past.label} was scored with a metric of your own. Pass it with {keyword('metrics')}."
        )
    judgment = judge(new, past, rules)
    if past and "missing" not in given:
        check_nothing_more_dropped(judgment, past)
    result = gate_result(judgment)
    if past and past.result and isinstance(against, str) and not is_file(against):
        count_gate(history, record := history.latest(past.label), new, result)
        findings = [*result.findings, *reuse_findings(history, [record.gold])]
        result = replace(result, findings=findings)
    report = Report(result)
    if not judgment.passed:
        raise GateFailed(report)
    return report


def _rules(given: dict[str, Any], *, has_past: bool) -> Rules:
    """Takes the gate's own keywords out of `given`."""
    require = given.pop("require", ())
    floors = map(Floor.read, require if isinstance(require, list | tuple) else [require])
    rules = Rules(
        strict=bool(given.pop("strict", False)),
        floors=list(floors),
        system=given.pop("system", None),
        first_decides_alone="metrics" in given,
    )
    if not has_past and not rules.floors:
        raise InputError(
            f"A gate needs something to check. Pass {keyword('against')}, {keyword('require')} or "
            "both."
        )
    for name in ("margin", "by"):
        if not has_past and name in given:
            raise InputError(
                f"{keyword(name)} applies to a change. Pass {keyword('against')}, or leave it out."
            )
    if not given.get("intervals", True):
        raise InputError(
            f"A gate is judged by the interval of the change. Leave {keyword('intervals', False)} "
            "out."
        )
    return rules


def _is_folder(source: object) -> bool:
    return isinstance(source, str) and os.path.isdir(source)  # noqa: PTH112


def _is_benchmark(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".toml"


def _new_side(given: Mapping[str, Any], past: Evaluation | None) -> Evaluation:
    source = given.get("truth", given.get("data"))
    if isinstance(source, Report) or _is_benchmark(source):
        return _scored(source, given)
    if is_file(given.get("truth")) and not given.keys() & {"data", "gold", *_ANSWERS}:
        raise InputError("The first argument is the gold column. Pass a file as data=.")
    for name in given.keys() & set(_RUNNING):
        raise InputError(f"{keyword(name)} applies to a benchmark file. Leave it out.")
    inherited, expanded = ({}, {}) if past is None else inherited_options(past, given)
    sources, options = sort_keywords({**inherited, **given})
    recalled = past.inputs.schema if past and past.result else None
    inputs, rest = _read(replace(sources, recalled=recalled), in_parts=bool(given.get("stream")))
    options = settled(options.changed(**expanded), inputs)
    if not any(map(has_scores, inputs.systems)):
        options = options.changed(**dict.fromkeys(inherited.keys() & CUTS))
    label = str(given["data"]) if is_file(given.get("data")) else "the new system"
    return Evaluation(label, inputs, options, rest=rest)


def _read(sources: Sources, *, in_parts: bool) -> tuple[Inputs, Iterator[Inputs] | None]:
    """All the rows, or the first part and the others."""
    if not in_parts:
        return read_inputs(sources), None
    from goldbench.api.streaming import read_in_parts

    parts = read_in_parts(sources)
    return next(parts), parts


def _scored(source: Any, given: Mapping[str, Any]) -> Evaluation:
    """A report or a benchmark file, which bring their own columns."""
    own = "truth" if "truth" in given and given["truth"] is source else "data"
    keywords = {name: value for name, value in given.items() if name != own}
    is_report = isinstance(source, Report)
    allowed = (
        {"metrics", "margin", "level", "seed", "interval", "missing"}
        if is_report
        else {*OPTION_NAMES, "by", *_RUNNING}
    )
    if stray := sorted(keywords.keys() - allowed):
        kind = "A report" if is_report else "A benchmark file"
        raise InputError(f"{kind} settles {listed(stray)} itself. Set that there.")
    if is_report:
        made = evaluation_of(source, "the new report")
        return replace(made, options=made.options.changed(**keywords))
    from goldbench.api.run import run

    # The cache cannot see every file that a system reads, and a gate must not pass on old folds.
    keywords.setdefault("fresh", not keywords.get("resume"))
    report = run({"file": source, **keywords})
    if inputs_of(report) is None and crashes(report.findings):
        return Evaluation(str(source), Inputs(Gold({}), ()), Options(), (), result_of(report))
    return evaluation_of(report, str(source))


def _read_past(against: Any, given: Mapping[str, Any], new: Evaluation) -> Evaluation:
    """Reads `against` just as the new system was read."""
    is_table = is_file(against) or hasattr(against, "columns")
    if _is_benchmark(against):
        keywords = {
            name: value for name, value in given.items() if name in (*OPTION_NAMES, *_RUNNING)
        }
        past = _scored(against, {**keywords, "data": against})
        if not past.inputs.systems:
            raise InputError(
                f"Every system of {against} failed, so there is nothing to gate against. "
                f"`goldbench run {against}` shows why."
            )
        return past
    answers = [role for role in _ANSWERS if role in given]
    if new.result is not None:
        raise InputError(f"Gate {new.label} against a record, a benchmark file or a report.")
    if "data" in given and (is_table or not answers):
        swapped = {"data": against}
    elif len(answers) == 1 and is_file(against) == (
        is_file(own := given[answers[0]]) or _is_folder(own)
    ):
        swapped = {answers[0]: against}
    else:
        raise InputError(
            "It is not clear how to read against=. Give it in the same form as the new system, "
            "or give the report that gb.score returns for it."
        )
    sources, options = sort_keywords({**given, **swapped})
    if is_table:
        # The past need not have the runs, samples or several systems that the new table has.
        optional = {**sources.repeats, "system": sources.system_column}
        recalled = Schema().naming(optional)
        sources = replace(sources, run=None, sample=None, system_column=None, recalled=recalled)
    inputs, rest = _read(sources, in_parts=new.rest is not None and is_file(against))
    options = replace(settled(options, inputs), task=new.task.name)
    return Evaluation(str(against) if is_file(against) else "past", inputs, options, rest=rest)
