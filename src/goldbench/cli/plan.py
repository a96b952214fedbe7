"""The command `plan`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from goldbench.api.plan import plan as planned
from goldbench.cli.common import Files, Output, finish


@Parameter(name="*", group=Group("Plan", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Planning:
    gap: float | None = None
    """Smallest difference that the labels should show."""
    precision: float | None = None
    """How far the interval may reach to each side."""
    labels: int | None = None
    """Or how many items to label."""
    save_items: Path | None = None
    """Write the sheet to fill in."""
    show: list[str] | None = None
    """Column that the person who labels needs. Repeatable."""
    gold: str | None = None
    """Sheet of an earlier round, or a pilot's labels."""
    metrics: Annotated[list[str] | None, Parameter(name=("--metric", "-m"))] = None
    """Metric that will decide."""
    level: float | None = None
    """Confidence level (0.95)."""
    seed: int | None = None
    """Seed of the draw (0)."""


@Parameter(name="*", group=Group("Files and columns", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Reading:
    """As for `score`."""

    task: str | None = None
    id: list[str] | None = None
    prediction: list[str] | None = None
    score: list[str] | None = None
    probabilities: Annotated[list[str] | None, Parameter(name="--probability")] = None
    outcome: list[str] | None = None
    truth: str | None = None
    system_column: str | None = None
    weight: str | None = None
    group: str | None = None
    positive: str | None = None
    classes: list[str] | None = None
    threshold: float | None = None
    missing: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    records: str | None = None


def plan(
    files: Files,
    /,
    *,
    planning: Planning = Planning(),
    reading: Reading = Reading(),
    output: Output = Output(),
) -> int:
    """How many labels does a verdict take, and which items should get them?

    Example: `goldbench plan old.csv new.csv --gap 0.01 --save-items todo.csv --show text`

    Parameters
    ----------
    files
        Predictions with no gold: one file for each system, or one with them all.
    """
    output.check(files, planning.gold, also=planning.save_items)
    given: dict[str, Any] = {**vars(planning), **vars(reading)}
    for role in ("id", "prediction", "score"):
        given[role] = given[role][0] if len(given[role] or ()) == 1 else given[role]
    finish(planned(files if len(files) > 1 else files[0], **given), output)
    return 0
