"""Representative? The labels of the two files."""

import numpy as np

from goldbench.audits import two_samples
from goldbench.audits.outcome import FALSE_ALARMS, Outcome
from goldbench.audits.study import Study
from goldbench.core.result import Finding, Listing


def check(study: Study) -> Outcome:
    """Tests for label shift: other class shares or target values in test data than in training."""
    data = study.data
    study.need_learnable()
    first, second = (data.gold[rows] for rows in study.need_both_sides(labelled=True))
    tables = {}
    if data.classes is None:
        code, what, found = "shift-target", "labels differ", two_samples.of_numbers(first, second)
    else:
        code, what, names = "shift-class-mix", "mix of classes differs", study.need_classes().names
        sides = [gold.astype(np.intp) for gold in (first, second)]
        found = two_samples.of_categories(sides[0], sides[1], names)
        shares = [(np.bincount(one, minlength=len(names)) / len(one)).tolist() for one in sides]
        rows = zip(names, *shares, strict=True)
        listed = [dict(zip(("class", "training", "test"), row, strict=True)) for row in rows]
        tables["class_mix"] = Listing("Share of each class", listed)
    if found.p_value > FALSE_ALARMS:
        return Outcome(tables=tables)
    finding = Finding(
        code,
        "warning" if found.notable else "info",
        f"The {what}{'' if found.notable else ' slightly'} from training to test data: "
        f"{found.change}.",
        "Most metrics depend on it. Split at random, or make sure that the test data is like the "
        "data in use.",
        {"effect": found.effect, "p_value": found.p_value, "change": found.change},
    )
    return Outcome([finding], tables)
