"""What images and their masks are called, and what is said of one that the gold lacks."""

from collections.abc import Sequence

from goldbench.core.errors import counted, listed
from goldbench.core.result import Finding

KEY = "image"
MASK_NAMES = ("mask", "masks", "segmentation", "annotation")


def not_in_gold(key: str, system: str, ids: Sequence[str]) -> Finding:
    """The warning that a system's masks of images that the gold lacks were left out."""
    message = (
        f"Left out: the masks of {system} for {counted(len(ids), key)} that the gold lacks "
        f"({listed(ids, 3)})."
    )
    remedy = "Check that both are of the same test set."
    return Finding("masks-not-in-gold", "warning", message, remedy, {"ids": list(ids[:100])})
