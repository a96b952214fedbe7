"""Where requests go and with which headers, filled in from the environment."""

import base64
import os
import re
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass, field

import httpx

from goldbench.core.errors import InputError, quoted
from goldbench.core.version import __version__
from goldbench.experiment.http.secrets import Secrets

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_CREDENTIAL = re.compile(r"(?i)auth|key|token|secret|password|cookie|^sig|^code$")
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


@dataclass(frozen=True, kw_only=True)
class Address:
    """An HTTP service's URL, headers and proxy, with the secrets to redact from its replies."""

    identity: tuple[str, ...]
    """What tells this service from another, without credentials. Caches are keyed by it."""
    url: httpx.URL = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    secrets: Secrets = field(repr=False)
    proxy: httpx.Proxy | None = field(repr=False)


def resolved(url: str, headers: Mapping[str, str], key: str, example: str) -> Address:
    """The `Address` of a URL and headers, with environment variables filled in.

    `key` and `example` are for a message about `url`.
    """
    secrets = [
        _variable(one) for text in (url, *headers.values()) for one in _VARIABLE.findall(text)
    ]
    filled = {name.lower(): _filled(value).strip() for name, value in headers.items()}
    for name, value in filled.items():
        if not ((name + value).isascii() and (name + value).isprintable()):
            raise InputError(f"the header {quoted(name)} holds more than plain ASCII. Correct it.")
    parsed = _parsed(_filled(url))
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise InputError(f"{key} is no HTTP address. Give one like {example}.")
    if parsed.userinfo:
        basic = base64.b64encode(f"{parsed.username}:{parsed.password}".encode()).decode()
        filled["authorization"] = f"Basic {basic}"
        secrets.append(parsed.password)
    named = [*parsed.params.multi_items(), *sorted(filled.items())]
    credentials = [(name, value) for name, value in named if _CREDENTIAL.search(name)]
    secrets += [value.rpartition(" ")[2].rstrip("=") for _, value in credentials]
    return Address(
        identity=(
            f"{parsed.scheme}://{parsed.netloc.decode()}{parsed.path.rstrip('/')}",
            *(f"{name}={value}" for name, value in named if (name, value) not in credentials),
        ),
        url=parsed,
        headers={
            "user-agent": f"goldbench/{__version__}",
            "content-type": "application/json",
            "accept": "*/*",
            "accept-encoding": "gzip",
            **filled,
        },
        secrets=Secrets(secrets),
        proxy=_proxy(parsed),
    )


def _variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise InputError(f"the environment variable {name} is not set. Set it first.")
    return value


def _filled(text: str) -> str:
    return _VARIABLE.sub(lambda found: _variable(found[1]), text)


def _parsed(url: str) -> httpx.URL:
    try:
        return httpx.URL(url)
    except httpx.InvalidURL:
        return httpx.URL()


def _proxy(url: httpx.URL) -> httpx.Proxy | None:
    """The proxy that the environment names for this address. Others may be of any kind."""
    proxies = urllib.request.getproxies()
    scheme = url.scheme if url.scheme in proxies else "all"
    hosts = (url.host, url.netloc.decode())
    if scheme not in proxies or any(map(urllib.request.proxy_bypass, hosts)):
        return None
    proxy = _parsed(named if "://" in (named := proxies[scheme]) else f"http://{named}")
    if proxy.scheme not in _PROXY_SCHEMES or not proxy.host:
        raise InputError(
            f"{scheme.upper()}_PROXY names a proxy that cannot be used. Start it with http://, "
            "https:// or socks5://, or list the server in NO_PROXY."
        )
    return httpx.Proxy(proxy)
