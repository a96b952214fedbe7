"""What every verb returns."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, keyword, spelled
from goldbench.core.inputs import Fold, Inputs
from goldbench.core.options import Options
from goldbench.core.result import Comparison, Curve, Estimate, Finding, Result
from goldbench.core.result_json import to_dict
from goldbench.report import formats, terminal
from goldbench.report.leaderboard import with_leaderboard
from goldbench.report.lookup import look_up

if TYPE_CHECKING:
    import altair as alt
    import polars as pl

    from goldbench.scoring.setup import Setup


class Report:
    """A result, with ways to look it up, show it and save it."""

    def __init__(
        self,
        result: Result,
        inputs: Inputs | None = None,
        options: Options | None = None,
        folds: Sequence[Fold] = (),
        *,
        setups: Sequence[tuple["Setup", Ints]] = (),
    ) -> None:
        self._result = with_leaderboard(_with_options_spelled(result))
        # How the result was made, which recording and gating need.
        self._inputs, self._options, self._folds = inputs, options, folds
        # Each with the items that it shows, where they are not to be had from the inputs.
        self._setups = setups
        self._models: Callable[[str | None], Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A setup holds functions that do not pickle, and so may a system."""
        return vars(self) | {"_setups": (), "_models": None}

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
        """`report["f1"]`, on all rows. Add a system, a class or a slice to narrow it down.

        report["f1", "forest"], report["recall", "cat"], report["f1", {"region": "north"}]
        """
        return look_up(self._result, key if isinstance(key, tuple) else (key,))

    def summary(self, *, verbose: bool = False) -> str:
        """The result as text: one screen, as `print` shows it, or with `verbose` every table."""
        return terminal.as_text(self._result, verbose=verbose)

    def __str__(self) -> str:
        return self.summary()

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

    def to_frame(self, name: str | None = None) -> "pl.DataFrame":
        """The estimates as a Polars frame or, by name, the `comparisons` or one of the `tables`."""
        from goldbench.report.frames import frame_of

        return frame_of(self._result, name or "estimates")

    def to_pandas(self, name: str | None = None) -> Any:
        """The same as a pandas frame. It needs pandas, and not pyarrow."""
        from goldbench.report.frames import as_pandas

        return as_pandas(self.to_frame(name))

    def per_item(self) -> "pl.DataFrame":
        """A row for each item and system: `id`, `system`, the gold, the answer and `loss`.

        It also has the columns of `by` and `show`, and after `find_slices` the `found_slice`.
        """
        import polars as pl

        from goldbench.scoring.explaining.items import item_frame

        if not (setups := self._items()):
            raise InputError(
                "This report holds no items: it was loaded, streamed, or is of no one test set. "
                f"Score the predictions again, with {keyword('stream', False)}."
            )
        frames = [item_frame(self._result, *one) for one in setups]
        return pl.concat(frames, how="diagonal_relaxed")

    def model(self, system: str | None = None) -> Any:
        """A benchmark's leader, or the system named, refitted on all rows at the first call.

        It has its preprocessing, tuning and threshold, and predicts from rows like the original.
        """
        if self._models is None:
            raise InputError(
                "This report holds no model. Use the one that gb.benchmark or gb.run returns for "
                "one data set."
            )
        return self._models(system)

    def _items(self) -> Sequence[tuple["Setup", Ints]]:
        """Each evaluation behind the report with its items, if the report holds any."""
        if self._setups or self._inputs is None or self._options is None:
            return self._setups
        from goldbench.scoring.explaining.items import set_up_again

        return [set_up_again(self._inputs, self._options, self._folds)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the form that the file's ending names, whole or not at all."""
        formats.save(self._result, path, self._items)

    def save_plots(
        self, folder: str | os.PathLike[str], format: Literal["svg", "png", "pdf"] = "svg"
    ) -> None:
        """Writes every chart into `folder`, which is made if need be."""
        from goldbench.report.charts.export import save_charts

        save_charts(self._result, folder, format)


def _with_options_spelled(result: Result) -> Result:
    if not result.findings and result.headline is None:
        return result
    findings = [
        replace(one, message=spelled(one.message), remedy=one.remedy and spelled(one.remedy))
        for one in result.findings
    ]
    return replace(result, findings=findings, headline=result.headline and spelled(result.headline))


def with_models(report: Report, models: Callable[[str | None], Any]) -> Report:
    """The report, which from now on can hand back a benchmark's systems."""
    report._models = models
    return report


def result_of(report: Report) -> Result:
    """The `Result` that a report wraps."""
    return report._result


def inputs_of(report: Report) -> Inputs | None:
    """The gold and the predictions that a report was computed from, if it kept them."""
    return report._inputs


def options_of(report: Report) -> Options | None:
    """The evaluation options that a report was computed with, if it kept them."""
    return report._options


def folds_of(report: Report) -> Sequence[Fold]:
    """The train and test folds behind a report, which are empty if it kept none."""
    return report._folds
