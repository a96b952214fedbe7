"""Python code that a user gave as an object, or named in a benchmark file."""

import inspect
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldbench.core.user_code import load
from goldbench.experiment.systems.protocol import System, existing_files

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


@dataclass(frozen=True, kw_only=True)
class PythonSystem(System):
    """The base of systems that are Python code, given as an object or by a name to import."""

    code: Any
    """An object, or its name, which each worker loads for itself."""
    params: Mapping[str, Any]
    folder: Path

    def loaded(self) -> Any:
        return load(self.code, self.folder) if isinstance(self.code, str) else self.code

    def prepare(self) -> None:
        self.loaded()

    def named_files(self) -> Sequence[Path]:
        code = source_files(self.code, self.folder) if isinstance(self.code, str) else []
        return [*code, *existing_files(self.params.values(), self.folder)]


def source_files(reference: str, folder: Path) -> list[Path]:
    """The file of `file.py:name`, or of `module.name` unless it is in an installed package."""
    file = reference.rpartition(":")[0]
    if file.endswith(".py"):
        return [folder / file]
    modules = (
        sys.modules.get(file or reference.rpartition(".")[0]),
        inspect.getmodule(load(reference)),
    )
    paths = existing_files((getattr(module, "__file__", None) for module in modules), folder)
    return [path for path in paths if not any(part.endswith("-packages") for part in path.parts)]


def required_arguments(function: Any, given: Sequence[str] = ()) -> list[str] | None:
    """The positional arguments that a call needs besides `given`. None if that is not known."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    needed = [p.name for p in parameters if p.kind in _POSITIONAL and p.default is p.empty]
    if not needed and any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return None
    return [name for name in needed if name not in given]


def takes_keyword(function: Any, name: str) -> bool:
    """Whether a callable accepts this keyword argument. True if its signature is unknown."""
    try:
        inspect.signature(function).bind_partial(**{name: None})
    except TypeError:
        return False
    except ValueError:
        pass  # No signature is known, so the call itself will tell.
    return True
