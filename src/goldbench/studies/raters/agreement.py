"""The estimates of how far raters agree."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, keyword, listed, quoted, suggestion
from goldbench.core.options import Options
from goldbench.core.result import Estimate, Note, noted
from goldbench.inference.few import too_few
from goldbench.studies.raters import coefficients, scales
from goldbench.studies.raters.coefficients import Disagreement, Panel
from goldbench.studies.raters.intervals import METHOD, distribution_of
from goldbench.studies.raters.ratings import Ratings
from goldbench.studies.raters.scales import Scale, ScaleName

SYSTEM = "raters"
MOST_RATIO_VALUES = 20_000
_MOST_CLASSES_APART = 50
_MOST_RATERS_PAIRED = 20
_MOST_HABITS = 10_000_000
_ROUGH_BELOW = 20

MEANINGS = {
    "krippendorff_alpha": "Agreement beyond chance, for any raters, gaps and scale.",
    "percent_agreement": "Share of the pairs of ratings of an item that are the same.",
    "kappa": "Cohen's agreement beyond chance, for two raters with habits of their own.",
    "kappa_linear": "Cohen's kappa in which a disagreement counts by its steps.",
    "kappa_quadratic": "Cohen's kappa in which a disagreement counts by its steps squared.",
    "fleiss_kappa": "Agreement beyond chance, for many raters who share their habits.",
    "conger_kappa": "Cohen's kappa for more than two raters, who each rate every item.",
}


@dataclass(frozen=True, eq=False)
class Agreement:
    """Inter-rater agreement of a set of ratings: alpha, the kappas and percent agreement."""

    ratings: Ratings
    """One for each rater and item."""
    scale_name: ScaleName
    options: Options

    @cached_property
    def panel(self) -> Panel:
        return Panel.of(self.ratings)

    @cached_property
    def scale(self) -> Scale:
        if self.scale_name == "nominal":
            return scales.nominal(self.panel.classes)
        if self.scale_name == "ordinal":
            return scales.ordinal(self.panel.counts)
        numbers = self.ratings.numbers()
        if self.scale_name == "interval":
            return Scale(numbers, "squared")
        if numbers.min() < 0 or len(numbers) > MOST_RATIO_VALUES:
            raise InputError(
                f"A ratio scale takes up to {MOST_RATIO_VALUES:,} different ratings, none "
                f"negative, and {self.ratings.label} has {len(numbers):,} from {numbers.min():g} "
                f"up. Round them, or pass {keyword('scale', 'interval')}."
            )
        return Scale(numbers, "relative")

    @cached_property
    def menu(self) -> dict[str, Callable[[], Disagreement] | str]:
        """Each coefficient, or why these ratings have none."""
        panel, two = self.panel, len(self.panel.raters) == 2
        places = np.arange(panel.classes, dtype=np.float64)

        def cohen(kind: Any) -> Callable[[], Disagreement] | str:
            if not two:
                return "it is for two raters; choose two, or see the table `pairs`"
            if kind != "unequal" and self.scale_name == "nominal":
                return (
                    f"the ratings have no order; pass {keyword('scale', 'ordinal')} or "
                    f"{keyword('classes')}"
                )
            if kind == "linear" and panel.classes > MOST_RATIO_VALUES:
                return f"it takes up to {MOST_RATIO_VALUES:,} different ratings"
            return lambda: coefficients.cohen(panel, Scale(places, kind))

        conger = panel.is_complete and len(panel.raters) * panel.classes <= _MOST_HABITS
        return {
            "krippendorff_alpha": lambda: coefficients.krippendorff(panel, self.scale),
            "percent_agreement": lambda: coefficients.percent(panel),
            "kappa": cohen("unequal"),
            "kappa_linear": cohen("linear"),
            "kappa_quadratic": cohen("squared"),
            "fleiss_kappa": lambda: coefficients.fleiss(panel),
            "conger_kappa": (lambda: coefficients.cohen(panel, scales.nominal(panel.classes)))
            if conger
            else "it needs classes, and every rater's rating of every item",
        }

    @cached_property
    def metrics(self) -> list[str]:
        if not self.options.metrics:
            offered = [name for name, entry in self.menu.items() if not isinstance(entry, str)]
            return [name for name in offered if name != "conger_kappa" or "kappa" not in offered]
        names = list(dict.fromkeys(str(name).casefold() for name in self.options.metrics))
        for name in names:
            if name not in self.menu:
                raise InputError(
                    f"There is no agreement metric {quoted(name)}.{suggestion(name, self.menu)} "
                    f"Choose from {listed(list(self.menu), most=len(self.menu))}."
                )
            if isinstance(reason := self.menu[name], str):
                raise InputError(f"{name} cannot be measured: {reason}.")
        return names

    def estimates(self) -> Iterator[Estimate]:
        for name in self.metrics:
            entry = self.menu[name]
            assert not isinstance(entry, str)
            yield self.estimate(name, entry())
        panel = self.panel
        by_class = self.scale_name == "nominal" and 2 < panel.classes <= _MOST_CLASSES_APART
        if by_class and "fleiss_kappa" in self.metrics:
            for code, label in enumerate(self.ratings.rating.names):
                parts = coefficients.fleiss(panel.against_the_rest(code))
                yield replace(self.estimate("fleiss_kappa", parts), class_=label)

    def estimate(self, metric: str, parts: Disagreement) -> Estimate:
        bare = Estimate(system=SYSTEM, metric=metric, value=parts.value)
        items = len(parts.weights)
        if math.isnan(bare.value):
            cause = "every rating is the same, so chance alone would agree"
            return noted(bare, Note("undefined", cause))
        if not self.options.intervals:
            return bare
        if few := too_few(items, "item"):
            return noted(bare, few)
        low, high = distribution_of(parts, self.options.seed).bounds(self.options.level)
        if math.isnan(low):
            return noted(bare, Note("no-variance", "no interval: too few ratings differ"))
        least = 0.0 if metric == "percent_agreement" else min(-1.0, bare.value)
        if items < _ROUGH_BELOW:
            bare = noted(bare, Note("rough-interval", f"only {items} items: the interval is rough"))
        return replace(bare, low=max(low, least), high=min(high, 1.0), method=METHOD)

    def pairs(self) -> list[dict[str, Any]]:
        """Cohen's kappa of every two raters on the items that they share, for a small team."""
        panel, names = self.panel, self.ratings.rater.names
        if not 2 < len(panel.raters) <= _MOST_RATERS_PAIRED:
            return []
        wide = np.full((len(panel.raters), len(panel.sizes)), -1)
        wide[np.searchsorted(panel.raters, panel.rater), panel.item] = panel.rating
        rows = []
        for (a, first), (b, second) in combinations(zip(panel.raters, wide, strict=True), 2):
            both = (first >= 0) & (second >= 0)
            if items := int(both.sum()):
                rater, item = np.divmod(np.arange(2 * items), items)
                two = Panel(item, rater, np.append(first[both], second[both]), panel.classes)
                parts = coefficients.cohen(two, scales.nominal(panel.classes))
                kappa = self.estimate("kappa", parts)
                rows.append(
                    {
                        "rater": names[a],
                        "against": names[b],
                        "items": items,
                        "percent_agreement": 1 - float(parts.observed.mean()),
                        "kappa": kappa.value,
                        "low": kappa.low,
                        "high": kappa.high,
                    }
                )
        return rows
