"""The command `raters`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from goldbench.api import raters as api
from goldbench.cli.common import File, Output, finish
from goldbench.core.errors import InputError
from goldbench.studies.raters.review import Method
from goldbench.studies.raters.scales import ScaleName


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Flags:
    item: str | None = None
    """Column that names the items."""
    rater: list[str] | None = None
    """Column that names the raters; or, repeated, each rater's own column."""
    rating: str | None = None
    """Column of ratings."""
    scale: ScaleName | None = None
    """Level of measurement (nominal; interval for fractions)."""
    classes: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    """The ratings from lowest to highest. Repeat for each."""
    metrics: Annotated[list[str] | None, Parameter(name=("--metric", "-m"))] = None
    """A coefficient, such as fleiss_kappa. Repeatable."""
    method: Method | None = None
    """How the consensus is found (majority; mean for measurements)."""
    consensus: Path | None = None
    """Write the consensus to this .csv, a gold file for `score`."""
    level: float = 0.95
    """Confidence level (0.95)."""
    seed: int = 0
    """Seed for all randomness (0)."""
    no_intervals: bool = False
    """Bare values only."""
    na: list[str] | None = None
    """A value that means missing, such as -100. Repeatable."""
    records: str | None = None
    """Path to the records inside a JSON file."""
    sheet: str | None = None
    """Sheet of a workbook."""
    encoding: str | None = None
    """Text encoding, if the detected one is wrong."""


_NONE_GIVEN = Flags()


def raters(file: File, /, *, flags: Flags = _NONE_GIVEN, output: Output = Output()) -> int:
    """Do the annotators agree, and what is their consensus?

    Example: `goldbench raters ratings.csv --method dawid-skene --consensus gold.csv`

    Parameters
    ----------
    file
        The columns item, rater and rating; or a row per item and a column per rater.
    """
    output.check(file)
    if flags.consensus and flags.consensus.resolve() in map(Path.resolve, output.output):
        raise InputError(f"--consensus and -o both name {flags.consensus}. Give each its own file.")
    given = dict(vars(flags))
    given["intervals"] = not given.pop("no_intervals")
    finish(api.raters(file, **given), output)
    return 0
