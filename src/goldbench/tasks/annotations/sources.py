"""What the formats of boxes, spans and tags share, before any source is read."""

from collections.abc import Sequence
from typing import Any

from goldbench.core.errors import counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.io.align.nesting import Nesting
from goldbench.io.formats.glance import column_names, header, opening
from goldbench.io.formats.text import is_path

IMAGE_NOT_IN_GOLD = FindingType(
    "image-not-in-gold", "warning", "Boxes in images that the gold lacks count as spurious."
)
DOCUMENT_NOT_IN_GOLD = FindingType(
    "document-not-in-gold", "warning", "Spans in documents that the gold lacks count as spurious."
)


def names_in(source: Any) -> set[str]:
    """The names of a source's columns or fields, from a glance at its opening."""
    if is_path(source):
        return header(opening(source)) - {""}
    is_list = isinstance(source, list | tuple) and len(source) > 0
    return column_names(source[0] if is_list else source)


def nesting(*keys: str, may_be_empty: tuple[str, ...] = ()) -> Nesting:
    """Annotations of an item that the gold lacks are spurious."""
    return Nesting(
        keys=keys, may_be_empty=may_be_empty, scores_strays=True, on_unmatched=_not_in_gold
    )


def _not_in_gold(key: str, system: str, ids: Sequence[str]) -> Finding:
    message = (
        f"The gold has no row for {counted(len(ids), key)} ({listed(ids, 3)}), so all that "
        f"{system} predicts there counts as spurious."
    )
    remedy = f"If that is right, give each a gold row that holds only the {key}."
    kind = IMAGE_NOT_IN_GOLD if key == "image" else DOCUMENT_NOT_IN_GOLD
    return kind(message, remedy, {"ids": list(ids[:100])})
