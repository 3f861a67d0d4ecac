"""Asking a model, and reading its reply: the answer, the reasoning, and how it ended."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, message_chunk_to_message
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.runnables.utils import AddableDict

from routerchain.core.reasoning import Splitter, split_reasoning
from routerchain.core.steps import Steps, call
from routerchain.models.finish import early_stop
from routerchain.models.messages import text_of
from routerchain.models.run import Run

FinishReason = Literal["stop", "length", "content_filter", "refusal"]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    reasoning: str = ""
    finish_reason: FinishReason = "stop"
    message: AIMessage | None = None
    """The model's own message, as it wrote it. A completion model gives none."""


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
    **kwargs: Any,
) -> Steps[Reply]:
    """Ask a model. A caller who streams gets the answer under `key`, and `reasoning` apart.

    `settings` have OpenAI's names, whatever the provider. `kwargs` go to the model as they are.
    With `verbatim`, reasoning tags stay in the text, and nothing but the text is streamed.
    """
    kwargs = {**(settings or {}), **kwargs}
    if not run.streaming:
        said = yield call(llm, "invoke", prompt, run.child(), **kwargs)
        return reply_of(said, verbatim=verbatim)
    splitter = Splitter()

    def show(piece: Any, *, last: bool = False) -> dict[str, str]:
        if verbatim:
            return {key: text} if (text := text_of(piece)) else {}
        tagged, text = splitter.feed(text_of(piece), last=last)
        parts = {"reasoning": _reasoning_in(piece) + tagged, key: text}
        return {name: part for name, part in parts.items() if part}

    pieces = yield from run.relay(llm, prompt, show, **kwargs)
    if rest := show("", last=True):
        yield AddableDict(rest)
    return reply_of(_joined(pieces), verbatim=verbatim)


def _joined(pieces: list[Any]) -> Any:
    if pieces and all(isinstance(piece, AIMessageChunk) for piece in pieces):
        return message_chunk_to_message(add_ai_message_chunks(*pieces))
    return pieces[0] if len(pieces) == 1 else "".join(map(text_of, pieces))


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
