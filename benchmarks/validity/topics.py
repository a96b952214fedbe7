"""Every `Topic`. Its section is written once all of its jobs have run, whatever the others have.

A job is a `Setting`, or anything with a name, a number of trials and `run` (see `jobs.Job`).
"""

from benchmarks import wmt
from benchmarks.validity import (
    deployment,
    fewer_labels,
    found_slices,
    generated,
    graded,
    leaderboards,
    monitoring,
)
from benchmarks.validity.topic import Topic

TOPICS: list[Topic] = [graded.GRADED, graded.JUDGES, graded.PREFERENCES]
TOPICS += [deployment.FORECASTS, deployment.RISKS, deployment.ECE, deployment.GAPS]
TOPICS += [monitoring.MONITOR, found_slices.FOUND_SLICES, leaderboards.LEADERBOARDS]
TOPICS += [generated.GENERATED] if wmt.FOLDER else []


TOPICS += [fewer_labels.SAMPLED_LABELS, fewer_labels.NO_LABELS]
TOPICS += [fewer_labels.STOPPING] if fewer_labels.REFERENCE else []
