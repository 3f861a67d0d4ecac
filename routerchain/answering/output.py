"""An answer that must fit its expert's `output` schema."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

from routerchain.catalog import Expert
from routerchain.core.errors import OutputError
from routerchain.core.steps import Steps

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

    from routerchain.models.calling import Reply
    from routerchain.models.offers import Offer

_FENCED = re.compile(r"\s*+```(?:json)?(.*)```\s*+", re.DOTALL | re.IGNORECASE)


def instructions(schema: Mapping[str, Any]) -> str:
    return (
        "Your final reply must be one JSON object and nothing else. "
        f"It must follow this JSON Schema: {json.dumps(schema, ensure_ascii=False)}"
    )


def asked_for(
    schema: Mapping[str, Any], speak: Callable[[Offer | None], Steps[Reply]]
) -> Steps[Reply]:
    """Hold the model to the schema, if its provider takes that one. The prompt has it anyway."""
    from routerchain.models.failures import failure_of
    from routerchain.models.offers import Offer

    wanted = {"type": "json_schema", "json_schema": {"name": "output", "schema": schema}}
    try:
        return (yield from speak(Offer(response_format=wanted)))
    except Exception as error:
        if not ((failure := failure_of(error)) and failure.kind == "invalid"):
            raise
    return (yield from speak(None))


def checked(
    reply: Reply,
    expert: Expert,
    messages: list[BaseMessage],
    ask_again: Callable[[list[BaseMessage]], Steps[Reply]],
) -> Steps[tuple[Reply, dict[str, Any] | None]]:
    """The reply as bare JSON, and its object. A wrong one is shown to the model, once.

    A reply that was cut off or refused has no object, and its `finish_reason` says why.
    """
    from langchain_core.messages import AIMessage, HumanMessage

    if reply.finish_reason != "stop":
        return reply, None
    try:
        value = validated(reply.text, expert)
    except OutputError as error:
        wrong = [AIMessage(reply.text or "(nothing)"), HumanMessage(correction(error))]
        reply = yield from ask_again([*messages, *wrong])
        if reply.finish_reason != "stop":
            return reply, None
        value = validated(reply.text, expert)
    return replace(reply, text=json.dumps(value, ensure_ascii=False)), value


def correction(error: OutputError) -> str:
    return f"That can't be used ({error.cause}). Reply again with only the corrected JSON object."


def validated(text: str, expert: Expert) -> dict[str, Any]:
    """The object in a reply. Nothing is repaired: a guess could change what it says."""
    from routerchain.catalog.formats.schemas import mismatch

    fenced = _FENCED.fullmatch(text)
    try:
        value: dict[str, Any] = json.loads(fenced[1] if fenced else text, parse_constant=_refuse)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
        cause = mismatch(value, expert.output or {})
    except (ValueError, RecursionError):
        cause = "it is not JSON"
    if cause:
        raise OutputError(expert.name, cause)
    return value


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)
