"""Lays out several answers to each item as ordinary rows and systems, for a task to prepare.

A run becomes a system. Samples become rows that share their item's weight: each system's samples
cut the item into equal shares, and a row is a piece that no system cuts. So all systems have the
same rows and weights, however many samples each has. A task may pool them itself instead.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from goldbench.core.about import About
from goldbench.core.arrays import Floats, Ints, occurrences
from goldbench.core.doubts import Doubt
from goldbench.core.errors import InputError, counted, inapplicable, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs, Predictions, Repeats, cell
from goldbench.core.options import Missing
from goldbench.core.result import Finding
from goldbench.io.align.missing import Complete, whole_answers
from goldbench.io.columns.convert import as_column
from goldbench.tasks.base import Task

MISSING_SAMPLES = FindingType(
    "missing-samples", "warning", "Some of a system's several answers to an item are missing."
)
SINGLE_RUN = FindingType(
    "single-run",
    "warning",
    "A system has one training run, which cannot show how runs vary.",
    "Give it three runs or more.",
)
MEAN_OVER_RUNS = FindingType(
    "mean-over-runs", "info", "Values are means over training runs, and tables show the first run."
)

_MOST_RUNS = 100
_SHARE_BITS = 31


@dataclass(frozen=True)
class Layout:
    """How repeated runs map to systems, and repeated samples to weighted rows of their items."""

    runs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The names under which each system's runs are prepared. The first keeps the system's."""
    item: Ints | None = None
    """Of each row, where there are samples."""
    shares: Floats | None = None
    about: About = field(default_factory=About)
    thinned: Ints = field(default_factory=lambda: np.zeros(0, np.intp))
    """The items that are scored, but of which some sample was left out."""

    def weighed(self, cleaned: Complete) -> tuple[Complete, "Layout"]:
        """Once rows with gaps are gone, each item's rows are a group that weighs as one item."""
        if self.item is None or self.shares is None:
            if cleaned.kept is None:
                return cleaned, self
            return cleaned, replace(self, thinned=np.intersect1d(self.thinned, cleaned.kept))
        kept = slice(None) if cleaned.kept is None else cleaned.kept
        item, shares, gold = self.item[kept], self.shares[kept], cleaned.inputs.gold
        columns = {"group": gold.columns["id"], **gold.columns}
        shares = shares / np.bincount(item, shares)[item]
        if np.ptp(shares) > 1e-12:
            own = columns["weight"].numbers() if "weight" in columns else 1.0
            columns["weight"] = as_column(shares * own, "weight")
        inputs = replace(cleaned.inputs, gold=replace(gold, columns=columns))
        thinned = np.intersect1d(np.delete(self.item, kept), item)
        layout = replace(self, item=item, shares=shares, thinned=thinned)
        return replace(cleaned, inputs=inputs), layout

    def as_given(self, given: Inputs, checked: Inputs) -> Inputs:
        """The checked inputs, in a form that can be laid out again."""
        if not self.about:
            return checked
        return reduce(Inputs.without, given.gold.columns.keys() - checked.gold.columns, given)

    def findings(self, noticed: Sequence[Finding]) -> Iterator[Finding]:
        """A doubt about one run is a doubt about its system."""
        if not self.runs:
            yield from noticed
            return
        owner = {name: system for system, names in self.runs.items() for name in names}
        for one in noticed:
            if isinstance(one, Doubt) and one.system in owner:
                one = replace(one, system=owner[one.system])
            yield one
        for system in (system for system, names in self.runs.items() if len(names) == 1):
            yield SINGLE_RUN.doubt(
                f"{system} has one run, which cannot show how much it varies from run to run. "
                "What is said of it holds for this one model, and not for its recipe.",
                note=f"{system} is a single run",
                system=system,
            )
        if any(len(names) > 1 for names in self.runs.values()):
            message = "Values are means over runs. Tables and curves show each system's first run."
            yield MEAN_OVER_RUNS(message)


_AS_READ = Layout()


