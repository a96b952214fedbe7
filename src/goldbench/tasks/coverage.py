"""What prediction intervals and sets of labels share: how often they hold the gold."""

from goldbench.core.result import Estimate


def coverage_in_words(
    coverage: Estimate, nominal: float | None, what: str, sizes: tuple[str, str]
) -> str:
    """Says how often a system's intervals or sets hold the gold, and if that misses their claim.

    `sizes` are the words for too small and too large.
    """
    held = f"The {what} of {coverage.system} hold {coverage.value:.1%} of the gold"
    if nominal is None:
        return f"{held}."
    if coverage.high < nominal:
        return f"{held}, short of the nominal {100 * nominal:g}%: they are too {sizes[0]}."
    if coverage.low > nominal:
        return f"{held}, above the nominal {100 * nominal:g}%: they are too {sizes[1]}."
    return f"{held}, for a nominal {100 * nominal:g}%."
