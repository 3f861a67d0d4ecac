"""What an integration drops or overlooks, put right on a copy of the model.

No integration has an option for these, so the copy is given a subclass of the model's own class.
"""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing
from functools import cache, partial
from inspect import isawaitable
from typing import Any

from routerchain.core.reasoning import Splitter

_UNSAID = "unsaid"


def openai(model: Any) -> Any:
    """Where the caller didn't ask for a finish reason, a stream's [DONE] does as well."""
    names = ("client", "async_client") if model.require_finish_signal is None else ()
    clients = {name: _NotingDone(client) for name in names if (client := getattr(model, name))}
    return _recast(model, _keeping_reasoning, **clients)


def ollama(model: Any) -> Any:
    """Ollama's models think unasked, but ChatOllama keeps the thinking only if it was asked for."""
    reasoning = _UNSAID if model.reasoning is None else model.reasoning
    return _recast(model, _checking_done, reasoning=reasoning)


def bedrock(model: Any) -> Any:
    """The field `reasoning_effort` is read only when the model is built."""
    if model.reasoning_effort not in (model.profile or {}).get("reasoning_effort_levels", ()):
        return model
    fields = model._reasoning_effort_fields(model.reasoning_effort)
    fields = (model.additional_model_request_fields or {}) | fields
    return model.model_copy(update={"additional_model_request_fields": fields})


def splitting_reasoning(model: Any) -> Any:
    """An integration's model whose stream has tagged reasoning apart, as if it were sent so.

    LangGraph streams a model's own chunks, before anything here has read them. Other classes are
    left alone, since they may keep state that a copy would lose.
    """
    from langchain_core.language_models import BaseChatModel

    if not isinstance(model, BaseChatModel) or type(model)._stream is BaseChatModel._stream:
        return model
    package = type(model).__module__.partition(".")[0]
    is_an_integration = package.startswith("langchain_") and package != "langchain_core"
    return _recast(model, _splitting) if is_an_integration else model


def _recast(model: Any, subclass: Callable[[type], type], **update: Any) -> Any:
    copy = model.model_copy(update=update)
    object.__setattr__(copy, "__class__", _named_alike(subclass, model.__class__))
    return copy


@cache
def _named_alike(subclass: Callable[[type], type], base: type) -> type:
    """Traces and cache keys hold the class's name."""
    mends = getattr(base, "__mended__", ())
    if subclass in mends:
        return base
    made: Any = subclass(base)
    made.__name__, made.__module__ = base.__name__, base.__module__
    made.__mended__ = (*mends, subclass)
    return made  # type: ignore[no-any-return]


def _keeping_reasoning(base: Any) -> type:
    class Mended(base):  # type: ignore[misc]
        def _convert_chunk_to_generation_chunk(self, chunk: Any, *args: Any, **kwargs: Any) -> Any:
            generation = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
            if generation is not None and chunk.get("choices"):
                _keep(chunk["choices"][0]["delta"], generation.message)
            return generation

        def _create_chat_result(self, response: Any, *args: Any, **kwargs: Any) -> Any:
            choices = getattr(response, "choices", None) or ()
            parent: Any = super()
            if any(each.finish_reason == "content_filter" for each in choices):
                from langchain_openai import AzureChatOpenAI

                if isinstance(self, AzureChatOpenAI):  # it would raise a ValueError
                    parent = super(AzureChatOpenAI, self)
            result = parent._create_chat_result(response, *args, **kwargs)
            for choice, generation in zip(choices, result.generations, strict=False):
                _keep(vars(choice.message) | (choice.message.model_extra or {}), generation.message)
            return result

        def _requires_finish_signal(self) -> bool:
            clients = (self.client, self.async_client)
            done = any(isinstance(client, _NotingDone) and client.done for client in clients)
            return not done and super()._requires_finish_signal()

    return Mended


def _splitting(base: Any) -> type:
    from langchain_core.messages import AIMessageChunk
    from langchain_core.outputs import ChatGenerationChunk

    def split(splitter: Splitter, chunk: Any, *, last: bool = False) -> Any:
        message = chunk.message
        if splitter.answering or not isinstance(message.content, str):
            return chunk
        reasoning, message.content = splitter.feed(message.content, last=last)
        if reasoning:
            apart = message.additional_kwargs.get("reasoning_content") or ""
            message.additional_kwargs["reasoning_content"] = apart + reasoning
        chunk.text = message.content
        return chunk

    def held_back(splitter: Splitter) -> list[Any]:
        chunk = split(splitter, ChatGenerationChunk(message=AIMessageChunk(content="")), last=True)
        return [chunk] if chunk.text or chunk.message.additional_kwargs else []

    class Mended(base):  # type: ignore[misc]
        def _stream(self, *args: Any, **kwargs: Any) -> Iterator[Any]:
            splitter = Splitter()
            for chunk in super()._stream(*args, **kwargs):
                yield split(splitter, chunk)
            yield from held_back(splitter)

        async def _astream(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
            splitter = Splitter()
            async with aclosing(super()._astream(*args, **kwargs)) as chunks:
                async for chunk in chunks:
                    yield split(splitter, chunk)
            for chunk in held_back(splitter):
                yield chunk

    return Mended


class _NotingDone:
    """The openai client ends a stream alike at [DONE] and at a closed connection."""

    def __init__(self, client: Any) -> None:
        self._client, self.done = client, False

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_client"), name)

    def create(self, **payload: Any) -> Any:
        stream = self._client.create(**payload)
        if not isawaitable(stream):
            return self._watched(stream, self._events)

        async def awaited() -> Any:
            return self._watched(await stream, self._async_events)

        return awaited()

    def _watched(self, stream: Any, watch: Callable[[Any], Any]) -> Any:
        if hasattr(stream, "_iter_events"):
            stream._iter_events = partial(watch, stream._iter_events())
        return stream

    def _events(self, events: Iterator[Any]) -> Iterator[Any]:
        for event in events:
            self.done = event.data.startswith("[DONE]")
            yield event

    async def _async_events(self, events: Any) -> AsyncIterator[Any]:
        async with aclosing(events):
            async for event in events:
                self.done = event.data.startswith("[DONE]")
                yield event


def _keep(sent: dict[str, Any], message: Any) -> None:
    reasoning = sent.get("reasoning_content") or sent.get("reasoning")
    for key, text in (("reasoning_content", reasoning), ("refusal", sent.get("refusal"))):
        if text and isinstance(text, str):
            message.additional_kwargs.setdefault(key, text)


def _checking_done(base: Any) -> type:
    class Mended(base):  # type: ignore[misc]
        def _chat_params(self, *args: Any, **kwargs: Any) -> Any:
            params = super()._chat_params(*args, **kwargs)
            think = params["think"]
            return params | {"think": {_UNSAID: None, "none": False}.get(think, think)}

        def _create_chat_stream(self, *args: Any, **kwargs: Any) -> Iterator[Any]:
            part: Any = {}
            for part in super()._create_chat_stream(*args, **kwargs):
                yield part
            self._check_done(part)

        async def _acreate_chat_stream(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
            part: Any = {}
            async for part in super()._acreate_chat_stream(*args, **kwargs):
                yield part
            self._check_done(part)

        def _check_done(self, last: Any) -> None:
            if not last.get("done") and self.require_finish_signal is not False:
                raise self._incomplete_stream_error()

    return Mended
