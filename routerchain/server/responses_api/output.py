"""A response as it is written, and the events that tell of each change to it."""

import secrets
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from routerchain.server.answering import Answering

Event = dict[str, Any]

_DIGITS = 32
_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


class _Kind(NamedTuple):
    """How one kind of words is written."""

    item: dict[str, str]
    prefix: str
    parts: str
    """The item's list that holds the part."""
    part: dict[str, Any]
    key: str
    """The part's field that holds the words."""
    part_events: str
    word_events: str


_MESSAGE = {"type": "message", "role": "assistant"}
_TEXT = {"type": "output_text", "annotations": [], "logprobs": []}
_KINDS = {
    "text": _Kind(_MESSAGE, "msg", "content", _TEXT, "text", "content_part", "output_text"),
    "refusal": _Kind(
        _MESSAGE, "msg", "content", {"type": "refusal"}, "refusal", "content_part", "refusal"
    ),
    "reasoning": _Kind(
        {"type": "reasoning"},
        "rs",
        "summary",
        {"type": "summary_text"},
        "text",
        "reasoning_summary_part",
        "reasoning_summary_text",
    ),
}


def response_of(item_id: str) -> str:
    """An output item's id holds its response's, so that a reference to it needs no index."""
    return "resp_" + item_id.partition("_")[2][:_DIGITS]


class Output:
    """Each method changes the response, and yields the events for that."""

    def __init__(self, answering: Answering, settings: dict[str, Any]) -> None:
        self._answering, self._digits = answering, secrets.token_hex(_DIGITS // 2)
        self._items: list[dict[str, Any]] = []
        self._kind: _Kind | None = None
        self._words: list[str] = []
        self.response: dict[str, Any] = {
            "id": f"resp_{self._digits}",
            "object": "response",
            "created_at": int(time.time()),
            "status": "in_progress",
            "error": None,
            "incomplete_details": None,
            "output": self._items,
            "usage": None,
            **settings,
        }

    def begin(self) -> Iterator[Event]:
        answering = self._answering
        self.response |= {"model": answering.model, "decision": answering.decision.to_dict()}
        yield {"type": "response.created", "response": self.response}
        yield {"type": "response.in_progress", "response": self.response}

    def write(self, piece: dict[str, str]) -> Iterator[Event]:
        for name, words in piece.items():
            if (kind := _KINDS[name]) is not self._kind:
                yield from self._close()
                yield from self._open(kind)
            self._words.append(words)
            yield self._about_words(kind, "delta", delta=words)

    def end(self) -> Iterator[Event]:
        """All but the last event, which waits until the response is stored."""
        answering, tokens = self._answering, self._answering.tokens
        reason = _INCOMPLETE.get(answering.finish_reason)
        status = "incomplete" if reason else "completed"
        if not (self._items or answering.calls):
            yield from self._open(_KINDS["text"])
        yield from self._close(status)
        for call_id, call in answering.calls:
            yield from self._call(call_id, **call)
        usage = {
            "input_tokens": tokens["prompt"],
            "input_tokens_details": {"cached_tokens": tokens["cached"], "cache_write_tokens": 0},
            "output_tokens": tokens["completion"],
            "output_tokens_details": {"reasoning_tokens": tokens["reasoning"]},
            "total_tokens": tokens["prompt"] + tokens["completion"],
        }
        details = {"reason": reason} if reason else None
        self.response |= {"status": status, "incomplete_details": details, "usage": usage}
        self.response |= answering.extras()

    def last(self) -> Iterator[Event]:
        yield {"type": f"response.{self.response['status']}", "response": self.response}

    def fail(self, error: dict[str, Any]) -> Iterator[Event]:
        """OpenAI documents the error's fields beside `type`, and its clients read them nested."""
        yield {**error, "type": "error", "error": error}
        failure = {"code": "server_error", "message": error["message"]}
        self.response |= {"status": "failed", "error": failure}
        yield from self.last()

    def _open(self, kind: _Kind) -> Iterator[Event]:
        self._kind, self._words = kind, []
        yield self._add(kind.prefix, {**kind.item, kind.parts: []})
        yield self._about_part(kind, f"{kind.part_events}.added", part={**kind.part, kind.key: ""})

    def _close(self, status: str = "completed") -> Iterator[Event]:
        if (kind := self._kind) is None:
            return
        self._kind, words = None, {kind.key: "".join(self._words)}
        yield self._about_words(kind, "done", **words)
        yield self._about_part(kind, f"{kind.part_events}.done", part=kind.part | words)
        yield self._done({kind.parts: [kind.part | words], "status": status})

    def _call(self, call_id: str, name: str, arguments: str) -> Iterator[Event]:
        call = {"type": "function_call", "call_id": call_id, "name": name, "arguments": ""}
        yield self._add("fc", call)
        yield self._about_item("function_call_arguments.delta", delta=arguments)
        yield self._about_item("function_call_arguments.done", name=name, arguments=arguments)
        yield self._done({"arguments": arguments, "status": "completed"})

    def _add(self, prefix: str, item: dict[str, Any]) -> Event:
        name = f"{prefix}_{self._digits}{len(self._items):04x}"
        self._items.append({"id": name, **item, "status": "in_progress"})
        return self._event("output_item.added", item=self._items[-1])

    def _done(self, fields: dict[str, Any]) -> Event:
        self._items[-1] |= fields
        return self._event("output_item.done", item=self._items[-1])

    def _about_words(self, kind: _Kind, stage: str, **fields: Any) -> Event:
        logprobs: dict[str, Any] = {"logprobs": []} if kind.part is _TEXT else {}
        return self._about_part(kind, f"{kind.word_events}.{stage}", **fields, **logprobs)

    def _about_part(self, kind: _Kind, name: str, /, **fields: Any) -> Event:
        return self._about_item(name, **{f"{kind.parts}_index": 0}, **fields)

    def _about_item(self, name: str, /, **fields: Any) -> Event:
        return self._event(name, item_id=self._items[-1]["id"], **fields)

    def _event(self, name: str, /, **fields: Any) -> Event:
        return {"type": f"response.{name}", "output_index": len(self._items) - 1, **fields}
