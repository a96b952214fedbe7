"""How the result was made, as a paragraph for a paper."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from goldbench.core.digits import number
from goldbench.core.errors import counted
from goldbench.report.document.view import View
from goldbench.report.text import and_list, cell, dependence, directions

_MOST_NAMED = 8
_PLAIN = ("score", "compare", "run")
_NO_SYSTEMS = ("audit", "raters")
_INTERVALS = {
    "wilson": "Wilson's score method",
    "wald": "Wald's method",
    "exact": "the Clopper-Pearson method",
    "delong": "DeLong's method",
    "percentile": "the percentile bootstrap",
    "bootstrap-t": "the studentised bootstrap",
    "dirichlet": "a Bayesian bootstrap with a small prior",
    "dirichlet-debiased": "a bias-corrected Bayesian bootstrap with a small prior",
    "wilson-jackknife": "Wilson's method with a jackknife variance",
    "wilson-debiased": "Wilson's method with a jackknife variance and a bias correction",
    "bootstrap": "the bootstrap",
    "norm-bound": "resampling, with a lower end that allows for the noise in each bin",
    "corrected-t": "Student's t over the folds, corrected for their shared training rows",
    "t": "Student's t",
}
TEST_NAMES = {
    "bootstrap": "a paired bootstrap test",
    "permutation": "a paired permutation test",
    "mcnemar": "McNemar's exact test",
    "delong": "DeLong's test",
    "paired_t": "the paired t-test",
    "corrected_t": "Nadeau and Bengio's corrected t-test",
    "corrected_t_moderated": "Nadeau and Bengio's corrected t-test with a moderated variance",
    "5x2cv": "the 5x2cv test",
    "wilcoxon": "Wilcoxon's signed-rank test",
    "sign": "the sign test",
    "wald": "Wald's test",
    "welch": "Welch's t-test",
    "newcombe": "Newcombe's method",
    "bayesian": "the Bayesian correlated t-test",
}


def facts(view: View) -> list[str]:
    """A few words on what was evaluated, for the head of a report."""
    result = view.result
    parts = [
        "gate" if view.gate else result.command if result.command not in _PLAIN else None,
        result.task,
        counted(result.rows, result.unit),
        *dependence(result),
        directions(result),
        result.about.get("protocol", {}).get("description"),
        result.positive is not None and f"positive class “{result.positive}”",
    ]
    return [part for part in parts if part]


def paragraph(view: View) -> str:
    """The methods paragraph for a paper: data, intervals, tests, versions and seed."""
    if not (view.result.estimates or view.result.about.get("versions")):
        return ""
    return " ".join([*_data(view), *_statistics(view), *_record(view)])


def provenance(view: View) -> dict[str, str]:
    """The columns that were read and the data's fingerprints, as text by label."""
    about = view.result.about
    found = {"Columns": cell(about.get("columns") or None)}
    for name, fingerprint in _fingerprints(about.get("fingerprints", {})):
        found[f"Fingerprint ({name})"] = fingerprint
    return {name: text for name, text in found.items() if text}


