"""Answers whose gold is a JSON record, which are compared by value."""

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.garbage import uncollected
from goldbench.io.columns.verbatim import raw
from goldbench.tasks.structured.documents import Document, Parser
from goldbench.tasks.text.answers import Answers


def matched_by_value(answers: Answers, as_text: Floats) -> Floats:
    """Whether each answer has the gold's value. Where the gold is no JSON, `as_text` stands."""
    rows = np.flatnonzero(answers.gold.is_record | answers.gold.is_empty_list)
    golds, given = (raw(cells.column).gather(rows) for cells in (answers.gold, answers.given))
    parser, matched = Parser.new(), as_text.copy()
    with uncollected():
        for row, gold, text in zip(rows, golds, given.fill_null(""), strict=True):
            if isinstance(expected := parser.read(gold), Document):
                answer = parser.read(text)
                matched[row] = isinstance(answer, Document) and expected.equals(answer)
    return matched
