"""Takes every registered task through every verb. A task joins by having a world."""

import inspect
import typing

import numpy as np
import polars as pl
import pytest

import goldbench as gb
from goldbench.api import verbs
from goldbench.api.keywords import OPTION_NAMES
from goldbench.cli import build_app
from goldbench.experiment.config import DataKeys, ProtocolKeys
from goldbench.tasks.registry import ADDED_ROLES, GOLD_ROLES, OPTIONS, TASKS
from tests.laws.test_laws import ALL, IN_ARRAYS, each_in_arrays

ANSWERS = ("prediction", "score", "probabilities", "data", "outcome")
KIND, SITE, WEIGHT = np.where(ALL % 3, "usual", "rare"), ALL // 4, 1.0 + ALL % 3


def given(world, items=ALL, **columns):
    """The keywords of `gb.score`, with these columns beside the items."""
    keywords = {k: v for k, v in world.make(items).items() if v is not None}
    if isinstance(gold := keywords.get("gold"), dict):
        columns = {name: dict(zip(gold, own, strict=True)) for name, own in columns.items()}
    return {"task": world.task, **keywords, **columns}


def deciding(report, **where):
    """The first system's estimate of the first metric."""
    found = report.to_dict()
    system = next(name for name in found["systems"] if name != "baseline")
    wanted = (system, next(iter(found["metrics"])), where or None, None)
    return next(e for e in report.estimates if (e.system, e.metric, e.slice, e.class_) == wanted)


def same(one, other):
    return one.metric == other.metric and one.value == pytest.approx(other.value, rel=1e-9)


def test_every_task_has_a_world():
    assert {world.task for world in IN_ARRAYS} == TASKS.keys()


@each_in_arrays
def test_a_task_goes_through_every_verb(world, tmp_path):
    plain = given(world)
    whole = deciding(gb.score(**plain))
    assert whole.low < whole.value <= whole.high

    twice = {role: {"a": plain[role], "b": plain[role]} for role in ANSWERS if role in plain}
    compared = gb.compare(**plain | twice)
    assert same(deciding(compared), whole) and compared.comparisons[0].difference == 0

    rare = deciding(gb.score(**given(world, by=KIND)), by="rare")
    assert same(rare, deciding(gb.score(**given(world, ALL[KIND == "rare"]))))

    copies = np.tile(ALL, 4)
    apart, together = (
        deciding(gb.score(**given(world, copies, **g))) for g in ({}, {"group": copies})
    )
    assert same(apart, together)
    assert together.high - together.low > 1.4 * (apart.high - apart.low)

    weighted = gb.score(**given(world, weight=WEIGHT, group=SITE, by=KIND))
    # Whole weights can give the plain mean again by coincidence.
    uneven = gb.score(**given(world, weight=np.sqrt(1 + ALL)), intervals=False)
    assert deciding(uneven).value != whole.value

    assert same(deciding(accumulated(world)), whole)

    reports = [compared, weighted]
    if "truth" in plain or "gold" in plain:
        reports.append(run := benchmarked(world))
        assert not [one for one in run.findings if one.severity == "error"]
        assert same(deciding(run), deciding(weighted))
        assert same(deciding(run, kind="rare"), deciding(weighted, by="rare"))
        assert run.to_dict()["about"]["groups"] == len(set(SITE))

    gb.score(**plain, record="main", store=tmp_path)
    passed = gb.gate(**plain, against="main", store=tmp_path)
    assert passed.comparisons[0].difference == 0
    with pytest.raises(gb.InputError, match="differs"):
        gb.gate(**given(world, ALL[1:]), against="main", store=tmp_path)
    rising = compared.to_dict()["metrics"][whole.metric] == "high"
    floor = f">={whole.high + 0.01}" if rising else f"<={whole.low - 0.01}"
    with pytest.raises(gb.GateFailed):
        gb.gate(**plain, require=whole.metric + floor)

    for report in (*reports, passed):
        report.save(tmp_path / "result.json")
        gb.load(tmp_path / "result.json").save(tmp_path / "report.html")
        assert whole.metric in (tmp_path / "report.html").read_text("utf-8")


def parted(keywords):
    """Into options, and data under the names that arrays have."""
    renamed = {"gold": "truth", "data": "prediction"}
    data = {renamed.get(k, k): v for k, v in keywords.items() if k not in OPTION_NAMES}
    return {k: v for k, v in keywords.items() if k in OPTION_NAMES}, data


def accumulated(world):
    options, _ = parted(given(world))
    first, second = gb.Accumulator(**options), gb.Accumulator(**options)
    for batch, items in enumerate(np.array_split(ALL, 3)):
        _, data = parted(given(world, items))
        for role in (role for role in data if isinstance(data[role], dict)):
            data[role] = {f"{batch} {name}": own for name, own in data[role].items()}
        (first if batch < 2 else second).update(**data)
    return first.merge(second).report()


def benchmarked(world):
    options, data = parted(given(world))
    truth = data.pop("truth")
    ids = list(truth) if isinstance(truth, dict) else [f"item {at}" for at in ALL]
    source = pl.DataFrame({"id": ids, "x": ALL, "kind": KIND, "site": SITE, "w": WEIGHT})
    if "probabilities" in data:
        columns = zip(options["classes"], data.pop("probabilities").T, strict=True)
        answers = {f"prob_{name}": own for name, own in columns}
    else:
        answers = {"score": data.pop("score")} if "score" in data else data.pop("prediction")
    gold = {"gold": truth} if TASKS[world.task].format else {"y": truth}
    columns = {"id": "id", "by": "kind", "group": "site", "weight": "w"}
    return gb.benchmark({"mine": lambda X: answers}, source, **gold, **columns, **data, **options)


def test_what_a_task_declares_is_a_keyword_a_flag_and_a_key():
    assert set(typing.get_args(verbs.TaskName)) == TASKS.keys()
    for verb in (gb.score, gb.compare, gb.gate, gb.benchmark, gb.run, gb.Accumulator):
        parameters = inspect.signature(verb).parameters
        assert OPTIONS.keys() <= parameters.keys(), verb
        roles = GOLD_ROLES if verb is gb.benchmark else ADDED_ROLES
        assert verb in (gb.run, gb.Accumulator) or roles.keys() <= parameters.keys(), verb
        assert all(one.kind is not one.VAR_KEYWORD for one in parameters.values())
    declared = {*OPTIONS, *ADDED_ROLES}
    assert {*OPTIONS, *GOLD_ROLES} <= {*DataKeys.model_fields, *ProtocolKeys.model_fields}
    flags = {n for one in build_app()["score"].assemble_argument_collection() for n in one.names}
    assert {"--" + name.replace("_", "-") for name in declared} <= flags
