"""Turns kept in this process, within a fixed size."""

import threading
from collections import OrderedDict
from dataclasses import replace
from datetime import UTC, datetime

from routerchain import limits
from routerchain.core.history import Turn
from routerchain.sessions.store import (
    Head,
    NotWaiting,
    SessionInfo,
    Waiting,
    fell_back,
    needs_a_handoff,
)

_TURN_OVERHEAD = 2_000
"""What a turn's objects and its decision weigh beside its text."""


def _weight(turn: Turn) -> int:
    acts = len(repr((turn.tool_runs, turn.output))) if turn.tool_runs or turn.output else 0
    return len(turn.input) + len(turn.text) + acts + _TURN_OVERHEAD


class MemoryStore:
    """When full, forgets the session that has been idle longest; of the last, its oldest turns.

    Those that wait for a person go last.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._last_key = 0
        self._listing: OrderedDict[str, tuple[int, datetime]] = OrderedDict()
        self._heads: dict[int, Head] = {}
        self._turns: dict[int, OrderedDict[int, Turn]] = {}
        self._waiting: dict[str, datetime] = {}
        self._weight = 0

    def __getstate__(self) -> dict[str, object]:
        with self._lock:
            turns = {key: session.copy() for key, session in self._turns.items()}
            copies: dict[str, object] = {
                "_listing": self._listing.copy(),
                "_heads": self._heads.copy(),
            }
            copies["_waiting"] = self._waiting.copy()
            return {**vars(self), **copies, "_turns": turns, "_lock": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def append(self, session_id: str, turn: Turn, head: Head | None) -> bool:
        with self._lock:
            self._last_key += 1
            head = self.head(session_id) or Head(self._last_key)
            started = bool(turn.handoff) and head.handed_off_by is None
            if started and needs_a_handoff(turn):
                raise NotWaiting
            if started:
                head = replace(head, handed_off_by=turn.destination or "default")
                self._waiting[session_id] = datetime.now(UTC)
            elif turn.handoff == "ended":
                head = replace(head, handed_off_by=None)
                del self._waiting[session_id]
            self._heads[head.key] = replace(head, turns=head.turns + 1)
            self._listing[session_id] = head.key, datetime.now(UTC)
            self._listing.move_to_end(session_id)
            turns = self._turns.setdefault(head.key, OrderedDict())
            turns[head.turns + 1] = turn
            self._weight += _weight(turn)
            while self._weight > limits.SESSION_MEMORY_CHARACTERS:
                if len(self._listing) > 1:
                    idle = (each for each in self._listing if each not in self._waiting)
                    first = next((each for each in idle if each != session_id), None)
                    self.delete(first or next(iter(self._listing)))
                else:
                    self._weight -= _weight(turns.popitem(last=False)[1])
            return started

    def waiting(self, prefix: str) -> list[Waiting]:
        with self._lock:
            found = []
            for session_id, since in self._waiting.items():
                key, updated = self._listing[session_id]
                head = self._heads[key]
                found.append(
                    Waiting(session_id, str(head.handed_off_by), since, updated, head.turns)
                )
        return [each for each in found if each.id.startswith(prefix)]

    def head(self, session_id: str) -> Head | None:
        with self._lock:
            entry = self._listing.get(session_id)
            return self._heads[entry[0]] if entry else None

    def read(self, head: Head, after: int, through: int) -> list[Turn]:
        with self._lock:
            turns = self._turns.get(head.key, OrderedDict())
            return [turns[number] for number in range(after + 1, through + 1) if number in turns]

    def save_summary(self, head: Head, summary: str, through: int) -> None:
        with self._lock:
            now = self._heads.get(head.key)
            if now and now.summarised == head.summarised:
                self._heads[head.key] = replace(now, summary=summary, summarised=through)

    def listing(self, prefix: str) -> list[SessionInfo]:
        with self._lock:
            return [
                SessionInfo(session_id, self._heads[key].turns, updated)
                for session_id, (key, updated) in reversed(self._listing.items())
                if session_id.startswith(prefix)
            ]

    def fallbacks(self) -> list[str]:
        with self._lock:
            turns = (turn for session in self._turns.values() for turn in session.values())
            return [turn.input for turn in turns if fell_back(turn)]

    def delete(self, session_id: str) -> bool:
        with self._lock:
            if session_id not in self._listing:
                return False
            key, _ = self._listing.pop(session_id)
            del self._heads[key]
            self._waiting.pop(session_id, None)
            self._weight -= sum(map(_weight, self._turns.pop(key).values()))
            return True

    def close(self) -> None:
        """There is nothing to release."""
