"""Every `Topic`. Its section is written once all of its jobs have run, whatever the others have.

A job is a `Setting`, or anything with a name, a number of trials and `run` (see `jobs.Job`).
"""

from benchmarks import wmt
from benchmarks.validity import deployment, found_slices, generated, graded, monitoring
from benchmarks.validity.topic import Topic

TOPICS: list[Topic] = [graded.GRADED, graded.JUDGES, graded.PREFERENCES]
TOPICS += [deployment.FORECASTS, deployment.RISKS, deployment.ECE, deployment.GAPS]
TOPICS += [monitoring.MONITOR, found_slices.FOUND_SLICES]
TOPICS += [generated.GENERATED] if wmt.FOLDER else []
