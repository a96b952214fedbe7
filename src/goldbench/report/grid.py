"""Aligned columns of text that fit a terminal."""

import re
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from goldbench.report.names import fenced, spaces_shown, told_apart
from goldbench.report.text import harmless

WIDTH = 80
_GAP = 3
_WIDEST_CELL = 38
_FIGURES = re.compile(r"(?:[-+\d.,e%\[\]()<>*†‡ ]|inf|to)+")
"""A cell of numbers, such as a value with its interval, which is never cut."""
_UNBROKEN = re.compile(r" \[[-\d.,e+]+, [-\d.,e+]+\]|p [=<] ")


def wrapped(text: str, indent: str = "") -> list[str]:
    """Text escaped and wrapped to 80 columns, with no break inside an interval or a p-value."""
    glued = _UNBROKEN.sub(lambda match: match[0].replace(" ", "\0"), harmless(text))
    lines = textwrap.wrap(glued, WIDTH, subsequent_indent=indent, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def grid(rows: Sequence[Sequence[str]], keys: int = 1) -> list[str]:
    """Lays rows of text out as the lines of an aligned table that fits the terminal.

    The first row is the header. Columns that do not fit go on below, after the first `keys`.
    """
    texts = {text: harmless(text) for row in rows for text in row}
    texts |= {text: harmless(shown) for text, shown in spaces_shown(texts).items()}
    short = told_apart((one for one in texts.values() if not _FIGURES.fullmatch(one)), _WIDEST_CELL)
    shown = {text: fenced(short.get(one, one)) for text, one in texts.items()}
    columns = [[shown[text] for text in column] for column in zip(*rows, strict=True)]
    widths = [max(map(cell_len, column)) for column in columns]
    blocks: list[list[int]] = [list(range(keys))]
    for position, width in enumerate(widths[keys:], start=keys):
        used = sum(widths[i] + _GAP for i in blocks[-1])
        if used + width > WIDTH and len(blocks[-1]) > keys:
            blocks.append(list(range(keys)))
        blocks[-1].append(position)
    lines = []
    for block in blocks:
        lines += [
            (" " * _GAP).join(set_cell_size(columns[i][row], widths[i]) for i in block).rstrip()
            for row in range(len(rows))
        ]
        lines.append("")
    return lines[:-1]
