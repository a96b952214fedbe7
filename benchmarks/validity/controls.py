"""What independent rows pay for the search for a unit and a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.validity import public_data
from benchmarks.validity.route import measured
from benchmarks.validity.shares import Shares, generator

Table = dict[str, np.ndarray]


@dataclass(frozen=True)
class Control:
    name: str
    draw: Callable[[np.random.Generator], Table]
    trials: int = 300

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        for trial in trials:
            table = self.draw(generator(self.name, seed, trial))
            metric = "mae" if table["truth"].dtype.kind == "f" else "accuracy"
            given = {"data": table, "metrics": metric}
            unasked, plain = measured(given), measured(given | {"group": False, "time": False})
            (ours,), (theirs,) = unasked.comparisons, plain.comparisons
            shares.add(
                metric,
                taken=bool(unasked.about["inferred"]),
                doubted="in-doubt" in ours.reasons,
                widening=(ours.high - ours.low) / (theirs.high - theirs.low or np.nan) - 1,
                lost=bool(theirs.winner) - bool(ours.winner),
            )


def _independent(
    rng: np.random.Generator, *, name: str, rows: int, order: str, unrelated: int = 0, days: int = 0
) -> Table:
    """With all the table's columns. `order` is a column's name, or `any` for one at random."""
    frame, (gold, kind) = public_data.table(name), public_data.GOLD[name]
    drawn = rng.choice(len(frame), rows, replace=False)
    table = {
        f"x{at}": cells for at, cells in enumerate(frame.drop(columns=gold).to_numpy()[drawn].T)
    }
    features = list(table)
    table["truth"] = frame[gold].to_numpy(float if kind == "numbers" else int)[drawn]
    a, _, b = (own[drawn] for own in public_data.answers(name))
    role = "score" if a.shape[1:] == (2,) else "prediction"
    if a.ndim > 1:
        a, b = (own[:, 1] if role == "score" else own.argmax(axis=1) for own in (a, b))
    table |= {f"{role}_a": a, f"{role}_b": b}
    table |= {f"z{at}": rng.integers(rng.integers(20, rows), size=rows) for at in range(unrelated)}
    if days:
        table["date"] = np.datetime64("2020-01-01") + rng.integers(days, size=rows)
    keys = {
        "as drawn": [np.arange(rows)],
        "sorted by gold": [table["truth"]],
        "sorted by answer": [a],
        "sorted by gold and answer": [a, table["truth"]],
        "sorted by error": [abs(a - table["truth"])],
        "sorted by a feature": [table[rng.choice(features)]],
    }
    placed = np.lexsort(keys[order])
    return {column: cells[placed] for column, cells in table.items()}


_ORDERS = (
    "as drawn",
    "sorted by gold",
    "sorted by answer",
    "sorted by gold and answer",
    "sorted by error",
    "sorted by a feature",
)
_TABLES = {"breast_cancer": 300, "digits": 500, "diabetes": 250, "anes96": 500, "randhie": 2000}

_EXTRAS = {
    "200 unrelated codes": {"unrelated": 200},
    "30 dates": {"days": 30},
    "900 dates": {"days": 900},
}

CONTROLS = [
    *(
        Control(
            f"{order}, {name}, n={rows}", partial(_independent, name=name, rows=rows, order=order)
        )
        for order in _ORDERS
        for name, rows in _TABLES.items()
    ),
    *(
        Control(
            f"with {about}, {name}, n={_TABLES[name]}",
            partial(_independent, name=name, rows=_TABLES[name], order="as drawn", **extra),
        )
        for about, extra in _EXTRAS.items()
        for name in ("breast_cancer", "diabetes")
    ),
]
