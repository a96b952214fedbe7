"""The report of a benchmark whose only system may fail."""

import goldbench as gb
from goldbench.api.run import EverySystemFailedError


def benchmarked(*arguments, **keywords):
    try:
        return gb.benchmark(*arguments, **keywords)
    except EverySystemFailedError as error:
        return error.report
