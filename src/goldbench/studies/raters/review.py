"""Everything that `raters` finds in a set of ratings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from goldbench.core.about import About
from goldbench.core.digits import with_interval
from goldbench.core.errors import InputError, counted, keyword, listed, quoted, suggestion
from goldbench.core.findings import FindingType
from goldbench.core.options import Options
from goldbench.core.result import ENDS, Estimate, Finding, Listing, Result
from goldbench.core.version import __version__
from goldbench.studies.raters import tables
from goldbench.studies.raters.agreement import SYSTEM, Agreement
from goldbench.studies.raters.coefficients import fleiss_z
from goldbench.studies.raters.consensus import CONSENSUS_TIED, Votes
from goldbench.studies.raters.dawid_skene import MOST_ROUNDS, Fit, dawid_skene
from goldbench.studies.raters.ratings import RATINGS_REPEATED, Ratings
from goldbench.studies.raters.scales import ScaleName
from goldbench.tasks.options import CLASSES

ITEMS_RATED_ONCE = FindingType(
    "items-rated-once", "info", "Items with one rating say nothing about agreement."
)
CONSENSUS_UNSETTLED = FindingType(
    "consensus-unsettled",
    "warning",
    "The Dawid-Skene model did not converge.",
    f"Compare its consensus with {keyword('method', 'majority')}.",
)
CONSENSUS_FEW_RATERS = FindingType(
    "consensus-few-raters",
    "warning",
    "There are too few raters for the Dawid-Skene model.",
    f"Use {keyword('method', 'majority')}.",
)
AGREEMENT_LOW = FindingType(
    "agreement-low",
    "warning",
    "The raters agree too little for one rater's labels to be a gold standard.",
    "Clarify the guidelines on the disputed items, or use the consensus of several.",
)
SCALE_ASSUMED = FindingType(
    "scale-assumed", "info", "Numeric ratings were taken as classes with no order."
)

Method = Literal["majority", "dawid-skene", "mean"]

TENTATIVE, RELIABLE = 0.667, 0.8
"""Krippendorff's customary bars for alpha."""
_SHOWN = 5
_WHOLE_TEAM = 10
_MOST_NAMED = 100


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The level of measurement and the consensus method that the user chose; None to infer."""

    scale: ScaleName | None = None
    method: Method | None = None

    def __post_init__(self) -> None:
        for name, known in (("scale", get_args(ScaleName)), ("method", get_args(Method))):
            if (given := getattr(self, name)) is not None and given not in known:
                raise InputError(
                    f"There is no {name} {quoted(given)}.{suggestion(str(given), known)} "
                    f"Choose one of {listed(known)}."
                )


def review(ratings: Ratings, choices: Choices, options: Options) -> Result:
    """Analyses ratings: inter-rater agreement, consensus, rater quality and disputed items."""
    scale = choices.scale or _usual_scale(ratings, options)
    measured = scale in ("interval", "ratio")
    method = choices.method or ("mean" if measured else "majority")
    ratings = _ordered(ratings, scale, method, options)
    firsts = ratings.firsts()
    agreement = Agreement(firsts, scale, options)
    estimates = list(agreement.estimates())
    fit = dawid_skene(ratings) if method == "dawid-skene" else None
    if method == "mean":
        consensus = tables.consensus_by_mean(firsts)
        quality = tables.quality_by_mean(firsts, options)
    else:
        consensus = tables.consensus_by_vote(firsts, fit.votes if fit else Votes.of(firsts))
        quality = tables.quality_by_vote(firsts, options, fit.accuracy if fit else None)
    disputed = tables.disputed(firsts, agreement.scale)
    measure = "mae" if method == "mean" else "agreement"
    pairs = [] if measured else agreement.pairs()
    listings = {
        **_summaries(quality, disputed, method),
        "raters": Listing("Each rater against the others", quality, intervals={measure: ENDS}),
        "disputed": Listing("The most disputed items", disputed),
        "pairs": Listing("Each pair of raters", pairs, intervals={"kappa": ENDS}),
        "consensus": Listing(f"The consensus, by {method}", consensus),
    }
    findings = [*ratings.findings, *_on_design(ratings, firsts, fit), *_on_ties(consensus)]
    findings += _on_alpha(estimates)
    if choices.scale is None and scale == "nominal":
        findings += _on_order(firsts, options)
    raters = len(ratings.rater.names)
    summary = f"{counted(raters, 'rater')}, {counted(len(ratings), 'rating')}, {scale} scale"
    about: About = {
        "columns": ratings.used,
        "protocol": {"description": f"{summary}, consensus by {method}"},
        "scale": scale,
        "method": method,
        "raters": raters,
        "ratings": len(ratings),
        "fleiss_z": fleiss_z(agreement.panel),
        "priors": dict(zip(ratings.rating.names, fit.priors.tolist(), strict=True))
        if fit
        else None,
        "versions": {"goldbench": __version__},
    }
    return Result(
        command="raters",
        rows=len(consensus),
        unit="item",
        classes=() if measured else ratings.rating.names,
        systems=[SYSTEM],
        metrics=dict.fromkeys(agreement.metrics, "high"),
        level=options.level,
        seed=options.seed,
        estimates=estimates,
        findings=findings,
        tables={name: listing for name, listing in listings.items() if listing.rows},
        about=about,
    )


def _usual_scale(ratings: Ratings, options: Options) -> ScaleName:
    if options[CLASSES] is not None:
        return "ordinal"
    return "interval" if any(column.kind == "real" for column in ratings.columns) else "nominal"


def _ordered(ratings: Ratings, scale: ScaleName, method: Method, options: Options) -> Ratings:
    if (classes := options[CLASSES]) is not None:
        if scale in ("interval", "ratio") or method == "mean":
            raise InputError(
                f"{keyword('classes')} puts ratings in an order, and an interval scale, a ratio "
                "scale and a mean take them as numbers. Leave one of the two out."
            )
        return ratings.in_order(classes)
    if scale == "nominal":
        return ratings
    return ratings.in_order([ratings.rating.names[code] for code in np.argsort(ratings.numbers())])


def _summaries(quality: tables.Rows, disputed: tables.Rows, method: Method) -> dict[str, Listing]:
    """The first lines of the long tables, for the terminal."""
    others = f"the {'mean' if method == 'mean' else 'majority'} of the others"
    few = len(quality) <= _WHOLE_TEAM
    title = f"Each rater against {others}" if few else f"The raters farthest from {others}"
    shown = [_rounded(row) for row in quality[: None if few else _SHOWN]]
    return {
        "weakest_raters": Listing(title, shown if len(quality) > 2 else [], in_summary=True),
        "most_disputed": Listing(
            "The most disputed items (chance disagreement is 1)",
            [_rounded(row) for row in disputed[:_SHOWN]],
            in_summary=True,
        ),
    }


def _rounded(row: dict[str, object]) -> dict[str, object]:
    shown = ".3g" if "mae" in row else ".2f"
    return {k: float(f"{v:{shown}}") if isinstance(v, float) else v for k, v in row.items()}


def _on_design(ratings: Ratings, firsts: Ratings, fit: Fit | None) -> Iterator[Finding]:
    if repeats := len(ratings) - len(firsts):
        message = (
            f"In {counted(repeats, 'rating')} a rater rates an item again. Only the first counts"
            f"{', except in Dawid-Skene' if fit else ''}."
        )
        yield RATINGS_REPEATED(message, evidence={"ratings": repeats})
    if lone := int(np.count_nonzero(firsts.per_item == 1)):
        message = (
            f"For {counted(lone, 'item')} there is one rating only: it is the consensus, and "
            "says nothing about agreement."
        )
        yield ITEMS_RATED_ONCE(message, evidence={"items": lone})
    if fit and not fit.settled:
        message = f"Dawid-Skene had not settled after {MOST_ROUNDS} rounds."
        yield CONSENSUS_UNSETTLED(message)
    if fit and len(ratings.rater.names) < 3:
        message = "Two raters are too few for Dawid-Skene to tell which of them is right."
        yield CONSENSUS_FEW_RATERS(message)


def _on_ties(consensus: tables.Rows) -> Iterator[Finding]:
    if tied := [row["id"] for row in consensus if row["truth"] is None]:
        yield CONSENSUS_TIED(
            f"A tie leaves {counted(len(tied), 'item')} without a consensus: {listed(tied)}.",
            f"Have them rated again, or score without them: {keyword('missing', 'drop')}.",
            {"items": len(tied), "ids": tied[:_MOST_NAMED]},
        )


def _on_alpha(estimates: list[Estimate]) -> Iterator[Finding]:
    for one in estimates:
        if one.metric == "krippendorff_alpha" and one.high < TENTATIVE:
            yield AGREEMENT_LOW(
                f"Alpha is below {TENTATIVE}, the usual bar even for tentative conclusions, so "
                "one rater's labels would make a noisy gold standard.",
                evidence={"krippendorff_alpha": one.value},
            )


def _on_order(ratings: Ratings, options: Options) -> Iterator[Finding]:
    if ratings.are_numbers and len(ratings.rating.names) > 2:
        bare = replace(options, intervals=False, metrics=["krippendorff_alpha"])
        alpha = next(Agreement(ratings, "ordinal", bare).estimates()).value
        if not math.isnan(alpha):
            yield SCALE_ASSUMED(
                "The ratings are numbers, and were taken as classes with no order.",
                f"If they are grades, pass {keyword('scale', 'ordinal')}, which gives alpha "
                f"{alpha:.2f}.",
                {"ordinal_alpha": alpha},
            )


def headline(result: Result) -> str:
    """The agreement in a sentence, against Krippendorff's bars."""
    first = result.estimates[0]
    who = f"{counted(result.about['raters'], 'rater')} on {counted(result.rows, 'item')}"
    if first.value != first.value:
        return f"{first.metric} is undefined for {who}: {first.note}."
    said = f"{who} have {first.metric} {with_interval(first.value, first.low, first.high)}"
    if first.metric != "krippendorff_alpha" or first.low != first.low:
        return f"{said}."
    if first.low >= RELIABLE:
        return f"{said}: they agree reliably (the usual bar is {RELIABLE})."
    if first.high < TENTATIVE:
        return f"{said}: they agree too little to rely on any one of them."
    if first.low >= TENTATIVE:
        return f"{said}: enough for tentative conclusions ({RELIABLE} counts as reliable)."
    if first.high < RELIABLE:
        return f"{said}: short of the usual bar of {RELIABLE} for reliable ratings."
    return f"{said}: more items are needed to tell whether they reach the usual bar of {RELIABLE}."
