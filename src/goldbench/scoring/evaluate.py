"""Scores systems on one fixed test set, and compares every pair."""

import math

from goldbench.core.inputs import Inputs
from goldbench.core.options import Options
from goldbench.core.result import Result
from goldbench.scoring.state import State


def evaluate(inputs: Inputs, options: Options) -> Result:
    """Scores systems on one fixed test set, and compares every pair."""
    return State(options, most_cells=math.inf).update(inputs).compute()
