"""Gives each session its own state in every memory that is used on its behalf.

A memory can hide in a closure, a tool or a user's class, so looking for memories would miss some.
Instead, a chain marks the time that it spends on a session, and during that time a memory's
attributes are those of the session's copy. Our memories are built that way. langchain-classic's
are made so by the first call that has a session, and behave as before outside such calls. The mark
follows work into threads.
"""

import logging
import secrets
import sys
import threading
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import convert_to_messages
from langchain_core.prompts import BasePromptTemplate
from pydantic import BaseModel

from routerchain import limits
from routerchain.chains.threads import carry_into_threads
from routerchain.core.errors import InputError
from routerchain.core.history import History
from routerchain.core.steps import Call, Relay, Steps

logger = logging.getLogger(__name__)

T = TypeVar("T")

_IN_PROCESS_HISTORIES = ("ChatMessageHistory", "InMemoryChatMessageHistory")
_STATELESS = ("CombinedMemory", "ReadOnlySharedMemory", "SimpleMemory")
_SETTINGS = (str, int, float, tuple, type, type(None), BaseLanguageModel, BasePromptTemplate)


@dataclass(frozen=True, slots=True)
class _Scope:
    """One call for a session, with the calls nested in it."""

    session: str
    history: History | None = None
    """If given, memories last for this call alone, and start out holding this."""
    chosen: dict[int, tuple[Any, Any]] = field(default_factory=dict)
    """Each memory that was met, and the one that serves in its place."""


_scope: ContextVar[_Scope | None] = ContextVar("routerchain_session", default=None)

# Keyed by identity, because langchain-classic's memories have no field to hold these.
_copies: dict[int, dict[str, Any]] = {}
_owners: dict[int, str] = {}
_lock = threading.RLock()
_memories_exist = threading.Event()


def in_session(session: str | None, steps: Steps[T]) -> Steps[T]:
    """`steps`, with the session's memories. With no session, that of the enclosing call applies."""
    scope = _scope.get()
    if session is not None and (scope is None or scope.session != session):
        scope = _Scope(session)
    return (yield from steps if scope is None else _under(scope, steps))


def in_one_turn(session: str | None, history: History, steps: Steps[T]) -> Steps[T]:
    """`steps`, with new memories that hold `history`, for a caller who keeps that itself."""
    return _under(_Scope(session or f"turn-{secrets.token_hex(16)}", history), steps)


def check_splits(memory: Any) -> None:
    """Refuse a memory that no session could have a copy of."""
    if memory is not None and not hasattr(memory, "for_session"):
        _choose(memory, _Scope("", History()))


def _under(scope: _Scope, steps: Steps[T]) -> Steps[T]:
    # The mark is lifted between steps: a stream's reader may be serving other sessions too.
    resume: Callable[[], Any] = partial(steps.send, None)
    while True:
        _watch_memories()
        try:
            step = _inside(scope, resume)
        except StopIteration as end:
            result: T = end.value
            return result
        try:
            resume = partial(steps.send, (yield _scoped(scope, step)))
        except BaseException as error:
            resume = partial(steps.throw, error)


def memory_for(memory: Any) -> Any:
    """The current session's copy of `memory`; with no session, `memory` itself."""
    scope = _scope.get()
    if memory is None or scope is None or _belongs(memory, scope.session):
        return memory
    if id(memory) not in scope.chosen:
        own = _inside(None, partial(_choose, memory, scope))
        scope.chosen[id(own)] = own, own
        scope.chosen.setdefault(id(memory), (memory, own))
    return scope.chosen[id(memory)][1]


def split_by_session(cls: Any) -> None:
    """Make the attributes of a class's instances those of the current session's copy."""
    write = cls.__setattr__

    def __new__(kind: type, /, *args: Any, **kwargs: Any) -> Any:
        memory: Any = object.__new__(kind)
        _memories_exist.set()
        if scope := _scope.get():
            _claim(memory, scope.session)
        return memory

    def __getattribute__(self: Any, name: str) -> Any:
        if _scope.get() is None or name.startswith("__") or (own := memory_for(self)) is self:
            return object.__getattribute__(self, name)
        return getattr(own, name)

    def __setattr__(self: Any, name: str, value: Any) -> None:
        own = self if name.startswith("__") else memory_for(self)
        (write if own is self else setattr)(own, name, value)

    cls.__new__ = staticmethod(__new__)
    cls.__getattribute__, cls.__setattr__ = __getattribute__, __setattr__
    cls.__split_by_session__ = True


def is_split(memory: object) -> bool:
    return hasattr(type(memory), "__split_by_session__")


