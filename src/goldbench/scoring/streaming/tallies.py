"""Every system's tallies on some of the rows, in a form that merges with that of other rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from goldbench.core.arrays import Floats
from goldbench.core.errors import InputError, NeedsAllRowsError, keyword
from goldbench.core.metric import Form, Metric
from goldbench.core.rows import Rows
from goldbench.core.tally import Buckets, Counts, Tally
from goldbench.inference.resampling.means import Averaged, Mean
from goldbench.inference.resampling.sketch import Sketch, Sketched


def tally_name(metric: Metric) -> str:
    """The key of a metric's tally, which is equal for metrics that read the same one."""
    own = isinstance(metric.form, Form) or metric.focus is not None
    return metric.name if own else getattr(metric.form, "__name__", "")


def streams(metric: Metric) -> bool:
    """Whether a metric can be computed in parts that merge, without all the rows at once."""
    if isinstance(metric.form, Form):
        return metric.form is Form.PER_UNIT
    return not (metric.form.fitted or (metric.focus and issubclass(metric.form, Sketched)))


def unlike_classes() -> InputError:
    """The error for parts of a stream that cannot be merged because their classes differ."""
    return NeedsAllRowsError(
        "The parts do not hold the same classes, and that changes what must be tallied. List the "
        f"classes with {keyword('classes')}, and name the positive one, if any, with "
        f"{keyword('positive')}."
    )


@dataclass(frozen=True, eq=False)
class Tallies:
    """Every system's mergeable sufficient statistics on some rows, with the weight per bucket."""

    each: Mapping[tuple[str, str], Tally | Sketch]
    """By system and `tally_name`."""
    rows: int
    unit_weights: Floats
    """The weight in each bucket."""
    squared_weights: float
    largest_weight: float

    @classmethod
    def of(
        cls,
        systems: Mapping[str, Rows],
        metrics: Sequence[Metric],
        buckets: Buckets,
        among: int = 1,
    ) -> Self:
        """Sketches are smaller if these are one `among` many."""
        named = {tally_name(metric): metric for metric in metrics if streams(metric)}
        each = {
            (system, name): _tallied(metric, rows, buckets, among)
            for system, rows in systems.items()
            for name, metric in named.items()
            if not rows.lacks(metric.needs)
        }
        some = next(iter(systems.values()))
        squares = len(some) if some.weights is None else float(some.weights @ some.weights)
        largest = 1.0 if some.weights is None else float(some.weights.max())
        return cls(each, len(some), buckets.total_weight(some.weights, len(some)), squares, largest)

    def among(self, count: int) -> "Tallies":
        smaller = {k: one.among(count) for k, one in self.each.items() if isinstance(one, Sketch)}
        return replace(self, each={**self.each, **smaller})

    def __add__(self, other: "Tallies") -> "Tallies":
        shared = (key for key in self.each if key in other.each)
        return Tallies(
            {key: _merged(self.each[key], other.each[key]) for key in shared},
            self.rows + other.rows,
            self.unit_weights + other.unit_weights,
            self.squared_weights + other.squared_weights,
            max(self.largest_weight, other.largest_weight),
        )


def _tallied(metric: Metric, rows: Rows, buckets: Buckets, among: int) -> Tally | Sketch:
    form = metric.form
    if isinstance(form, Form):
        # The frame holds a function, which could not travel; the metric will supply it again.
        return Mean(Mean.count(rows, buckets, Averaged(metric.function, metric.range)))
    if form is Counts:
        return Counts(Counts.count(rows, buckets, metric.focus))
    if issubclass(form, Sketched):
        return Sketch.of(*form.sketched(rows), rows.weights, buckets, among)
    frame = form.frame_for(rows, metric.focus)
    return form(form.count(rows, buckets, frame), frame).finished()


def _merged(first: Any, second: Any) -> Any:
    if isinstance(first, Sketch):
        return first + second
    try:
        frame = first.joint_frame(second)
        return first.reframed(frame) + second.reframed(frame)
    except ValueError as error:
        raise unlike_classes() from error
