"""The task `graded`: how its inputs are prepared, and what it declares to the registry."""

from goldbench.tasks.base import Format, Streaming, Task
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.graded.prepare import prepare
from goldbench.tasks.graded.reading import read, recall, recognises
from goldbench.tasks.graded.roles import GRADES, HUMAN, held
from goldbench.tasks.options import NA, POSITIVE
from goldbench.tasks.pass_at_k import PASS_METRICS
from goldbench.tasks.placeholders import refuse_placeholders

CATALOGUE = Catalogue()
for _metric in PASS_METRICS:
    CATALOGUE.add(_metric)

GRADED = Task(
    name="graded",
    streaming=Streaming(),
    topic="Language models and text",
    catalogue=CATALOGUE,
    prepare=prepare,
    recognises=lambda inputs: any(any(held(one.columns, *GRADES)) for one in inputs.systems),
    options=(POSITIVE, NA),
    checks=(refuse_placeholders,),
    roles=(*GRADES, HUMAN),
    format=Format(recognises=recognises, read=read, recall=recall),
    has_gold=False,
    samples="pooled",
    gates_defaults=True,
)
