"""Overfitting? The difference between the score on training rows and on unseen rows."""

import math
from dataclasses import replace

from goldbench.audits.model import NAME
from goldbench.audits.outcome import FALSE_ALARMS, Outcome, short
from goldbench.audits.study import Study
from goldbench.core.findings import FindingType
from goldbench.core.result import Estimate, Finding, Note, Severity, noted
from goldbench.inference.intervals.average import Average
from goldbench.inference.tests.unpaired import newcombe

OVERFITTING = FindingType(
    "overfitting", "warning", "A model scores much better on its training rows than on new ones."
)

_NOTABLE = 0.05
"""A difference in accuracy, or in mae as a share of it, that deserves a word."""


def check(study: Study) -> Outcome:
    """Measures the generalisation gap of the given predictions, or else of the default model."""
    data = study.data
    given = {"training": study.own_scores(data.training), "test": study.own_scores(data.test)}
    if all(len(rows) for rows, _ in given.values()):
        sides = {name: study.average(*scored) for name, scored in given.items()}
        remedy = "Report the test score only, and try a simpler model or more training rows."
        findings = _findings(study, "given predictions", sides, "warning", remedy)
        return Outcome(findings, estimates=_estimates(study, "given predictions", sides))
    model = study.need_model()
    sides = {
        name: study.average(model.rows[at], model.scores(outputs[at], at))
        for name, outputs, at in (
            ("training", model.fitted, model.training),
            ("held-out", model.unseen, model.training),
            ("test", model.fitted, model.test),
        )
        if len(at)
    }
    if "test" in sides and _drop(study, sides["held-out"], sides["test"], 1 - 2 * FALSE_ALARMS):
        remedy = (
            "Cross-validation on the training rows does not foresee this. Look for a shift, a "
            "leak among the training rows, or test labels made in another way."
        )
        findings = _findings(study, NAME, sides, "warning", remedy)
    else:
        remedy = "Models can memorise this data, so never judge one on rows that it has seen."
        findings = _findings(study, NAME, sides, "info", remedy)
    return Outcome(findings, estimates=_estimates(study, NAME, sides), limit=model.limit)


def _drop(study: Study, seen: Average, new: Average, level: float) -> tuple[float, ...] | None:
    """How much worse the new rows score, with its interval, if that is clear and notable."""
    is_share = study.data.numbers is None
    higher, lower = (seen, new) if is_share else (new, seen)
    drop, bounds = higher.value - lower.value, newcombe(higher, lower, level).bounds
    notable = drop >= _NOTABLE * (is_share or new.value)
    return (drop, *bounds) if bounds and bounds[0] > 0 and notable else None


def _findings(
    study: Study, system: str, sides: dict[str, Average], severity: Severity, remedy: str
) -> list[Finding]:
    new = list(sides)[-1]
    drop = _drop(study, sides["training"], sides[new], study.options.level)
    if drop is None:
        return []
    values = {name: mean.value for name, mean in sides.items()}
    message = (
        f"The {study.metric} of the {system} is {short(values['training'], 3)} on training rows "
        f"and {short(values[new], 3)} on {new} rows, a gap of {short(drop[0])} "
        f"[{short(drop[1])}, {short(drop[2])}]."
    )
    evidence = {"metric": study.metric, "training": values["training"], "test": values[new]}
    evidence |= dict(zip(("gap", "low", "high"), drop, strict=True))
    return [OVERFITTING(message, remedy, evidence, severity=severity)]


def _estimates(study: Study, system: str, sides: dict[str, Average]) -> list[Estimate]:
    estimates = []
    for name, mean in sides.items():
        bare = Estimate(system=f"{system}, {name} rows", metric=study.metric, value=mean.value)
        low, high = mean.bounds(study.options.level)
        if math.isnan(low):
            estimates.append(noted(bare, Note("too-few-units", "1 group: too few for an interval")))
        else:
            estimates.append(replace(bare, low=low, high=high, method=mean.method))
    return estimates
