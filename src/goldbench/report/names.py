"""Long names cut to a width, so that they can still be told apart."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size

_CUT = "…"
_LEAST_HEAD = 4
_LAST_WORD = re.compile(r"[^\W_]*$")


def told_apart(names: Iterable[str], width: int) -> dict[str, str]:
    """Each loses its middle. Those that would then look alike keep the part where they differ."""
    short = {name: _without_middle(name, width) for name in names}
    for own in _alike(short) if width >= 3 * _LEAST_HEAD else ():
        short |= _by_their_difference(own, width)
    # Names may differ in more places than there is room to show.
    numbered = (name for own in _alike(short) for name in own)
    return short | {
        name: f"{_head(short[name], width - 5)} #{at}" for at, name in enumerate(numbered, 1)
    }


def _alike(short: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name, cut in short.items():
        groups[cut].append(name)
    return [own for own in groups.values() if len(own) > 1]


def _without_middle(name: str, width: int) -> str:
    if cell_len(name) <= width:
        return name
    head = (width - 1) // 2
    return _head(name, head) + _CUT + _head(name[::-1], width - 1 - head)[::-1]


def _head(name: str, width: int) -> str:
    return set_cell_size(name, min(width, cell_len(name))).rstrip()


def _by_their_difference(names: list[str], width: int) -> dict[str, str]:
    before = _shared(names, width)
    after = _shared([name[len(before) :][::-1] for name in names], width)
    cores = [name[len(before) : len(name) - len(after)] for name in names]
    short = told_apart(cores, width - _LEAST_HEAD - 2)
    room = width - 2 - max(map(cell_len, short.values()))
    opening = before if cell_len(before) <= room else _head(before, room) + _CUT
    return {
        name: opening + short[core] + _CUT * bool(after)
        for name, core in zip(names, cores, strict=True)
    }


def _shared(names: list[str], width: int) -> str:
    """How all begin, up to the word in which they part if that is short."""
    shared = commonprefix(names)  # noqa: RUF071 - these are no paths
    whole_words = _LAST_WORD.sub("", shared, count=1)
    return whole_words if len(shared) - len(whole_words) <= width // 3 else shared


def pair_namer(names: Iterable[str], sign: str, width: int = 38) -> Callable[[str, str], str]:
    """Joins two of the names with the sign. Each is cut on its own, and only if need be."""
    short = told_apart(names, (width - len(sign)) // 2)
    return lambda a, b: (
        whole if cell_len(whole := a + sign + b) <= width else short[a] + sign + short[b]
    )
