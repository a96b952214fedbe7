"""Flat arrays are read without Polars, and must give what lists give."""

import numpy as np
import pytest

import goldbench as gb

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=300)
SCORE = (RNG.random(300) + TRUTH) / 2.2
AMOUNT = RNG.normal(50, 5, 300)
CASES = {
    "labels": {"truth": TRUTH, "prediction": SCORE > 0.4},
    "both": {"truth": TRUTH, "prediction": (SCORE > 0.4) * 1, "score": SCORE},
    "reversed": {"truth": TRUTH, "score": 1 - SCORE},
    "swapped": {"truth": TRUTH, "prediction": (SCORE < 0.4) * 1},
    "identical": {"truth": AMOUNT, "prediction": AMOUNT},
    "ids": {"truth": np.arange(300), "prediction": TRUTH},
    "padded": {"truth": np.where(SCORE > 0.8, -999, AMOUNT), "prediction": AMOUNT + SCORE},
    "gaps": {"truth": AMOUNT, "prediction": np.where(SCORE > 0.8, np.nan, AMOUNT + SCORE)},
    "unequal": {"truth": TRUTH, "score": SCORE[1:]},
    "unanswered": {"truth": TRUTH},
    "weighted": {"truth": TRUTH, "score": SCORE, "weight": AMOUNT},
    "big-endian": {"truth": TRUTH.astype(">i4"), "score": SCORE.astype(">f8")},
}


def outcome(given, **options):
    try:
        return gb.score(**given, **options).to_dict()
    except gb.InputError as error:
        return str(error)


@pytest.mark.parametrize("options", [{}, {"task": "regression"}, {"missing": "drop"}], ids=str)
@pytest.mark.parametrize("case", CASES)
def test_arrays_give_the_result_or_the_error_of_lists(case, options):
    lists = {role: values.tolist() for role, values in CASES[case].items()}
    for intervals in (False, True):
        given = options | {"intervals": intervals}
        assert outcome(CASES[case], **given) == outcome(lists, **given)


@pytest.mark.parametrize(
    ("case", "code"),
    [
        ("reversed", "scores-reversed"),
        ("swapped", "classes-swapped"),
        ("identical", "prediction-equals-truth"),
        ("ids", "id-as-truth"),
    ],
)
def test_a_bare_score_is_checked_like_any_other(case, code):
    assert code in [one.code for one in gb.score(**CASES[case], intervals=False).findings]
