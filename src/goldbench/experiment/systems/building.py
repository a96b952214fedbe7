"""From the user's account of a system to a `System`, refusing all that can be refused early."""

import math
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldbench.core.errors import InputError, counted, listed, quoted, suggestion
from goldbench.core.user_code import load
from goldbench.experiment.config import CHAT_KEYS, SystemKeys, checked
from goldbench.experiment.systems.command import FILLED_IN, PLACEHOLDER, Command
from goldbench.experiment.systems.estimator import Estimator, built, is_factory
from goldbench.experiment.systems.function import Function
from goldbench.experiment.systems.parts import task_of_estimator
from goldbench.experiment.systems.protocol import System
from goldbench.experiment.systems.python_code import required_arguments, takes_keyword
from goldbench.experiment.systems.stored import PredictionsFile
from goldbench.experiment.systems.tuning import combinations, described
from goldbench.scoring.setup import MOST_SYSTEMS

if TYPE_CHECKING:
    from goldbench.experiment.chat.judge import Judge

_MOST_CANDIDATES = 10_000


@dataclass(frozen=True)
class _Account:
    name: str
    keys: SystemKeys
    params: Mapping[str, Any]
    folder: Path

    def loaded(self, code: Any) -> Any:
        return load(code, self.folder) if isinstance(code, str) else code

    def common(self, code: Any) -> dict[str, Any]:
        """Code that a benchmark file names always gets a process of its own."""
        apart = isinstance(code, str | list) or self.keys.timeout is not None
        files = [self.folder / file for file in self.keys.files]
        if absent := [file for file in files if not file.exists()]:
            raise InputError(f"{absent[0]} does not exist. Correct it in files.")
        return {
            "name": self.name,
            "params": self.params,
            "folder": self.folder,
            "files": files,
            "timeout": self.keys.timeout,
            "place": "apart" if apart else "anywhere",
        }


def build_systems(accounts: Any, folder: Path, source: str | None = None) -> list[System]:
    """Builds and validates the systems of a benchmark.

    `accounts` maps each name to its keys, or from Python to the estimator or function itself.
    """
    if not isinstance(accounts, Mapping) or not accounts:
        raise InputError('Give the systems by name, as in {"forest": RandomForestClassifier()}.')
    systems: list[System] = []
    for name, account in accounts.items():
        place = f"{source}, [systems.{name}]" if source else f"System {quoted(name)}"
        keys = checked(SystemKeys, account if source else _described(account), place)
        try:
            systems += _configurations(str(name), keys, folder.resolve())
        except InputError as error:
            raise InputError(f"{place}: {error.message}") from error
    names = [system.name for system in systems]
    if len(names) >= MOST_SYSTEMS:
        raise InputError(f"There are {len(names)} systems. Compare under {MOST_SYSTEMS} at a time.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two systems are called {quoted(repeated[0])}. List each one once.")
    return systems


def _described(account: Any) -> Any:
    if isinstance(account, Mapping):
        return account
    if hasattr(account, "fit"):
        return {"estimator": account}
    if hasattr(account, "predict"):
        return {"function": account.predict}
    if callable(account):
        return {"estimator" if required_arguments(account) == [] else "function": account}
    is_url = isinstance(account, str) and account.startswith(("http://", "https://"))
    return {"url" if is_url else "predictions": account}


def _configurations(name: str, keys: SystemKeys, folder: Path) -> list[System]:
    given = list(keys.given())
    kinds = [key for key in given if key in _KINDS]
    if len(kinds) != 1:
        found = f"it has {listed(kinds)}" if kinds else "it does not say what to run"
        raise InputError(f"{found}. Give exactly one of {listed(list(_KINDS))}.")
    build, allowed = _KINDS[kinds[0]]
    if stray := [key for key in given if key not in (*kinds, *allowed)]:
        raise InputError(f"{stray[0]} does not apply to a system given by {kinds[0]}. Remove it.")
    names = [*keys.params, *keys.tune, *keys.vary]
    if repeated := [each for each in names if names.count(each) > 1]:
        raise InputError(f"{repeated[0]} is in two of params, tune and vary. Keep it in one.")
    for key, grid, most in (
        ("vary", keys.vary, MOST_SYSTEMS),
        ("tune", keys.tune, _MOST_CANDIDATES),
    ):
        if (count := math.prod(map(len, grid.values()))) > most:
            raise InputError(f"{key} makes {counted(count, 'combination')}. Keep to {most:,}.")
    if not keys.vary:
        return [build(_Account(name, keys, keys.params, folder))]
    accounts = (
        _Account(f"{name}({described(values)})", keys, keys.params | values, folder)
        for values in combinations(keys.vary)
    )
    return [replace(build(account), varies=name) for account in accounts]


def _estimator(account: _Account) -> System:
    keys, code = account.keys, account.loaded(account.keys.estimator)
    params = {**account.params, **{name: values[0] for name, values in keys.tune.items()}}
    if not hasattr(code, "fit") and (isinstance(code, type) or not callable(code)):
        raise InputError(
            f"{quoted(keys.estimator)} has no fit method. Name an estimator, or a function that "
            "makes one."
        )
    if is_factory(code) and (needed := required_arguments(code, list(params))):
        raise InputError(
            f"{quoted(keys.estimator)} needs {listed(needed)}. Add that to params; or, if it "
            "predicts, name it under function."
        )
    # A factory is the user's own code, so it is first called where a crash can be survived.
    kind = _check_estimator(code, params) if hasattr(code, "fit") else None
    return Estimator(
        **account.common(keys.estimator),
        code=keys.estimator,
        learns=True,
        tunes=bool(keys.tune),
        memory="itself",
        likely_task=kind,
        tune=keys.tune,
        preprocess=keys.preprocess if isinstance(keys.estimator, str) else bool(keys.preprocess),
        fit_params=keys.fit_params,
        validation=keys.validation,
    )


