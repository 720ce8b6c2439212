"""Who is answered: a caller with a key or, where there are no keys, one on this machine."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.types import Scope

from snowdepth_service.errors import ForbiddenError, UnauthorizedError
from snowdepth_service.settings import Settings

PROBES = ("/healthz", "/readyz", "/v2/health/live", "/v2/health/ready")
# /openapi.json tells a caller with no key nothing about the folder.
_OPEN_PATHS = frozenset((*PROBES, "/", "/docs", "/openapi.json", "/favicon.ico"))
_OPEN_FOLDERS = ("/page/", "/docs/")
_PROXY_HEADERS = frozenset((b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip"))
_FORWARDED = re.compile(r'(?:for|host)="?([^";,]*)', re.IGNORECASE)
_OPEN_UP = "To serve others, set SNOWDEPTH_API_KEYS, or SNOWDEPTH_ALLOW_ANONYMOUS=true."

Headers = dict[bytes, bytes]


def check_access(settings: Settings, scope: Scope, headers: Headers) -> None:
    if settings.api_keys:
        if not (has_key(settings.api_keys, headers) or _is_open(scope)):
            raise UnauthorizedError("Send a valid key, in the header Authorization: Bearer KEY")
    elif not settings.allow_anonymous:
        if not _is_local(scope, headers):
            raise ForbiddenError(f"With no keys, only localhost is answered. {_OPEN_UP}")
        if b"origin" in headers and not _is_own_page(headers):
            raise ForbiddenError(f"With no keys, pages of other sites are refused. {_OPEN_UP}")


def has_key(keys: Sequence[str], headers: Headers) -> bool:
    authorization = headers.get(b"authorization", b"")
    given, matches = authorization[7:].lstrip(), 0
    # compare_digest takes a time that depends only on the length of its second argument.
    for key in keys:
        matches += compare_digest(key.encode(), given)
    return matches > 0 and authorization[:7].lower() == b"bearer "


def _is_open(scope: Scope) -> bool:
    path: str = scope["path"].removeprefix(scope.get("root_path", ""))
    return path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS)


def _is_local(scope: Scope, headers: Headers) -> bool:
    """Both ends of the connection, the name that was asked for, and whoever a proxy speaks for.

    The name matters, as any site can point its own at 127.0.0.1.
    """
    server, client = scope.get("server"), scope.get("client")
    if not (server and client):
        return False  # a Unix socket, which is for a proxy
    names = [server[0], client[0], headers.get(b"host", b"localhost").decode("latin-1")]
    if not _PROXY_HEADERS.isdisjoint(headers):
        for name, value in scope["headers"]:
            if name in _PROXY_HEADERS:
                text = value.decode("latin-1")
                names += _FORWARDED.findall(text) if name == b"forwarded" else text.split(",")
    if client[0] == "testclient" and not _is_address(server[0]):
        # Starlette's TestClient, in this process. No socket has such an end.
        names = [name for name in names if name not in ("testclient", "testserver")]
    return all(len(name) < 300 and _is_loopback(name) for name in names)


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(name))
    return False


@lru_cache(maxsize=64)
def _is_loopback(name: str) -> bool:
    """Of an address or a host's name, with or without a port."""
    host = name.strip()
    with suppress(ValueError):
        host = host if _is_address(host) else urlsplit(f"//{host}").hostname or ""
        address = ip_address(host)
        return (getattr(address, "ipv4_mapped", None) or address).is_loopback
    return f".{host}".removesuffix(".").endswith(".localhost")


def _is_own_page(headers: Headers) -> bool:
    site = headers[b"origin"].partition(b"://")[2]
    return bool(site) and site in (headers.get(b"host"), headers.get(b"x-forwarded-host"))
