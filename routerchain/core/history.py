"""The earlier part of a conversation, as routers and experts see it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from routerchain.core.decision import Decision
from routerchain.core.reasoning import split_reasoning
from routerchain.core.text import well_formed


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

    def for_a_prompt(self) -> "Turn":
        """Without the answer's reasoning, and without characters that no model's client sends."""
        question, answer = well_formed(self.input), well_formed(split_reasoning(self.text)[1])
        unchanged = (question, answer) == (self.input, self.text)
        return self if unchanged else replace(self, input=question, text=answer)


@dataclass(frozen=True, slots=True)
class History:
    """Recent turns, oldest first, and a summary of those before them."""

    turns: tuple[Turn, ...] = ()
    summary: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "turns", tuple(turn.for_a_prompt() for turn in self.turns))
        object.__setattr__(self, "summary", well_formed(self.summary))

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
