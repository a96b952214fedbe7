"""The findings and tables that a run adds to its scores."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from goldbench.core.errors import counted, quoted, suggestion
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding, Listing, Result
from goldbench.core.result_json import plain
from goldbench.experiment.entries import SYSTEM_FAILED, Entry
from goldbench.experiment.systems.protocol import System
from goldbench.experiment.systems.tuning import described
from goldbench.experiment.usage import ITEMS_FAILED, operations

REFERENCE_UNMATCHED = FindingType(
    "reference-unmatched",
    "warning",
    "A published reference value is for a metric that was not measured.",
    "Add it to metrics to see the two side by side.",
)
ESTIMATOR_REFITTED = FindingType(
    "estimator-refitted",
    "warning",
    "An estimator was already fitted, and a fresh copy was trained in its place.",
    "To score the model as it is, give its predict method or wrap it in FrozenEstimator, "
    "and test on rows that it has not seen. To train it afresh, give it unfitted.",
)
LEAKAGE_PRETRAINED = FindingType(
    "leakage-pretrained",
    "warning",
    "A system was fitted beforehand, and may have seen the test rows.",
    "Give it unfitted, or test it with test_data on rows that it has not seen.",
)
SYSTEM_ADAPTED = FindingType(
    "system-adapted", "info", "The features were converted so that a system could take them."
)
SYSTEM_WARNED = FindingType("system-warned", "info", "A system's own code gave warnings.")
WINNER_OPTIMISTIC = FindingType(
    "winner-optimistic",
    "warning",
    "The best of several configurations was picked on the rows that score it.",
    "For an honest score use tune, which picks inside each training fold, or test "
    "the winner on new data.",
)


_LINES_SHOWN = 8

References = Mapping[str, Mapping[str, float]]


def of_entries(entries: Sequence[Entry], *, held_apart: bool) -> Iterator[Finding]:
    """Findings on how the systems ran, such as their failures.

    `held_apart` says whether the user set the test rows apart, before any model was fitted.
    """
    for entry in entries:
        if (failure := entry.failure) is not None:
            lines = [line for line in failure.output.splitlines() if line.strip(" ^~")]
            said = [line[:300] for line in lines[-_LINES_SHOWN:] if line != failure.cause]
            opening = f"{entry.name} failed{entry.failed_where}, so it has no scores"
            message = "\n".join([f"{opening}: {failure.cause.rstrip('.')}.", *said])
            message += "\n" if said and failure.remedy else ""
            evidence = {"system": entry.name, "cause": failure.cause, "output": failure.output}
            yield SYSTEM_FAILED(message, failure.remedy, evidence)
        yield from _unanswered(entry)
        yield from _pretrained(entry, held_apart=held_apart)
        for remark in dict.fromkeys(one for _, usage in entry.usages for one in usage.remarks):
            message = f"{entry.name} was given {remark}."
            yield SYSTEM_ADAPTED(message, evidence={"system": entry.name})
        yield from (finding for _, usage in entry.usages for finding in usage.findings)
        warned = Counter(warning for _, usage in entry.usages for warning in usage.warnings)
        for warning, count in warned.most_common(2):
            where = f" in {counted(count, 'fold')}" if len(entry.usages) > 1 else ""
            message = f"{entry.name} warned{where}: {warning.rstrip('.:')}."
            yield SYSTEM_WARNED(message, evidence={"system": entry.name})


def _pretrained(entry: Entry, *, held_apart: bool) -> Iterator[Finding]:
    name, states = entry.name, {usage.pretrained for _, usage in entry.usages}
    if "refitted" in states:
        yield ESTIMATOR_REFITTED.doubt(
            f"{name} was already fitted. A fresh copy was trained and scored in its place.",
            evidence={"system": name},
            note=f"a fresh copy of {name} was trained",
            system=name,
        )
    if "frozen" in states and not held_apart:
        yield LEAKAGE_PRETRAINED.doubt(
            f"All or part of {name} was fitted beforehand, and is not trained again for each "
            "split. If it has seen these rows, it is tested on its training data.",
            evidence={"system": name},
            note=f"{name} was fitted beforehand, and may have seen the test rows",
            system=name,
        )


def _unanswered(entry: Entry) -> Iterator[Finding]:
    causes = Counter(cause for _, usage in entry.usages for cause in usage.unanswered.values())
    if causes:
        items, commonest = counted(causes.total(), "item"), causes.most_common(1)[0][0]
        yield ITEMS_FAILED.doubt(
            f"{entry.name} failed on {items}{', most often' * (len(causes) > 1)}: "
            f"{commonest.rstrip('.')}.",
            "They were left out or counted as wrong, as missing says. Run again to retry them.",
            {"system": entry.name, "items": causes.total(), "causes": dict(causes.most_common(5))},
            note=f"{entry.name} failed on {items}",
            system=entry.name,
        )


def operations_table(entries: Sequence[Entry]) -> Listing:
    """The table of what each system costs to run, such as time and memory, over all its jobs."""
    by_system = defaultdict(list)
    for entry in entries:
        for job in entry.usages:
            by_system[entry.name].append(job)
    rows = [
        {"system": name}
        | operations([usage for _, usage in jobs], sum(len(split.test) for split, _ in jobs))
        for name, jobs in by_system.items()
    ]
    return Listing("What each system costs to run", rows)


def tuning_tables(entries: Sequence[Entry]) -> dict[str, Listing]:
    """Tables of the hyperparameters that tuning chose: in each fold, and how often."""
    tuned = [(e.name, split, usage) for e in entries for split, usage in e.usages if usage.chosen]
    if not tuned:
        return {}
    each = [
        {"system": name, "repeat": split.repeat, "fold": split.fold}
        | {"chosen": plain(usage.chosen), "inner_score": usage.inner_score}
        for name, split, usage in tuned
    ]
    counts = Counter((name, described(plain(usage.chosen))) for name, _, usage in tuned)
    summary = [
        {"system": name, "chosen": chosen, "folds": count}
        for (name, chosen), count in sorted(counts.most_common(), key=lambda item: item[0][0])
    ]
    return {
        "tuning": Listing("What tuning chose in each fold", each),
        "tuning_counts": Listing("What tuning chose", summary, in_summary=True),
    }


def optimism(systems: Sequence[System]) -> Iterator[Finding]:
    """Warns of selection bias where the best of several configurations is picked on test rows."""
    for name, count in Counter(system.varies for system in systems if system.varies).items():
        if count > 1:
            yield WINNER_OPTIMISTIC(
                f"The best of the {count} configurations of {name} is picked on the rows that "
                "score it, so its score is optimistic.",
                evidence={"system": name, "configurations": count},
            )


def references(given: References, result: Result) -> tuple[References, list[Finding]]:
    """The references under the result's own spelling of each metric, and what has no match."""
    spelling = {name.casefold(): name for name in result.metrics}
    respelled = {
        name: {spelling.get(metric.casefold(), metric): value for metric, value in values.items()}
        for name, values in given.items()
    }
    findings = [
        REFERENCE_UNMATCHED(
            f"The reference {quoted(name)} gives {metric}, which was not measured."
            f"{suggestion(metric, result.metrics)}"
        )
        for name, values in respelled.items()
        for metric in values
        if result.metrics and metric not in result.metrics
    ]
    return respelled, findings
