"""Text on which a standard metric gives its standard number, and that number misleads."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from goldbench.core.arrays import Bools, Floats
from goldbench.core.errors import counted, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.text.answers import Items
from goldbench.tasks.text.generation import bleu, error_rates, scripts
from goldbench.tasks.text.generation.corpus import Corpus
from goldbench.tasks.text.generation.metrics import STANDARDS, Standard
from goldbench.tasks.text.generation.tokenizers import DEFAULT, stripped

if TYPE_CHECKING:
    import polars as pl

TEXT_NOT_SPLIT = FindingType(
    "text-not-split",
    "warning",
    "The text is in a script that the tokenizer does not split into words.",
)
TEXT_DISCARDED = FindingType(
    "text-discarded", "warning", "A metric's tokenizer discards much of the text."
)
UNICODE_FORMS_DIFFER = FindingType(
    "unicode-forms-differ",
    "warning",
    "Outputs and references write the same letters in different Unicode forms.",
)
SUBWORD_MARKS = FindingType(
    "subword-marks", "warning", "Outputs still hold the marks of a subword tokenizer."
)
TOO_SHORT_FOR_BLEU = FindingType(
    "too-short-for-bleu", "warning", "The texts are too short for BLEU's longer n-grams."
)
EMPTY_REFERENCE = FindingType("empty-reference", "warning", "Some references are empty.")
TEXT_ALREADY_TOKENIZED = FindingType(
    "text-already-tokenized", "warning", "The text seems tokenized already, which changes BLEU."
)
CASE_AND_PUNCTUATION = FindingType(
    "case-and-punctuation", "warning", "Case and punctuation account for much of an error rate."
)

_FEWEST_TOKENIZED = 10
_DECOMPOSED = 0.05

_SUBWORD_MARKS = ("@@ ", " ##", "\u2581", "\u0120", "</w>")
Asked = Mapping[str, Standard]


def doubts(corpus: Corpus, own: Mapping[str, Items], asked: Asked) -> Iterator[Finding]:
    """`asked` has the metrics under the names that the result gives them."""
    outputs = {name: corpus.outputs[items.system] for name, items in own.items()}
    yield from _unsplit(corpus, outputs, asked)
    yield from _discarded(corpus, outputs, asked)
    for system, items in own.items():
        yield from _accents_differ(corpus, system, outputs[system], asked)
        yield from _subwords(corpus, system, outputs[system], asked)
        for name, standard in asked.items():
            if standard is STANDARDS["bleu"]:
                yield from _about_bleu(name, system, items)
            elif standard.split:
                yield from _case_and_punctuation(name, standard, system, items)


def _doubt(
    kind: FindingType,
    message: str,
    remedy: str,
    note: str,
    metrics: list[str],
    system: str | None = None,
) -> Finding:
    evidence = {"metrics": metrics, "system": system}
    touched = [(None, metric) for metric in metrics]
    return kind.doubt(message, remedy, evidence, note=note, system=system, estimates=touched)


def _such_as(texts: "pl.Series", rows: Bools, system: str | None) -> str:
    whose = "reference" if system is None else "output"
    of = "" if system is None else f" of {system}"
    return (
        f"{counted(int(rows.sum()), whose)}{of}, such as {quoted(texts[int(rows.argmax())][:20])}"
    )


def _unsplit(corpus: Corpus, outputs: Mapping[str, "pl.Series"], asked: Asked) -> Iterator[Finding]:
    by_tokenizer: dict[str | None, list[str]] = {}
    for name, standard in asked.items():
        if standard.words == "spaces":
            by_tokenizer.setdefault(None, []).append(name)
        elif standard.words == "tokenizer" or (standard.words and corpus.tokenize):
            by_tokenizer.setdefault(corpus.tokenize or DEFAULT, []).append(name)
    for tokenizer, metrics in by_tokenizer.items():
        written = scripts.without_spaces(corpus.references, tokenizer)
        if not written.any():
            continue
        # An output in such a script against a reference in another is simply wrong.
        items = np.logical_or.reduceat(written, corpus.starts[:-1])
        sides = {None: (corpus.references, written)} | {
            system: (texts, items & scripts.without_spaces(texts, tokenizer))
            for system, texts in outputs.items()
        }
        for system, (texts, rows) in sides.items():
            if not rows.any() or scripts.are_segmented(texts.filter(rows)):
                continue
            cutter = "Spaces" if tokenizer is None else f"The tokenizer {tokenizer}"
            remedy = "Use chrf or cer, or put spaces between the words first."
            if tokenizer is not None:
                remedy = f"Pass {keyword('tokenize', scripts.tokenizer_for(texts.filter(rows)))}."
            yield _doubt(
                TEXT_NOT_SPLIT,
                f"{cutter} cannot split {_such_as(texts, rows, system)}. In {', '.join(metrics)}, "
                "whole phrases of that script count as one word.",
                remedy,
                "the text was not split into word tokens, so the score means little",
                metrics,
                system,
            )
            if system is None:
                break


def _discarded(
    corpus: Corpus, outputs: Mapping[str, "pl.Series"], asked: Asked
) -> Iterator[Finding]:
    metrics = [name for name, standard in asked.items() if standard.words == "latin"]
    if corpus.tokenize or not metrics:
        return
    for system, texts in [(None, corpus.references), *outputs.items()]:
        if (rows := scripts.beyond_ascii(texts)).any():
            yield _doubt(
                TEXT_DISCARDED,
                "ROUGE's tokenizer keeps only a to z and digits, and discards letters of "
                f"{_such_as(texts, rows, system)}.",
                f"Pass {keyword('tokenize', scripts.tokenizer_for(texts.filter(rows)))}, which "
                "keeps every script.",
                "ROUGE's tokenizer discarded the letters outside a to z",
                metrics,
                system,
            )
            if system is None:
                return


def _accents_differ(
    corpus: Corpus, system: str, outputs: "pl.Series", asked: Asked
) -> Iterator[Finding]:
    ours, theirs = corpus.once(_decomposed_references), scripts.decomposed(outputs)
    if max(ours, theirs) > max(_DECOMPOSED, 10 * min(ours, theirs)):
        which = "references" if ours > theirs else "outputs"
        yield _doubt(
            UNICODE_FORMS_DIFFER,
            f"The outputs of {system} and the references encode accents in different ways, so "
            "words that look the same do not match.",
            f"Normalise the {which} to Unicode's form NFC.",
            "accents are encoded in two ways, which do not match",
            list(asked),
            system,
        )


def _decomposed_references(corpus: Corpus) -> float:
    return scripts.decomposed(corpus.references)


def _subwords(corpus: Corpus, system: str, outputs: "pl.Series", asked: Asked) -> Iterator[Finding]:
    """Marks that a tokenizer puts between the pieces of a word, and that the references lack."""
    for mark in _SUBWORD_MARKS if asked else ():
        marked = outputs.str.contains(mark, literal=True).fill_null(False)
        if (
            marked.sum() > len(marked) / 10
            and not corpus.references.str.contains(mark, literal=True).any()
        ):
            yield _doubt(
                SUBWORD_MARKS,
                f"{quoted(mark.strip())} is in {_such_as(outputs, marked.to_numpy(), system)}, and "
                "in no reference. It marks subwords, each of which counts as a wrong word.",
                "Decode the output with its tokenizer. Nothing was joined.",
                f"the outputs of {system} still have their subword marks",
                list(asked),
                system,
            )


def _about_bleu(name: str, system: str, items: Items) -> Iterator[Finding]:
    totals, matches, _ = bleu.parts(items.counts(bleu.counts).sum(axis=0))
    corpus = items.corpus
    if matches[0] and not totals[-1]:
        yield _doubt(
            TOO_SHORT_FOR_BLEU,
            f"No output of {system} has {bleu.ORDERS} tokens, so its BLEU is 0, right or not.",
            "Use chrf or token_f1.",
            f"no output has {bleu.ORDERS} tokens, which makes BLEU 0",
            [name],
            system,
        )
    written = (stripped(corpus.references) != "").to_numpy()
    others = np.logical_or.reduceat(written, corpus.starts[:-1])[items.positions]
    if count := int((others & (bleu.parts(items.counts(bleu.counts))[2] == 0)).sum()):
        yield _doubt(
            EMPTY_REFERENCE,
            f"For {counted(count, 'item')}, an empty reference is closest in length to the output "
            f"of {system}. As in sacreBLEU, that spares it the penalty for brevity.",
            "Give each item a list of only the references that it has.",
            "empty references spare short outputs the penalty for brevity",
            [name],
            system,
        )
    count = int(corpus.outputs[items.system].str.contains(r" \.\s*$").sum())
    if corpus.tokenize != "none" and count >= max(_FEWEST_TOKENIZED, len(items) / 4):
        yield _doubt(
            TEXT_ALREADY_TOKENIZED,
            f"{counted(count, 'output')} of {system} end in a space and a full stop, so they seem "
            "to be tokenized already. Such a BLEU cannot be compared with published ones.",
            f"Detokenize the text, or pass {keyword('tokenize', 'none')} if it is meant so.",
            "the outputs seem to be tokenized already",
            [name],
            system,
        )


def _case_and_punctuation(
    name: str, standard: Standard, system: str, items: Items
) -> Iterator[Finding]:
    def sums(counts: Floats) -> Floats:
        return np.asarray(weights_or_ones(items) @ counts)

    bare = sums(items.counts(error_rates.counts_normalised, standard.split))
    errors = sums(standard.counts(items))[0]
    if 2 * bare[0] < errors and bare[1]:
        rate = f"{error_rates.score(bare):.3g}"
        yield _doubt(
            CASE_AND_PUNCTUATION,
            f"Case and punctuation make {1 - bare[0] / errors:.0%} of the errors of {system} in "
            f"{name}. Without them it would be {rate}.",
            "If they do not matter, take them out of both the references and the outputs.",
            f"most errors are of case and punctuation, without which it is {rate}",
            [name],
            system,
        )
