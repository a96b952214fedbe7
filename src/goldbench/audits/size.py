"""Large enough? The precision that the test rows allow, and the rows that more would take."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldbench.audits.model import NAME
from goldbench.audits.outcome import NotRun, Outcome, short
from goldbench.audits.study import Study
from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, counted, keyword, listed
from goldbench.core.findings import FindingType
from goldbench.core.result import Listing
from goldbench.inference import power

TEST_SET_SMALL = FindingType(
    "test-set-small", "warning", "The test set is too small for a precise score."
)
TEST_SET_PRECISION = FindingType(
    "test-set-precision", "info", "How precise a score this test set can give."
)
CLASS_SMALL = FindingType(
    "class-small",
    "warning",
    "A class has too few test rows for its recall to be measured well.",
    "Label more rows of these classes, or merge them with others.",
)

_WIDTH, _GAP = 0.05, 0.02
_WIDTH_OF_MAE, _GAP_OF_MAE = 0.1, 0.05
_FINEST = 1e-4
_FEW_ROWS = 100
_FEW_IN_A_CLASS = 10


@dataclass(frozen=True)
class _Basis:
    """The score that the sums assume, and where it comes from."""

    value: float
    deviation: float
    """The standard deviation of one row."""
    design_effect: float
    cautious: float
    """Of the accuracies that the rows allow, the one that takes the most rows."""
    source: str
    is_share: bool

    def width(self, rows: int, level: float) -> float:
        if self.is_share:
            return power.share_width(self.value, rows / self.design_effect, level)
        return 2 * power.mean_half_width(self.deviation, rows / self.design_effect, level)


def check(study: Study) -> Outcome:
    """Sample size analysis: the test set's precision, and rows needed for a width or power."""
    rows = _test_rows(study)
    basis, options = _basis(study, rows), study.options
    width = basis.width(len(rows), options.level)
    needs = [_for_width(study, basis), _for_gap(study, basis)]
    for need in needs:
        need["rows"] = math.ceil(need["rows"] * basis.design_effect)
    opening = f"If it is really {short(basis.cautious, 3)}, an" if basis.is_share else "An"
    facts = (
        f"{counted(len(rows), 'test row')} can tell {study.metric} to within "
        f"±{short(width / 2)} if it is near {short(basis.value, 3)} ({basis.source}). "
        f"{opening} interval {short(needs[0]['size'])} wide takes {needs[0]['rows']:,} rows; "
        f"to find a gap of {short(needs[1]['size'])} with {options.power * 100:g}% power takes "
        f"{needs[1]['rows']:,}{needs[1].pop('assumption')}."
    )
    if basis.is_share:
        needs = [need | {"accuracy": basis.cautious} for need in needs]
    asked = [need["rows"] for need in needs if getattr(options, need["goal"]) is not None]
    small = len(rows) < max(asked) if asked else len(rows) < _FEW_ROWS * basis.design_effect
    evidence = {"test_rows": len(rows), "width": width, study.metric: basis.value} | {
        f"rows_for_{need['goal']}": need["rows"] for need in needs
    }
    if small:
        remedy = "Label more test rows, or cross-validate so that every row is tested."
        finding = TEST_SET_SMALL(facts, remedy, evidence)
    else:
        remedy = f"Pass {keyword('width')} or {keyword('gap')} to ask for others."
        finding = TEST_SET_PRECISION(facts, remedy, evidence)
    table = Listing("Test rows needed", needs)
    answer = f"{study.metric} to within ±{short(width / 2)}"
    return Outcome([finding], {"rows_needed": table}, answer=answer)


def check_classes(study: Study) -> Outcome:
    """Finds classes with too few test rows to estimate recall, which rests on those rows alone."""
    classes, rows, level = study.need_classes(), _test_rows(study), study.options.level
    codes, count = classes.codes[rows], len(classes.names)
    sizes = np.bincount(codes, minlength=count)
    pairs = np.unique(study.data.units[rows] * count + codes)
    units = np.bincount(pairs % count, minlength=count)
    each = power.rows_for_share(0.5, _wanted(study, "width", _WIDTH, 1), level)
    table = [
        {
            "class": name,
            "rows": int(size),
            "recall_within": power.share_width(0.5, worth, level) / 2 if size else None,
            "test_rows_needed": math.ceil(each * len(rows) / worth) if size else None,
        }
        for name, size, worth in zip(classes.names, sizes, units, strict=True)
    ]
    tables = {"class_precision": Listing("Precision of each class's recall, at worst", table)}
    few = [code for code in np.argsort(units, kind="stable") if units[code] < _FEW_IN_A_CLASS]
    if not few:
        return Outcome(tables=tables)
    names = [classes.names[code] for code in few]
    half_width = power.share_width(0.5, max(units[few].max(), 1), level) / 2
    message = (
        f"{counted(len(few), 'class')} ({listed(names)}) {'has' if len(few) == 1 else 'have'} "
        f"fewer than {_FEW_IN_A_CLASS} test {study.unit}s, so recall there may be off by "
        f"{half_width:.2f} or more."
    )
    evidence = {"classes": names, "sizes": sizes[few].tolist()}
    return Outcome([CLASS_SMALL(message, evidence=evidence)], tables)


