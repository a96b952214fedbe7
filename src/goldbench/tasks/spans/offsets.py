"""Spans given by where they start and end."""

from collections.abc import Mapping

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, keyword
from goldbench.core.inputs import Children, Column, refuse
from goldbench.tasks.annotations.items import annotated_rows, class_codes, numbers_in
from goldbench.tasks.classes import ClassBook
from goldbench.tasks.spans.matching import FARTHEST, Spans
from goldbench.tasks.spans.tags import ONLY_TYPE


def spans_of(side: Children, gold: Mapping[str, Column], book: ClassBook, system: str) -> Spans:
    """Checks columns of start and end offsets, and any types, and converts them to `Spans`."""
    columns, item = side.columns, side.item
    types = columns.get("truth", columns.get("prediction"))
    wanted = annotated_rows([columns["start"], columns["end"], *([] if types is None else [types])])
    both_annotate = wanted.any() and annotated_rows([gold["start"]]).any()
    if both_annotate and (types is None) == ("truth" in gold):
        raise InputError(
            f"Only one of {system} and the gold gives each span a type. Name the columns with "
            f"{keyword('truth')} and {keyword('prediction')}, or leave the types out of both."
        )

    def offsets(column: Column) -> Ints:
        values = np.where(wanted, numbers_in(column, wanted), 0)
        odd = (values < 0) | (values > FARTHEST) | (values != np.floor(values))
        remedy = f"Give a whole number from 0 to {FARTHEST:,}."
        refuse(column, odd, "holds {}, which is not an offset", remedy)
        return values.astype(np.int64)

    start, end = offsets(columns["start"]), offsets(columns["end"])
    remedy = "A span ends at the offset after its last character."
    refuse(
        columns["end"], wanted & (end <= start), "holds {}, which is not after the start", remedy
    )
    if types is None:
        label = np.full(len(wanted), book.add(ONLY_TYPE) if wanted.any() else 0)
    else:
        label = class_codes(types, wanted, book, system)
    return Spans(item=item[wanted], label=label[wanted], start=start[wanted], end=end[wanted])


def repeats(spans: Spans) -> int:
    """How many spans are the same as an earlier one."""
    table = np.stack([spans.item, spans.label, spans.start, spans.end])
    table = table[:, np.lexsort(table)]
    return int((table[:, 1:] == table[:, :-1]).all(axis=0).sum())
