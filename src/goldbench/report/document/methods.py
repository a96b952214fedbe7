"""How the result was made, as a paragraph for a paper."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from goldbench.core.errors import counted
from goldbench.core.result import BASELINE
from goldbench.report.document.view import View
from goldbench.report.text import and_list, cell, number

_MOST_NAMED = 8
_INTERVALS = {
    "wilson": "Wilson's score method",
    "exact": "the Clopper-Pearson method",
    "delong": "DeLong's method",
    "percentile": "the percentile bootstrap",
    "bootstrap-t": "the studentised bootstrap",
    "dirichlet": "a Bayesian bootstrap with a small prior",
    "dirichlet-debiased": "a bias-corrected Bayesian bootstrap with a small prior",
    "wilson-jackknife": "Wilson's method with a jackknife variance",
    "corrected-t": "Student's t over the folds, corrected for their shared training rows",
    "t": "Student's t",
}
_TESTS = {
    "bootstrap": "a paired bootstrap test",
    "permutation": "a paired permutation test",
    "mcnemar": "McNemar's exact test",
    "delong": "DeLong's test",
    "paired_t": "the paired t-test",
    "corrected_t": "Nadeau and Bengio's corrected t-test",
    "5x2cv": "the 5x2cv test",
    "wilcoxon": "Wilcoxon's signed-rank test",
    "sign": "the sign test",
    "bayesian": "the Bayesian correlated t-test",
}


def facts(view: View) -> list[str]:
    """A few words on what was evaluated, for the head of a report."""
    result = view.result
    parts = [
        result.task or result.command,
        counted(result.rows, result.unit),
        "groups" in result.about and counted(result.about["groups"], "group"),
        _protocol(view),
        result.positive is not None and f"positive class “{result.positive}”",
    ]
    return [part for part in parts if part]


def paragraph(view: View) -> str:
    return " ".join([*_data(view), *_statistics(view), *_record(view)])


def provenance(view: View) -> dict[str, str]:
    about = view.result.about
    found = {"Columns": cell(about.get("columns") or None)}
    for name, fingerprint in (about.get("fingerprints") or {}).items():
        found[f"Fingerprint of the {name}"] = cell(fingerprint)
    return {name: text for name, text in found.items() if text}


def _protocol(view: View) -> str | None:
    protocol = view.result.about.get("protocol")
    return protocol.get("description") if isinstance(protocol, Mapping) else protocol


def _data(view: View) -> Iterator[str]:
    result, about = view.result, view.result.about
    systems = [system for system in result.systems if system != BASELINE]
    names = and_list(systems) if len(systems) <= _MOST_NAMED else counted(len(systems), "system")
    size = counted(result.rows, result.unit)
    if "groups" in about:
        size += f" in {counted(about['groups'], 'group')}"
    task = f" of a {result.task} task" if result.task else ""
    by = f", using {protocol}" if (protocol := _protocol(view)) else ""
    beside = " and a baseline that ignores the inputs" * (BASELINE in result.systems)
    if systems and result.estimates:
        yield f"We evaluated {names}{beside} on {size}{task}{by}."
    else:
        yield f"We examined {size}{task}{by}."
    if result.positive is not None:
        yield f"The positive class was “{result.positive}”."
    missing = about.get("missing") or {}
    for key, fate in (("dropped", "left out"), ("counted_wrong", "counted as wrong")):
        if missing.get(key):
            yield f"We {fate} {counted(missing[key], 'row')} with missing values."
    if len(result.metrics) > 1 and result.comparisons:
        yield f"The primary metric was {view.metric}."


def _statistics(view: View) -> Iterator[str]:
    result = view.result
    methods: dict[str, dict[str, None]] = defaultdict(dict)
    for one in result.estimates:
        if one.method and one.slice is None and not math.isnan(one.low):
            methods[_INTERVALS.get(one.method, f"the {one.method} method")][one.metric] = None
    if methods:
        how = [
            f"{method} ({', '.join(own)})" if len(methods) > 1 else method
            for method, own in methods.items()
        ]
        grouped = ", with the group as the independent unit" * ("groups" in result.about)
        yield f"{view.interval}s come from {and_list(how)}{grouped}."
    tested = [one for one in result.comparisons if one.test and not math.isnan(one.p_value)]
    if tests := list(dict.fromkeys(str(one.test) for one in tested)):
        named = and_list([_TESTS.get(test, f"the {test} test") for test in tests])
        adjusted = any(one.p_adjusted > one.p_value for one in tested)
        holm = ", and p-values were adjusted by Holm's method within each metric" * adjusted
        alpha = f"{(1 - result.level) * 100:.3g}%"
        yield f"Differences were tested with {named} at the {alpha} level{holm}."
    if result.about.get("margin") is not None:
        yield f"The margin for a difference that matters was {number(result.about['margin'])}."
    if "friedman" in result.about:
        yield "Average ranks were compared by Friedman's test with the Iman-Davenport correction."


def _record(view: View) -> Iterator[str]:
    about = view.result.about
    prints = [f"{cell(v)[:12]} ({name})" for name, v in (about.get("fingerprints") or {}).items()]
    if prints:
        yield f"The fingerprint{'s were' if len(prints) > 1 else ' was'} {and_list(prints)}."
    versions = [f"{name} {v}" for name, v in (about.get("versions") or {}).items()]
    yield f"We used {and_list(versions) or 'goldbench'}, with seed {view.result.seed}."