def _test_rows(study: Study) -> Ints:
    """The labelled rows of the test file, or if it has none, those of the first file."""
    rows = study.data.with_gold(study.data.test)
    return rows if len(rows) else study.need_gold(study.data.training)


def _known_scores(study: Study, rows: Ints) -> tuple[Ints, Floats, str]:
    data = study.data
    answered, scores = study.own_scores(rows)
    if len(answered):
        return answered, scores, "as the given predictions have it"
    if data.probabilities is not None:
        answered = rows[~np.isnan(data.probabilities[rows, 0])]
        if len(answered):
            hits = data.probabilities[answered].argmax(axis=1) == data.gold[answered]
            return answered, hits.astype(np.float64), "as the given probabilities have it"
    model = study.need_model()
    at = model.test if len(model.test) else model.training
    return model.rows[at], model.scores(model.unseen[at], at), f"as the {NAME} has it"


def _basis(study: Study, rows: Ints) -> _Basis:
    data, is_share = study.data, study.data.numbers is None
    try:
        answered, scores, source = _known_scores(study, rows)
    except NotRun:
        if is_share:
            design_effect = len(rows) / len(np.unique(data.units[rows]))
            return _Basis(0.5, 0.5, design_effect, 0.5, "the worst case", is_share)
        answered, source = rows, "as a constant guess has it"
        scores = np.abs(data.gold[rows] - np.median(data.gold[rows]))
    mean, rows_seen = study.average(answered, scores), len(scores)
    squares = float(np.square(scores - mean.value).sum())
    if not (is_share or squares > 0):
        raise NotRun("the errors do not vary")
    design_effect = rows_seen / mean.units
    if mean.variance and mean.units < rows_seen:
        design_effect = max(mean.variance * rows_seen**2 / squares, 1.0)
    low, high = mean.bounds(study.options.level)
    cautious = 0.5 if math.isnan(low) else min(max(0.5, low), high)
    deviation = math.sqrt(squares / max(rows_seen - 1, 1))
    return _Basis(mean.value, deviation, design_effect, cautious, source, is_share)


def _wanted(study: Study, name: str, default: float, scale: float) -> float:
    value: float | None = getattr(study.options, name)
    if value is None:
        return float(f"{default:.2g}")
    if study.data.numbers is None and not _FINEST <= value < 1:
        raise InputError(
            f"{name} is {value:g}, and accuracy runs from 0 to 1. Give a share from {_FINEST:g} "
            f"to below 1, such as {default:g}."
        )
    if value < _FINEST * scale:
        raise InputError(
            f"{name} is {value:g}, too fine beside errors of about {scale:.2g}. "
            f"Give it in the label's units, such as {default:.2g}."
        )
    return value


def _for_width(study: Study, basis: _Basis) -> dict[str, Any]:
    level = study.options.level
    if basis.is_share:
        width = _wanted(study, "width", _WIDTH, 1)
        rows = power.rows_for_share(basis.cautious, width, level)
    else:
        width = _wanted(study, "width", _WIDTH_OF_MAE * basis.value, basis.deviation)
        rows = power.rows_for_mean(basis.deviation, width, level)
    return {"goal": "width", "size": width, "power": None, "disagreement": None, "rows": rows}


def _for_gap(study: Study, basis: _Basis) -> dict[str, Any]:
    """The test rows needed to detect a difference between two systems with the wanted power.

    Systems that err independently are the hard case: real ones share their mistakes.
    """
    options = study.options
    assumption, split = ", or fewer for systems that share their mistakes", options.disagreement
    if not basis.is_share:
        if split is not None:
            raise InputError("disagreement is about right and wrong classes. Leave it out.")
        gap = _wanted(study, "gap", _GAP_OF_MAE * basis.value, basis.deviation)
        # The worse system's errors are larger, and so vary more.
        deviation = basis.deviation * math.hypot(1, 1 + gap / basis.value)
        rows = power.rows_for_mean_difference(gap, deviation, options.level, options.power)
    else:
        gap = _wanted(study, "gap", _GAP, 1)
        if split is None:
            better = max(basis.cautious, 1 - basis.cautious, gap)
            split = gap + 2 * (better - gap) * (1 - better)
        elif split < gap:
            raise InputError(
                f"disagreement is {split:g}, but systems {gap:g} apart differ on at least that "
                "share of rows. Give a larger disagreement or a smaller gap."
            )
        else:
            assumption = f" if the systems differ on {split * 100:g}% of rows"
        rows = power.rows_for_share_difference(gap, split, options.level, options.power)
    need = {"goal": "gap", "size": gap, "power": options.power, "disagreement": split, "rows": rows}
    return need | {"assumption": assumption}
