"""What columns are usually called."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, TypeGuard

from goldbench.core.roles import COMMON, SCORE

NAME_THE_COLUMNS = (
    'Give it a header that names each value on a line, such as "prediction" or "prediction '
    'score". For a probability of each class, part bare numbers by commas under a header such as '
    '"prob_cat,prob_dog".'
)
_ALL_USUAL = frozenset(name for role in COMMON.values() for name in role.names)
MOST_NAMES = 1000
"""A longer list of text is values, and no list of columns."""

_ID_LIKE = re.compile(r"(?i:(^|[_ .-])(id|uuid|uid))$|[a-z]I[dD]$")
_KEY_LIKE = re.compile(
    r"(.*[_.])?(guid|qid|key|idx|file|file_?name|fname|file_?path|path|url|image|img)|[a-z]{1,9}id"
)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def shown(name: object) -> str:
    """A header without padding or invisible differences."""
    return " ".join(unicodedata.normalize("NFC", str(name)).replace("\ufeff", "").split())


def folded(name: object) -> str:
    """A column name normalized for matching: equal for `y_true`, `Y True ` and `y-true`."""
    return shown(name).casefold().replace(" ", "_").replace("-", "_")


def is_usual(name: str) -> bool:
    """Whether a column name is a conventional one for a common role, such as `y_true`."""
    return len(name) < 100 and folded(name) in _ALL_USUAL


def is_score_like(name: str) -> bool:
    """Whether a column of this name holds measures, whose spelling can never matter."""
    key = folded(name)
    return key.startswith("prob_") or key in SCORE.names


def is_id_like(name: str) -> bool:
    """Whether a column name ends in the word id, uid or uuid, as `user_id` and `userId` do."""
    return _ID_LIKE.search(name) is not None


def is_key_like(name: str) -> bool:
    """Whether a column of this name would name the items, if its cells all differed."""
    return is_id_like(name) or _KEY_LIKE.fullmatch(folded(name)) is not None


def words_of(name: str) -> list[str]:
    """A name's words in lower case: `modelName` and `model_name` both give `model` and `name`."""
    return [word.casefold() for word in _WORDS.findall(name)]


def are_names(value: object) -> TypeGuard[Sequence[str]]:
    """Whether a value is a list of texts, which may be the names of columns."""
    return (
        isinstance(value, list | tuple)
        and len(value) > 0
        and all(isinstance(name, str) for name in value)
    )


def names_among(*values: Any) -> list[str]:
    """The names of columns in what was given for some roles. Arrays hold none."""
    names: list[str] = []
    for value in values:
        if isinstance(value, str):
            names.append(value)
        elif isinstance(value, Mapping):
            names += [name for name in islice(value.values(), MOST_NAMES) if isinstance(name, str)]
        elif isinstance(value, list | tuple) and len(value) <= MOST_NAMES and are_names(value):
            names += value
    return names
