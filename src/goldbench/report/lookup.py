"""One estimate of a result, by the names of its metric, system, class and slice."""

from collections.abc import Mapping, Sequence
from typing import Any

from goldbench.core.errors import listed, suggestion
from goldbench.core.labels import label_key
from goldbench.core.result import Estimate, Result
from goldbench.report.text import slice_name


def look_up(result: Result, key: Sequence[Any]) -> Estimate:
    """The one estimate that `report[key]` names, by metric and any system, class or slice."""
    if len(key) == len(result.estimates) == 1 and key[0] == result.estimates[0].metric:
        return result.estimates[0]
    words = [word if isinstance(word, Mapping) else str(word) for word in key]
    every = dict.fromkeys([*result.metrics, *(one.metric for one in result.estimates)])
    names = {name.casefold(): name for name in every}
    metric = next((word for word in words if str(word).casefold() in names), None)
    if metric is None:
        raise KeyError(
            f"This report has no {words[0]}.{suggestion(str(words[0]), every)} It has "
            f"{listed(list(every), most=20)}; ask for others with metrics=[...]."
        )
    words.remove(metric)
    metric = names[str(metric).casefold()]
    found = own = [one for one in result.estimates if one.metric == metric]
    for word in words:
        found = (
            [one for one in found if one.system == word]
            or [one for one in found if one.class_ and label_key(one.class_) == label_key(word)]
            or [one for one in found if one.slice and _is_named(one.slice, word)]
        )
    found = [one for one in found if one.slice is None] or found
    found = [one for one in found if one.class_ is None] or found
    found = [one for one in found if one.system != result.baseline] or found
    if len(found) == 1:
        return found[0]
    kinds = {
        "a system": [one.system for one in own],
        "a class": [one.class_ for one in own if one.class_],
        "a slice": [slice_name(one.slice) for one in own if one.slice],
    }
    choices = (f"{kind} ({listed([*dict.fromkeys(of)])})" for kind, of in kinds.items() if of)
    first = next(iter(found or own), None)
    example = first and (first.class_ or slice_name(first.slice) or first.system)
    raise KeyError(
        f"{len(found)} estimates fit {', '.join(map(repr, key))}. Name "
        f"{' or '.join(choices) or 'a system'} too: report[{metric!r}, {example!r}]."
    )


def _is_named(slice_: Mapping[str, str], word: str | Mapping[Any, Any]) -> bool:
    levels = {column: label_key(level) for column, level in slice_.items()}
    if isinstance(word, Mapping):
        return levels == {str(column): label_key(level) for column, level in word.items()}
    spelled = word.replace(" ", "") == slice_name(slice_).replace(" ", "")
    return spelled or label_key(word) in levels.values()
