"""The judges' part in a run: checked before any system answers, and asked after all have."""

from collections.abc import Sequence
from dataclasses import replace

from goldbench.core.errors import InputError, counted, keyword, quoted
from goldbench.core.result import Listing
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.dataset_run import DatasetRun
from goldbench.experiment.entries import Entry
from goldbench.experiment.execution.jobs import Failure
from goldbench.experiment.grading import Outcome
from goldbench.experiment.plan import Plan
from goldbench.experiment.systems.answers import fields_of
from goldbench.experiment.systems.protocol import SystemFault

_RESERVED = ("id", "sample", "system", "prediction", "score", "group", "weight", "truth")


def outcomes_of(plan: Plan) -> list[Outcome]:
    """Each judge's outcome, with the people's grades that correct it."""
    if len(plan.human) > len(plan.judges):
        raise InputError(
            f"{keyword('human')} names {counted(len(plan.human), 'column')} for "
            f"{counted(len(plan.judges), 'judge')}. Give one for each judge, in their order."
        )
    humans = iter(plan.human)
    return [judge.outcome._replace(human=next(humans, None)) for judge in plan.judges]


def check_judges(plan: Plan, data: Dataset) -> None:
    """Raises `InputError` for whatever would stop the judges and shows before any answer."""
    if len(plan.data) > 1:
        raise InputError("Judges need one data set. Run each by itself.")
    taken = {*_RESERVED, *data.gold.by, *(system.name for system in plan.systems)}
    for judge in plan.judges:
        if judge.name in taken or "#" in judge.name:
            raise InputError(f"A judge cannot be called {quoted(judge.name)} here. Rename it.")
        judge.check(data, [system.samples for system in plan.systems])
        for system in (one for one in plan.systems if one.saves_answers):
            judge.check_fields(data, ["reply"], system.name)


def with_grades(
    run: DatasetRun, entries: Sequence[Entry], plan: Plan
) -> tuple[list[Entry], dict[str, Listing]]:
    """The entries with the judges' grades beside their answers, and the judges' own tables.

    Each judge is an entry too, for what it cost and for how it failed.
    """
    answers = {one.name: one.table for one in entries if one.table is not None}
    for name, table in answers.items() if plan.judges else ():
        if "prediction" not in table:
            raise InputError(f"{name} gave scores, and a judge grades predictions. Leave one out.")
        for judge in plan.judges:
            judge.check_fields(run.data, fields_of(table), name)
    graded, judges, tables = dict(answers), list[Entry](), dict[str, Listing]()
    for judge in plan.judges if answers else ():
        try:
            verdicts = judge.verdicts(answers, run.data, run.splits.stacked(), run.options)
        except SystemFault as fault:
            failed = Entry(judge.name, failure=Failure.of(fault))
            return [*(replace(one, table=None) for one in entries), *judges, failed], {}
        graded = {n: judge.with_grades(own, verdicts.columns[n]) for n, own in graded.items()}
        usage = replace(verdicts.usage, predict_seconds=None)
        judges.append(Entry(judge.name, usages=[(run.splits.each[0], usage)]))
        tables |= verdicts.tables
    return [*(replace(one, table=graded.get(one.name)) for one in entries), *judges], tables
