"""Markdown and LaTeX, read back by the programs that users give them to."""

import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

import goldbench as gb
from tests.report.gallery import AWKWARD, GALLERY


def written(report, path):
    report.save(path)
    return path.read_text("utf-8")


def parsed(markdown):
    """The text of each paragraph, heading and cell, and the kinds of markup in them."""
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    inline = [token.children for token in tokens if token.type == "inline"]
    kinds = {token.type for token in tokens} | {part.type for own in inline for part in own}
    return ["".join(part.content for part in own) for own in inline], kinds


def test_labels_stay_text_in_markdown(tmp_path):
    texts, kinds = parsed(written(GALLERY["awkward"](), tmp_path / "report.md"))
    assert set(AWKWARD) <= set(texts)
    assert texts[0].startswith("</script><b>x is better than a|b on accuracy")
    assert not kinds & {"html_inline", "html_block", "link_open", "em_open", "code_inline"}


@pytest.mark.parametrize("name", ["1. a", "- a", "# a", "> a", "_a_", "![a](b)", "&amp;", "~~a~~"])
def test_a_sentence_may_start_with_any_name(name, tmp_path):
    truth = [0, 1] * 30
    report = gb.compare(truth, {name: truth, "b": [0] * 60, "c": [1] * 60}, metrics="accuracy")
    texts, _ = parsed(written(report, tmp_path / "report.md"))
    assert texts[0].startswith(f"{name} is better than")
    assert f" {name} is better than both others" in texts[1]


def test_marks_follow_the_tests(tmp_path):
    truth = [0, 1] * 50
    systems = {"best": truth, "close": [1, *truth[1:]], "poor": [0] * 100}
    report = gb.compare(truth, systems, metrics="accuracy", test="mcnemar")
    rows = {
        line.split(" | ")[0].removeprefix("| "): line
        for line in written(report, tmp_path / "report.md").splitlines()
    }
    assert "**1.00" in rows["best"] and "†" not in rows["best"] + rows["close"]
    assert "†" in rows["poor"]
    assert r"\*\*\*" in rows["best − poor"] and "*" not in rows["best − close"]
    latex = {
        line.split(" & ")[0]: line for line in written(report, tmp_path / "report.tex").splitlines()
    }
    assert r"\textbf{1.00" in latex["best"] and "dagger" not in latex["close"]
    assert r"\textsuperscript{$\dagger$}" in latex["poor"]
    assert r"\textsuperscript{{*}{*}{*}}" in latex["best $-$ poor"]


def test_the_methods_name_the_protocol_test_fingerprint_seed_and_versions(tmp_path):
    report = GALLERY["trained"]()
    about, methods = report.to_dict()["about"], parsed(written(report, tmp_path / "r.md"))[0][-1]
    for fact in (
        "569 rows",
        "stratified 5-fold cross-validation",
        "corrected t-test",
        "Holm",
        about["fingerprints"]["data"][:12],
        f"goldbench {gb.__version__}",
        "seed 0",
    ):
        assert fact in methods


def test_a_gate_is_brief_and_shows_only_its_own_judgment(tmp_path):
    markdown = written(GALLERY["gate"](), tmp_path / "gate.md")
    assert markdown.startswith("## Gate failed")
    assert "went from right to wrong" in markdown
    assert "better" not in markdown and "Holm" not in markdown
    assert len(markdown.splitlines()) < 60


def test_labels_stay_text_in_latex(tmp_path):
    latex = written(GALLERY["awkward"](), tmp_path / "report.tex")
    for escaped in (
        r"\textless{}/script\textgreater{}\textless{}b\textgreater{}x",
        r"a\textbar{}b",
        r"50\%\_\$",
        r"\textbackslash{}input\{x\} \& \#1 \textasciitilde{}\textasciicircum{}",
    ):
        assert f"\n{escaped} & " in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_every_kind_of_report_compiles_in_latex(tmp_path):
    for place, make in enumerate(GALLERY.values()):
        make().save(tmp_path / f"part{place}.tex")
    parts = "".join(rf"\input{{part{place}}}\clearpage" for place in range(len(GALLERY)))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{parts}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Float too large" not in done.stdout
