"""What goes with the standard metrics in a result: signatures, and the parts of a score."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.result import Listing
from goldbench.core.version import __version__
from goldbench.tasks.text.answers import Items
from goldbench.tasks.text.generation import bleu, error_rates
from goldbench.tasks.text.generation.corpus import Corpus
from goldbench.tasks.text.generation.metrics import STANDARDS, Standard
from goldbench.tasks.text.generation.tokenizers import DEFAULT, signature_of

_OPERATIONS = ("substitutions", "deletions", "insertions", "reference_length")


def signature(corpus: Corpus, standard: Standard) -> str:
    """A metric's signature: all the settings that decide its value, in sacreBLEU's notation."""
    sizes = np.diff(corpus.starts)
    references = "var" if np.ptp(sizes) else sizes[0]
    tokenizer = "a-z0-9" if standard.words == "latin" else DEFAULT
    if corpus.tokenize and standard.uses_tokenizer:
        tokenizer = signature_of(corpus.tokenize)
    settings = standard.signature.format(tok=tokenizer)
    return f"nrefs:{references}|{settings}|version:goldbench-{__version__}"


def tables(systems: Mapping[str, Items], asked: Mapping[str, Standard]) -> dict[str, Listing]:
    """Tables of substitutions, deletions and insertions, and of BLEU's parts, where asked for."""
    found = {}
    edits = [
        {"system": system, "metric": name, **_edits(items, standard)}
        for name, standard in asked.items()
        for system, items in systems.items()
        if standard.split
    ]
    if edits:
        reading = "The edits that turn the references into the outputs."
        found["edits"] = Listing("Errors by kind", edits, in_summary=True, reading=reading)
    if STANDARDS["bleu"] in asked.values():
        rows = [{"system": system, **_parts_of_bleu(items)} for system, items in systems.items()]
        reading = "BLEU is the geometric mean of the four precisions, times the brevity penalty."
        found["bleu"] = Listing("The parts of BLEU", rows, reading=reading)
    return found


def _sums(items: Items, counts: Floats) -> Floats:
    return np.asarray(counts.sum(axis=0) if items.weights is None else items.weights @ counts)


def _count(value: float) -> float:
    """Whole, unless the items have weights that are not."""
    return int(value) if value.is_integer() else value


def _edits(items: Items, standard: Standard) -> dict[str, float]:
    sums = _sums(items, items.counts(error_rates.operations, standard.split))
    return dict(zip(_OPERATIONS, map(_count, sums.tolist()), strict=True))


def _parts_of_bleu(items: Items) -> dict[str, Any]:
    sums = _sums(items, items.counts(bleu.counts))
    totals, matches, expected = bleu.parts(sums)
    precisions = enumerate((100 * ratio(matches, totals)).tolist(), 1)
    return {
        **{f"{order}-grams": precision for order, precision in precisions},
        "brevity_penalty": float(bleu.brevity_penalty(sums)),
        "output_length": _count(float(totals[0])),
        "reference_length": _count(float(expected)),
    }
