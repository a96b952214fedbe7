"""Runs one setting through the public interface and counts what held."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

import goldbench as gb
from benchmarks.validity import peers
from benchmarks.validity.settings import Setting

_PEER_TRIALS = 300


@dataclass(frozen=True)
class Cell:
    """Shares of the trials in which the metric was defined. A missing interval is a miss."""

    setting: str
    metric: str
    coverage: float
    width: float
    difference_coverage: float
    false_wins: float
    power: float
    peer: dict[str, float] | None = None


def _key(estimate: gb.Estimate) -> str | None:
    """Of the metrics given per class, the first class stands for all."""
    if estimate.class_ is None:
        return estimate.metric
    return f"{estimate.metric} (one class)" if estimate.class_ == "0" else None


def simulate(
    setting: Setting, trials: int, *, seed: int = 0, with_peers: bool = False, **keywords: Any
) -> list[Cell]:
    rng = np.random.default_rng([seed, zlib.crc32(setting.name.encode())])
    population = setting.populate(rng)
    whole = gb.compare(
        **population.sample(np.arange(population.units)),
        **keywords | {"intervals": False, "interval": None},
    )
    true = {(one.system, _key(one)): one.value for one in whole.estimates}
    seen: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    peer = peers.for_population(population) if with_peers and setting.units <= 1000 else None
    for trial in range(trials):
        units = rng.integers(population.units, size=setting.units)
        report = gb.compare(**population.sample(units), **keywords)
        for one in report.estimates:
            if one.system != "b" and (key := _key(one)) and not np.isnan(one.value):
                seen[key]["coverage"].append(one.low <= true["a", key] <= one.high)
                seen[key]["width"].append(one.high - one.low)
        for pair in report.comparisons:
            if pair.against != "a" or np.isnan(pair.difference):
                continue
            own, gap = seen[pair.metric], true[pair.system, pair.metric] - true["a", pair.metric]
            # With two systems there is nothing to adjust for, so the plain p-value decides.
            if pair.system == "twin":
                own["false_wins"].append(pair.p_value < 0.05)
            else:
                own["difference_coverage"].append(pair.low <= gap <= pair.high)
                own["power"].append(pair.p_value < 0.05 and pair.difference * gap > 0)
        if peer is not None and trial < _PEER_TRIALS:
            peer.run(population.rows_of(units), true["a", peer.metric], trial)
    return [
        Cell(
            setting.name,
            metric,
            width=float(np.nanmedian(own["width"])),
            peer=peer.summary() if peer is not None and peer.metric == metric else None,
            **{
                name: float(np.mean(own[name])) if own[name] else np.nan
                for name in ("coverage", "difference_coverage", "false_wins", "power")
            },
        )
        for metric, own in seen.items()
    ]
