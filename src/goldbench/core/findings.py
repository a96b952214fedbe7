"""The declaration of a finding: the one way in which a check tells the user something."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from goldbench.core.doubts import Doubt
from goldbench.core.result import Finding, Severity


@dataclass(frozen=True)
class FindingType:
    """One kind of finding, declared once beside its check. The manual lists them all.

    Calling it makes a finding, whose message says what was seen in this data. A call gives the
    remedy or the severity only where that depends on the data too.
    """

    code: str
    severity: Severity
    meaning: str
    """A sentence for the manual."""
    remedy: str | None = None

    def __call__(
        self,
        message: str,
        remedy: str | None = None,
        evidence: Mapping[str, Any] | None = None,
        *,
        severity: Severity | None = None,
    ) -> Finding:
        severity = severity or self.severity
        return Finding(self.code, severity, message, remedy or self.remedy, evidence)

    def doubt(
        self,
        message: str,
        remedy: str | None = None,
        evidence: Mapping[str, Any] | None = None,
        *,
        note: str,
        system: str | None = None,
        needs: Collection[str] | None = None,
        estimates: Collection[tuple[str | None, str]] | None = None,
    ) -> Finding:
        """A finding that undermines some numbers, and so is also noted beside each of them."""
        found = vars(self(message, remedy, evidence))
        return Doubt(**found, note=note, system=system, needs=needs, estimates=estimates)

    def among(self, findings: Iterable[Finding]) -> list[Finding]:
        """Those of this kind."""
        return [finding for finding in findings if finding.code == self.code]
