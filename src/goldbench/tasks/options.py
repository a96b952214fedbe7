"""The options that several tasks have. Each of the others is in its task's folder."""

import math
from typing import Any

from goldbench.core.labels import label_name, natural_order
from goldbench.core.options import Option, number, several

POSITIVE = Option[Any](
    "positive", str, "The class that scores and recall are about.", belongs_to="gold"
)
CLASSES = Option[list[Any]](
    "classes", list[str], "The classes in order. Repeat for each.", several, "gold"
)
THRESHOLD = Option[float](
    "threshold",
    float,
    "Lowest score of a positive (0.5) or a kept box.",
    number(-math.inf, math.inf, "on the score's scale"),
    "system",
)
MATCH = Option[Any](
    "match", str, "Text, spans: how an answer is matched with the gold.", takes_code=True
)


def label_list(name: str, value: Any) -> list[str]:
    """One label or several, each as it is shown."""
    value = value.tolist() if hasattr(value, "tolist") else value
    listing = hasattr(value, "__iter__") and not isinstance(value, str)
    return sorted(set(map(label_name, value if listing else [value])), key=natural_order)


NA = Option[list[str]](
    "na",
    list[str],
    "A value that means missing; --no-na for none.",
    lambda name, value: [] if value is False else label_list(name, value),
    "gold",
)
"""An empty list says that no value does."""
NOMINAL = Option[float](
    "nominal",
    float,
    "The coverage that prediction intervals or sets of labels claim, such as 0.9.",
    number(1e-6, 1 - 1e-6, "between 0 and 1, such as 0.9"),
    listed=False,
)
