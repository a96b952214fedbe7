"""A process of its own for systems, so that one that crashes or hangs takes nothing with it."""

import contextlib
import faulthandler
import gc
import importlib
import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from typing import IO, Any

from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.execution import watchdog
from goldbench.experiment.execution.jobs import Answer, Failure, Job, attempt
from goldbench.experiment.execution.limits import past_the_limit, too_large, watching
from goldbench.experiment.systems.command import ending
from goldbench.experiment.systems.tracebacks import PACKAGE

_BOOT = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[3:]; "
    f"import {__name__} as w; w.serve(*sys.argv[1:3])"
)
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
_OUTPUT_BYTES = 4000
# What Python's report of a crash says about goldbench and not about the system.
_OWN_LINES = re.compile(rf'(?m)^(Extension modules: |  File "(<string>|{re.escape(PACKAGE)})).*\n?')


class Worker:
    """Runs one job at a time. After a crash or a timeout it is no longer `alive`."""

    def __init__(self, threads: int | None, modules: Sequence[str] = ()) -> None:
        """It imports `modules` while it waits."""
        self.unsent = b""
        """The pickled data sets, which are sent once, with the first job."""
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        scratch = tempfile.mkdtemp(prefix="goldbench-")
        limits = dict.fromkeys(_THREAD_LIMITS, str(threads)) if threads else {}
        self._process = _start(
            ["-u", "-c", _BOOT, scratch, " ".join(modules), *map(str, sys.path)],
            stdout=subprocess.PIPE,
            stderr=self._output,
            env=limits | dict(os.environ),
        )
        self._watchdog = _start(
            ["-P", watchdog.__file__, str(self._process.pid), scratch],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._ending = threading.Lock()
        self.alive = True

    def run(self, job: bytes, timeout: float | None) -> Answer | Failure:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        timer = threading.Timer(min(timeout or 0, threading.TIMEOUT_MAX), self.end)
        self._output.truncate(0)
        outcome: Answer | Failure
        try:
            data, self.unsent = self.unsent, b""
            requests.write(data)
            _send(requests, job)
            # Starting Python and importing the system are not held against its timeout.
            pickle.load(replies)
            if timeout:
                timer.start()
            with watching(self._output.fileno(), self.end):
                outcome = pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            timed_out = not self.alive
            self.end()
            outcome = Failure(
                f"it did not finish within its timeout of {timeout or 0:g} s"
                if timed_out
                else f"its process {ending(self._process.returncode)}"
            )
            if too_large(self._output.fileno()):
                outcome = Failure(past_the_limit("it printed"), remedy="Have it print less.")
        finally:
            timer.cancel()
        return outcome.with_output(self._last_output()) if isinstance(outcome, Failure) else outcome

    def end(self) -> None:
        """Stops the process and its children. Any thread may call this, at any time."""
        with self._ending:
            if self.alive:
                self.alive = False
                self._watchdog.communicate()
                self._process.kill()
                self._process.wait()

    def close(self) -> None:
        """Ends the worker, and gives up its files. Only for when no job is running."""
        self.end()
        for file in (self._process.stdin, self._process.stdout, self._output):
            with contextlib.suppress(OSError):
                assert file is not None
                file.close()

    def _last_output(self) -> str:
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - 10 * _OUTPUT_BYTES))
        return _OWN_LINES.sub("", self._output.read().decode(errors="replace"))[-_OUTPUT_BYTES:]


def _start(arguments: Sequence[str], **streams: Any) -> "subprocess.Popen[bytes]":
    # Apart from the terminal's group, so that Ctrl-C reaches only the run, which then ends these.
    return subprocess.Popen(
        [sys.executable, *arguments],
        stdin=subprocess.PIPE,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **streams,
    )


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve(scratch: str, modules: str) -> None:
    """The worker's own loop."""
    # The pipes move aside, so that what a system prints or reads cannot disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        # A fork that kept the pipe open would hide this process's crash.
        reply_end = replies.fileno()
        os.register_at_fork(after_in_child=lambda: _shut(reply_end, nowhere))
    faulthandler.enable(all_threads=False)
    tempfile.tempdir = scratch
    for module in modules.split():
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    # `_BOOT` paused the search for garbage, which among the modules finds none.
    gc.freeze()
    gc.enable()
    with contextlib.suppress(EOFError):
        datasets: Sequence[Dataset] = pickle.load(requests)
        while True:
            job: Job = pickle.loads(pickle.load(requests))
            with contextlib.suppress(Exception):  # The attempt meets it again, and reports it.
                job.system.prepare()
            _send(replies, "started")
            _send(replies, attempt(job, datasets[job.dataset]))


def _shut(descriptor: int, nowhere: int) -> None:
    os.dup2(nowhere, descriptor, inheritable=False)
