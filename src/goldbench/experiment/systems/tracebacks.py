"""An error in a user's code, with only the frames that the user can act on."""

import traceback
from pathlib import Path

from goldbench.experiment.systems.protocol import ItemFault

PACKAGE = str(Path(__file__).parents[2])


def raised_by_user(error: BaseException) -> ItemFault:
    """An exception in the user's code as an `ItemFault`, with the traceback cut to their frames."""
    report = traceback.TracebackException.from_exception(error)
    theirs = [frame for frame in report.stack if not frame.filename.startswith(PACKAGE)]
    # Of the frames inside libraries, only the one that raised tells the user anything.
    own = [frame for frame in theirs[:-1] if "-packages" not in frame.filename] + theirs[-1:]
    where = "".join(traceback.format_list(own[-8:]))
    notes = getattr(error, "__notes__", [])
    cause = f"{type(error).__name__}: {first_line(error)}"
    return ItemFault(
        cause, f"{where}{type(error).__name__}: {error}"[-4000:], " ".join(notes) or None
    )


def first_line(message: object) -> str:
    """The first line of a message or an exception, cut to 400 characters."""
    return str(message).strip().partition("\n")[0][:400]
