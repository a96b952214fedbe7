"""The output of OpenAI's Batch API: a line for each request, in no fixed order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from goldbench.core.errors import counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.origins import Origin
from goldbench.io.formats.frames import from_records
from goldbench.io.paths import dig
from goldbench.io.table import Table

ITEMS_ERRORED = FindingType(
    "items-errored", "warning", "A harness or a batch job failed on some items."
)


def is_batch(records: Sequence[Any]) -> bool:
    """Whether JSON records are the output of OpenAI's Batch API."""
    first = records[0] if records else None
    wanted = {"id", "custom_id", "response", "error"}
    return isinstance(first, dict) and first.keys() == wanted and all(map(_is_record, records))


def _is_record(value: object) -> bool:
    return isinstance(value, dict)


def read_batch(records: Sequence[dict[str, Any]], origin: Origin) -> Table:
    """Reads the output of OpenAI's Batch API as a table, with each reply as the prediction.

    A line's own `id` names the request. The item is its `custom_id`.
    """
    rows = [
        record
        | {
            "id": record.get("custom_id"),
            "prediction": _reply(dig(record, "response.body")),
            "total_tokens": dig(record, "response.body.usage.total_tokens"),
        }
        for record in records
    ]
    table = from_records(rows, origin)
    if not (failed := [str(r["id"]) for r in rows if dig(r, "response.status_code") != 200]):
        return table
    message = (
        f"{counted(len(failed), 'request')} of {len(rows):,} in {origin.label} failed, and so "
        f"gave no reply: {listed(failed)}."
    )
    found = ITEMS_ERRORED(message, evidence={"errored": len(failed)})
    return replace(table, findings=(found,))


def _reply(body: Any) -> Any:
    """The reply text of a chat completion, a plain completion, or the Responses API."""
    for path in ("choices[0].message.content", "choices[0].text"):
        if (text := dig(body, path)) is not None:
            return text
    parts = (part for item in dig(body, "output") or () for part in dig(item, "content") or ())
    texts = [dig(part, "text") for part in parts if dig(part, "type") == "output_text"]
    return "".join(map(str, texts)) or None
