"""Recording a result, and looking at the records."""

import os
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, TypedDict, Unpack

from goldbench.api.keyword_help import explained
from goldbench.core.errors import InputError, counted, keyword, quoted, suggestion
from goldbench.core.options import Options
from goldbench.core.result import Listing, Result
from goldbench.history import listing
from goldbench.history.reuse import reuse_findings
from goldbench.history.selection import Selection, check_name, is_numbered
from goldbench.history.store import Record, Store
from goldbench.io.sources import Sources
from goldbench.report.history import HistoryReport
from goldbench.report.report import Report, folds_of, inputs_of, options_of, result_of

if TYPE_CHECKING:
    from goldbench.history.evaluation import Evaluation

Folder = str | os.PathLike[str] | None


class Filters(TypedDict, total=False):
    since: str | date | None
    until: str | date | None
    commit: str | None
    gold: str | None
    task: str | None
    limit: int | None


_FILTERS = {
    "name": "A record's name, or a pattern such as `pr-*`.",
    "metric": "The metric to show. By default, the one that decided.",
    "since": "Only records from this date on.",
    "until": "Only records up to this date.",
    "commit": "Only records of the commit that starts so.",
    "gold": "Only records of the gold standard whose fingerprint starts so.",
    "task": "Only records of this task.",
    "limit": "At most so many of the newest, or with 0 all.",
}


def check_record(name: str | None, store: Folder) -> None:
    """Checks the record's name and the store, so that a bad one fails before the work is done."""
    if name is not None:
        check_name(name)
        Store(store).check()
    elif store is not None:
        raise InputError(
            f"{keyword('store')} says where {keyword('record')} saves. Pass "
            f"{keyword('record', 'NAME')}, or leave it out."
        )


def recorded(report: Report, name: str | None, store: Folder) -> Report:
    """The report, saved under `name` if there is one, with what the store has to add."""
    if name is None:
        return report
    history = Store(store)
    result = _with_record(
        result_of(report), history, history.add(name, evaluation_of(report, name))
    )
    return Report(result, inputs_of(report), options_of(report), folds_of(report))


def recorded_in_parts(sources: Sources, options: Options, name: str, store: Folder) -> Report:
    """Scores the sources as a stream, and saves result and predictions as the record `name`."""
    from goldbench.scoring.streaming.parts import evaluate_in_parts

    history = Store(store)
    with history.recording() as rows:
        result = evaluate_in_parts(sources, options, keep=rows.add)
        return Report(_with_record(result, history, history.add_parts(name, result, options, rows)))


def _with_record(result: Result, history: Store, record: Record) -> Result:
    return replace(
        result,
        findings=[*result.findings, *reuse_findings(history, [record.gold])],
        about={**result.about, "record": record.about()},
    )


def evaluation_of(report: Report, label: str) -> "Evaluation":
    """A report's predictions, options, folds and result, as recording and gating need them."""
    from goldbench.history.evaluation import Evaluation

    inputs, result = inputs_of(report), result_of(report)
    if inputs is None:
        raise InputError(
            f"This report of `{result.command}` holds no predictions. Give one that score, "
            "compare, run or benchmark returned for one data set."
        )
    return Evaluation(label, inputs, options_of(report) or Options(), folds_of(report), result)


@explained(**_FILTERS)
def records(
    name: str | None = None,
    *,
    metric: str | None = None,
    store: Folder = None,
    **filters: Unpack[Filters],
) -> Report:
    """What has been recorded? The answer is in `.tables["records"]`, newest first.

    gb.records("pr-*", since="2026-01-01", limit=10)
    """
    return HistoryReport(listing.list_records(Store(store), _selection(name, filters), metric))


@explained(**_FILTERS)
def trend(
    name: str | None = None,
    *,
    metric: str | None = None,
    store: Folder = None,
    **filters: Unpack[Filters],
) -> Report:
    """How has a metric moved? The answer is in `.tables["trend"]` and `.curves`.

    gb.trend("main", metric="f1")
    """
    return HistoryReport(listing.trend(Store(store), _selection(name, filters), metric))


def show(reference: str, *, store: Folder = None) -> Report:
    """The result of the newest record of a name, or of one such as `main@12`."""
    history = Store(store)
    record = history.latest(reference)
    result = history.result(record)
    return Report(replace(result, about={**result.about, "record": record.about()}))


def delete(
    name: str | None = None,
    *,
    every: bool = False,
    store: Folder = None,
    **filters: Unpack[Filters],
) -> Report:
    """Deletes the one record that matches, or with `every` all that do."""
    history, selection = Store(store), _selection(name, filters)
    if not selection.where()[1]:
        raise InputError("Say what to delete: a record such as main@12, a name, or a filter.")
    found = history.select(selection)
    if not found and name and (is_numbered(name) or not filters):
        raise history.absent(name)
    if len(found) > 1 and not every:
        raise InputError(
            f"{len(found):,} records match, so nothing was deleted. Pass {keyword('all', True)} "
            f"to delete them, or name one, such as {found[0].reference}."
        )
    history.delete(found)
    gone = found[0].reference if len(found) == 1 else counted(len(found), "record")
    return Report(
        Result(
            command="history",
            rows=len(found),
            unit="record",
            headline=f"Deleted {gone}.",
            tables={"deleted": Listing("Deleted records", [record.about() for record in found])},
        )
    )


def _selection(name: str | None, filters: Filters) -> Selection:
    for key in filters.keys() - Filters.__annotations__:
        near = suggestion(key, [*Filters.__annotations__, "metric", "store"])
        raise InputError(f"There is no keyword {quoted(key)}.{near} See help(gb.records).")
    return Selection(name=name, **filters)
