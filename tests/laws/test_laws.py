"""What must hold for every registered metric, whatever it measures."""

import importlib
import pkgutil
from dataclasses import replace

import numpy as np
import pytest

import goldbench as gb
from goldbench.api.keywords import sort_keywords
from goldbench.core import parallel
from goldbench.scoring.evaluate import evaluate
from goldbench.tasks.reading import read_inputs
from goldbench.tasks.registry import TASKS
from tests.laws import worlds

WORLDS = [
    world
    for module in pkgutil.iter_modules(worlds.__path__)
    for world in importlib.import_module(f"{worlds.__name__}.{module.name}").WORLDS
]
ALL = np.arange(worlds.POOL)
each_world = pytest.mark.parametrize("world", WORLDS, ids=lambda world: world.name)
IN_ARRAYS = [world for world in WORLDS if world.arrays]
each_in_arrays = pytest.mark.parametrize("world", IN_ARRAYS, ids=lambda world: world.name)


def metrics_of(world):
    """The world's metrics by the name that asks for them, those with one value first."""
    covered = [metric for metric in TASKS[world.task].catalogue if world.covers(metric)]
    return {
        metric.name
        + (f"@{metric.parameter.example}" if metric.parameter and not world.bare else ""): metric
        for metric in sorted(covered, key=lambda metric: metric.per_class)
    }


def scored(world, items=ALL, *, intervals=False, **changes):
    keywords = {"task": world.task, **world.make(items, **changes)}
    return gb.score(**keywords, metrics=list(metrics_of(world)), intervals=intervals)


def values(report, field="value"):
    """By metric. Classes may be renamed or reordered, so their values are sorted."""
    found = {}
    for estimate in report.estimates:
        found.setdefault(estimate.metric, []).append(getattr(estimate, field))
    return {metric: np.sort(own) for metric, own in found.items()}


def assert_same(first, second):
    assert first.keys() == second.keys()
    for metric in first:
        np.testing.assert_allclose(first[metric], second[metric], 1e-9, 1e-12, err_msg=metric)


@pytest.mark.parametrize("task", TASKS)
def test_every_metric_is_defined_in_some_world(task):
    defined = {
        estimate.metric.partition("@")[0]
        for world in WORLDS
        if world.task == task
        for estimate in scored(world).estimates
        if not np.isnan(estimate.value)
    }
    assert {metric.name for metric in TASKS[task].catalogue} <= defined


@each_world
def test_row_order_changes_nothing(world):
    shuffled = np.random.default_rng(1).permutation(ALL)
    assert_same(values(scored(world)), values(scored(world, shuffled)))


@each_world
def test_renamed_labels_change_nothing(world):
    assert_same(values(scored(world)), values(scored(world, rename=True)))


@pytest.mark.parametrize("world", [w for w in WORLDS if w.weighted], ids=lambda w: w.name)
def test_integer_weights_equal_repeated_rows(world):
    counts = np.random.default_rng(2).integers(4, size=len(ALL))
    assert_same(values(scored(world, weight=counts)), values(scored(world, ALL.repeat(counts))))


@each_world
def test_chunks_merge_to_the_whole(world, monkeypatch):
    whole = scored(world, intervals=True)
    monkeypatch.setattr(parallel, "CHUNK_ROWS", 13)
    chunked = scored(world, intervals=True)
    for field in ("value", "low", "high"):
        assert_same(values(whole, field), values(chunked, field))


@each_world
def test_intervals_do_not_move_the_value(world):
    assert_same(values(scored(world)), values(scored(world, intervals=True)))


@each_world
@pytest.mark.parametrize("size", [8, 60, 1500])
def test_intervals_hold_their_value_and_stay_in_range(world, size):
    declared = {name.casefold(): metric for name, metric in metrics_of(world).items()}
    for estimate in scored(world, np.arange(size) % len(ALL), intervals=True).estimates:
        if estimate.slice and estimate.metric.casefold() not in declared:
            continue
        least, most = declared[estimate.metric.casefold()].range
        if np.isnan(estimate.low):
            assert estimate.note, estimate
            assert size == 8 or np.isnan(estimate.value) or "same value" in estimate.note, estimate
        else:
            assert least <= estimate.low <= estimate.value <= estimate.high <= most, estimate
            assert estimate.low < estimate.high, estimate


@each_world
def test_a_system_against_itself_differs_by_zero(world):
    keywords = {"task": world.task, **world.make(ALL), "metrics": list(metrics_of(world))}
    sources, options = sort_keywords(keywords)
    inputs = read_inputs(sources)
    twins = (inputs.systems[0], replace(inputs.systems[0], system="twin"))
    compared = evaluate(replace(inputs, systems=twins), options).comparisons
    defined = [one for one in compared if not np.isnan(one.difference)]
    assert len(defined) >= 0.9 * len(compared) > 0
    for one in defined:
        assert (one.difference, one.p_value, one.verdict) == (0, 1, "inconclusive"), one
        assert one.low <= 0 <= one.high, one
