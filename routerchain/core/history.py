"""The earlier part of a conversation, as routers and experts see it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from routerchain.core.decision import Decision

_GAP = "\n[…]\n"


@dataclass(frozen=True, slots=True)
class Turn:
    """A question and its answer. `decision` is None where the caller supplied the history."""

    input: str
    text: str
    decision: Decision | None = None
    created: datetime | None = None
    finish_reason: str | None = None
    """How the answer ended, where that is known: "stop", or else why it isn't whole."""

    @property
    def destination(self) -> str | None:
        return self.decision.destination if self.decision else None


@dataclass(frozen=True, slots=True)
class History:
    """Recent turns, oldest first, and a summary of those before them."""

    turns: tuple[Turn, ...] = ()
    summary: str = ""

    def __bool__(self) -> bool:
        return bool(self.turns or self.summary)

    def __str__(self) -> str:
        """A transcript, for templates with `{history}`."""
        speakers = {"system": "System", "user": "Human", "assistant": "AI"}
        return "\n".join(f"{speakers[role]}: {text}" for role, text in self.messages())

    def messages(self) -> Iterator[tuple[str, str]]:
        """(role, text) pairs."""
        if self.summary:
            yield "system", f"Summary of the conversation so far: {self.summary}"
        for turn in self.turns:
            if turn.input:
                yield "user", turn.input
            if turn.text:
                yield "assistant", turn.text


def clip(text: str, length: int) -> str:
    """Drop the middle: what matters in a long message is usually at one end."""
    if len(text) <= length:
        return text
    half = max(length - len(_GAP), 2) // 2
    return text[:half] + _GAP + text[-half:]
