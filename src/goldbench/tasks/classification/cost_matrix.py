"""A cost matrix: a row for each gold class, named in its first cell, and a column for each call."""

from pathlib import Path

from goldbench.core.errors import InputError, listed
from goldbench.core.inputs import refuse
from goldbench.io.formats.tables import read_table


def read_cost_matrix(path: Path) -> dict[str, dict[str, float]]:
    """Reads a file of misclassification costs as `{gold class: {predicted class: cost}}`."""
    table = read_table(path)
    named, predicted = table.index, table.names
    if named is None:
        named, predicted = table.column(table.names[0]), table.names[1:]
    gold = [name or "" for name in named.texts()]
    if len(set(gold)) < len(gold) or "" in gold or len(predicted) < len(gold):
        raise InputError(
            f"{table.label} is no cost matrix: its rows are named {listed(gold)} and its columns "
            f"{listed(predicted)}. Name each gold class once in the first column, and each "
            "predicted class in the header."
        )
    matrix: dict[str, dict[str, float]] = {name: {} for name in gold}
    for call in predicted:
        column = table.column(call)
        refuse(column, column.missing(numeric=True), "holds no cost", "Give a number.")
        for name, price in zip(gold, column.numbers().tolist(), strict=True):
            matrix[name][call] = price
    return matrix
