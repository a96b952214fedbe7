"""Which fields of an answer are wrong, missing or extra."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from goldbench.tasks.structured.documents import Document, Leaves, Path
from goldbench.tasks.structured.metrics import EXTRA, MISSING, WRONG

_ABSENT = object()


def field_errors(gold: Document, answer: Document, name: Path) -> list[tuple[int, int]]:
    """The field and the outcome of each leaf that is not right. `name` is a call's name's path."""
    if gold.is_calls or answer.is_calls:
        pairs = list(_paired_calls(gold.parts, answer.parts, name))
    else:
        pairs = [(gold.parts[0], answer.parts[0])]
    errors = []
    for expected, given in pairs:
        errors += [
            (path.field, WRONG if path in given else MISSING)
            for path, value in expected.items()
            if given.get(path, _ABSENT) != value
        ]
        errors += [(path.field, EXTRA) for path in given.keys() - expected.keys()]
    return errors


def _paired_calls(
    expected: Sequence[Leaves], given: Sequence[Leaves], name: Path
) -> Iterator[tuple[Leaves, Leaves]]:
    """Each call with one to the same tool, or with no leaves if there is none left."""
    by_tool: dict[Any, tuple[list[Leaves], list[Leaves]]] = {}
    for side, calls in enumerate((expected, given)):
        for call in calls:
            by_tool.setdefault(call.get(name), ([], []))[side].append(call)
    for golds, answers in by_tool.values():
        partners = _best_partners(golds, answers)
        for at, gold in enumerate(golds):
            yield gold, answers[partners[at]] if at in partners else {}
        taken = set(partners.values())
        yield from (({}, answer) for at, answer in enumerate(answers) if at not in taken)


def _best_partners(golds: Sequence[Leaves], answers: Sequence[Leaves]) -> dict[int, int]:
    """The one-to-one pairing with the most equal fields, and then the most shared paths."""
    if not (golds and answers):
        return {}
    if len(golds) == len(answers) == 1:
        return {0: 0}
    from scipy.optimize import linear_sum_assignment

    equal = np.array([[len(gold.items() & one.items()) for one in answers] for gold in golds])
    shared = np.array([[len(gold.keys() & one.keys()) for one in answers] for gold in golds])
    rows, columns = linear_sum_assignment(equal * (shared.sum() + 1) + shared, maximize=True)
    return dict(zip(rows.tolist(), columns.tolist(), strict=True))
