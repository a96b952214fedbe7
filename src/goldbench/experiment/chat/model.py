"""Asks a chat model many questions at once, and saves each reply."""

import json
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from goldbench.core.digits import number
from goldbench.core.errors import counted, keyword
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.experiment.chat.journal import Journal, digest
from goldbench.experiment.chat.prompt import Prompt
from goldbench.experiment.http.client import Client, Connection, Traffic, usage_of
from goldbench.experiment.http.secrets import blanked_answers
from goldbench.experiment.systems.batches import Faults
from goldbench.experiment.systems.protocol import ItemFault
from goldbench.experiment.usage import Usage
from goldbench.io.formats.completions import Reply, ending_findings
from goldbench.io.paths import dig

ANSWERS_REUSED = FindingType(
    "answers-reused",
    "info",
    "Saved answers of an earlier run were used in place of new requests.",
    f"If the model behind that name has changed, leave out {keyword('resume', True)}.",
)
ANSWERS_NOT_KEPT = FindingType(
    "answers-not-kept", "warning", "A chat model's answers could not be saved for a later run."
)


class Price(NamedTuple):
    """Of a million tokens: read, written, and read from the server's cache."""

    input: float
    output: float
    cached: float

    def of(self, reply: Reply) -> float:
        read, cached = reply.prompt_tokens or 0, reply.cached_tokens
        written = (reply.completion_tokens or 0) * self.output
        return (max(read - cached, 0) * self.input + cached * self.cached + written) / 1e6


@dataclass(frozen=True)
class Asked:
    """A chat model's replies to a set of prompts, with the failed requests and the cost."""

    replies: Sequence[Reply | None]
    """None where the request failed."""
    faults: Sequence[ItemFault]
    usage: Usage


@dataclass(frozen=True, kw_only=True)
class ChatModel:
    """An LLM behind an OpenAI-compatible chat API, as one system or judge asks it."""

    owner: str
    """The name of that system or judge."""
    client: Client
    model: str
    prompt: Prompt
    params: Mapping[str, Any]
    extract: re.Pattern[str] | None
    price: Price | None
    folder: Path
    resume: bool = False
    """Whether its saved replies are used."""
    inherits: bool = True
    """Whether the replies that were saved for its model, and for no one system, are its own."""

    @property
    def service(self) -> tuple[tuple[str, ...], str]:
        """The address without its credentials, and the model there."""
        return self.client.address.identity, self.model

    def journal(self) -> Journal:
        def path(*whose: object) -> Path:
            return self.folder / ".goldbench" / "answers" / f"{digest(repr(whose).encode())}.jsonl"

        asking = json.dumps([self.params, repr(self.prompt)], sort_keys=True)
        inherited = path(*self.service) if self.inherits else None
        return Journal(path(*self.service, self.owner, asking), inherited)

    def answer_in(self, reply: Reply) -> str | None:
        """With `extract`, its last match: the first group that took part, or else all of it."""
        text = reply.answer
        if self.extract is not None:
            if not (matches := list(self.extract.finditer(text))):
                return None
            groups = (one for one in matches[-1].groups() if one is not None)
            text = next(groups, matches[-1][0])
        return text.strip() or None

    def ask(self, cells: pl.DataFrame, samples: int = 1) -> Asked:
        """The replies to every row, for one sample after another."""
        bodies = [body for sample in range(samples) for body in self._bodies(cells, sample)]
        keys, journal = list(_keys(bodies)), self.journal()
        saved = journal.read()
        saved = {key: saved[key] for key in keys if key in saved}
        known = saved if self.resume else {}
        waiting = [at for at, key in enumerate(keys) if key not in known]
        faults, blanked, paid = Faults(any_answered=bool(known)), list[int](), list[float]()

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
            paid.append(self.price.of(reply) if self.price else 0)
            return reply

        def cost(done: int) -> str:
            spent = sum(paid)
            return (
                f"cost {number(spent, 3)} of about {number(spent / done * len(waiting), 2)}"
                * bool(spent)
            )

        traffic, start = list[Traffic](), time.perf_counter()
        with journal.open(stale=saved.keys() - known.keys()):
            done = self.client.each(request, waiting, traffic, self.owner, cost)
        if _of_other_models(known.values(), done.values()):
            return replace(self, resume=False).ask(cells, samples)
        replies = [known.get(key) or done[at] for at, key in enumerate(keys)]
        given = [reply for reply in replies if reply is not None]
        usage = usage_of(
            traffic,
            predict_seconds=None if known else time.perf_counter() - start,
            spent=sum(paid),
            latencies=[reply.seconds for reply in given],
            findings=[
                *ending_findings(self.owner, given),
                *blanked_answers(self.owner, len(blanked)),
                *_kept(self.owner, len(known), len(waiting), journal),
            ],
            **self._spent(given),
        )
        return Asked(replies, list(faults.by_item.values()), usage)

    def _bodies(self, cells: pl.DataFrame, sample: int) -> Iterator[bytes]:
        params = dict(self.params)
        # With one seed, every sample would be the same.
        if isinstance(params.get("seed"), int):
            params["seed"] += sample
        for messages in self.prompt.messages(cells):
            body = {**params, "model": self.model, "messages": messages, "stream": False}
            yield json.dumps(body, sort_keys=True).encode()

    def _request(self, connection: Connection, body: bytes) -> Reply:
        sent = connection.post(body)
        if (reply := Reply.of(_parsed(sent.content), sent.seconds)) is None:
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
        cost = self.price and sum(map(self.price.of, replies))
        return {"prompt_tokens": read, "completion_tokens": written, "cost": cost}


def status_of(status: int, content: bytes) -> tuple[int, str | None]:
    """The HTTP status that a chat server's response amounts to, and the cause if that differs.

    Routers report a provider's error with status 200, and filters refuse a prompt with 400.
    """
    body = _parsed(content)
    if "insufficient_quota" in (dig(body, "error.code"), dig(body, "error.type")):
        return 402, None
    reply = Reply.of(body)
    if status >= 300:
        return (200 if reply and reply.how_ended == "refused" else status), None
    if reply is not None:
        broken = f"the server broke off its reply ({reply.ending})"
        return (503, broken) if reply.how_ended == "broken off" else (status, None)
    if dig(body, "error") is None:
        return status, None
    code = str(dig(body, "error.code") or dig(body, "error.status"))
    code = code if re.fullmatch(r"[45]\d\d", code) else "429" if "rate" in code else "500"
    return int(code), f"the server answered {status} with an error"


def _parsed(content: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(content)
    return None


def _of_other_models(saved: Iterable[Reply], new: Iterable[Reply | None]) -> bool:
    """Whether the server names one model in the saved replies, and only others in the new."""
    before, now = ({one.served for one in own if one and one.served} for own in (saved, new))
    return bool(before and now) and before.isdisjoint(now)


def _keys(bodies: Sequence[bytes]) -> Iterator[str]:
    """The key of each request. Equal ones are different draws, so they are numbered."""
    seen: Counter[str] = Counter()
    for request in map(digest, bodies):
        seen[request] += 1
        yield f"{request}-{seen[request]}"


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
