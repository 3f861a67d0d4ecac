"""Creating, reading and deleting a response."""

import json
import re
import time
from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import aclosing
from functools import partial
from itertools import chain, count
from typing import Any

from fastapi import APIRouter, Request, Response

from routerchain import limits
from routerchain.core.deletions import mark_of
from routerchain.core.errors import excerpt
from routerchain.core.text import well_formed
from routerchain.core.workers import DATABASE
from routerchain.server import shapes
from routerchain.server.answering import Answering
from routerchain.server.bodies import Message
from routerchain.server.failures import ApiError
from routerchain.server.fields import unsupported
from routerchain.server.responses import EventStream, Json, event
from routerchain.server.responses_api.archive import Archive, Entry
from routerchain.server.responses_api.bodies import Item, ResponseRequest, messages_of
from routerchain.server.responses_api.output import Event, Output, response_of
from routerchain.server.service import owner_of, service_of

_AN_ID = re.compile("resp_[0-9a-f]+")
_SIGN_OF_LIFE = b":\n\n"

router = APIRouter(prefix="/v1/responses", tags=["OpenAI"])


@router.post("", response_model=shapes.ModelResponse, responses=shapes.STREAMED)
async def create_response(body: ResponseRequest, request: Request) -> Response:
    """Route the last user message and answer it. The response is stored unless `store` is false."""
    earlier, own = list[Item](), body.input
    if body.previous_response_id or any(item.type == "item_reference" for item in own):
        recall = partial(_recalled, body, service_of(request).archive, owner_of(request))
        earlier, own = await DATABASE.run(recall)
    writer = _Writer(body, earlier, own, request)
    return EventStream(writer.events(), writer.failed) if body.stream else await writer.whole()


@router.get("/{response_id}", response_model=shapes.ModelResponse)
async def get_response(response_id: str, request: Request, stream: bool = False) -> Response:
    if stream:
        raise unsupported("stream", "A stored response is returned whole.")
    read = partial(service_of(request).archive.read, owner_of(request), [_checked(response_id)])
    entries = await DATABASE.run(read)
    if not (entries and entries[0].record):
        raise _not_found(response_id)
    return Json(json.loads(entries[0].record)["response"])


@router.delete("/{response_id}", response_model=shapes.Deleted)
async def delete_response(response_id: str, request: Request) -> Response:
    """Later responses can still be continued, without this one's input and output."""
    delete = partial(service_of(request).archive.delete, owner_of(request), _checked(response_id))
    if not await DATABASE.run(delete):
        raise _not_found(response_id)
    return Json({"id": response_id, "object": "response", "deleted": True})


class _Writer:
    def __init__(
        self, body: ResponseRequest, earlier: list[Item], own: list[Item], request: Request
    ) -> None:
        self._body, self._own, self._request = body, own, request
        instructions = Message.model_validate({"role": "system", "content": body.instructions})
        messages = [instructions, *messages_of([*earlier, *own])]
        self._answering = Answering(body, messages, request, "input")
        self._output = Output(self._answering, body.repeated())
        self._numbers, self._began = count(), time.time()

    async def whole(self) -> Response:
        async for changes in self._changes():
            for _ in changes:
                pass
        return Json(self._output.response)

    async def events(self) -> AsyncGenerator[bytes, None]:
        async with aclosing(self._changes()) as batches:
            async for changes in batches:
                yield self._encoded(changes) or _SIGN_OF_LIFE

    def failed(self, body: dict[str, Any]) -> bytes:
        return self._encoded(self._output.fail(body["error"]))

    async def _changes(self) -> AsyncGenerator[Iterator[Event], None]:
        output = self._output
        async with aclosing(self._answering.pieces()) as pieces:
            yield chain(output.begin(), output.write(await anext(pieces)))
            async for piece in pieces:
                yield output.write(piece)
        yield output.end()
        if self._body.store:
            await DATABASE.run(self._store)
        yield output.last()

    def _encoded(self, events: Iterable[Event]) -> bytes:
        """Each as soon as it is made, since it shows a response that goes on changing."""
        return b"".join(
            event(each | {"sequence_number": next(self._numbers)}, each["type"]) for each in events
        )

    def _store(self) -> None:
        body, owner, response = self._body, owner_of(self._request), self._output.response
        items = [item.model_dump(exclude_defaults=True) for item in self._own]
        record = json.dumps({"input": items, "response": response})
        session = body.session_id and mark_of(owner + body.session_id)
        previous = body.previous_response_id or None
        entry = Entry(owner, response["id"], previous, session, self._began, record)
        service_of(self._request).archive.add(entry)


def _recalled(body: ResponseRequest, archive: Archive, owner: str) -> tuple[list[Item], list[Item]]:
    """The items before the request's own, and its own, with references replaced."""
    earlier, size = list[dict[str, Any]](), 0
    if previous := body.previous_response_id:
        line = archive.line(owner, previous) if _AN_ID.fullmatch(previous) else []
        if not (line and line[-1].record):
            message = f"There is no response {excerpt(previous)}."
            raise ApiError(400, "previous_response_not_found", message, "previous_response_id")
        for record in (json.loads(entry.record) for entry in line if entry.record):
            earlier += [*record["input"], *map(_as_input, record["response"]["output"])]
        size = len(json.dumps(earlier, ensure_ascii=False))
        if handoff := json.loads(line[-1].record)["response"].get("handoff"):
            body.session_id = body.session_id or handoff["session"]  # so that it goes on waiting

    wanted = [item.id or "" for item in body.input if item.type == "item_reference"]
    entries = archive.read(owner, set(filter(_AN_ID.fullmatch, map(response_of, wanted))))
    outputs = (json.loads(entry.record)["response"]["output"] for entry in entries if entry.record)
    found = {item["id"]: _as_input(item) for output in outputs for item in output}
    if missing := next((id for id in wanted if id not in found), None):
        raise ApiError(404, "item_not_found", f"There is no item {excerpt(missing)}.", "input")

    sizes = {id: len(json.dumps(item, ensure_ascii=False)) for id, item in found.items()}
    size += sum(sizes[id] for id in wanted)
    if size > limits.REQUEST_BYTES or len(earlier) > limits.REQUEST_ITEMS:
        message = "The stored conversation is larger than a request may be. Begin a new one."
        raise ApiError(400, "context_length_exceeded", message, "input")
    own = [
        Item.model_validate(found[item.id]) if item.type == "item_reference" else item
        for item in body.input
    ]
    return [*map(Item.model_validate, earlier)], own


def _as_input(item: dict[str, Any]) -> dict[str, Any]:
    """Without the half of a surrogate pair that a model may write, and a request may not hold."""
    fields: dict[str, Any] = json.loads(well_formed(json.dumps(item, ensure_ascii=False)))
    return fields


def _checked(response_id: str) -> str:
    if not _AN_ID.fullmatch(response_id):
        raise _not_found(response_id)
    return response_id


def _not_found(response_id: str) -> ApiError:
    return ApiError(404, "response_not_found", f"There is no response {excerpt(response_id)}.")
