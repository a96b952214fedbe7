"""Reads the gold and the predictions of any task."""

from goldbench.core.inputs import Inputs
from goldbench.readers.aligned import read_aligned
from goldbench.readers.sources import Sources


def read_inputs(sources: Sources) -> Inputs:
    return read_aligned(sources)
