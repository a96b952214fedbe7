"""Reads the gold and the predictions of any task."""

from goldbench.core.inputs import Inputs
from goldbench.readers.aligned import read_aligned
from goldbench.readers.sources import Sources
from goldbench.readers.structured import retrieval


def read_inputs(sources: Sources) -> Inputs:
    for reader in (retrieval,):
        if reader.recognises(sources):
            return reader.read(sources)
    return read_aligned(sources)
