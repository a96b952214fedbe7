"""Tells free text from classes, which are short and come again."""

import os
from collections.abc import Sequence

from goldbench.core.inputs import Column, Inputs, sample_rows
from goldbench.io.formats.glance import header, opening
from goldbench.io.formats.text import is_path
from goldbench.io.names import is_usual
from goldbench.io.schema.roles import as_list
from goldbench.io.sources import Sources

_GLANCE = 200


def are_sentences(inputs: Inputs) -> bool:
    """Whether the gold is texts of several words that hardly ever repeat."""
    truth = inputs.gold.columns.get("truth")
    scored = any(one.probabilities or "prediction" not in one.columns for one in inputs.systems)
    if truth is None or truth.kind != "text" or scored:
        return False
    return _read_as_sentences(
        [t for t in truth.take(sample_rows(len(truth), _GLANCE)).texts() if t]
    )


def are_long(texts: Column) -> bool:
    """Whether most have ten words or more."""
    cells = texts.take(sample_rows(len(texts), _GLANCE)).texts()
    return 2 * sum(len((text or "").split()) >= 10 for text in cells) > len(cells)


def are_files_of_sentences(sources: Sources) -> bool:
    """Whether the gold is a `.txt` of such lines, whose commas then part no columns."""
    gold = next(iter(as_list(sources.gold)), None)
    if not is_path(gold) or not os.fspath(gold).lower().endswith((".txt", ".txt.gz")):
        return False
    text = opening(gold)
    lines = [line for line in text.splitlines()[:-1] if line.strip()]
    return not any(map(is_usual, header(text))) and _read_as_sentences(lines)


def _read_as_sentences(texts: Sequence[str]) -> bool:
    # Among a few rows, classes need not repeat either, and their names may have two or three words.
    fewest = 2 if len(texts) >= 50 else 4
    long = sum(sum(map(_is_word, text.split())) >= fewest for text in texts)
    return 2 * long > len(texts) and len(set(texts)) > 0.8 * len(texts)


def _is_word(token: str) -> bool:
    return token[0].isalpha() and not any(map(str.isdigit, token))
