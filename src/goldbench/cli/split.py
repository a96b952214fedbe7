"""The command `split`."""

import json as json_text
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from goldbench.api import verbs as api
from goldbench.cli.common import negated, spare, with_roles
from goldbench.core.options import Missing
from goldbench.io.formats import export
from goldbench.report import formats
from goldbench.tasks.registry import GOLD_ROLES


@Parameter(name="*", group=Group("Columns", sort_key=1))
@dataclass(frozen=True, kw_only=True)
@with_roles({name: role for name, role in GOLD_ROLES.items() if not role.incidental})
class Columns:
    truth: str | None = None
    """Column of right answers, by which folds are stratified."""
    id: list[str] | None = None
    """Column that names each row. Repeat for several that do so together."""
    group: str | None = None
    """Column of groups to keep on one side."""
    time: str | None = None
    """Column of times: each fold trains on the past."""
    no_group: bool = False
    """Take no column for groups unasked."""
    no_time: bool = False
    """Take no column of dates for the time unasked."""
    drop: list[str] | None = None
    """Column to ignore. Repeatable."""
    task: str | None = None
    """Kind of task. Inferred if left out."""
    positive: str | None = None
    """The positive class or code, where the strata depend on it."""
    missing: Missing | None = None
    """What to do with empty cells."""
    na: list[str] | None = None
    """A value that means missing, such as -100. Repeatable."""
    records: str | None = None
    """Path to the records inside a JSON file."""
    date_format: str | None = None
    """How dates are written, such as %d/%m/%Y."""
    sheet: str | None = None
    """Sheet of a workbook."""
    encoding: str | None = None
    """Text encoding, if the detected one is wrong."""


@Parameter(name="*", group=Group("Splitting", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Splitting:
    folds: int | None = None
    """Number of folds (10)."""
    holdout: float | None = None
    """Share of rows for one test set."""
    leave_one_out: Annotated[bool | None, Parameter(negative=())] = None
    """Test each row, or each group, alone."""
    fold_column: str | None = None
    """Column of folds of your own, to be checked for leaks."""
    repeats: int | None = None
    """Times to split afresh (1)."""
    horizon: int | None = None
    """Times in each fold, from a rolling origin."""
    gap: int | None = None
    """Distinct times to leave out before each test set."""
    stratify: Annotated[bool | None, Parameter(negative="--no-stratify")] = None
    """Give each fold the same mix of gold (the default)."""
    allow_overlap: Annotated[bool | None, Parameter(negative=())] = None
    """Let an id or a group be on both sides."""
    seed: int | None = None
    """Seed for all randomness (0)."""


def split(
    file: str,
    /,
    *,
    columns: Columns = Columns(),
    splitting: Splitting = Splitting(),
    json: bool = False,
    output: Annotated[list[Path] | None, Parameter(name=("--output", "-o"))] = None,
) -> int:
    """Write folds to use in any other tool.

    Example: `goldbench split visits.csv --truth outcome --group patient -o folds.csv`

    Parameters
    ----------
    file
        A table, sklearn:NAME, openml:ID, or a benchmark file.
    json
        Print the result, with every row's fold, as JSON.
    output
        Write every row's fold to .csv, .tsv, .parquet or .json. Repeatable.
    """
    spare(output or (), file)
    for path in output or ():
        (export if path.suffix.lower() in export.ENDINGS else formats).check_target(path)
    flags: dict[str, Any] = vars(columns) | vars(splitting)
    report = api.split(
        file, **negated({name: one for name, one in flags.items() if one is not None})
    )
    for path in output or ():
        report.save(path)
    hint = "" if output else "\nPass -o folds.csv to write the fold of each row."
    print(json_text.dumps(report.to_dict(), allow_nan=False) if json else f"{report}{hint}")
    return 0
