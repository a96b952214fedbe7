"""What is promised for good: names, keywords, flags, JSON keys, and results that keep opening.

After adding to the surface, run this file with Python to write `surface.json` again.
"""

import dataclasses
import inspect
import json
import re
import typing
from pathlib import Path

import pytest

import goldbench as gb
from goldbench.api.catalogue import describe_metrics
from goldbench.cli import build_app

HERE = Path(__file__).parent


def parameters(function):
    found = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            found += [
                key for one in typing.get_args(parameter.annotation) for key in one.__annotations__
            ]
        elif name != "self":
            found.append(
                name if parameter.kind is parameter.KEYWORD_ONLY else f"{len(found)}:{name}"
            )
    return sorted(found)


def flags(app, path=()):
    commands = [name for name in app if not name.startswith("-")]
    found = {}
    if app.default_command is not None:
        arguments = app.assemble_argument_collection(
            default_parameter=build_app().default_parameter
        )
        shown = [a for a in arguments if a.parse and not a.children]
        found[" ".join(("goldbench", *path))] = sorted({name for a in shown for name in a.names})
    for name in commands:
        found |= flags(app[name], (*path, name))
    return found


def surface():
    found = {"names": sorted(gb.__all__)}
    for name in gb.__all__:
        thing = getattr(gb, name)
        if inspect.isfunction(thing):
            found[f"gb.{name}"] = parameters(thing)
        elif dataclasses.is_dataclass(thing):
            found[f"gb.{name}"] = sorted(field.name for field in dataclasses.fields(thing))
        elif thing in (gb.Report, gb.Accumulator):
            public = {key: own for key, own in vars(thing).items() if not key.startswith("_")}
            found[f"gb.{name}"] = sorted(public)
            found |= {
                f"gb.{name}.{k}": parameters(f) for k, f in public.items() if inspect.isfunction(f)
            }
    result = gb.compare(
        [0, 1] * 5,
        score={"a": [0.2, 0.7] * 5, "b": [0.6, 0.7] * 5},
        threshold=0.9,
        metrics="f1_macro",
    ).to_dict()
    found["json"] = sorted(result)
    for part in ("estimates", "comparisons", "findings", "curves"):
        found[f"json {part}"] = sorted(result[part][0])
    found["metrics"] = sorted(f"{one['task']} {one['name']}" for one in describe_metrics())
    return found | flags(build_app())


def test_the_surface_is_the_pinned_one():
    assert surface() == json.loads((HERE / "surface.json").read_text("utf-8"))


@pytest.mark.parametrize(
    "verb",
    [
        "score",
        "compare",
        "gate",
        "monitor",
        "run",
        "benchmark",
        "split",
        "audit",
        "rank",
        "raters",
        "records",
        "trend",
    ],
)
def test_help_explains_every_keyword(verb):
    text = inspect.getdoc(function := getattr(gb, verb))
    for name in parameters(function):
        assert re.search(rf"^{name.rpartition(':')[2]}\n    \S.{{8}}", text, re.MULTILINE), name
    assert not re.search(r"--[a-z]", text)


def test_a_result_of_format_1_opens_whole():
    saved = json.loads((HERE / "result_format_1.json").read_text("utf-8"))
    report = gb.load(HERE / "result_format_1.json")
    reopened = report.to_dict()
    for key, value in saved.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            assert all(
                old.items() <= new.items() for old, new in zip(value, reopened[key], strict=True)
            )
        elif key == "tables":
            assert all(old.items() <= reopened[key][name].items() for name, old in value.items())
        elif key != "format":
            assert reopened[key] == value
    assert str(report).startswith("new is better than old")


if __name__ == "__main__":
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in surface().items())
    (HERE / "surface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
