"""JSON and server-sent events."""

import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

# ASCII only: half of a surrogate pair in someone's text has no UTF-8 form, and some clients take
# U+2028 for the end of an event's line.
_encode = json.JSONEncoder(separators=(",", ":")).encode


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return _encode(content).encode()


def event(content: Any, name: str | None = None) -> bytes:
    heading = f"event: {name}\n" if name else ""
    return f"{heading}data: {_encode(content)}\n\n".encode()


def body_part(data: bytes, *, last: bool = False) -> Message:
    return {"type": "http.response.body", "body": data, "more_body": not last}


class EventStream(Response):
    """Sends nothing before the first event, so that an early failure gets its own HTTP status.

    `failed` makes the last events of a later error's body. The guard calls it.
    """

    media_type = "text/event-stream"

    def __init__(
        self, events: AsyncGenerator[bytes, None], failed: Callable[[Any], bytes] = event
    ) -> None:
        self._events, self._failed = events, failed
        self.background = None
        self.init_headers({"X-Accel-Buffering": "no"})  # nginx would hold the tokens back

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["failed_stream"] = self._failed
        async with aclosing(self._events) as events:
            first = await anext(events)
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await send(body_part(first))
            async for data in events:
                await send(body_part(data))
        await send(body_part(b"", last=True))
