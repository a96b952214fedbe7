"""The keywords of `run`, `benchmark` and `split`, sorted into the parts of a plan."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from goldbench.api.keywords import options_of
from goldbench.core.options import Options
from goldbench.experiment.data.source import DataSource
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.io.formats.hints import Hints

_PROTOCOL = frozenset(field.name for field in fields(Protocol))
_AS_GIVEN = ("name", "by", "show", "find_slices", "gold", "test_data", "date_format")
_ROLES = {
    **{role: role for role in ("truth", "id", "group", "weight", "time")},
    "fold_column": "fold",
}


def protocol_of(given: Mapping[str, Any]) -> Protocol:
    """The resampling protocol, such as cross-validation, that a verb's keywords ask for."""
    return Protocol(**{name: value for name, value in given.items() if name in _PROTOCOL})


def data_of(given: Mapping[str, Any], folder: Path = Path()) -> tuple[DataSource, Options]:
    """One data set's source and evaluation options, from a verb's keywords."""
    options, columns = options_of(given, folder)
    drop = given.get("drop", ())
    source = DataSource(
        source=given["source"],
        roles={role: given[name] for name, role in _ROLES.items() if name in given} | columns,
        rolling=given.get("horizon") is not None,
        drop=[drop] if isinstance(drop, str) else drop,
        hints=Hints(given.get("sheet"), given.get("encoding"), given.get("records")),
        missing=options.missing,
        **{name: given.get(name) for name in _AS_GIVEN},
    )
    return source, options
