"""The tables of `raters`: the consensus, each rater's quality, and the most disputed items."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import stdtrit

from goldbench.core.arrays import Floats, Ints, ratio
from goldbench.core.options import Options
from goldbench.inference.distribution import critical_value
from goldbench.inference.intervals import wilson
from goldbench.studies.raters.consensus import Votes, majority_of_others, mean_of_others, means
from goldbench.studies.raters.ratings import Ratings
from goldbench.studies.raters.scales import Scale

Rows = list[dict[str, Any]]

_MOST_DISPUTED = 50
_MOST_VOTES_SHOWN = 5


def _rows(columns: Mapping[str, Any], order: Ints) -> Rows:
    cells = (np.asarray(column)[order].tolist() for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]


def _texts(*names: str | None) -> Any:
    return np.array(names, dtype=object)


def consensus_by_vote(ratings: Ratings, votes: Votes) -> Rows:
    """The consensus table by vote: each rated item's leading class, and its support.

    A tied item has no `truth`, and `tied` lists the classes that share its lead.
    """
    names, winners, rated = ratings.rating.names, votes.winners(), ratings.per_item > 0
    tied = np.full(votes.items, None)
    for item in np.flatnonzero(rated & (winners < 0)).tolist():
        own = votes.of_item(item)
        tied[item] = " | ".join(names[code] for code, weight in own if weight == own[0][1])
    columns = {
        "id": _texts(*ratings.item.names),
        "truth": _texts(*names, None)[winners],
        "support": votes.support(),
        "ratings": ratings.per_item,
        "tied": tied,
    }
    return _rows(columns, np.flatnonzero(rated))


def consensus_by_mean(ratings: Ratings) -> Rows:
    """The consensus table by mean: each rated item's mean rating, and its number of ratings."""
    truth, sizes = means(ratings, ratings.numbers()), ratings.per_item
    columns = {"id": _texts(*ratings.item.names), "truth": truth, "ratings": sizes}
    return _rows(columns, np.flatnonzero(sizes))


def quality_by_vote(ratings: Ratings, options: Options, fitted: Floats | None) -> Rows:
    """How often each rater sides with the majority of the others.

    The lowest upper bound comes first, so that one error on one item does not make the worst rater.
    """
    others, rater = majority_of_others(ratings), ratings.rater.codes
    raters = len(ratings.rater.names)
    compared = np.bincount(rater[others >= 0], minlength=raters)
    share = ratio(np.bincount(rater, others == ratings.rating.codes, raters), compared)
    z = critical_value(options.level) if options.intervals else np.nan
    low, high = (wilson.bound(share, np.maximum(compared, 1.0), end) for end in (-z, z))
    columns = {
        "rater": _texts(*ratings.rater.names),
        "items": np.bincount(rater, minlength=raters),
        "compared": compared,
        "agreement": share,
        "low": low,
        "high": high,
    }
    if fitted is not None:
        columns["fitted_accuracy"] = fitted
    return _rows(columns, np.lexsort((share, high)))


def quality_by_mean(ratings: Ratings, options: Options) -> Rows:
    """How far each rater is from the mean of the others, the farthest first."""
    numbers, raters = ratings.numbers(), len(ratings.rater.names)
    miss = numbers[ratings.rating.codes] - mean_of_others(ratings, numbers)
    rater, miss = ratings.rater.codes[~np.isnan(miss)], miss[~np.isnan(miss)]
    compared = np.bincount(rater, minlength=raters)
    bias, mae = (ratio(np.bincount(rater, own, raters), compared) for own in (miss, np.abs(miss)))
    squares = np.bincount(rater, np.square(np.abs(miss) - mae[rater]), raters)
    error = np.sqrt(ratio(squares, compared * (compared - 1)))
    error = np.where((error > 0) & options.intervals, error, np.nan)
    # On the log scale, where the mean of sizes is less skewed.
    factor = np.exp(stdtrit(np.maximum(compared - 1, 1), 0.5 + options.level / 2) * error / mae)
    columns = {
        "rater": _texts(*ratings.rater.names),
        "items": np.bincount(ratings.rater.codes, minlength=raters),
        "compared": compared,
        "mae": mae,
        "low": mae / factor,
        "high": mae * factor,
        "bias": bias,
    }
    return _rows(columns, np.argsort(-mae, kind="stable"))


def disputed(ratings: Ratings, scale: Scale) -> Rows:
    """The items whose ratings lie farthest apart, as a multiple of what chance would give."""
    sizes, names, votes = ratings.per_item, ratings.rating.names, Votes.of(ratings)
    shares = np.bincount(ratings.rating.codes, minlength=len(names)) / len(ratings)
    within = scale.within(ratings.item.codes, ratings.rating.codes, sizes)
    apart = np.nan_to_num(ratio(within, sizes * (sizes - 1) * (shares @ scale.from_pool(shares))))

    def shown(own: list[tuple[int, float]]) -> str:
        first = (f"{names[code]} ({count:.0f})" for code, count in own[:_MOST_VOTES_SHOWN])
        return ", ".join(first) + ", ..." * (len(own) > _MOST_VOTES_SHOWN)

    return [
        {
            "item": ratings.item.names[item],
            "disagreement": float(apart[item]),
            "ratings": shown(votes.of_item(item)),
        }
        for item in np.lexsort((-sizes, -apart))[:_MOST_DISPUTED].tolist()
        if apart[item] > 0
    ]
