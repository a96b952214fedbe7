"""Judges new systems against their reference and their floors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from goldbench.core.about import Missing
from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, keyword, listed
from goldbench.core.findings import FindingType
from goldbench.core.options import Options
from goldbench.core.result import Finding, Result
from goldbench.experiment.entries import SYSTEM_FAILED
from goldbench.history.changes import deciding_checks, levels, other_checks
from goldbench.history.checks import Check
from goldbench.history.evaluation import Evaluation
from goldbench.history.floors import Floor, floor_checks
from goldbench.history.omissions import Omissions
from goldbench.history.pairing import PairedComparison, check_positive, pairings
from goldbench.history.regressions import Regressions
from goldbench.history.reuse import selection_bias
from goldbench.history.safeguards import safeguarded
from goldbench.scoring.explaining.items import first_pass
from goldbench.scoring.setup import Setup, set_up
from goldbench.scoring.slices import SLICE_WORSE

JUDGE_UNKNOWN = FindingType(
    "judge-unknown",
    "warning",
    "A gate's reference does not say which judge graded it, so the grades may not compare.",
    "Record the old system again with this judge.",
)
SLICES_NOT_TESTED = FindingType(
    "slices-not-tested", "warning", "Some slices are too small for a gate to test."
)
PAST_WAS_PICKED = FindingType(
    "past-was-picked",
    "info",
    "A gate's reference was the best of several systems, and its luck is allowed for.",
)
SYSTEM_NOT_COMPARED = FindingType(
    "system-not-compared", "warning", "A system has no counterpart in the gate's reference."
)
OTHER_METRIC_WORSE = FindingType(
    "other-metric-worse",
    "warning",
    "A metric that does not decide the gate got worse.",
    f"To fail on such a loss too, leave {keyword('metrics')} out of the gate.",
)

_KEPT_TABLES = ("slices", "flips", "groups")


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The settings of a regression gate: strictness, floors, and which system to judge."""

    strict: bool = False
    floors: Sequence[Floor] = ()
    system: str | None = None
    first_decides_alone: bool = False
    """Whether the gate was itself given metrics. A loss on any other is then only a warning."""


@dataclass(frozen=True, kw_only=True)
class Judgment:
    """The verdict of a regression gate, with its checks, estimates and regressed items."""

    result: Result
    """The estimates and comparisons, at the usual level."""
    checks: Sequence[Check]
    level: float
    """Of the intervals by which changes were judged."""
    strict: bool
    regressions: dict[str, Regressions]
    setups: Sequence[tuple[Setup, Ints]] = ()
    """Of each pair of systems, with the items to show. A stream has none."""

    @property
    def crashes(self) -> list[Finding]:
        return crashes(self.result.findings)

    @property
    def passed(self) -> bool:
        return not self.crashes and all(check.outcome != "failed" for check in self.checks)


def crashes(findings: Sequence[Finding]) -> list[Finding]:
    """Those of a benchmark's findings that say that a system gave no answers."""
    return SYSTEM_FAILED.among(findings)


def judge(new: Evaluation, reference: Evaluation | None, rules: Rules) -> Judgment:
    """Runs the regression gate: tests new systems against the reference and their floors."""
    run = new.result if new.is_benchmark else None
    if run and crashes(run.findings):
        broken = replace(run, command="gate")
        return Judgment(
            result=broken, checks=[], level=run.level, strict=rules.strict, regressions={}
        )
    held = _hold(new, reference, rules)
    checks, findings, level = (
        _changes(held, reference, rules) if reference else ([], [], new.options.level)
    )
    for pairing in held.pairings:
        checks += [c for f in rules.floors for c in floor_checks(pairing, f, strict=rules.strict)]
    if skipped := {str(one.slice) for one in checks if one.outcome == "skipped" and one.slice}:
        message = f"{counted(len(skipped), 'slice')} could not be tested, and so could not fail."
        evidence = {"slices": len(skipped)}
        findings.append(SLICES_NOT_TESTED(message, evidence=evidence))
    if run:
        known = {finding.code for pairing in held.pairings for finding in pairing.result.findings}
        findings += [one for one in run.findings if one.code not in known]
    if new.judges and reference and not reference.judges:
        findings.append(JUDGE_UNKNOWN(f"{reference.label} does not say which judge graded it."))
    return Judgment(
        result=_merged([pairing.result for pairing in held.pairings], findings),
        checks=checks,
        level=level,
        strict=rules.strict,
        regressions=held.regressions,
        setups=[
            (one.setup, first_pass(one.setup, new.folds))
            for one in (held.pairings if new.rest is None else ())
        ],
    )


