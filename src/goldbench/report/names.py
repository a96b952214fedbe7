"""Users' names as reports show them: cut to a width or set among other text, and still distinct."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from rich.cells import cell_len, set_cell_size

from goldbench.core.result import Result
from goldbench.report.text import harmless

ISOLATE, END_ISOLATE = "\u2068", "\u2069"
"""Text between these two takes its own direction, and has no effect on the order around it."""
MENU_WIDTH = 32
"""Letters for a name in a menu that fits a phone."""
_LEFT_TO_RIGHT_MARK = "\u200e"
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_IDEOGRAPHS = "\u3040-\u9fff"
_SPACES = re.compile(" {2,}")
_CUT = "…"


def told_apart(names: Iterable[str], width: int) -> dict[str, str]:
    """Each name cut to a width, never inside a number, and no two to the same text.

    A name loses its middle. Names that begin alike keep their rarest words instead, if they share
    half their words or would else be cut to one text.
    """
    short = {name: _cut(name, width, {}) for name in names}
    alike, families = set(_alike(short)), defaultdict(list)
    for name in short:
        families[name[:4]].append(name)
    for family in families.values():
        words = [set(_pieces(name, width)[1::2]) for name in family]
        counts = Counter(word for own in words for word in own)
        telling = {word: count for word, count in counts.items() if count < len(family)}
        if alike.intersection(family) or 2 * (len(counts) - len(telling)) >= max(map(len, words)):
            short |= {name: _cut(name, width, telling) for name in family}
    # Names may differ in more places than there is room to show.
    return short | {
        name: f"{_cut(name, width - len(f' #{at}'), {})} #{at}"
        for at, name in enumerate(_alike(short), 1)
    }


def _alike(short: Mapping[str, str]) -> list[str]:
    counts = Counter(short.values())
    return [name for name, cut in short.items() if counts[cut] > 1]


def _pieces(name: str, width: int) -> list[str]:
    """A name's words, at the odd places, and what lies around them.

    Each ideograph is a word. So is each part of a word too long to be shown whole.
    """
    unit = rf"\d+(?:[.,]\d+)*|[^\W\d_{_IDEOGRAPHS}]"
    return re.split(f"([{_IDEOGRAPHS}]|(?:{unit}){{1,{max(1, width - 4)}}})", name)


def _cut(name: str, width: int, telling: Mapping[str, int]) -> str:
    """As many words as fit: the `telling` ones, the rarest first, then inwards from both ends."""
    if cell_len(name) <= width:
        return name
    pieces = _pieces(name, width)
    words = range(1, len(pieces), 2)
    ends = {-1, len(pieces)}

    def text(kept: set[int]) -> str:
        # What lies between two words stays only if both do.
        stays = [i in kept or {i - 1, i + 1} <= kept for i in range(len(pieces))]
        marked = "".join(piece if stay else _CUT for piece, stay in zip(pieces, stays, strict=True))
        return re.sub(f"{_CUT}+", _CUT, marked)

    kept = ends
    rarest = sorted((i for i in words if pieces[i] in telling), key=lambda i: telling[pieces[i]])
    for i in [*rarest, *sorted(words, key=lambda i: min(i, len(pieces) - i))]:
        wanted = pieces[i] in telling or {i - 2, i + 2} & kept
        if wanted and cell_len(text(kept | {i})) <= width:
            kept = kept | {i}
    return set_cell_size(name, width - 1) + _CUT if kept == ends else text(kept)


def pair_namer(names: Iterable[str], sign: str, width: int = 38) -> Callable[[str, str], str]:
    """Joins two of the names with the sign. Each is cut on its own, and only if need be."""
    short = told_apart(names, (width - len(sign)) // 2)

    def joined(a: str, b: str) -> str:
        a, b = (a, b) if cell_len(a + sign + b) <= width else (short[a], short[b])
        return fenced(a) + sign + b

    return joined


def fenced(text: str) -> str:
    """Text with a mark after it if it holds Arabic or Hebrew, so that what follows stays after it.

    It is for terminals, few of which know isolates.
    """
    return text + _LEFT_TO_RIGHT_MARK if _RIGHT_TO_LEFT.search(text) else text


def spaces_shown(names: Iterable[str]) -> dict[str, str]:
    """The names that differ from another only in the number of spaces, with those as "␣"."""
    squeezed = {name: _SPACES.sub(" ", name) for name in names}
    return {
        name: _SPACES.sub(lambda run: "␣" * len(run[0]), name)
        for name in _alike(squeezed)
        if name != squeezed[name]
    }


def name_marker(result: Result, escaped: Callable[[str], str] = harmless) -> Callable[[str], str]:
    """A function that marks the result's names wherever they stand in a text.

    An Arabic or Hebrew name is isolated, and spaces that tell two names apart are shown. The text
    must have been through `escaped`.
    """
    names = {escaped(n) for n in set(_names(result)) if " " in n or _RIGHT_TO_LEFT.search(n)}
    marked = spaces_shown(names)
    for name in filter(_RIGHT_TO_LEFT.search, names):
        marked[name] = ISOLATE + marked.get(name, name) + END_ISOLATE
    if not marked:
        return lambda text: text
    # A name that is only a word of a right-to-left sentence must flow with it.
    letter, longest_first = _RIGHT_TO_LEFT.pattern, sorted(marked, key=len, reverse=True)
    either = "|".join(map(re.escape, longest_first))
    pattern = re.compile(f"(?<!{letter})(?<!{letter} )(?:{either})(?! ?{letter})")
    return lambda text: marked.get(text) or pattern.sub(lambda name: marked[name[0]], text)


def _names(result: Result) -> Iterator[str]:
    """Systems, metrics, classes, slices, and the texts in tables."""
    slices = [one.slice for one in result.estimates if one.slice]
    classes = [one.class_ for one in result.estimates]
    rows = [table.rows for table in result.tables.values()]
    return _texts([result.systems, result.metrics, result.classes, classes, slices, rows])


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _texts(inner)
