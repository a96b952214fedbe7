"""Concurrent POST requests, with a deadline, retries and a limit on the size of a reply."""

import calendar
import itertools
import queue
import random
import ssl
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpcore
import httpx
import socksio

from goldbench.core.errors import counted
from goldbench.experiment.http.address import Address
from goldbench.experiment.http.deadline import Deadline
from goldbench.experiment.systems.protocol import ItemFault, SystemFault
from goldbench.experiment.usage import Usage

_WORTH_RETRYING = {408, 425, 429, 500, 502, 503, 504, 529}
# Any other request would be refused too: a wrong address, no key, or no credit.
_ABOUT_THE_SERVICE = {*range(300, 400), 401, 402, 404, 405, 407}
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 300
_UNREACHED = (httpcore.ConnectError, httpcore.ProxyError, socksio.SOCKSError)

T = TypeVar("T")
R = TypeVar("R")


@dataclass
class Traffic:
    """The bytes and retries of one connection, failed attempts included."""

    sent: int = 0
    received: int = 0
    retries: int = 0


@dataclass(frozen=True)
class Reply:
    content: bytes
    seconds: float
    """Of the attempt that succeeded."""


@dataclass(frozen=True, kw_only=True)
class Client:
    """An HTTP client for concurrent POST requests to one address, with timeout and retries."""

    address: Address
    concurrency: int = field(repr=False)
    retries: int = field(repr=False)
    timeout: float = field(repr=False)
    """Seconds for one attempt, from connecting to the last byte."""
    largest_reply: int
    is_final: Callable[[bytes], bool] | None = field(default=None, repr=False)
    """Whether an error's body says that no request will succeed, whatever its status."""

    def each(
        self, work: Callable[["Connection", T], R], items: Sequence[T], traffic: list[Traffic]
    ) -> Iterator[tuple[T, R]]:
        """Results as they come. The first error that `work` raises ends all of them."""
        waiting, stop = iter(items), threading.Event()
        done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # Loading the certificates is slow, so connections share them.
        secure = self.address.url.scheme == "https" or self.address.proxy is not None
        context = httpx.create_ssl_context() if secure else None

        def serve(connection: Connection) -> None:
            try:
                with connection.pool:
                    for item in waiting:
                        done.put((item, work(connection, item)))
            except BaseException as error:
                done.put(error)

        try:
            for _ in range(min(self.concurrency, len(items))):
                connection = Connection(self, context, stop)
                traffic.append(connection.traffic)
                # As a daemon, one that waits for a reply does not hold up Ctrl-C.
                threading.Thread(target=serve, args=(connection,), daemon=True).start()
            for _ in items:
                if isinstance(result := done.get(), BaseException):
                    raise result
                yield result
        finally:
            stop.set()


class Connection:
    """One thread's HTTP connection to a client's address.

    Each thread has its own, since a shared pool is searched in full for every request.
    """

    def __init__(self, client: Client, context: ssl.SSLContext | None, stop: threading.Event):
        self._client, self._stop, self._deadline = client, stop, Deadline()
        self.traffic = Traffic()
        self.pool = httpcore.ConnectionPool(
            context, client.address.proxy, keepalive_expiry=5, network_backend=self._deadline
        )

    def post(self, body: bytes) -> Reply:
        """Raises `ItemFault` if another request might still succeed, or else `SystemFault`."""
        client, pause = self._client, 0.0
        blanked = client.address.secrets.from_message
        for attempt in itertools.count(1):
            if self._stop.wait(pause):
                break
            # Jitter keeps connections that were refused together from coming back together.
            pause = min(_FIRST_PAUSE * 2 ** (attempt - 1), 30) * random.uniform(1, 1.25)
            kind: type[SystemFault] = ItemFault
            start = time.perf_counter()
            self._deadline.at = start + client.timeout
            try:
                status, headers, content = self._attempt(body)
            except httpcore.TimeoutException:
                cause, said = f"no answer came within the timeout of {client.timeout:g} s", ""
            except _UNREACHED as error:
                by = "" if client.address.proxy is None else " through the environment's proxy"
                kind, said = SystemFault, blanked(str(error))
                cause = f"the server could not be reached{by}"
            except (httpcore.NetworkError, httpcore.ProtocolError, zlib.error) as error:
                cause, said = "the request failed", blanked(str(error))
            else:
                if 200 <= status < 300:
                    return Reply(content, time.perf_counter() - start)
                cause = f"the server answered {status}"
                said = blanked(content.decode(errors="replace"))
                if status in _ABOUT_THE_SERVICE or (client.is_final and client.is_final(content)):
                    raise SystemFault(cause, said)
                if status not in _WORTH_RETRYING:
                    raise ItemFault(cause, said)
                pause = max(pause, _retry_after(headers))
                if pause > _LONGEST_PAUSE:
                    raise SystemFault(f"{cause} and asked for a wait of {pause:,.0f} s", said)
            if attempt > client.retries:
                raise kind(f"{cause}, after {counted(attempt, 'attempt')}", said)
            self.traffic.retries += 1
        raise SystemFault("the run was stopped")

    def _attempt(self, body: bytes) -> tuple[int, dict[bytes, bytes], bytes]:
        address, most = self._client.address, self._client.largest_reply
        url = address.url
        with self.pool.stream(
            "POST",
            httpcore.URL(
                scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
            ),
            headers=list(address.headers.items()),
            content=body,
        ) as response:
            self.traffic.sent += len(body)
            headers = {name.lower(): value for name, value in response.headers}
            packed = headers.get(b"content-encoding", b"").lower() in (b"gzip", b"deflate")
            unpack, content = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress, bytearray()
            for chunk in response.iter_stream():
                self.traffic.received += len(chunk)
                content += unpack(chunk, most + 1 - len(content)) if packed else chunk
                if max(len(content), int(headers.get(b"content-length", 0))) > most:
                    raise SystemFault(
                        f"a reply is larger than the limit of {most >> 20} MB",
                        remedy="Ask for less in one request, or have it send only the answers.",
                    )
        return response.status, headers, bytes(content)


def usage_of(traffic: Sequence[Traffic], **others: Any) -> Usage:
    """A `Usage` with the bytes and retries of all connections summed, and `others` as given."""
    return Usage(
        bytes_sent=sum(each.sent for each in traffic),
        bytes_received=sum(each.received for each in traffic),
        retries=sum(each.retries for each in traffic),
        **others,
    )


def _retry_after(headers: Mapping[bytes, bytes]) -> float:
    """Seconds to wait. A date that names no zone, as in asctime form, is in GMT (RFC 9110)."""
    with suppress(KeyError, ValueError):
        return float(headers[b"retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers[b"retry-after"])
    with suppress(KeyError, ValueError, OverflowError):
        # By the server's own clock if it tells it, since ours may differ.
        now = _moment(headers[b"date"]) if b"date" in headers else time.time()
        return _moment(headers[b"retry-after"]) - now
    return 0


def _moment(date: bytes) -> float:
    return calendar.timegm(parsedate_to_datetime(date.decode()).utctimetuple())
