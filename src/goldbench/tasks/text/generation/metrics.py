"""The standard metrics of generated text: each is counts for an item, and a function of sums."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.metric import HIGH, LOW, Form, Metric
from goldbench.core.tally import Counts
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.tasks.text.answers import Items
from goldbench.tasks.text.comparisons import CATALOGUE
from goldbench.tasks.text.generation import bleu, chrf, error_rates, rouge


@dataclass(frozen=True, kw_only=True)
class Standard:
    """What a metric of generated text has beside its `Metric`."""

    counts: Callable[[Items], Floats]
    loss: Callable[[Floats], Floats]
    """Of each item, from its counts."""
    signature: str
    """`{tok}` stands for the tokenizer."""
    words: Literal["tokenizer", "latin", "spaces"] | None
    """How it finds words, if it does. `latin` gives way to a tokenizer that is named."""
    split: error_rates.Splitter | None = None
    """For an error rate."""

    @property
    def uses_tokenizer(self) -> bool:
        return self.words in ("tokenizer", "latin")


STANDARDS: dict[str, Standard] = {}


def _counts(count: Callable[..., Floats], *settings: Any) -> Callable[[Items], Floats]:
    return lambda items: items.counts(count, *settings)


def _declare(
    name: str,
    summary: str,
    standard: Standard,
    score: Callable[[Floats], Floats] | None = None,
    **traits: Any,
) -> None:
    """Without a `score` of the sums, the metric is the mean of one count."""
    STANDARDS[name] = standard
    if score is None:
        traits |= {"form": Form.PER_UNIT, "function": standard.counts}
    else:
        traits |= {"form": Counts, "focus": standard.counts, "function": lambda t: score(t.sums)}
    CATALOGUE.add(
        Metric(name=name, summary=summary, **{"best": HIGH, "interval": BootstrapT(), **traits})
    )


def _shortfall(score: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    """An item with nothing to count is right."""
    return lambda counts: np.where(counts.any(axis=-1), 1 - score(counts) / 100, 0)


def _chrf(name: str, word_orders: int, summary: str) -> None:
    standard = Standard(
        counts=_counts(chrf.counts, word_orders),
        loss=_shortfall(chrf.score),
        signature=f"case:mixed|eff:yes|nc:6|nw:{word_orders}|space:no",
        words="spaces" if word_orders else None,
    )
    _declare(name, summary, standard, chrf.score, range=(0, 100))


def _rouge(name: str, counts: Callable[[Items], Floats], summary: str) -> None:
    standard = Standard(
        counts=counts, loss=lambda f: 1 - f, signature="case:lc|stem:no|tok:{tok}", words="latin"
    )
    _declare(name, summary, standard, range=(0, 1))


def _error_rate(name: str, split: error_rates.Splitter, unit: str) -> None:
    standard = Standard(
        counts=_counts(error_rates.counts, split),
        loss=lambda counts: counts[:, 0] / np.maximum(counts[:, 1], 1),
        signature="case:mixed|punct:yes",
        words="spaces" if split is error_rates.by_word else None,
        split=split,
    )
    _declare(
        name,
        f"Substituted, deleted and inserted {unit} over the {unit} of the references.",
        standard,
        error_rates.score,
        best=LOW,
        range=(0, np.inf),
        interval=error_rates.ErrorRateInterval(),
        undefined="the references are empty",
    )


_declare(
    "bleu",
    "Precision of word n-grams up to 4 in the whole corpus, with a penalty for brevity.",
    Standard(
        counts=_counts(bleu.counts),
        loss=_shortfall(partial(bleu.score, effective_order=True)),
        signature="case:mixed|eff:no|tok:{tok}|smooth:exp",
        words="tokenizer",
    ),
    bleu.score,
    range=(0, 100),
)
_chrf("chrf", 0, "F2 of character n-grams up to 6 in the whole corpus.")
_chrf("chrf++", 2, "chrF, with words and pairs of words too.")
_rouge("rouge1", _counts(rouge.of_ngrams, 1), "Mean F1 of the words shared with the reference.")
_rouge("rouge2", _counts(rouge.of_ngrams, 2), "As `rouge1`, for pairs of words.")
_rouge("rougeL", _counts(rouge.of_subsequence), "As `rouge1`, for the longest common subsequence.")
_error_rate("wer", error_rates.by_word, "words")
_error_rate("cer", error_rates.by_character, "characters")


def standard_of(metric: Any) -> Standard | None:
    """For a metric's name in any spelling."""
    declared = CATALOGUE.declaration(metric) if isinstance(metric, str) else None
    return None if declared is None else STANDARDS.get(declared.name)


def standards_among(metrics: Sequence[Any]) -> dict[str, Standard]:
    """Under the names that a result gives them."""
    found = (CATALOGUE.find(one) for one in metrics if standard_of(one))
    return {one.name: own for one in found if one and (own := standard_of(one.name))}