def copies_of(memory: object) -> dict[str, Any]:
    with _lock:
        return dict(_copies.get(id(memory), {}))


def keep_copies(memory: object, copies: dict[str, Any]) -> None:
    with _lock:
        for session, own in copies.items():
            if id(memory) not in _copies:
                weakref.finalize(memory, _copies.pop, id(memory), None)
            _copies.setdefault(id(memory), {})[session] = own
            _claim(own, session)


def _watch_memories() -> None:
    """What a program needs only once it has both sessions and memories."""
    classic = getattr(sys.modules.get("langchain_classic.base_memory"), "BaseMemory", None)
    with _lock:
        if classic and not hasattr(classic, "__split_by_session__"):
            split_by_session(classic)
        if classic or _memories_exist.is_set():
            carry_into_threads(_scope)


def _choose(memory: Any, scope: _Scope) -> Any:
    session = scope.session
    if hasattr(memory, "for_session"):
        return memory.for_session(session)
    if type(memory).__name__ in _STATELESS and type(memory).__module__.startswith("langchain_"):
        return memory
    if scope.history is not None:
        return _holding(_blank(memory), scope.history)
    with _lock:
        own = _copies.get(id(memory), {}).pop(session, None)  # so that it is put back last
        own = _blank(memory) if own is None else own
        keep_copies(memory, {session: own})
        if len(copies := _copies[id(memory)]) > limits.MEMORY_SESSIONS:
            del copies[next(iter(copies))]
            logger.warning("A memory is full, and forgot its idlest session. Use `sessions`.")
        return own


def _belongs(memory: object, session: str) -> bool:
    """A memory built or loaded for a session is its own, unless another has the history."""
    return _owners.get(id(memory)) == session and _claim(vars(memory).get("chat_memory"), session)


def _claim(thing: object, session: str) -> bool:
    """Make `thing` the session's, if it is no other's."""
    with _lock, suppress(TypeError):  # None, or another value that takes no weak reference
        if id(thing) not in _owners:
            weakref.finalize(thing, _owners.pop, id(thing), None)
            _owners[id(thing)] = session
    return _owners.get(id(thing), session) == session


def _blank(memory: Any) -> Any:
    if not _is_only_a_list(memory):
        raise InputError(
            f"This {type(memory).__name__} stores one conversation in a way that can't be split "
            "by session. Give the memory a method for_session(session_id) that returns that "
            "session's memory. A program with one user can call the chain with no session_id."
        )
    history = memory.chat_memory.model_copy(update={"messages": []})
    blank = memory.model_copy(update={"chat_memory": history})
    blank.clear()
    return blank


def _holding(memory: Any, history: History) -> Any:
    if "buffer" in type(memory).model_fields:  # a summary, which is all that such a memory reads
        memory.buffer = str(history)
    else:
        memory.chat_memory.messages = convert_to_messages(history.messages())
    return memory


def _is_only_a_list(memory: Any) -> bool:
    """Whether it has no store of its own, which copies would share and `clear` would empty."""
    if not isinstance(memory, BaseModel):
        return False
    state = dict(memory) | (memory.__pydantic_private__ or {})
    return (
        type(state.pop("chat_memory", None)).__name__ in _IN_PROCESS_HISTORIES
        and all(isinstance(value, _SETTINGS) for value in state.values())
        and memory.clear.__module__.startswith(("routerchain.", "langchain_"))  # type: ignore[attr-defined]
    )


@contextmanager
def _entered(scope: _Scope | None) -> Iterator[None]:
    token = _scope.set(scope)
    try:
        yield
    finally:
        _scope.reset(token)


def _inside(scope: _Scope | None, function: Callable[[], Any]) -> Any:
    with _entered(scope):
        return function()


async def _ainside(scope: _Scope, function: Callable[[], Any]) -> Any:
    with _entered(scope):
        return await function()


def _items(scope: _Scope, stream: Callable[[], Any]) -> Iterator[Any]:
    items, end = iter(_inside(scope, stream)), object()
    while (item := _inside(scope, partial(next, items, end))) is not end:
        yield item


async def _aitems(scope: _Scope, stream: Callable[[], Any]) -> AsyncIterator[Any]:
    end = object()
    async with aclosing(_inside(scope, stream)) as items:
        while (item := await _ainside(scope, partial(anext, items, end))) is not end:
            yield item


def _scoped(scope: _Scope, step: Any) -> Any:
    if not isinstance(step, Call | Relay):
        return step
    forms: Any = (_inside, _ainside) if isinstance(step, Call) else (_items, _aitems)
    return replace(
        step,
        blocking=partial(forms[0], scope, step.blocking),
        awaitable=partial(forms[1], scope, step.awaitable),
    )
