"""The earlier part of a conversation, as routers and experts see it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from routerchain.core.decision import Decision
from routerchain.core.errors import InputError, excerpt
from routerchain.core.reasoning import split_reasoning
from routerchain.core.text import well_formed

TURNS_READ_AT_ONCE = 22
"""No router of ours looks further back."""

_END_MESSAGES = 12
_ROLES = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai"], "assistant"),
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["tool", "function"], "tool"),
}


@dataclass(frozen=True, slots=True)
class Turn:
    """A question and its answer.

    Args:
        input: The user's message.
        text: The answer.
        decision: Where the question went. It is None where the caller supplied the history.
        created: When the turn was stored.
        finish_reason: How the answer ended, where that is known: "stop", or why it isn't whole.
        sources: The documents that the answer drew on.
        tool_runs: The expert's calls to its own tools, with their results.
        output: The answer as an object, if its expert has an `output` schema.
        handoff: The turn's part in a hand-off: it "started" one, is the user's message while
            "waiting", is a person's "reply", or "ended" it.
        author: The person who replied, if they gave a name.

    Example:
        ```python
        from routerchain import Sessions, Turn

        Sessions().append("u1", Turn("Are you open?", "Until six."))
        ```
    """

    input: str
    text: str
    decision: Decision | None = None
    created: datetime | None = None
    finish_reason: str | None = None
    sources: Sequence[str] = field(default=(), hash=False)
    tool_runs: Sequence[dict[str, Any]] = field(default=(), hash=False)
    output: dict[str, Any] | None = field(default=None, hash=False)
    handoff: Literal["started", "waiting", "reply", "ended"] | None = None
    author: str | None = None

    @property
    def destination(self) -> str | None:
        """The expert who answered, or None for the default."""
        return self.decision.destination if self.decision else None

    def for_a_prompt(self) -> "Turn":
        """Without the answer's reasoning, and without characters that no model's client sends."""
        question, answer = well_formed(self.input), well_formed(split_reasoning(self.text)[1])
        unchanged = (question, answer) == (self.input, self.text)
        return self if unchanged else replace(self, input=question, text=answer)


class History:
    """The earlier part of a conversation, as routers and experts see it.

    Args:
        turns: The recent turns, oldest first.
        summary: A summary of those before them.

    Example:
        ```python
        from routerchain import History

        history = History.of([("user", "Are you open?"), ("assistant", "Until six.")])
        assert history.turns[0].text == "Until six."
        ```
    """

    # A router reads only the end of a conversation, so the rest is read when it is asked for.
    def __init__(self, turns: Iterable[Turn] = (), summary: str = "") -> None:
        self._said: tuple[Any, ...] = tuple(turns)
        self._summary = well_formed(summary or "")
        self._recent = tuple(islice(_last_first(self._said), TURNS_READ_AT_ONCE))

    @classmethod
    def of(cls, value: Any) -> "History":
        """Read a transcript, or a list of turns or of messages in any of LangChain's forms."""
        if isinstance(value, History):
            return value
        if value is None or isinstance(value, str):
            return cls(summary=value or "")
        if not isinstance(value, list | tuple):
            kind = type(value).__name__
            raise InputError(f"history must be text or a list of messages, not {kind}.")
        return cls(value)

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        """Every turn, oldest first."""
        return self.latest(len(self._said))

    @cached_property
    def summary(self) -> str:
        """The summary that was given, or else the system messages."""
        notes = (text for role, text in map(_role_and_text, self._said) if role == "system")
        return self._summary or well_formed("\n".join(notes))

    def latest(self, count: int) -> tuple[Turn, ...]:
        """The last `count` of the `turns`, which take no longer to get in a long conversation."""
        return tuple(map(Turn.for_a_prompt, self._as_given(count)))

    def _as_given(self, count: int) -> tuple[Turn, ...]:
        """`latest`, for a reader who needs few of the texts, and cleans those."""
        is_read = count <= TURNS_READ_AT_ONCE or len(self._recent) < TURNS_READ_AT_ONCE
        turns = self._recent[:count] if is_read else tuple(islice(_last_first(self._said), count))
        return turns[::-1]

    @cached_property
    def _setting(self) -> tuple[frozenset[str], str]:
        """The summary and the system messages near either end, and the user's first message."""
        ends = self._said[:_END_MESSAGES] + self._said[-_END_MESSAGES:]
        messages = list(map(_role_and_text, ends))
        notes = {self._summary, *(text for role, text in messages if role == "system")}
        return frozenset(notes), next(
            (text for role, text in messages if role in ("user", "turn")), ""
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return History, (self.turns, self.summary)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, History):
            return NotImplemented
        return (self.turns, self.summary) == (other.turns, other.summary)

    def __hash__(self) -> int:
        return hash((self.turns, self.summary))

    def __repr__(self) -> str:
        return f"History(turns={self.turns!r}, summary={self.summary!r})"

    def __bool__(self) -> bool:
        return bool(self._recent or self.summary)

    def __str__(self) -> str:
        """A transcript, for templates with `{history}`."""
        speakers = {"system": "System", "user": "Human", "assistant": "AI"}
        return "\n".join(f"{speakers[role]}: {text}" for role, text in self.messages())

    def messages(self) -> Iterator[tuple[str, str]]:
        """The conversation as (role, text) pairs."""
        if self.summary:
            yield "system", f"Summary of the conversation so far: {self.summary}"
        for turn in self.turns:
            if turn.input:
                yield "user", turn.input
            if turn.text:
                yield "assistant", turn.text


def _last_first(said: Sequence[Any]) -> Iterator[Turn]:
    """Pair messages into turns, from the end. An answer to no message is a turn by itself."""
    answer = ""
    for each in reversed(said):
        role, text = _role_and_text(each)
        if role == "user":
            yield Turn(text, answer)
            answer = ""
        elif role == "turn":
            if answer:
                yield Turn("", answer)
            yield each
            answer = ""
        elif role == "assistant" and text:
            if answer:
                yield Turn("", answer)
            answer = text
    if answer:
        yield Turn("", answer)


def _role_and_text(message: Any) -> tuple[str, str]:
    """Read by shape, since importing LangChain takes longer than starting a local router."""
    if isinstance(message, Turn):
        return "turn", message.input
    if isinstance(message, str):
        return "user", message
    if isinstance(message, list | tuple) and len(message) == 2:
        fields = {"role": message[0], "content": message[1]}
    else:
        fields = message if isinstance(message, dict) else getattr(message, "__dict__", {})
        fields = fields.get("kwargs") or fields.get("data") or fields  # LangChain's stored forms
    kind = str(fields.get("role") or fields.get("type")).removesuffix("MessageChunk").lower()
    if kind not in _ROLES:
        raise InputError(
            f"history has a message with the role {excerpt(kind, 30)}. Give messages, or pairs "
            "such as ('user', text) and ('assistant', text)."
        )
    content = fields.get("content") or fields.get("additional_kwargs", {}).get("refusal") or ""
    text = "".join(map(_text_in, content)) if isinstance(content, list) else str(content)
    return _ROLES[kind], text


def _text_in(part: Any) -> str:
    if not isinstance(part, dict):
        return str(part)
    return str(part.get("text", "")) if part.get("type") == "text" else ""
