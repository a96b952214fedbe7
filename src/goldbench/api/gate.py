"""`gate`: fails when a system has got worse than its reference, or misses a floor."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldbench.api.history import evaluation_of
from goldbench.api.keywords import OPTION_NAMES, sort_keywords
from goldbench.api.reference import CUTS, inherited_options, is_file, known_reference
from goldbench.api.request import Request
from goldbench.core.errors import InputError, keyword, listed
from goldbench.core.inputs import Gold, Inputs
from goldbench.core.options import Options
from goldbench.core.schema import Schema
from goldbench.history.early import is_settled, on_items_of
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

if TYPE_CHECKING:
    from goldbench.experiment.runner import Outcome
    from goldbench.experiment.stopping.rounds import Rule

_ANSWERS = ("prediction", "score", "probabilities", "outcome")
_RUNNING = {"jobs", "limit", "fresh", "resume", "until_settled", "budget"}
_GATING = {"against", "strict", "require", "system", "store", "save_items"}


class GateFailed(AssertionError):
    """A gate that did not pass. `report` says why."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


def gate(request: Request) -> Report:
    """The body of `gb.gate`."""
    __tracebackhide__ = True
    against, rules, history = request.against, _rules(request), Store(request.store)
    if _is_folder(against) and not (
        history.exists() and history.select(Selection(name=against, limit=1))
    ):
        against = Path(against)
    reference = known_reference(against, history, in_parts=bool(request.stream))
    if request.store is not None and not (reference and isinstance(against, str)):
        raise InputError(
            f"{keyword('store')} says where the record of {keyword('against')} is, and that is no "
            "record."
        )
    if reference is None and _is_benchmark(against):
        if request.budget is not None:
            raise InputError(
                f"{keyword('budget')} cannot cover a reference that must be run in full. Record "
                f"{against} first, and gate against the record."
            )
        reference = _run_reference(against, request)
    new = _new_side(request, reference, partial(_settled, reference, rules))
    if against is not None and reference is None:
        reference = _read_reference(against, request, new)
    stopped = new.result.about.get("stopped") if new.result else None
    if reference and stopped and new.inputs.systems:
        reference = on_items_of(new, reference)
    if reference and "metrics" in reference.unstored and not new.options.metrics:
        raise InputError(
            f"{reference.label} was scored with a metric of your own. Pass it with "
            f"{keyword('metrics')}."
        )
    judgment = judge(new, reference, rules)
    if reference and "missing" not in request.given:
        check_nothing_more_dropped(judgment, reference)
    result = gate_result(judgment)
    if stopped and new.result:
        headline = f"{result.headline}\n{new.result.about['conclusions'][-1]}"
        result = replace(result, headline=headline, about={**result.about, "stopped": stopped})
    if reference and reference.result and isinstance(against, str) and not is_file(against):
        count_gate(history, record := history.latest(reference.label), new, result)
        findings = [*result.findings, *reuse_findings(history, [record.gold])]
        result = replace(result, findings=findings)
    report = Report(result, setups=judgment.setups)
    if not judgment.passed:
        raise GateFailed(report)
    return report


def _settled(reference: Evaluation | None, rules: Rules, look: "Outcome") -> str | None:
    (part,) = look.parts
    if part.inputs is None or crashes(look.result.findings):
        return None
    new = Evaluation("the new system", part.inputs, part.dataset_run.options, (), look.result)
    checks = judge(new, reference and on_items_of(new, reference), rules).checks
    return "settled" if is_settled(checks) else None


def _rules(request: Request) -> Rules:
    given, require, has_reference = request.given, request.require, request.against is not None
    floors = map(Floor.read, require if isinstance(require, list | tuple) else [require])
    rules = Rules(
        strict=bool(request.strict),
        floors=list(floors),
        system=request.system,
        first_decides_alone="metrics" in given,
    )
    if not has_reference and not rules.floors:
        raise InputError(
            f"A gate needs something to check. Pass {keyword('against')}, {keyword('require')} or "
            "both."
        )
    for name in ("margin", "by"):
        if not has_reference and name in given:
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


