"""One mask: read from an array or a file, checked, and counted against another."""

import json
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.io.columns.convert import as_array
from goldbench.io.formats.text import is_path
from goldbench.tasks.tokens.arrays import ARGMAX, is_npy, read_npy

MOST_PIXELS = 2**28
"""Of a PNG file, whose size says nothing of the memory that it needs."""
_LARGEST_LABEL = 2**31 - 1
_DENSE_CELLS = 1 << 18
_BLOCK = 1 << 16
_SAMPLE_STEP = 509
_LONG_RUN = 16
_SMALL = 1 << 13
# Pillow stretches grey of 2 and 4 bits to the range of a byte.
_STRETCH = {"L;2": 85, "L;4": 17}


@dataclass(frozen=True, eq=False)
class Mask:
    """A pixel's class is `low` plus its code, whatever type the array had."""

    codes: NDArray[Any]
    low: int
    span: int

    @classmethod
    def read(cls, source: Any, name: str) -> "Mask":
        array = np.atleast_1d(np.squeeze(_array(source, name)))
        if array.dtype.kind not in "biuf" or not array.size:
            raise InputError(
                f"{name} is no array of class numbers. Give a whole number for each pixel, or "
                f"pass {keyword('task', 'tagging')} for lists of named labels."
            )
        if array.dtype.kind == "f" and (odd := np.floor(array) != array).any():
            raise InputError(f"{name} holds {array[odd][0]:g}, which is no class. {ARGMAX}")
        if array.dtype.kind == "i" and 0 <= np.bitwise_or.reduce(array, axis=None) < 256:
            # One pass over wide integers, where the least and the greatest would take two.
            array = array.astype(np.uint8)
        low, high = array.min().item(), array.max().item()
        if abs(largest := max(low, high, key=abs)) > _LARGEST_LABEL:
            raise InputError(f"{name} holds {largest}. Number the classes below 2^31.")
        low, span = int(low), int(high) - int(low) + 1
        narrow = np.min_scalar_type(span - 1).newbyteorder("<")
        whole = array.astype(np.int64) if array.dtype.kind == "f" else array
        codes = whole.astype(narrow, order="C", copy=False)
        # Both wrap around alike, so the difference is right.
        return cls(codes - np.array(low).astype(narrow) if low else codes, low, span)

    def checksum(self) -> int:
        return zlib.crc32(self.codes.data, zlib.crc32(f"{self.codes.shape} {self.low}".encode()))

    def classes(self) -> tuple[Ints, Ints]:
        """Each class that occurs, and its number of pixels."""
        codes, counts = _counted(self.codes.ravel(), self.span)
        return codes + self.low, counts

    def against(self, gold: "Mask") -> tuple[Ints, Ints, Ints]:
        """The truth, the prediction and the count of each cell that occurs."""
        size = gold.span * self.span
        pairs = gold.codes.astype(np.min_scalar_type(size)).ravel()
        pairs *= self.span
        pairs += self.codes.ravel()
        cells, counts = _counted(pairs, size)
        truth, said = (part.astype(np.int64) for part in np.divmod(cells.astype("u8"), self.span))
        return truth + gold.low, said + self.low, counts


def _counted(codes: NDArray[Any], size: int) -> tuple[Ints, Ints]:
    if size > _DENSE_CELLS:
        found, counts = np.unique(codes, return_counts=True)
        return found.astype(np.int64), counts
    total = np.zeros(size, dtype=np.int64)
    changes = np.count_nonzero(codes[1::_SAMPLE_STEP] != codes[:-1:_SAMPLE_STEP]) * _SAMPLE_STEP
    if changes * _LONG_RUN + _SMALL < len(codes):
        # Real masks are mostly long runs, each of which is counted at once.
        ends = np.append(np.flatnonzero(codes[1:] != codes[:-1]), len(codes) - 1)
        np.add.at(total, codes[ends], np.diff(ends, prepend=-1))
    else:
        # In blocks that stay in cache, since bincount first widens every code to eight bytes.
        for start in range(0, len(codes), step := max(_BLOCK, size)):
            total += np.bincount(codes[start : start + step], minlength=size)
    found = np.flatnonzero(total)
    return found, total[found]


def _array(source: Any, name: str) -> NDArray[Any]:
    if is_npy(source):
        return read_npy(source)
    if is_path(source):
        return _read_png(Path(source).expanduser())
    if isinstance(source, np.ma.MaskedArray) and np.ma.is_masked(source):
        raise InputError(
            f"{name} has masked pixels. Fill them with a label, and name it in {keyword('ignore')}."
        )
    if not isinstance(source, list | tuple):
        return as_array(source, name)
    with suppress(ValueError, TypeError, RecursionError):
        # A table keeps the inner lists of a cell as text.
        return np.array([json.loads(row) if isinstance(row, str) else row for row in source])
    raise InputError(f"{name} is {quoted(source)}. Give rows of numbers, all of one length.")


def _read_png(path: Path) -> NDArray[Any]:
    from PIL.PngImagePlugin import PngImageFile

    try:
        with PngImageFile(path) as image:
            if image.width * image.height > MOST_PIXELS:
                raise InputError(
                    f"{path} has {image.width:,} x {image.height:,} pixels, and the limit is "
                    f"{MOST_PIXELS:,}. Save it with numpy.save, or cut it into tiles."
                )
            if len(image.getbands()) > 1:
                raise InputError(
                    f"{path} has the channels {image.mode}, and colours are no classes. Save each "
                    "pixel's class number, as a grey or a palette image."
                )
            stretch = _STRETCH.get(str(image.tile[0][3])) if image.tile else None
            pixels = np.asarray(image)
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read as a PNG image: {getattr(error, 'strerror', None) or error}. "
            "Give each mask as a whole .png or .npy file."
        ) from error
    return pixels // stretch if stretch else pixels