def laid_out(inputs: Inputs, task: Task, missing: Missing) -> tuple[Inputs, Layout]:
    """The inputs with runs expanded to systems and samples to rows or pooled, and that layout."""
    roles = {role for one in inputs.systems if one.repeats for role in one.repeats.columns}
    if not roles:
        return inputs, _AS_READ
    if "sample" in roles and "count" in inputs.gold.columns:
        raise inapplicable("count", "items with several samples")
    count = len(inputs.gold)
    runs = {one.system: dict(_runs(one, count)) for one in inputs.systems}
    every = {name: run for own in runs.values() for name, run in own.items()}
    if len(every) < sum(map(len, runs.values())):
        raise InputError("A system has the name of another's run. Rename it.")
    cuts = [_cuts(name, run, inputs, missing) for name, run in every.items()]
    layout = Layout()
    if "run" in roles:
        names = {system: list(own) for system, own in runs.items()}
        layout = Layout(names, about={"runs": {system: len(own) for system, own in runs.items()}})
    if "sample" in roles:
        answers = {name: sum(len(run.item) for run in own.values()) for name, own in runs.items()}
        layout = replace(layout, about=layout.about | {"samples": answers})
        if task.samples == "pooled":
            inputs, thinned = _pooled(inputs, every, task, missing)
            return inputs, replace(layout, thinned=thinned) if missing == "drop" else layout
    keys = [
        (item << _SHARE_BITS) + (start * 2**_SHARE_BITS).astype(np.int64) for item, start, _ in cuts
    ]
    pieces, first = np.unique(np.concatenate(keys), return_index=True)
    numbered = "sample" in roles and task.samples == "numbered"
    systems = tuple(
        _answers(name, run, rows[np.searchsorted(own, pieces, "right") - 1], numbered=numbered)
        for (name, run), own, (*_, rows) in zip(every.items(), keys, cuts, strict=True)
    )
    if "sample" not in roles:
        return replace(inputs, systems=systems), layout
    item, starts = pieces >> _SHARE_BITS, np.concatenate([start for _, start, _ in cuts])[first]
    ends = np.append(starts[1:], 0)
    layout = replace(layout, item=item, shares=np.where(ends == 0, 1, ends) - starts)
    return replace(replace(inputs, systems=()).take(item), systems=systems), layout


def _answers(name: str, run: Repeats, rows: Ints, *, numbered: bool) -> Predictions:
    taken = run.answers.take(rows)
    numbers = {"sample": as_column(rows, "sample")} if numbered else {}
    return replace(taken, system=name, columns={**taken.columns, **numbers})


def _pooled(
    inputs: Inputs, runs: Mapping[str, Repeats], task: Task, missing: Missing
) -> tuple[Inputs, Ints]:
    """The inputs with a row for each item, which is missing only where no sample of it is left.

    Also the items of which any sample has one.
    """
    systems, faulty = [], []
    for name, run in runs.items():
        if missing == "wrong":
            # An item with no sample gets one, with a gap.
            absent = np.setdiff1d(np.arange(len(inputs.gold)), run.item)
            rows = np.concatenate([np.arange(len(run.item)), np.full(len(absent), -1)])
            run = replace(run.rows(rows), item=np.concatenate([run.item, absent]))
        run, own = whole_answers(run, task.role, missing)
        first = np.full(len(inputs.gold), -1)
        first[run.item[::-1]] = np.arange(len(run.item))[::-1]
        systems.append(replace(run.answers.take(first), system=name, repeats=run))
        faulty.append(own)
    gaps = sum(map(len, faulty))
    fate = "left out" if missing == "drop" else "counted as wrong"
    message = f"{counted(gaps, 'sample')} with a gap {'was' if gaps == 1 else 'were'} {fate}."
    found = [MISSING_SAMPLES(message, evidence={"samples": gaps})] * (gaps > 0)
    inputs = replace(inputs, systems=tuple(systems)).with_findings(*found)
    return inputs, np.unique(np.concatenate(faulty))


def _runs(system: Predictions, count: int) -> Iterator[tuple[str, Repeats]]:
    repeats = system.repeats or Repeats(np.arange(count), system, {})
    if "run" not in repeats.columns:
        yield system.system, repeats
        return
    runs = repeats.columns["run"].keys()
    if len(runs.names) > _MOST_RUNS:
        raise InputError(
            f"{system.system} has {counted(len(runs.names), 'run')}, and the limit is "
            f"{_MOST_RUNS}. Check that {keyword('run')} names the column of seeds."
        )
    for code, name in enumerate(runs.names):
        rows = np.flatnonzero(runs.codes == code)
        yield f"{system.system} (run {name})" if code else system.system, repeats.rows(rows)


def _cuts(name: str, run: Repeats, inputs: Inputs, missing: Missing) -> tuple[Ints, Floats, Ints]:
    """Each answer's item, the start of its share, and its row. An item with none has row -1."""
    counts = np.bincount(run.item, minlength=len(inputs.gold))
    absent = np.flatnonzero(counts == 0)
    # Where an answer is any number of rows, none is an answer too.
    if len(absent) and missing == "error" and inputs.gold.children is None:
        which = f"Run {cell(run.columns['run'], 0)} of " if "run" in run.columns else ""
        system = name.rpartition(" (run ")[0] or name
        raise InputError(
            f"{which}{quoted(system)} has no answer to {counted(len(absent), 'item')}, such as "
            f"{cell(inputs.gold.columns['id'], int(absent[0]))}. Add the rows, or pass "
            f"{keyword('missing', 'drop')} or {keyword('missing', 'wrong')}."
        )
    rows = np.arange(len(run.item))
    if "sample" in run.columns:
        rows = np.argsort(run.columns["sample"].keys().codes, kind="stable")
    item = np.concatenate([run.item[rows], absent]).astype(np.int64)
    order = np.argsort(item, kind="stable")
    item, rows = item[order], np.concatenate([rows, np.full(len(absent), -1)])[order]
    return item, occurrences(item) / np.maximum(counts, 1)[item], rows
