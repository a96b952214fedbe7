"""Which classes there are, which spellings name them, and which one is positive."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from goldbench.core.errors import InputError, keyword, listed, quoted, suggestion
from goldbench.core.findings import FindingType
from goldbench.core.labels import label_key, label_name
from goldbench.core.result import Finding
from goldbench.tasks.confusion import MOST_CLASSES

LABEL_CASE = FindingType("label-case", "warning", "Labels differ only in case.")

_USUAL_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"))


@dataclass
class ClassBook:
    """Gives each class a code: the gold's classes first, then any that only systems name."""

    names: list[str]
    findings: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._codes = {label_key(name): code for code, name in enumerate(self.names)}
        self._first = dict(self._codes)

    @cached_property
    def _by_case(self) -> dict[str, int]:
        folded = Counter(key.casefold() for key in self._first)
        return {
            key.casefold(): code for key, code in self._first.items() if folded[key.casefold()] == 1
        }

    def find(self, name: object) -> int | None:
        return self._codes.get(label_key(name))

    def add(self, name: object) -> int:
        code = self._codes.setdefault(label_key(name), len(self.names))
        if code == len(self.names):
            self.names.append(label_name(name))
        return code

    def codes(self, names: Sequence[str], system: str) -> list[int]:
        """The classes that a system's names stand for. A difference in case alone is forgiven."""
        codes, recased = [], []
        for name in names:
            code = self.find(name)
            if code is None and (code := self._by_case.get(label_key(name).casefold())) is not None:
                recased.append(name)
            codes.append(self.add(name) if code is None else code)
        if recased:
            message = (
                f"{system} writes {listed(recased)} in another case than the gold does; "
                "each was taken as the gold's class."
            )
            self.findings.append(LABEL_CASE(message))
        return codes


def check_class_count(count: int, column: str) -> None:
    """Raises if a column has more than `MOST_CLASSES` labels, as ids or free text would."""
    if count > MOST_CLASSES:
        raise InputError(
            f"{quoted(column)} holds {count:,} different labels, and the limit is "
            f"{MOST_CLASSES:,} classes. If it holds ids, name the right column; if it holds "
            f"numbers or free text, pass {keyword('task', 'regression')} or "
            f"{keyword('task', 'text')}."
        )


def stated_positive(book: ClassBook, positive: object, gold_classes: int) -> int:
    """The code of the positive class that the user named.

    An unknown one is added if the data has only one class, of an unlike name. Otherwise it raises.
    """
    code = book.find(positive)
    if code is not None:
        return code
    near = suggestion(str(positive), book.names)
    # A sample may hold no positive at all; a near miss is more likely a typo.
    if gold_classes == 1 and len(book.names) == 1 and not near:
        return book.add(positive)
    raise InputError(
        f"The positive class {quoted(positive)} is none of the classes "
        f"{listed(book.names)}.{near} Give it as the data spells it or, if these rows lack it, "
        f"list it in {keyword('classes')}."
    )


def usual_positive(book: ClassBook, candidates: Sequence[str]) -> int | None:
    """The positive class of 0/1, -1/1, true/false or yes/no. Sort order never decides."""
    keys = {label_key(name).casefold(): name for name in candidates}
    for negative, positive in _USUAL_PAIRS:
        if len(keys) == len(candidates) and set(keys) <= {negative, positive}:
            if len(book.names) == 1:
                book.add(negative if positive in keys else positive)
            return book.add(keys.get(positive, positive))
    return None
