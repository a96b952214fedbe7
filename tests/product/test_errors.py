"""A Python user is told of keywords, and a user of the command of flags."""

import ast
import re
from pathlib import Path

import pytest

import goldbench as gb

SOURCE = Path(gb.__file__).parent


def test_one_fault_is_told_in_each_users_words(cli, tmp_path):
    (path := tmp_path / "p.csv").write_text("truth,score\n1,0.9\n0,n/a\n0,0.2\n")
    with pytest.raises(gb.InputError, match='pass missing="drop"') as caught:
        gb.score(data=path)
    error = caught.value
    assert (error.source, error.line, error.column) == (str(path), 3, "score")
    assert error.options == ("missing",) and "--" not in str(error).replace(str(path), "")
    assert "pass --missing drop" in " ".join(cli("score", path).err.split())


def test_no_error_outside_the_command_spells_a_flag():
    spelt = [
        f"{file.relative_to(SOURCE)}:{text.lineno}"
        for file in SOURCE.rglob("*.py")
        if file.parent.name != "cli"
        for statement in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(statement, ast.Call) and getattr(statement.func, "id", "") == "InputError"
        for text in ast.walk(statement)
        if isinstance(text, ast.Constant)
        and re.search(r"(?<!\w)--[a-z]", re.sub("`goldbench [^`]*`?", "", str(text.value)))
    ]
    assert not spelt


def test_a_misspelt_keyword_gets_the_right_one():
    for verb in (gb.score, gb.compare, gb.gate, gb.Accumulator):
        with pytest.raises(gb.InputError, match='Did you mean "threshold"'):
            verb(treshold=0.5)


def test_a_finding_names_a_keyword_in_python_and_a_flag_in_the_command(cli, tmp_path):
    (file := tmp_path / "rows.csv").write_text(
        "id,truth,prediction\n"
        + "".join(f"{k % 99},{k % 2},{k % 2 ^ (k % 7 == 0)}\n" for k in range(100))
    )
    (finding,) = gb.score(data=file).findings
    assert "as group= so" in finding.remedy
    assert "as --group so" in cli("score", file, "--json").json["findings"][0]["remedy"]
