"""What sways a preference besides the systems: the side shown first, and the longer answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc, expit

from goldbench.core.arrays import Floats
from goldbench.core.errors import quoted
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding, Listing
from goldbench.studies.preferences import bradley_terry
from goldbench.studies.preferences.bradley_terry import Fit
from goldbench.studies.preferences.reading import Preferences

POSITION_BIAS = FindingType(
    "position-bias",
    "warning",
    "Votes favour one position, and the strengths are corrected for that.",
)
LENGTH_BIAS = FindingType(
    "length-bias",
    "warning",
    "Votes favour longer or shorter answers, and the strengths are corrected for that.",
)

POSITION_UNKNOWN = FindingType(
    "position-unknown",
    "warning",
    "The systems never swap sides, so position bias cannot be measured.",
    "Give the sides in the order in which they were shown, and vary that order. If it "
    "was random and the file does not keep it, the verdict stands.",
)

UNCORRECTED = "strength_uncorrected"
_SHOWN = 0.01
"""The p-value below which a bias is reported."""
_UNBALANCED = 0.05
_BIASES = {
    "position": (POSITION_BIAS, "the side shown first"),
    "length": (LENGTH_BIAS, "an answer twice as long"),
}


@dataclass(frozen=True, eq=False)
class Correction:
    fit: Fit
    """The one that decides."""
    plain: Fit
    biases: Sequence[str]
    """Those that `fit` allows for."""
    table: Listing
    findings: Sequence[Finding]


def corrected(preferences: Preferences, level: float, *, bounded: bool) -> Correction:
    """Measures each bias that the data can show, and takes it out of the strengths.

    Position is left in only if the order is balanced and no side is favoured. To correct only a
    significant bias would let one that just escapes the test pick the winner.
    """
    k, covariates = len(preferences.systems), _covariates(preferences)

    def fitted(names: Sequence[str]) -> Fit:
        return bradley_terry.fit(preferences, [covariates[n] for n in names], bounded=bounded)

    names, plain = list(covariates), fitted([])
    full = fitted(names) if names else plain
    rows = [_measured(name, full, at, level) for at, name in enumerate(names, k)]
    shown = [row for row in rows if row["p_value"] < _SHOWN]
    fit = full
    if "position" in names and rows[0] not in shown and _is_balanced(preferences):
        names = names[1:]
        fit = fitted(names) if names else plain
    moved = np.abs(fit.values[:k] - plain.values) > np.sqrt(np.diag(plain.covariance))
    table = Listing(
        "Biases",
        [{**row, "corrected": row["bias"] in names} for row in rows],
        reading="How often the side shown first, or an answer twice as long, wins between equals.",
        intervals={"wins": ("low", "high")},
    )
    findings = [_finding(row, preferences.systems, matters=bool(moved.any())) for row in shown]
    return Correction(fit, plain, names, table, findings)


def unmeasured_position(preferences: Preferences) -> Iterator[Finding]:
    """For a verdict that position alone could have made."""
    if (cause := _hides_position(preferences)) is not None:
        yield POSITION_UNKNOWN.doubt(
            f"{cause}, so a liking for one position cannot be told from strength.",
            note="position may have made the winner",
        )


def _first(preferences: Preferences) -> Floats:
    """How often the system of each row was shown before that of each column."""
    k = len(preferences.systems)
    counts = np.bincount(preferences.a * k + preferences.b, minlength=k * k)
    return counts.reshape(k, k).astype(np.float64)


def _hides_position(preferences: Preferences) -> str | None:
    first = _first(preferences)
    if not (first * first.T).any():
        return "No pair of systems appears in both orders"
    # Some files list the winner first, and a correction would leave nothing of their votes.
    for side, never in (("a", 0), ("b", 1)):
        if not (preferences.points == never).any():
            return f"The system in column {quoted(preferences.used[side])} never loses"
    return None


def _is_balanced(preferences: Preferences) -> bool:
    """Whether coin tosses could have given this order, by the score test of Bradley-Terry."""
    first = _first(preferences)
    k, surplus = len(first), (first - first.T).sum(axis=1)
    inverse = bradley_terry.centred_inverse(bradley_terry.laplacian(first + first.T), k)
    return bool(chdtrc(k - 1, max(surplus @ inverse @ surplus, 0)) > _UNBALANCED)


def _covariates(preferences: Preferences) -> dict[str, Floats]:
    found = {} if _hides_position(preferences) else {"position": np.ones(len(preferences.a))}
    if preferences.lengths is not None:
        a, b = preferences.lengths
        # The difference over the sum is bounded. Times 3, it is 1 for twice the length.
        longer = np.divide(3 * (a - b), a + b, out=np.zeros(len(a)), where=a + b > 0)
        found |= {"length": longer} if longer.any() else {}
    return found


def _measured(name: str, fit: Fit, at: int, level: float) -> dict[str, Any]:
    test = fit.test(at, level)
    assert test.bounds is not None
    wins, low, high = expit([fit.values[at], *test.bounds]).tolist()
    return {"bias": name, "wins": wins, "low": low, "high": high, "p_value": test.p_value}


def _finding(row: dict[str, Any], systems: Sequence[str], *, matters: bool) -> Finding:
    name = row["bias"]
    kind, favoured = _BIASES[name]
    message = (
        f"Between equal systems, {favoured} wins {row['wins']:.0%} of votes "
        f"[{row['low']:.0%}, {row['high']:.0%}]. strength and the verdicts are corrected for "
        f"{name}; win_rate is not."
    )
    if not matters:
        return kind(message, evidence=row, severity="info")
    return kind.doubt(
        message,
        evidence=row,
        note=f"not corrected for {name}",
        estimates=[(system, metric) for system in systems for metric in ("win_rate", UNCORRECTED)],
    )
