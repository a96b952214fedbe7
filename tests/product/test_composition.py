"""Every feature with every task and command: it changes the result, or is refused clearly."""

import numpy as np
import pytest

import goldbench as gb
from tests.laws.test_laws import WORLDS

ITEMS = np.arange(40)
ONE_WORLD_EACH = list({(world.task, world.name == "binary"): world for world in WORLDS}.values())

# A feature, and the worlds or tasks that it is for. None stands for all.
FEATURES = {
    "weight": ({"weight": 1.0 + ITEMS % 3}, None),
    "group": ({"group": ITEMS // 4}, None),
    "time": ({"time": ITEMS // 2}, None),
    "by": ({"by": np.where(ITEMS % 2, "odd", "even")}, None),
    "level": ({"level": 0.8}, None),
    "seed": ({"seed": 1}, None),
    "no intervals": ({"intervals": False}, None),
    "interval": ({"interval": "percentile"}, None),
    "cost": ({"cost": {"fp": 2, "fn": 3}}, {"binary"}),
    "prevalence": ({"prevalence": 0.05}, {"binary"}),
    "threshold": ({"threshold": 0.3}, {"binary", "detection"}),
    "best threshold": ({"best_threshold": "f1"}, {"binary"}),
    "relevance level": ({"relevance_level": 2}, {"retrieval"}),
    "iou": ({"iou": 0.8}, {"detection"}),
    "scheme": ({"scheme": "iob2"}, {"spans"}),
    "ignore": ({"ignore": ["a", 0, 255]}, {"tagging", "segmentation"}),
}
each_world = pytest.mark.parametrize("world", ONE_WORLD_EACH, ids=lambda world: world.name)


def given(world):
    return {"task": world.task, **world.make(ITEMS)}


def applied(keywords, feature):
    """Where the gold is keyed by item, so is anything that describes the items."""
    gold = keywords.get("gold", keywords.get("truth"))
    if not isinstance(gold, dict):
        return keywords | feature
    return keywords | {
        name: dict(zip(gold, value, strict=True)) if np.size(value) == len(gold) else value
        for name, value in feature.items()
    }


def twice(keywords):
    """The keywords of `compare` for a system and its copy."""
    roles = [
        role
        for role in ("prediction", "score", "probabilities", "data", "outcome")
        if keywords.get(role) is not None
    ]
    return keywords | {role: {"a": keywords[role], "b": keywords[role]} for role in roles}


def numbers(report):
    """Time widens nothing where it does not matter, so its count stands beside the estimates."""
    found = report.to_dict()
    ends = [(one["metric"], one["value"], one["low"], one["high"]) for one in found["estimates"]]
    return ends, found["about"].get("times")


@each_world
@pytest.mark.parametrize("verb", ["score", "compare"])
def test_no_option_is_silently_ignored(world, verb):
    call, plain = getattr(gb, verb), given(world) if verb == "score" else twice(given(world))
    before = numbers(call(**plain))
    for name, (feature, homes) in FEATURES.items():
        if homes is None or homes & {world.name, world.task}:
            changed = numbers(call(**applied(plain, feature))) != before
            # Wilson's interval involves no chance.
            assert changed or (name == "seed" and world.task in ("clustering", "survival")), name
        else:
            with pytest.raises(gb.InputError):
                call(**applied(plain, feature))


@each_world
def test_own_metrics_work(world):
    def halved(y_true, y_pred):
        return np.arange(len(y_true)) % 2

    if "outcome" in given(world):
        with pytest.raises(gb.InputError, match="Put its value for each item in a column"):
            gb.score(**given(world), metrics=halved)
    else:
        assert gb.score(**given(world), metrics=halved)["halved"].value == 0.5


@each_world
def test_every_task_is_saved_recorded_and_gated(world, tmp_path):
    keywords = given(world) | {"store": tmp_path / "store"}
    for name in ("weight", "group", "time", "by"):
        keywords = applied(keywords, FEATURES[name][0])
    report = gb.score(**keywords, record="main")
    for ending in ("json", "csv", "md", "tex"):
        report.save(tmp_path / f"result.{ending}")
        text = (tmp_path / f"result.{ending}").read_text("utf-8")
        assert report.estimates[0].metric in text.replace("\\_", "_")
    assert gb.load(tmp_path / "result.json").to_dict() == report.to_dict()
    gated = gb.gate(**keywords, against="main").to_dict()
    assert gated["about"]["gate"]["passed"] and gated["comparisons"][0]["difference"] == 0
