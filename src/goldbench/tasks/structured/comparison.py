"""A system's answers compared with the gold, once for each distinct pair of texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import Column, refuse
from goldbench.io.columns.verbatim import raw
from goldbench.tasks.structured.documents import Document, Parser
from goldbench.tasks.structured.matching import field_errors
from goldbench.tasks.structured.metrics import MISSING, OUTCOMES, RIGHT, WRONG, StructuredRows

_NO_ANSWER = Document([], is_calls=True)


@dataclass(frozen=True, eq=False)
class GoldDocuments:
    """The gold's distinct documents."""

    column: Column
    parser: Parser
    documents: Sequence[Document]
    codes: Ints
    """Each item's position among them."""

    @classmethod
    def read(cls, column: Column) -> "GoldDocuments":
        """Raises InputError at the first cell that is no JSON."""
        parser, texts = Parser.new(), dict[str, int]()
        codes = np.array([texts.setdefault(text or "", len(texts)) for text in raw(column)], int)
        read = [parser.read(text) for text in texts]
        if fault := next((one for one in read if isinstance(one, str)), None):
            refuse(
                column,
                np.array([one == fault for one in read])[codes],
                f"holds {{}}, which {fault}",
                "Write each right answer as JSON, as json.dumps does, with only the fields that "
                "you need.",
            )
        return cls(column, parser, [one for one in read if isinstance(one, Document)], codes)

    @cached_property
    def sizes(self) -> Ints:
        """The number of leaves of each document."""
        return np.array([sum(map(len, one.parts)) for one in self.documents], int)

    @cached_property
    def leaf_fields(self) -> Ints:
        """The field of every leaf, document after document."""
        fields = (path.field for one in self.documents for part in one.parts for path in part)
        return np.fromiter(fields, np.intp, int(self.sizes.sum()))

    @property
    def field_names(self) -> list[str]:
        """By their codes, with those that only an answer has."""
        return [name or "(whole value)" for name in self.parser.root.fields]


@dataclass(frozen=True, kw_only=True, eq=False)
class Compared(StructuredRows):
    """Rows that also know their texts, and which of their fields failed."""

    positions: Ints
    """Each row's place in the columns of the gold and the answers."""
    pairs: Ints
    """Each row's distinct pair of gold and answer."""
    errors: "FieldErrors"
    answers: Column


@dataclass(frozen=True, eq=False)
class FieldErrors:
    """An entry for each leaf that is not right, in the order of the pairs."""

    pair: Ints
    field: Ints
    outcome: Ints

    def fields_of(self, pair: int) -> Ints:
        start, end = np.searchsorted(self.pair, [pair, pair + 1])
        return np.unique(self.field[start:end])


def compared(gold: GoldDocuments, answers: Column, weights: Floats | None) -> Compared:
    """An answer that is absent or no JSON is wrong, and all the gold's fields are missing."""
    parser, distinct = gold.parser.branch(), dict[tuple[int, str], int]()
    both = zip(gold.codes.tolist(), raw(answers).fill_null("").to_list(), strict=True)
    pairs = np.array([distinct.setdefault(pair, len(distinct)) for pair in both], int)
    exact, valid = np.zeros((2, len(distinct)), bool)
    sizes, entries = np.zeros(len(distinct), int), list[tuple[int, int]]()
    name = parser.root.child("name")
    for pair, (code, text) in enumerate(distinct):
        expected, read = gold.documents[code], parser.read(text)
        answer = read if isinstance(read, Document) else _NO_ANSWER
        valid[pair] = answer is read
        if answer is read and expected.equals(answer):
            exact[pair] = True
        else:
            found = field_errors(expected, answer, name)
            sizes[pair] = len(found)
            entries += found
    owners = np.repeat(np.arange(len(distinct)), sizes)
    errors = FieldErrors(owners, *np.array(entries, int).reshape(-1, 2).T)
    counts = _by_outcome(owners, errors.outcome, None, len(distinct))[pairs]
    return Compared(
        exact=exact[pairs],
        valid=valid[pairs],
        fields=_with_right(counts, gold.sizes[gold.codes]),
        weights=weights,
        positions=np.arange(len(pairs)),
        pairs=pairs,
        errors=errors,
        answers=answers,
    )


def counts_by_field(gold: GoldDocuments, rows: Compared) -> Floats:
    """The unweighted number of these rows' leaves with each outcome, (fields, 4)."""
    errors, fields = rows.errors, len(gold.parser.root.fields)
    per_pair = np.bincount(rows.pairs, minlength=errors.pair.max(initial=0) + 1)
    per_document = np.bincount(gold.codes[rows.positions], minlength=len(gold.documents))
    expected = np.bincount(gold.leaf_fields, per_document.repeat(gold.sizes), fields)
    return _with_right(
        _by_outcome(errors.field, errors.outcome, per_pair[errors.pair], fields), expected
    )


def _by_outcome(owners: Ints, outcomes: Ints, repeats: Ints | None, size: int) -> Floats:
    width = len(OUTCOMES)
    counts = np.bincount(owners * width + outcomes, repeats, size * width)
    return counts.reshape(size, width).astype(np.float64)


def _with_right(counts: Floats, expected: Ints | Floats) -> Floats:
    """A field of the gold is right unless it is wrong or missing."""
    counts[:, RIGHT] = expected - counts[:, WRONG] - counts[:, MISSING]
    return counts
