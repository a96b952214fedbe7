"""Arrays of labels, from `.npy` files and tensors."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldbench.core.errors import InputError
from goldbench.io.formats.text import is_path

ARGMAX = "For scores or probabilities, take the argmax over the classes, or apply a threshold."


def is_npy(source: Any) -> bool:
    """Whether a source is a path that ends in `.npy`, NumPy's array format."""
    return is_path(source) and Path(source).suffix.lower() == ".npy"


def read_npy(path: Any) -> NDArray[Any]:
    """Reads a `.npy` file as a memory-mapped array, which also rules out pickles."""
    try:
        return np.asarray(np.lib.format.open_memmap(Path(path).expanduser(), mode="r"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{path} cannot be read as an array: {error}\nSave one array of labels with "
            "numpy.save. Arrays of Python objects are pickles, which are never loaded."
        ) from error
