"""The task `spans`: how its inputs are prepared, and what it declares to the registry."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, counted, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Children, Column, Inputs
from goldbench.core.options import Option, Options, choice
from goldbench.core.result import Finding
from goldbench.core.tally import Buckets
from goldbench.tasks.annotations.problem import AnnotationProblem
from goldbench.tasks.base import Task, children_of, weights_of
from goldbench.tasks.classes import ClassBook
from goldbench.tasks.confusion import FN, FP
from goldbench.tasks.options import MATCH
from goldbench.tasks.spans import offsets
from goldbench.tasks.spans.formats.format import FORMAT, OFFSET_ROLES
from goldbench.tasks.spans.matching import SpanOutcomes, Spans, outcomes_of
from goldbench.tasks.spans.metrics import BY_CLASS, CATALOGUE, Spanned
from goldbench.tasks.spans.tags import ONLY_TYPE, Sentences, tags_of, types_in

SPAN_OPENS_INSIDE = FindingType("span-opens-inside", "warning", "A span starts with an I- tag.")
SPAN_REPEATED = FindingType(
    "span-repeated", "warning", "A system repeats a span, and each copy needs its own match."
)

SCHEME = Option[str](
    "scheme", str, "Spans: conlleval, or iob2 for strict tags.", choice("conlleval", "iob2")
)
_GOLD = "The gold"
_RATES = ("f1", "precision", "recall")
_SPANS_SHOWN = 5


@dataclass(frozen=True, eq=False)
class _Side:
    spans: Spans
    findings: Sequence[Finding]
    tokens: Floats | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Spanning(AnnotationProblem[Spanned]):
    words: tuple[Column, Sentences] | None

    def in_one_place(self, rows: Spanned, gold: Ints, predicted: Ints) -> tuple[Ints, Ints]:
        ours, theirs = (
            np.rec.fromarrays([side.item[at], side.start[at], side.end[at]])
            for side, at in zip(rows.sides, (gold, predicted), strict=True)
            if isinstance(side, Spans)
        )
        _, first, second = np.intersect1d(ours, theirs, return_indices=True)
        return gold[first], predicted[second]

    def describe(self, rows: Spanned, items: Ints) -> Mapping[str, Sequence[Any]]:
        outcomes = rows.outcomes
        assert isinstance(outcomes, SpanOutcomes)
        owner, at = outcomes.within(rows.items[items])

        def shown(position: int, kind: int) -> str:
            own = at[(owner == position) & (outcomes.kind[at] == kind)]
            own = own[np.argsort(outcomes.start[own], kind="stable")]
            texts = [self._text(outcomes, span) for span in own[:_SPANS_SHOWN]]
            return "; ".join(texts + ["..."] * (len(own) > _SPANS_SHOWN))

        kinds = {"missed": FN, "spurious": FP}
        return {name: [shown(i, kind) for i in range(len(items))] for name, kind in kinds.items()}

    def _text(self, outcomes: SpanOutcomes, span: int) -> str:
        name, start, end = (
            self.classes[outcomes.label[span]],
            outcomes.start[span],
            outcomes.end[span],
        )
        if self.words is None:
            return f"{name} {start}-{end}"
        column, sentences = self.words
        first = np.searchsorted(sentences.item, outcomes.item[span])
        words = column.take(sentences.rows[first + start : first + end]).texts()
        return f"{name} {quoted(' '.join(filter(None, words)))}"


def prepare(inputs: Inputs, options: Options) -> Spanning:
    side = children_of(inputs.gold)
    gold, tagged = side.columns, side.key == "sentence"
    overlap = choice("exact", "overlap")(MATCH.name, options[MATCH] or "exact") == "overlap"
    strict = options[SCHEME] == "iob2"
    words = None
    sides = [(_GOLD, side), *((one.system, children_of(one)) for one in inputs.systems)]
    if tagged:
        book = ClassBook(types_in(gold["truth"]))
        absent = {one.system: one.absent for one in inputs.systems}
        truth, *answers = _tagged(sides, absent, book, strict=strict)
        words = (gold["word"], Sentences.of(side.item)) if "word" in gold else None
    elif options[SCHEME] is not None:
        raise InputError(
            f"{keyword('scheme')} says how to read tags, and these are offsets. Leave it out."
        )
    else:
        book = ClassBook(list(gold["truth"].labels().names) if "truth" in gold else [])
        truth, *answers = _placed(sides, book)
    classes = tuple(book.names) or (ONLY_TYPE,)
    systems = {
        system.system: Spanned(
            items=np.arange(len(inputs.gold)),
            weights=weights_of(inputs.gold),
            sides=(truth.spans, own.spans),
            classes=classes,
            outcomes=outcomes_of(truth.spans, own.spans, overlap=overlap),
            tokens=own.tokens,
        )
        for system, own in zip(inputs.systems, answers, strict=True)
    }
    rule = f", tags read as {'strict IOB2' if strict else 'by conlleval'}" * tagged
    return Spanning(
        systems=systems,
        items=inputs.gold,
        unit=side.key,
        classes=classes,
        defaults=(*_RATES, "f1_macro", *["token_accuracy"] * tagged),
        findings=[*book.findings, *(one for side in (truth, *answers) for one in side.findings)],
        title=f"Spans matched {'by overlap' if overlap else 'exactly'}{rule}",
        class_forms=BY_CLASS,
        words=words,
    )


def _tagged(
    sides: Sequence[tuple[str, Children]],
    absent: Mapping[str, Bools | None],
    book: ClassBook,
    *,
    strict: bool,
) -> Iterator[_Side]:
    every = []
    for (name, own), role in zip(sides, chain(["truth"], repeat("prediction")), strict=False):
        lacked = None if (items := absent.get(name)) is None else items[own.item]
        sentences = Sentences.of(own.item)
        every.append(
            tags_of(own.columns[role], sentences, book, name, strict=strict, absent=lacked)
        )
    sentences = every[0].sentences
    buckets = Buckets(sentences.item, int(sentences.item[-1]) + 1)
    fate = (
        "Strict IOB2 counts none of them as a span."
        if strict
        else f"Each counts as a span, as in conlleval; with {keyword('scheme', 'iob2')} it would "
        "not."
    )
    for (name, _), tags in zip(sides, every, strict=True):
        spans, unopened = tags.spans(strict=strict)
        message = f"{name} opens {counted(unopened, 'run')} of tags with I-. {fate}"
        # A gold that does so is probably IOB1, of which a strict reading loses most spans.
        serious = strict and tags is every[0]
        finding = SPAN_OPENS_INSIDE(message, severity="warning" if serious else "info")
        tokens = buckets.cells((~tags.agree(every[0])).astype(np.intp), 2, None)
        yield _Side(spans, [finding] if unopened else [], tokens)


def _placed(sides: Sequence[tuple[str, Children]], book: ClassBook) -> Iterator[_Side]:
    for name, side in sides:
        spans = offsets.spans_of(side, sides[0][1].columns, book, name)
        count = offsets.repeats(spans)
        message = f"{name} repeats {counted(count, 'span')}. Each copy needs a match of its own."
        yield _Side(spans, [SPAN_REPEATED(message)] if count else [])


SPANS = Task(
    name="spans",
    catalogue=CATALOGUE,
    prepare=prepare,
    options=(SCHEME, MATCH),
    roles=OFFSET_ROLES,
    format=FORMAT,
)
