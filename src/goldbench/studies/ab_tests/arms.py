"""Success rates or ratings between the arms of a usage log, whose rows are unpaired."""

import numpy as np

from goldbench.core.about import About
from goldbench.core.errors import InputError, counted, keyword, quoted
from goldbench.core.options import Options
from goldbench.core.result import INTERVALS_OFF, Best, Comparison, Listing, Result, noted
from goldbench.core.version import __version__
from goldbench.inference.intervals.average import Average
from goldbench.inference.tests.unpaired import newcombe, welch
from goldbench.scoring.comparisons import judged, tested
from goldbench.scoring.families import pairs
from goldbench.scoring.setup import MOST_SYSTEMS
from goldbench.studies.ab_tests.usage_log import UsageLog
from goldbench.studies.common import estimate, too_few_in


def compare(log: UsageLog, options: Options, best: Best) -> Result:
    """Each arm's rate or mean in an A/B test, and unpaired tests of the differences.

    Rates are compared by Newcombe's method, and means by Welch's t-test.
    """
    if len(log.arms.names) > MOST_SYSTEMS:
        raise InputError(
            f"Column {quoted(log.used['arm'])} holds {counted(len(log.arms.names), 'arm')}, and "
            f"the limit is {MOST_SYSTEMS}. Check {keyword('arm')}, or compare fewer at a time."
        )
    rates = log.positive is not None
    metric = "mean" if not rates else "success_rate" if best == "high" else "rate"
    ends = (0.0, 1.0) if rates else (float(log.outcomes.min()), float(log.outcomes.max()))
    arms = {}
    for code, name in enumerate(log.arms.names):
        rows = np.flatnonzero(log.arms.codes == code)
        groups = None if log.groups is None else log.groups[rows]
        arms[name] = Average(log.outcomes[rows], groups, ends, options.seed)

    def compared(system: str, against: str) -> Comparison:
        a, b = arms[system], arms[against]
        bare = Comparison(
            system=system, against=against, metric=metric, difference=a.value - b.value
        )
        if not options.intervals:
            return noted(bare, INTERVALS_OFF)
        if few := too_few_in(min(a, b, key=lambda arm: arm.units)):
            return noted(bare, few._replace(text=f"an arm has {few.text}"))
        if rates:
            return tested(bare, "newcombe", newcombe(a, b, options.level))
        return tested(bare, "welch", welch(a, b, options.level))

    grouped: About = {} if log.groups is None else {"groups": int(log.groups.max()) + 1}
    units = grouped.get("groups", len(log.outcomes))
    sizes = [
        {"arm": name, "rows": len(arm.values), **dict.fromkeys(grouped, arm.units)}
        for name, arm in arms.items()
    ]
    return Result(
        command="compare",
        rows=len(log.outcomes),
        positive=log.positive,
        systems=list(arms),
        metrics={metric: best},
        level=options.level,
        seed=options.seed,
        estimates=[estimate(name, metric, arm, options) for name, arm in arms.items()],
        comparisons=judged([compared(*p) for p in pairs(arms)], {metric: best}, options, units),
        findings=log.findings,
        tables={"arms": Listing("Size of each arm", sizes, in_summary=True)},
        about={
            "columns": log.used,
            "margin": options.margin,
            "protocol": {"description": "arms of a usage log"},
            "versions": {"goldbench": __version__},
            **grouped,
        },
    )
