"""The columns of grades. A system holds each under a key such as `outcome:resolved`."""

from collections.abc import Iterator, Mapping

from goldbench.core.inputs import Column
from goldbench.core.roles import Role

OUTCOME = Role(
    "outcome",
    (("outcome",), ("grade", "passed", "correct", "is_correct", "resolved", "success"), ("score",)),
    of_systems=True,
    help="Column of each item's grade. Repeatable.",
)
MINIMIZE = Role("minimize", of_systems=True, help="An outcome of which less is better. Repeatable.")
MAXIMIZE = Role("maximize", of_systems=True, help="An outcome of which more is better. Repeatable.")
HUMAN = Role(
    "human",
    may_be_empty=True,
    of_systems=True,
    help="Column of people's grades of random items.",
)
COVERS = Role("covers", of_systems=True)
"""Whether the item's task reports the outcome at all."""
APPLIES = Role("applies", of_systems=True)
"""Whether the outcome has a grade for this answer. Unlike `COVERS`, it differs between systems."""
GRADES = (OUTCOME, MINIMIZE, MAXIMIZE)
TASK = "task"
"""The slice that makes the items a suite."""


def key_of(role: Role, name: str) -> str:
    """The key under which a system holds a column of grades, such as `outcome:resolved`."""
    return f"{role.name}:{name}"


def held(columns: Mapping[str, Column], *roles: Role) -> Iterator[tuple[Role, str, Column]]:
    """The columns in these roles, each with its role and the name of its outcome."""
    by_name = {role.name: role for role in roles}
    for key, column in columns.items():
        role, _, name = key.partition(":")
        if role in by_name:
            yield by_name[role], name, column
