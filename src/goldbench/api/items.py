"""`save_items`: any verb, with its items written to a table."""

from collections.abc import Callable

from goldbench.api.gate import GateFailed
from goldbench.api.request import PathLike, Request
from goldbench.core.errors import InputError, keyword
from goldbench.history.gate import crashes
from goldbench.io.formats import export
from goldbench.report.report import Report


def saving_items(verb: Callable[[Request], Report], request: Request, path: PathLike) -> Report:
    """Carries out a request, and saves the items of its report. A gate that fails has them too."""
    __tracebackhide__ = True
    export.check_target(path)
    if request.stream:
        raise InputError(
            f"{keyword('stream')} keeps no rows for {keyword('save_items')}. Leave one out."
        )
    try:
        report = verb(request)
    except GateFailed as failure:
        if not crashes(failure.report.findings):
            export.save(failure.report.per_item(), path)
        raise
    export.save(report.per_item(), path)
    return report
