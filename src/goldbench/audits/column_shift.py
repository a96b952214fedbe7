"""Representative? Each column of the two files, with tests adjusted for their number."""

from dataclasses import replace

import polars as pl

from goldbench.audits import two_samples
from goldbench.audits.encoding import is_prose
from goldbench.audits.outcome import FALSE_ALARMS, Outcome
from goldbench.audits.study import Study
from goldbench.core.arrays import Ints
from goldbench.core.errors import counted, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.progress import tracked
from goldbench.core.result import Finding, Listing
from goldbench.inference.tests.adjust import holm

SHIFT_MISSING_COLUMNS = FindingType(
    "shift-missing-columns",
    "warning",
    "The test data lacks columns of the training data, or has text for numbers.",
    "A system cannot use what it will not be given: supply these columns, or drop them.",
)
SHIFT_COLUMN = FindingType(
    "shift-column",
    "warning",
    "A column is distributed differently in the training and the test data.",
    "Check units and how each file was collected; if the change is real, train on data "
    f"like the new. Leave dates and row numbers out with {keyword('drop')}.",
)

_COLUMNS_MENTIONED = 3
_DATE = r"^\d{4}-\d\d-\d\d"


def check(study: Study) -> Outcome:
    """Tests each column for covariate shift from training to test data, with Holm's correction."""
    data = study.data
    findings = [_unshared(data.unshared)] if data.unshared else []
    if findings and not data.shared_inputs.width:
        return Outcome(findings)
    first, second = study.need_both_sides()
    inputs, found = data.shared_inputs, {}
    for column in tracked(inputs.iter_columns(), inputs.width, "Comparing columns"):
        found[column.name] = _difference(column, first, second)
    adjusted = dict(zip(found, holm([one.p_value for one in found.values()]), strict=True))
    ranked = sorted(found, key=lambda name: (adjusted[name] > FALSE_ALARMS, -found[name].effect))
    table = [
        {
            "column": name,
            "effect": found[name].effect,
            "p_value": found[name].p_value,
            "p_adjusted": float(adjusted[name]),
            "change": found[name].change,
        }
        for name in ranked
    ]
    shifted = [name for name in ranked if adjusted[name] <= FALSE_ALARMS]
    notable = [name for name in shifted if found[name].notable]
    if names := notable or shifted:
        said = [f"{quoted(name)} ({found[name].change})" for name in names[:_COLUMNS_MENTIONED]]
        message = (
            f"{len(names):,} of {counted(len(found), 'column')} "
            f"{'differs' if len(names) == 1 else 'differ'}{'' if notable else ' slightly'} from "
            f"training to test data: {', '.join(said)}{', ...' if len(names) > len(said) else '.'}"
        )
        evidence = {"columns": names, "effects": [found[name].effect for name in names]}
        evidence["p_adjusted"] = [float(adjusted[name]) for name in names]
        findings.append(
            SHIFT_COLUMN(message, evidence=evidence, severity="warning" if notable else "info")
        )
    return Outcome(findings, {"shift": Listing("Shift of each column", table)})


def _difference(column: pl.Series, first: Ints, second: Ints) -> two_samples.Difference:
    """The two-sample test of one column between two sets of rows.

    Dates are compared by their order, and running text by its length.
    """
    values = column
    dated = column.dtype == pl.String and column.count() and column.str.contains(_DATE).all()
    if dated or is_prose(column):
        values = (column.rank() if dated else column.str.len_chars()).cast(pl.Float64)
    found = two_samples.of_columns(values.gather(first), values.gather(second))
    if values is column or not found.of_values:
        return found
    if not dated:
        return replace(found, change=found.change.replace("mean", "mean length"))
    sides = (column.gather(rows).drop_nulls().sort() for rows in (first, second))
    return replace(found, change="median " + " to ".join(one[len(one) // 2][:10] for one in sides))


def _unshared(names: tuple[str, ...]) -> Finding:
    return SHIFT_MISSING_COLUMNS(
        f"The test data lacks {counted(len(names), 'column')} of the training data, or has text "
        f"there in place of numbers: {listed(names)}.",
        evidence={"columns": list(names)},
    )
