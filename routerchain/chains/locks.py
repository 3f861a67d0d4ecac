"""Locks for objects that can't hold one, because programs copy and pickle them."""

from __future__ import annotations

import os
import threading
from weakref import WeakValueDictionary

_locks: WeakValueDictionary[int, threading.RLock] = WeakValueDictionary()
_guard = threading.Lock()


def lock_for(owner: object) -> threading.RLock:
    with _guard:
        return _locks.setdefault(id(owner), threading.RLock())


def _forget_locks() -> None:
    """The threads that hold them don't exist in a forked process, and would never let go."""
    global _locks, _guard
    _locks, _guard = WeakValueDictionary(), threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_locks)
