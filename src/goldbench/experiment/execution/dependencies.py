"""The files that a system's answers depend on, as far as its text shows.

Starting from the files that the benchmark names, every word and quoted string in a source file
is tried as a path or a module, so `import helper`, `source("util.R")` and `open("weights.bin")`
are all followed. A wrong guess only costs a needless rerun.
"""

import ast
import hashlib
import os
import re
import sys
import sysconfig
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

_SOURCES = frozenset(
    ".py .r .jl .js .mjs .ts .rb .pl .lua .m .php .sh .bash .ps1 .bat .cmd .awk .go .java".split()  # noqa: SIM905
)
_SETTINGS = frozenset((".json", ".toml", ".yaml", ".yml", ".ini", ".cfg"))
_WORD = re.compile(r"[\w./\\:-]{1,250}")
_QUOTED = re.compile(r"""(?=["']([^"'\n\0]{1,250})["'])""")
_LARGEST_SCANNED = 2**19
_LARGEST_HASHED = 2**26
_MOST_FILES = 2000


@dataclass(frozen=True)
class State:
    size: int
    digest: str


@dataclass(frozen=True)
class Dependencies:
    files: Mapping[str, State]
    """As they were before the run."""
    absent: Sequence[str]
    """Mentioned, and not there yet."""

    def logs(self) -> list[str]:
        """Files that have only grown since the run began: they are its output, not its input."""
        return [
            name
            for name in (*self.files, *self.absent)
            if Path(name).suffix.lower() not in _SOURCES and self._has_grown(Path(name))
        ]

    def _has_grown(self, path: Path) -> bool:
        before = self.files.get(str(path))
        if _size(path) <= (before.size if before else 0):
            return False
        return before is None or _state(path, before.size) == before


def find_dependencies(
    mentions: Sequence[str], listed: Sequence[Path], folder: Path
) -> Dependencies | None:
    """None if there are too many to watch."""
    roots = [folder, Path.cwd()]
    words = {word for text in mentions for word in (text, *_WORD.findall(text))}
    queue = [*listed, *_candidates(words, words, ".py", roots)]
    files: dict[str, State] = {}
    absent, seen = [], set[Path]()
    while queue:
        if (path := Path(os.path.normpath(queue.pop()))) in seen:
            continue
        seen.add(path)
        if _is_folder(path):
            if path in listed or not any(root.is_relative_to(path) for root in roots):
                queue += islice(_contents(path), _MOST_FILES + 1)
        elif _size(path):
            files[str(path)] = _state(path, _size(path))
            # An installed launcher, such as pyenv's python, mentions whole installations.
            if path.suffix or path.is_relative_to(folder):
                queue += _mentioned_in(path, roots)
        elif path.suffix and path.suffix.lower() not in _SOURCES:
            absent.append(str(path))
        if len(files) > _MOST_FILES:
            return None
    return Dependencies(files, absent)


def installed_packages() -> list[str]:
    """Names with versions, from the names of their metadata folders."""
    homes = {Path(entry) for entry in sys.path if entry.endswith("-packages")}
    return [sys.version, *sorted(info.name for home in homes for info in home.glob("*.dist-info"))]


def _own_import_folders() -> list[Path]:
    """Where modules can change without a new version: editable installs and PYTHONPATH."""
    installed = [Path(sysconfig.get_path("stdlib")), Path(sysconfig.get_path("scripts"))]
    folders = (Path(entry).absolute() for entry in sys.path if Path(entry).is_dir())
    return [
        folder
        for folder in folders
        if not folder.name.endswith("-packages") and not any(map(folder.is_relative_to, installed))
    ]


def _mentioned_in(path: Path, roots: Sequence[Path]) -> Iterator[Path]:
    suffix = path.suffix.lower()
    if suffix not in {*_SOURCES, *_SETTINGS, ""} or _size(path) > _LARGEST_SCANNED:
        return
    try:
        text = path.read_text("utf-8", errors="replace")
    except OSError:
        return
    if "\0" not in text:
        words, strings, levels = _WORD.findall(text), _QUOTED.findall(text), 1
        if suffix == ".py":
            # A script for another version of Python may not parse; then every word is tried.
            with suppress(SyntaxError, ValueError, RecursionError):
                words, levels = _imports(text)
        near = list(path.absolute().parents)[:levels]
        yield from _candidates({*words, *strings}, strings, suffix, [*near, *roots])


def _imports(code: str) -> tuple[list[str], int]:
    """The modules that may be imported, and how many folders up relative imports reach."""
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(code.removeprefix("\ufeff"))))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    froms = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [f"{node.module or ''}.{alias.name}" for node in froms for alias in node.names]
    return names, max([1, *(node.level for node in froms)])


def _candidates(
    words: Iterable[str], folders: Iterable[str], suffix: str, roots: Sequence[Path]
) -> Iterator[Path]:
    """Only a word among `folders`, or a Python package, may stand for a whole folder."""
    folders, roots = set(folders), list(dict.fromkeys(roots))
    libraries = _own_import_folders() if suffix == ".py" else []
    for word in words:
        paths = [root / word for root in roots]
        yield from (path for path in paths if word in folders or not _is_folder(path))
        if suffix in _SOURCES:
            near = [path for root in roots for path in _modules(word, suffix, root)]
            yield from near or (path for root in libraries for path in _modules(word, suffix, root))


def _modules(word: str, suffix: str, root: Path) -> Iterator[Path]:
    """Each step of a dotted name may be a file, a package, or a bare folder on the way."""
    steps = word.strip(".").partition(":")[0].split(".")
    names = ["/".join(steps[:count]) for count in range(1, len(steps) + 1) if all(steps[:count])]
    yield from filter(_size, (root / f"{name}{suffix}" for name in (word, *names)))
    for name in names:
        if os.path.isfile(root / name / "__init__.py"):  # noqa: PTH113
            yield root / name


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 - Path's own raises for a name that is too long


def _contents(folder: Path) -> Iterator[Path]:
    entered: set[Path] = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        # A link may lead back to a folder above it.
        entered.add(Path(parent).resolve())
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__pycache__"))
            and Path(parent, name).resolve() not in entered
        ]
        yield from (Path(parent, name) for name in names)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size if path.is_file() else 0
    except (OSError, ValueError):
        return 0


def _state(path: Path, size: int) -> State:
    """Of the first `size` bytes. A very large file is known by its time of change."""
    try:
        if size > _LARGEST_HASHED:
            return State(size, str(path.stat().st_mtime_ns))
        with path.open("rb") as file:
            return State(size, hashlib.sha256(file.read(size)).hexdigest())
    except OSError:
        return State(size, "unreadable")
