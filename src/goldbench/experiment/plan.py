"""A benchmark as the user set it, whether in a file or from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from goldbench.core.options import Options
from goldbench.experiment.data.source import DataSource
from goldbench.experiment.execution.dispatch import Execution
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.experiment.systems.protocol import System

if TYPE_CHECKING:
    from goldbench.experiment.chat.judge import Judge


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that a benchmark run is given: data sets, systems, protocol, judges and workers."""

    data: Sequence[tuple[DataSource, Options]]
    """Each data set with its own options, since the positive class differs among them."""
    systems: Sequence[System]
    protocol: Protocol
    judges: "Sequence[Judge]" = ()
    """The first decides."""
    human: Sequence[str] = ()
    """For each judge in turn, the field of the systems' answers that holds people's grades."""
    references: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    execution: Execution = field(default_factory=Execution)
    keep_beside: Path | None = None
    """The folder of the benchmark file. Without one, no folds are kept."""
    fresh: bool = False
    resume: bool = False
    until_settled: bool = False
    budget: float | None = None
    """In the units of the prices."""
    audit: bool = False
    needs_ids: bool = False
    """Whether the result is to be joined to raters' items."""
