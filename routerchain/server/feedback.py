"""Corrections: where a question should have gone."""

from functools import partial
from itertools import islice
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, model_validator

from routerchain.core.workers import DATABASE
from routerchain.limits import SESSION_ID_CHARACTERS
from routerchain.server.bodies import Body
from routerchain.server.failures import ApiError
from routerchain.server.responses import Json
from routerchain.server.service import owner_of, service_of

router = APIRouter(prefix="/v1", tags=["Routing"])


class Feedback(BaseModel):
    """Not a `Body`, to which null is the same as absent."""

    model_config = Body.model_config

    input: str = Field(description="The question.")
    destination: str | None = Field(description="An expert's name, or null for the default.")
    session_id: str | None = Field(
        None,
        min_length=1,
        max_length=SESSION_ID_CHARACTERS,
        description="A session, if the correction is to hold in that one alone.",
    )

    @model_validator(mode="before")
    @classmethod
    def _few_fields(cls, fields: Any) -> Any:
        """Any more are sure to include an unknown one, and each would cost an error object."""
        is_dict = isinstance(fields, dict)
        return dict(islice(fields.items(), len(cls.model_fields) + 1)) if is_dict else fields


class Taken(BaseModel):
    object: Literal["feedback"] = "feedback"
    destination: str | None
    scope: Literal["session", "key", "everyone"]


@router.post("/feedback", response_model=Taken)
async def feedback(body: Feedback, request: Request) -> Response:
    """Correct a route, from the next decision on. `scope` says for whom: the `session` if one is
    named, else this `key` if the server has several, else `everyone`, as for a staff key."""
    service, owner = service_of(request), owner_of(request)
    if (learner := service.live.current.learner) is None:
        message = "This server's router doesn't learn. Serve a cascade, with learning on."
        raise ApiError(409, "not_learning", message)
    caller, session = service.caller(owner), body.session_id and owner + body.session_id
    if owner in request.app.state.staff and not session:
        caller = ""
    correct = partial(learner.correct, body.input, body.destination, caller, session)
    destination = await DATABASE.run(correct)
    scope = "session" if session else "key" if caller else "everyone"
    return Json({"object": "feedback", "destination": destination, "scope": scope})
