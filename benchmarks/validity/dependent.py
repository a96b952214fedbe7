"""Populations whose rows are not independent: series, clusters and training runs."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.signal import lfilter
from sklearn.linear_model import Perceptron

from benchmarks.validity import public_data
from benchmarks.validity.populations import SIZE, SYSTEMS, Population, mirrored, noises

_LEAD = 1.15
_FIRST_DAY = np.datetime64("2020-01-01")


@dataclass(frozen=True)
class Series:
    """A sample is a stretch of it, which may wrap round. `twin` errs as `a` does, but later."""

    truth: np.ndarray
    errors: np.ndarray
    dated: bool
    """Whether its rows have a column of dates and are shuffled, or else are in order."""
    as_classes: bool = False

    def whole(self) -> dict[str, Any]:
        return self._at(np.arange(len(self.truth)))

    def draw(self, rng: np.random.Generator, units: int) -> dict[str, Any]:
        days = rng.permutation(units) if self.dated else np.arange(units)
        given = self._at((rng.integers(len(self.truth)) + days) % len(self.truth))
        dates = {"date": _FIRST_DAY + days} if self.dated else {}
        return given | {"data": {"truth": given.pop("truth"), **dates}, "truth": "truth"}

    def _at(self, rows: np.ndarray) -> dict[str, Any]:
        size, truth = len(self.truth), self.truth[rows]
        errors = (
            self.errors[(rows + k * size // 3) % size] / s for k, s in enumerate((1, 1, _LEAD))
        )
        answers = (
            np.where(e > 0.7, 1 - truth, truth) if self.as_classes else truth + e for e in errors
        )
        return {"truth": truth, "prediction": dict(zip(SYSTEMS, answers, strict=True))}


def filtered(
    rng: np.random.Generator,
    *,
    dated: bool,
    rho: float = 0,
    steps: int = 1,
    as_classes: bool = False,
) -> Series:
    """Autoregressive errors, or the overlapping ones of a forecast `steps` ahead."""
    errors = lfilter(np.ones(steps), [1, -rho], rng.standard_normal(SIZE))
    truth = rng.integers(2, size=SIZE) if as_classes else rng.normal(100, 5, SIZE)
    return Series(truth, errors / errors.std(), dated, as_classes)


def persistence(rng: np.random.Generator, *, dated: bool, name: str, steps: int) -> Series:
    """A real series, forecast by its value `steps` earlier."""
    values = public_data.series(name)
    return Series(values[steps:], values[:-steps] - values[steps:], dated)


@dataclass(frozen=True)
class Clusters:
    """A sample is some whole clusters, with a column that says which row is in which."""

    rows: Population
    sizes: np.ndarray
    numbered: bool = False
    """Whether its rows are passed as the samples of one item."""
    shuffled: bool = True

    def whole(self) -> dict[str, Any]:
        return self.rows.whole()

    def draw(self, rng: np.random.Generator, units: int) -> dict[str, Any]:
        every = np.tile(self.sizes, 2)
        drawn = rng.integers(len(every), size=units)
        unit = np.arange(units).repeat(every[drawn])
        place = np.arange(len(unit)) - np.searchsorted(unit, unit)
        order = rng.permutation(len(unit)) if self.shuffled else np.arange(len(unit))
        given = self.rows.sample(((np.cumsum(every) - every)[drawn][unit] + place)[order])
        table = {"truth": given.pop("truth"), "unit": unit[order]}
        if self.numbered:
            return given | {"data": table | {"nth": place[order]}, "id": "unit", "sample": "nth"}
        return given | {"data": table}


def _shared_noises(rng: np.random.Generator, sizes: np.ndarray, share: float) -> list[np.ndarray]:
    own = zip(noises(rng, sizes.shape), noises(rng, (sizes.sum(),)), strict=True)
    return [np.sqrt(share) * unit.repeat(sizes) + np.sqrt(1 - share) * row for unit, row in own]


def answered(rng: np.random.Generator, *, numbered: bool = False, spread: float = 0) -> Clusters:
    """Questions with four choices, 8 rows to each or, with a `spread`, a lognormal number."""
    sizes = np.ceil(8 * rng.lognormal(0, spread, 5000)).astype(int)
    truth = rng.integers(4, size=len(sizes)).repeat(sizes)
    own = zip(_shared_noises(rng, sizes, 0.7), (0.5, 0.5, 0.7), strict=True)
    answers = [np.where(noise < skill, truth, (truth + 1) % 4) for noise, skill in own]
    return Clusters(mirrored(truth, answers, "prediction"), sizes, numbered)


def visits(rng: np.random.Generator) -> Clusters:
    sizes = 1 + rng.poisson(5, 20_000)
    truth = rng.normal(120, 15, sizes.sum())
    own = zip(_shared_noises(rng, sizes, 0.8), (1, 1, _LEAD), strict=True)
    return Clusters(mirrored(truth, [truth + 9 * n / s for n, s in own], "prediction"), sizes)


def sea_temperatures(rng: np.random.Generator) -> Clusters:
    """Years of 12 months, forecast by each month's mean, by the year before, and by a blend."""
    months = public_data.series("elnino").reshape(-1, 12)
    truth, last = months[1:].ravel(), months[:-1].ravel()
    usual = np.tile(months.mean(axis=0), len(months) - 1)
    answers = [usual, last, 0.9 * usual + 0.1 * last]
    return Clusters(mirrored(truth, answers, "prediction"), np.full(len(months) - 1, 12))


