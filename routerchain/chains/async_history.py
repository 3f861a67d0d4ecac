"""Lets a memory's blocking methods serve a history whose own methods are async."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.runnables.config import run_in_executor

_draft: ContextVar["_Draft | None"] = ContextVar("routerchain_draft", default=None)


class _Draft:
    """Stands in for a history: its messages as just read, and the changes to send back."""

    def __init__(self, history: Any, messages: Iterable[BaseMessage]) -> None:
        self.history, self._read = history, list(messages)
        self.added: list[BaseMessage] = []
        self.cleared = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self.history, name)

    @property
    def messages(self) -> list[BaseMessage]:
        return self._read + self.added

    def add_messages(self, messages: Iterable[BaseMessage]) -> None:
        self.added += messages

    def add_message(self, message: BaseMessage) -> None:
        self.added.append(message)

    def add_user_message(self, message: HumanMessage | str) -> None:
        self.add_message(HumanMessage(message) if isinstance(message, str) else message)

    def add_ai_message(self, message: AIMessage | str) -> None:
        self.add_message(AIMessage(message) if isinstance(message, str) else message)

    def clear(self) -> None:
        self._read, self.added, self.cleared = [], [], True


def drafted(history: Any) -> Any:
    """What a memory's method sees as its history."""
    draft = _draft.get()
    return draft if draft and draft.history is history else history


async def off_the_loop(memory: Any, method: Callable[..., Any], *args: Any) -> Any:
    """Run a memory's blocking method in a thread, so that a subclass's override applies."""
    history = getattr(memory, "chat_memory", None)
    if not _is_async(history):
        return await run_in_executor(None, partial(method, *args))
    assert history is not None
    draft = _Draft(history, await history.aget_messages())
    token = _draft.set(draft)
    try:
        return await run_in_executor(None, partial(method, *args))
    finally:
        _draft.reset(token)
        if draft.cleared:
            await history.aclear()
        if draft.added:
            await history.aadd_messages(draft.added)


def _is_async(history: Any) -> bool:
    """SQLChatMessageHistory has both kinds of method, and `async_mode` says which work."""
    home = getattr(getattr(type(history), "aget_messages", None), "__module__", "routerchain.")
    is_own = not home.startswith(("routerchain.", "langchain_core."))
    return is_own and bool(getattr(history, "async_mode", True))
