"""Tells a CoNLL file from its opening."""

import re

from goldbench.io.formats.glance import first_line
from goldbench.io.names import folded
from goldbench.tasks.annotations.names import SENTENCE

BOUNDARIES = ("-DOCSTART-", "-X-")
TAG = r"O|[BIESLUM](?:[-_].+)?"
METADATA = r"^#\s*\S.*\s=(?:\s|$)"
"""A comment such as `# text = plan B`, whatever it ends in."""
CONLLU_LINE = r"^[0-9]+(?:[-.][0-9]+)?(?:\t[^\t]+){9}$"
_TYPED = re.compile(r"[BIESLUM]-[^\W\d].*")


def is_typed_tag(value: object) -> bool:
    """Whether a value is a BIO-style tag with an entity type, such as `B-PER`."""
    return isinstance(value, str) and _TYPED.fullmatch(value) is not None


def is_tag(value: object) -> bool:
    """Whether a value is a BIO, BIOES or BILOU tag, with or without a type: `O`, `B`, `I-PER`."""
    return isinstance(value, str) and re.fullmatch(TAG, value) is not None


def _lines(text: str) -> list[list[str]]:
    lines = (line.split() for line in text.strip().splitlines() if not re.match(METADATA, line))
    return [own for own in lines if not own or not own[0].startswith("#") or is_tag(own[-1])]


def is_conllu(text: str) -> bool:
    """Whether a file's first line is a CoNLL-U word line, of ten tab-separated fields.

    Ten numbers would pass for a word's line too, but a word's fields leave some blank.
    """
    line = first_line(text)
    return re.match(CONLLU_LINE, line) is not None and "_" in line.split("\t")


def is_conll(text: str) -> bool:
    """Whether text is CoNLL: lines that end in tags.

    Under a header, blank lines must part the sentences.
    """
    if is_conllu(text):
        return True
    lines = _lines(text)
    filled = [fields for fields in lines if fields]
    if not filled or (len(filled[0]) == 1 and "," in filled[0][0]):
        return False
    if filled[0][0] in BOUNDARIES or is_tag(filled[0][-1]):
        return True
    named = any(folded(name) in SENTENCE for name in filled[0])
    return len(filled) > 1 and is_tag(filled[1][-1]) and [] in lines and not named


def is_surely_conll(text: str) -> bool:
    """Whether text is unmistakably CoNLL. Other classes may be called B or O, but hardly B-PER."""
    lines = _lines(text)
    typed = any(is_typed_tag(field) for fields in lines for field in fields[-2:])
    is_table = [] not in lines and all(len(fields) == 1 for fields in lines)
    return is_conllu(text) or (typed and not is_table and is_conll(text))