@dataclass(frozen=True)
class _Held:
    """What is kept of the rows, by the new system's name."""

    pairings: Sequence[PairedComparison]
    regressions: dict[str, Regressions]
    omissions: dict[str, Omissions]
    gone: Sequence[str] = ()
    """The reference's systems that have no successor."""


def _hold(new: Evaluation, reference: Evaluation | None, rules: Rules) -> _Held:
    named = list(new.options.metrics)
    if reference is not None and not rules.first_decides_alone:
        named = list(
            {_name(one).casefold(): one for one in (*named, *reference.options.metrics)}.values()
        )
    options = _options(new, named or _default_metric(reference), rules.floors)
    if new.rest is not None:
        from goldbench.history.streamed import trial_in_parts

        pairing, found, omitted = trial_in_parts(new, reference, options, rules.system, named)
        return _Held([pairing], {pairing.system: found} if found else {}, {pairing.system: omitted})
    bare, gone = pairings(new, reference, options, rules.system)
    held = [safeguarded(pairing, reference, named) for pairing in bare]
    for pairing in held:
        check_positive(pairing, reference)
    paired = {pairing.system: pairing for pairing in held if pairing.reference is not None}
    regressions = {name: Regressions.of(pairing) for name, pairing in paired.items()}
    return _Held(held, regressions, {n: Omissions.of(one) for n, one in paired.items()}, gone)


def _default_metric(reference: Evaluation | None) -> list[str]:
    """The metric that decided for the reference, which decides again unless another is given."""
    if reference is None:
        return []
    if reference.result:
        return [next(iter(reference.result.metrics))]
    return [set_up(reference.inputs, reference.options).metrics[0].name]


def _changes(
    held: _Held, reference: Evaluation, rules: Rules
) -> tuple[list[Check], list[Finding], float]:
    """The checks against the reference, findings on them, and the deciding check's level."""
    paired, findings = [pairing for pairing in held.pairings if pairing.reference is not None], []
    rivals = 1.0
    if reference.result and len(paired) == 1:
        rivals = selection_bias(reference.result, str(paired[0].reference_name), reference.tried)
    if rivals >= 2 and not rules.strict:
        message = (
            f"{paired[0].reference} was in effect the best of {rivals:.0f} close systems on this "
            "test "
            "set, so its value is partly luck. The gate's intervals are widened for that."
        )
        findings.append(PAST_WAS_PICKED(message, evidence={"systems": rivals}))
    level, further = levels(paired, strict=rules.strict, selection_bias=rivals)
    checks: list[Check] = []
    for pairing in paired:
        checks += deciding_checks(pairing, level, strict=rules.strict)
        if (omitted := held.omissions[pairing.system]).lost:
            checks.append(omitted.check(pairing, further))
        others = list(other_checks(pairing, further))
        if rules.first_decides_alone:
            findings += _other_metrics(pairing, others, rules.floors)
        else:
            checks += others
    note = f"it is in {reference.label}, and has no successor here"
    checks += [
        Check(
            system=name,
            against=reference.label,
            metric=paired[0].deciding,
            level=level,
            outcome="failed",
            note=note,
        )
        for name in held.gone
    ]
    if lone := [pairing.system for pairing in held.pairings if pairing.reference is None]:
        message = f"{reference.label} has no {listed(lone)} to compare."
        findings.append(SYSTEM_NOT_COMPARED(message))
    if held.gone:
        remedy = f"If that is meant, record the systems again, or pass {keyword('system')}."
        message = f"{paired[0].new.label} has no {listed(held.gone)} to compare."
        findings.append(SYSTEM_NOT_COMPARED(message, remedy))
    return checks, findings, level


