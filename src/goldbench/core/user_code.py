"""Loading an object that a user names as `file.py:name` or `package.module.name`."""

import hashlib
import importlib.machinery
import importlib.util
import pkgutil
import sys
from pathlib import Path
from typing import Any

from goldbench.core.errors import InputError, quoted, suggestion

MODULE_PREFIX = "goldbench_user_"
"""Starts the name of the module that a user's file becomes."""


def load(reference: str, folder: Path = Path()) -> Any:
    """The named object. A file is looked for in `folder`, and can import its neighbours."""
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py"):
        try:
            return pkgutil.resolve_name(reference)
        except Exception as error:
            raise InputError(
                f"{quoted(reference)} does not import: {error}. Check the spelling and that its "
                "package is installed, or name a file of your own as file.py:name."
            ) from error
    namespace = _run_file(folder / file)
    if name not in namespace:
        raise InputError(
            f"{file} defines no {quoted(name)}.{suggestion(name, namespace)} "
            "Name something defined at the top level of that file."
        )
    return namespace[name]


def _run_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path} does not exist. Check the path before the colon.")
    source = path.read_bytes()
    # Named by content, so that an edited file is never served from an earlier import.
    name = f"{MODULE_PREFIX}{hashlib.sha256(bytes(path.resolve()) + source).hexdigest()[:16]}"
    if name not in sys.modules:
        if str(path.resolve().parent) not in sys.path:
            sys.path.append(str(path.resolve().parent))
        module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
        module.__file__ = str(path.resolve())
        sys.modules[name] = module
        try:
            exec(compile(source, module.__file__, "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            raise InputError(
                f"{path} fails when it is loaded: {type(error).__name__}: {error}. Fix that file."
            ) from error
    return vars(sys.modules[name])
