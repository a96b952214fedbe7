"""Every check under its question, and the running of them."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from goldbench.audits import (
    class_mix,
    column_shift,
    conflicts,
    copies,
    label_errors,
    learning_curve,
    made_rows,
    missing,
    overfitting,
    overlap,
    permutation,
    repeats,
    separability,
    single_column,
    size,
    spellings,
    unseen,
)
from goldbench.audits.data import Data
from goldbench.audits.outcome import NotRun, Outcome
from goldbench.audits.study import AuditOptions, Study
from goldbench.core.errors import counted
from goldbench.core.progress import tracked
from goldbench.core.result import Best, Finding, Listing, Result


@dataclass(frozen=True)
class Check:
    question: str
    name: str
    run: Callable[[Study], Outcome]
    cheap: bool = False


CHECKS = (
    Check("correct", "conflicting labels", conflicts.check, cheap=True),
    Check("correct", "label spellings", spellings.check, cheap=True),
    Check("correct", "gaps", missing.check),
    Check("correct", "repeats", repeats.check),
    Check("correct", "label errors", label_errors.check),
    Check("large enough", "precision", size.check),
    Check("large enough", "class sizes", size.check_classes),
    Check("large enough", "learning curve", learning_curve.check),
    Check("representative", "label shift", class_mix.check),
    Check("representative", "column shift", column_shift.check),
    Check("representative", "unseen categories", unseen.check),
    Check("representative", "shift classifier", separability.check),
    Check("free of leaks", "single column", single_column.check, cheap=True),
    Check("free of leaks", "duplicates", copies.check),
    Check("free of leaks", "made rows", made_rows.check, cheap=True),
    Check("free of leaks", "shared ids", overlap.check),
    Check("free of leaks", "training-test gap", overfitting.check),
    Check("free of leaks", "label permutation", permutation.check),
)

SPLIT_CHECKS = ("duplicates", "shared ids")
"""What a caller with splits of its own has checked on those."""
TRUTH_CHECKS = (
    "conflicting labels",
    "label errors",
    "precision",
    "learning curve",
    "training-test gap",
    "label permutation",
)
"""Those that take the truth for the whole right answer, as by fitting a model to it."""


def cheap_findings(data: Data, skip: Collection[str] = ()) -> list[Finding]:
    """The warnings and errors of the audit checks that fit no model. They refuse nothing."""
    study, findings = Study(data, AuditOptions()), list[Finding]()
    for check in CHECKS:
        if check.cheap and check.name not in skip:
            with suppress(NotRun):
                findings += check.run(study).findings
    return [finding for finding in findings if finding.severity != "info"]


def audit(data: Data, options: AuditOptions, skip: Collection[str] = ()) -> Result:
    """Runs every audit check that applies and is not in `skip`, and gathers them in one result."""
    study, checks = Study(data, options), [check for check in CHECKS if check.name not in skip]
    outcomes: dict[Check, Outcome] = {}
    listed = []
    for check in tracked(checks, len(checks), "Auditing"):
        try:
            outcomes[check] = check.run(study)
            status, reason = "run", outcomes[check].limit
        except NotRun as why:
            status, reason = "not run", str(why)
        listed.append(
            {"question": check.question, "check": check.name, "status": status, "reason": reason}
        )
    skipped = [
        {"check": one["check"], "reason": one["reason"]} for one in listed if one["status"] != "run"
    ]
    done = outcomes.values()
    estimates = [estimate for outcome in done for estimate in outcome.estimates]
    findings = [finding for outcome in done for finding in outcome.findings]
    best: Best = "high" if data.numbers is None else "low"
    return Result(
        command="audit",
        rows=data.rows,
        classes=() if data.classes is None else data.classes.names,
        systems=[estimate.system for estimate in estimates],
        metrics={study.metric: best} if estimates else {},
        level=options.level,
        seed=options.seed,
        headline=_headline(outcomes),
        estimates=estimates,
        findings=sorted(findings, key=lambda finding: not finding.code.startswith("leakage")),
        curves=[curve for outcome in done for curve in outcome.curves],
        tables={"checks": Listing("Checks", listed)}
        | ({"not_run": Listing("Not run", skipped, in_summary=True)} if skipped else {})
        | {name: table for outcome in done for name, table in outcome.tables.items()},
    )


def _faults(outcomes: Sequence[Outcome]) -> str:
    severities: list[str] = [one.severity for outcome in outcomes for one in outcome.findings]
    counts = {severity: severities.count(severity) for severity in ("error", "warning")}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def _headline(outcomes: dict[Check, Outcome]) -> str:
    said = [f"The audit found {_faults(list(outcomes.values())) or 'no errors or warnings'}."]
    for question in dict.fromkeys(check.question for check in CHECKS):
        own = [outcome for check, outcome in outcomes.items() if check.question == question]
        parts = [*(outcome.answer for outcome in own), _faults(own)]
        answer = ", with ".join(filter(None, parts)) or ("no fault found" if own else "not checked")
        possible = sum(check.question == question for check in CHECKS)
        if own and not any(parts) and len(own) < possible:
            answer += f" by {len(own)} of {possible} checks"
        said.append(f"{question.capitalize()}? {answer[0].upper()}{answer[1:]}.")
    return "\n".join(said)
