"""What images and their masks are called, and what is said of one that the gold lacks."""

from collections.abc import Sequence

from goldbench.core.errors import counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding

MASKS_NOT_IN_GOLD = FindingType(
    "masks-not-in-gold",
    "warning",
    "Masks of images that the gold lacks were left out.",
    "Check that both are of the same test set.",
)

KEY = "image"
MASK_NAMES = ("mask", "masks", "segmentation", "annotation")


def not_in_gold(key: str, system: str, ids: Sequence[str]) -> Finding:
    """The warning that a system's masks of images that the gold lacks were left out."""
    message = (
        f"Left out: the masks of {system} for {counted(len(ids), key)} that the gold lacks "
        f"({listed(ids, 3)})."
    )
    return MASKS_NOT_IN_GOLD(message, evidence={"ids": list(ids[:100])})
