"""What a row is: the columns that name its item, system, sample and run, and those of each role."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from goldbench.core.origins import Origin
from goldbench.core.roles import role_of

_MOST_SHOWN = 6


class _Sourced(Protocol):
    """What a schema needs of a column."""

    @property
    def name(self) -> str: ...

    @property
    def origin(self) -> Origin: ...


@dataclass(frozen=True)
class Schema:
    """It is worked out once, from flags and then from the data. Results and records keep it."""

    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The names of the tables' columns, by role. Arrays have none."""
    guessed: frozenset[str] = frozenset()
    """What the user did not state: `task`, and the roles whose column was found unasked."""
    declined: frozenset[str] = frozenset()
    """The roles for which nothing is to be taken, as the order of the rows might be for `time`."""

    @classmethod
    def of(cls, roles: Iterable[tuple[str, _Sourced]]) -> Self:
        """From columns under their roles, or under keys such as `role:name`."""
        names: dict[str, dict[str, None]] = {}
        for key, column in roles:
            if column.origin.label is not None and column.name:
                names.setdefault(role_of(key), {})[column.name] = None
        return cls({role: tuple(own) for role, own in names.items()})

    def naming(self, names: Mapping[str, str | tuple[str, ...] | None]) -> Self:
        """With other columns in these roles. None takes a role away."""
        own = {role: (one,) if isinstance(one, str) else one for role, one in names.items()}
        return replace(self, columns={k: v for k, v in {**self.columns, **own}.items() if v})

    def inferring(self, role: str, *names: str) -> Self:
        """With these columns in a role that the user did not give them."""
        return replace(self.naming({role: names}), guessed=self.guessed | {role})

    def declining(self, role: str) -> Self:
        """With nothing in this role."""
        bare = self.naming({role: None})
        return replace(bare, guessed=self.guessed - {role}, declined=self.declined | {role})

    def shown(self) -> dict[str, str]:
        """Each role's columns in one line, as `about.columns` has them."""
        return {
            role: ", ".join(
                names if len(names) <= _MOST_SHOWN else [*names[:3], f"and {len(names) - 3:,} more"]
            )
            for role, names in self.columns.items()
        }
