"""Checked numbers and classes from tables that have a row for each annotation."""

from collections.abc import Sequence

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.inputs import Column, refuse
from goldbench.core.labels import MISSING
from goldbench.tasks.classes import ClassBook, check_class_count

_LARGEST = 1e50


def numbers_in(column: Column, wanted: Bools) -> Floats:
    """The column's numbers, of which each wanted row must have one."""
    if (missing := column.missing(numeric=True)) is not None:
        if (empty := column.missing()) is not None:
            refuse(column, empty & wanted, "is empty", "Give a number.")
            missing = missing & ~empty
        refuse(column, missing, "holds {}, which is not a finite number", "Fix those rows.")
    values = column.numbers()
    refuse(column, np.abs(values) > _LARGEST, "holds {}", "Give numbers up to 1e50.")
    return values


def annotated_rows(columns: Sequence[Column]) -> Bools:
    """Mask of the rows that hold an annotation.

    A row in which all these cells are empty only says that its item exists.
    """
    missing = [column.missing() for column in columns]
    if any(own is None for own in missing):
        return np.ones(len(columns[0]), dtype=bool)
    return np.asarray(~np.all([own for own in missing if own is not None], axis=0))


def class_codes(column: Column, wanted: Bools, book: ClassBook, system: str) -> Ints:
    """The class code of each annotation in a column. A wanted row with no class is an error."""
    labels = column.labels()
    check_class_count(len(labels.names), column.name)
    refuse(column, wanted & (labels.codes == MISSING), "is empty", "Give each row its class.")
    codes = labels.recoded(book.codes(labels.names, system)).astype(np.intp)
    check_class_count(len(book.names), column.name)
    return codes
