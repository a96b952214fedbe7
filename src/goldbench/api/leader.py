"""`report.model()` and `save_model`: which system is handed back, and when none can be."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.result import Result
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.execution.jobs import Job
from goldbench.experiment.leader import saving
from goldbench.experiment.plan import Plan
from goldbench.experiment.systems.estimator import Estimator
from goldbench.report.verdict import contenders


def check_saving(plan: Plan, path: Any) -> None:
    """Refuses, before any training, a benchmark that could save no model at this path."""
    saving.check_target(path)
    if len(plan.data) > 1:
        raise InputError(
            f"{keyword('save_model')} keeps one data set's leader. Run each data set by itself."
        )
    if not any(isinstance(system, Estimator) for system in plan.systems):
        raise InputError(
            f"{keyword('save_model')} refits an estimator, and no system here is one. Leave it out."
        )


@dataclass(frozen=True)
class Models:
    """A benchmark's systems, each refitted on all rows when it is first asked for."""

    jobs: Mapping[str, Job]
    """One of each system, which holds how it is trained."""
    data: Dataset
    result: Result
    _refitted: dict[str, Any] = field(default_factory=dict)

    def __call__(self, name: str | None) -> Any:
        if not (ranked := contenders(self.result)):
            raise InputError("Every system failed, so there is no model. See the findings.")
        if name is not None and name not in ranked:
            raise InputError(f"No system {quoted(name)} was scored. Choose among {listed(ranked)}.")
        usable = [one for one in ranked if isinstance(self.jobs[one].system, Estimator)]
        if (chosen := name or ranked[0]) not in usable:
            remedy = "Only an estimator can be."
            if usable:
                remedy = (
                    f"The best estimator is {quoted(usable[0])}: leave the other systems out, or "
                    f"in Python call report.model({quoted(usable[0])})."
                )
            raise InputError(
                f"{quoted(chosen)}{'' if name else ' leads, but it'} is no estimator, so it cannot "
                f"be refitted and saved. {remedy}"
            )
        if chosen not in self._refitted:
            from goldbench.experiment.leader.refitting import refitted

            self._refitted[chosen] = refitted(self.jobs[chosen], self.data, self.result)
        return self._refitted[chosen]
