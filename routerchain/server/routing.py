"""Decisions without answers, and the catalog that they are made on."""

from functools import partial

from fastapi import APIRouter, Request, Response

from routerchain.answering.request import Request as AssistantRequest
from routerchain.core.steps import adrive
from routerchain.server import shapes
from routerchain.server.bodies import RouteRequest, history_of
from routerchain.server.metering import Meter
from routerchain.server.responses import Json
from routerchain.server.service import owner_of, service_of

_BATCH = 64
"""Questions are decided this many at a time, so that a long list can be cancelled."""

router = APIRouter(prefix="/v1", tags=["Routing"])


@router.post("/route", response_model=shapes.Decision | shapes.Decisions)
async def route(body: RouteRequest, request: Request) -> Response:
    """The decision for a question; for a list, `{"object": "list", "data": [decisions]}`."""
    service = service_of(request)
    served = service.live.current
    config = Meter(service.metrics).added_to(service.config)
    asking = partial(
        AssistantRequest,
        explain=body.explain,
        timeout=service.timeout,
        caller=service.caller(owner_of(request)),
    )
    if isinstance(body.input, str):
        question = asking(body.input, history=history_of(body.history))
        decision = await served.batcher.decide(question, config)
        service.metrics.count(decision)
        return Json(decision.to_dict())
    decisions = []
    for start in range(0, len(body.input), _BATCH):
        batch = [asking(text) for text in body.input[start : start + _BATCH]]
        for decision in await adrive(served.assistant.decide_each(batch, config)):
            service.metrics.count(decision)
            decisions.append(decision.to_dict())
    return Json({"object": "list", "data": decisions})


@router.get("/catalog", response_model=shapes.Catalog)
async def catalog(request: Request) -> Response:
    """The experts, without their prompts. `problem` says why the latest edit isn't being served."""
    live = service_of(request).live
    served = live.current
    experts = [
        {
            "name": expert.name,
            "description": expert.description,
            "example": next(iter(expert.tests or expert.examples), None),
            "variables": sorted(expert.inputs),
            "can_answer": expert.response is not None or served.has_model(expert),
        }
        for expert in (*served.catalog.values(), served.catalog.default)
    ]
    return Json({"experts": experts, "problem": live.problem})