def _fingerprints(found: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Each fingerprint with its name. A benchmark of several data sets has some for each."""
    for name, value in found.items():
        if isinstance(value, Mapping):
            yield from ((f"{part} of {name}", text) for part, text in _fingerprints(value))
        else:
            yield name, str(value)


def _data(view: View) -> Iterator[str]:
    result, about = view.result, view.result.about
    systems = [system for system in result.systems if system != result.baseline]
    names = systems if len(systems) <= _MOST_NAMED else [counted(len(systems), "system")]
    names += ["a baseline that ignores the inputs"] * (result.baseline in result.systems)
    size = counted(result.rows, result.unit)
    if "groups" in about:
        size += f" in {counted(about['groups'], 'group')}"
    task = f" of a {result.task} task" if result.task else ""
    by = f" ({protocol})" if (protocol := about.get("protocol", {}).get("description")) else ""
    if result.estimates and result.command not in _NO_SYSTEMS:
        yield f"We evaluated {and_list(names)} on {size}{task}{by}."
    else:
        yield f"We examined {size}{task}{by}."
    has_counts = any(table.kind == "confusion" for table in result.tables.values())
    if "folds" in result.tables and (result.curves or has_counts):
        repeats = {row.get("repeat") for row in result.tables["folds"].rows}
        first = " of the first repeat" * (len(repeats) > 1)
        yield f"Curves and counts pool the held-out predictions{first}."
    if result.positive is not None:
        yield f"The positive class was “{result.positive}”."
    if "threshold" in about:
        yield f"Scores of {about['threshold']:g} or more were called positive."
    for system, cut in about.get("thresholds", {}).items():
        yield f"For {system}, scores of {cut:g} or more were called positive."
    missing = about.get("missing", {})
    fates = {"left out": missing.get("dropped"), "counted as wrong": missing.get("counted_wrong")}
    yield from (f"We {k} {counted(n, 'row')} with missing values." for k, n in fates.items() if n)
    if len(result.metrics) > 1 and result.comparisons:
        yield f"The primary metric was {view.metric}."
    yield from (
        f"The signature of {k} was {own}." for k, own in about.get("signatures", {}).items()
    )


def _statistics(view: View) -> Iterator[str]:
    result = view.result
    methods: dict[str, dict[str, None]] = defaultdict(dict)
    for one in result.estimates:
        if one.method and one.slice is None and not math.isnan(one.low):
            metric = one.metric if one.class_ is None else f"{one.metric} by class"
            methods[_INTERVALS.get(one.method, f"the {one.method} method")][metric] = None
    if methods:
        how = [
            f"{method} ({', '.join(own)})" if len(methods) > 1 else method
            for method, own in methods.items()
        ]
        grouped = ""
        if "groups" in result.about:
            by = result.about.get("columns", {}).get("group")
            grouped = (
                f", with the {f'rows that share {by}' if by else 'group'} as the independent unit"
            )
        yield f"The {view.interval}s come from {and_list(how)}{grouped}."
        if "times" in result.about:
            yield (
                "They allow for serial dependence by an equal-weighted cosine estimate of the "
                "long-run variance."
            )
        if "runs" in result.about:
            yield (
                "Values are means over training runs, and the variance between runs was added to "
                "that between items."
            )
        if "samples" in result.about:
            yield "Each item weighs the same, however many samples it has."
    tested = [one for one in result.comparisons if one.test and not math.isnan(one.p_value)]
    if tests := list(dict.fromkeys(str(one.test) for one in tested)):
        named = and_list([TEST_NAMES.get(test, f"the {test} test") for test in tests])
        adjusted = any(one.p_adjusted > one.p_value for one in tested)
        holm = ", and p-values were adjusted by Holm's method within each metric" * adjusted
        alpha = f"{(1 - result.level) * 100:.3g}%"
        yield f"Differences were tested with {named} at the {alpha} level{holm}."
    if view.gate:
        level = f"{view.gate['level'] * 100:.4g}%"
        yield f"The gate judged each change in the deciding metric by its paired {level} interval."
    if (margin := result.about.get("margin")) is not None:
        yield f"The margin for a difference that matters was {number(margin)}."
    if "friedman" in result.about:
        yield "Average ranks were compared by Friedman's test with the Iman-Davenport correction."


def _record(view: View) -> Iterator[str]:
    about = view.result.about
    prints = [f"{v[:12]} ({name})" for name, v in _fingerprints(about.get("fingerprints", {}))]
    if 0 < len(prints) <= _MOST_NAMED:
        yield f"The fingerprint{'s were' if len(prints) > 1 else ' was'} {and_list(prints)}."
    versions = [f"{name} {v}" for name, v in about.get("versions", {}).items()]
    seed = f", with seed {view.result.seed}" * bool(view.result.estimates)
    yield f"We used {and_list(versions) or 'goldbench'}{seed}."
