"""Extracted records, and tool calls."""

import numpy as np

from tests.laws.worlds import POOL, World

rng = np.random.default_rng(0)
GOLD = rng.integers(4, size=(POOL, 4))
ANSWER = np.where(rng.random((POOL, 4)) < 0.15, rng.integers(4, size=(POOL, 4)), GOLD)
BROKEN = rng.random(POOL) < 0.1


def _names(rename):
    return ["zzz", "yyy", "xxx", "www"] if rename else ["bbb", "ccc", "ddd", "eee"]


def _record(codes, names):
    kind, total, lines, key = codes
    return {"kind": names[kind], "total": total, "lines": [{"n": 1}] * lines, names[key]: True}


def _calls(codes, names):
    return [{"name": names[tool], "arguments": {"n": n}} for tool, n in (codes[:2], codes[2:])]


def _world(form):
    def make(items, rename=False, weight=None):
        truth, answers = (
            [form(codes, _names(rename)) for codes in side[items].tolist()]
            for side in (GOLD, ANSWER)
        )
        said = ["Sorry." if bad else one for one, bad in zip(answers, BROKEN[items], strict=True)]
        return {"truth": truth, "prediction": said, "weight": weight}

    return make


WORLDS = [
    World("records", "structured", _world(_record)),
    World("calls", "structured", _world(_calls)),
]
