"""Leaking? Rows that were made from other rows, as SMOTE (Chawla et al. 2002) makes them.

Such a row lies on the line between two others. In three dimensions or more, measured rows never do.
"""

import numpy as np
import polars as pl

from goldbench.audits.outcome import NotRun, Outcome
from goldbench.audits.study import Study
from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import listed
from goldbench.core.findings import FindingType

LEAKAGE_SYNTHETIC = FindingType(
    "leakage-synthetic",
    "warning",
    "Rows seem to be interpolated from others, as SMOTE makes them.",
    "Start from the original rows, and oversample inside each training fold.",
)

_FEWEST_COLUMNS, _MOST_COLUMNS = 3, 30
_FEWEST_VALUES = 20
_TRIED, _NEIGHBOURS = 150, 20
_MOST_COMPARED = 20_000
_MOST_CLASSES = 10
_STRAIGHT = {3: 1e-7, 4: 1e-6, 5: 1e-5, 6: 4e-5}
"""One plus the cosine of the angle at the middle row, by the number of columns. With more of them
chance comes less near a line, which leaves more room for rounding."""
_LEAST_SHARE = 0.1


def check(study: Study) -> Outcome:
    """Finds synthetic rows that interpolate between two others, as SMOTE oversampling does."""
    data = study.data
    points = _measurements(data.inputs)
    rows = data.with_gold(np.flatnonzero(~np.isnan(points).any(axis=1)))
    sets = {"": rows}
    if data.classes is not None:
        codes = data.classes.codes[rows]
        commonest = np.argsort(-np.bincount(codes, minlength=1))[:_MOST_CLASSES]
        sets = {data.classes.names[code]: rows[codes == code] for code in commonest}
    made = {name: _made(points, own) for name, own in sets.items() if len(own) > _NEIGHBOURS}
    made = {name: found for name, found in made.items() if found[1].mean() >= _LEAST_SHARE}
    if not made:
        return Outcome([])
    examples = np.sort(np.concatenate([tried[between] for tried, between in made.values()]))
    tested = examples[examples >= len(data.training)]
    if len(data.test) and not len(tested):
        # Oversampling the training rows alone is how it should be done.
        return Outcome([])
    share = max(between.mean() for _, between in made.values())
    where = "" if data.classes is None else f" of class {listed(list(made))}"
    finding = LEAKAGE_SYNTHETIC.doubt(
        f"At least {share:.0%} of the rows{where} lie on a line between two others, as "
        f"SMOTE or interpolation makes them ({data.mention(examples)}). Testing on rows made "
        "from training rows inflates every score.",
        evidence=data.evidence(examples) | {"share": round(float(share), 2)},
        note="some rows were made from other rows",
    )
    return Outcome([finding])


def _measurements(inputs: pl.DataFrame) -> Floats:
    """The columns of many different numbers, standardised. Points of a grid do lie on lines."""
    numeric = [
        one for one in inputs if one.dtype == pl.Float64 and one.null_count() < len(one) / 10
    ]
    counts = {
        one.name: one.head(_MOST_COMPARED).n_unique() for one in numeric[: 10 * _MOST_COLUMNS]
    }
    # A column with far fewer values than the others has been rounded too much to show a line.
    least = max(
        _FEWEST_VALUES, sorted(counts.values())[-_FEWEST_COLUMNS:][0] * 0.8 if counts else 0
    )
    varied = [name for name, count in counts.items() if count >= least]
    if len(varied) < _FEWEST_COLUMNS:
        raise NotRun(f"fewer than {_FEWEST_COLUMNS} columns of measurements")
    points = inputs.select(
        sorted(varied, key=lambda name: -counts[name])[:_MOST_COLUMNS]
    ).to_numpy()
    with np.errstate(all="ignore"):
        return np.asarray((points - np.nanmean(points, axis=0)) / np.nanstd(points, axis=0))


def _made(points: Floats, rows: Ints) -> tuple[Ints, Bools]:
    """Some of the rows, and whether each lies between two of its nearest neighbours."""
    tried = np.random.default_rng(0).choice(rows, min(len(rows), _TRIED), replace=False)
    own, among = points[tried], points[rows]
    lengths, nearest = np.einsum("ij,ij->i", among, among), []
    for block in np.array_split(own, max(1, len(own) * len(among) // 2**23)):
        nearest.append(
            np.argpartition(lengths - 2 * block @ among.T, _NEIGHBOURS)[:, : _NEIGHBOURS + 1]
        )
    steps = among[np.concatenate(nearest)] - own[:, None]
    # Rows that differ in a column or two are in line by chance.
    steps *= (np.count_nonzero(steps, axis=-1) >= _FEWEST_COLUMNS)[..., None]
    norms = np.linalg.norm(steps, axis=-1, keepdims=True)
    steps /= np.where(norms > 0, norms, 1)
    straight = _STRAIGHT[min(points.shape[1], max(_STRAIGHT))]
    return tried, np.asarray((steps @ steps.transpose(0, 2, 1)).min(axis=(1, 2)) < straight - 1)
