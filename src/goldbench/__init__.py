"""How good is a machine-learning system, and is it really better than another?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from goldbench.core.errors import InputError
from goldbench.core.result import Comparison, Estimate, Finding
from goldbench.core.version import __version__

if TYPE_CHECKING:
    from goldbench.api.accumulator import Accumulator
    from goldbench.api.audit import audit
    from goldbench.api.export import to_mlflow
    from goldbench.api.gate import GateFailed
    from goldbench.api.history import records, trend
    from goldbench.api.plan import plan
    from goldbench.api.rank import rank
    from goldbench.api.raters import raters
    from goldbench.api.report import load
    from goldbench.api.scorer import scorer
    from goldbench.api.verbs import benchmark, compare, gate, monitor, run, score, split
    from goldbench.report.report import Report
    from goldbench.scoring.own_metrics import metric

__all__ = [
    "Accumulator",
    "Comparison",
    "Estimate",
    "Finding",
    "GateFailed",
    "InputError",
    "Report",
    "__version__",
    "audit",
    "benchmark",
    "compare",
    "gate",
    "load",
    "metric",
    "monitor",
    "plan",
    "rank",
    "raters",
    "records",
    "run",
    "score",
    "scorer",
    "split",
    "to_mlflow",
    "trend",
]

# Loaded on first use, so that `score` never waits for what training needs.
_HOMES = {
    "Accumulator": "api.accumulator",
    "GateFailed": "api.gate",
    "Report": "report.report",
    "audit": "api.audit",
    "benchmark": "api.verbs",
    "compare": "api.verbs",
    "gate": "api.verbs",
    "load": "api.report",
    "metric": "scoring.own_metrics",
    "monitor": "api.verbs",
    "plan": "api.plan",
    "rank": "api.rank",
    "raters": "api.raters",
    "records": "api.history",
    "run": "api.verbs",
    "score": "api.verbs",
    "scorer": "api.scorer",
    "split": "api.verbs",
    "to_mlflow": "api.export",
    "trend": "api.history",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'goldbench' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"goldbench.{_HOMES[name]}"), name)
        return globals()[name]
