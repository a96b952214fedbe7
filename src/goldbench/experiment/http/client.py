"""Concurrent POST requests, with a deadline, retries and a limit on the size of a reply."""

import asyncio
import calendar
import errno
import itertools
import os
import queue
import random
import ssl
import threading
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import anyio
import httpx
import socksio
from anyio.from_thread import BlockingPortal, start_blocking_portal

from goldbench.core.errors import counted
from goldbench.core.progress import tracked
from goldbench.experiment.http.address import Address
from goldbench.experiment.systems.protocol import ItemFault, SystemFault
from goldbench.experiment.usage import Usage

_WORTH_RETRYING = {408, 409, 425, 429, *range(500, 600)} - {501, 505}
# Any other request would be refused too: a wrong address, no key, or no credit.
_ABOUT_THE_SERVICE = {*range(300, 400), 401, 402, 404, 405, 407}
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 300
_MORE_WHEN_LIMITED = 6
"""Further retries of a 429 that names no wait, so that the pauses outlast a limit per minute."""
_UNREACHED = (httpx.ConnectError, httpx.ProxyError, socksio.SOCKSError)

T = TypeVar("T")
R = TypeVar("R")


@dataclass
class Traffic:
    """The bytes and retries of one connection, failed attempts included."""

    sent: int = 0
    received: int = 0
    retries: int = 0


@dataclass(frozen=True)
class Response:
    """The body of a successful response."""

    content: bytes
    seconds: float
    """Of the attempt that succeeded."""


@dataclass(frozen=True)
class Failure:
    """An attempt that failed, as the retry rule sees it."""

    cause: str
    said: str = ""
    """What the server or the network said, with secrets blanked."""
    fault: type[SystemFault] = ItemFault
    """What giving up raises: `ItemFault` if another request might still succeed."""
    transient: bool = True
    retry_after: float = 0
    rate_limited: bool = False


def pause_before_retry(failure: Failure, attempt: int, retries: int) -> float:
    """The retry rule: seconds to wait after a failed attempt, counted from 1. Raises to give up."""
    cause, said = failure.cause, failure.said
    if not failure.transient:
        raise failure.fault(cause, said)
    if failure.retry_after > _LONGEST_PAUSE:
        raise SystemFault(f"{cause} and asked for a wait of {failure.retry_after:,.0f} s", said)
    patient = failure.rate_limited and not failure.retry_after and retries > 0
    if attempt > retries + _MORE_WHEN_LIMITED * patient:
        # After so long a wait, the next item would fare no better.
        raise (SystemFault if patient else failure.fault)(
            f"{cause}, after {counted(attempt, 'attempt')}", said
        )
    # Jitter keeps connections that were refused together from coming back together.
    backoff = min(_FIRST_PAUSE * 2.0 ** (attempt - 1), 30) * random.uniform(1, 1.25)
    return max(backoff, failure.retry_after)


@dataclass(frozen=True, kw_only=True)
class Client:
    """An HTTP client for concurrent POST requests to one address, with timeout and retries."""

    address: Address
    concurrency: int = field(repr=False)
    retries: int = field(repr=False)
    timeout: float = field(repr=False)
    """Seconds for one attempt, from connecting to the last byte."""
    largest_reply: int
    status_of: Callable[[int, bytes], tuple[int, str | None]] = field(
        default=lambda status, body: (status, None), repr=False
    )
    """The status that a response amounts to, going by its body, and the cause if that differs."""

    def each(
        self,
        work: Callable[["Connection", T], R],
        items: Sequence[T],
        traffic: list[Traffic],
        doing: str,
        detail: Callable[[int], str] = lambda done: "",
    ) -> dict[T, R]:
        """What `work` gives for each item, with progress shown as `doing`.

        `work` runs in threads, and its requests in an event loop with a thread of its own, since
        the caller's may already run one. An error or Ctrl-C cancels the requests under way.
        """
        waiting = iter(items)
        done: queue.SimpleQueue[tuple[T, R] | BaseException] = queue.SimpleQueue()
        # Loading the certificates is slow, so connections share them, and plain HTTP has none.
        secure = self.address.url.scheme == "https" or self.address.proxy is not None
        context = httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

        def serve(connection: Connection) -> None:
            try:
                for item in waiting:
                    done.put((item, work(connection, item)))
            except BaseException as error:
                done.put(error)

        def next_result() -> tuple[T, R]:
            if isinstance(result := done.get(), BaseException):
                raise result
            return result

        with start_blocking_portal() as loop:
            try:
                for _ in range(min(self.concurrency, len(items))):
                    connection = Connection(self, context, loop)
                    traffic.append(connection.traffic)
                    threading.Thread(target=serve, args=(connection,), daemon=True).start()
                return dict(tracked((next_result() for _ in items), len(items), doing, detail))
            finally:
                loop.call(loop.stop, True)


