"""The task `tagging`: how its inputs are prepared, and what it declares to the registry."""

from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Bools
from goldbench.core.errors import counted, keyword
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Inputs, refuse
from goldbench.core.labels import MISSING, Labels, label_key
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.io.align.missing import MISSING_COUNTED_WRONG, MISSING_DROPPED
from goldbench.io.nested_reading import NestedFormat
from goldbench.tasks.annotations.names import DOCUMENT, MARKUP, SENTENCE, WORD
from goldbench.tasks.annotations.sources import nesting
from goldbench.tasks.base import Streaming, Task, children_of, when_used
from goldbench.tasks.options import NA, POSITIVE
from goldbench.tasks.tokens.arrays import ARGMAX
from goldbench.tasks.tokens.cells import TokenConfusion, label_metrics
from goldbench.tasks.tokens.labels import IGNORE, Labelled, ignored_labels
from goldbench.tasks.tokens.problem import TokenProblem


class Tagging(TokenProblem):
    NOUN = "token"
    CATALOGUE = label_metrics(NOUN)
    DEFAULTS = ("accuracy", "f1_macro", "mcc", "precision", "recall", "f1")


def prepare(inputs: Inputs, options: Options) -> Tagging:
    tokens = children_of(inputs.gold)
    columns = {one.system: children_of(one).columns["prediction"] for one in inputs.systems}
    truth = _labels(tokens.columns["truth"])
    answers = {system: _labels(column) for system, column in columns.items()}
    ignored = set(map(label_key, ignored_labels(options)))
    counts = np.array([*(label_key(name) not in ignored for name in truth.names), True])
    untagged = truth.codes == MISSING
    unanswered = np.zeros_like(untagged)
    remedy = f"Tag those tokens, or pass {keyword('missing', 'drop')} to leave them out"
    if options.missing == "error":
        refuse(tokens.columns["truth"], untagged, "has no tag", f"{remedy}.")
    for system, labels in answers.items():
        unanswered |= (own := (labels.codes == MISSING) & counts[truth.codes] & ~untagged)
        if options.missing == "error":
            wrong = f"or {keyword('missing', 'wrong')} to count them as errors"
            refuse(columns[system], own, "has no tag", f"{remedy}, {wrong}.")
    dropped = untagged | unanswered if options.missing == "drop" else untagged
    truth = Labels(np.where(dropped, MISSING, truth.codes), truth.names)
    gold = Labelled(tokens.item, np.ones(len(truth), dtype=np.int8), truth)
    systems = {system: replace(gold, prediction=labels) for system, labels in answers.items()}
    problem = Tagging.of(inputs.gold, gold, systems, options, len(np.unique(tokens.item[dropped])))
    findings = [
        *_gaps(MISSING_DROPPED, dropped, "Left out, for every system"),
        *_gaps(MISSING_COUNTED_WRONG, unanswered & ~dropped, "Counted as wrong"),
    ]
    return replace(problem, findings=[*findings, *problem.findings])


def _labels(column: Column) -> Labels:
    if column.kind == "real":
        numbers = column.numbers()
        refuse(column, np.floor(numbers) < numbers, "holds {}, which is no tag", ARGMAX)
    return column.labels()


def _gaps(kind: FindingType, tokens: Bools, fate: str) -> list[Finding]:
    count = int(tokens.sum())
    message = f"{fate}: {counted(count, 'token')} with no tag."
    return [kind(message, evidence={"tokens": count})] if count else []


TAGGING = Task(
    name="tagging",
    catalogue=Tagging.CATALOGUE,
    prepare=prepare,
    options=(IGNORE, NA, POSITIVE),
    format=NestedFormat(
        recognises=lambda sources: False,
        nesting=nesting("sentence"),
        ids=(*SENTENCE, *DOCUMENT, "id"),
        names=(*MARKUP, *WORD),
        open=when_used(f"{__package__}.reading", "opened"),
        flatten=when_used(f"{__package__}.reading", "read_tagging"),
        gold_names=MARKUP,
    ),
    streaming=Streaming(after_tally=(POSITIVE,)),
    tally=TokenConfusion,
)
