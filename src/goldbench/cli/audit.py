"""The command `audit`."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Group, Parameter

from goldbench.api import audit as api
from goldbench.cli.common import File, Output, finish, negated

FOUND_AN_ERROR = 1


@Parameter(name="*", group=Group("Data", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Where:
    truth: str | None = None
    """Column of labels."""
    test_data: str | None = None
    """Test file, or a production sample without labels."""
    id: str | None = None
    """Column that names each row."""
    group: str | None = None
    """Column of groups whose rows are not independent."""
    no_group: bool = False
    """Take no column for groups unasked."""
    drop: list[str] | None = None
    """Column that is no input. Repeatable."""
    task: str | None = None
    """Kind of task. Inferred if left out."""
    probabilities: Annotated[list[str] | None, Parameter(name="--probability")] = None
    """Out-of-fold probabilities, named after their class. Repeatable."""
    score: str | None = None
    """Out-of-fold probability of the positive class."""
    positive: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """The class that --score is for."""
    prediction: str | None = None
    """Your system's answers in both files, for its training-test gap."""
    na: list[str] | None = None
    """A value that means missing, such as -100. Repeatable."""
    records: str | None = None
    """Path to the records inside a JSON file."""
    sheet: str | None = None
    """Sheet of a workbook."""
    encoding: str | None = None
    """Text encoding, if the detected one is wrong."""


@Parameter(name="*", group=Group("Rows needed", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Wanted:
    width: float | None = None
    """Whole width of the interval that you want (0.05)."""
    gap: float | None = None
    """Gap between two systems that you want to find (0.02)."""
    power: float | None = None
    """Chance of finding that gap (0.8)."""
    disagreement: float | None = None
    """Share of rows that only one of the two gets right."""
    level: float | None = None
    """Confidence level (0.95)."""
    seed: int | None = None
    """Seed for all randomness (0)."""


_NOWHERE, _USUAL = Where(), Wanted()


def audit(
    file: File, /, *, where: Where = _NOWHERE, wanted: Wanted = _USUAL, output: Output = Output()
) -> int:
    """Is this data correct, large enough, representative and free of leaks?

    Example: `goldbench audit train.csv --truth label --test-data test.csv`

    The exit status is 1 if a finding is an error.

    Parameters
    ----------
    file
        The labelled data. With --test-data, the training data.
    """
    output.check(file, where.test_data)
    given = {name: one for name, one in (vars(where) | vars(wanted)).items() if one is not None}
    report = api.audit(file, **negated(given))
    finish(report, output)
    return FOUND_AN_ERROR if any(one.severity == "error" for one in report.findings) else 0
