"""Asking a model, and reading its reply: the answer, the reasoning, and how it ended."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, message_chunk_to_message
from langchain_core.messages.ai import add_ai_message_chunks

from routerchain.core.reasoning import Splitter, lone_closing, split_reasoning
from routerchain.core.router import NOSTREAM
from routerchain.core.steps import Steps, call
from routerchain.models.finish import FinishWatcher, check_whole, early_stop
from routerchain.models.loading import each_part, is_cached, without_streaming
from routerchain.models.mending import splitting_reasoning
from routerchain.models.messages import text_of
from routerchain.models.offers import Offer
from routerchain.models.run import Run, within
from routerchain.models.settings import habits_of, with_settings

FinishReason = Literal["stop", "length", "content_filter", "refusal"]

_OPENED_IN_THE_PROMPT = re.compile(r"(?<![a-z0-9])(?:r1|qwq|thinking)(?![a-z0-9])", re.I)
"""Models whose chat template writes the opening tag for them."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    reasoning: str = ""
    finish_reason: FinishReason = "stop"
    message: AIMessage | None = None
    """The model's own message, as it wrote it. A completion model gives none."""

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        """Each has a `name`, an `id` and `args`, which are text if they weren't valid JSON.

        A reply that was cut has none: LangChain would close its half-written arguments.
        """
        if self.message is None or self.finish_reason != "stop":
            return []
        calls: list[Any] = [*self.message.tool_calls, *self.message.invalid_tool_calls]
        return [{key: each[key] for key in ("name", "args", "id")} for each in calls]

    def as_message(self) -> AIMessage:
        """The answer alone, under the model's id: LangGraph would stream any other again."""
        message = self.message or AIMessage(self.text)
        extras = {"reasoning_content": self.reasoning} if self.reasoning else {}
        metadata = {**message.response_metadata, "finish_reason": self.finish_reason}
        update: dict[str, Any] = {"response_metadata": metadata}
        if self.message is None or message.text != self.text:
            update |= {
                "content": self.text,
                "additional_kwargs": message.additional_kwargs | extras,
            }
        return message.model_copy(update=update)


def reply_of(said: Any, *, verbatim: bool = False) -> Reply:
    """Read a chat model's message or a completion model's string."""
    tagged, text = ("", text_of(said)) if verbatim else split_reasoning(text_of(said))
    if not isinstance(said, AIMessage):
        return Reply(text, tagged)
    refused = said.additional_kwargs.get("refusal")
    stop = "refusal" if refused else early_stop(said.response_metadata)
    return Reply(text, (_reasoning_in(said) + tagged).strip(), stop or "stop", said)


def ask(
    llm: Any,
    prompt: Any,
    run: Run,
    key: str = "text",
    settings: Mapping[str, Any] | None = None,
    *,
    verbatim: bool = False,
    offer: Offer | None = None,
    **kwargs: Any,
) -> Steps[Reply]:
    """Ask a model. A caller who streams gets the answer under `key`, and `reasoning` apart.

    `settings` have OpenAI's names, whatever the provider. `kwargs` go to the model as they are.
    With `verbatim`, reasoning tags stay in the text, and nothing but the text is streamed.
    An `offer` of tools that the model can't take is left out, unless a call is required.
    """
    habits = habits_of(llm)
    if NOSTREAM in run.config.get("tags", ()):  # or its tokens would reach token callbacks
        llm = without_streaming(llm)
    unopened = habits.omits_opening_tag
    if unopened is None:
        name = getattr(llm, "model_name", None) or getattr(llm, "model", "")
        unopened = isinstance(name, str) and bool(_OPENED_IN_THE_PROMPT.search(name))
    stream = _Stream(key, None if verbatim else Splitter(unopened=unopened))
    finish, in_pieces = FinishWatcher(), run.streaming and not is_cached(llm)

    def send(model: Any, prompt: Any) -> Steps[Any]:
        config = run.child() if isinstance(llm, BaseChatModel) else finish.added_to(run.child())
        if in_pieces:
            return _joined((yield from run.relay(model, prompt, stream.show, config, **kwargs)))
        whole = yield from within(config, call(model, "invoke", prompt, config, **kwargs))
        if run.streaming and (chunk := stream.show(whole)):
            yield chunk
        return whole

    def attempt(model: Any) -> Steps[Any]:
        if "langgraph_node" in run.config.get("metadata", ()) and not verbatim:
            model = each_part(model, splitting_reasoning)
        if offer is None:
            return (yield from send(model, prompt))
        return (yield from offer.sent(send, model, prompt, habits))

    said = yield from with_settings(llm, settings or {}, attempt, lambda: not stream.begun)
    check_whole(getattr(said, "response_metadata", {}))
    finish.check_stream()
    if run.streaming and (rest := stream.show("", last=True)):
        yield rest
    reply = reply_of(said, verbatim=verbatim)
    if reply.finish_reason == "stop":
        habits.omits_opening_tag = lone_closing(text_of(said)) is not None
    return replace(reply, finish_reason=finish.stop) if finish.stop else reply


@dataclass(slots=True)
class _Stream:
    """Turns a model's pieces into a chain's chunks."""

    key: str
    splitter: Splitter | None
    begun: bool = False

    def show(self, piece: Any, *, last: bool = False) -> dict[str, str]:
        if self.splitter and self.splitter.answering and type(piece) is AIMessageChunk:
            text = piece.content
            if text and isinstance(text, str) and not piece.additional_kwargs:  # as most tokens
                return {self.key: text}
        written, apart = text_of(piece), _reasoning_in(piece)
        self.begun = self.begun or bool(written or apart)
        if self.splitter is None:
            return {self.key: written} if written else {}
        self.splitter.unopened &= not apart
        tagged, text = self.splitter.feed(written, last=last)
        parts = {"reasoning": apart + tagged, self.key: text}
        busy = (written and self.splitter.unopened) or getattr(piece, "tool_call_chunks", None)
        held = {self.key: ""} if busy else {}  # a sign of life
        return {name: part for name, part in parts.items() if part} or held


def _joined(pieces: list[Any]) -> Any:
    if pieces and all(isinstance(piece, AIMessageChunk) for piece in pieces):
        return message_chunk_to_message(add_ai_message_chunks(*_folded(pieces)))
    return pieces[0] if len(pieces) == 1 else "".join(map(text_of, pieces))


def _folded(chunks: list[AIMessageChunk]) -> Iterator[AIMessageChunk]:
    """With each run of bare tokens as one chunk: merging every field of each is slow."""
    for is_bare, group in groupby(chunks, _is_bare):
        run = list(group)
        if is_bare:
            run = [run[0].model_copy(update={"content": "".join(str(c.content) for c in run)})]
        yield from run


def _is_bare(chunk: AIMessageChunk) -> bool:
    more = chunk.additional_kwargs or chunk.tool_call_chunks or chunk.usage_metadata
    is_text = isinstance(chunk.content, str) and not (more or chunk.chunk_position)
    return is_text and chunk.response_metadata.keys() <= {"model_provider"}


def _reasoning_in(said: Any) -> str:
    """The reasoning that a provider sends apart from the text."""
    if not isinstance(said, BaseMessage):
        return ""
    if isinstance(reasoning := said.additional_kwargs.get("reasoning_content"), str):
        return reasoning
    if isinstance(said.content, str):
        return ""
    blocks = said.content_blocks
    return "".join(block.get("reasoning", "") for block in blocks if block["type"] == "reasoning")