def _check_estimator(code: Any, params: Mapping[str, Any]) -> str | None:
    """Checks an estimator, and returns the task that scikit-learn says it is for."""
    if not hasattr(code, "get_params"):
        return None
    try:
        own = {name: value for name, value in params.items() if takes_keyword(code, name)}
        model = code(**own) if isinstance(code, type) else code
        known = model.get_params()
        if unknown := [name for name in params if name not in known and "__" not in name]:
            raise InputError(
                f"{type(model).__name__} has no parameter {quoted(unknown[0])}."
                f"{suggestion(unknown[0], known) or f' It has {listed(list(known), 30)}.'}"
            )
        model = built(code, params) if params else model
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"it cannot be made: {error}. Check its parameters.") from error
    return task_of_estimator(model)


def _function(account: _Account) -> System:
    keys, code = account.keys, account.loaded(account.keys.function)
    needed = required_arguments(code, list(account.params))
    if not callable(code) or (needed is not None and len(needed) not in (1, 3)):
        raise InputError(
            "a function takes the test rows, f(X), or if it learns, f(X_train, y_train, X_test). "
            "Write it so, and put any further arguments in params."
        )
    if unknown := [name for name in account.params if not takes_keyword(code, name)]:
        raise InputError(f"the function takes no {quoted(unknown[0])}. Remove it from params.")
    learns = needed is not None and len(needed) == 3
    if learns and keys.batch is not None:
        raise InputError("batch would train the function again for each batch. Remove it.")
    common = account.common(keys.function)
    return Function(**common, code=keys.function, learns=learns, memory="itself", batch=keys.batch)


def _command(account: _Account) -> System:
    program, *rest = arguments = account.keys.command
    named = {name for argument in arguments for name in PLACEHOLDER.findall(argument)}
    if absent := [name for name in ("predictions", *account.params) if name not in named]:
        raise InputError(f"command has no {{{absent[0]}}}. Put it where the program expects it.")
    # Other braces may be the program's own, as in awk, so only a near miss is refused.
    for name in named.difference(FILLED_IN, account.params):
        if f"{{{name}}}" in arguments and (near := suggestion(name, FILLED_IN)):
            raise InputError(f"command has the unknown placeholder {{{name}}}.{near}")
    is_path = Path(program).name != program
    found = shutil.which(str(account.folder / program) if is_path else program)
    found = program if program == "{python}" else found and str(Path(found).absolute())
    if found is None:
        raise InputError(
            f"the program {quoted(program)} was not found, or may not be executed. Install it, "
            "or give its path, with each argument apart."
        )
    return Command(
        **account.common(arguments),
        arguments=[found, *rest],
        learns="train" in named,
        memory="children",
        form="csv",
    )


def _endpoint(account: _Account) -> System:
    from goldbench.experiment.http.address import resolved
    from goldbench.experiment.http.client import Client
    from goldbench.experiment.systems.endpoint import LARGEST_REPLY, Endpoint

    keys = account.keys
    client = Client(
        address=resolved(keys.url, keys.headers, "url", "http://127.0.0.1:8000/invocations"),
        concurrency=keys.concurrency,
        retries=keys.retries,
        timeout=keys.timeout or 60,
        largest_reply=LARGEST_REPLY,
    )
    return Endpoint(
        name=account.name,
        client=client,
        params=account.params,
        batch=keys.batch or 100,
        form="json",
    )


def _chat(account: _Account) -> System:
    from goldbench.experiment.chat.building import chat_model
    from goldbench.experiment.chat.system import Chat

    model = chat_model(account.name, account.keys, account.params, account.folder)
    samples = account.keys.samples
    return Chat(
        name=account.name,
        model=model,
        samples=samples,
        form="text",
        cached=False,
        saves_answers=True,
    )


def build_judges(lone: Any, named: Any, folder: Path, source: str | None = None) -> "list[Judge]":
    """Builds the judges in their order. `lone` has the keys of one that is called `judge`."""
    if not isinstance(named or {}, Mapping) or (lone is not None and named):
        raise InputError("Give the keys of one judge as judge, or several by name as judges.")
    if lone is None and not named:
        return []
    from goldbench.experiment.chat.building import judge_of

    if lone is not None:
        return [judge_of("judge", lone, folder, f"{source}, [judge]" if source else "judge")]
    places = {n: f"{source}, [judges.{n}]" if source else f"Judge {quoted(n)}" for n in named}
    return [judge_of(str(name), keys, folder, places[name]) for name, keys in named.items()]


def _stored(account: _Account) -> System:
    source = account.keys.predictions
    if isinstance(source, str | os.PathLike):
        source = account.folder / source
        if "{dataset}" not in str(source) and not source.exists():
            raise InputError(f"{source} does not exist. Check the path of the predictions.")
    elif not hasattr(source, "__len__"):
        raise InputError(
            f"a {type(source).__name__} is no system. Give an estimator, a function, predictions, "
            "or the keys that a benchmark file would have."
        )
    return PredictionsFile(name=account.name, source=source, cached=False, on_request=False)


_CODE = ("params", "vary", "timeout")
_KINDS: dict[str, tuple[Callable[[_Account], System], Sequence[str]]] = {
    "estimator": (_estimator, (*_CODE, "files", "tune", "preprocess", "fit_params", "validation")),
    "function": (_function, (*_CODE, "files", "batch")),
    "command": (_command, (*_CODE, "files")),
    "url": (_endpoint, (*_CODE, "batch", "concurrency", "retries", "headers")),
    "chat": (_chat, ("params", "vary", "messages", *CHAT_KEYS)),
    "predictions": (_stored, ()),
}
