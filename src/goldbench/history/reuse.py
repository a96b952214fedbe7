"""The uses of a test set: choosing among many makes it training data, and the winner lucky."""

import hashlib
import math
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from goldbench.core.errors import InputError
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding, Result
from goldbench.core.result_json import plain
from goldbench.history.database import READABLE, transaction
from goldbench.history.selection import stamp
from goldbench.history.store import Record, Store

if TYPE_CHECKING:
    from goldbench.history.evaluation import Evaluation

TEST_SET_REUSED = FindingType(
    "test-set-reused",
    "warning",
    "So many systems were scored on one test set that the best score is optimistic.",
    "Confirm the winner on rows that no choice has seen.",
)

# Among twenty systems that are no better, one is expected to look better at the 5% level.
MANY_SYSTEMS = 20
_MOST_FINDINGS = 3
_RECORDED = "FROM records JOIN systems ON systems.record = id"
# The uses in records, and in gates.
_ANSWERS = (f"SELECT gold, answers, id {_RECORDED}", "SELECT gold, answers, NULL FROM gated")
_VALUES = (
    f"SELECT gold, answers, estimates.metric AS metric, value, time, id {_RECORDED} "
    "JOIN estimates USING (record, system)",
    "SELECT gold, answers, metric, value, time, NULL FROM gated",
)


def _uses(database: sqlite3.Connection, queries: tuple[str, str]) -> str:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    return f"({' UNION ALL '.join(queries) if version > READABLE else queries[0]})"


def reuse_findings(store: Store, golds: Iterable[str]) -> list[Finding]:
    """The same answers seen again, as by a nightly job, choose nothing and count once."""
    with store.reading() as database:
        query = (
            f"SELECT count(DISTINCT answers), count(DISTINCT id) FROM {_uses(database, _ANSWERS)} "
        )
        tried = {
            gold: database.execute(f"{query} WHERE gold = ?", [gold]).fetchone()
            for gold in dict.fromkeys(golds)
        }
    return [
        TEST_SET_REUSED(
            f"{systems:,} different systems have been scored on the test set {gold[:8]}. Choosing "
            "among so many has made it training data, so the best score on it is too good.",
            evidence={"gold": gold, "systems": systems, "records": records},
        )
        for gold, (systems, records) in tried.items()
        if systems >= MANY_SYSTEMS
    ][:_MOST_FINDINGS]


def count_gate(store: Store, record: Record, new: "Evaluation", result: Result) -> None:
    """A store that cannot be written, as on a pull request's runner, still gates."""
    rows, now = [], stamp(datetime.now(UTC))
    for name, system in new.rivals.items():
        own = [e for e in result.estimates if (e.system, e.slice, e.class_) == (name, None, None)]
        if own and new.rest is None:
            answers = new.fingerprint_of(system)
        else:
            # A stream's rows are gone, and its values tell it from another as well.
            answers = hashlib.sha256(repr([one.value for one in own]).encode()).hexdigest()
        rows += [(answers, one.metric, plain(one.value), now, record.id) for one in own]
    with suppress(InputError), transaction(store.index, writing=True) as database:
        # The gold is looked up afresh, since writing may just have upgraded the store.
        query = "INSERT OR IGNORE INTO gated SELECT gold, ?, ?, ?, ? FROM records WHERE id = ?"
        database.executemany(query, rows)


def tried_until(store: Store, record: Record) -> list[float]:
    """The record's deciding metric for each system that had been tried on its gold."""
    with store.reading() as database:
        query = (
            f"SELECT min(value) FROM {_uses(database, _VALUES)} WHERE gold = ? AND metric = ? "
            "AND coalesce(id <= ?, time <= ?) AND value IS NOT NULL GROUP BY answers"
        )
        found = database.execute(query, [record.gold, record.metric, record.id, record.time])
        return [value for (value,) in found]


def selection_bias(reference: Result, system: str, tried: Sequence[float]) -> float:
    """Of how many equal systems this one is in effect the best.

    Those far behind gave it no luck. The r-th best of k is over a bar at most k / r times as often
    as any one of them is, by Markov's inequality.
    """
    metric, best = next(iter(reference.metrics.items()))
    whole = {
        one.system: one
        for one in reference.estimates
        if (one.metric, one.slice, one.class_) == (metric, None, None)
    }
    if (own := whole.get(system)) is None or math.isnan(own.value):
        return 1.0
    values = tried or [one.value for name, one in whole.items() if name != reference.baseline]
    sign, width = 1 if best == "high" else -1, own.high - own.low
    leads = [lead for value in values if not abs(lead := sign * (own.value - value)) > width]
    return max(len(leads) / (1 + sum(lead < -1e-12 * abs(own.value) for lead in leads)), 1.0)
