"""Stored sessions. Each API key sees only those that it made."""

from fastapi import APIRouter, Request, Response

from routerchain.core.errors import excerpt
from routerchain.server.failures import ApiError
from routerchain.server.responses import Json
from routerchain.server.service import owner_of, service_of

router = APIRouter(prefix="/v1/sessions", tags=["Sessions"])


@router.get("")
def list_sessions(request: Request) -> Response:
    """The last used first."""
    owner = owner_of(request)
    listing = service_of(request).sessions.list(owner)
    data = [info.to_dict() | {"id": info.id.removeprefix(owner)} for info in listing]
    return Json({"object": "list", "data": data})


@router.get("/{session_id:path}")
def get_session(session_id: str, request: Request) -> Response:
    """Every turn with its decision, and the summary."""
    session = service_of(request).sessions.export(owner_of(request) + session_id)
    if session is None:
        raise _not_found(session_id)
    return Json(session | {"id": session_id})


@router.delete("/{session_id:path}")
def delete_session(session_id: str, request: Request) -> Response:
    if not service_of(request).sessions.delete(owner_of(request) + session_id):
        raise _not_found(session_id)
    return Json({"id": session_id, "deleted": True})


def _not_found(session_id: str) -> ApiError:
    return ApiError(404, "session_not_found", f"There is no session {excerpt(session_id)}.")
