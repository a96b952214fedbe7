"""Writes findings.md from the findings' declarations. `make docs` runs it."""

import pkgutil
from importlib import import_module
from itertools import groupby
from pathlib import Path

import goldbench
from goldbench.core.errors import with_flags
from goldbench.core.findings import FindingType

OPENING = """# Findings

A finding is something to know before you trust the numbers. It has a `code` for programs, a
`severity`, a `message` that says what was seen in your data, and often a `remedy` and `evidence`.
They are in `report.findings`, and under `findings` in the JSON.

`make docs` writes this page from the declarations in the source. It gives the usual severity, and
the remedy where that is always the same. [Guesses and their checks](checks.md) explains the tests.
"""
_PARTS = {
    "io": "Reading",
    "tasks": "Tasks",
    "inference": "Intervals and tests",
    "scoring": "Intervals and tests",
    "experiment": "Benchmarks",
    "history": "Records and gates",
    "report": "Records and gates",
    "audits": "Audits",
    "studies": "Raters, preferences and monitoring",
    "api": "Verbs",
}


def declared() -> dict[FindingType, str]:
    """Every kind of finding, with the lowest part of the source that knows it."""
    names = [one.name for one in pkgutil.walk_packages(goldbench.__path__, "goldbench.")]
    order = ["inference", "io", "tasks", "scoring", "audits", "studies", *_PARTS]
    kinds: dict[FindingType, str] = {}
    for part in dict.fromkeys(order):
        for name in (name for name in names if name.split(".")[1] == part):
            for value in vars(import_module(name)).values():
                if isinstance(value, FindingType):
                    kinds.setdefault(value, _PARTS[part])
    return kinds


def page() -> str:
    kinds, titles = declared(), list(_PARTS.values())
    ordered = sorted(kinds, key=lambda kind: (titles.index(kinds[kind]), kind.code))
    lines = [OPENING]
    for title, some in groupby(ordered, kinds.get):
        lines += [f"## {title}", "", "| Code | Severity | Meaning | Remedy |", "|---" * 4 + "|"]
        for kind in some:
            remedy = with_flags(kind.remedy or "").replace("|", "\\|")
            lines.append(f"| `{kind.code}` | {kind.severity} | {kind.meaning} | {remedy} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("findings.md").write_text(page(), encoding="utf-8")
