"""Sessions that wait for a person. A staff key sees those of every client; any other, its own."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from routerchain.core.errors import excerpt
from routerchain.core.workers import DATABASE
from routerchain.server import shapes
from routerchain.server.disclosure import session_for
from routerchain.server.failures import ApiError
from routerchain.server.responses import Json
from routerchain.server.service import owner_of, service_of
from routerchain.sessions.store import NotWaiting

router = APIRouter(prefix="/v1/handoffs", tags=["Hand-offs"])


class Reply(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str
    author: str | None = Field(None, max_length=200, description="A name for the user to see.")


class Waiting(shapes.SessionInfo):
    expert: str
    since: str


class WaitingList(BaseModel):
    object: Literal["list"]
    data: list[Waiting]


class Status(BaseModel):
    id: str
    waiting: bool


@router.get("", response_model=WaitingList)
async def list_waiting(request: Request) -> Response:
    """The longest wait first."""
    prefix = _prefix(request)
    waiting = await DATABASE.run(partial(service_of(request).sessions.waiting, prefix))
    data = [each.to_dict() | {"id": each.id.removeprefix(prefix)} for each in waiting]
    return Json({"object": "list", "data": data})


@router.get("/{session_id:path}", response_model=shapes.Session)
async def read_waiting(session_id: str, request: Request) -> Response:
    """The conversation, for as long as it waits."""
    session = await _act(service_of(request).sessions.export, session_id, request)
    if not (session and session.get("waiting")):
        raise _not_waiting(session_id)
    return Json(session_for(request, session, session_id))


@router.post("/{session_id:path}/reply", response_model=Status)
async def reply(session_id: str, body: Reply, request: Request) -> Response:
    """Add a person's message. The client reads it in the session, which goes on waiting."""
    add = partial(service_of(request).sessions.reply, text=body.text, author=body.author)
    await _act(add, session_id, request)
    return Json({"id": session_id, "waiting": True})


@router.delete("/{session_id:path}", response_model=Status)
async def hand_back(session_id: str, request: Request) -> Response:
    """End the wait. The session stays, and the experts answer its next message."""
    await _act(service_of(request).sessions.hand_back, session_id, request)
    return Json({"id": session_id, "waiting": False})


async def _act(method: Callable[[str], Any], session_id: str, request: Request) -> Any:
    try:
        return await DATABASE.run(partial(method, _prefix(request) + session_id))
    except NotWaiting:
        raise _not_waiting(session_id) from None


def _prefix(request: Request) -> str:
    owner = owner_of(request)
    return "" if owner in request.app.state.staff else owner


def _not_waiting(session_id: str) -> ApiError:
    return ApiError(404, "not_waiting", f"No session {excerpt(session_id)} waits for a person.")
