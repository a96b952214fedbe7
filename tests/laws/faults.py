"""Faults that a gate must catch, and harmless changes that it must let pass, for every world."""

import tempfile

import numpy as np

import goldbench as gb
from goldbench.tasks.registry import TASKS
from tests.laws.worlds import POOL

ITEMS = np.tile(np.arange(POOL), 8)
ANSWERS = ("prediction", "score", "probabilities", "data", "outcome")
SMALL_SLICE = np.arange(len(ITEMS)) < 2 * POOL


def answering(world, donors=ITEMS, items=ITEMS, **columns):
    """The keywords of a system that gives each item the answer that was meant for its donor."""
    own, given = world.make(items), world.make(donors)
    keywords = own | {role: given[role] for role in ANSWERS if role in given}
    if "outcome" in own:
        # With no gold, the answer to another item shows only as a failed grade.
        keywords["outcome"] = own["outcome"] & (donors == items)
    if isinstance(gold := keywords.get("gold"), dict):
        columns = {name: dict(zip(gold, one, strict=True)) for name, one in columns.items()}
    return {"task": world.task, **{k: v for k, v in keywords.items() if v is not None}, **columns}


def strangers(world, rng, chosen=True):
    """For the chosen items, another item whose answer has the same shape."""
    pool = world.make(np.arange(POOL))
    in_step = world.task in ("spans", "tagging", "segmentation")
    shapes = [np.shape(one) for one in pool["truth"]] if in_step else [()] * POOL
    alike = [[at for at in range(POOL) if shapes[at] == shape] for shape in shapes]
    picks = rng.random(len(ITEMS))
    others = [alike[i][int(pick * len(alike[i]))] for i, pick in zip(ITEMS, picks, strict=True)]
    return np.where(chosen, others, ITEMS)


def fails(**keywords):
    try:
        gb.gate(**keywords)
    except gb.GateFailed:
        return True
    return False


def is_stopped(**keywords):
    """A gate that refuses its input has not passed either."""
    try:
        return fails(**keywords)
    except gb.InputError:
        return True


def _changed(role, change, tasks=None):
    def fault(world, right):
        applies = role in right and (tasks is None or world.task in tasks)
        return right | {role: change(right[role])} if applies else None

    return fault


def _without_a_class(chances):
    rest = chances * (np.arange(chances.shape[1]) > 0) + 1e-6
    return rest / rest.sum(axis=1, keepdims=True)


def _one_wild(values):
    return np.r_[1e6, values[1:]]


def _gaps_where_wrong(world, right):
    if world.name not in ("regression", "numbers"):
        return None
    errors = np.abs(right["prediction"] - right["truth"])
    answers = np.where(errors > np.median(errors), np.nan, right["prediction"])
    return right | {"prediction": answers, "missing": "drop"}


def _labels_inverted(world, right):
    if world.name != "binary":
        return None
    no, yes = np.unique(right["truth"])
    return right | {"prediction": np.where(right["score"] < 0.5, yes, no)}


_NUMBERS = ("regression",)
FAULTS = {
    "shuffled rows": lambda w, _: answering(w, strangers(w, np.random.default_rng(0))),
    "half the rows shuffled": lambda w, _: answering(
        w, strangers(w, np.random.default_rng(0), ITEMS % 2 == 0)
    ),
    "rows off by one": lambda w, _: answering(w, np.roll(ITEMS, 1)),
    "a constant answer": lambda w, _: answering(w, 0 * ITEMS),
    "one slice collapses": lambda w, _: answering(
        w, strangers(w, np.random.default_rng(0), SMALL_SLICE)
    ),
    "scores reversed": _changed("score", lambda score: score.max() + score.min() - score),
    "scores divided by ten": _changed("score", lambda score: score / 10, ["classification"]),
    "labels inverted": _labels_inverted,
    "classes swapped": _changed("probabilities", lambda chances: chances[:, [1, 0, 2, 3]]),
    "a lost class": _changed("probabilities", _without_a_class),
    "a lost label": _changed(
        "prediction", lambda sets: [sorted({*one} - {"ant"}) for one in sets], ["multilabel"]
    ),
    "other units": _changed("prediction", lambda values: values * 2.2, _NUMBERS),
    "a shift": _changed("prediction", lambda values: values + 1, _NUMBERS),
    "one wild prediction": _changed("prediction", _one_wild, _NUMBERS),
    "wrong rows left out": _gaps_where_wrong,
}


def planted(world):
    """Whether the gate stops each fault that this world can have."""
    right, slices = answering(world), {"by": np.where(SMALL_SLICE, "small", "large")}
    with tempfile.TemporaryDirectory() as store:
        gb.score(**answering(world, **slices), record="main", store=store)
        assert not is_stopped(**right, against="main", store=store)
        broken = {name: fault(world, right) for name, fault in FAULTS.items()}
        return {
            name: is_stopped(**keywords, against="main", store=store)
            for name, keywords in broken.items()
            if keywords is not None
        }


def _noisy(world, rng, share=0.2):
    return strangers(world, rng, rng.random(len(ITEMS)) < share)


def _fresh_noise(world, rng):
    return [answering(world, _noisy(world, rng), by=ITEMS % 3 == 0) for _ in range(2)]


def _another_order(world, rng):
    if TASKS[world.task].format:
        return None
    donors, orders = _noisy(world, rng), (rng.permutation(len(ITEMS)) for _ in range(2))
    return [answering(world, donors[order], ITEMS[order], id=order) for order in orders]


def _retrained(world, rng):
    """Three runs a side, which differ in how good they are."""
    if TASKS[world.task].format:
        return None
    keys = {"id": np.tile(np.arange(len(ITEMS)), 3), "run": np.repeat([1, 2, 3], len(ITEMS))}
    keys |= {"series": keys["id"]} if world.task == "forecast" else {}
    runs = ([_noisy(world, rng, rng.uniform(0.1, 0.3)) for _ in range(3)] for _ in range(2))
    return [answering(world, np.concatenate(own), np.tile(ITEMS, 3), **keys) for own in runs]


HARMLESS = {"fresh noise": _fresh_noise, "row order": _another_order, "retrained": _retrained}


def alarms(world, change, seed):
    """None where this world's keywords cannot express the change."""
    if (sides := HARMLESS[change](world, np.random.default_rng(seed))) is None:
        return None
    return fails(**sides[1], against=gb.score(**sides[0]))
