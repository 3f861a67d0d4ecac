"""Logic written once and run as a plain call, a coroutine or a stream.

A chain's logic is a generator of steps: it yields each call that it wants made and is sent the
result, or has the exception raised at the yield. Only the drivers in this module know whether
the calls block or are awaited.
"""

import asyncio
import inspect
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Generator,
    Sequence,
)
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import aclosing
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar

from routerchain.core.errors import InputError
from routerchain.core.workers import WAITING, Workers, in_background

T = TypeVar("T")
Chunk: TypeAlias = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Call:
    """One call, in its blocking and its awaitable form."""

    blocking: Callable[[], Any]
    awaitable: Callable[[], Awaitable[Any]]


@dataclass(frozen=True, slots=True)
class Relay:
    """A stream to read to its end. Whatever `show` makes of an item goes out as a chunk."""

    blocking: Callable[[], Any]
    awaitable: Callable[[], Any]
    show: Callable[[Any], dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Rest:
    """A stream's last chunk: the keys of `result` that no earlier chunk had."""

    result: dict[str, Any]


Steps: TypeAlias = Generator[Call | Relay | Rest | Chunk, Any, T]
"""Yielding a dict sends that chunk to a caller who is streaming."""


def call(target: object, method: str, /, *args: Any, **kwargs: Any) -> Call:
    """`target.method(...)`; when async, its twin (`invoke`, `ainvoke`) or else a thread."""
    blocking, twin = partial(getattr(target, method), *args, **kwargs), twin_of(target, method)
    return Call(blocking, partial(twin, *args, **kwargs)) if twin else threaded(blocking)


def threaded(blocking: Callable[[], Any], workers: Workers = WAITING) -> Call:
    return Call(blocking, partial(workers.run, blocking))


def single(step: Call) -> Steps[Any]:
    return (yield step)


def either_way(function: Callable[..., Any], /, *args: Any) -> Call:
    """Call a user's function, which may be async if its callers are."""

    def refuse() -> None:
        name = getattr(function, "__qualname__", type(function).__name__)
        raise InputError(f"{name} is async. Call it through adecide, ainvoke or astream.")

    bound = partial(function, *args)
    forms = function, type(function).__call__
    return Call(refuse, bound) if any(map(inspect.iscoroutinefunction, forms)) else threaded(bound)


def twin_of(target: object, method: str) -> Any:
    """A method's async form, unless a subclass has overridden the blocking form alone."""
    twin = "_a" + method[1:] if method[0] == "_" else "a" + method
    for cls in type(target).__mro__:
        if twin in vars(cls):
            break
        if method in vars(cls):
            return None
    return getattr(target, twin, None)


def notify(event: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Call:
    """Call a callback manager, whose methods have one name whether it is sync or async."""
    bound = partial(event, *args, **kwargs)
    return Call(bound, bound)


def together(branches: Sequence[Steps[T]], limit: int | None = None) -> Steps[list[T]]:
    """Run branches at the same time, `limit` at once, and give their results in order."""
    if len(branches) <= 1:
        return [(yield from branches[0])] if branches else []

    def in_threads() -> list[T]:
        context = copy_context()
        with ThreadPoolExecutor(limit) as pool:
            return list(pool.map(lambda steps: context.copy().run(drive, steps), branches))

    async def as_tasks() -> list[T]:
        places = asyncio.Semaphore(limit or len(branches))

        async def in_turn(steps: Steps[T]) -> T:
            async with places:
                return await adrive(steps)

        tasks = [asyncio.create_task(in_turn(steps)) for steps in branches]
        try:
            return await asyncio.gather(*tasks)
        finally:  # after one failure, the others' results would go unused
            for task in tasks:
                task.cancel()

    results: list[T] = yield Call(in_threads, as_tasks)
    return results


def in_time(steps: Steps[T], seconds: float) -> Steps[T | None]:
    """The steps' result, or None if they take longer. A blocking call then ends unheeded."""

    def blocking() -> T | None:
        outcome = in_background(partial(drive, steps))
        return outcome.result() if wait([outcome], seconds).done else None

    async def awaiting() -> T | None:
        task = asyncio.create_task(adrive(steps))
        try:
            await asyncio.wait([task], timeout=seconds)
            return task.result() if task.done() else None
        finally:
            task.cancel()

    result: T | None = yield Call(blocking, awaiting)
    return result


def drive(steps: Steps[T]) -> T:
    """Run the steps with blocking calls, and return their result."""
    cursor = _Cursor(steps)
    for _ in _blocking(cursor):
        pass
    return cursor.result


async def adrive(steps: Steps[T]) -> T:
    """Run the steps with awaited calls, and return their result."""
    cursor = _Cursor(steps)
    async for _ in _awaiting(cursor):
        pass
    return cursor.result


def drive_stream(steps: Steps[Any], kind: type[Chunk] = dict) -> Generator[Chunk, None, None]:
    """Run the steps with blocking calls, and yield their chunks, each as a `kind`."""
    return _blocking(_Cursor(steps), kind)


def adrive_stream(steps: Steps[Any], kind: type[Chunk] = dict) -> AsyncGenerator[Chunk, None]:
    return _awaiting(_Cursor(steps), kind)


def _blocking(cursor: "_Cursor[Any]", kind: type[Chunk] = dict) -> Generator[Chunk, None, None]:
    while (step := cursor.advance()) is not None:
        with cursor:
            if isinstance(step, Call):
                cursor.value = step.blocking()
            elif isinstance(step, Relay):
                for item in step.blocking():
                    if chunk := cursor.keep(item, step):
                        yield kind(chunk)
            else:
                yield kind(step)


async def _awaiting(
    cursor: "_Cursor[Any]", kind: type[Chunk] = dict
) -> AsyncGenerator[Chunk, None]:
    while (step := cursor.advance()) is not None:
        with cursor:
            if isinstance(step, Call):
                cursor.value = await step.awaitable()
            elif isinstance(step, Relay):
                async with aclosing(step.awaitable()) as items:
                    async for item in items:
                        if chunk := cursor.keep(item, step):
                            yield kind(chunk)
            else:
                yield kind(step)


class _Abandoned(asyncio.CancelledError):
    """Stands in for GeneratorExit, after which steps could no longer tell their callbacks."""


class _Cursor(Generic[T]):
    """A driver's place in the steps. As a context manager, it catches a step's exception."""

    result: T

    def __init__(self, steps: Steps[T]) -> None:
        self.steps = steps
        self.value: Any = None
        self.error: BaseException | None = None
        self.streamed: set[str] = set()

    def advance(self) -> Call | Relay | Chunk | None:
        """Hand the last step's outcome back, and take the next step, if there is one."""
        error, self.error = self.error, None
        try:
            step = self.steps.send(self.value) if error is None else self.steps.throw(error)
        except StopIteration as end:
            self.result = end.value
            return None
        except _Abandoned:
            return None
        self.value = [] if isinstance(step, Relay) else None
        if isinstance(step, Rest):
            return {key: item for key, item in step.result.items() if key not in self.streamed}
        if isinstance(step, dict):
            self.streamed.update(step)
        return step

    def keep(self, item: Any, relay: Relay) -> Chunk:
        self.value.append(item)
        chunk = relay.show(item)
        self.streamed.update(chunk)
        return chunk

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        closed = isinstance(error, GeneratorExit)
        self.error = _Abandoned("The caller stopped reading the stream.") if closed else error
        return True
