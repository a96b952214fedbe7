"""The command `report`."""

from goldbench.api.report import load
from goldbench.cli.common import Output, finish


def report(result: str, /, *, output: Output = Output()) -> int:
    """Show a saved result again, in another form.

    Example: `goldbench report result.json -o report.html`

    Parameters
    ----------
    result
        A file written by -o result.json or --json.
    """
    output.check()
    finish(load(result), output)
    return 0
