"""The command `init`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from goldbench.api import init as api
from goldbench.report.text import harmless


def init(
    data: str,
    /,
    *,
    truth: str | None = None,
    task: str | None = None,
    positive: str | None = None,
    records: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    output: Annotated[Path, Parameter(name=("--output", "-o"))] = Path("benchmark.toml"),
) -> int:
    """Write a benchmark file that compares three learners on a table.

    Example: `goldbench init credit.csv --truth Status --positive bad`

    Parameters
    ----------
    data
        A table of features and the right answers.
    truth
        Column of right answers.
    task
        classification or regression. Inferred if left out.
    positive
        The class that scores and recall are about.
    records
        Path to the records inside a JSON file.
    sheet
        Sheet of a workbook.
    encoding
        Text encoding, if the detected one is wrong.
    output
        The file to write (benchmark.toml).
    """
    api.init(
        data,
        output,
        truth=truth,
        task=task,
        positive=positive,
        sheet=sheet,
        encoding=encoding,
        records=records,
    )
    print(harmless(f"Wrote {output}. Next: goldbench run {output} -o report.html"))
    return 0
