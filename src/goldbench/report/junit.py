"""A gate's checks as JUnit XML, which CI services show as tests."""

import re
from collections import Counter
from xml.etree import ElementTree

from goldbench.core.errors import InputError
from goldbench.core.result import Result
from goldbench.history.gate import crashes
from goldbench.report import terminal
from goldbench.report.text import harmless

_NOT_XML = re.compile("[\ufffe\uffff]")
_ELEMENTS = {"failed": "failure", "skipped": "skipped", "error": "error"}


def as_junit(result: Result) -> str:
    if "gate" not in result.about:
        raise InputError("JUnit XML holds the checks of `goldbench gate`. Choose another ending.")
    checks = [(c["name"], c["outcome"], c["message"]) for c in result.about["gate"]["checks"]]
    cases = [*checks, *((f.code, "error", f.message) for f in crashes(result.findings))]
    outcomes = [outcome for _, outcome, _ in cases]
    totals = {
        "name": "goldbench",
        "tests": str(len(cases)),
        "failures": str(outcomes.count("failed")),
        "errors": str(outcomes.count("error")),
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(
        root, "testsuite", totals, skipped=str(outcomes.count("skipped"))
    )
    seen: Counter[str] = Counter()
    for written, outcome, message in cases:
        # CI services merge the cases of one name, and would hide a failure behind a pass.
        seen[name := _text(written)] += 1
        name += f" ({seen[name]})" * (seen[name] > 1)
        case = ElementTree.SubElement(suite, "testcase", classname="goldbench.gate", name=name)
        if outcome in _ELEMENTS:
            remark = ElementTree.SubElement(case, _ELEMENTS[outcome], message=_text(message))
            remark.text = _text(message)
    ElementTree.SubElement(suite, "system-out").text = _text(terminal.as_text(result))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", harmless(text, keep_lines=True))
