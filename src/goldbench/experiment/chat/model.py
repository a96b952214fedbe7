"""Asks a chat model many questions at once, and only those that it has not answered before."""

import hashlib
import json
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from goldbench.core.errors import counted, keyword
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.experiment.chat.replies import Journal, Reply
from goldbench.experiment.chat.template import Template
from goldbench.experiment.http.client import Client, Connection, Traffic, usage_of
from goldbench.experiment.http.secrets import blanked_answers
from goldbench.experiment.systems.batches import Faults
from goldbench.experiment.systems.protocol import ItemFault
from goldbench.experiment.usage import Usage

ANSWERS_CUT_OFF = FindingType(
    "answers-cut-off",
    "warning",
    "Replies were cut off by the limit on tokens.",
    "Raise max_tokens in params.",
)
ANSWERS_REFUSED = FindingType("answers-refused", "warning", "Replies were refused or filtered.")

ANSWERS_REUSED = FindingType(
    "answers-reused",
    "info",
    "Saved answers of an earlier run were used in place of new requests.",
    f"If the model behind that name has changed, pass {keyword('fresh', True)}.",
)
ANSWERS_NOT_KEPT = FindingType(
    "answers-not-kept", "warning", "A chat model's answers could not be saved for a later run."
)

_ENDINGS = {
    ANSWERS_CUT_OFF: (("length",), "cut off by the limit on tokens"),
    ANSWERS_REFUSED: (("refusal", "content_filter"), "refused or filtered"),
}


@dataclass(frozen=True)
class Asked:
    """A chat model's replies to a set of prompts, with the failed requests and the cost."""

    replies: Sequence[Reply | None]
    """None where the request failed."""
    faults: Sequence[ItemFault]
    usage: Usage


@dataclass(frozen=True, kw_only=True)
class ChatModel:
    """An LLM behind an OpenAI-compatible chat API, with its prompts and a cache of its replies."""

    client: Client
    model: str
    prompt: Template
    system: Template | None
    params: Mapping[str, Any]
    extract: re.Pattern[str] | None
    price: tuple[float, float] | None
    """Of a million tokens read, and of a million written."""
    folder: Path

    @property
    def templates(self) -> list[Template]:
        return [one for one in (self.system, self.prompt) if one is not None]

    def answer_in(self, reply: Reply) -> str | None:
        """With `extract`, its last match: the first group that took part, or else all of it."""
        text = reply.text or ""
        if self.extract is not None:
            if not (matches := list(self.extract.finditer(text))):
                return None
            groups = (one for one in matches[-1].groups() if one is not None)
            text = next(groups, matches[-1][0])
        return text.strip() or None

    def ask(self, name: str, cells: pl.DataFrame, samples: int = 1, *, fresh: bool) -> Asked:
        """The replies to every row, for one sample after another."""
        bodies = [body for sample in range(samples) for body in self._bodies(cells, sample)]
        keys = list(_keys(bodies))
        whose = _digest(repr((self.client.address.identity, self.model)).encode())
        journal = Journal(self.folder / ".goldbench" / "answers" / f"{whose}.jsonl")
        saved, faults, blanked = journal.read(set(keys)), Faults(), list[int]()
        known = {} if fresh else saved
        waiting = [at for at, key in enumerate(keys) if key not in known]
        faults.any_answered = bool(known)

        def request(connection: Connection, at: int) -> Reply | None:
            try:
                reply = self._request(connection, bodies[at])
            except ItemFault as fault:
                faults.add(at, fault, len(waiting))
                return None
            faults.any_answered = True
            if (safe := self.client.address.secrets.from_answer(reply.text)) is not reply.text:
                blanked.append(at)
            journal.add(keys[at], reply := replace(reply, text=safe))
            return reply

        traffic, start = list[Traffic](), time.perf_counter()
        with journal.open():
            # Or a fresh run that is stopped and resumed would take up an earlier run's replies.
            for key in saved.keys() - known.keys():
                journal.add(key, None)
            done = self.client.each(request, waiting, traffic, name)
        replies = [known.get(key) or done[at] for at, key in enumerate(keys)]
        given = [reply for reply in replies if reply is not None]
        usage = usage_of(
            traffic,
            predict_seconds=None if known else time.perf_counter() - start,
            latencies=[reply.seconds for reply in given],
            findings=[
                *_endings(name, given),
                *blanked_answers(name, len(blanked)),
                *_kept(name, len(known), len(waiting), journal),
            ],
            **self._spent(given),
        )
        return Asked(replies, list(faults.by_item.values()), usage)

    def _bodies(self, cells: pl.DataFrame, sample: int) -> Iterator[bytes]:
        roles = ("system", "user")[-len(self.templates) :]
        params = dict(self.params)
        # With one seed, every sample would be the same.
        if isinstance(params.get("seed"), int):
            params["seed"] += sample
        for texts in zip(*(one.filled(cells) for one in self.templates), strict=True):
            messages = [{"role": r, "content": text} for r, text in zip(roles, texts, strict=True)]
            body = {**params, "model": self.model, "messages": messages, "stream": False}
            yield json.dumps(body, sort_keys=True).encode()

    def _request(self, connection: Connection, body: bytes) -> Reply:
        sent = connection.post(body)
        try:
            reply = Reply.of(json.loads(sent.content), sent.seconds)
        except (ValueError, RecursionError):
            reply = None
        if reply is None:
            raise ItemFault(
                "the server's answer is no chat completion",
                self.client.address.secrets.from_message(sent.content.decode(errors="replace")),
            )
        return reply

    def _spent(self, replies: Sequence[Reply]) -> dict[str, Any]:
        """A server that leaves out any count leaves the total unknown."""
        counts = [(one.prompt_tokens, one.completion_tokens) for one in replies]
        if not counts or any(None in pair for pair in counts):
            return {}
        read, written = map(sum, zip(*counts, strict=True))
        cost = self.price and (read * self.price[0] + written * self.price[1]) / 1e6
        return {"prompt_tokens": read, "completion_tokens": written, "cost": cost}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _keys(bodies: Sequence[bytes]) -> Iterator[str]:
    """The cache key of each request. Equal ones are different draws, so they are numbered."""
    seen: Counter[str] = Counter()
    for digest in map(_digest, bodies):
        seen[digest] += 1
        yield f"{digest}-{seen[digest]}"


def _endings(name: str, replies: Sequence[Reply]) -> Iterator[Finding]:
    for kind, (endings, fate) in _ENDINGS.items():
        if count := sum(reply.ending in endings for reply in replies):
            yield kind.doubt(
                f"Of the answers of {name}, {count:,} in {len(replies):,} came back {fate}.",
                evidence={"system": name, "replies": count},
                note=f"{name} had {counted(count, 'answer')} {fate}",
                system=name,
            )


def _kept(name: str, reused: int, asked: int, journal: Journal) -> Iterator[Finding]:
    if reused:
        yield ANSWERS_REUSED(
            f"{counted(reused, 'answer')} of {name} came from an earlier run with the same "
            f"address, model and request, and {asked:,} had to be asked for.",
            evidence={"system": name, "reused": reused, "asked": asked},
        )
    if journal.trouble and asked:
        message = f"The answers of {name} could not be saved: {journal.trouble}."
        remedy = f"Make {journal.path.parent} writable, or a stopped run will ask for all again."
        yield ANSWERS_NOT_KEPT(message, remedy)
