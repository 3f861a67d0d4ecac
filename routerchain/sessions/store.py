"""What `Sessions` needs from the place where turns are kept."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from routerchain.core.decision import Decision
from routerchain.core.errors import InputError
from routerchain.core.history import Turn

_OPTIONAL = ("finish_reason", "sources", "tool_runs", "output", "handoff", "author")


@dataclass(frozen=True, slots=True)
class SessionInfo:
    """One line of a listing."""

    id: str
    turns: int
    updated: datetime

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "turns": self.turns, "updated": self.updated.isoformat()}


@dataclass(frozen=True, slots=True)
class Waiting:
    """A session that waits for a person."""

    id: str
    expert: str
    """The expert who handed it off."""
    since: datetime
    updated: datetime
    turns: int

    def to_dict(self) -> dict[str, Any]:
        times = {"since": self.since.isoformat(), "updated": self.updated.isoformat()}
        return {"id": self.id, "expert": self.expert, **times, "turns": self.turns}


class NotWaiting(InputError):
    """A turn belongs in a hand-off, and its session is in none."""


@dataclass(frozen=True, slots=True)
class Head:
    """The state of a session, whose turns are numbered from 1 with no gaps."""

    key: int
    """Never reused, so a summary that arrives late can't land in a new session of the same name."""
    turns: int = 0
    summary: str = ""
    summarised: int = 0
    """The number of the last turn that `summary` covers."""
    handed_off_by: str | None = None
    """An expert's name, while the session waits for a person."""


class Store(Protocol):
    def append(self, session_id: str, turn: Turn, head: Head | None) -> bool:
        """Store the turn, and with it its effect on a hand-off. Say whether it started one.

        Do nothing if another process has deleted the session since `head` was read.
        """

    def waiting(self, prefix: str) -> list[Waiting]: ...

    def head(self, session_id: str) -> Head | None: ...

    def read(self, head: Head, after: int, through: int) -> list[Turn]:
        """The turns numbered above `after` and up to `through`, oldest first."""

    def save_summary(self, head: Head, summary: str, through: int) -> None:
        """Do nothing if the session was deleted, or summarised elsewhere, since `head` was read."""

    def listing(self, prefix: str) -> list[SessionInfo]: ...

    def fallbacks(self) -> list[str]: ...

    def delete(self, session_id: str) -> bool: ...

    def close(self) -> None: ...


def turn_to_dict(turn: Turn) -> dict[str, Any]:
    """A turn as it is stored and exported."""
    return {
        "input": turn.input,
        "text": turn.text,
        "decision": turn.decision.to_dict() if turn.decision else None,
        "created": turn.created.isoformat() if turn.created else None,
        **{key: value for key in _OPTIONAL if (value := getattr(turn, key)) not in (None, (), [])},
    }


def turn_from_dict(fields: dict[str, Any]) -> Turn:
    decision = Decision.from_dict(fields["decision"]) if fields["decision"] else None
    created = datetime.fromisoformat(fields["created"])
    optional = {key: fields[key] for key in _OPTIONAL if key in fields}
    return Turn(fields["input"], fields["text"], decision, created, **optional)


def needs_a_handoff(turn: Turn) -> bool:
    return turn.handoff not in (None, "started")


def fell_back(turn: Turn) -> bool:
    return turn.decision is not None and turn.destination is None
