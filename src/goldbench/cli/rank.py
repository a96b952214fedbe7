"""The command `rank`."""

from goldbench.api import rank as api
from goldbench.cli.common import File, Output, finish


def rank(
    file: File,
    /,
    *,
    lower_is_better: bool = False,
    group: str | None = None,
    no_group: bool = False,
    test: str | None = None,
    margin: float | None = None,
    level: float = 0.95,
    seed: int = 0,
    count: str | None = None,
    records: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    output: Output = Output(),
) -> int:
    """Given scores made elsewhere, or preferences, which system leads?

    Example: `goldbench rank errors.csv --lower-is-better`

    Parameters
    ----------
    file
        A column per system, with the keys dataset, repeat and fold; or columns a, b and winner.
    lower_is_better
        The scores are errors or losses.
    group
        For preferences: column of judges, whose votes are not independent.
    no_group
        Take no column for groups unasked.
    test
        wilcoxon, sign, paired_t or permutation; for folds also corrected_t, 5x2cv or bayesian.
    margin
        Largest difference that still counts as equivalent.
    level
        Confidence level (0.95).
    seed
        Seed for all randomness (0).
    count
        Preferences: column of how many votes each row stands for.
    records
        Path to the records inside a JSON file.
    sheet
        Sheet of a workbook.
    encoding
        Text encoding, if the detected one is wrong.
    """
    output.check(file)
    report = api.rank(
        file,
        lower_is_better=lower_is_better,
        group=group or (False if no_group else None),
        test=test,
        margin=margin,
        level=level,
        seed=seed,
        count=count,
        records=records,
        sheet=sheet,
        encoding=encoding,
    )
    finish(report, output)
    return 0
