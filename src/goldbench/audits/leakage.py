"""The findings of leakage that an audit and a benchmark's guards share."""

from goldbench.core.findings import FindingType

LEAKAGE_ROWS = FindingType("leakage-rows", "warning", "The same rows are on both sides of a split.")
LEAKAGE_IDS = FindingType("leakage-ids", "error", "The same ids are on both sides of a split.")
LEAKAGE_GROUPS = FindingType(
    "leakage-groups", "error", "The same groups are on both sides of a split."
)

LEAKAGE_DUPLICATES = FindingType(
    "leakage-duplicates",
    "warning",
    "More rows are copies of each other than chance explains, which a split can leak.",
)
LEAKAGE_COLUMN = FindingType(
    "leakage-column",
    "warning",
    "One column gives the gold away, or names something that is on both sides of a split.",
)


OVERLAPS = {"row": LEAKAGE_ROWS, "id": LEAKAGE_IDS, "group": LEAKAGE_GROUPS}
"""By what is on both sides of a split."""
