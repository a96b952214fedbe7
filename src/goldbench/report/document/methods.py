"""How the result was made, as a paragraph for a paper."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from goldbench.core.about import WHY_STOPPED
from goldbench.core.digits import number
from goldbench.core.errors import counted
from goldbench.report.document.view import View
from goldbench.report.text import and_list, cell, dependence, directions, exactly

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
    "tukey-range": "Tukey's simultaneous intervals for all pairs of groups",
    "survey-bootstrap": "a Bayesian bootstrap within the strata of the sample",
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
    if "plan" in view.result.about:
        return _plan(view)
    if not (view.result.estimates or view.result.about.get("versions")):
        return ""
    parts = (_monitoring if view.result.command == "monitor" else _subject, _design, _data)
    return " ".join(said for part in (*parts, _statistics, _record) for said in part(view))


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


def _plan(view: View) -> str:
    result, labels = view.result, view.result.about["plan"].get("labels")
    wanted = counted(int(labels), "label") if labels else "the labelling"
    drawn = f" The items to label were drawn with seed {result.seed}." * bool(labels)
    return (
        f"We planned {wanted} for a pool of {counted(result.rows, result.unit)}, to evaluate "
        f"{and_list(list(result.systems))} with {view.interval}s.{drawn} No system was scored."
    )


def _monitoring(view: View) -> Iterator[str]:
    result = view.result
    periods = [row for row in result.tables["periods"].rows if row["rows"]]
    size = result.about.get("reference_rows")
    yield (
        f"We monitored {and_list(list(result.metrics))} on {counted(result.rows, result.unit)} in "
        f"{counted(len(periods), 'period')}, against a reference"
        f"{f' of {counted(size, result.unit)}' if size else ''}."
    )
    if (labelled := sum(row["labelled"] for row in periods)) < result.rows:
        yield f"Of those monitored, {labelled:,} had labels and could be scored."
    if labelled:
        yield (
            "In each period with labels, windows of the latest periods were tested against the "
            f"reference, with a {(1 - result.level) * 100:.3g}% limit on the chance of any false "
            "alarm in 52 periods."
        )
    if any(one.code == "metrics-estimated" for one in result.findings):
        yield (
            "Periods with no labels were not judged. Their values were estimated from the scores, "
            "calibrated on the reference by isotonic regression."
        )


def _subject(view: View) -> Iterator[str]:
    result, about = view.result, view.result.about
    systems = [system for system in result.systems if system != result.baseline]
    names = systems if len(systems) <= _MOST_NAMED else [counted(len(systems), "system")]
    if result.baseline in result.systems:
        naive = "series" in about
        names += ["the seasonal naive forecast" if naive else "a baseline that ignores the inputs"]
    size = counted(result.rows, result.unit)
    if sample := about.get("sample"):
        size = f"a labelled sample of {sample['labels']:,.0f} from a pool of {size}"
    if "groups" in about:
        size += f" in {counted(about['groups'], 'group')}"
    task = f" of a {result.task} task" if result.task else ""
    by = f" ({protocol})" if (protocol := about.get("protocol", {}).get("description")) else ""
    if result.estimates and result.command not in _NO_SYSTEMS:
        yield f"We evaluated {and_list(names)} on {size}{task}{by}."
    else:
        yield f"We examined {size}{task}{by}."


def _design(view: View) -> Iterator[str]:
    """Sentences on how the items were chosen, weighted and graded."""
    about = view.result.about
    if "sample" in about:
        yield "Labels were weighted to stand for the pool, by the inverse of their chances."
    if weight := about.get("columns", {}).get("weight"):
        yield f"Rows were weighted by {weight}."
    if stopped := about.get("stopped"):
        why = WHY_STOPPED.get(stopped["reason"])
        early = stopped["asked"] < stopped["of"]
        yield (
            f"The run could stop early, and asked {stopped['asked']:,} of "
            f"{counted(stopped['of'], 'item')}{f': it stopped {why}' if why and early else ''}."
        )
        if stopped["reason"] in ("winner", "equivalent", "settled"):
            yield "Intervals and p-values allow for its looks by Wang and Tsiatis's boundaries."
    for name, judge in about.get("judges", {}).items():
        how = "compared pairs of answers" if judge.get("rivals") else "graded the answers"
        yield f"For {name}, the model {judge['model']} {how}."


def _data(view: View) -> Iterator[str]:
    result, about = view.result, view.result.about
    has_counts = any(table.kind == "confusion" for table in result.tables.values())
    if "folds" in result.tables and (result.curves or has_counts):
        repeats = {row.get("repeat") for row in result.tables["folds"].rows}
        first = " of the first repeat" * (len(repeats) > 1)
        yield f"Curves and counts pool the held-out predictions{first}."
    if result.positive is not None:
        yield f"The positive class was “{result.positive}”."
    if "threshold" in about:
        yield f"Scores of {exactly(about['threshold'])} or more were called positive."
    for system, cut in about.get("thresholds", {}).items():
        yield f"For {system}, scores of {exactly(cut)} or more were called positive."
    for table in (one for one in result.tables.values() if one.kind == "chosen-thresholds"):
        own = (row for row in table.rows if row["system"] != result.baseline)
        ways = dict.fromkeys(
            "on the training rows"
            if row.get("lowest_in_folds") is None
            else "by cross-fitting, so that no row was judged at a threshold chosen with it"
            for row in own
        )
        yield f"Thresholds were tuned {', or '.join(ways)}."
    if "prevalence" in about:
        yield f"Metrics were restated for a prevalence of {about['prevalence']:g}."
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
        if "adjustment" in result.about:
            yield (
                f"For {next(iter(result.metrics))} on all items, Romano and Wolf's step-down "
                "method, which allows for the errors that systems share, took the place of Holm's."
            )
        if "leaderboard" in result.tables:
            yield "A system's interval of ranks holds those that these tests leave open."
    if "found_slices" in result.tables:
        yield (
            "Slices were searched for among rules of one or two conditions. Their p-values allow "
            "for all the rules tried, and their values and intervals for having been selected."
        )
    if gate := view.gate:
        if any(check["against"] for check in gate["checks"]):
            level = f"{gate['level'] * 100:.4g}%"
            yield f"The gate judged changes in the deciding metric by paired {level} intervals."
        if not all(check["against"] for check in gate["checks"]):
            judged = "the worse end of its interval" if gate["strict"] else "its value"
            yield f"Each required metric was judged by {judged}."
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
