"""What the user has said that bears on how a file is read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from goldbench.io.names import folded, is_id_like, is_usual


@dataclass(frozen=True)
class Hints:
    """The user's options for reading a file, such as its sheet, encoding or path to records."""

    sheet: str | None = None
    encoding: str | None = None
    records: str | None = None
    """The path to the records inside a JSON file."""
    several: bool = False
    """Whether the file may hold several systems."""
    numbered: bool = False
    """Whether delimited text has no header, so that its columns go by number."""
    text_columns: Collection[str] | None = None
    """Where answers are free text, which may hold any separator: the columns that were named."""

    def may_be_header(self, cells: Sequence[str]) -> bool:
        """A first line that names nothing of use is the first answer."""
        if self.text_columns is None:
            return True
        named = set(map(folded, self.text_columns))
        return any(is_usual(cell) or is_id_like(cell) or folded(cell) in named for cell in cells)


NO_HINTS = Hints()
