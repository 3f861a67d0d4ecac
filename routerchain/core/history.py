"""The earlier part of a conversation, as routers and experts see it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from routerchain.core.decision import Decision
from routerchain.core.errors import InputError, excerpt
from routerchain.core.reasoning import split_reasoning
from routerchain.core.text import well_formed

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


@dataclass(frozen=True, slots=True)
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

    turns: tuple[Turn, ...] = ()
    summary: str = ""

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
        if all(isinstance(item, Turn) for item in value):
            return cls(tuple(value))
        turns: list[Turn] = []
        notes = []
        for role, text in map(_role_and_text, value):
            if role == "system":
                notes.append(text)
            elif role == "user":
                turns.append(Turn(text, ""))
            elif role == "assistant" and text:
                unanswered = turns.pop().input if turns and not turns[-1].text else ""
                turns.append(Turn(unanswered, text))
        return cls(tuple(turns), "\n".join(notes))

    def __post_init__(self) -> None:
        if self.turns != ():
            object.__setattr__(self, "turns", tuple(turn.for_a_prompt() for turn in self.turns))
        if self.summary:
            object.__setattr__(self, "summary", well_formed(self.summary))

    def __bool__(self) -> bool:
        return bool(self.turns or self.summary)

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


def _role_and_text(message: Any) -> tuple[str, str]:
    """Read by shape, since importing LangChain takes longer than starting a local router."""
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
    parts = content if isinstance(content, list) else [str(content)]
    return _ROLES[kind], "".join(map(_text_in, parts))


def _text_in(part: Any) -> str:
    if not isinstance(part, dict):
        return str(part)
    return str(part.get("text", "")) if part.get("type") == "text" else ""
