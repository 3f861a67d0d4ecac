"""Who may call the server."""

import hashlib
import ipaddress
from collections.abc import Iterable
from functools import lru_cache

from starlette.datastructures import Headers
from starlette.types import Scope

from routerchain.core.errors import InputError
from routerchain.server.failures import ApiError

_PAGES = ("/", "/docs", "/openapi.json", "/health")
_PAGE_FILES = ("/playground/", "/static-offline-docs/")


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_public(scope: Scope) -> bool:
    """Whether this is for the health check or a fixed page, which hold nobody's data."""
    path: str = scope["path"].removeprefix(scope.get("root_path", "")) or "/"
    return scope["method"] in ("GET", "HEAD") and (path in _PAGES or path.startswith(_PAGE_FILES))


def is_from_own_origin(headers: Headers) -> bool:
    """Whether this is from one of the server's own pages, or from no page at all."""
    origin, site = headers.get("origin"), headers.get("sec-fetch-site")
    if site is not None:
        return site in ("same-origin", "none")
    return origin is None or origin.partition("://")[2] == headers.get("host")


class Access:
    def __init__(self, api_keys: Iterable[str], origins: Iterable[str]) -> None:
        keys = list(api_keys)
        if not all(key.isascii() and key.split() == [key] for key in keys):
            raise InputError("An API key must be ASCII text, not empty and with no spaces.")
        # Looking up a digest takes no longer for a guess that is nearly right.
        self._digests = frozenset(map(_digest, keys))
        origins = [origins] if isinstance(origins, str) else origins
        self.origins = frozenset(origin.lower().rstrip("/") for origin in origins)
        if not all("://" in origin and "*" not in origin for origin in self.origins):
            raise InputError("Name each allowed origin in full, such as https://chat.example.com.")

    def admit(self, scope: Scope, headers: Headers) -> str:
        """Refuse the request, or return the prefix that keeps its key's sessions apart."""
        if not self._digests:
            _require_local(scope, headers)
        if is_public(scope):
            return ""
        self._require_known_origin(headers)
        return self._owner(headers) if self._digests else ""

    def _require_known_origin(self, headers: Headers) -> None:
        """CORS hides the answer from another site, but a form or an image still gets its request
        made. Browsers say where one comes from, in headers that a page can't set."""
        if not is_from_own_origin(headers) and headers.get("origin") not in self.origins:
            message = "Pages of other origins can't call this server. See --allow-origin."
            raise ApiError(403, "origin_refused", message)

    def _owner(self, headers: Headers) -> str:
        scheme, _, key = headers.get("authorization", "").partition(" ")
        digest = _digest(key.strip())
        if scheme.lower() != "bearer" or digest not in self._digests:
            message = "Send one of this server's API keys, as Authorization: Bearer KEY."
            raise ApiError(401, "invalid_api_key", message, headers={"WWW-Authenticate": "Bearer"})
        return owner_for(key.strip())


def checked_keys(clients: Iterable[str], staff: Iterable[str]) -> tuple[list[str], list[str]]:
    clients, staff = ([each] if isinstance(each, str) else list(each) for each in (clients, staff))
    if staff and (not clients or set(clients) & set(staff)):
        raise InputError("A staff key needs other API keys beside it, for the clients.")
    return clients, staff


def owner_for(key: str) -> str:
    return f"{_digest(key)[:16]}/"


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _require_local(scope: Scope, headers: Headers) -> None:
    """A site that points its own name at 127.0.0.1 is same-origin, but its name is in Host. The
    socket is checked too, since an app may be run by a server other than `routerchain serve`."""
    host = headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    address, port = scope.get("server") or ("", None)  # a unix socket has no port
    if not is_loopback(name) or (port is not None and not is_loopback(address)):
        message = "Without an API key, this server answers only at localhost. See --api-key."
        raise ApiError(403, "host_refused", message)
