"""Sockets that share one deadline.

A timeout on each read, which is all that HTTP libraries offer, never ends an answer that trickles.
"""

import time
from typing import Any

import httpcore

_WRITTEN_AT_ONCE = 2**16


class Deadline(httpcore.SyncBackend):
    """A network backend whose sockets share one deadline, in place of a timeout on each read."""

    at = 0.0
    """On the clock of `time.perf_counter`."""

    def left(self) -> float:
        if (seconds := self.at - time.perf_counter()) <= 0:
            raise httpcore.ReadTimeout
        return seconds

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        return _Stream(super().connect_tcp(host, port, self.left()), self)


class _Stream(httpcore.NetworkStream):
    def __init__(self, stream: httpcore.NetworkStream, deadline: Deadline) -> None:
        self._stream, self._deadline = stream, deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._deadline.left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), _WRITTEN_AT_ONCE):
            self._stream.write(buffer[start : start + _WRITTEN_AT_ONCE], self._deadline.left())

    def start_tls(
        self, ssl_context: Any, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        secured = self._stream.start_tls(ssl_context, server_hostname, self._deadline.left())
        return _Stream(secured, self._deadline)

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
