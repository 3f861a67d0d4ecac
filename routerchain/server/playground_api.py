"""The playground's page, and the endpoints that are only for it. Its conversations are sessions."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse

from routerchain.core.deletions import mark_of
from routerchain.core.errors import SetupError
from routerchain.core.history import Turn
from routerchain.core.workers import DATABASE
from routerchain.server.answering import Answering
from routerchain.server.bodies import ChatRequest
from routerchain.server.disclosure import session_for
from routerchain.server.responses import EventStream, Json, event
from routerchain.server.review import files_of, why_no_review, why_read_only
from routerchain.server.service import owner_of, service_of

FILES = Path(__file__).with_name("playground")
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
_PREFIX = "playground-"
_TITLE_CHARACTERS = 80

router = APIRouter(include_in_schema=False)


@router.get("/")
async def page() -> Response:
    return FileResponse(FILES / "index.html", headers={"Content-Security-Policy": _POLICY})


@router.get("/v1/playground/setup")
async def setup(request: Request) -> Response:
    """What this server lets this caller do."""
    service, refusal = service_of(request), why_no_review(request)
    return Json(
        {
            "learns": service.live.current.learner is not None,
            "keeps_sessions": service.sessions.url is not None,
            "read_only": refusal or why_read_only(service.live),
            "files": {} if refusal else files_of(service.live.current.catalog),
        }
    )


@router.post("/v1/playground/turns")
async def take_turn(body: ChatRequest, request: Request) -> Response:
    """Unlike a chat completion, it sends the decision before the expert's first token."""
    return EventStream(_events(Answering(body, body.messages, request, "messages"), body, request))


@router.get("/v1/playground/conversations")
async def conversations(request: Request, limit: Annotated[int, Query(ge=1)] = 50) -> Response:
    sessions, owner = service_of(request).sessions, owner_of(request)

    def read() -> Response:
        listing, data = sessions.list(owner + _PREFIX), []
        for info in listing[:limit]:
            first = sessions.first_turn(info.id)
            title = first.input[:_TITLE_CHARACTERS] if first else "Untitled"
            data.append(info.to_dict() | {"id": info.id.removeprefix(owner), "title": title})
        return Json({"data": data, "has_more": len(listing) > limit})

    return await DATABASE.run(read)


@router.get("/v1/playground/conversations/{name}")
async def conversation(
    name: str, request: Request, after: Annotated[int, Query(ge=0)] = 0
) -> Response:
    """The turns after the first `after`, each with the correction that now holds for it."""
    stored_id = owner_of(request) + name

    def read() -> Response:
        found = service_of(request).sessions.export(stored_id) or {"turns": []}
        turns = session_for(request, found, name)["turns"]
        new = [turn | _correction(turn, stored_id, request) for turn in turns[after:]]
        return Json({"turns": new, "total": len(turns), "waiting": "waiting" in found})

    return await DATABASE.run(read)


@router.delete("/v1/playground/conversations/{name}/handoff")
async def hand_back(name: str, request: Request) -> Response:
    await DATABASE.run(partial(service_of(request).sessions.hand_back, owner_of(request) + name))
    return Json({"waiting": False})


async def _events(
    answering: Answering, body: ChatRequest, request: Request
) -> AsyncGenerator[bytes, None]:
    decision = None
    try:
        async with aclosing(answering.pieces(from_the_decision=True)) as pieces:
            await anext(pieces)
            decision = answering.decision
            yield event({"decision": decision.to_dict()})
            async for piece in pieces:
                yield event(piece)
    except SetupError:
        service = service_of(request)
        served = service.live.current
        name = decision and decision.destination
        expert = served.catalog.get(name or "", served.catalog.default)
        if not (decision and body.session_id) or served.has_model(expert):
            raise
        # With no model the turn is kept all the same, so that follow-ups can be tried.
        turn = Turn(body.messages[-1].text, "", decision, finish_reason="no_model")
        stored_id = owner_of(request) + body.session_id
        await DATABASE.run(partial(service.sessions.append, stored_id, turn))
    yield event({"done": True})


def _correction(turn: dict[str, Any], stored_id: str, request: Request) -> dict[str, Any]:
    service, decision = service_of(request), turn["decision"]
    if not (decision and (learner := service.live.current.learner)):
        return {}
    caller = service.caller(owner_of(request))
    said = learner.notebook.correction(turn["input"], caller, mark_of(stored_id))
    if said is None or said.destination == decision["destination"]:
        return {}
    scope = "session" if said.session else "key" if said.caller else "everyone"
    return {"correction": {"destination": said.destination, "scope": scope}}
