"""Searches the items' other columns for slices where a system is worst, or two differ most."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.digits import number
from goldbench.core.errors import counted, keyword
from goldbench.core.findings import FindingType
from goldbench.core.metric import Metric
from goldbench.core.result import ENDS, Finding, Listing
from goldbench.core.roles import CROSSED
from goldbench.inference.scan.rules import Rules
from goldbench.inference.scan.search import FEWEST_ROWS, LEAST_SHARE, Found, Scan, after_selection
from goldbench.inference.scan.tails import Clusters, influences, self_normalised
from goldbench.scoring.explaining.conditions import Feature
from goldbench.scoring.explaining.searchable import searchable
from goldbench.scoring.setup import Setup
from goldbench.tasks.hooks import ItemScores
from goldbench.tasks.problem import Details

NO_SLICE_FOUND = FindingType(
    "no-slice-found",
    "info",
    "No slice stands out beyond chance. It says what could have been missed.",
)
NOTHING_TO_SEARCH = FindingType(
    "nothing-to-search",
    "warning",
    "There are no columns, or too few items, in which to look for slices.",
    f"Add the items' features as columns of the table, or leave out {keyword('find_slices')}.",
)
SEARCH_NARROWED = FindingType(
    "search-narrowed", "info", "Only the most promising of many columns were searched in pairs."
)

MOST_RULES, MOST_FEATURES = 5, 50
_MOST_RIVALS = 4
_STRETCHES_OF_TIME = 30
_NEAR_COPY = 0.6
_CLEAR_ALONE = 2.0
_TYPICAL_SHARE = 0.05


class _Target(NamedTuple):
    """What is searched: one system's scores, or their differences from another's."""

    system: str
    against: str | None
    scores: ItemScores
    losses: Floats
    """The search is for where these are high."""


class Slice(NamedTuple):
    """A found slice: its row of the table, and which of the searched items it holds."""

    row: dict[str, Any]
    inside: Bools


@dataclass(frozen=True)
class Search:
    """The search among some of an evaluation's items."""

    setup: Setup
    items: Ints
    metric: Metric

    def details(self) -> Details:
        """The table `found_slices`, with findings on what was and was not searched."""
        compared = len(self.setup.problem.rivals) > 1
        title = "Slices where the difference stands out" if compared else "Slices that are worse"
        scores = self._targets[0].scores
        meaning = f". {scores.name} is {scores.meaning}" * bool(scores.meaning)
        table = Listing(
            f"{title}, beyond chance{meaning}",
            [one.row for one in self.slices],
            in_summary=True,
            kind="found-slices",
            reading="Values and intervals are adjusted for picking the worst of so many slices.",
            intervals={"value": ENDS},
            members=[self.items[one.inside] for one in self.slices],
        )
        return Details(tables={"found_slices": table}, findings=list(self._findings()))

    @cached_property
    def slices(self) -> list[Slice]:
        """The worst first, and none that is a near copy of a clearer one."""
        found = [
            self._slice(target, *one)
            for target in (self._targets if self._features else ())
            for one in islice(self._found(target), MOST_RULES)
            # A later rule is found outside the earlier ones, and may not stand out beside them.
            if self_normalised(self._weighted(target.losses), self._scan.rules.holds(one[0].rule))
            > _CLEAR_ALONE
        ]
        kept: list[Slice] = []
        for one in sorted(found, key=lambda one: one.row["p_adjusted"]):
            alike = (own for own in kept if _pair(own) == _pair(one))
            if all(_overlap(own.inside, one.inside) < _NEAR_COPY for own in alike):
                kept.append(one)
        sign = 1 if self._targets[0].scores.best == "high" else -1
        return sorted(
            kept[:MOST_RULES], key=lambda one: sign * (one.row["value"] - one.row["rest"])
        )

    @cached_property
    def _scores(self) -> dict[str, ItemScores]:
        problem = self.setup.problem
        rivals = {name: rows.take(self.items) for name, rows in problem.rivals.items()}
        scores = {name: problem.item_scores(rows, self.metric) for name, rows in rivals.items()}
        if len({one.name for one in scores.values()}) > 1:
            return {
                name: ItemScores("loss", problem.losses(r), "low") for name, r in rivals.items()
            }
        return scores

    @cached_property
    def _weights(self) -> Floats | None:
        weights = next(iter(self.setup.problem.systems.values())).weights
        return None if weights is None else weights[self.items]

    @cached_property
    def _targets(self) -> list[_Target]:
        """A lone system, the later of two against the earlier, or the best's nearest rivals."""
        scores, names = self._scores, list(self._scores)
        if len(names) == 1:
            return [_Target(names[0], None, scores[names[0]], scores[names[0]].losses)]
        sign = 1 if scores[names[0]].best == "low" else -1
        if len(names) > 2:
            names.sort(key=lambda name: sign * scores[name].values.mean())
        targets, base = [], scores[names[0]]
        for name in names[1 : 1 + _MOST_RIVALS]:
            gaps = scores[name].values - base.values
            width = base.range[1] - base.range[0]
            own = base._replace(values=gaps, range=(-width, width))
            targets += [_Target(name, names[0], own, side * gaps) for side in (sign, -sign)]
        return targets

    @cached_property
    def _all_features(self) -> list[Feature]:
        if len(self.items) < 4 * FEWEST_ROWS:
            return []
        fewest = max(FEWEST_ROWS, LEAST_SHARE * len(self.items))
        losses = [one.losses for one in self._scores.values()]
        found = searchable(self.setup.cleaned.inputs, self.items, losses, fewest)
        return [one for one in found if one.words and np.ptp(one.binned.bins)]

    @cached_property
    def _features(self) -> list[Feature]:
        """Past the limit, those by whose bins alone the losses differ most."""
        if len(every := self._all_features) <= MOST_FEATURES:
            return every

        def promise(feature: Feature, losses: Floats) -> float:
            bins, conditions = feature.binned.bins, feature.binned.conditions
            sums, sizes = (
                conditions @ np.bincount(bins, own, conditions.shape[1])
                for own in (losses - losses.mean(), None)
            )
            return float(np.max(sums / np.sqrt(sizes * (1 - sizes / len(bins)) + 1)))

        best = [max(promise(one, target.losses) for target in self._targets) for one in every]
        return [every[at] for at in np.sort(np.argsort(best)[-MOST_FEATURES:])]

    @cached_property
    def _clusterings(self) -> list[Ints]:
        columns = self.setup.problem.items.columns
        every = [columns[role].keys().codes for role in ("group", CROSSED) if role in columns]
        if (times := self.setup.times) is not None:
            steps = np.unique(times[self.items], return_inverse=True)[1]
            stretches = [steps * _STRETCHES_OF_TIME // (steps.max() + 1)]
        else:
            stretches = []
        own = [*(codes[self.items] for codes in every), *stretches]
        return [np.unique(codes, return_inverse=True)[1] for codes in own]

    @cached_property
    def _scan(self) -> Scan:
        kept, every = (
            sum(len(one.words) for one in own) for own in (self._features, self._all_features)
        )
        rules, options = Rules([one.binned for one in self._features]), self.setup.options
        alpha = (1 - options.level) / len(self._targets)
        return Scan(rules, alpha, self._clusterings, every / kept, options.seed)

    def _weighted(self, losses: Floats) -> Floats:
        """Each item's part in the departure of a weighted mean."""
        if (weights := self._weights) is None:
            return losses
        return np.asarray(weights / weights.mean() * (losses - np.average(losses, weights=weights)))

    def _found(self, target: _Target) -> Iterator[tuple[Found, bool]]:
        plain = target.against is None and self._weights is None
        # Beside a slice where one system is worse, the rest is no news where it is not.
        signed = (
            None if target.against is None else target.losses / (np.abs(target.losses).max() or 1)
        )
        losses, classes = self._weighted(target.losses), target.scores.classes
        return self._scan.found(losses, exchangeable=plain, classes=classes, signed=signed)

    def _slice(self, target: _Target, found: Found, by_mix: bool) -> Slice:
        rules, scores = self._scan.rules, target.scores
        inside = rules.holds(found.rule)
        weights = np.ones(len(inside)) if self._weights is None else self._weights
        value, rest = (np.average(scores.values[s], weights=weights[s]) for s in (inside, ~inside))
        parts = (
            influences(self._weighted(scores.values), inside)
            * weights.mean()
            / weights[inside].mean()
        )
        effects = (
            Clusters.of(c, target.losses).design_effect(target.losses, inside)
            for c in self._clusterings
        )
        excess = abs(value - rest)
        # A slice in which every item is wrong has no spread of its own.
        error = max(math.sqrt(parts @ parts * max([1, *effects])), excess / found.z / 2)
        picked = after_selection(
            excess, error, excess * found.bar / found.z, self.setup.options.level
        )
        shrunk, *ends = np.clip(rest + np.sign(value - rest) * picked, *scores.range).tolist()
        # Of a difference, the share is of all that goes the slice's way.
        counted_in = weights * target.losses.clip(0)
        places = dict.fromkeys(map(rules.places.__getitem__, found.rule))
        row = {
            "system": target.system,
            **({} if target.against is None else {"against": target.against}),
            "rule": " and ".join(self._features[f].words[c] for f, c in places),
            "size": self._size(inside),
            "metric": scores.name,
            "value": shrunk,
            "low": min(ends),
            "high": max(ends),
            "observed": float(value),
            "rest": float(rest),
            "p_adjusted": min(1.0, found.p_adjusted * len(self._targets)),
            "share": float(counted_in[inside].sum() / counted_in.sum())
            if counted_in.any()
            else None,
            "cause": "its mix of classes" if by_mix else None,
        }
        return Slice(row, inside)

    def _size(self, inside: Bools) -> int:
        item = self.setup.layout.item
        return int(inside.sum()) if item is None else len(np.unique(item[self.items[inside]]))

    def _findings(self) -> Iterator[Finding]:
        if not self._features:
            yield NOTHING_TO_SEARCH(
                f"No slices were looked for. That takes {4 * FEWEST_ROWS} items, and a column that "
                "is not an id, the gold or an answer."
            )
            return
        columns = list(dict.fromkeys(one.column for one in self._features))
        if len(self._features) < len(self._all_features):
            yield SEARCH_NARROWED(
                f"Of {len(self._all_features):,} columns and words, the {MOST_FEATURES} most "
                "promising were searched. The p-values allow for all.",
                evidence={"columns": columns},
            )
        if not self.slices:
            target = self._targets[0]
            gap = self._scan.detectable(self._weighted(target.losses), _TYPICAL_SHARE)
            missed = f"A slice of {_TYPICAL_SHARE:.0%} of the items could have been missed " + (
                "however bad it is"
                if math.isnan(gap)
                else f"if its {target.scores.name}{' difference' * bool(target.against)} is "
                f"within {number(gap, 2)} of the rest's"
            )
            yield NO_SLICE_FOUND(
                f"No slice stands out beyond chance, in {counted(len(columns), 'column')}. "
                f"{missed}.",
                evidence={"columns": columns, "share": _TYPICAL_SHARE, "detectable": gap},
            )


def _pair(found: Slice) -> tuple[str, str | None]:
    return found.row["system"], found.row.get("against")


def _overlap(first: Bools, second: Bools) -> float:
    return float((first & second).sum() / (first | second).sum())
