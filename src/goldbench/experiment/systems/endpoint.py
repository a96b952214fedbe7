"""A model behind HTTP, in the JSON of MLflow's `/invocations`."""

import json
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import polars as pl

from goldbench.core.errors import counted
from goldbench.core.progress import tracked
from goldbench.core.result_json import plain
from goldbench.experiment.features import as_frame
from goldbench.experiment.systems.protocol import System, SystemFault, Trial
from goldbench.experiment.usage import Usage

_WORTH_RETRYING = {408, 425, 429, 500, 502, 503, 504}
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 300


@dataclass
class _Exchange:
    """One batch, over all its attempts."""

    answers: Sequence[Any] = ()
    seconds: float = 0
    sent: int = 0
    received: int = 0
    retries: int = 0


@dataclass(frozen=True, kw_only=True)
class Endpoint(System):
    url: str
    params: Mapping[str, Any]
    batch: int = 100
    concurrency: int = 4
    retries: int = 3
    request_timeout: float = 60
    headers: Mapping[str, str] = field(repr=False)
    secrets: Sequence[str] = field(repr=False)
    """Values that must not reach a result, even if the server repeats them."""

    def answer(self, trial: Trial) -> tuple[list[Any], Usage]:
        batches = list(as_frame(trial.features).iter_slices(self.batch))
        faults: list[SystemFault] = []
        stop = threading.Event()

        def exchange(rows: pl.DataFrame) -> _Exchange:
            try:
                return self._exchange(client, rows, stop)
            except SystemFault as fault:
                faults.append(fault)
                stop.set()
                return _Exchange()

        headers = httpx.Headers({"Content-Type": "application/json"})
        headers.update(self.headers)
        limits = httpx.Limits(max_connections=self.concurrency)
        with httpx.Client(headers=headers, timeout=self.request_timeout, limits=limits) as client:
            threads = ThreadPoolExecutor(self.concurrency)
            start = time.perf_counter()
            try:
                done = list(tracked(threads.map(exchange, batches), len(batches), self.name))
            finally:
                stop.set()
                threads.shutdown(wait=False, cancel_futures=True)
            seconds = time.perf_counter() - start
        if faults:
            raise faults[0]
        return [answer for each in done for answer in each.answers], Usage(
            predict_seconds=seconds,
            latencies=[each.seconds for each in done],
            bytes_sent=sum(each.sent for each in done),
            bytes_received=sum(each.received for each in done),
            retries=sum(each.retries for each in done),
        )

    def _exchange(
        self, client: httpx.Client, rows: pl.DataFrame, stop: threading.Event
    ) -> _Exchange:
        request = {"dataframe_split": {"columns": rows.columns, "data": rows.rows()}}
        body = json.dumps(
            plain(request | ({"params": self.params} if self.params else {}))
        ).encode()
        exchange, pause = _Exchange(), 0.0
        while not stop.wait(pause):
            pause = min(_FIRST_PAUSE * 2**exchange.retries, 30)
            exchange.sent += len(body)
            start = time.perf_counter()
            try:
                response, content = self._post(client, body, start + self.request_timeout)
            except httpx.TimeoutException:
                cause, said = f"no answer came within the timeout of {self.request_timeout:g} s", ""
            except httpx.HTTPError as error:
                cause, said = "the request failed", self._redacted(str(error))
            else:
                exchange.received += response.num_bytes_downloaded
                if response.is_success:
                    exchange.seconds = time.perf_counter() - start
                    exchange.answers = self._answers(content, len(rows))
                    break
                cause = f"the server answered {response.status_code}"
                said = self._redacted(content.decode(errors="replace"))
                if response.status_code not in _WORTH_RETRYING:
                    raise SystemFault(cause, said)
                pause = max(pause, _retry_after(response.headers.get("Retry-After", "")))
                if pause > _LONGEST_PAUSE:
                    raise SystemFault(f"{cause} and asked for a wait of {pause:,.0f} s", said)
            if exchange.retries == self.retries:
                raise SystemFault(f"{cause}, after {counted(self.retries + 1, 'attempt')}", said)
            exchange.retries += 1
        return exchange

    def _post(
        self, client: httpx.Client, body: bytes, deadline: float
    ) -> tuple[httpx.Response, bytes]:
        with client.stream("POST", self.url, content=body) as response:
            chunks = []
            # httpx times each read, which a server that trickles would never exceed.
            for chunk in response.iter_bytes():
                if time.perf_counter() > deadline:
                    raise httpx.ReadTimeout("the answer was too slow")
                chunks.append(chunk)
        return response, b"".join(chunks)

    def _answers(self, content: bytes, rows: int) -> list[Any]:
        try:
            reply = json.loads(content)
        except ValueError:
            reply = None
        answers = reply.get("predictions") if isinstance(reply, dict) else reply
        if not isinstance(answers, list):
            raise SystemFault(
                "the server's answer holds no list of predictions",
                self._redacted(content.decode(errors="replace")),
                'Have it answer with JSON such as {"predictions": [...]}.',
            )
        if len(answers) != rows:
            raise SystemFault(
                f"the server gave {counted(len(answers), 'prediction')} for {counted(rows, 'row')}"
            )
        return answers

    def _redacted(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "***").replace(json.dumps(secret)[1:-1], "***")
        return text[:2000]


def _retry_after(header: str) -> float:
    """Seconds to wait, given as a number or as a date."""
    try:
        return float(header)
    except ValueError:
        try:
            return parsedate_to_datetime(header).timestamp() - time.time()
        except ValueError:
            return 0
