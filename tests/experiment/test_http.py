"""The HTTP client, against servers on loopback that stall, overflow and repeat secrets."""

import asyncio
import base64
import errno
import gzip
import html
import json
import logging
import os
import signal
import socket
import socketserver
import sys
import threading
import time
from urllib.parse import quote, quote_plus

import pytest

import goldbench as gb
from goldbench.experiment.http.client import Failure, pause_before_retry
from goldbench.experiment.http.secrets import Secrets
from goldbench.experiment.systems import endpoint
from goldbench.experiment.systems.protocol import SystemFault
from tests.experiment.failing import benchmarked

ZEROS = json.dumps([0] * 60).encode()
SECRET = 'a "made/up" wörd+1&?>'


def failure(rows, **keys):
    report = benchmarked({"s": {"retries": 0, **keys}}, rows, "label", intervals=False)
    return "".join(one.message for one in report.findings if one.code == "system-failed")


@pytest.mark.parametrize(
    "spell",
    [
        str,
        quote,
        quote_plus,
        lambda text: quote(quote(text, safe="").lower()),
        json.dumps,
        lambda text: json.dumps(json.dumps(text, ensure_ascii=False).replace("/", "\\/")),
        html.escape,
        *(
            lambda text, user=user, code=code: code(f"{user}:{text}".encode()).decode()
            for user in ("", "m", "me")
            for code in (base64.b64encode, base64.urlsafe_b64encode)
        ),
    ],
)
def test_a_secret_is_blanked_however_it_is_spelled(spell):
    said = Secrets([SECRET]).from_message(f"refused {spell(SECRET)} today")
    assert said.startswith("refused ") and said.endswith(" today") and "***" in said
    assert len(said) <= len("refused *** today") + 8


@pytest.mark.parametrize(
    "keys",
    [
        lambda url: {"url": url + "/?key=${TOKEN}"},
        lambda url: {"url": url.replace("//", "//me:${SHORT}@")},
        lambda url: {"url": url, "headers": {"Authorization": "Bearer madeupword"}},
    ],
)
def test_a_secret_that_the_server_repeats_is_not_shown(listen, rows, monkeypatch, keys):
    monkeypatch.setenv("TOKEN", "a madeupword/1")
    monkeypatch.setenv("SHORT", "pw")
    url = listen(lambda request, _: (401, [request.path, request.headers["Authorization"]], {}))
    said = failure(rows, **keys(url))
    assert "***" in said and "madeupword" not in said and "bWU6cHc" not in said


def test_a_secret_in_an_answer_is_blanked_and_counted(listen, rows, monkeypatch):
    monkeypatch.setenv("TOKEN", "a-long-made-up-word")
    monkeypatch.setenv("TEAM", "1")
    url = listen(lambda request, _: (200, [request.headers["X-Key"], *"1" * 59], {}))
    system = {"url": url, "headers": {"X-Key": "${TOKEN}", "X-Team": "${TEAM}"}}
    report = gb.benchmark({"s": system}, rows, ["1"] * 60, task="text", metrics="exact_match")
    assert report["exact_match", "s"].value == pytest.approx(59 / 60)
    assert "blanked in 1 answer" in report["exact_match", "s"].note
    assert "made-up" not in json.dumps(report.to_dict())


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="Windows cannot change a process's zone")
@pytest.mark.parametrize("zone", ["EST5", "JST-9"])
def test_a_retry_after_in_asctime_form_is_in_gmt(listen, rows, monkeypatch, zone):
    calls = []

    def busy(request, _):
        calls.append(time.time())
        if len(calls) > 1:
            return 200, ZEROS, {}
        later = time.asctime(time.gmtime(time.time() + 2))
        request.wfile.write(f"HTTP/1.0 429 Busy\r\nRetry-After: {later}\r\n\r\n".encode())
        return None

    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            assert not failure(rows, url=listen(busy), retries=1)
    finally:
        time.tzset()
    assert 0.9 < calls[1] - calls[0] < 8


@pytest.mark.parametrize("opening", [b"", b"\r\n"])
def test_the_timeout_covers_headers_and_bodies_that_trickle(listen, rows, opening):
    lines = []

    def slow(request, _):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n" + opening)
        while len(lines) < 200:
            lines.append(request.wfile.write(b"X-Wait: yes\r\n"))
            time.sleep(0.05)

    assert "timeout of 0.3 s" in failure(rows, url=listen(slow), timeout=0.3)
    assert len(lines) < 100