def firms(rng: np.random.Generator) -> Clusters:
    """Eleven firms' log investment in 20 years, firm after firm, from their value and capital."""
    logs = np.log(public_data.table("grunfeld")[["invest", "value", "capital"]].to_numpy())
    views = (logs[:, 1:2], logs[:, 2:], logs[:, 1:])
    answers = [public_data.out_of_fold(view, logs[:, 0], "numbers") for view in views]
    return Clusters(mirrored(logs[:, 0], answers, "prediction"), np.full(11, 20), shuffled=False)


def insurance_plans(rng: np.random.Generator) -> Clusters:
    """Visits to a doctor, gathered by the plan's incentive payment. A few plans are vast."""
    frame = public_data.table("randhie")
    order = np.argsort(frame["lpi"].to_numpy(), kind="stable")
    answers = [own[order] for own in public_data.answers("randhie")]
    rows = mirrored(frame["mdvis"].to_numpy(float)[order], answers, "prediction")
    return Clusters(rows, np.unique(frame["lpi"], return_counts=True)[1])


@dataclass(frozen=True)
class Panel:
    """Shops on the same days. An error is the sum of a shop's, a day's and its own."""

    days: int
    of_shop: float
    of_day: float
    as_forecasts: bool = False

    def whole(self) -> dict[str, Any]:
        rng = np.random.default_rng(0)
        noise = rng.standard_normal(10 * SIZE) * np.sqrt(1 + self.of_shop**2 + self.of_day**2)
        noise, truth = np.append(noise, -noise), rng.normal(100, 20, 20 * SIZE)
        answers = {name: truth + error for name, error in self._errors(noise).items()}
        return {"truth": truth, "prediction": answers, "task": "regression"}

    def draw(self, rng: np.random.Generator, units: int) -> dict[str, Any]:
        shop, day = np.indices((units, self.days)).reshape(2, -1)
        noise = rng.standard_normal(len(day)) + rng.normal(0, self.of_day, self.days)[day]
        noise += rng.normal(0, self.of_shop, units)[shop]
        truth = rng.normal(100, 20, len(day))
        names = ("unique_id", "ds", "y") if self.as_forecasts else ("shop", "date", "truth")
        table = dict(zip(names, (shop, _FIRST_DAY + day, truth), strict=True))
        table |= {name: truth + error for name, error in self._errors(noise).items()}
        return {"data": table, "prediction": list(SYSTEMS)}

    @staticmethod
    def _errors(noise: np.ndarray) -> dict[str, np.ndarray]:
        """One system runs high and its equal low, so a shared error favours one of them."""
        return dict(zip(SYSTEMS, (noise + 0.5, noise - 0.5, noise / _LEAD), strict=True))


@dataclass(frozen=True)
class Recipes:
    """The answers of many training runs, (runs, items). `a` and `twin` are one recipe."""

    truth: np.ndarray
    usual: np.ndarray
    better: np.ndarray
    runs: int

    def whole(self) -> dict[str, Any]:
        answers = dict(zip(SYSTEMS, (self.usual, self.usual, self.better), strict=True))
        prediction = {name: own.ravel() for name, own in answers.items()}
        return {"truth": np.tile(self.truth, len(self.usual)), "prediction": prediction}

    def draw(self, rng: np.random.Generator, units: int) -> dict[str, Any]:
        items = rng.integers(len(self.truth), size=units)
        prediction = {
            name: own[rng.integers(len(own), size=(self.runs, 1)), items].ravel()
            for name, own in zip(SYSTEMS, (self.usual, self.usual, self.better), strict=True)
        }
        given = {"truth": np.tile(self.truth[items], self.runs), "prediction": prediction}
        run, id_ = np.divmod(np.arange(self.runs * units), units)
        return given | ({"run": run, "id": id_} if self.runs > 1 else {})


def noisy_recipe(rng: np.random.Generator, *, runs: int) -> Recipes:
    """Accuracy is about 80% and 86%, and varies by 1.5 points from run to run."""
    truth, hardness = rng.integers(2, size=5000), rng.standard_normal(5000)

    def answers(skill: float) -> np.ndarray:
        noise = 0.8 * hardness + 0.6 * rng.standard_normal((200, len(truth)))
        return np.where(noise < rng.normal(skill, 0.055, (200, 1)), truth, 1 - truth)

    return Recipes(truth, answers(0.85), answers(1.1), runs)


def perceptrons(rng: np.random.Generator, *, runs: int) -> Recipes:
    return Recipes(*digit_runs(), runs)


@cache
def digit_runs() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gold, and the answers of 60 seeds of a perceptron after 2 epochs and after 10."""
    frame = public_data.table("digits")
    X, y = frame.drop(columns="target").to_numpy(), frame["target"].to_numpy()
    train = np.arange(len(y)) % 3 == 0
    usual, better = (
        np.array(
            [
                Perceptron(max_iter=epochs, tol=None, random_state=seed)
                .fit(X[train], y[train])
                .predict(X[~train])
                for seed in range(60)
            ]
        )
        for epochs in (2, 10)
    )
    return y[~train], usual, better
