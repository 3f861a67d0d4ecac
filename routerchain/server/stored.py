"""Stored sessions. Each API key sees only those that it made."""

from functools import partial

from fastapi import APIRouter, Request, Response

from routerchain.core.errors import excerpt
from routerchain.core.workers import DATABASE
from routerchain.server import shapes
from routerchain.server.disclosure import session_for
from routerchain.server.failures import ApiError
from routerchain.server.responses import Json
from routerchain.server.service import owner_of, service_of

router = APIRouter(prefix="/v1/sessions", tags=["Sessions"])


@router.get("", response_model=shapes.Sessions)
async def list_sessions(request: Request) -> Response:
    """The last used first."""
    owner = owner_of(request)
    listing = await DATABASE.run(partial(service_of(request).sessions.list, owner))
    data = [info.to_dict() | {"id": info.id.removeprefix(owner)} for info in listing]
    return Json({"object": "list", "data": data})


@router.get("/{session_id:path}", response_model=shapes.Session)
async def get_session(session_id: str, request: Request) -> Response:
    """Every turn with its decision, and the summary."""
    sessions, stored_id = service_of(request).sessions, owner_of(request) + session_id
    session = await DATABASE.run(partial(sessions.export, stored_id))
    if session is None:
        raise _not_found(session_id)
    return Json(session_for(request, session, session_id))


@router.delete("/{session_id:path}", response_model=shapes.Deleted)
async def delete_session(session_id: str, request: Request) -> Response:
    sessions, stored_id = service_of(request).sessions, owner_of(request) + session_id
    if not await DATABASE.run(partial(sessions.delete, stored_id)):
        raise _not_found(session_id)
    return Json({"id": session_id, "deleted": True})


def _not_found(session_id: str) -> ApiError:
    return ApiError(404, "session_not_found", f"There is no session {excerpt(session_id)}.")