def test_a_caller_may_already_run_an_event_loop(listen, rows):
    async def notebook_cell():
        url = listen(lambda *_: (200, ZEROS, {}))
        return gb.benchmark({"s": {"url": url}}, rows, "label", metrics="accuracy")

    report = asyncio.run(notebook_cell())
    assert report["accuracy", "s"].value == pytest.approx(1 - rows["label"].mean())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send a signal to a thread")
def test_ctrl_c_hangs_up_on_the_requests_under_way(listen, rows, wait_until):
    main, hung_up = threading.main_thread().ident, []
    all_asked = threading.Barrier(3, lambda: signal.pthread_kill(main, signal.SIGINT))

    def silent(request, _):
        all_asked.wait(30)
        hung_up.append(request.rfile.read(1) == b"")

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            failure(rows, url=listen(silent), batch=1, concurrency=3, timeout=60)
    finally:
        signal.signal(signal.SIGINT, before)
    wait_until(lambda: hung_up == [True] * 3, seconds=10)


def test_a_refused_connection_is_called_that(rows, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        said = failure(rows, url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert "could not be reached" in said and os.strerror(errno.ECONNREFUSED) in said


def test_a_redirect_is_not_followed_and_no_secret_is_logged(listen, rows, caplog):
    caplog.set_level(logging.INFO)
    elsewhere = listen(lambda *_: (200, ZEROS, {}))
    url = listen(lambda *_: (307, b"", {"Location": elsewhere}))
    assert "answered 307" in failure(rows, url=f"{url}/?key=madeupword")
    assert "madeupword" not in caplog.text


def test_an_http_proxy_gets_the_whole_address_and_its_own_password(listen, rows, monkeypatch):
    seen = []

    def proxy(request, _):
        seen.append((request.path, request.headers["Proxy-Authorization"]))
        return 200, ZEROS, {}

    url = listen(lambda *_: (500, b"", {})) + "/model"
    monkeypatch.setenv("http_proxy", listen(proxy).replace("//", "//me:pw@"))
    monkeypatch.setenv("no_proxy", "")
    assert not failure(rows, url=url)
    assert seen == [(url, "Basic bWU6cHc=")]


def test_pauses_double_up_to_a_ceiling_unless_the_server_asks_for_more():
    for attempt, least in {1: 0.25, 2: 0.5, 3: 1, 20: 30}.items():
        assert least <= pause_before_retry(Failure("busy"), attempt, 20) <= 1.25 * least
    assert pause_before_retry(Failure("busy", retry_after=7), 1, 20) == 7
    with pytest.raises(SystemFault, match="busy, after 21 attempts"):
        pause_before_retry(Failure("busy"), 21, 20)


def test_a_reply_has_a_limit_however_it_comes(listen, rows, monkeypatch):
    def endless(request, _):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while True:
            request.wfile.write(b" " * 2**16)

    def packed(content):
        return listen(lambda *_: (200, gzip.compress(content), {"Content-Encoding": "gzip"}))

    announced = listen(lambda *_: (200, ZEROS, {"Content-Length": 2**40}))
    assert "limit of 256 MB" in failure(rows, url=announced)
    monkeypatch.setattr(endpoint, "LARGEST_REPLY", 2**20)
    assert "limit of 1 MB" in failure(rows, url=listen(endless))
    assert "limit of 1 MB" in failure(rows, url=packed(ZEROS + b" " * 2**21))
    assert not failure(rows, url=packed(ZEROS))


def test_a_socks_proxy_is_used_where_it_applies(listen, rows, monkeypatch):
    url, asked = listen(lambda *_: (200, ZEROS, {})), []
    port = int(url.rpartition(":")[2])

    class Socks(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(3)
            self.request.sendall(b"\5\0")
            asked.append(int.from_bytes(self.request.recv(10)[-2:]))
            self.request.sendall(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", port)) as server:
                sent = b""
                while not sent.endswith(b"}}"):
                    sent += self.request.recv(2**16)
                server.sendall(sent)
                self.request.sendall(server.makefile("rb").read())

    for name in ("http_proxy", "HTTP_PROXY", "NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        place = f"127.0.0.1:{proxy.server_address[1]}"
        monkeypatch.setenv("all_proxy", f"socks5://{place}")
        assert not failure(rows, url=url) and asked == [port]
        monkeypatch.setenv("all_proxy", f"socks4://{place}")
        with pytest.raises(gb.InputError, match="ALL_PROXY names a proxy that cannot be used"):
            failure(rows, url=url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert not failure(rows, url=url)
