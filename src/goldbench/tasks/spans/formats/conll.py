"""CoNLL files: a token to a line, its tags last, and a blank line after each sentence."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, Place, counted, keyword, listed
from goldbench.core.inputs import Column
from goldbench.core.origins import Origin
from goldbench.io.columns.convert import as_column
from goldbench.io.formats.text import as_utf8, label_of, read_bytes
from goldbench.io.limits import check_columns, check_lines
from goldbench.io.names import folded
from goldbench.io.table import Table
from goldbench.tasks.annotations.names import MARKUP, PREDICTION, TRUTH, WORD
from goldbench.tasks.annotations.tables import lazy_table
from goldbench.tasks.spans.formats.sniffing import BOUNDARIES, CONLLU_LINE, METADATA, TAG, is_tag

_SAMPLE = 1000


def read_conll(path: Any, encoding: str | None, *, any_tags: bool = False) -> tuple[Table, Ints]:
    """The tokens, whose columns are numbered from 1 unless a header names them, and sentences.

    With `any_tags`, the tags need not be those of spans, and CoNLL-U's are its parts of speech.
    """
    label = label_of(path)
    data, findings = as_utf8(read_bytes(path), label, encoding)
    check_lines(data, label)
    tokens = _tokens(data.decode(), _is_unlike if any_tags else _is_comment)
    if tokens.is_empty():
        raise InputError(f"{label} has no tokens. Give a token and its tags on each line.")
    is_conllu = tokens["text"].str.contains(CONLLU_LINE).all()
    if is_conllu:
        tokens = _words(tokens) if any_tags else _with_spans(_words(tokens), label)
    counts = tokens["fields"].list.len()
    width = int(counts.mode().max())  # type: ignore[arg-type]
    check_columns(width, label)
    if (odd := counts != width).any():
        row = int(odd.arg_max() or 0)
        raise InputError(
            f"has {counted(counts[row], 'field')}, and most have {width} "
            f"({counted(int(odd.sum()), 'such line')}). Give every token the same fields, and "
            "part them with tabs if a token holds a space.",
            at=Place(label, tokens["line"][row]),
        )
    names = [str(number) for number in range(1, width + 1)]
    first = tokens["fields"][0].to_list()
    if is_conllu:
        names[1], names[3] = "word", "tags" if any_tags else names[3]
    elif _is_header(first, tokens["fields"], any_tags=any_tags):
        names, tokens = first, tokens[1:]
    origin = Origin(label, "line", tokens["line"].to_numpy().astype(np.int64))

    def column(at: int) -> Column:
        return as_column(tokens["fields"].list.get(at), names[at], origin)

    table = lazy_table(label, len(tokens), {str(at): partial(column, at) for at in range(width)})
    sentences = tokens["sentence"].rle_id().to_numpy().astype(np.intp)
    return replace(table, names=tuple(names), form="text", findings=findings), sentences


def _is_header(first: list[str], lines: pl.Series, *, any_tags: bool) -> bool:
    if not any_tags:
        return not is_tag(first[-1]) and not any(map(is_tag, first[1:]))
    named = folded(first[0]) in WORD or folded(first[-1]) in (*TRUTH, *PREDICTION, *MARKUP)
    return named and first[-1] not in lines[1:].list.last()


def _tokens(text: str, is_comment: Callable[[pl.DataFrame], pl.Expr]) -> pl.DataFrame:
    line, fields = pl.col("text"), pl.col("fields")
    frame = pl.DataFrame({"text": text.split("\n")}).with_row_index("line", 1)
    frame = frame.with_columns(line.str.strip_chars(" \t\r"))
    frame = frame.with_columns(fields=line.str.extract_all(r"[^ \t]+"))
    boundary = (line.str.strip_chars() == "") | fields.list.first().is_in(BOUNDARIES)
    frame = frame.with_columns(sentence=boundary.cum_sum()).filter(~boundary)
    frame = frame.filter(~is_comment(frame.filter(~line.str.starts_with("#"))))
    # Tabs alone part the fields only where every line has them and some tokens hold a space.
    tabbed = line.str.contains("\t", literal=True)
    if frame.select((fields.list.len().n_unique() > 1) & tabbed.all()).item():
        frame = frame.with_columns(fields=line.str.extract_all(r"[^ \t][^\t]*"))
    return frame


def _is_comment(others: pl.DataFrame) -> pl.Expr:
    """A token may be # or start with it, but then its line is laid out as the others are."""
    line, fields, tag = pl.col("text"), pl.col("fields"), f"^(?:{TAG})$"
    unlike = ~fields.list.last().str.contains(tag) | line.str.contains(METADATA)
    if (sample := others.head(_SAMPLE)).height:
        width = len(sample["fields"][0])
        tabbed = line.str.contains("\t", literal=True)
        spaced = (fields.list.len() > width) | sample.select(tabbed.all()).item()
        before_last = fields.list.get(-2, null_on_oob=True).str.contains(tag).fill_null(False)
        if sample.select(before_last.all()).item():
            spaced |= ~before_last & (fields.list.len() == width)
        unlike |= line.str.starts_with("# ") & ~tabbed & spaced
    return line.str.starts_with("#") & unlike


def _is_unlike(others: pl.DataFrame) -> pl.Expr:
    """The same where any word may be a tag, so that only the other lines can tell."""
    line, fields = pl.col("text"), pl.col("fields")
    if not others.height:
        return line.str.contains(METADATA)
    if others["text"].str.contains("\t", literal=True).all():
        return line.str.starts_with("#") & ~line.str.contains("\t", literal=True)
    last, tags = fields.list.last(), others["fields"].list.last().unique().implode()
    prose = (fields.list.first() == "#") & ~last.is_in(tags) & last.str.contains("[a-z]")
    unlike = prose | (fields.list.len() != len(others["fields"][0])) | line.str.contains(METADATA)
    return line.str.starts_with("#") & unlike


def _words(tokens: pl.DataFrame) -> pl.DataFrame:
    """In CoNLL-U, the lines of multiword tokens (`1-2`) and of empty nodes (`1.1`) are no words."""
    line = pl.col("text")
    return tokens.filter(line.str.contains(r"^[0-9]+\t")).with_columns(fields=line.str.split("\t"))


def _with_spans(words: pl.DataFrame, label: str) -> pl.DataFrame:
    """With the tag that an attribute of MISC gives in place of that field."""
    fields, tag = pl.col("fields"), f"^(?:{TAG})$"
    misc = words["fields"].list.last()
    typed = misc.str.extract_all(r"[^|=]+=[BIESLUM]-[^|]+").explode(empty_as_null=False)
    keys = typed.str.extract("^([^=]+)").unique().sort().to_list()
    if not keys and misc.str.contains(r"=O(\||$)").all():
        keys = [misc.str.extract(r"([^|=]+)=O(?:\||$)")[0]]
    if len(keys) > 1:
        raise InputError(f"{label} has tags under {listed(keys)} in its last field. Keep one.")
    if keys:
        tags = misc.str.extract(rf"(?:^|\|){pl.escape_regex(keys[0])}=([^|]+)").fill_null("O")
        return words.with_columns(fields=pl.concat_list(fields.list.head(9), tags))
    if not any(words["fields"].list.get(at).str.contains(tag).all() for at in range(2, 10)):
        raise InputError(
            f"{label} is CoNLL-U with no tags of spans. Put them in its last field, as in "
            f"NER=B-PER, or pass {keyword('task', 'tagging')} for its parts of speech."
        )
    return words
