"""A checked classification: which metrics apply to it, and what else it can show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, keyword, listed
from goldbench.core.findings import FindingType
from goldbench.core.labels import label_key
from goldbench.core.metric import Form, Metric, Textbook
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.core.tally import Tally
from goldbench.inference.resampling.units import Units
from goldbench.tasks.chance import Answered
from goldbench.tasks.classification import details
from goldbench.tasks.classification.best_threshold import Choice
from goldbench.tasks.classification.conclusions import conclusions
from goldbench.tasks.classification.costs import EXAMPLE_COST, Prices
from goldbench.tasks.classification.curves import Band
from goldbench.tasks.classification.expected import expected
from goldbench.tasks.classification.fairness import among_its_groups, gaps_among, group_sizes
from goldbench.tasks.classification.label_tally import LabelConfusion
from goldbench.tasks.classification.options import BEST_THRESHOLD, PREVALENCE
from goldbench.tasks.classification.ordinal_metrics import ORDERED_LABELS
from goldbench.tasks.classification.probability_metrics import chance_of_truth
from goldbench.tasks.classification.risk_curves import risk_curves
from goldbench.tasks.classification.risk_metrics import (
    Recalibration,
    certain_risks,
    within_its_ends,
)
from goldbench.tasks.classification.rows import (
    CATALOGUE,
    CLASS_SCORES,
    COSTS,
    GROUPS,
    LABELS,
    PROBABILITIES,
    RISKS,
    SCORES,
    Classified,
)
from goldbench.tasks.classification.safeguards import safeguards
from goldbench.tasks.classification.within_folds import fold_scale
from goldbench.tasks.confusion import Confusion, of_one_class
from goldbench.tasks.fold_scale import FoldScale
from goldbench.tasks.hooks import Breakdown, ItemScores, Measure
from goldbench.tasks.options import THRESHOLD
from goldbench.tasks.problem import Details, Problem
from goldbench.tasks.protected import Protected
from goldbench.tasks.rates import undefined_classes

PREVALENCE_RESTATED = FindingType(
    "prevalence-restated", "info", "Metrics are restated for another share of positives."
)

_FEWEST_POSITIVES = 10
_GROUP_RATES = ("selection_rate", "fpr", "fnr")
_FURTHER_GROUP_RATES = ("recall", "precision", "accuracy")
_REMEDIES = {
    SCORES: (
        f"Pass {keyword('score')} with {keyword('positive')}; for many classes use roc_auc_ovr."
    ),
    PROBABILITIES: f"Pass {keyword('score')}, or {keyword('probabilities')} for each class.",
    RISKS: f"Pass the probability of one class as {keyword('score')}, with {keyword('positive')}.",
    GROUPS: f"Name the groups with {keyword('protected')}, and give labels or a threshold.",
    CLASS_SCORES: f"Pass {keyword('probabilities')} for each class.",
    COSTS: f"Pass {keyword('cost', EXAMPLE_COST)}, or a matrix file.",
    ORDERED_LABELS: f"List them from lowest to highest with {keyword('classes')}.",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Classification(Problem[Classified]):
    """A checked binary or multiclass problem, with its costs, protected groups and thresholds."""

    prices: Prices | None = None
    protected: Protected | None = None
    choices: Mapping[str, Choice] = field(default_factory=dict)

    def fit(self, metric: Metric) -> Metric:
        systems = list(self.systems.values())
        first, need = systems[0], metric.needs
        scored = any(rows.score is not None or rows.class_scores is not None for rows in systems)
        # Scores on another scale leave such a metric undefined; only absent input is refused.
        refusable = need in _REMEDIES and not (need == PROBABILITIES and scored)
        if refusable and all(rows.lacks(need) for rows in systems):
            remedy = _REMEDIES[need]
            if need == SCORES and scored:
                remedy = (
                    f"Pass {keyword('positive')} with one of {listed(self.classes)}, or use "
                    "roc_auc_ovr."
                )
            raise InputError(f"{metric.name} cannot be measured: {first.lacks(need)}. {remedy}")
        if first.prevalence is not None:
            if need not in (LABELS, SCORES, COSTS) or isinstance(metric.form, Form):
                raise InputError(
                    f"{metric.name} cannot be restated for another prevalence. Measure it without "
                    f"{keyword('prevalence')}."
                )
            metric = replace(metric, textbook=Textbook(placements=metric.textbook.placements))
        if need == GROUPS:
            metric = among_its_groups(metric)
        if need == RISKS:
            metric = within_its_ends(metric)
        if need == COSTS and self.prices is not None:
            metric = replace(metric, range=self.prices.range)
        if metric.per_class and first.positive is not None:
            return of_one_class(metric, first.positive)
        return metric

    def safeguards(self, rows: Classified, named: Sequence[Metric]) -> Sequence[Metric]:
        return safeguards(rows, named, has_goal=self.prices is not None or bool(self.choices))

    def fitted_settings(self) -> Mapping[str, Mapping[str, float]]:
        return {name: {"threshold": choice.threshold} for name, choice in self.choices.items()}

    def fold_scale(self, folds: Sequence[Ints], first_pass: int) -> FoldScale | None:
        groups = self.items.columns.get("group")
        codes = None if groups is None else groups.keys().codes
        return fold_scale(list(self.systems.values()), folds, first_pass, codes)

    def suits_fold(self, metric: Metric, rows: Classified) -> bool:
        if metric.needs == GROUPS:
            # Noise alone widens the largest gap, and a fold has more of it.
            return False
        if metric.focus is not None:
            # An operating point picked within a fold is too coarse, and too well fitted to it.
            return False
        sizes = np.bincount(rows.truth, minlength=len(self.classes))
        if metric.inflated_on_few:
            judged = self._in_gold if metric.class_average else rows.positive
            return bool(sizes[judged].min() >= _FEWEST_POSITIVES)
        return not metric.class_average or bool(sizes[self._in_gold].all())

    @cached_property
    def _in_gold(self) -> Ints:
        return np.flatnonzero(np.bincount(next(iter(self.systems.values())).truth))

    def narrowed(self, systems: Mapping[str, Classified], items: Ints) -> Self:
        prices = self.prices
        if prices is not None and prices.by_answer is not None:
            prices = Prices(by_answer=prices.by_answer[items])
        return replace(super().narrowed(systems, items), prices=prices)

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        shown = Details()
        if options.intervals:
            band = Band.at(options.level, units)
            given = options[THRESHOLD]
            stated = given.values() if isinstance(given, dict) else [given]
            used = [*stated, *(choice.threshold for choice in self.choices.values())]
            finite = [cut for cut in used if cut is not None and np.isfinite(cut)]
            shown = details.drawn(self.systems, self.baseline, band, self.prices, finite)
            shown = replace(shown, curves=[*shown.curves, *risk_curves(self.rivals, metrics, band)])
        tables, findings = dict(shown.tables), list(shown.findings)
        first = next(iter(self.systems.values()))
        if self.protected:
            findings += group_sizes(first, gaps_among(metrics))
        if self.prices is not None:
            tables["best_constant"], finding = details.constant_cost(self.prices, first)
            findings.append(finding)
        if (goal := options[BEST_THRESHOLD]) is not None:
            tables["best_threshold"], finding = details.chosen_thresholds(
                self.choices, self.baseline, goal
            )
            findings.append(finding)
        if options[PREVALENCE] is not None:
            message = f"Metrics are restated for {options[PREVALENCE]:.4g} of rows being positive."
            findings.append(PREVALENCE_RESTATED(message))
        return Details(shown.curves, tables, findings)

    def breakdown(self, metrics: Sequence[Metric], options: Options) -> Breakdown | None:
        if (groups := self.protected) is None:
            return None
        others = [one for one in metrics if one.needs != GROUPS]
        rates, further = (
            [self.fit(found) for name in names if (found := CATALOGUE.find(name))]
            for names in (_GROUP_RATES, _FURTHER_GROUP_RATES)
        )
        if (first := next(iter(self.systems.values()))).favourable not in (None, first.positive):
            rates.insert(0, _favourable_rate(rates[0]))
        shown = {one.name: one for one in (*(others if options.metrics else ()), *rates)}
        every = shown | {one.name: one for one in (*further, *others)}
        return groups.breakdown("Rates of each protected group", [*every.values()], len(shown))

    def conclusions(
        self, system: str, metrics: Sequence[Metric], measure: Measure
    ) -> Iterable[str]:
        if (choice := self.choices.get(system)) is not None:
            yield f"To deploy {system}, call a score of {choice.threshold!r} or more positive."
        yield from conclusions(system, self.systems[system], metrics, measure)

    def remarks(self, system: str, total: Tally, metrics: Sequence[Metric]) -> list[Finding]:
        if isinstance(total, Recalibration):
            return [*certain_risks(system, total, list(metrics))]
        averaged = any(metric.form is LabelConfusion and metric.class_average for metric in metrics)
        if not averaged or system == self.baseline or not isinstance(total, Confusion):
            return []
        return undefined_classes(system, total, metrics)

    def losses(self, rows: Classified) -> Floats:
        if rows.predicted is None:
            assert rows.score is not None
            # With no threshold nothing is wrong outright, so the most misplaced scores stand in.
            return np.where(rows.is_positive, -rows.score, rows.score).clip(0)
        wrong = rows.truth != rows.predicted
        if rows.costs is not None:
            return np.asarray(wrong * np.maximum(rows.costs[:, 0], 1e-300))
        if rows.lacks(PROBABILITIES):
            return np.asarray(wrong, dtype=np.float64)
        return np.asarray(wrong * (1 + 1e-12 - chance_of_truth(rows)))

    def item_scores(self, rows: Classified, metric: Metric | None) -> ItemScores:
        if metric and metric.form is Form.PER_UNIT and not rows.lacks(metric.needs):
            scores = super().item_scores(rows, metric)
        elif rows.predicted is None:
            assert rows.score is not None
            scores = ItemScores(
                "pairs_in_order",
                _placed(rows.score, rows.is_positive),
                "high",
                (0, 1),
                meaning="how well its items rank among all, and not a slice's own AUC",
            )
        elif rows.costs is not None:
            scores = ItemScores("cost", self.losses(rows), "low")
        else:
            scores = ItemScores("accuracy", 1.0 * (rows.truth == rows.predicted), "high", (0, 1))
        return scores._replace(classes=rows.truth)

    def expected(self, reference: Classified, rows: Classified) -> tuple[Classified, Ints] | None:
        return expected(reference, rows)

    def pairs(self, rows: Classified) -> Answered | None:
        if rows.score is not None and rows.positive is not None and _follows_score(rows):
            # Whatever the threshold, as many are called positive as there are.
            last = max(len(rows) - int(np.count_nonzero(rows.is_positive)) - 1, 0)
            called = rows.score > np.partition(rows.score, last)[last]
            negative = rows.classes[1 - rows.positive] if len(rows.classes) == 2 else ""
            names = (negative, rows.classes[rows.positive])
            return Answered(rows.is_positive * 1, called * 1, names)
        if rows.predicted is None:
            return None
        return Answered(rows.truth, rows.predicted, rows.classes)

    def severity(self, rows: Classified) -> Floats | None:
        """Of errors that cost the same, the one made with most confidence comes first."""
        if rows.costs is None or rows.lacks(PROBABILITIES):
            return None
        return self.losses(rows) * (1 - 1e-6 * chance_of_truth(rows))

    def describe(self, rows: Classified, items: Ints) -> Mapping[str, Sequence[Any]]:
        names = np.array([*self.classes, None], dtype=object)
        columns = {"truth": names[rows.truth[items]].tolist()}
        if rows.predicted is not None:
            columns["prediction"] = names[rows.predicted[items]].tolist()
        if rows.score is not None:
            columns["score"] = rows.score[items].tolist()
        return columns

    def arguments(self, rows: Classified, needs: str) -> tuple[Any, Any]:
        """Labels come as they were given; with a score, the gold comes as 1 for positive."""
        if needs != LABELS and rows.score is not None:
            return rows.is_positive.astype(np.int64), rows.score
        if needs != LABELS:
            return rows.truth, rows.class_scores
        assert rows.predicted is not None
        values = self.class_values()
        return values[rows.truth], values[rows.predicted]

    def class_values(self) -> Any:
        """The classes as numbers if all are whole numbers, or else as text; last, no answer."""
        try:
            numbers = [int(label_key(name)) for name in self.classes]
        except ValueError:
            return np.array([*self.classes, ""])
        return np.array([*numbers, min(numbers) - 1])

    def score_need(self) -> str:
        return CLASS_SCORES if self.positive is None else SCORES

    def keywords(self) -> Mapping[str, Any]:
        positive = next(iter(self.systems.values())).positive
        return {} if positive is None else {"pos_label": self.class_values()[positive].item()}


def _favourable_rate(selection_rate: Metric) -> Metric:
    """The share of rows that are called negative, where that is the favourable outcome."""
    return replace(
        selection_rate,
        name="favourable_rate",
        function=lambda counts: 1 - selection_rate.function(counts),
        textbook=Textbook(),
    )


def _follows_score(rows: Classified) -> bool:
    """Whether its labels, if it has any, are two classes cut from its scores."""
    if rows.predicted is None or rows.score is None:
        return True
    called = rows.predicted == rows.positive
    cut = rows.score[called].min(initial=np.inf) >= rows.score[~called].max(initial=-np.inf)
    return rows.two_classes and bool(cut)


def _placed(scores: Floats, positive: Bools) -> Floats:
    """Each row's share of the other class with which it is in order. The mean is the AUC."""

    def share_below(own: Floats, others: Floats) -> Floats:
        others = np.sort(others)
        below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        return np.asarray(below / max(2 * len(others), 1))

    above_negatives = share_below(scores, scores[~positive])
    return np.where(positive, above_negatives, 1 - share_below(scores, scores[positive]))
