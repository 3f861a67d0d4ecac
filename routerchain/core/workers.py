"""The threads that blocking work runs on when its caller is async.

Each kind of work has workers of its own, so that long questions or a locked database can hold up
only more of the same.
"""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

QUICK_CHARACTERS = 4_000

_caller_left: contextvars.ContextVar[threading.Event] = contextvars.ContextVar("caller_left")


class Workers:
    """A pool whose threads start when they are needed, and afresh after a fork."""

    def __init__(self, name: str, size: int) -> None:
        self._name, self._size = name, size
        self._start()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._start)

    async def run(self, work: Callable[[], T]) -> T:
        """If the caller is cancelled, work that hasn't begun never does."""
        context, left = contextvars.copy_context(), threading.Event()
        context.run(_caller_left.set, left)
        loop = asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._pool, context.run, _for_a_future, work)
        except asyncio.CancelledError:
            left.set()
            raise

    def _start(self) -> None:
        self._pool = ThreadPoolExecutor(self._size, f"routerchain-{self._name}")


_CORES = os.cpu_count() or 1
QUICK = Workers("quick", _CORES + 2)
SLOW = Workers("slow", max(_CORES // 2, 1))
DATABASE = Workers("database", 512)
WAITING = Workers("waiting", 512)
"""For users' own code and remote services, which may block for any time."""


def workers_for(characters: int, *, remote: bool = False) -> Workers:
    """For computing on that much text. `remote` work may wait for a provider."""
    return WAITING if remote else QUICK if characters <= QUICK_CHARACTERS else SLOW


def stop_if_caller_left() -> None:
    """A thread can't be cancelled, so long work calls this between its steps."""
    if (left := _caller_left.get(None)) and left.is_set():
        raise asyncio.CancelledError


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start work that may be abandoned: unlike a pool's threads, its own can't hold up an exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return outcome


def _for_a_future(work: Callable[[], T]) -> T:
    try:
        return work()
    except StopIteration as error:  # a future can't hold one, and would never finish
        raise RuntimeError("The call raised StopIteration.") from error
