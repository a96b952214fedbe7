"""Flags to api calls, and errors to exit codes."""

import atexit
import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from goldbench.cli.progress_bar import progress_bars
from goldbench.core.errors import InputError, in_the_command
from goldbench.core.garbage import uncollected
from goldbench.core.version import __version__
from goldbench.report.text import harmless

BAD_INPUT = 2
CRASHED = 4
INTERRUPTED = 130
_TRACEBACK = "GOLDBENCH_TRACEBACK"

# Each command is imported only when it is run.
_COMMANDS = {
    "init": ("init", "Write a first benchmark file for a table."),
    "run": ("run", "Train and test systems on data: which is best, and is the gap real?"),
    "score": ("score", "How good are these predictions?"),
    "compare": ("score", "Is one set of predictions better than another?"),
    "plan": ("plan", "How many labels does a verdict take, and of which items?"),
    "rank": ("rank", "Given scores made elsewhere, or preferences, which system leads?"),
    "split": ("split", "Write folds to use in any other tool."),
    "audit": ("audit", "Is this data correct, large enough, representative, free of leaks?"),
    "raters": ("raters", "Do the annotators agree, and what is their consensus?"),
    "history": ("history", "How has a system done over time?"),
    "gate": ("gate", "Is the system worse than before? Exits 1 if so."),
    "monitor": ("monitor", "Has the system in use got worse? Exits 1 if so."),
    "report": ("report", "Show a saved result again, in another form."),
    "metrics": ("metrics", "What can be measured, and what does it mean?"),
}


def build_app(chosen: Sequence[str] = ()) -> App:
    """Builds the command-line parser with all of its commands.

    A `chosen` command shows its own help. The others are listed without being imported.
    """
    app = App(
        name="goldbench",
        help="How good is a machine-learning system, and is it really better than another?",
        version=__version__,
        default_parameter=Parameter(negative=(), show_default=False, json_list=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for place, (name, (module, question)) in enumerate(_COMMANDS.items()):
        summary = None if name in chosen else question
        app.command(f"goldbench.cli.{module}:{name}", name=name, help=summary, sort_key=place)
    app.register_install_completion_command()
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the `goldbench` command line, and returns its exit status."""
    whole_process = arguments is None
    if arguments is None:
        arguments = sys.argv[1:]
        atexit.register(gc.freeze)
    reader = in_the_command.set(True)
    try:
        if whole_process:
            _import_uncollected(arguments[:1])
        return _run(arguments)
    except InputError as error:
        return _stop(BAD_INPUT, error.with_flags())
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return _stop(0)
    except BaseException as error:
        # Rich, which prints the help, answers a closed pipe with an exit of its own.
        if isinstance(error.__context__, BrokenPipeError):
            return _stop(0)
        # Not Python's own status 1, which says that a gate failed. A user's `sys.exit` lands here.
        if os.environ.get(_TRACEBACK):
            traceback.print_exc()
        cause = " ".join(f"{type(error).__name__}: {error}".removesuffix(": ").split())[:300]
        return _stop(CRASHED, f"goldbench could not finish: {cause}. {_TRACEBACK}=1 shows where.")
    finally:
        in_the_command.reset(reader)


def _import_uncollected(chosen: Sequence[str]) -> None:
    """Imports the chosen command with garbage collection paused.

    Looking for garbage among the imported modules would take a sixth of a small job's time.
    """
    with uncollected():
        for name in _COMMANDS.keys() & chosen:
            import_module(f"goldbench.cli.{_COMMANDS[name][0]}")
        gc.freeze()
    gc.set_threshold(50_000)


def _run(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app = build_app(arguments[:1])
    if _COMMANDS.keys() & arguments[:1] and {"--help", "-h"} & {*arguments}:
        from goldbench.cli.task_help import TaskHelp

        app.help_formatter = TaskHelp(arguments)
    try:
        with progress_bars():
            status = app(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        command = " ".join(["goldbench", *(error.command_chain or ())])
        return _stop(BAD_INPUT, f"{error}\nSee `{command} --help`.")
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    return _stop(status if isinstance(status, int) else 0)


def _stop(status: int, message: str | None = None) -> int:
    if message:
        with suppress(OSError):
            print(f"error: {harmless(message, keep_lines=True)}", file=sys.stderr)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Python would try again on its way out, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status
