"""Reads the gold and the predictions of any task."""

from goldbench.core.inputs import Inputs
from goldbench.readers.aligned import read_aligned
from goldbench.readers.sources import Sources
from goldbench.readers.structured import boxes, retrieval, spans


def read_inputs(sources: Sources) -> Inputs:
    # Boxes go first: the opening of a COCO file can pass for nested judgments.
    for reader in (boxes, spans, retrieval):
        if reader.recognises(sources):
            inputs: Inputs = reader.read(sources)
            return inputs
    return read_aligned(sources)
