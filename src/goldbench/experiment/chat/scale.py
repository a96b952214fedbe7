"""What a judge may answer, and the grade that each answer stands for."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from goldbench.io.columns.cells import GRADE_WORDS

# A lone letter means whatever the prompt said, so it is a grade only where it is declared.
_USUAL = {word: grade for word, grade in GRADE_WORDS.items() if len(word) > 1}
_USUAL |= {"true": 1.0, "false": 0.0}
_DECORATION = "*_`\"'.:!()[] \n"


@dataclass(frozen=True)
class Scale:
    """Declared grades, or a range of numbers. With neither: any number, or pass and its like."""

    grades: Mapping[str, float]
    ends: tuple[float, float] | None = None

    @property
    def range(self) -> tuple[float, float] | None:
        """The lowest and the highest grade, if they are declared."""
        values = self.grades.values()
        return (min(values), max(values)) if values else self.ends

    @property
    def wanted(self) -> str:
        """What an answer must be, for a message."""
        if self.ends is not None:
            return f"a number from {self.ends[0]:g} to {self.ends[1]:g}"
        return " or ".join(self.grades) or "a number, or a word such as pass or fail"

    @cached_property
    def _by_word(self) -> Mapping[str, float]:
        return {_bare(word): grade for word, grade in self.grades.items()}

    def grade(self, answer: str | None) -> float:
        """NaN for an answer that is no grade."""
        word = _bare(answer or "")
        if self.grades:
            return self._by_word.get(word, math.nan)
        low, high = self.ends or (-math.inf, math.inf)
        with suppress(ValueError):
            # Not stripped of dots in front, which would make 5 of .5.
            number = float((answer or "").strip(_DECORATION.replace(".", "")).rstrip(_DECORATION))
            return number if math.isfinite(number) and low <= number <= high else math.nan
        return math.nan if self.ends else _USUAL.get(word, math.nan)


def _bare(text: str) -> str:
    return text.strip(_DECORATION).casefold()