class Connection:
    """One thread's HTTP connection to a client's address. It closes when `loop` stops.

    Each thread has its own, since a shared pool is searched in full for every request.
    """

    def __init__(self, client: Client, context: ssl.SSLContext, loop: BlockingPortal) -> None:
        self._client, self._loop, self.traffic = client, loop, Traffic()
        # Not `httpx.AsyncClient`, which keeps cookies and logs each URL with the secrets in it.
        self._transport = httpx.AsyncHTTPTransport(context, proxy=client.address.proxy)
        loop.start_task_soon(self._keep_open)

    def post(self, body: bytes) -> Response:
        """Raises `ItemFault` if another request might still succeed, or else `SystemFault`."""
        return self._loop.call(self._post, body)

    async def _keep_open(self) -> None:
        async with self._transport:
            await anyio.sleep_forever()

    async def _post(self, body: bytes) -> Response:
        attempts = itertools.count(1)
        while isinstance(outcome := await self._attempt(body), Failure):
            pause = pause_before_retry(outcome, next(attempts), self._client.retries)
            self.traffic.retries += 1
            await asyncio.sleep(pause)
        return outcome

    async def _attempt(self, body: bytes) -> Response | Failure:
        client, address, start = self._client, self._client.address, time.perf_counter()
        blanked = address.secrets.from_message
        request = httpx.Request("POST", address.url, headers=address.headers, content=body)
        try:
            # httpx's own timeouts are for each read, and never end an answer that trickles.
            async with asyncio.timeout(client.timeout):
                response = await self._transport.handle_async_request(request)
                self.traffic.sent += len(body)
                content = await self._read(response)
        except (TimeoutError, httpx.TimeoutException):
            return Failure(f"no answer came within the timeout of {client.timeout:g} s")
        except _UNREACHED as error:
            by = "" if address.proxy is None else " through the environment's proxy"
            cause = f"the server could not be reached{by}"
            return Failure(cause, blanked(_reason(error)), SystemFault)
        except (httpx.TransportError, OSError, zlib.error) as error:
            return Failure("the request failed", blanked(_reason(error)))
        status, said = client.status_of(response.status_code, content)
        if httpx.codes.is_success(status):
            return Response(content, time.perf_counter() - start)
        advice = {"true": True, "false": False}.get(response.headers.get("x-should-retry", ""))
        return Failure(
            said or f"the server answered {response.status_code}",
            blanked(content.decode(errors="replace")),
            SystemFault if status in _ABOUT_THE_SERVICE else ItemFault,
            transient=status in _WORTH_RETRYING if advice is None else advice,
            retry_after=_retry_after(response.headers),
            rate_limited=status == httpx.codes.TOO_MANY_REQUESTS,
        )

    async def _read(self, response: httpx.Response) -> bytes:
        """The body, unpacked here because httpx would unpack each chunk with no limit."""
        headers, most = response.headers, self._client.largest_reply
        packed = headers.get("content-encoding", "").lower() in ("gzip", "deflate")
        unpack, content = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress, bytearray()
        async with aclosing(response):
            async for chunk in response.aiter_raw():
                self.traffic.received += len(chunk)
                content += unpack(chunk, most + 1 - len(content)) if packed else chunk
                if max(len(content), int(headers.get("content-length", 0))) > most:
                    raise SystemFault(
                        f"a reply is larger than the limit of {most >> 20} MB",
                        remedy="Ask for less in one request, or have it send only the answers.",
                    )
        return bytes(content)


def usage_of(traffic: Sequence[Traffic], **others: Any) -> Usage:
    """A `Usage` with the bytes and retries of all connections summed, and `others` as given."""
    return Usage(
        bytes_sent=sum(each.sent for each in traffic),
        bytes_received=sum(each.received for each in traffic),
        retries=sum(each.retries for each in traffic),
        **others,
    )


def _reason(error: BaseException) -> str:
    """A network error in the operating system's words, which the libraries above it leave out."""
    link: BaseException | None = error
    while link is not None and not isinstance(link, ssl.SSLError):
        if isinstance(link, OSError) and link.errno and link.errno in errno.errorcode:
            return os.strerror(link.errno)
        link = (
            link.exceptions[0]
            if isinstance(link, ExceptionGroup)
            else link.__cause__ or link.__context__
        )
    return str(error)


def _retry_after(headers: Mapping[str, str]) -> float:
    """Seconds to wait. A date that names no zone, as in asctime form, is in GMT (RFC 9110)."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError, OverflowError):
        # By the server's own clock if it tells it, since ours may differ.
        now = _timestamp(headers["date"]) if "date" in headers else time.time()
        return _timestamp(headers["retry-after"]) - now
    return 0


def _timestamp(date: str) -> float:
    return calendar.timegm(parsedate_to_datetime(date).utctimetuple())
