"""One answer over HTTP, before it takes the shape of either of OpenAI's APIs."""

import json
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from fastapi import Request

from routerchain.answering.client_tools import RESUMED
from routerchain.answering.handoff import WAITING
from routerchain.answering.request import Answer, acts_before
from routerchain.core.decision import Decision
from routerchain.core.steps import Rest, Steps, adrive_stream
from routerchain.models.run import Run
from routerchain.server.bodies import Asking, Message
from routerchain.server.chores import assistant_for
from routerchain.server.conversation import request_for
from routerchain.server.disclosure import in_outline, is_operator
from routerchain.server.metering import Meter
from routerchain.server.reference import followed, reference_to
from routerchain.server.service import owner_of, service_of

_WORDS = ("reasoning", "text")


class Answering:
    decision: Decision
    """Known once `pieces` has given its first."""
    answer: Answer
    """Known once `pieces` has ended."""

    def __init__(self, body: Asking, messages: list[Message], http: Request, param: str) -> None:
        self._began, service = time.perf_counter(), service_of(http)
        self._metrics, self._meter = service.metrics, Meter(service.metrics)
        self._assistant = service.live.current.assistant
        if not self._assistant.streams_decision:
            self._assistant = replace(self._assistant, streams_decision=True)
        request = request_for(body, messages, owner_of(http), service.timeout, param)
        self._request = replace(request, caller=service.caller(owner_of(http)))
        self._assistant = assistant_for(self._request.text, self._assistant)
        self._run = Run(self._meter.added_to(service.config), streaming=body.stream)
        self.tokens = self._meter.tokens
        self._refused, self._scope = False, http.scope
        self._has_a_form = bool(request.requires_a_tool or request.response_format)
        self._replies, self._has_spoken = "", False
        self._shows_results = body.explain and is_operator(http)

    async def pieces(self, from_the_decision: bool = False) -> AsyncGenerator[dict[str, str], None]:
        """Its `reasoning`, `text` and `refusal`, in one piece unless they are streamed. The first
        waits for the first token, and an empty one is a sign of life. With `from_the_decision`,
        the first is an empty one, as soon as the decision is known."""
        waiting = self._run.streaming
        async with aclosing(adrive_stream(self._steps())) as chunks:
            async for chunk in chunks:
                if "decision" in chunk:
                    self._decided(chunk["decision"])
                    if from_the_decision:
                        yield {}
                    continue
                piece = {key: chunk[key] for key in _WORDS if chunk.get(key)}
                if self._replies and ("text" in piece or "answer" in chunk):
                    piece["text"] = "\n\n".join(filter(None, [self._replies, piece.get("text")]))
                    self._replies = ""
                self._has_spoken |= "text" in piece
                if "answer" in chunk:
                    self._ended(chunk["answer"], piece)
                    if not (piece or waiting or not self._run.streaming):
                        continue
                yield piece
                if waiting:
                    waiting = False
                    self._metrics.first_token.observe(time.perf_counter() - self._began)

    @property
    def model(self) -> str:
        """Clients that drop unknown fields, such as LangChain's, still show the model."""
        return f"routerchain/{self._meter.expert}"

    @property
    def finish_reason(self) -> str:
        """OpenAI's API has no finish reason for a refusal."""
        if self.answer.finish_reason == "refusal":
            return "stop" if self._refused else "content_filter"
        return self.answer.finish_reason or "stop"

    @property
    def calls(self) -> list[tuple[str, dict[str, str]]]:
        """For the client to make: each one's id, and its `name` and `arguments`."""
        return [
            (call["id"], {"name": call["name"] or "", "arguments": _written(call["args"])})
            for call in self.answer.tool_calls
        ]

    def extras(self) -> dict[str, Any]:
        """What both APIs add to a finished answer. An expert with documents names its sources."""
        sources = {} if self.answer.sources is None else {"sources": self.answer.sources}
        return sources | self._as_told(self.answer.acts)

    def _as_told(self, acts: dict[str, Any]) -> dict[str, Any]:
        """`output` is taken in the Responses API, and a client knows its session by its own id."""
        told = {"parsed" if key == "output" else key: value for key, value in acts.items()}
        if "tool_runs" in told and not self._shows_results:
            told["tool_runs"] = in_outline(told["tool_runs"])
        if handoff := told.get("handoff"):
            session = handoff["session"].removeprefix(self._request.owner)
            told["handoff"] = handoff | {"session": session}
        return told

    def _steps(self) -> Steps[None]:
        request, replies = yield from followed(self._request, self._assistant.sessions)
        self._replies = "" if self._has_a_form else replies
        try:
            answer = yield from self._assistant.respond(request, self._run)
        except BaseException as error:
            self._scope["acts"] = self._as_told(acts_before(error))  # for the guard to send
            raise
        yield Rest({"reasoning": answer.reasoning, "text": answer.text, "answer": answer})

    def _decided(self, decision: Decision) -> None:
        self.decision, self._meter.expert = decision, decision.destination or "default"
        if decision.reason not in (RESUMED, WAITING):
            self._metrics.count(decision)

    def _ended(self, answer: Answer, piece: dict[str, str]) -> None:
        """A client that parses the content, or waits for a call, looks in `refusal` first."""
        self.answer = answer
        if self._has_a_form:
            if answer.finish_reason == "refusal" and "text" in piece:
                self._refused, piece["refusal"] = True, piece.pop("text")
        elif not self._request.session and (ending := reference_to(answer, self._request.owner)):
            piece["text"] = piece.get("text", "") + ("\n\n" if self._has_spoken else "") + ending


def _written(arguments: Any) -> str:
    if isinstance(arguments, dict):
        return json.dumps(arguments, ensure_ascii=False)
    return arguments or "{}"
