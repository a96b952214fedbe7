"""A warning that undermines numbers, and so must stand beside them too."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from goldbench.core.result import Comparison, Finding, N, Note, Result, noted, notes_of


@dataclass(frozen=True, kw_only=True)
class Doubt(Finding):
    """A warning that undermines some estimates, and so is also noted beside each of them."""

    note: str
    """A short clause for each number that it touches, since a program may read nothing else."""
    system: str | None = None
    """None stands for all."""
    needs: Collection[str] | None = None
    """It touches the metrics with these needs. None stands for all."""
    estimates: Collection[tuple[str | None, str]] | None = None
    """It touches only these systems' metrics. None stands for all."""


def with_doubts_noted(result: Result, needs: Mapping[str, str]) -> Result:
    """The result with each doubt noted on the estimates and comparisons that it touches.

    `needs` says what each metric needs. The doubts are left as plain findings.
    """
    if not (doubts := [one for one in result.findings if isinstance(one, Doubt)]):
        return result

    def marked(one: N) -> N:
        systems = (None, one.system, one.against if isinstance(one, Comparison) else None)
        own = (
            Note("in-doubt", doubt.note)
            for doubt in doubts
            if doubt.system in systems
            and (doubt.needs is None or needs.get(one.metric) in doubt.needs)
            and (
                doubt.estimates is None or any((s, one.metric) in doubt.estimates for s in systems)
            )
            and doubt.note not in (note.text for note in notes_of(one))
        )
        return noted(one, *dict.fromkeys(own))

    return replace(
        result,
        estimates=list(map(marked, result.estimates)),
        comparisons=list(map(marked, result.comparisons)),
        findings=[
            Finding(f.code, f.severity, f.message, f.remedy, f.evidence) for f in result.findings
        ],
    )
