"""The output of a batch of requests, as OpenAI and Azure write it, in no fixed order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from goldbench.core.doubts import Doubt
from goldbench.core.errors import counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.origins import Origin
from goldbench.io.columns.verbatim import NO_ANSWER
from goldbench.io.formats.completions import Reply, ending_findings
from goldbench.io.formats.frames import from_records
from goldbench.io.paths import dig
from goldbench.io.table import Table

ITEMS_ERRORED = FindingType(
    "items-errored", "warning", "A harness or a batch job failed on some items."
)


def is_batch(records: Sequence[Any]) -> bool:
    """Whether JSON records are a batch's output: a `custom_id`, with a reply or an error."""
    first = records[0] if records else None
    if not (isinstance(first, dict) and "custom_id" in first):
        return False
    answered = dig(first, "response.body") is not None or dig(first, "error") is not None
    return answered and all(isinstance(record, dict) for record in records)


def read_batch(records: Sequence[dict[str, Any]], origin: Origin) -> Table:
    """Reads a batch's output as a table, with each reply's answer as the prediction.

    A line's own `id` names the request. The item is its `custom_id`. A request that failed, or
    that the server broke off, has no prediction; a refusal is a wrong one.
    """
    replies = list(map(_reply, records))
    rows = [
        record
        | {
            "id": record.get("custom_id"),
            "prediction": reply and (reply.answer or NO_ANSWER),
            "total_tokens": dig(record, "response.body.usage.total_tokens"),
        }
        for record, reply in zip(records, replies, strict=True)
    ]
    found = ending_findings(str(origin.label), [reply for reply in replies if reply])
    # The file's name is not yet a system's, so these stand beside every number.
    findings = [replace(one, system=None) for one in found if isinstance(one, Doubt)]
    if failed := [str(row["id"]) for row in rows if row["prediction"] is None]:
        message = (
            f"{counted(len(failed), 'request')} of {len(rows):,} in {origin.label} failed or "
            f"{'was' if len(failed) == 1 else 'were'} broken off, and so gave no reply: "
            f"{listed(failed)}."
        )
        errored = ITEMS_ERRORED(message, evidence={"errored": len(failed)})
        return replace(from_records(rows, origin), findings=(errored, *findings))
    return replace(from_records(rows, origin), findings=tuple(findings))


def _reply(record: dict[str, Any]) -> Reply | None:
    reply = Reply.of(dig(record, "response.body") or record)
    return None if reply is None or reply.how_ended == "broken off" else reply
