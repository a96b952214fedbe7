"""Each way to get the new system's value from files, and the tasks that it takes."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
import polars.selectors as cs

import goldbench as gb
from goldbench.tasks.registry import TASKS
from tests.laws.tables import IDS, TABLES, Tables


@dataclass
class Files:
    """One task's tables, as a test has changed them."""

    tables: Tables
    folder: Path
    gold: pl.DataFrame | None
    old: pl.DataFrame
    new: pl.DataFrame
    keywords: dict = field(default_factory=dict)

    @classmethod
    def of(cls, tables, folder):
        named = {} if tables.id == "id" else {tables.id: "id"}
        answers = map(tables.answers, ("old", "new"))
        return cls(tables, folder, tables.gold, *answers, {**tables.keywords, **named})

    @property
    def slots(self):
        return [slot for slot in ("gold", "old", "new") if getattr(self, slot) is not None]

    def change(self, how, *slots):
        for slot in slots or self.slots:
            setattr(self, slot, how(getattr(self, slot)))
        return self

    def path(self, slot, frame=None):
        frame = getattr(self, slot) if frame is None else frame
        if any(kind.is_nested() for kind in frame.dtypes):
            frame.write_parquet(path := self.folder / f"{slot}.parquet")
        else:
            frame.write_csv(path := self.folder / f"{slot}.csv")
        return path

    @property
    def given(self):
        gold = {} if self.gold is None else {"gold": self.path("gold")}
        return {"task": self.tables.task, "metrics": self.tables.metric, **gold, **self.keywords}


def value_of(report, files, system="new"):
    return report[files.tables.metric, system].value


def score(files):
    return value_of(gb.score(data=files.path("new"), **files.given), files)


def stream(files):
    given = files.given | files.tables.in_streams
    return value_of(gb.score(data=files.path("new"), stream=True, **given), files)


def compare(files):
    return value_of(gb.compare(data=[files.path("old"), files.path("new")], **files.given), files)


def _gated(files, **past):
    try:
        report = gb.gate(data=files.path("new"), **past, **files.given)
    except gb.GateFailed as failure:
        report = failure.report
    return value_of(report, files)


def gate(files):
    return _gated(files, against=files.path("old"))


def gate_on_a_record(files):
    store = files.folder / "store"
    gb.score(data=files.path("old"), record="main", store=store, **files.given)
    return _gated(files, against="main", store=store)


def monitor(files):
    past = gb.score(data=files.path("old"), **files.given)
    live = files.path("new", files.new.with_columns(day=pl.lit("2026-03-02")))
    report = gb.monitor(live, time="day", period="day", against=past, **files.given)
    (period,) = (one for one in report.estimates if one.slice and "2026-03-02" in str(one.slice))
    return period.value


def benchmark(files):
    def table(name, keys):
        return "\n".join([f"[{name}]", *(f"{k} = {json.dumps(v)}" for k, v in keys.items()), ""])

    data = {"source": files.path("gold").name, "task": files.tables.task, **files.keywords}
    if files.gold.height > len(IDS):
        asked = files.gold.select(files.keywords.get("id", cs.first())).unique()
        data |= {"source": files.path("asked", asked).name, "gold": data["source"]}
    (files.folder / "benchmark.toml").write_text(
        table("data", data)
        + table("protocol", {"metrics": [files.tables.metric]})
        + table("systems.new", {"predictions": files.path("new").name})
    )
    report = gb.run(files.folder / "benchmark.toml")
    for failure in (one for one in report.findings if one.code == "system-failed"):
        raise gb.InputError(failure.message)
    return value_of(report, files)


def _takes(verb, task):
    return {
        stream: task.streaming.possible,
        monitor: task.children is None and task.learning.backtest is None,
        benchmark: task.has_gold and task.learning.backtest is None,
    }.get(verb, True)


JOBS = [
    (tables, verb)
    for tables in TABLES
    for verb in (score, stream, compare, gate, gate_on_a_record, monitor, benchmark)
    if _takes(verb, TASKS[tables.task])
]
