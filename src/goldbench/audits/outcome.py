"""What a check gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from goldbench.core.result import Curve, Estimate, Finding, Listing

FALSE_ALARMS = 0.005
"""The level of each test for shift or leakage. Together they stay well below 5%."""


class NotRun(Exception):
    """The check does not apply to this data. The message says why, in a few words."""


@dataclass(frozen=True)
class Outcome:
    """What one audit check returns: its findings, tables, curves and estimates."""

    findings: Sequence[Finding] = ()
    tables: Mapping[str, Listing] = field(default_factory=dict)
    curves: Sequence[Curve] = ()
    estimates: Sequence[Estimate] = ()
    answer: str | None = None
    """A few words for the headline."""
    limit: str | None = None
    """What the check left out, if it saw only part of the data."""


def short(value: float, digits: int = 2) -> str:
    """A number for a message, rounded to so many significant digits."""
    return f"{float(f'{value:.{digits}g}'):,.12g}"