def _new_side(request: Request, reference: Evaluation | None, settled_by: "Rule") -> Evaluation:
    given = request.given
    source = given.get("truth", given.get("data"))
    if isinstance(source, Report) or _is_benchmark(source):
        return _scored(source, request, settled_by)
    if is_file(given.get("truth")) and not given.keys() & {"data", "gold", *_ANSWERS}:
        raise InputError("The first argument is the gold column. Pass a file as data=.")
    if stray := sorted(request.passed & _RUNNING):
        raise InputError(f"{keyword(stray[0])} applies to a benchmark file. Leave it out.")
    inherited, expanded = ({}, {}) if reference is None else inherited_options(reference, given)
    sources, options = sort_keywords({**inherited, **given})
    recalled = reference.inputs.schema if reference and reference.result else None
    inputs, rest = _read(replace(sources, recalled=recalled), in_parts=bool(request.stream))
    options = settled(options.changed(**expanded), inputs)
    if not any(map(has_scores, inputs.systems)):
        options = options.changed(**dict.fromkeys(inherited.keys() & CUTS))
    label = str(given["data"]) if is_file(given.get("data")) else "the new system"
    return Evaluation(label, inputs, options, rest=rest)


def _read(sources: Sources, *, in_parts: bool) -> tuple[Inputs, Iterator[Inputs] | None]:
    """All the rows, or the first part and the others."""
    if not in_parts:
        return read_inputs(sources), None
    from goldbench.scoring.streaming.parts import read_in_parts

    parts = read_in_parts(sources)
    return next(parts), parts


def _scored(source: Any, request: Request, settled_by: "Rule | None" = None) -> Evaluation:
    """A report or a benchmark file, which bring their own columns."""
    own = "truth" if request.given.get("truth") is source else "data"
    request = request.giving(**{own: None})
    is_report = isinstance(source, Report)
    allowed = (
        {"metrics", "margin", "level", "seed", "interval", "missing"}
        if is_report
        else {*OPTION_NAMES, "by", "human", "find_slices", "show", *_RUNNING}
    )
    if stray := sorted(request.passed - _GATING - allowed):
        kind = "A report" if is_report else "A benchmark file"
        raise InputError(f"{kind} settles {listed(stray)} itself. Set that there.")
    if is_report:
        made = evaluation_of(source, "the new report")
        return replace(made, options=made.options.changed(**request.given))
    from goldbench.api.run import run

    # The cache cannot see every file that a system reads, and a gate must not pass on old folds.
    fresh = not request.resume if request.fresh is None else request.fresh
    report = run(replace(request.giving(file=source), fresh=fresh, store=None), settled_by)
    if inputs_of(report) is None and crashes(report.findings):
        return Evaluation(str(source), Inputs(Gold({}), ()), Options(), (), result_of(report))
    return evaluation_of(report, str(source))


def _run_reference(file: Any, request: Request) -> Evaluation:
    """Runs a benchmark file with the gate's options, and on all its items."""
    shared = {name: own for name, own in request.given.items() if name in {*OPTION_NAMES, "limit"}}
    reference = _scored(
        file, replace(request, given=shared, stream=None, until_settled=False, budget=None)
    )
    if not reference.inputs.systems:
        raise InputError(
            f"Every system of {file} failed, so there is nothing to gate against. "
            f"`goldbench run {file}` shows why."
        )
    return reference


def _read_reference(against: Any, request: Request, new: Evaluation) -> Evaluation:
    """Reads `against` just as the new system was read."""
    given, is_table = request.given, is_file(against) or hasattr(against, "columns")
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
    # What explains a change is read from the new system's table alone.
    sources, options = sort_keywords({**given, **swapped, "show": None, "find_slices": None})
    if is_table:
        # The reference need not have the runs, samples or several systems that the new table has.
        optional = {**sources.repeats, "system": sources.system_column}
        recalled = Schema().naming(optional)
        sources = replace(sources, run=None, sample=None, system_column=None, recalled=recalled)
    inputs, rest = _read(sources, in_parts=new.rest is not None and is_file(against))
    options = replace(settled(options, inputs), task=new.task.name)
    return Evaluation(str(against) if is_file(against) else "past", inputs, options, rest=rest)
