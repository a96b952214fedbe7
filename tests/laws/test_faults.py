"""The gate against the catalogue of faults. `python -m benchmarks.history` has more trials."""

from scipy.stats import binom

from tests.laws import faults
from tests.laws.test_laws import IN_ARRAYS, each_in_arrays


@each_in_arrays
def test_every_planted_fault_is_caught(world):
    outcomes = faults.planted(world)
    assert len(outcomes) >= 5
    assert [name for name, caught in outcomes.items() if not caught] == []


def test_harmless_changes_seldom_fail():
    tried = [
        faults.alarms(world, change, seed)
        for world in IN_ARRAYS
        for change, trials in {"fresh noise": 4, "retrained": 2}.items()
        for seed in range(trials)
    ]
    alarms = [one for one in tried if one is not None]
    assert sum(alarms) <= binom.ppf(0.95, len(alarms), 0.05)


@each_in_arrays
def test_another_row_order_never_fails(world):
    assert not faults.alarms(world, "row order", 0)
