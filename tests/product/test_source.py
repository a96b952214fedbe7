"""What holds of the source as a whole. Imports count inside functions too."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import goldbench

SOURCE = Path(goldbench.__file__).parent
TREES = {
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_text("utf-8"))
    )
    for path in SOURCE.rglob("*.py")
}


def imported(tree):
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)):
        for name in node.names:
            whole = f"{node.module}.{name.name}"
            yield whole if whole in TREES else node.module


def test_there_is_no_circle_of_imports():
    graph = {name: TREES.keys() & imported(tree) for name, tree in TREES.items()}
    assert len([*TopologicalSorter(graph).static_order()]) == len(TREES) > 100


def test_only_the_command_spells_a_flag():
    """Elsewhere an option is named by `keyword`, so that Python's users read a keyword."""
    # The speller itself, git's own flags, the dashes of LaTeX and Markdown, and a flag's help.
    exempt = r"cli\b|core.errors|history.commit|report.latex|report.markdown|tasks.options"
    for name, tree in TREES.items():
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        texts = (
            node.value
            for node in ast.walk(tree)
            if isinstance(node, ast.Constant) and node not in docstrings
        )
        flags = [text for text in texts if re.search(r"(?<![\w-])--[a-z]", str(text))]
        assert not flags or re.match(exempt, name.removeprefix("goldbench.")), (name, flags)


def calls_of(*names):
    for module, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in names:
                yield module, node


def test_every_finding_is_made_from_a_declaration():
    makers = {module for module, _ in calls_of("Finding", "Doubt")}
    assert makers == {"goldbench.core.findings", "goldbench.core.doubts"}


def test_every_finding_is_declared_once_and_named_in_a_test():
    codes = Counter(call.args[0].value for _, call in calls_of("FindingType"))
    assert len(codes) > 200
    assert [code for code, count in codes.items() if count > 1] == []
    tests = "".join(path.read_text("utf-8") for path in Path(__file__).parents[1].rglob("*.py"))
    assert [code for code in codes if not re.search(f"[\"'[]{code}[]\"']", tests)] == []
