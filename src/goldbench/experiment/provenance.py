"""What a result records so that it can be told from another and made again."""

import hashlib
import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

import polars as pl

from goldbench.core.about import About, Design
from goldbench.core.version import __version__
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.features import digest
from goldbench.experiment.splitting.splits import Splits
from goldbench.scoring.fingerprint import Fingerprint
from goldbench.tasks.registry import task_named


def provenance(data: Dataset, splits: Splits) -> About:
    """What a result records of its origin: the protocol, and fingerprints of data and splits."""
    gold = pl.DataFrame({role: column.series() for role, column in data.gold.columns.items()})
    whole = hashlib.sha256((digest(data.features) + digest(gold)).encode()).hexdigest()
    if data.gold_file is not None:
        # Cached answers were read against this gold.
        task = task_named(data.task)
        answers = str(Fingerprint.of(task.nested(data.gold_file.flat).gold, task))
        whole = hashlib.sha256((whole + answers).encode()).hexdigest()
    protocol: Design = {
        "description": splits.description,
        "data": data.name,
        "splits": len(splits.each),
        "repeats": splits.each[-1].repeat,
    }
    return {"protocol": protocol, "fingerprints": {"data": whole, "splits": splits.digest()}}


@cache
def versions() -> Mapping[str, str]:
    """The versions of goldbench, Python and the numerical libraries, for reproducibility."""
    packages = {name: version(name) for name in ("numpy", "polars", "scikit-learn", "scipy")}
    return {"goldbench": __version__, "python": platform.python_version(), **packages}
