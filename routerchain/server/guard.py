"""What every request goes through: admission, limits, cancellation, errors and the log."""

import asyncio
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from routerchain import limits
from routerchain.core import outcomes
from routerchain.core.tracing import request_id
from routerchain.server.access import Access, is_public
from routerchain.server.failures import ApiError, as_api_error, logger
from routerchain.server.health import Health
from routerchain.server.metrics import Metrics
from routerchain.server.responses import body_part

CLIENT_LEFT = 499

_AN_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]


class Guard:
    """ASGI middleware."""

    def __init__(
        self,
        app: ASGIApp,
        access: Access,
        metrics: Metrics,
        health: Health,
        max_requests: int,
        timeout: float,
    ) -> None:
        self._app, self._access, self._metrics = app, access, metrics
        self._max_requests, self._timeout = max_requests, timeout
        self._health, self._active = health, 0
        metrics.active.set_function(lambda: self._active)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        exchange = _Exchange(scope, receive, send, self._timeout)
        named, heard = request_id.set(exchange.id), outcomes.listener.set(self._health.hear)
        try:
            return await self._serve(scope, receive, exchange)
        finally:
            request_id.reset(named)
            outcomes.listener.reset(heard)

    async def _serve(self, scope: Scope, receive: Receive, exchange: "_Exchange") -> None:
        began = time.perf_counter()
        _mark_span(scope, exchange.id)
        try:
            scope["owner"] = self._access.admit(scope, exchange.headers)
            if is_public(scope):
                await self._app(scope, receive, exchange.send)
            else:
                with self._slot():
                    await exchange.run(self._app)
        except Exception as error:
            await exchange.fail(error)
        return self._record(scope, exchange.status, time.perf_counter() - began)

    @contextmanager
    def _slot(self) -> Iterator[None]:
        if self._active >= self._max_requests:
            message = f"The server is at its limit of {self._max_requests} requests. Try again."
            raise ApiError(429, "server_busy", message, headers={"Retry-After": "1"})
        self._active += 1
        try:
            yield
        finally:
            self._active -= 1

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        endpoint = _endpoint(scope)
        self._metrics.requests.labels(endpoint, status).inc()
        self._metrics.duration.labels(endpoint).observe(seconds)
        if status >= 400 or not (is_public(scope) or endpoint in ("/metrics", "/v1/catalog")):
            logger.info("%s %s %d %.0f ms", scope["method"], endpoint, status, seconds * 1000)


def _endpoint(scope: Scope) -> str:
    """The route's pattern, since a path or a query may hold a session's name or a key."""
    return getattr(scope.get("route"), "path_format", "other")


def _mark_span(scope: Scope, name: str) -> None:
    """FastAPI's span keeps the route's pattern. Its path and its query are written over."""
    if (span := trace.get_current_span()).is_recording():
        hidden = ("url.path", "url.query") if scope.get("query_string") else ("url.path",)
        span.set_attributes({"routerchain.request_id": name, **dict.fromkeys(hidden, "REDACTED")})


class _Exchange:
    """One request. Its work is cancelled if the client leaves, or nothing is sent for too long."""

    def __init__(self, scope: Scope, receive: Receive, send: Send, timeout: float) -> None:
        self._scope, self._receive, self._send, self._timeout = scope, receive, send, timeout
        self.headers = Headers(scope=scope)
        given = self.headers.get("x-request-id", "")  # as a proxy in front may have named it
        self.id = given if _AN_ID.fullmatch(given) else f"req_{secrets.token_hex(12)}"
        self.status = 0
        self._finished, self._renew_at = False, 0.0
        self._deadline: asyncio.Timeout | None = None

    async def run(self, app: ASGIApp) -> None:
        unread: asyncio.Queue[Message] = asyncio.Queue()
        unread.put_nowait({"type": "http.request", "body": await self._read_body()})
        watcher = asyncio.create_task(self._watch_client())
        try:
            async with asyncio.timeout(self._timeout) as self._deadline:
                await app(self._scope, unread.get, self.send)
        finally:
            self._deadline = None
            watcher.cancel()

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            headers = [*message["headers"], *_HEADERS, (b"x-request-id", self.id.encode())]
            message = {**message, "headers": headers}
        elif message.get("more_body"):
            self._renew()
        else:
            self._finished = True
        await self._send(message)

    async def fail(self, error: Exception) -> None:
        if self._finished:
            return
        failure = as_api_error(error).after(self._scope.get("acts"))
        if self.status:  # a stream is under way: OpenAI's clients raise on an event like this
            self.status = failure.status
            await self.send(body_part(self._scope["failed_stream"](failure.body()), last=True))
        else:
            await failure.response()(self._scope, self._receive, self.send)

    async def _read_body(self) -> bytes:
        body = bytearray()
        size = int(self.headers.get("content-length", 0))
        try:
            async with asyncio.timeout(self._timeout):
                while max(size, len(body)) <= limits.REQUEST_BYTES:
                    message = await self._receive()
                    if message["type"] == "http.disconnect":
                        raise ApiError(CLIENT_LEFT, "client_left", "The client left.")
                    body += message.get("body", b"")
                    if not message.get("more_body") and len(body) <= limits.REQUEST_BYTES:
                        return bytes(body)
        except TimeoutError:
            raise ApiError(408, "request_timeout", "The body did not arrive in time.") from None
        limit = f"{limits.REQUEST_BYTES >> 20} MiB"
        raise ApiError(413, "too_large", f"The body is larger than the limit of {limit}.")

    async def _watch_client(self) -> None:
        await self._receive()  # after the body, only a disconnection can come
        if not self._finished:
            self._cancel_in(0)
            self.status, self._finished = CLIENT_LEFT, True

    def _renew(self) -> None:
        """Not for every token, since moving a timer costs as much as sending one."""
        if (now := time.monotonic()) >= self._renew_at:
            slack = self._timeout / 100
            self._renew_at = now + slack
            self._cancel_in(self._timeout + slack)

    def _cancel_in(self, seconds: float) -> None:
        if self._deadline and not self._deadline.expired() and not self._finished:
            self._deadline.reschedule(asyncio.get_running_loop().time() + seconds)
