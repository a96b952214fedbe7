"""What every verb returns."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from goldbench.core.errors import listed, suggestion
from goldbench.core.inputs import Fold, Inputs
from goldbench.core.labels import label_key
from goldbench.core.options import Options
from goldbench.core.result import BASELINE, Comparison, Curve, Estimate, Finding, Result
from goldbench.core.result_json import to_dict
from goldbench.report import formats, spreadsheet, terminal

if TYPE_CHECKING:
    import altair as alt
    import polars as pl


class Report:
    """A result, with ways to look it up, show it and save it."""

    def __init__(
        self,
        result: Result,
        inputs: Inputs | None = None,
        options: Options | None = None,
        folds: Sequence[Fold] = (),
    ) -> None:
        self._result = result
        # How the result was made, which recording and gating need.
        self._inputs, self._options, self._folds = inputs, options, folds

    @property
    def estimates(self) -> Sequence[Estimate]:
        return self._result.estimates

    @property
    def comparisons(self) -> Sequence[Comparison]:
        return self._result.comparisons

    @property
    def findings(self) -> Sequence[Finding]:
        return self._result.findings

    @property
    def curves(self) -> Sequence[Curve]:
        return self._result.curves

    @property
    def tables(self) -> dict[str, Sequence[Mapping[str, Any]]]:
        """The rows of each table by its name, such as `confusion` or `worst`."""
        return {name: table.rows for name, table in self._result.tables.items()}

    def __getitem__(self, key: str | tuple[Any, ...]) -> Estimate:
        """`report["f1"]`, on all rows. Add a system or a class: `report["f1", "forest"]`."""
        words = [key] if isinstance(key, str) else [str(word) for word in key]
        names = {name.casefold(): name for name in self._result.metrics}
        metric = next((word for word in words if word.casefold() in names), None)
        if metric is None:
            raise KeyError(
                f"This report has no {words[0]}.{suggestion(words[0], names.values())} It has "
                f"{listed(list(names.values()), most=20)}; ask for others with metrics=[...]."
            )
        words.remove(metric)
        metric = names[metric.casefold()]
        found = [one for one in self.estimates if one.metric == metric and one.slice is None]
        for word in words:
            found = [one for one in found if one.system == word] or [
                one for one in found if one.class_ and label_key(one.class_) == label_key(word)
            ]
        found = [one for one in found if one.class_ is None] or found
        found = [one for one in found if one.system != BASELINE] or found
        if len(found) == 1:
            return found[0]
        systems, classes = self._result.systems, self._result.classes
        example = (found[0].class_ or found[0].system) if found else systems[0]
        raise KeyError(
            f"{len(found)} estimates fit {key!r}. Name a system ({listed(systems)})"
            f"{f' or a class ({listed(classes)})' if classes else ''} too: "
            f"report[{metric!r}, {example!r}]."
        )

    def __str__(self) -> str:
        return terminal.summary(self._result)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from goldbench.report.page.html import for_notebook

        return for_notebook(self._result)

    def plot(self, name: str | None = None, system: str | None = None) -> "alt.LayerChart":
        """A chart of the report, such as `roc`; with no name, the first.

        A chart that shows one system shows the best, unless `system` names another.
        """
        from goldbench.report.charts.export import chart_named

        return chart_named(self._result, name, system)

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON data, with None and never NaN."""
        return to_dict(self._result)

    def to_frame(self) -> "pl.DataFrame":
        """The estimates as a Polars frame; `.to_pandas()` converts it."""
        import polars as pl

        numbers = ("value", "low", "high")
        schema = {
            c: pl.Float64 if c in numbers else pl.String for c in spreadsheet.ESTIMATE_COLUMNS
        }
        return pl.DataFrame(spreadsheet.records(self.estimates), schema=schema)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the form that the file's ending names, whole or not at all."""
        formats.save(self._result, path)

    def save_plots(
        self, folder: str | os.PathLike[str], format: Literal["svg", "png", "pdf"] = "svg"
    ) -> None:
        """Writes every chart into `folder`, which is made if need be."""
        from goldbench.report.charts.export import save_charts

        save_charts(self._result, folder, format)


def result_of(report: Report) -> Result:
    return report._result


def inputs_of(report: Report) -> Inputs | None:
    return report._inputs


def options_of(report: Report) -> Options | None:
    return report._options


def folds_of(report: Report) -> Sequence[Fold]:
    return report._folds
