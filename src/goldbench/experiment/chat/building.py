"""From the keys of a chat system or a judge to a `ChatModel` or a `Judge`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from goldbench.core.errors import InputError, listed
from goldbench.core.result_json import plain
from goldbench.experiment.chat.judge import Judge
from goldbench.experiment.chat.model import ChatModel, Price, status_of
from goldbench.experiment.chat.pairwise import SHARES, PairwiseJudge
from goldbench.experiment.chat.prompt import Prompt
from goldbench.experiment.chat.scale import Scale
from goldbench.experiment.chat.template import Template
from goldbench.experiment.config import CHAT_KEYS, JudgeKeys, SystemKeys, checked
from goldbench.experiment.http.address import resolved
from goldbench.experiment.http.client import Client

LARGEST_REPLY = 16 * 2**20
_TIMEOUT = 300
_ROUTE = "/chat/completions"
_OF_A_JUDGE = ("chat", "params", "grades", "scale", "pairwise", "best", *CHAT_KEYS)
_OURS = ("model", "messages", "stream", "n")


def chat_model(owner: str, keys: SystemKeys, params: Mapping[str, Any], folder: Path) -> ChatModel:
    """Builds the `ChatModel` of a chat system or a judge from its keys, refusing invalid ones."""
    # So that `vary` can try several of these too.
    own = {"model": keys.model, "prompt": keys.prompt, "system": keys.system}
    own |= {name: str(params[name]) for name in own if name in keys.vary}
    params = {name: value for name, value in params.items() if name not in own.keys() & keys.vary}
    if not own["model"]:
        raise InputError("a chat model needs model. Add it.")
    if bool(own["prompt"]) == bool(keys.messages):
        raise InputError(
            "a chat model needs prompt, or messages for a column of conversations. Give one."
        )
    if taken := [name for name in _OURS if name in params]:
        raise InputError(
            f"params cannot set {listed(taken)}. Use the keys model, prompt, messages or samples."
        )
    try:
        extract = None if keys.extract is None else re.compile(keys.extract)
    except re.error as error:
        raise InputError(f"extract is no regular expression: {error}. Correct it.") from error
    if keys.price is not None and keys.price.keys() - {"cached"} != {"input", "output"}:
        raise InputError(
            "price is for a million tokens, as in { input = 0.15, output = 0.6, cached = 0.075 }."
        )
    base, mark, query = keys.chat.partition("?")
    url = base.rstrip("/").removesuffix(_ROUTE) + _ROUTE + mark + query
    client = Client(
        address=resolved(url, _headers(keys), "chat", "http://127.0.0.1:8000/v1"),
        concurrency=keys.concurrency,
        retries=keys.retries,
        timeout=keys.timeout or _TIMEOUT,
        largest_reply=LARGEST_REPLY,
        status_of=status_of,
    )
    system, user = (Template.of(own[k], k) if own[k] else None for k in ("system", "prompt"))
    return ChatModel(
        owner=owner,
        client=client,
        model=own["model"],
        prompt=Prompt(system, user, keys.messages or None),
        params=plain(params),
        extract=extract,
        price=Price(**{"cached": keys.price["input"], **keys.price}) if keys.price else None,
        folder=folder,
    )


def judge_of(name: str, account: Any, folder: Path, place: str) -> Judge:
    """Builds one judge from its keys, refusing those that do not apply."""
    keys = checked(JudgeKeys, account, place)
    try:
        if stray := [key for key in keys.given() if key not in _OF_A_JUDGE]:
            raise InputError(f"{stray[0]} does not apply to a judge. Remove it.")
        model = chat_model(name, keys, keys.params, folder.resolve())
        kind = PairwiseJudge if keys.pairwise else Judge
        return kind(model, keys.samples, _scale(keys), keys.best)
    except InputError as error:
        raise InputError(f"{place}: {error.message}") from error


def _scale(keys: JudgeKeys) -> Scale:
    if keys.scale is not None and (keys.grades or keys.pairwise):
        raise InputError("scale goes with neither grades nor pairwise. Remove one.")
    if keys.scale is not None and not (len(keys.scale) == 2 and keys.scale[0] < keys.scale[1]):
        raise InputError("scale is the lowest grade and the highest, as in [1, 5]. Correct it.")
    grades = keys.grades or (dict(zip(SHARES, SHARES, strict=True)) if keys.pairwise else {})
    if keys.pairwise and (unknown := [own for own in grades.values() if own not in SHARES]):
        raise InputError(f"grades has {listed(unknown)}. Map each answer to first, second or tie.")
    if not keys.pairwise and not all(isinstance(own, int | float) for own in grades.values()):
        raise InputError("grades maps each answer to a number, as in { A = 1, B = 0 }. Correct it.")
    values = {word: SHARES[own] if isinstance(own, str) else own for word, own in grades.items()}
    return Scale(values, None if keys.scale is None else (keys.scale[0], keys.scale[1]))


def _headers(keys: SystemKeys) -> Mapping[str, str]:
    """The HTTP headers of a chat model. OpenAI's key goes unasked to OpenAI alone."""
    to_openai = keys.chat.startswith("https://") and urlsplit(keys.chat).netloc == "api.openai.com"
    if to_openai and not keys.headers and os.environ.get("OPENAI_API_KEY"):
        return {"Authorization": "Bearer ${OPENAI_API_KEY}"}
    return keys.headers
