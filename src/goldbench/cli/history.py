"""The command `history` and its subcommands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Group, Parameter

from goldbench.api import history as api
from goldbench.api.export import to_mlflow
from goldbench.api.report import load
from goldbench.cli.common import Output, finish


def _example(arguments: str) -> str:
    return f"Example: `goldbench history {arguments}`"


history = App(
    name="history",
    help="How has a system done over time?",
    help_epilogue=_example("trend main -m f1"),
)

_NEWEST = 20
MetricFlag = Annotated[str | None, Parameter(name=("--metric", "-m"), help="Metric to show.")]
StoreFlag = Annotated[str | None, Parameter(help="Folder of the records (.goldbench).")]


@Parameter(name="*", group=Group("Filters", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Filters:
    since: str | None = None
    """From this date or time on, such as 2026-01-31 (UTC)."""
    until: str | None = None
    """Up to and including this date or time."""
    commit: str | None = None
    """Git commit, or its first characters."""
    gold: str | None = None
    """Fingerprint of the gold standard, or its first characters."""
    task: str | None = None
    """Kind of task."""
    limit: int | None = None
    """Only so many of the newest; 0 for all. A list shows 20."""

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


_ALL = Filters()


@history.default
@history.command(name="list", sort_key=0, help_epilogue=_example("list main --since 2026-01-31"))
def list_records(
    name: str | None = None,
    /,
    *,
    metric: MetricFlag = None,
    store: StoreFlag = None,
    filters: Filters = _ALL,
    output: Output = Output(),
) -> int:
    """List the records, newest first.

    Parameters
    ----------
    name
        Only records of this name. * stands for any text.
    """
    output.check()
    given: dict[str, Any] = {"limit": _NEWEST, **filters.given()}
    finish(api.records(name, metric=metric, store=store, **given), output)
    return 0


@history.command(sort_key=1, help_epilogue=_example("show main@12 -o report.html"))
def show(record: str, /, *, store: StoreFlag = None, output: Output = Output()) -> int:
    """Show a record's result again.

    Parameters
    ----------
    record
        A name, for its newest record, or one such as main@12.
    """
    output.check()
    finish(api.show(record, store=store), output)
    return 0


@history.command(sort_key=2)
def trend(
    name: str | None = None,
    /,
    *,
    metric: MetricFlag = None,
    store: StoreFlag = None,
    filters: Filters = _ALL,
    output: Output = Output(),
) -> int:
    """Show how a metric has moved, with its intervals.

    Parameters
    ----------
    name
        Only records of this name. * stands for any text.
    """
    output.check()
    finish(api.trend(name, metric=metric, store=store, **filters.given()), output)
    return 0


@history.command(sort_key=3, help_epilogue=_example("delete main --until 2026-01-31 --all"))
def delete(
    record: str | None = None,
    /,
    *,
    every: Annotated[bool, Parameter(name="--all")] = False,
    store: StoreFlag = None,
    filters: Filters = _ALL,
    output: Output = Output(),
) -> int:
    """Delete records and their predictions.

    Parameters
    ----------
    record
        One such as main@12, or a name.
    every
        Delete all that match, if several do.
    """
    output.check()
    finish(api.delete(record, every=every, store=store, **filters.given()), output)
    return 0


@history.command(sort_key=4, help_epilogue=_example("export main --tracking-uri sqlite:///runs.db"))
def export(
    record: str,
    /,
    *,
    tracking_uri: str | None = None,
    experiment: str = "goldbench",
    store: StoreFlag = None,
) -> int:
    """Send a result to MLflow.

    Parameters
    ----------
    record
        A record, or a result saved as .json.
    tracking_uri
        MLflow's tracking store, if not the one in MLFLOW_TRACKING_URI.
    experiment
        MLflow experiment (goldbench).
    """
    saved = store is None and Path(record).suffix.lower() == ".json"
    report = load(record) if saved else api.show(record, store=store)
    run = to_mlflow(report, tracking_uri=tracking_uri, experiment=experiment)
    print(f"Exported as MLflow run {run}.")
    return 0
