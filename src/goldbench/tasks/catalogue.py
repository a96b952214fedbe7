"""A task's metrics by name, and the decorator that declares one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from goldbench.core.errors import quoted
from goldbench.core.metric import Form, IntervalMethod, Metric
from goldbench.core.tally import Tally
from goldbench.inference.intervals.dirichlet import Dirichlet
from goldbench.inference.intervals.percentile import Bootstrap
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.tasks import synonyms

F = TypeVar("F", bound=Callable[..., Any])

_PARAMETER_THEN_AVERAGE = re.compile(r"(.+)(@[^_]+)(_[a-z]+)")
_USUAL_INTERVALS: dict[object, IntervalMethod] = {
    Form.PER_UNIT: BootstrapT(),
    Form.WEIGHTED_ROWS: Bootstrap(),
}


class Catalogue:
    """A registry of one task's metrics, looked up by name or synonym."""

    def __init__(self, respell: Callable[[str], str] = str) -> None:
        """`respell` turns another tool's name for a metric into ours."""
        self._respell = respell
        self._metrics: dict[str, Metric] = {}
        self._by_bare_name: dict[str, Metric] = {}
        self._lookup = lru_cache(maxsize=256)(self._search)

    def __iter__(self) -> Iterator[Metric]:
        return iter(self._metrics.values())

    def add(self, metric: Metric) -> None:
        self._metrics[metric.name.casefold()] = metric
        self._by_bare_name[synonyms.bare(metric.name)] = metric
        self._lookup.cache_clear()

    def metric(self, form: type[Tally] | Form, **traits: Any) -> Callable[[F], F]:
        """Declares a function as a metric. Its name and docstring are the metric's."""

        def declare(function: F) -> F:
            self.add(declared(function, form, **traits))
            return function

        return declare

    def declaration(self, spelling: str) -> Metric | None:
        """The metric with this name or synonym, in any case, whatever its parameter."""
        return self._lookup(spelling)[0]

    def fits(self, spelling: str) -> bool:
        """Whether there is such a metric, and the spelling has a parameter just if it needs one."""
        metric, argument, _ = self._lookup(spelling)
        if metric is None or metric.parameter is None:
            return metric is not None and argument is None
        return metric.parameter.optional or argument is not None

    def find(self, spelling: str) -> Metric | None:
        """The same, with its parameter set. Under a synonym it keeps the user's name."""
        metric, argument, own_name = self._lookup(spelling)
        metric = metric and metric.at(argument)
        return replace(metric, name=spelling.strip()) if metric and own_name else metric

    def suggestion(self, spelling: str) -> str:
        written, names = spelling.partition("@")[0], (metric.name for metric in self)
        near = [name for name in synonyms.known_as(names) if synonyms.is_typo(written, name)]
        return f" Did you mean {quoted(near[0])}?" if near else ""

    def _search(self, spelling: str) -> tuple[Metric | None, str | None, bool]:
        name, at, argument = self._ours(spelling).partition("@")
        if (metric := self._metrics.get(name.casefold())) is not None:
            return metric, argument if at else None, False
        for reading in synonyms.readings(name):
            ours, fixed, parameter = (reading + at + argument).partition("@")
            if (metric := self._by_bare_name.get(synonyms.bare(ours))) is not None:
                return metric, parameter if fixed else None, True
        return None, None, False

    def _ours(self, spelling: str) -> str:
        return _PARAMETER_THEN_AVERAGE.sub(r"\1\3\2", self._respell(spelling.strip()))


def declared(function: Callable[..., Any], form: type[Tally] | Form, **traits: Any) -> Metric:
    """Builds a `Metric` from a function, named and summarised by default as the function is."""
    traits.setdefault("name", function.__name__)
    traits.setdefault("summary", " ".join((function.__doc__ or "").split()))
    traits.setdefault("interval", _USUAL_INTERVALS.get(form, Dirichlet()))
    return Metric(form=form, function=function, **traits)
