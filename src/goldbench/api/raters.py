"""`raters`: agreement between annotators, and their consensus."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from goldbench.api.keyword_help import explained
from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.files import replacing
from goldbench.core.findings import FindingType
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.io.formats.formulas import write_escaped
from goldbench.io.formats.hints import Hints
from goldbench.report.report import Report
from goldbench.scoring.fingerprint import fingerprinted
from goldbench.studies.raters.ratings import Layout, read_ratings
from goldbench.studies.raters.review import Choices, Method, headline, review
from goldbench.studies.raters.scales import ScaleName
from goldbench.tasks.options import label_list

CONSENSUS_WRITTEN = FindingType(
    "consensus-written",
    "info",
    "The raters' consensus was written to a file.",
    f"Pass it to `score` with {keyword('gold')}.",
)


@explained(
    item="Name of the column of items.",
    rater="Name of the column of raters, or a list of each rater's own column.",
    rating="Name of the column of ratings.",
    scale="Level of measurement: by default nominal, or interval for fractions.",
    classes="The ratings from lowest to highest.",
    metrics="A coefficient of agreement, such as fleiss_kappa, or a list of them.",
    method="How the consensus is found: by default the majority, or the mean of measurements.",
    consensus="Path of a CSV file to write the consensus to, as a gold standard.",
)
def raters(
    data: Any,
    *,
    item: str | None = None,
    rater: str | Sequence[str] | None = None,
    rating: str | None = None,
    scale: ScaleName | None = None,
    classes: Sequence[Any] | None = None,
    metrics: str | Sequence[str] | None = None,
    method: Method | None = None,
    consensus: str | os.PathLike[str] | None = None,
    level: float = 0.95,
    seed: int = 0,
    intervals: bool = True,
    sheet: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    na: Any = None,
) -> Report:
    """Do the annotators agree, and what is their consensus?

        gb.raters("ratings.csv")["krippendorff_alpha"]
        gb.raters({"ann": a, "bo": b}, scale="ordinal").tables["consensus"]

    `data` is a path, a frame, a dict or a matrix, with the columns `item`, `rater` and `rating`,
    or with a row per item and a column per rater.
    """
    if consensus is not None:
        _check_target(Path(consensus), data)
    choices = Choices(scale=scale, method=method)
    options = Options(
        metrics=metrics or (),
        level=level,
        seed=seed,
        intervals=intervals,
    ).changed(classes=None if classes is None else list(classes))
    named = [rater] if isinstance(rater, str) else [] if rater is None else list(rater)
    layout = Layout(item=item, rater=named, rating=rating)
    ratings = read_ratings(
        data, layout, Hints(sheet, encoding, records), [] if na is None else label_list("na", na)
    )
    parts = (ratings.item, ratings.rater, ratings.rating)
    cells = (pl.Series(own) for part in parts for own in (part.codes, part.names))
    result = fingerprinted(review(ratings, choices, options), cells)
    written = [] if consensus is None else _write(result.tables["consensus"].rows, Path(consensus))
    return Report(replace(result, headline=headline(result), findings=[*result.findings, *written]))


def _check_target(path: Path, data: Any) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"The consensus is written as CSV. Give {path} the ending .csv.")
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no such folder. Create it first.")
    if isinstance(data, str | os.PathLike) and path.resolve() == Path(data).resolve():
        raise InputError(f"The consensus would overwrite the ratings in {path}. Name another file.")


def _write(rows: Sequence[Mapping[str, Any]], path: Path) -> list[Finding]:
    with replacing(path) as scratch, scratch.open("wb") as file:
        write_escaped(pl.DataFrame(rows, infer_schema_length=None), file, ",", "\r\n")
    message = f"The consensus on {counted(len(rows), 'item')} is in {path}."
    return [CONSENSUS_WRITTEN(message)]
