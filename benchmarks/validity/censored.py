"""A population of times to an event, of which some are censored."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from benchmarks.validity.populations import SIZE, Population, mirrored, noises


def survival(
    rng: np.random.Generator,
    *,
    censored: float,
    effect: float = 1.0,
    error: float = 0.7,
    lead: float = 1.4,
    steps: int | None = None,
    group_size: int = 1,
) -> Population:
    """Proportional hazards. Rows drop out at a steady rate, and the rest leave as the study ends.

    Time is scaled so that it ends at 1. With `steps`, durations are rounded up to that many.
    """
    hazard, chance = (noises(rng, (SIZE,), group_size)[0] for _ in range(2))
    fails = np.exp(-effect * hazard) * -log_ndtr(chance)
    fails /= np.quantile(fails, 1 - censored * 2 / 3)
    patience = rng.standard_exponential(SIZE)
    # The rate of dropping out at which the wanted share is censored.
    leaves = patience / np.quantile(np.where(fails < 1, patience / fails, 0), censored)
    duration, event = np.minimum(np.minimum(fails, leaves), 1), fails < np.minimum(leaves, 1)
    if steps is not None:
        duration = np.where(duration < 1, np.ceil(duration * (steps - 1)) / steps, 1)
    own = zip(noises(rng, (SIZE,), group_size), (1, 1, lead), strict=True)
    return mirrored(
        np.column_stack([duration, event]),
        [hazard + error * noise / skill for noise, skill in own],
        "score",
        keywords={"metrics": ["c_index", "c_index_uno", "auc_at@0.5"]},
        group_size=group_size,
        pack=_parted,
    )


def _parted(given: dict[str, Any]) -> dict[str, Any]:
    return given | {"truth": given["truth"][:, 0], "event": given["truth"][:, 1] == 1}


def event_risks(rng: np.random.Generator, **traits: Any) -> Population:
    """The same, with each score turned into a risk of an event by half of the study's time."""
    scored = survival(rng, **traits)
    risks = {name: -np.expm1(-0.4 * np.exp(own)) for name, own in scored.answers.items()}
    return replace(scored, answers=risks, keywords={"metrics": ["brier@0.5"]})
