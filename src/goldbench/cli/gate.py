"""The command `gate`."""

from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from goldbench.api import gate as api
from goldbench.api import verbs
from goldbench.cli.common import Columns, File, Measuring, Output, finish, keywords, one_system
from goldbench.history.gate import crashes

FAILED = 1
A_SYSTEM_FAILED = 3


@Parameter(name="*", group=Group("Gate", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Gating:
    against: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """The reference: a record such as main or main@12, or a file."""
    strict: bool = False
    """Pass only if shown to be no worse than --margin."""
    require: list[str] | None = None
    """A floor such as "recall>=0.9". Repeatable."""
    system: str | None = None
    """Which system, where there are several."""
    store: str | None = None
    """Folder of the records (.goldbench)."""
    stream: bool | None = None
    """Read the file, and the reference, in parts."""
    jobs: Annotated[int | None, Parameter(name=("--jobs", "-j"))] = None
    """A benchmark's folds at once (1); -1 for one per core."""
    fresh: Annotated[bool | None, Parameter(show=False)] = None
    """Ignore a benchmark's cached folds, as a gate does anyway."""
    resume: bool | None = None
    """Reuse a benchmark's cached folds and saved answers."""
    until_settled: bool | None = None
    """Stop a benchmark at the verdict, or at --budget."""
    budget: Annotated[float | None, Parameter(show=False)] = None
    limit: Annotated[int | None, Parameter(show=False)] = None


_NO_FLAG = Parameter(parse=False)


@dataclass(frozen=True, kw_only=True)
class _Columns(Columns):
    raters: Annotated[str | None, _NO_FLAG] = None


@dataclass(frozen=True, kw_only=True)
class _Measuring(Measuring):
    no_intervals: Annotated[bool, _NO_FLAG] = False
    test: Annotated[str | None, _NO_FLAG] = None


_NO_GATING, _NO_COLUMNS, _NO_MEASURING = Gating(), _Columns(), _Measuring()


def gate(
    file: File,
    /,
    *,
    gating: Gating = _NO_GATING,
    columns: _Columns = _NO_COLUMNS,
    measuring: _Measuring = _NO_MEASURING,
    output: Output = Output(),
) -> int:
    """Has the system got worse? Exits with 1 if so.

    Example: `goldbench gate new.csv --against main -m f1 --margin 0.01 -o gate.md -o gate.xml`

    Parameters
    ----------
    file
        The new predictions, or a benchmark file.
    """
    output.check(file, gating.against, *columns.files, measuring.files, also=columns.save_items)
    given: dict[str, Any] = {**keywords(columns, measuring), **vars(gating)}
    given = one_system(given, "gate", "Give the reference with --against.")
    try:
        finish(verbs.gate(data=file, **given), output)
    except api.GateFailed as failure:
        finish(failure.report, output)
        return A_SYSTEM_FAILED if crashes(failure.report.findings) else FAILED
    return 0
