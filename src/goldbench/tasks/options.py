"""The options that several tasks have. Each of the others is in its task's folder."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.labels import label_name, natural_order
from goldbench.core.options import Option, Options, number, several

POSITIVE = Option[Any](
    "positive", str, "The class that scores are about; also --favourable.", belongs_to="gold"
)
CLASSES = Option[list[Any]](
    "classes", list[str], "The classes in order. Repeat for each.", several, "gold"
)
_SCORE = number(-math.inf, math.inf, "on the score's scale")


def _thresholds(name: str, value: Any) -> float | dict[str, float]:
    """One threshold, or one for each system. The command gives a list of `0.3` or of `a=0.3`."""
    if isinstance(value, list) and value and all(isinstance(one, str) for one in value):
        pairs = {system: _number(cut) for system, _, cut in (v.rpartition("=") for v in value)}
        if len(pairs) < len(value) or ("" in pairs and len(pairs) > 1):
            raise InputError(
                f"{keyword(name)} is given more than once. Give one number, or one for each "
                f"system: {keyword(name, {'a': 0.3, 'b': 0.6})}."
            )
        value = pairs.get("", pairs)
    if isinstance(value, Mapping) and value:
        return {str(system): _SCORE(name, cut) for system, cut in value.items()}
    cut: float = _SCORE(name, value)
    return cut


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


THRESHOLD = Option[float | dict[str, float]](
    "threshold",
    list[str],
    "Cut for scores (0.5). In compare, also SYSTEM=CUT.",
    _thresholds,
    "system",
)


def thresholds_of(options: Options, systems: Collection[str]) -> dict[str, float | None]:
    """The threshold that is given for each system, if one is."""
    given = options[THRESHOLD]
    if not isinstance(given, Mapping):
        return dict.fromkeys(systems, given)
    if unknown := [name for name in given if name not in systems]:
        raise InputError(
            f"{keyword('threshold')} names {quoted(unknown[0])}, which is no system. Choose among "
            f"{listed(list(systems))}."
        )
    return {name: given.get(name) for name in systems}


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
