"""Tests on one difference for each fold of a cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.errors import InputError, keyword, listed, quoted, suggestion
from goldbench.core.findings import FindingType
from goldbench.core.options import Options
from goldbench.core.result import Comparison, Finding
from goldbench.inference.resampling import jackknife
from goldbench.inference.tests import paired
from goldbench.inference.tests.paired import Outcome

REPEATS_WOULD_HELP = FindingType(
    "repeats-would-help",
    "info",
    "A close call between systems may be settled by repeating the cross-validation.",
    "Set repeats = 10, and keep that verdict whichever way it falls.",
)
TEST_OVERSTATES_SIGNIFICANCE = FindingType(
    "test-overstates-significance",
    "warning",
    "A named test takes overlapping folds as independent.",
    f"Leave {keyword('test')} out for a test that corrects for this.",
)

TESTS = ("corrected_t", "paired_t", "5x2cv", "bayesian", "wilcoxon", "sign", "permutation")
_REPEATED = "corrected_t_repeated"
MODERATED = "corrected_t_moderated"
_CLOSE = 0.2
_ROWS_WORTH = 30
"""In degrees of freedom. No more, since rows do not show how models differ between folds."""
INDEPENDENT_TESTS = ("paired_t", "wilcoxon", "sign", "permutation")


@dataclass(frozen=True)
class Design:
    """The shape of a cross-validation."""

    folds: int
    repeats: int
    overlap: float
    """A fold's test rows over its training rows."""

    @property
    def default_test(self) -> str:
        return _REPEATED if self.repeats > 1 and self.folds > 1 else "corrected_t"

    def student(self, values: Floats, level: float) -> Outcome:
        """The default t interval and test.

        Repeats reuse the same rows, so they steady the mean and its variance but are not
        counted as new evidence: the variance factor stays that of a single pass.
        """
        unrepeated = 1 / self.folds - 1 / len(values) if self.default_test == _REPEATED else 0
        return paired.t_test(values, level, self.overlap + max(unrepeated, 0))

    def moderated(self, d: Floats, level: float, influence: Floats) -> Outcome:
        """One pass of few folds says little of its own variance, so the rows' steadies it.

        `influence` is that of each bucket of rows on the pooled difference.
        """
        expected = len(d) * float(influence @ influence)
        worth = min(_ROWS_WORTH, jackknife.support(influence))
        return paired.moderated_t(d, level, self.overlap, expected, worth)

    def advice(self, deciding: Sequence[Comparison]) -> list[Finding]:
        """Repeats take the luck of one split out of a difference, which can settle a close call."""
        close = [
            one for one in deciding if one.verdict == "inconclusive" and one.p_adjusted < _CLOSE
        ]
        if self.repeats > 1 or not close:
            return []
        message = (
            f"{close[0].system} against {close[0].against} is a close call, and part of the noise "
            "is the luck of one split into folds."
        )
        return [REPEATS_WOULD_HELP(message)]

    def check(self, name: str | None) -> list[Finding]:
        if name is not None and name not in (*TESTS, _REPEATED):
            raise InputError(
                f"There is no test {quoted(name)} for folds.{suggestion(name, TESTS)} "
                f"Choose one of {listed(TESTS, most=len(TESTS))}."
            )
        if name == "5x2cv" and (self.repeats, self.folds) != (5, 2):
            raise InputError(
                f"{keyword('test', '5x2cv')} needs 5 repeats of 2 folds, and there are "
                f"{self.repeats} of {self.folds}. Set folds = 2 and repeats = 5."
            )
        if name not in INDEPENDENT_TESTS:
            return []
        message = (
            f"The {name} test takes the folds as independent, but their training sets overlap, "
            "so it overstates significance."
        )
        return [TEST_OVERSTATES_SIGNIFICANCE(message)]

    def test(self, d: Floats, options: Options) -> tuple[str, Outcome]:
        name, level = options.test or self.default_test, options.level
        if name == "corrected_t":
            return name, paired.t_test(d, level, self.overlap)
        if name == "bayesian":
            return name, paired.bayesian_t(d, level, self.overlap, options.margin or 0.0)
        if name == "5x2cv":
            return name, paired.five_by_two(d.reshape(5, 2))
        if name in INDEPENDENT_TESTS:
            return name, independent_test(name, d, options)
        return name, self.student(d, level)


def independent_test(name: str, d: Floats, options: Options) -> Outcome:
    """Runs the named test on independent differences: paired t, permutation, sign or Wilcoxon."""
    if name == "paired_t":
        return paired.t_test(d, options.level)
    if name == "permutation":
        return paired.sign_flips(d, np.random.default_rng(options.seed))
    return paired.sign_test(d) if name == "sign" else paired.wilcoxon(d, split_zeros=True)
