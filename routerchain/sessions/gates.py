"""Letting this process write to a session one change at a time.

A locked row then takes one of the database's connections, however many turns wait for it.
"""

import os
import threading
import weakref
from typing import Self

from routerchain import limits
from routerchain.core.errors import StorageError


class Gate:
    """A session's lock. It lasts while a turn is under way, so a deletion leaves its mark here."""

    def __init__(self) -> None:
        self.deletions = 0
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        if not self._lock.acquire(timeout=limits.DATABASE_WAIT_SECONDS):
            raise StorageError("Can't use the session database: the session is locked.")
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._lock.release()


class Gates:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._in_use: weakref.WeakValueDictionary[object, Gate] = weakref.WeakValueDictionary()

    def of(self, session_id: str) -> Gate:
        with self._lock:  # by process, since a fork may copy a gate that is held
            return self._in_use.setdefault((os.getpid(), session_id), Gate())
