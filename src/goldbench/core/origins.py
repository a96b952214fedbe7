"""Where rows came from, so that a message can point at a cell."""

from dataclasses import dataclass, replace

from goldbench.core.arrays import Ints
from goldbench.core.errors import Place


@dataclass(frozen=True, eq=False)
class Origin:
    """The source file or frame of some rows and their positions in it, for error messages."""

    label: str | None = None
    """The file or frame. A lone array has none."""
    unit: str = "position"
    numbers: int | Ints = 0
    """Each row's number in that unit, or only the first row's where they count up from it."""
    selections: tuple[Ints, ...] = ()
    """The rows taken since. They are traced back only when a message needs one."""
    is_json: bool = False
    """If so, booleans were written `true` and `false`."""

    def take(self, rows: Ints) -> "Origin":
        return replace(self, selections=(*self.selections, rows))

    def place(self, name: str | None, row: int) -> Place:
        """A cell or, without a column's `name`, a row."""
        for rows in reversed(self.selections):
            row = int(rows[row])
            if row < 0:
                return Place(self.label, None, name, "a row that it lacks")
        number = self.numbers + row if isinstance(self.numbers, int) else int(self.numbers[row])
        return Place(self.label, number, name, self.unit)


IN_MEMORY = Origin()
