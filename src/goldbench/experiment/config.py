"""The keys of a benchmark file. A system described from Python has the same ones."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from goldbench.core.errors import InputError, listed, quoted, suggestion
from goldbench.tasks.registry import GOLD_ROLES, OPTIONS


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str) else _as_list(value)


def _as_list(value: Any) -> Any:
    is_several = isinstance(value, tuple | range) or getattr(value, "ndim", 0) == 1
    return list(value.tolist() if hasattr(value, "tolist") else value) if is_several else value


def _as_text(value: Any) -> Any:
    return value if isinstance(value, bool | list | dict) else str(value)


Names = Annotated[list[str], BeforeValidator(_one_or_more)]
Grid = dict[str, Annotated[list[Any], BeforeValidator(_as_list), Field(min_length=1)]]
Arguments = Annotated[list[Annotated[str, BeforeValidator(_as_text)]], BeforeValidator(_as_list)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self if name in self.model_fields_set}


class _DataKeys(Section):
    source: str
    name: str | None = None
    truth: str | None = None
    gold: str | None = None
    id: str | list[str] | Literal[False] | None = None
    group: str | Literal[False] | None = None
    weight: str | Literal[False] | None = None
    time: str | Literal[False] | None = None
    date_format: str | None = None
    records: str | None = None
    by: Names = []
    show: Names = []
    drop: Names = []
    sheet: str | None = None
    encoding: str | None = None
    task: str | None = None
    missing: str = "error"


class _ProtocolKeys(Section):
    folds: int | None = None
    holdout: float | None = None
    leave_one_out: bool = False
    test_data: str | None = None
    fold_column: str | None = None
    repeats: int = 1
    gap: int = 0
    horizon: int | None = None
    stratify: bool = True
    allow_overlap: bool = False
    tune_folds: int = 5
    limit: int | None = None

    seed: int = 0
    metrics: Names = []
    level: float = 0.95
    intervals: bool = True
    interval: str | None = None
    test: str | None = None
    margin: float | None = None
    bins: int | None = None
    find_slices: bool = False


def _extended(section: type[Section], kinds: Mapping[str, Any]) -> type[Section]:
    optional: dict[str, Any] = {name: (kind | None, None) for name, kind in kinds.items()}
    return create_model(section.__name__, __base__=section, **optional)


def _options(*owners: str) -> dict[str, Any]:
    """The types of the options that belong to these owners, by name.

    Only numbers have the type of their flag: a class may be a number, and costs a table.
    """
    own = (one for one in OPTIONS.values() if one.belongs_to in owners)
    return {one.name: one.kind if one.kind in (int, float) else Any for one in own}


DataKeys = _extended(
    _DataKeys,
    _options("gold") | {name: Names if role.several else str for name, role in GOLD_ROLES.items()},
)
ProtocolKeys = _extended(_ProtocolKeys, _options("test", "system"))


class SystemKeys(Section):
    """The schema of one system's table in a benchmark file."""

    estimator: Any = None
    function: Any = None
    command: Annotated[Arguments, Field(min_length=1)] = []
    url: str = ""
    chat: str = ""
    predictions: Any = None

    params: dict[str, Any] = {}
    tune: Grid = {}
    vary: Grid = {}
    fit_params: dict[str, Any] = {}
    validation: float | None = Field(None, gt=0, lt=1)
    preprocess: bool | None = None
    timeout: float | None = Field(None, gt=0, le=1e6)
    files: Names = []
    batch: int | None = Field(None, ge=1)
    concurrency: int = Field(4, ge=1, le=256)
    retries: int = Field(3, ge=0, le=20)
    headers: dict[str, str] = {}
    model: str = ""
    prompt: str = ""
    messages: str = ""
    system: str = ""
    extract: str | None = None
    samples: int = Field(1, ge=1, le=1000)
    price: dict[str, Annotated[float, Field(ge=0)]] | None = None


CHAT_KEYS = (
    *("model", "prompt", "system", "extract", "samples", "price"),
    *("concurrency", "timeout", "retries", "headers"),
)
"""Those that a chat system and a judge both take."""


class JudgeKeys(SystemKeys):
    """The schema of one judge's table: a chat model's keys, and what it may answer."""

    grades: dict[str, Any] = {}
    scale: Annotated[list[float], BeforeValidator(_as_list)] | None = None
    pairwise: bool = False
    best: Literal["high", "low"] | None = None


class ReferenceKeys(Section):
    """The schema of `references`: known scores to compare with, by name and then by metric."""

    references: dict[str, dict[str, float]] = {}


class FileKeys(ReferenceKeys):
    """The schema of a benchmark file's top level."""

    data: Any
    protocol: dict[str, Any] = {}
    judge: dict[str, Any] | None = None
    judges: dict[str, Any] = {}
    systems: dict[str, Any] = Field(min_length=1)


S = TypeVar("S", bound=Section)

_HOMES: dict[str, type[Section]] = {
    "[data]": DataKeys,
    "[protocol]": ProtocolKeys,
    "[systems.NAME]": SystemKeys,
}


def checked(section: type[S], values: Any, place: str) -> S:
    """The values, validated against the schema of a section.

    Raises `InputError` for the first key that is unknown, absent or of the wrong type.
    """
    if not isinstance(values, Mapping):
        raise InputError(f"{place} is {quoted(values)}. Give a table of keys there.")
    try:
        return section.model_validate(dict(values))
    except ValidationError as error:
        fault = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    key = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        known = list(section.model_fields)
        homes = [home for home, other in _HOMES.items() if key in other.model_fields]
        remedy = f" It belongs in {homes[0]}." if homes else suggestion(key, known)
        remedy = remedy or f" Its keys are {listed(known, most=len(known))}."
        raise InputError(f"{place} has the unknown key {quoted(key)}.{remedy}")
    if fault["type"] == "missing":
        raise InputError(f"{place} lacks {quoted(key)}. Add it.")
    if key == "command":
        raise InputError(
            f"{place}: command must list the program and each argument apart, as in "
            '["python", "model.py", "{train}", "{test}", "{predictions}"]. No shell is used.'
        )
    if isinstance(values[key], Mapping):
        key = ".".join(map(str, fault["loc"]))
    shown = "" if key.startswith("headers") else f" is {quoted(fault['input'])}, but it"
    wanted = (
        fault["msg"].partition(" should ")[2].replace("a valid ", "a ").replace("a int", "an int")
    )
    raise InputError(f"{place}: {key}{shown} should {wanted or 'be something else'}. Correct it.")
