"""Writing a file whole or not at all."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from goldbench.core.errors import InputError

_IGNORED = """# Copies of your gold and predictions. To commit them anyway, empty this file.
/.gitignore
/history.sqlite*
/data/*.parquet
/folds/
/answers/
"""


@contextmanager
def replacing(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[Path]:
    """Yields a scratch path that takes the place of `path` once the block has finished.

    A new file has at most the rights of `mode`.
    """
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        scratch.touch(mode)
        # Before it holds anything, so that a private file's contents are never on show.
        if target.exists():
            scratch.chmod(target.stat().st_mode & 0o777 | 0o600)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. "
            "Choose a file in a folder that exists and has room."
        ) from error
    finally:
        if scratch.exists():
            scratch.unlink()


def make_private(home: Path, inner: str) -> None:
    """Makes a folder in `home` for copies of the user's data. Raises `OSError` if it cannot.

    A new `home` is its owner's alone, and git is told to pass over what goldbench keeps in it.
    """
    home.mkdir(0o700, parents=True, exist_ok=True)
    (home / inner).mkdir(exist_ok=True)
    # A file that is there is the user's, who may mean to commit the store.
    with suppress(FileExistsError), (home / ".gitignore").open("x", encoding="utf-8") as file:
        file.write(_IGNORED)


def restrict(path: Path, readers: int) -> None:
    """Takes from the group and from others each right that the mode `readers` lacks."""
    mode = stat.S_IMODE(path.stat().st_mode)
    if (narrower := mode & (readers | 0o700)) != mode:
        path.chmod(narrower)
