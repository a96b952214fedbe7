"""The commands `score` and `compare`."""

from goldbench.api import verbs as api
from goldbench.cli.common import (
    Columns,
    File,
    Files,
    Measuring,
    Output,
    Recording,
    Scale,
    UsageLog,
    finish,
    keywords,
    one_system,
)


def score(
    file: File,
    /,
    *,
    columns: Columns = Columns(),
    measuring: Measuring = Measuring(),
    scale: Scale = Scale(),
    output: Output = Output(),
    recording: Recording = Recording(),
) -> int:
    """How good are these predictions?

    Example: `goldbench score predictions.csv --gold gold.csv -m f1 --by region`

    Parameters
    ----------
    file
        The predictions, or - for standard input.
    """
    output.check(file, *columns.files, measuring.files, also=columns.save_items)
    given = keywords(columns, measuring, scale, recording)
    given = one_system(given, "score", "For several, use `goldbench compare`.")
    finish(api.score(data=file, **given), output)
    return 0


def compare(
    files: Files,
    /,
    *,
    columns: Columns = Columns(),
    measuring: Measuring = Measuring(),
    log: UsageLog = UsageLog(),
    scale: Scale = Scale(),
    output: Output = Output(),
    recording: Recording = Recording(),
) -> int:
    """Is one set of predictions better than another?

    Example: `goldbench compare old.csv new.csv --gold gold.csv -m roc_auc`

    Parameters
    ----------
    files
        One file for each system, or one with them all.
    """
    output.check(files, *columns.files, measuring.files, also=columns.save_items)
    given = keywords(columns, measuring, scale, recording, log)
    for role in ("prediction", "score"):
        if len(given.get(role, ())) == 1:
            given[role] = given[role][0]
    finish(api.compare(data=files if len(files) > 1 else files[0], **given), output)
    return 0
