"""What `sklearn.set_config` has changed, which a worker has to be told."""

import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any


def changed_settings() -> dict[str, Any]:
    """The settings of scikit-learn that differ from its defaults in this thread."""
    if "sklearn" not in sys.modules:
        return {}
    now = sys.modules["sklearn"].get_config()
    return {name: value for name, value in now.items() if value != _defaults()[name]}


@cache
def _defaults() -> Any:
    # Settings belong to a thread, so a new one has the defaults.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(sys.modules["sklearn"].get_config).result()


def configured(settings: Mapping[str, Any]) -> AbstractContextManager[Any]:
    """A context with these settings. With none, scikit-learn is not imported."""
    if not settings:
        return nullcontext()
    import sklearn

    context: AbstractContextManager[Any] = sklearn.config_context(**settings)
    return context
