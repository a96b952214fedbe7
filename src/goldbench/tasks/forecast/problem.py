"""Checked forecasts: which metrics apply to them, and their errors by horizon."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints, ratio, split_by
from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs, Predictions, refuse
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import BASELINE, Axis, Drawing
from goldbench.core.roles import columns_in
from goldbench.inference.resampling.units import Units
from goldbench.tasks.base import answer_column, weights_of
from goldbench.tasks.forecast.checks import history_findings
from goldbench.tasks.forecast.metrics import CATALOGUE, HISTORY, QUANTILES, Forecasts, ends_of
from goldbench.tasks.forecast.roles import (
    HORIZON,
    NAIVE,
    QUANTILE,
    SCALE,
    SERIES,
    SQUARED_SCALE,
    TARGET_TIME,
    TRAIN_DATA,
)
from goldbench.tasks.hooks import Breakdown, Measure
from goldbench.tasks.problem import Details, Sampling
from goldbench.tasks.regression.metrics import Predicted
from goldbench.tasks.regression.task import Regression

POINT_AS_QUANTILE = FindingType(
    "point-as-quantile", "info", "A point forecast was scored as a quantile."
)

_MOST_HORIZONS = 60
BY_HORIZON = Drawing(
    "Errors by horizon",
    "How the error grows with the steps ahead.",
    Axis("Steps ahead"),
    Axis(None),
    "points",
    order=-1,
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Forecasting(Regression):
    def fit(self, metric: Metric) -> Metric:
        if reason := metric.needs == HISTORY and next(iter(self._own.values())).lacks(HISTORY):
            raise InputError(
                f"{metric.name} cannot be measured: {reason}. Pass {keyword(TRAIN_DATA.name)}, or "
                "choose wape or smape."
            )
        if metric.needs == QUANTILES and all(
            math.isnan(metric.function(rows.take(slice(1)))[0]) for rows in self._own.values()
        ):
            levels = sorted({level for rows in self._own.values() for level in rows.levels})
            raise InputError(
                f"{metric.name} cannot be measured: the quantiles that were forecast are "
                f"{listed(levels) if levels else 'none'}. Name their columns with "
                f"{keyword(QUANTILE.name, '0.9=COLUMN')}, or call them after the prediction's, "
                'such as "model-lo-80" and "model-hi-80", or "model-q-90".'
            )
        return metric

    def safeguards(self, rows: Predicted, named: Sequence[Metric]) -> Sequence[Metric]:
        """Quantiles can break while the point forecast holds, and coverage has no direction."""
        levels = rows.levels if isinstance(rows, Forecasts) else ()
        if any(one.needs == QUANTILES and one.best == "low" for one in named):
            return ()
        ends = dict.fromkeys(levels[:1] + levels[-1:])
        return [metric for level in ends if (metric := CATALOGUE.find(f"pinball@{level:g}"))]

    @property
    def _own(self) -> dict[str, Forecasts]:
        every = {name: rows for name, rows in self.systems.items() if isinstance(rows, Forecasts)}
        return {name: rows for name, rows in every.items() if not rows.is_naive} or every

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        asked = [one.name for one in metrics if one.needs == QUANTILES and _is_one_sided(one)]
        bare = [name for name, rows in self._own.items() if not rows.levels]
        shown = super().details(metrics, units, options)
        if not (asked and bare):
            return shown
        message = (
            f"The one forecast of {listed(bare)} was taken as the quantile in {listed(asked)}."
        )
        return replace(shown, findings=[POINT_AS_QUANTILE(message)])

    def breakdown(self, metrics: Sequence[Metric], options: Options) -> Breakdown | None:
        horizon = np.nan_to_num(self.items.columns[HORIZON.name].numbers()).astype(np.intp)
        known = np.unique(horizon[horizon > 0])
        # One series from one origin has a row for each horizon, which shows nothing.
        if len(known) < 2 or len(horizon) < 2 * len(known):
            return None
        width = -(-len(known) // _MOST_HORIZONS)
        firsts, lasts = known[::width], np.append(known[width - 1 : -1 : width], known[-1])
        names = [f"{a}" if a == b else f"{a} to {b}" for a, b in zip(firsts, lasts, strict=True)]
        parts = split_by(np.searchsorted(firsts, horizon, "right"))[1:]
        return Breakdown(
            name="horizons",
            title=f"{metrics[0].name} by horizon",
            slices=[({HORIZON.name: name}, rows) for name, rows in zip(names, parts, strict=True)],
            metrics=metrics[:1],
            drawing=BY_HORIZON,
            places=((firsts + lasts) / 2).tolist(),
        )

    def conclusions(
        self, system: str, metrics: Sequence[Metric], measure: Measure
    ) -> Iterator[str]:
        for metric in (one for one in metrics if one.needs == QUANTILES and one.best == "neither"):
            found, level = measure(system, metric), metric.argument or 0
            stated = level if _is_one_sided(metric) else level / 100
            if found.high < stated or found.low > stated:
                under = found.high < stated
                if _is_one_sided(metric):
                    what = f"{level:g}-quantiles of {system} are too {'low' if under else 'high'}"
                else:
                    size = "narrow" if under else "wide"
                    what = f"{level:g}% intervals of {system} are too {size}, or misplaced"
                yield f"The {what}: they hold {found.value:.1%} of the actual values."

    def losses(self, rows: Predicted) -> Floats:
        """Scaled where they can be, or the largest series would hold all the worst errors."""
        scale = rows.scale if isinstance(rows, Forecasts) else None
        if scale is None or not (scale > 0).any():
            return rows.misses
        return np.nan_to_num(ratio(rows.misses, scale))


def _is_one_sided(metric: Metric) -> bool:
    return not metric.name.startswith("coverage")


def prepare(inputs: Inputs, options: Options) -> Forecasting:
    gold, columns = inputs.gold, inputs.gold.columns
    series = columns.get(SERIES.name)
    codes: Ints = np.zeros(len(gold), np.intp) if series is None else series.keys().codes
    shared: dict[str, Any] = {
        "truth": columns["truth"].numbers(),
        "weights": weights_of(gold),
        "series": codes,
        **{r.name: columns[r.name].numbers() for r in (SCALE, SQUARED_SCALE) if r.name in columns},
    }
    systems = {
        one.system: Forecasts(
            predicted=answer_column(one).numbers(),
            is_naive=one.system == inputs.blind,
            **shared,
            **_quantiles(one),
        )
        for one in inputs.systems
    }
    by_series = series is not None and "group" in columns and columns["group"].name == series.name
    return Forecasting(
        systems=systems,
        items=gold,
        defaults=_defaults(systems),
        unit="forecast",
        sampling=Sampling(
            dated_by=TARGET_TIME.name if "time" in inputs.schema.columns else None,
            group_unit="series" if by_series else "group",
        ),
        about={"series": int(codes.max()) + 1},
        findings=list(history_findings(inputs, options)),
    )


def _quantiles(system: Predictions) -> dict[str, Any]:
    columns = {float(level): one for level, one in columns_in(system.columns, QUANTILE).items()}
    if not columns:
        return {}
    levels = tuple(sorted(columns))
    quantiles = np.column_stack([columns[level].numbers() for level in levels])
    # Quantiles that are fitted one by one may cross now and then, but not as a rule.
    if (crossed := quantiles[:, 0] > quantiles[:, -1]).mean() > 0.5:
        fault = f"holds {{}}, which is above {quoted(columns[levels[-1]].name)}"
        refuse(
            columns[levels[0]], crossed, fault, "The two columns seem swapped. Check their names."
        )
    return {"levels": levels, "quantiles": quantiles}


def _defaults(systems: Mapping[str, Forecasts]) -> list[str]:
    scale = next(iter(systems.values())).scale
    scaled, names = ["mase", "rmsse"], ["mae", "rmse", "wape", "smape", "bias"]
    if scale is not None:
        names = scaled + names if (scale > 0).any() else names + scaled
    levels = sorted({level for rows in systems.values() for level in rows.levels} - {0.5})
    names += [f"pinball@{level:g}" for level in dict.fromkeys(levels[:1] + levels[-1:])]
    widths = [round(100 - 200 * level, 6) for level in levels if level < 0.5]
    central = [w for w in widths if all(round(end, 9) in levels for end in ends_of(w))]
    if not central:
        return names + [f"quantile_coverage@{level:g}" for level in levels[-1:]]
    return names + [f"coverage@{width:g}" for width in central[:2]]


def seasonal_naive(inputs: Inputs, options: Options) -> Predictions | None:
    naive = inputs.gold.columns.get(NAIVE.name)
    if naive is None or naive.missing(numeric=True) is not None:
        return None
    first = next(iter(options.metrics), None)
    deciding = CATALOGUE.declaration(first) if isinstance(first, str) else None
    if deciding is not None and deciding.needs == QUANTILES:
        return None
    return Predictions(BASELINE, {"prediction": naive})
