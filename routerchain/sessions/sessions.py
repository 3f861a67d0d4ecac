"""The log of every conversation."""

import os
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from routerchain import limits
from routerchain.core import deletions
from routerchain.core.errors import InputError, excerpt
from routerchain.core.history import History, Turn
from routerchain.core.reasoning import split_reasoning
from routerchain.sessions.gates import Gate, Gates
from routerchain.sessions.memory import MemoryStore
from routerchain.sessions.store import Head, NotWaiting, SessionInfo, Store, Waiting, turn_to_dict
from routerchain.sessions.summary import Summariser
from routerchain.sessions.window import Window

EXPORT_VERSION = 1
_IN_MEMORY = (None, ":memory:", "sqlite://", "sqlite:///:memory:")


def default_url() -> str:
    """Where the commands keep sessions: $ROUTERCHAIN_SESSIONS, else the user's data folder."""
    from platformdirs import user_data_path

    default = user_data_path("routerchain", appauthor=False) / "sessions.db"
    return os.environ.get("ROUTERCHAIN_SESSIONS") or str(default)


class OpenTurn(NamedTuple):
    """A session as it was when a question arrived."""

    history: History
    head: Head | None
    gate: Gate
    deletions: int


class Sessions:
    """Keeps each conversation's turns, and gives prompts a bounded view of them.

    A prompt gets the latest turns, after a summary of those before them. The original turns stay.
    One object may be shared between threads and chains.

    Args:
        url: A SQLite file's path, `sqlite:///PATH` or `postgresql://...`. With none, turns are kept
            in bounded memory.
        llm: The model that writes summaries. Otherwise the chain's.
        max_messages: How many recent messages a prompt gets. A turn is two.
        max_characters: Their total size.

    Example:
        ```python
        from routerchain import MultiPromptChain, Request, Sessions

        sessions = Sessions("chat.db", max_messages=10)
        chain = MultiPromptChain.from_catalog("experts", "openai:gpt-5.5", sessions=sessions)
        chain.invoke(Request("Write me a haiku", session="u1"))
        assert sessions.turns("u1")[-1].destination == "poet"
        sessions.close()
        ```
    """

    def __init__(
        self,
        url: str | Path | None = None,
        *,
        llm: Any = None,
        max_messages: int = 20,
        max_characters: int = 24_000,
    ) -> None:
        if max_messages < 2 or max_characters < 100:
            raise InputError("max_messages must be at least 2, and max_characters at least 100.")
        window = Window(max_messages // 2, max_characters)
        self.__setstate__((llm, _open(url), window))

    def __getstate__(self) -> tuple[Any, Store, Window]:
        """A copy has the turns that are in memory, or opens the same database."""
        return self.llm, self._store, self._window

    def __setstate__(self, state: tuple[Any, Store, Window]) -> None:
        self.llm, self._store, self._window = state
        self._summariser = Summariser(self._store, self._window)
        self._gates = Gates()

    @property
    def url(self) -> str | None:
        """The database's URL, with its password. None if turns are kept in memory."""
        return getattr(self._store, "url", None)

    def history(self, session_id: str) -> History:
        """What the session's next prompt gets."""
        return self.begin(session_id).history

    def begin(self, session_id: str) -> OpenTurn:
        """Read the history for a turn that `append` will store once it is answered."""
        gate = self._gates.of(_checked(session_id))
        deleted, head = gate.deletions, self._store.head(session_id)
        if head is None:
            return OpenTurn(History(), head, gate, deleted)
        after = max(head.summarised, head.turns - self._window.turns)
        turns = self._window.latest(self._store.read(head, after, head.turns))
        return OpenTurn(History(tuple(turns), head.summary), head, gate, deleted)

    def append(
        self, session_id: str, turn: Turn, *, llm: Any = None, begun: OpenTurn | None = None
    ) -> bool:
        """Store a turn, whole or not at all, and say whether it started a hand-off.

        `llm` summarises if this object has no model. Given what `begin` returned, the turn is
        dropped if its session has been deleted since.
        """
        answer = turn.text if turn.handoff == "reply" else split_reasoning(turn.text)[1]
        turn = replace(turn, text=answer, created=turn.created or datetime.now(UTC))
        with self._gates.of(_checked(session_id)) as gate:
            if begun and begun.deletions != gate.deletions:
                return False
            try:
                started = self._store.append(session_id, turn, begun.head if begun else None)
            except NotWaiting:
                raise NotWaiting(
                    f"The session {excerpt(session_id)} is not waiting for a person."
                ) from None
        llm = llm if self.llm is None else self.llm
        if llm is not None:
            self._summariser.start_if_due(session_id, llm)
        return started

    def waiting(self, prefix: str = "") -> list[Waiting]:
        """The sessions that wait for a person, the longest wait first."""
        return self._store.waiting(prefix)

    def reply(self, session_id: str, text: str, *, author: str | None = None) -> None:
        """Add a person's message to a session that waits. It goes on waiting."""
        if not limits.checked_question(text).strip():
            raise InputError("The reply is empty.")
        self.append(session_id, Turn("", text, handoff="reply", author=author))

    def hand_back(self, session_id: str, *, author: str | None = None) -> None:
        """End a session's wait. The experts answer its next message, and see what was said."""
        self.append(session_id, Turn("", "", handoff="ended", author=author))

    def turns(self, session_id: str) -> list[Turn]:
        """Every turn in full, oldest first."""
        head = self._store.head(_checked(session_id))
        return self._store.read(head, 0, head.turns) if head else []

    def first_turn(self, session_id: str) -> Turn | None:
        """The turn that opened the session, without reading the others."""
        head = self._store.head(_checked(session_id))
        return next(iter(self._store.read(head, 0, 1)), None) if head else None

    def fallbacks(self) -> list[str]:
        """The questions, of all sessions, that went to the default."""
        return self._store.fallbacks()

    def export(self, session_id: str) -> dict[str, Any] | None:
        """The whole session as JSON types, or None if there is no such session."""
        head = self._store.head(_checked(session_id))
        if head is None:
            return None
        turns = [turn_to_dict(turn) for turn in self._store.read(head, 0, head.turns)]
        return {
            "version": EXPORT_VERSION,
            "id": session_id,
            "summary": head.summary,
            "turns": turns,
            **({"waiting": True} if head.handed_off_by else {}),
        }

    def delete(self, session_id: str) -> bool:
        """Remove the session's turns, summary and lessons, and say whether it existed."""
        with self._gates.of(_checked(session_id)) as gate:
            existed = self._store.delete(session_id)
            gate.deletions += 1
        deletions.announce(session_id)
        return existed

    def list(self, prefix: str = "") -> list[SessionInfo]:
        """The sessions whose ids start with `prefix`, the last used first."""
        return self._store.listing(prefix)

    def wait(self) -> None:
        """Return once the summaries under way are stored."""
        self._summariser.wait()

    def close(self) -> None:
        """Wait for the summaries under way, then end the database's connections."""
        self.wait()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()


def _open(url: str | Path | None) -> Store:
    if url in _IN_MEMORY:
        return MemoryStore()
    from routerchain.sessions.database import DatabaseStore

    return DatabaseStore(str(url))


def _checked(session_id: object) -> str:
    if not isinstance(session_id, str):
        raise InputError(f"A session id must be text, not {type(session_id).__name__}.")
    storable = "\0" not in session_id and session_id.encode(errors="replace").decode() == session_id
    if not storable or not 0 < len(session_id) <= limits.SESSION_ID_CHARACTERS:
        raise InputError(
            f"The session id {excerpt(session_id, 40)} can't be used. Give one of 1 to "
            f"{limits.SESSION_ID_CHARACTERS} characters of ordinary text."
        )
    return session_id
