"""The command `metrics`."""

import json as json_module

from goldbench.api.catalogue import describe_metrics
from goldbench.report.catalogue import explained, listed_by_task


def metrics(name: str | None = None, /, *, task: str | None = None, json: bool = False) -> int:
    """What can be measured, and what does it mean?

    Example: `goldbench metrics roc_auc`

    Parameters
    ----------
    name
        A metric to explain. Left out, all are listed.
    task
        Only the metrics of this task.
    json
        Print the traits as JSON.
    """
    found = describe_metrics(name, task)
    if json:
        print(json_module.dumps(found, allow_nan=False))
    else:
        print(listed_by_task(found) if name is None else explained(found))
    return 0
