"""How news of a deleted session reaches whatever has learned from it."""

import hashlib
import os
import threading
import time
from collections.abc import Iterator
from typing import Generic, Protocol, TypeVar
from weakref import WeakSet

T = TypeVar("T")

KEPT_SECONDS = 365 * 24 * 3600
"""How long a session database remembers that a session was deleted."""


class Listener(Protocol):
    def forget(self, deleted: dict[str, float]) -> None:
        """Drop what these sessions, named by their marks, taught up to these times."""


class Log(Protocol):
    def deleted_since(self, moment: float) -> dict[str, float]:
        """The marks of the sessions that any process has deleted since then, and when it did."""


class Members(Generic[T]):
    """A set that keeps nothing alive, and that threads can share."""

    def __init__(self) -> None:
        self._members: WeakSet[T] = WeakSet()
        self._unlock()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._unlock)

    def add(self, member: T) -> None:
        with self._lock:
            self._members.add(member)

    def discard(self, member: T) -> None:
        with self._lock:
            self._members.discard(member)

    def __iter__(self) -> Iterator[T]:
        with self._lock:
            return iter(list(self._members))

    def _unlock(self) -> None:
        self._lock = threading.Lock()


listeners: Members[Listener] = Members()
logs: Members[Log] = Members()
"""The session databases that this process has open."""


def mark_of(session_id: str) -> str:
    """What stands for a session where its id, which may be somebody's name, should not."""
    return hashlib.sha256(session_id.encode(errors="surrogatepass")).hexdigest()[:32]


def announce(session_id: str) -> None:
    for listener in listeners:
        listener.forget({mark_of(session_id): time.time()})
