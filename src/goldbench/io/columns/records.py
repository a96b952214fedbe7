"""Tells cells that hold JSON objects, or lists of them, from other text."""

import re

from goldbench.core.inputs import Column, sample_rows

RECORD_OPENING = r'^\s*(?:(?:```+|~~~+)\w*\s*)?(?:\[\s*)?\{\s*(?:"(?:[^"\\]|\\.)*"\s*:|\})'
SQUAD_KEY = '"answer_start"'
"""Marks SQuAD's objects, which only list the acceptable answers to a question."""

_GLANCE = 200
_SAY_NOTHING = (None, "[]")


def are_records(column: Column) -> bool:
    """Whether most of the cells that are not empty open as a JSON object, or a list of them."""
    if column.kind not in ("text", "list"):
        return False
    for most in (_GLANCE, 100 * _GLANCE):
        sample = column.take(sample_rows(len(column), most))
        # A list's texts would show its objects as strings.
        cells = sample.lists()[1].texts() if column.kind == "list" else sample.texts()
        if texts := [text or "" for text in cells if text not in _SAY_NOTHING]:
            records = (re.match(RECORD_OPENING, t) and SQUAD_KEY not in t for t in texts)
            return 2 * sum(map(bool, records)) > len(texts)
    return False
