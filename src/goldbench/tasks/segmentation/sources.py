"""Lists the masks of a folder, an array, a dict or a table, without reading any."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import Column, refuse_missing
from goldbench.core.origins import Origin
from goldbench.io.columns.convert import as_array, as_column, library_of
from goldbench.io.formats.text import is_path
from goldbench.io.names import folded
from goldbench.io.nested_reading import Given
from goldbench.io.schema.roles import first_of
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.annotations import names
from goldbench.tasks.annotations.sources import names_in
from goldbench.tasks.annotations.tables import fields_of, item_ids, lazy_table, table_of
from goldbench.tasks.segmentation.names import MASK_NAMES
from goldbench.tasks.tokens.arrays import is_npy, read_npy

_ENDINGS = (".png", ".npy")


@dataclass(frozen=True, eq=False)
class Masks:
    """The segmentation masks of the gold or of one system, listed but not yet read."""

    table: Table
    """A row for each mask, with any columns that say more of it."""
    each: Any
    """By position: an array, nested lists or a path."""
    ids: Column | None = None
    ordered: bool = True
    """Whether the user chose their order, so that they can be paired by position."""


def opened(given: Given, sources: Sources) -> Any:
    """A plain table of masks or of their paths. Folders, arrays and records stay as they are."""
    source = given.source
    if is_path(source):
        path = Path(source).expanduser()
        is_table = not path.is_dir() and path.suffix.lower() not in _ENDINGS
    elif isinstance(source, Mapping):
        usual = (*names.TRUTH, *names.PREDICTION, *MASK_NAMES, *map(folded, sources.named))
        is_table = not names_in(source).isdisjoint(usual)
    else:
        is_table = not isinstance(source, list | tuple) and bool(names_in(source))
    return table_of(given, sources) if is_table else source


def masks_of(given: Given, role: str, sources: Sources, *, shared: bool) -> Masks:
    """Lists the masks in a source. A `shared` table holds both the gold and a system."""
    source, label = given.source, str(given.source) if is_path(given.source) else given.name
    if is_path(source) and Path(source).expanduser().is_dir():
        return _named(_files(Path(source).expanduser()), label, ordered=False)
    if is_npy(source):
        source = read_npy(source)
    elif is_path(source) and Path(source).suffix.lower() == ".png":
        source = [source]
    elif not isinstance(source, Mapping) and names_in(source):
        return _in_table(given, role, sources, shared=shared)
    elif isinstance(source, Mapping):
        return _named(source, label, ordered=True)
    elif library_of(source) in ("pandas", "polars"):
        source = source.to_list()
    elif hasattr(source, "__array__") and not hasattr(source, "dtype"):
        source = as_array(source, label)
    if getattr(source, "ndim", None) == 0 or not hasattr(source, "__iter__"):
        raise InputError(f"{label} is {quoted(source)}. Give a mask for each image.")
    each = source if hasattr(source, "shape") else list(source)
    table = lazy_table(label, len(each), {})
    return Masks(table, each, None if isinstance(sources.id, str) else item_ids(table, sources, ()))


def _usual(role: str, *, shared: bool) -> tuple[str, ...]:
    own = names.TRUTH if role == "truth" else names.PREDICTION
    return own if shared and role != "truth" else (*own, *MASK_NAMES)


def _named(masks: Mapping[Any, Any], label: str, *, ordered: bool) -> Masks:
    ids = as_column([str(name) for name in masks], "id")
    return Masks(lazy_table(label, len(masks), {}), list(masks.values()), ids, ordered)


def _files(folder: Path) -> dict[str, Path]:
    """The mask files in a folder, by their path within it, less its ending."""
    files: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        within = path.relative_to(folder)
        if path.suffix.lower() in _ENDINGS and not any(p.startswith(".") for p in within.parts):
            twin = files.setdefault(within.with_suffix("").as_posix(), path)
            if twin != path:
                raise InputError(f"{twin} and {path} are masks of one image. Remove one.")
    if not files:
        raise InputError(
            f"{folder} has no .png or .npy files. Save each mask as one, since JPEG blurs classes."
        )
    return files


def _in_table(given: Given, role: str, sources: Sources, *, shared: bool) -> Masks:
    """Lists the masks in a table, whose cells hold nested lists or paths from its folder."""
    records = given.source if isinstance(given.source, list | tuple) else None
    if records is None:
        table = given.source
    else:
        # The arrays of records are not to be copied into a column, which has only their places.
        fields = fields_of(records, Origin(given.name))
        for name in fields:
            if hasattr(records[0].get(name), "shape") and np.ndim(records[0][name]):
                fields[name] = partial(as_column, np.arange(len(records)), name)
        table = lazy_table(given.name, len(records), fields)
    column = first_of(table, _usual(role, shared=shared), given.answer)
    if column is None:
        raise InputError(
            f"{table.label} has no column of masks for the {role}. {table.contents()}\n"
            f"Name it with {keyword(role)}."
        )
    refuse_missing(column, "mask")
    home = Path() if table.form == "memory" else Path(column.origin.label or "").parent
    cells = [one.get(column.name) for one in records] if records else column.series().to_list()
    each = [
        cell if not isinstance(cell, str) else [cell] if cell.startswith("[") else home / cell
        for cell in cells
    ]
    return Masks(table, each, item_ids(table, sources, ("id", *names.IMAGE)))
