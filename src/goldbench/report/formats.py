"""The forms in which a result can be saved, by file ending."""

import json
import os
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, listed
from goldbench.core.files import replacing
from goldbench.core.result import Result
from goldbench.core.result_json import to_dict
from goldbench.report.spreadsheet import as_csv

if TYPE_CHECKING:
    from goldbench.scoring.setup import Setup


def as_json(result: Result) -> str:
    """A result as one line of strict JSON, which has no NaN."""
    return json.dumps(to_dict(result), allow_nan=False) + "\n"


def _on_demand(module: str, name: str) -> Callable[..., str]:
    """A writer that is imported when it is used, so that no other form waits for it."""
    return lambda *given: str(getattr(import_module(f"goldbench.report.{module}"), name)(*given))


_WRITERS: dict[str, Callable[..., str]] = {
    ".html": _on_demand("page.html", "as_html"),
    ".json": as_json,
    ".csv": as_csv,
    ".md": _on_demand("markdown", "as_markdown"),
    ".tex": _on_demand("latex", "as_latex"),
    ".xml": _on_demand("junit", "as_junit"),
}


def check_target(path: str | os.PathLike[str]) -> None:
    """Checks an output path's ending and folder, so that a bad one fails before any work."""
    target = Path(path)
    if target.suffix.lower() not in _WRITERS:
        raise InputError(
            f"{target} has no ending that goldbench writes. "
            f"Choose one of {listed(list(_WRITERS), most=len(_WRITERS))}."
        )
    if not target.parent.is_dir():
        raise InputError(f"{target} cannot be written: there is no such folder. Create it first.")


def save(
    result: Result,
    path: str | os.PathLike[str],
    items: Callable[[], Sequence[tuple["Setup", Ints]]] = tuple,
) -> None:
    """Writes a result atomically, in the format that the file's ending names.

    Only the page shows items, so only it calls `items` for the evaluations behind the result.
    """
    check_target(path)
    ending = Path(path).suffix.lower()
    text = _WRITERS[ending](result, items()) if ending == ".html" else _WRITERS[ending](result)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace", newline="")
