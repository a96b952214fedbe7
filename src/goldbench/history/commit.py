"""The git commit that the current folder is on."""

import subprocess


def current_commit() -> tuple[str | None, bool | None]:
    """The commit, and whether tracked files differ from it. Both are None outside a repository."""
    commit = _git("rev-parse", "--verify", "HEAD")
    if commit is None:
        return None, None
    changes = _git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
    return commit, None if changes is None else bool(changes)


def _git(*arguments: str) -> str | None:
    try:
        done = subprocess.run(
            ["git", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip()
