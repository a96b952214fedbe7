"""Warns when so many systems were tried on one test set that it has become training data."""

from collections.abc import Iterable

from goldbench.core.result import Finding
from goldbench.history.store import Store

# Among twenty systems that are no better, one is expected to look better at the 5% level.
MANY_SYSTEMS = 20
_MOST_FINDINGS = 3
_TRIED = """
    SELECT count(DISTINCT answers), count(DISTINCT id)
    FROM records JOIN systems ON record = id WHERE gold = ?
"""


def reuse_findings(store: Store, golds: Iterable[str]) -> list[Finding]:
    """The same answers recorded again, as by a nightly job, choose nothing and count once."""
    with store.reading() as database:
        tried = {gold: database.execute(_TRIED, [gold]).fetchone() for gold in dict.fromkeys(golds)}
    return [
        Finding(
            "test-set-reused",
            "warning",
            f"{systems:,} different systems have been scored on the test set {gold[:8]}. Choosing "
            "among so many has made it training data, so the best score on it is too good.",
            "Confirm the winner on rows that no choice has seen.",
            {"gold": gold, "systems": systems, "records": records},
        )
        for gold, (systems, records) in tried.items()
        if systems >= MANY_SYSTEMS
    ][:_MOST_FINDINGS]
