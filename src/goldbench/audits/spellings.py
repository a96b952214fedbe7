"""Correct? Classes that look like two spellings of one."""

import re
import unicodedata

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from goldbench.audits.outcome import Outcome
from goldbench.audits.study import Study
from goldbench.core.errors import counted, quoted
from goldbench.core.findings import FindingType

LABEL_SPELLINGS = FindingType(
    "label-spellings",
    "warning",
    "One label seems to be spelt in several ways.",
    "If they mean the same, spell them alike.",
)

# A typo is much rarer than the word that was meant. Two real classes, as "typical" and
# "atypical" are, seldom differ this much.
_RARITY = 5
_SHORTEST_WORD = 3
_PAIRS_MENTIONED = 3
_JOINERS = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W_])|(?<=\d)[\s_-]+(?=[^\W\d_])")
_ACCENTS = re.compile("[\u0300-\u036f]")


def check(study: Study) -> Outcome:
    """Finds class labels that look like typos or variant spellings of a commoner class."""
    classes = study.need_classes()
    counts = np.bincount(classes.codes[classes.codes >= 0], minlength=len(classes.names))
    order = [code for code in np.argsort(-counts, kind="stable").tolist() if counts[code]]
    words = [_words(classes.names[code]) for code in order]
    bare = ["".join(parts) for parts in words]
    edits = process.cdist(bare, bare, scorer=OSA.distance, score_cutoff=1, dtype=np.uint8)
    meant: dict[int, int] = {}
    for rare, usual in np.argwhere(np.tril(edits <= 1, -1)).tolist():
        few = counts[order[rare]] * _RARITY <= counts[order[usual]]
        if edits[rare, usual] == 0:
            # Single letters in both cases are real classes in handwriting.
            alike = few or len(bare[rare]) > 1
        else:
            alike = few and _is_typo(words[rare], words[usual])
        if alike:
            meant.setdefault(order[rare], order[usual])
    if not meant:
        return Outcome()
    said = [
        f"{quoted(classes.names[rare])} ({counted(counts[rare], 'row')}) looks like "
        f"{quoted(classes.names[usual])} ({counts[usual]:,})"
        for rare, usual in list(meant.items())[:_PAIRS_MENTIONED]
    ]
    more = f"; and {len(meant) - len(said):,} more" if len(meant) > len(said) else ""
    evidence = study.data.evidence(np.flatnonzero(np.isin(classes.codes, list(meant))))
    evidence["spellings"] = {classes.names[a]: classes.names[b] for a, b in meant.items()}
    message = f"The label {'; '.join(said)}{more}. Each spelling counts as a class of its own."
    return Outcome([LABEL_SPELLINGS(message, evidence=evidence)])


def _words(name: str) -> list[str]:
    """A label's words, without case, accents and a final stop. Signs stay, as `A+` is not `A-`."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", name)).casefold()
    return _JOINERS.split(plain.rstrip(".").strip("\"'") or plain)


def _is_typo(rare: list[str], usual: list[str]) -> bool:
    """Whether the rare label looks like a typo of the usual one.

    One edit inside a word. `grade 1` and `grade 2`, or `B-PER` and `I-PER`, are no typos.
    """
    if len(rare) != len(usual):
        return False
    a, b = next((a, b) for a, b in zip(rare, usual, strict=True) if a != b)
    if not (a.isalpha() and b.isalpha()) or len(b) < _SHORTEST_WORD:
        return False
    # Short words are often one letter apart: "cat", "car" and "rat".
    return max(len(a), len(b)) > _SHORTEST_WORD + 1 or set(a) == set(b)
