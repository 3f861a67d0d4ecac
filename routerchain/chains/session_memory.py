"""Splits a memory that the caller built into one copy a session."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Iterable
from typing import Any, TypeVar

from langchain_core.language_models import BaseLanguageModel
from langchain_core.prompts import BasePromptTemplate
from pydantic import BaseModel

from routerchain.core.errors import InputError

Model = TypeVar("Model", bound=BaseModel)

MAX_SESSIONS = 10_000
"""For each memory. Past it, the session that has been idle longest is forgotten."""

_IN_PROCESS_HISTORIES = ("ChatMessageHistory", "InMemoryChatMessageHistory")
_WRAPPERS = ("CombinedMemory", "ReadOnlySharedMemory")
_SETTINGS = (str, int, float, tuple, type, type(None), BaseLanguageModel, BasePromptTemplate)

# Keyed by identity, not held by a chain, because several chains may share one memory.
_copies: dict[int, OrderedDict[str, Any]] = {}
_is_a_copy: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_lock = threading.Lock()


def memory_for(memory: Any, session: str | None) -> Any:
    """The session's own copy of `memory`; with no session, `memory` itself."""
    if memory is None or session is None or id(memory) in _is_a_copy:
        return memory
    if hasattr(memory, "for_session"):
        return memory.for_session(session)
    if type(memory).__name__ in _WRAPPERS:
        return parts_for(memory, session, type(memory).model_fields)
    with _lock:
        if id(memory) not in _copies:
            weakref.finalize(memory, _copies.pop, id(memory), None)
            _copies[id(memory)] = OrderedDict()
        copies = _copies[id(memory)]
        if session not in copies:
            copies[session] = blank = _blank(memory)
            _is_a_copy[id(blank)] = blank
            if len(copies) > MAX_SESSIONS:
                copies.popitem(last=False)
        copies.move_to_end(session)
        return copies[session]


def chain_for(chain: Any, session: str | None) -> Any:
    """A classic chain with the session's memories, in it and in the chains that it holds."""
    if isinstance(chain, BaseModel) and not hasattr(chain, "_steps"):  # ours find their own
        return parts_for(chain, session, type(chain).model_fields)
    return chain


def parts_for(model: Model, session: str | None, fields: Iterable[str]) -> Model:
    """`model`, or a copy of it if any of these fields is different for the session."""
    if session is None:
        return model
    parts = {name: _part_for(getattr(model, name, None), session) for name in fields}
    changed = {name: part for name, part in parts.items() if part is not getattr(model, name, None)}
    return model.model_copy(update=changed) if changed else model


def _part_for(part: Any, session: str) -> Any:
    if isinstance(part, list | dict):
        items = dict(enumerate(part)) if isinstance(part, list) else part
        split = {key: _part_for(item, session) for key, item in items.items()}
        if all(split[key] is item for key, item in items.items()):
            return part
        return list(split.values()) if isinstance(part, list) else split
    if hasattr(type(part), "load_memory_variables"):
        return memory_for(part, session)
    return chain_for(part, session) if hasattr(type(part), "prep_inputs") else part


def _blank(memory: Any) -> Any:
    if not _is_only_a_list(memory):
        raise InputError(
            f"This {type(memory).__name__} stores one conversation in a way that can't be split "
            "by session. Call the chain with no session_id, or give the memory a method "
            "for_session(session_id) that returns that session's memory."
        )
    history = memory.chat_memory.model_copy(update={"messages": []})
    blank = memory.model_copy(update={"chat_memory": history})
    blank.clear()
    return blank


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
