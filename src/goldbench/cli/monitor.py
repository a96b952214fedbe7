"""The command `monitor`."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from goldbench.api import verbs
from goldbench.cli.common import Columns, File, Measuring, Output, finish, keywords, one_system

RANG = 1
_UNLISTED = Parameter(parse=False)


@Parameter(name="*", group=Group("Monitor", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Monitoring:
    time: str | None = None
    """Column that says when each row happened."""
    period: Literal["hour", "day", "week", "month"] | None = None
    """How long a period is."""
    against: str | None = None
    """The reference: a file, or a record such as main."""
    feature: list[str] | None = None
    """Column to watch for drift, beside the scores. Repeatable."""
    store: str | None = None
    """Folder of the records (.goldbench)."""


@dataclass(frozen=True, kw_only=True)
class _Columns(Columns):
    time: Annotated[str | None, _UNLISTED] = None
    no_time: Annotated[bool, _UNLISTED] = False
    sample: Annotated[str | None, _UNLISTED] = None
    run: Annotated[str | None, _UNLISTED] = None
    raters: Annotated[str | None, _UNLISTED] = None
    human: Annotated[str | None, _UNLISTED] = None


@dataclass(frozen=True, kw_only=True)
class _Measuring(Measuring):
    no_intervals: Annotated[bool, _UNLISTED] = False
    interval: Annotated[str | None, _UNLISTED] = None
    test: Annotated[str | None, _UNLISTED] = None
    best_threshold: Annotated[str | None, _UNLISTED] = None


_NO_MONITORING, _NO_COLUMNS, _NO_MEASURING = Monitoring(), _Columns(), _Measuring()


def monitor(
    file: File,
    /,
    *,
    monitoring: Monitoring = _NO_MONITORING,
    columns: _Columns = _NO_COLUMNS,
    measuring: _Measuring = _NO_MEASURING,
    output: Output = Output(),
) -> int:
    """Has the system in use got worse, since when, and where? Exits with 1 if so.

    Example: `goldbench monitor live.csv --time date --period week --against reference.csv`

    Parameters
    ----------
    file
        The log of predictions. The truth is empty where it has not arrived.
    """
    output.check(file, monitoring.against, *columns.files, measuring.files, also=columns.save_items)
    given: dict[str, Any] = {**keywords(columns, measuring), **vars(monitoring)}
    report = verbs.monitor(file, **one_system(given, "monitor", "Watch each system on its own."))
    finish(report, output)
    from goldbench.studies.monitoring.verdict import MONITOR_ALARM

    return RANG if MONITOR_ALARM.among(report.findings) else 0
