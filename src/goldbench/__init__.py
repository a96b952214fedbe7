"""How good is a machine-learning system, and is it really better than another?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from goldbench.core.errors import InputError
from goldbench.core.result import Comparison, Estimate, Finding
from goldbench.core.version import __version__

if TYPE_CHECKING:
    from goldbench.api.rank import rank
    from goldbench.api.report import load
    from goldbench.api.run import benchmark, run
    from goldbench.api.score import compare, score
    from goldbench.api.split import split
    from goldbench.report.report import Report
    from goldbench.scoring.own_metrics import metric

__all__ = [
    "Comparison",
    "Estimate",
    "Finding",
    "InputError",
    "Report",
    "__version__",
    "benchmark",
    "compare",
    "load",
    "metric",
    "rank",
    "run",
    "score",
    "split",
]

# Loaded on first use, so that `score` never waits for what training needs.
_HOMES = {
    "Report": "report.report",
    "benchmark": "api.run",
    "compare": "api.score",
    "load": "api.report",
    "metric": "scoring.own_metrics",
    "rank": "api.rank",
    "run": "api.run",
    "score": "api.score",
    "split": "api.split",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'goldbench' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"goldbench.{_HOMES[name]}"), name)
        return globals()[name]
