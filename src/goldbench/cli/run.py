"""The command `run`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from goldbench.api import verbs as api
from goldbench.cli.common import Measuring, Output, Recording, finish, keywords, negated, spare
from goldbench.experiment.entries import SYSTEM_FAILED

AUDIT_FOUND_AN_ERROR = 1
A_SYSTEM_FAILED = 3


@Parameter(name="*", group=Group("Running", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Running:
    jobs: Annotated[int | None, Parameter(name=("--jobs", "-j"))] = None
    """Folds to run at once (1); -1 for one per core."""
    scheduler: str | None = None
    """Address of a Dask scheduler to run the folds on."""
    fresh: bool = False
    """Ignore the folds that earlier runs finished."""
    resume: bool = False
    """Also reuse the saved answers of chat models and endpoints."""
    limit: int | None = None
    """Run only so many random items, for a quick try."""
    until_settled: bool | None = None
    """Stop asking once there is a winner, or equivalence."""
    budget: float | None = None
    """Stop before chat models and judges have cost this much."""
    human: list[str] | None = None
    """Column of people's grades in the predictions, for each judge."""
    save_predictions: Path | None = None
    """Write the out-of-fold predictions to .csv, .tsv or .parquet."""
    save_model: Path | None = None
    """Write the leader, refitted on all rows, with joblib."""
    by: list[str] | None = None
    """Column to slice by. Repeatable."""
    find_slices: bool | None = None
    """Search the features for slices where a system is weak."""
    show: list[str] | None = None
    """Column to show beside the items. Repeatable."""
    save_items: Path | None = None
    """Write every item with its loss to a table."""
    no_group: bool = False
    """Take no column for groups unasked."""
    no_time: bool = False
    """Take no column of dates for the time unasked."""
    audit: bool = False
    """Audit the data in full, not only with the cheap checks."""
    raters: str | None = None
    """File of annotators' ratings, to be scored as the system "human"."""


def run(
    benchmark: Path,
    /,
    *,
    running: Running = Running(),
    measuring: Measuring = Measuring(),
    recording: Recording = Recording(),
    output: Output = Output(),
) -> int:
    """Train and test systems on data: which is best, and is the gap real?

    A benchmark file runs the code that it names. Run only those that you trust.

    Example: `goldbench run benchmark.toml --jobs 4 -o result.json`

    Parameters
    ----------
    benchmark
        A TOML file with the data, the protocol and the systems. Flags override it.
    """
    output.check()
    spare(
        [*output.output, running.save_predictions, running.save_model, running.save_items],
        benchmark,
        running.raters,
        measuring.files,
    )
    given = {name: value for name, value in vars(running).items() if value is not None}
    report = api.run(benchmark, **negated(given), **keywords(measuring, recording))
    finish(report, output)
    errors = [finding.code for finding in report.findings if finding.severity == "error"]
    if SYSTEM_FAILED.code in errors:
        return A_SYSTEM_FAILED
    return AUDIT_FOUND_AN_ERROR if errors and running.audit else 0
