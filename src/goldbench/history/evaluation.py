"""A result together with all that is needed to score it again."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldbench.core.about import JUDGES, JudgeRecord
from goldbench.core.inputs import Fold, Inputs, Predictions, is_numbering
from goldbench.core.options import Options
from goldbench.core.result import Result
from goldbench.core.result_json import plain
from goldbench.scoring.fingerprint import Fingerprint
from goldbench.tasks.base import Task
from goldbench.tasks.registry import choose_task


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A result with the inputs, options and folds that are needed to score it again."""

    label: str
    """What messages call it: a file, or a record such as `main@12`."""
    inputs: Inputs
    options: Options
    folds: Sequence[Fold] = ()
    """Of a benchmark that splits its data, whose inputs are stacked fold after fold."""
    result: Result | None = None
    """None where the inputs are read but not yet scored."""
    unstored: Sequence[str] = ()
    """Options that were the user's own code, which a record does not hold."""
    rest: Iterator[Inputs] | None = None
    """Of a stream, the parts that follow `inputs`. They can be read once."""
    tried: Sequence[float] = ()
    """Of a record, its deciding metric for each system tried on its gold until it was made."""

    @property
    def is_benchmark(self) -> bool:
        return self.result is not None and self.result.command == "run"

    @property
    def judges(self) -> Mapping[str, JudgeRecord]:
        """Those that graded a benchmark's answers, by name."""
        return self.result.about.get("judges", {}) if self.result else {}

    def settings(self) -> str:
        """The options that belong to the test and not to a system, as JSON."""
        assert self.result is not None
        given = {
            one.name: self.options[one] for one in self.task.options if one.belongs_to == "test"
        }
        given |= {"positive": self.result.positive, JUDGES: self.judges or None}
        stated = {k: getattr(v, "__name__", v) for k, v in given.items() if v is not None}
        return json.dumps(plain(stated), sort_keys=True)

    @cached_property
    def task(self) -> Task:
        return choose_task(self.inputs, self.result.task if self.result else self.options.task)

    @cached_property
    def rivals(self) -> dict[str, Predictions]:
        """The systems by name, without the baseline that a benchmark adds."""
        added = self.result.baseline if self.result and self.is_benchmark else None
        return {one.system: one for one in self.inputs.systems if one.system != added}

    @cached_property
    def fingerprint(self) -> str:
        """That of its gold. Items that are tested in several repeats count once."""
        gold = self.inputs.gold
        if self.folds:
            rows = np.concatenate(
                [one.rows for one in self.folds if one.repeat == self.folds[0].repeat]
            )
            ids = gold.columns["id"]
            gold = gold.take(rows[np.argsort(ids.numbers()[rows])] if is_numbering(ids) else rows)
        return str(Fingerprint.of(gold, self.task))

    def fingerprint_of(self, system: Predictions) -> str:
        """Equal for systems that give the same answers on this gold standard."""
        return str(Fingerprint.of_answers(system, self.inputs.gold, self.task))
