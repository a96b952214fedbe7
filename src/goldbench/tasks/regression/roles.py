"""The columns that hold the ends of a system's prediction intervals."""

from goldbench.core.roles import Role

LOWER = Role(
    "lower",
    numeric=True,
    of_systems=True,
    listed=False,
    help="Column of the lower ends of prediction intervals.",
)
UPPER = Role(
    "upper",
    numeric=True,
    of_systems=True,
    listed=False,
    help="Column of the upper ends of prediction intervals.",
)
