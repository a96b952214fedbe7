"""How often the 95% intervals of `raters`, `--raters`, preferences and usage logs hold the truth.

    python -m benchmarks.human_coverage [TRIALS] [WORD]

Each setting draws data of a given size and returns its estimates. The true values are the same
estimates on one very large sample. WORD keeps the settings whose name holds it.
"""

import sys
from collections import defaultdict
from functools import partial

import numpy as np
from scipy.special import expit

from goldbench.api.human import evaluate_with_raters
from goldbench.core.options import Options
from goldbench.io.formats.tables import read_table
from goldbench.io.sources import Sources
from goldbench.studies.ab_tests.reading import compare_arms
from goldbench.studies.preferences.ranking import rank_preferences
from goldbench.studies.raters.agreement import Agreement
from goldbench.studies.raters.ratings import read_ratings

LARGE = 100_000


def noisy(rng, truth, classes, slip, raters):
    """A slip is a class at random. Some items invite more slips than others."""
    chance = slip * rng.uniform(0.2, 1.8, (len(truth), 1))
    slips = rng.random((len(truth), raters)) < chance
    return np.where(slips, rng.integers(classes, size=slips.shape), truth[:, None]).astype(float)


def wide(cells):
    return {"item": np.arange(len(cells)), **{f"r{i}": own for i, own in enumerate(cells.T)}}


def agreement(cells, scale, options):
    found = Agreement(read_ratings(wide(cells)), scale, options)
    return {name: found.estimate(name, found.menu[name]()) for name in found.metrics}


def labels(shares, slip, raters, gaps, rng, size, options):
    cells = noisy(rng, rng.choice(len(shares), size, p=shares), len(shares), slip, raters)
    cells[rng.random(cells.shape) < gaps] = np.nan
    return agreement(cells, "nominal", options)


def grades(scale, noise, raters, rng, size, options):
    cells = rng.normal(3.3, 1.1, (size, 1)) + rng.normal(0, noise, (size, raters))
    return agreement(cells.round().clip(1, 5), scale, options)


def measurements(scale, noise, rng, size, options):
    cells = np.exp(rng.normal(2, 0.4, (size, 1)) + rng.normal(0, noise, (size, 3)))
    found = agreement(cells.round(1), scale, options)
    return {"krippendorff_alpha": found["krippendorff_alpha"]}


def humans(slip, raters, rng, size, options):
    truth = rng.integers(3, size=size)
    cells = noisy(rng, truth, 3, slip, raters + 1)
    data = {"id": np.arange(size), "truth": truth, "prediction": cells[:, 0]}
    result = evaluate_with_raters(Sources(data=data), wide(cells[:, 1:]), options)[0]
    found = {one.system: one for one in result.estimates if one.metric == "accuracy_vs_raters"}
    return {**found, "gap": result.comparisons[0]}


def preferences(strengths, ties, per_user, rng, size, options):
    k, rows = len(strengths), size * per_user
    a, user = rng.integers(k, size=rows), np.arange(rows) // per_user
    b = (a + rng.integers(1, k, size=rows)) % k
    taste = np.array(strengths) + rng.normal(0, per_user > 1, (size, k))
    wins = rng.random(rows) < expit(taste[user, a] - taste[user, b])
    winner = np.where(rng.random(rows) < ties, "tie", np.where(wins, "a", "b"))
    table = read_table({"a": a, "b": b, "winner": winner, "user": user})
    result = rank_preferences(table, options, "user" if per_user > 1 else None)
    last = {one.metric: one for one in result.estimates}
    return {**last, "gap": result.comparisons[k - 2]}


def arms(outcome, per_user, crossed, rng, size, options):
    """`size` users in each arm, who come back `per_user` times on average."""
    user = np.repeat(np.arange(2 * size), rng.geometric(1 / per_user, 2 * size))
    arm = np.arange(len(user)) % 2 if crossed else user % 2
    mood = rng.normal(0, per_user > 1, 2 * size)[user] + 0.3 * arm
    group = user if per_user > 1 else None
    result = compare_arms(None, arm, outcome(rng, mood), group, options)
    return {"arm": result.estimates[0], "gap": result.comparisons[0]}


def success(odds):
    return lambda rng, mood: rng.random(len(mood)) < expit(odds + mood)


def stars(rng, mood):
    return rng.normal(4.4 + 0.5 * mood, 1.1).round().clip(1, 5)


SETTINGS = {
    "agreement: 2 raters, 2 classes": partial(labels, [0.5, 0.5], 0.2, 2, 0),
    "agreement: 2 raters, nearly perfect": partial(labels, [0.5, 0.5], 0.01, 2, 0),
    "agreement: 2 raters, a rare class": partial(labels, [0.9, 0.1], 0.05, 2, 0),
    "agreement: 3 raters, nearly perfect": partial(labels, [0.5, 0.3, 0.2], 0.01, 3, 0),
    "agreement: 5 raters, gaps": partial(labels, [0.4, 0.3, 0.2, 0.1], 0.3, 5, 0.3),
    "agreement: 12 raters, weak": partial(labels, [0.6, 0.4], 0.6, 12, 0),
    "agreement: ordinal grades": partial(grades, "ordinal", 0.5, 2),
    "agreement: ordinal, nearly perfect": partial(grades, "ordinal", 0.03, 3),
    "agreement: interval, skewed": partial(measurements, "interval", 0.15),
    "agreement: ratio": partial(measurements, "ratio", 0.15),
    "humans: 3 raters": partial(humans, 0.25, 3),
    "humans: 5 raters, nearly perfect": partial(humans, 0.02, 5),
    "preferences: 2 systems": partial(preferences, [0, 0.5], 0, 1),
    "preferences: 2 systems, lopsided": partial(preferences, [0, 3], 0, 1),
    "preferences: 4 systems, ties": partial(preferences, [0, 0.3, 0.6, 1.2], 0.3, 1),
    "preferences: 4 systems, 8 per user": partial(preferences, [0, 0.3, 0.6, 1.2], 0.1, 8),
    "arms: success": partial(arms, success(0), 1, False),
    "arms: rare success": partial(arms, success(-3), 1, False),
    "arms: success, 6 per user": partial(arms, success(-1), 6, False),
    "arms: success, users in both": partial(arms, success(-1), 6, True),
    "arms: stars": partial(arms, stars, 1, False),
    "arms: stars, 6 per user": partial(arms, stars, 6, False),
}


def coverage(setting, sizes, trials, large=LARGE):
    """For each size and estimate, the share of the intervals given that held the true value."""
    rng = np.random.default_rng(0)
    whole = setting(rng, large, Options(intervals=False))
    truth = {name: one.difference if name == "gap" else one.value for name, one in whole.items()}
    held = defaultdict(list)
    for size in sizes:
        for _ in range(trials):
            for name, one in setting(rng, size, Options()).items():
                if name in truth and not np.isnan(one.low):
                    held[size, name].append(one.low <= truth[name] <= one.high)
    return {key: float(np.mean(own)) for key, own in held.items()}


def main(trials="600", word=""):
    for name, setting in SETTINGS.items():
        if word in name:
            found = coverage(setting, (30, 200), int(trials))
            print(name)
            for size in (30, 200):
                shares = (f"{what} {share:.1%}" for (n, what), share in found.items() if n == size)
                print(f"  {size:>4}: {', '.join(shares)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
