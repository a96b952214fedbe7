"""Populations in which what decides a metric is seldom drawn: rare classes and heavy tails."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from benchmarks.validity import public_data
from benchmarks.validity.populations import SIZE, Population, binary, mirrored, noises


def long_tail(rng: np.random.Generator, *, classes: int) -> Population:
    """Class i is as common as 1 / i², and the rarer it is, the more often it is missed."""
    mix = np.arange(1.0, classes + 1) ** -2
    truth, guess = rng.choice(classes, (2, SIZE), p=mix / mix.sum())
    skill = np.linspace(1.3, -0.7, classes)[truth]
    own = zip(noises(rng, (SIZE,)), (0, 0, 0.3), strict=True)
    return mirrored(truth, [np.where(n < skill + k, truth, guess) for n, k in own], "prediction")


def rare_digits(rng: np.random.Generator) -> Population:
    """Each digit is half as common as the one before."""
    truth = public_data.table("digits")["target"].to_numpy()
    rows = rng.choice(len(truth), SIZE // 4, p=0.5**truth / (0.5**truth).sum())
    answers = [own.argmax(axis=1)[rows] for own in public_data.answers("digits")]
    return mirrored(truth[rows], answers, "prediction")


def spending(rng: np.random.Generator) -> Population:
    """Lognormal costs, of which each system knows some of the causes."""
    risk = rng.standard_normal(SIZE)
    truth = np.exp(7 + 0.8 * risk + rng.standard_normal(SIZE))
    own = zip(noises(rng, (SIZE,)), (0.5, 0.5, 0.2), strict=True)
    return mirrored(truth, [np.exp(7.4 + 0.8 * (risk + k * n)) for n, k in own], "prediction")


def doctor_visits(rng: np.random.Generator) -> Population:
    truth = public_data.table("randhie")["mdvis"].to_numpy(float)
    return mirrored(truth, public_data.answers("randhie"), "prediction")


def overconfident(rng: np.random.Generator) -> Population:
    """2% positives, and probabilities whose logits are half as large again as they should be."""
    calibrated = binary(rng, auc=0.9, positives=0.02)
    answers = {name: expit(1.5 * logit(own)) for name, own in calibrated.answers.items()}
    return Population(calibrated.truth, answers, "score")


def poor_health(rng: np.random.Generator) -> Population:
    """1.5% of the people say that their health is poor."""
    frame = public_data.table("randhie")
    truth = frame["hlthp"].to_numpy(int)
    views = (["mdvis", "disea"], ["physlm", "lpi"], ["mdvis", "disea", "physlm", "lpi"])
    answers = [public_data.out_of_fold(frame[view], truth, "classes")[:, 1] for view in views]
    return mirrored(truth, answers, "score")


def downsampled(rng: np.random.Generator) -> Population:
    """One negative in 100 was kept, and weighs 100."""
    rows = binary(rng, auc=0.9, positives=0.3)
    return replace(rows, weight=np.where(rows.truth == 1, 1.0, 100.0))


def skewed_weights(rng: np.random.Generator) -> Population:
    """Lognormal weights, as in a survey or by revenue. The heavy rows are b's worst."""
    size = rng.standard_normal(SIZE)
    truth = rng.normal(100, 20, SIZE)
    own = zip(noises(rng, (SIZE,)), (1, 1, 0.8 * np.exp(0.2 * size)), strict=True)
    answers = [truth + noise * scale for noise, scale in own]
    return mirrored(truth, answers, "prediction", weight=np.tile(np.exp(1.5 * size), 2))


def near_twins(rng: np.random.Generator) -> Population:
    """Scores that differ by a thirtieth of their spread, so that few labels flip."""
    truth, shared = (rng.random(SIZE) < 0.3) * 1, rng.standard_normal(SIZE)
    own = zip(noises(rng, (SIZE,)), (1.2, 1.2, 1.21), strict=True)
    return mirrored(truth, [expit(gap * truth + shared + n / 20 - 1) for n, gap in own], "score")
