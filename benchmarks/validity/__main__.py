"""Runs the simulation, or what is left of it, and writes its tables into the docs."""

import argparse
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from joblib import Parallel, delayed, parallel_config

from benchmarks.validity import tables
from benchmarks.validity.controls import CONTROLS
from benchmarks.validity.hostile import HOSTILE
from benchmarks.validity.jobs import Job, Store, source_digest
from benchmarks.validity.learners import CONTESTS
from benchmarks.validity.settings import SETTINGS
from benchmarks.validity.shares import Means, Shares
from benchmarks.validity.topics import TOPICS

FAMILIES: dict[str, Sequence[Job]] = {
    "settings": SETTINGS,
    "controls": CONTROLS,
    "hostile": HOSTILE,
    "contests": CONTESTS,
}


def _arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--trials", type=int, default=2000, help="at most so many a setting; kept ones count")
    add("--seed", type=int, default=0)
    add("--cells", type=Path, default=Path("build/validity"), help="where trials are kept")
    add("--docs", type=Path, default=Path("docs"), help="where the tables go")
    add("--only", default="", help="a pattern for the settings to run, matched in FAMILY: NAME")
    add("--fresh", action="store_true", help="forget what is kept of those settings")
    add("--jobs", type=int, default=-1, help="processes; by default one for each core")
    return parser.parse_args(argv)


def _cells(store: Store, jobs: Sequence[Job]) -> list[Means]:
    """None until every job has run."""
    if not all(store.read(job).trials for job in jobs):
        return []
    return [
        Means(means, setting=job.name, metric=metric, trials=kept.trials)
        for job in jobs
        for kept in [store.read(job)]
        for metric, means in Shares(kept.sums).means().items()
    ]


def main(argv: Sequence[str] | None = None) -> None:
    given = _arguments(argv)
    store, source = Store(given.cells, given.seed), source_digest()
    families = FAMILIES | {topic.title: topic.jobs for topic in TOPICS}
    every = [(f"{family}: {job.name}", job) for family, own in families.items() for job in own]
    chosen = [job for name, job in every if re.search(given.only, name)]
    for job in chosen if given.fresh else ():
        store.path(job).unlink(missing_ok=True)
    if stale := sum(bool({*store.read(job).sources} - {source}) for _, job in every):
        print(f"Trials of {stale} settings were made by other source. --fresh starts again.")
    with parallel_config("loky", inner_max_num_threads=1):
        Parallel(given.jobs, batch_size=1)(
            delayed(store.extend)(job, trials, source)
            for job in chosen
            if (trials := min(given.trials, job.trials)) > store.read(job).trials
        )
    if lacking := sum(not store.read(job).trials for _, job in every):
        print(f"{lacking} settings have not run, so their tables stay as they are.")
    _write(given.docs, {name: _cells(store, own) for name, own in families.items()})


def _write(docs: Path, cells: Mapping[str, list[Means]]) -> None:
    sections = [tables.section(one, cells[one.title]) for one in TOPICS if cells[one.title]]
    if all((core := {family: cells[family] for family in FAMILIES}).values()):
        manual = docs / "statistics.md"
        methods = manual.read_text("utf-8").partition(tables.HEADING)[0].rstrip()
        manual.write_text(f"{methods}\n\n{tables.summary(**core)}", "utf-8")
        sections.insert(0, tables.details(core["settings"], core["hostile"]))
    if sections:
        page = docs / "validity.md"
        old = page.read_text("utf-8") if page.exists() else ""
        page.write_text(tables.merged(old, *sections), "utf-8")


if __name__ == "__main__":
    main()
