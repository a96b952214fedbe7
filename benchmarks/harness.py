"""Times goldbench beside a peer, in the same run."""

import compileall
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files

_LEAST_SECONDS = 10
"""A short race gets more rounds, since a shared machine's speed changes by the second."""


@dataclass(frozen=True)
class Race:
    work: str
    peer: str
    ours: float
    theirs: float
    target: float
    """The least `theirs / ours` that we aim for."""

    def __str__(self) -> str:
        speedup = self.theirs / self.ours
        outcome = "met" if speedup >= self.target else "MISSED"
        return (
            f"| {self.work} | {self.peer} | {self.ours:.3g} s | {self.theirs:.3g} s "
            f"| {speedup:.3g}x | {self.target:.3g}x, {outcome} |"
        )


def race(
    work: str,
    ours: Callable[[], float],
    peer: str,
    theirs: Callable[[], float],
    *,
    target: float,
    rounds: int = 3,
    same_value: bool = True,
) -> Race:
    """Prints the best time of each side, run in turns. Both return the value they computed."""
    times: tuple[list[float], list[float]] = ([], [])
    while len(times[0]) < rounds or sum(map(sum, times)) < _LEAST_SECONDS:
        values = []
        for side, job in zip(times, (ours, theirs), strict=True):
            start = time.perf_counter()
            values.append(job())
            side.append(time.perf_counter() - start)
        if same_value and not abs(values[0] - values[1]) <= 1e-9 * max(1, abs(values[1])):
            raise SystemExit(f"{work}: goldbench gave {values[0]} and {peer} gave {values[1]}")
    outcome = Race(work, peer, min(times[0]), min(times[1]), target)
    print(outcome, flush=True)
    return outcome


def as_installed() -> None:
    """An installed package has its bytecode, as the peers do. An editable one may not."""
    compileall.compile_dir(str(files("goldbench")), quiet=1)


def output(*arguments: object) -> str:
    """That of a whole Python process."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout
