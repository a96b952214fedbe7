"""Writes a model so that `joblib.load` opens it where goldbench is not installed."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cloudpickle

from goldbench.core.errors import InputError
from goldbench.core.files import replacing
from goldbench.core.user_code import MODULE_PREFIX

_CARRIED = (
    "goldbench.experiment.leader.model",
    "goldbench.experiment.leader.features",
    "goldbench.core.arrays",
    "goldbench.core.labels",
    MODULE_PREFIX,
)
"""The modules from which a model takes the code that it uses into its file."""


def check_target(path: str | os.PathLike[str]) -> None:
    """Refuses, before any training, a path at which a model could not be saved after it."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file for the model, such as model.joblib.")
    if not target.parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no such folder. Create it first.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"{path} cannot be written: its folder is read-only. Choose another.")


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Writes the model, whole or not at all."""
    with ExitStack() as stack:
        for name in {*sys.modules} - cloudpickle.list_registry_pickle_by_value():
            if name.startswith(_CARRIED):
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        with replacing(path) as scratch, scratch.open("wb") as file:
            try:
                cloudpickle.dump(model, file)
            except OSError:
                raise
            except Exception as error:
                raise InputError(
                    f"The model cannot be saved at {path}: {error}. Make its estimator picklable."
                ) from error
