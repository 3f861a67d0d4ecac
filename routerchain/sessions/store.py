"""What `Sessions` needs from the place where turns are kept."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from routerchain.core.decision import Decision
from routerchain.core.history import Turn


@dataclass(frozen=True, slots=True)
class SessionInfo:
    """One line of a listing."""

    id: str
    turns: int
    updated: datetime

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "turns": self.turns, "updated": self.updated.isoformat()}


@dataclass(frozen=True, slots=True)
class Head:
    """The state of a session, whose turns are numbered from 1 with no gaps."""

    key: int
    """Never reused, so a summary that arrives late can't land in a new session of the same name."""
    turns: int = 0
    summary: str = ""
    summarised: int = 0
    """The number of the last turn that `summary` covers."""


class Store(Protocol):
    def append(self, session_id: str, turn: Turn, head: Head | None) -> None:
        """Do nothing if another process has deleted the session since `head` was read."""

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
        **({"finish_reason": turn.finish_reason} if turn.finish_reason else {}),
    }


def turn_from_dict(fields: dict[str, Any]) -> Turn:
    decision = Decision.from_dict(fields["decision"]) if fields["decision"] else None
    created = datetime.fromisoformat(fields["created"])
    return Turn(fields["input"], fields["text"], decision, created, fields.get("finish_reason"))


def fell_back(turn: Turn) -> bool:
    return turn.decision is not None and turn.destination is None