def check_nothing_more_dropped(judgment: Judgment, reference: Evaluation) -> None:
    """Refuses a gate in which more rows were dropped for missing values than in the reference.

    Gaps dropped unasked must not let a new system skip the rows that it finds hard.
    """
    if not (now := _left_out(judgment.result.about.get("missing", {}))):
        return
    if reference.result is None:
        then = _left_out(set_up(reference.inputs, replace(reference.options, metrics=())).missing)
    else:
        then = _left_out(reference.result.about.get("missing", {}))
    if now > then:
        raise InputError(
            f"{counted(now, 'row')} would be left out for a gap, and {reference.label} left out "
            f"{then:,}. Fill the gaps, or pass {keyword('missing', 'wrong')} or "
            f"{keyword('missing', 'drop')}."
        )


def _left_out(missing: Missing) -> int:
    return missing.get("dropped", 0) + missing.get("thinned", 0)


def _options(new: Evaluation, judged: Sequence[Any], floors: Sequence[Floor]) -> Options:
    """The options by which the gate scores: the judged metrics and those of the floors.

    The gate reads its own intervals, whatever the report or benchmark file asked for.
    """
    metrics = list(judged)
    named = {_name(metric).casefold() for metric in metrics}
    metrics += {
        f.metric.casefold(): f.metric for f in floors if f.metric.casefold() not in named
    }.values()
    return replace(new.options, task=new.task.name, metrics=metrics, intervals=True, test=None)


def _name(metric: Any) -> str:
    if isinstance(metric, str):
        return metric.rpartition(":")[2]
    return str(getattr(metric, "name", None) or getattr(metric, "__name__", ""))


def _other_metrics(
    pairing: PairedComparison, checks: Sequence[Check], floors: Sequence[Floor]
) -> Iterator[Finding]:
    """Warnings of losses on metrics that do not decide, but for those whose floor is missed."""
    held = (one for floor in floors for one in floor_checks(pairing, floor, strict=False))
    missed = {one.metric for one in held if one.outcome == "failed"}
    failed = [one for one in checks if one.outcome == "failed" and one.metric not in missed]
    for metric in dict.fromkeys(one.metric for one in failed):
        one = next(one for one in failed if one.metric == metric)
        state = "can no longer be judged" if one.note else "is worse"
        yield OTHER_METRIC_WORSE(
            f"{one.system} {state} on {metric}{' in a slice' if one.slice else ''}, but only "
            f"a loss on {pairing.deciding} fails the gate."
        )


def _merged(results: Sequence[Result], findings: Sequence[Finding]) -> Result:
    first, estimates = results[0], [one for result in results for one in result.estimates]
    whole = {one.metric for one in estimates if one.class_ is None}
    every = [*findings, *(finding for result in results for finding in result.findings)]
    tables = {name: first.tables[name] for name in _KEPT_TABLES if name in first.tables}
    if found := [one.tables["found_slices"] for one in results if "found_slices" in one.tables]:
        rows = [dict(row) for table in found for row in table.rows]
        # A system with no reference has no column `against`.
        keys = dict.fromkeys(key for row in rows for key in row)
        members = [own for table in found for own in table.members]
        tables["found_slices"] = replace(found[0], rows=[keys | r for r in rows], members=members)
    return replace(
        first,
        command="gate",
        systems=[system for result in results for system in result.systems],
        estimates=[one for one in estimates if not (one.class_ and one.metric in whole)],
        comparisons=[one for result in results for one in result.comparisons],
        curves=[one for result in results for one in result.curves],
        # A slice that lags behind the others is no news about a change.
        findings=list({one.message: one for one in every if one.code != SLICE_WORSE.code}.values()),
        tables=tables,
    )
