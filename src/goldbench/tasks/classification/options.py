"""The options that classification alone has."""

from typing import Any

from goldbench.core.options import Option, number
from goldbench.tasks.classification.cost_option import read_cost

BEST_THRESHOLD = Option[str](
    "best_threshold",
    str,
    "For cost, f1, youden or recall_at_precision@X.",
    belongs_to="system",
    fitted=True,
    streams=False,
)
COST = Option[Any](
    "cost", list[str], "fp=1 and fn=5, a matrix file, or a column.", streams=False, expand=read_cost
)
FAVOURABLE = Option[Any](
    "favourable",
    str,
    "The class that people want to get, whose rate protected groups are compared by.",
    listed=False,
    streams=False,
)
PREVALENCE = Option[float](
    "prevalence",
    float,
    "Share of positives in deployment.",
    number(1e-12, 1 - 1e-12, "between 0 and 1"),
    streams=False,
)
