"""The task `structured`: what it declares to the registry."""

from goldbench.core.inputs import Inputs
from goldbench.tasks.base import Streaming, Task, when_used
from goldbench.tasks.options import NA
from goldbench.tasks.structured.metrics import CATALOGUE


def recognises(inputs: Inputs) -> bool:
    """Whether the gold is JSON objects, or lists of them."""
    truth = inputs.gold.columns.get("truth")
    if truth is None or truth.kind not in ("text", "list"):
        return False
    from goldbench.io.columns.records import are_records

    return are_records(truth)


STRUCTURED = Task(
    name="structured",
    topic="Language models and text",
    catalogue=CATALOGUE,
    prepare=when_used(f"{__package__}.problem", "prepare"),
    recognises=recognises,
    options=(NA,),
    cells="texts",
    streaming=Streaming(),
)
