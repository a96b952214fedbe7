"""From the keys of a chat system or a judge to a `ChatModel`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from goldbench.core.errors import InputError, listed
from goldbench.core.result_json import plain
from goldbench.experiment.chat.model import ChatModel
from goldbench.experiment.chat.template import Template
from goldbench.experiment.config import SystemKeys
from goldbench.experiment.http.address import resolved
from goldbench.experiment.http.client import Client

LARGEST_REPLY = 16 * 2**20
_TIMEOUT = 300
_ROUTE = "/chat/completions"
_OURS = ("model", "messages", "stream", "n")
_NO_CREDIT = re.compile(rb'"(?:code|type)":\s*"insufficient_quota"')


def chat_model(keys: SystemKeys, params: Mapping[str, Any], folder: Path) -> ChatModel:
    """Builds the `ChatModel` of a chat system or a judge from its keys, refusing invalid ones."""
    # So that `vary` can try several of these too.
    own = {"model": keys.model, "prompt": keys.prompt, "system": keys.system}
    own |= {name: str(params[name]) for name in own if name in keys.vary}
    params = {name: value for name, value in params.items() if name not in own.keys() & keys.vary}
    for key in (key for key in ("model", "prompt") if not own[key]):
        raise InputError(f"a chat model needs {key}. Add it.")
    if taken := [name for name in _OURS if name in params]:
        raise InputError(f"params cannot set {listed(taken)}. Use model, prompt or samples.")
    try:
        extract = None if keys.extract is None else re.compile(keys.extract)
    except re.error as error:
        raise InputError(f"extract is no regular expression: {error}. Correct it.") from error
    if keys.price is not None and keys.price.keys() != {"input", "output"}:
        raise InputError("price is for a million tokens, as in { input = 0.15, output = 0.6 }.")
    base, mark, query = keys.chat.partition("?")
    url = base.rstrip("/").removesuffix(_ROUTE) + _ROUTE + mark + query
    client = Client(
        address=resolved(url, _headers(keys), "chat", "http://127.0.0.1:8000/v1"),
        concurrency=keys.concurrency,
        retries=keys.retries,
        timeout=keys.timeout or _TIMEOUT,
        largest_reply=LARGEST_REPLY,
        is_final=lambda body: _NO_CREDIT.search(body) is not None,
    )
    return ChatModel(
        client=client,
        model=own["model"],
        prompt=Template.of(own["prompt"], "prompt"),
        system=Template.of(own["system"], "system") if own["system"] else None,
        params=plain(params),
        extract=extract,
        price=None if keys.price is None else (keys.price["input"], keys.price["output"]),
        folder=folder,
    )


def _headers(keys: SystemKeys) -> Mapping[str, str]:
    """The HTTP headers of a chat model. OpenAI's key goes unasked to OpenAI alone."""
    to_openai = keys.chat.startswith("https://") and urlsplit(keys.chat).netloc == "api.openai.com"
    if to_openai and not keys.headers and os.environ.get("OPENAI_API_KEY"):
        return {"Authorization": "Bearer ${OPENAI_API_KEY}"}
    return keys.headers
