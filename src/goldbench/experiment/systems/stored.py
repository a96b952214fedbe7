"""Predictions that were made elsewhere."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldbench.experiment.systems.answers import Stored
from goldbench.experiment.systems.protocol import System, Trial
from goldbench.experiment.usage import Usage


@dataclass(frozen=True, kw_only=True)
class PredictionsFile(System):
    """A system whose predictions were made beforehand, so that nothing is trained or run."""

    source: Any
    """A path, in which `{dataset}` stands for the data set's name, or the predictions as such."""

    def answer(self, trial: Trial) -> tuple[Stored, Usage]:
        source = self.source
        if isinstance(source, Path):
            source = Path(str(source).replace("{dataset}", trial.dataset))
        return Stored(source), Usage()
