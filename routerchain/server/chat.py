"""OpenAI's chat completions and list of models."""

import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Request, Response

from routerchain.server import shapes
from routerchain.server.answering import Answering
from routerchain.server.bodies import ChatRequest
from routerchain.server.responses import EventStream, Json, event

MODEL = {"id": "routerchain", "object": "model", "created": 0, "owned_by": "routerchain"}
_NAMES = {"reasoning": "reasoning_content", "text": "content", "refusal": "refusal"}

router = APIRouter(prefix="/v1", tags=["OpenAI"])


@router.post("/chat/completions", response_model=shapes.ChatCompletion, responses=shapes.STREAMED)
async def chat_completions(body: ChatRequest, request: Request) -> Response:
    """Route the last user message and answer it. `decision` is in the response, or first chunk."""
    answering = Answering(body, body.messages, request, "messages")
    if not body.stream:
        return Json(await _whole(answering))
    with_usage = bool(body.stream_options and body.stream_options.include_usage)
    return EventStream(_events(answering, with_usage))


@router.get("/models", response_model=shapes.Models)
async def list_models() -> Response:
    return Json({"object": "list", "data": [MODEL]})


@router.get("/models/routerchain", response_model=shapes.Model)
async def get_model() -> Response:
    return Json(MODEL)


async def _whole(answering: Answering) -> dict[str, Any]:
    said: dict[str, Any] = {}
    async for piece in answering.pieces():
        for name, words in _delta(piece).items():
            said[name] = said.get(name, "") + words
    if calls := _tool_calls(answering):
        said["tool_calls"] = calls
    content = None if calls or "refusal" in said else ""
    message = {"role": "assistant", "content": content, "refusal": None, **said}
    return {
        **_heading("chat.completion", answering),
        "choices": [_choice("message", message, answering.finish_reason)],
        "usage": _usage(answering),
        "decision": answering.decision.to_dict(),
        **answering.extras(),
    }


async def _events(answering: Answering, with_usage: bool) -> AsyncGenerator[bytes, None]:
    def chunk(delta: dict[str, Any], finish: str | None = None, **extra: Any) -> bytes:
        return event({**heading, "choices": [_choice("delta", delta, finish)], **extra})

    async with aclosing(answering.pieces()) as pieces:
        first = _delta(await anext(pieces))
        heading = _heading("chat.completion.chunk", answering)
        opening = {"role": "assistant", "content": None if "refusal" in first else "", **first}
        yield chunk(opening, decision=answering.decision.to_dict())
        async for piece in pieces:
            yield chunk(_delta(piece))
    ending = [
        chunk({"tool_calls": [{"index": index, **call}]})
        for index, call in enumerate(_tool_calls(answering))
    ]
    ending.append(chunk({}, answering.finish_reason, **answering.extras()))
    if with_usage:
        ending.append(event({**heading, "choices": [], "usage": _usage(answering)}))
    yield b"".join([*ending, b"data: [DONE]\n\n"])


def _heading(kind: str, answering: Answering) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "object": kind,
        "created": int(time.time()),
        "model": answering.model,
    }


def _choice(key: str, content: object, finish_reason: str | None) -> dict[str, Any]:
    return {"index": 0, key: content, "logprobs": None, "finish_reason": finish_reason}


def _delta(piece: dict[str, str]) -> dict[str, str]:
    return {_NAMES[key]: words for key, words in piece.items()}


def _tool_calls(answering: Answering) -> list[dict[str, Any]]:
    return [{"id": id, "type": "function", "function": call} for id, call in answering.calls]


def _usage(answering: Answering) -> dict[str, int]:
    usage = {f"{kind}_tokens": answering.tokens[kind] for kind in ("prompt", "completion")}
    return {**usage, "total_tokens": sum(usage.values())}
