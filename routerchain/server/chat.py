"""OpenAI's chat completions and list of models."""

import secrets
import time
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Request, Response
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.outputs import LLMResult

from routerchain.answering.request import Answer
from routerchain.answering.request import Request as AssistantRequest
from routerchain.core.decision import Decision
from routerchain.core.steps import adrive, adrive_stream
from routerchain.models.run import Run, with_callbacks
from routerchain.server.bodies import ChatRequest, history_of
from routerchain.server.failures import ApiError
from routerchain.server.responses import EventStream, Json, event
from routerchain.server.service import Service, owner_of, service_of

MODEL = {"id": "routerchain", "object": "model", "created": 0, "owned_by": "routerchain"}

router = APIRouter(prefix="/v1", tags=["OpenAI"])


@router.post("/chat/completions")
async def chat_completions(body: ChatRequest, request: Request) -> Response:
    """Route the last user message and answer it. `decision` is in the response, or first chunk."""
    completion = Completion(body, service_of(request), owner_of(request))
    return EventStream(completion.events()) if body.stream else Json(await completion.whole())


@router.get("/models")
async def list_models() -> Response:
    return Json({"object": "list", "data": [MODEL]})


@router.get("/models/routerchain")
async def get_model() -> Response:
    return Json(MODEL)


class Completion:
    """One answer, in either of OpenAI's shapes."""

    def __init__(self, body: ChatRequest, service: Service, owner: str) -> None:
        self._began = time.perf_counter()
        self._body, self._metrics, self._meter = body, service.metrics, _Meter()
        self._assistant = service.live.current.assistant
        self._request = _request(body, owner, service.timeout)
        self._run = Run(with_callbacks(service.config, [self._meter]))

    async def whole(self) -> dict[str, Any]:
        answer = await adrive(self._assistant.respond(self._request, self._run))
        assert answer.decision
        message = {"role": "assistant", "content": answer.text, "refusal": None}
        message |= _delta({"reasoning": answer.reasoning})
        return {
            **self._heading("chat.completion", answer.decision),
            "choices": [_choice("message", message, _finish_reason(answer))],
            "usage": self._usage(),
            "decision": answer.decision.to_dict(),
            **_sources(answer),
        }

    async def events(self) -> AsyncGenerator[bytes, None]:
        """The first event waits for the first token: until then, the model may still fail."""
        steps = self._assistant.stream(self._request, self._run)
        async with aclosing(adrive_stream(steps)) as chunks:
            decision = (await anext(chunks))["decision"]
            heading = self._heading("chat.completion.chunk", decision)

            def chunk(delta: dict[str, str], finish: str | None = None, **extra: Any) -> bytes:
                return event({**heading, "choices": [_choice("delta", delta, finish)], **extra})

            part = await anext(chunks)
            first = {"role": "assistant", "content": "", **_delta(part)}
            yield chunk(first, decision=decision.to_dict())
            self._metrics.first_token.observe(time.perf_counter() - self._began)
            async for part in chunks:
                # Text that is held back comes as "", and keeps the request alive.
                if (delta := _delta(part)) or part == {"text": ""}:
                    yield chunk(delta)
        usage = self._usage()
        yield chunk({}, _finish_reason(part["answer"]), **_sources(part["answer"]))
        if self._body.stream_options.include_usage:
            yield event({**heading, "choices": [], "usage": usage})

    def _heading(self, kind: str, decision: Decision) -> dict[str, Any]:
        self._metrics.count(decision)
        return {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "object": kind,
            "created": int(time.time()),
            # Clients that drop unknown fields, such as LangChain's, still show the model.
            "model": f"routerchain/{decision.destination or 'default'}",
        }

    def _usage(self) -> dict[str, int]:
        tokens = self._meter.tokens
        for kind, count in tokens.items():
            self._metrics.tokens.labels(kind).inc(count)
        usage = {f"{kind}_tokens": tokens[kind] for kind in ("prompt", "completion")}
        return {**usage, "total_tokens": tokens.total()}


def _choice(key: str, content: object, finish_reason: str | None) -> dict[str, Any]:
    return {"index": 0, key: content, "logprobs": None, "finish_reason": finish_reason}


def _delta(part: dict[str, Any]) -> dict[str, str]:
    names = {"reasoning": "reasoning_content", "text": "content"}
    return {name: part[key] for key, name in names.items() if part.get(key)}


def _finish_reason(answer: Answer) -> str:
    """OpenAI's API has no finish reason for a refusal."""
    return "content_filter" if answer.finish_reason == "refusal" else answer.finish_reason or "stop"


def _sources(answer: Answer) -> dict[str, Any]:
    """An expert with documents says which it answered from."""
    return {} if answer.sources is None else {"sources": answer.sources}


def _request(body: ChatRequest, owner: str, timeout: float) -> AssistantRequest:
    *earlier, question = body.spoken
    system = [each.text for each in body.messages if each.role in ("system", "developer")]
    attachments = [each.attachments for each in body.spoken if each.role == "user" and each.text]
    if body.session_id and any(attachments):
        message = "A stored session holds only text. Send attachments without session_id."
        raise ApiError(400, "unsupported_parameter", message, "session_id")
    return AssistantRequest(
        question.text,
        session=body.session_id and owner + body.session_id,
        history=history_of(earlier) if earlier else None,  # and then it is the stored one
        variables=body.variables,
        instructions="\n\n".join(system),
        attachments=attachments,
        settings=body.model_kwargs(),
        explain=body.explain,
        timeout=timeout,
    )


class _Meter(BaseCallbackHandler):
    """Adds up the tokens of the router's and the expert's calls."""

    run_inline = True

    def __init__(self) -> None:
        self.tokens: Counter[str] = Counter()

    @property
    def ignore_chain(self) -> bool:
        return True

    def on_chat_model_start(self, *args: Any, **kwargs: Any) -> None:
        """Without this, LangChain formats every prompt as text for `on_llm_start`."""

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        message = getattr(response.generations[0][0], "message", None)
        usage = getattr(message, "usage_metadata", None) or {}
        self.tokens["prompt"] += usage.get("input_tokens", 0)
        self.tokens["completion"] += usage.get("output_tokens", 0)
