"""Keeping Ctrl-C heard during a long wait."""

import signal
import sys


def hear_interrupts() -> None:
    """Importing Polars makes waiting calls resume after Ctrl-C, which would then go unheard."""
    if sys.platform != "win32":
        signal.siginterrupt(signal.SIGINT, True)
