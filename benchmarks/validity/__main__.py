"""Runs the simulation and writes its tables into the docs. It takes about an hour of two cores."""

import argparse
import json
import re
from dataclasses import asdict
from pathlib import Path

from joblib import Parallel, delayed

from benchmarks.validity.learners import CONTESTS, Contest, compete
from benchmarks.validity.settings import SETTINGS, Setting
from benchmarks.validity.tables import HEADING, details, summary
from benchmarks.validity.trials import simulate


def _file(job: Setting | Contest, folder: Path) -> Path:
    return folder / (re.sub(r"\W+", "-", job.name) + ".json")


def _run(job: Setting | Contest, trials: int, folder: Path) -> None:
    if isinstance(job, Contest):
        rows = [compete(job, min(trials, job.trials))]
    else:
        rows = [asdict(cell) for cell in simulate(job, trials, with_peers=True)]
    _file(job, folder).write_text(json.dumps(rows))
    print(job.name, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument(
        "--cells",
        type=Path,
        default=Path("build/validity"),
        help="where each setting's cells are kept",
    )
    parser.add_argument("--resume", action="store_true", help="skip the settings that are kept")
    given = parser.parse_args()
    given.cells.mkdir(parents=True, exist_ok=True)
    jobs = [
        j for j in (*SETTINGS, *CONTESTS) if not (given.resume and _file(j, given.cells).exists())
    ]
    Parallel(n_jobs=-1, batch_size=1)(delayed(_run)(job, given.trials, given.cells) for job in jobs)
    cells, contests = (
        [row for job in own for row in json.loads(_file(job, given.cells).read_text())]
        for own in (SETTINGS, CONTESTS)
    )
    manual = Path("docs/statistics.md")
    methods = manual.read_text("utf-8").partition(HEADING)[0].rstrip()
    manual.write_text(f"{methods}\n\n{summary(cells, contests, given.trials)}", "utf-8")
    Path("docs/validity.md").write_text(details(cells), "utf-8")


if __name__ == "__main__":
    main()
