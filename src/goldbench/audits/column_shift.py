"""Representative? Each column of the two files, with tests adjusted for their number."""

import polars as pl

from goldbench.audits import two_samples
from goldbench.audits.encoding import is_prose
from goldbench.audits.outcome import FALSE_ALARMS, Outcome
from goldbench.audits.study import Study
from goldbench.core.errors import counted, listed, quoted
from goldbench.core.progress import tracked
from goldbench.core.result import Finding, Listing
from goldbench.inference.adjust import holm

_COLUMNS_MENTIONED = 3


def check(study: Study) -> Outcome:
    data = study.data
    findings = [_unshared(data.unshared)] if data.unshared else []
    if findings and not data.shared_inputs.width:
        return Outcome(findings)
    first, second = study.need_both_sides()
    inputs, found = data.shared_inputs, {}
    for column in tracked(inputs.iter_columns(), inputs.width, "Comparing columns"):
        prose = is_prose(column)
        values = column.str.len_chars().cast(pl.Float64) if prose else column
        one = two_samples.of_columns(values.gather(first), values.gather(second))
        found[column.name] = (one, f"length: {one.change}" if prose else one.change)
    adjusted = dict(zip(found, holm([one.p_value for one, _ in found.values()]), strict=True))
    ranked = sorted(found, key=lambda name: (adjusted[name] > FALSE_ALARMS, -found[name][0].effect))
    table = [
        {
            "column": name,
            "effect": found[name][0].effect,
            "p_value": found[name][0].p_value,
            "p_adjusted": float(adjusted[name]),
            "change": found[name][1],
        }
        for name in ranked
    ]
    shifted = [name for name in ranked if adjusted[name] <= FALSE_ALARMS]
    notable = [name for name in shifted if found[name][0].notable]
    if names := notable or shifted:
        said = [f"{quoted(name)} ({found[name][1]})" for name in names[:_COLUMNS_MENTIONED]]
        message = (
            f"{len(names):,} of {counted(len(found), 'column')} "
            f"{'differs' if len(names) == 1 else 'differ'}{'' if notable else ' slightly'} from "
            f"training to test data: {', '.join(said)}{', ...' if len(names) > len(said) else '.'}"
        )
        remedy = (
            "Check units and how each file was collected; if the change is real, train on data "
            "like the new. Leave dates and row numbers out with --drop."
        )
        evidence = {"columns": names, "effects": [found[name][0].effect for name in names]}
        evidence["p_adjusted"] = [float(adjusted[name]) for name in names]
        findings.append(
            Finding("shift-column", "warning" if notable else "info", message, remedy, evidence)
        )
    return Outcome(findings, {"shift": Listing("Shift of each column", table)})


def _unshared(names: tuple[str, ...]) -> Finding:
    return Finding(
        "shift-missing-columns",
        "warning",
        f"The test data lacks {counted(len(names), 'column')} of the training data, or has text "
        f"there in place of numbers: {listed(names)}.",
        "A system cannot use what it will not be given: supply these columns, or drop them.",
        {"columns": list(names)},
    )
