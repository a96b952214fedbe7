"""Representative? The labels of the two files."""

import numpy as np

from goldbench.audits import two_samples
from goldbench.audits.outcome import FALSE_ALARMS, Outcome
from goldbench.audits.study import Study
from goldbench.core.findings import FindingType
from goldbench.core.result import Listing

SHIFT_TARGET = FindingType(
    "shift-target",
    "warning",
    "The gold's values are distributed differently in the training and the test data.",
)
SHIFT_CLASS_MIX = FindingType(
    "shift-class-mix",
    "warning",
    "The mix of classes differs between the training and the test data.",
)


def check(study: Study) -> Outcome:
    """Tests for label shift: other class shares or target values in test data than in training."""
    data = study.data
    study.need_learnable()
    first, second = (data.gold[rows] for rows in study.need_both_sides(labelled=True))
    tables = {}
    if data.classes is None:
        kind, what, found = SHIFT_TARGET, "labels differ", two_samples.of_numbers(first, second)
    else:
        kind, what, names = SHIFT_CLASS_MIX, "mix of classes differs", study.need_classes().names
        sides = [gold.astype(np.intp) for gold in (first, second)]
        found = two_samples.of_categories(sides[0], sides[1], names)
        shares = [(np.bincount(one, minlength=len(names)) / len(one)).tolist() for one in sides]
        rows = zip(names, *shares, strict=True)
        listed = [dict(zip(("class", "training", "test"), row, strict=True)) for row in rows]
        tables["class_mix"] = Listing("Share of each class", listed)
    if found.p_value > FALSE_ALARMS:
        return Outcome(tables=tables)
    finding = kind(
        f"The {what}{'' if found.notable else ' slightly'} from training to test data: "
        f"{found.change}.",
        "Most metrics depend on it. Split at random, or make sure that the test data is like the "
        "data in use.",
        {"effect": found.effect, "p_value": found.p_value, "change": found.change},
        severity="warning" if found.notable else "info",
    )
    return Outcome([finding], tables)
