"""A result's values in words, and users' text made harmless."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from goldbench.core.best import in_words
from goldbench.core.digits import number
from goldbench.core.errors import counted, keyword, spelled
from goldbench.core.result import Finding, Result

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
LABELS = {"error": "Error", "warning": "Warning", "info": "Note"}
"""For each severity, the gravest first."""


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Findings in the order of their severity."""
    return sorted(findings, key=lambda one: list(LABELS).index(one.severity))


def harmless(text: object, *, keep_lines: bool = False) -> str:
    """Text with its control codes escaped, so that a label cannot drive the terminal."""

    def spelled(match: re.Match[str]) -> str:
        return match[0] if keep_lines and match[0] == "\n" else ascii(match[0])[1:-1]

    return _CONTROL.sub(spelled, str(text))


def p_text(p: float) -> str:
    """A p-value as text, such as "p = 0.032" or "p < 0.001". Empty for NaN."""
    if math.isnan(p):
        return ""
    if p < 0.001:
        return "p < 0.001"
    # Near a usual bar, two digits could round to the wrong side of it.
    return f"p = {p:.3f}" if p < 0.06 else f"p = {p:.2f}"


def slice_name(slice_: Mapping[str, str] | None) -> str:
    """A slice's label for display, such as "region = north, age < 30". Empty for None."""
    return ", ".join(
        f"{column} {level}" if level[:1] in "<>" else f"{column} = {level}"
        for column, level in (slice_ or {}).items()
    )


def cell(value: Any) -> str:
    """Any value of a result's table as text for display. Empty for None and NaN."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or (
        isinstance(value, float) and value.is_integer() and abs(value) < 1e12
    ):
        return f"{int(value):,}"
    if isinstance(value, float):
        return number(value)
    if isinstance(value, Mapping):
        return ", ".join(f"{key} = {cell(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(cell(item) for item in value)
    return str(value)


def exactly(value: float) -> str:
    """A number with all its digits, for a threshold: rounding would move rows across it."""
    return repr(float(value)).removesuffix(".0")


def and_list(names: list[str]) -> str:
    """Names joined as in a sentence: "a, b and c"."""
    return " and ".join(names) if len(names) < 3 else f"{', '.join(names[:-1])} and {names[-1]}"


def unit_of(result: Result) -> str:
    """The noun for the unit that is resampled, such as "row", "group" or "series"."""
    if "groups" not in result.about:
        return result.unit
    return "series" if result.about.get("series") == result.about["groups"] else "group"


def dependence(result: Result) -> list[str]:
    """A few words on each way in which the rows were taken to hang together."""
    about, said = result.about, []
    if "series" in about:
        said.append(counted(about["series"], "series"))
    if (
        "groups" in about
        and unit_of(result) == "group"
        and not ("samples" in about and about["groups"] == result.rows)
    ):
        said.append(counted(about["groups"], "group"))
    if "times" in about:
        said.append(counted(about["times"], "time"))
    for noun, counts in (("run", about.get("runs")), ("sample", about.get("samples"))):
        if counts:
            least, most = min(counts.values()), max(counts.values())
            said.append(f"{least:,} to " * (least < most) + counted(most, noun))
    return said


def inferred(result: Result) -> str:
    """A sentence on the inferred groups or times that the result allows for, and how to undo it."""
    roles, columns = result.about.get("inferred", ()), result.about.get("columns", {})
    said = {"group": "groups by", "time": "time by"}
    taken = [f"{said[role]} {columns[role]}" for role in roles if role in columns]
    what = {"split": "Folds", "audit": "Checks"}.get(result.command, "Intervals")
    flags = " or ".join(spelled(keyword(role, False)) for role in roles if role in columns)
    return f"{what} allow for {and_list(taken)} (undo with {flags})" if taken else ""


def directions(result: Result) -> str:
    """Which way is better for each of the user's own grades, which their names do not settle."""
    ways: dict[str, list[str]] = {}
    for name in (name for name in result.about.get("outcomes", {}) if name in result.metrics):
        ways.setdefault(in_words(result.metrics[name]), []).append(name)
    return "; ".join(f"{way} is better for {and_list(names)}" for way, names in ways.items())
