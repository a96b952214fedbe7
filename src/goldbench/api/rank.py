"""`rank`: scores that were made elsewhere."""

from dataclasses import replace
from typing import Any, Literal

from goldbench.api.keyword_help import explained
from goldbench.core.errors import InputError, inapplicable, keyword
from goldbench.core.options import Options
from goldbench.io.formats.hints import Hints
from goldbench.io.formats.tables import read_table
from goldbench.io.schema.counts import expanded
from goldbench.report.report import Report
from goldbench.scoring.fingerprint import fingerprinted
from goldbench.scoring.ranking import rank_systems
from goldbench.scoring.score_table import read_scores
from goldbench.studies.preferences.ranking import rank_preferences
from goldbench.studies.preferences.reading import side_names


@explained(
    lower_is_better="True if the scores are errors or losses.",
)
def rank(
    data: Any,
    *,
    lower_is_better: bool = False,
    group: str | Literal[False] | None = None,
    test: str | None = None,
    margin: float | None = None,
    level: float = 0.95,
    seed: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    count: str | None = None,
) -> Report:
    """Which system leads, given its scores per fold or per data set, or pairwise preferences?

    `data` is a path, a frame or a dict with one column per system. The columns `dataset`,
    `repeat` (or `run`) and `fold` are keys. With none of them, each row is a data set.
    Or it has the columns `a`, `b` and `winner`; then `group` names the column of judges.
    """
    table = read_table(data, Hints(sheet, encoding, records))
    options = Options(test=test, margin=margin, level=level, seed=seed)
    if side_names(table) is not None:
        if lower_is_better:
            raise inapplicable("lower_is_better", "preferences")
        votes = table if count is None else expanded(table, count)
        return Report(rank_preferences(votes, options, group=group))
    if count is not None:
        raise inapplicable("count", "scores")
    if group:
        raise InputError(
            f"{keyword('group')} is for preferences (a, b, winner), not scores. Leave it out."
        )
    scores = replace(read_scores(table), best="low" if lower_is_better else "high")
    result = fingerprinted(
        rank_systems(scores, options), (table.column(name).series() for name in table.names)
    )
    return Report(replace(result, findings=[*table.findings, *result.findings]))
