"""What is kept between a conversation's messages: in memory only, bounded, and by hash."""

from typing import Any, Generic, TypeVar

from routerchain.core.history import History
from routerchain.core.router import Question

T = TypeVar("T")

LOOK_BACK = 10
"""The most turns that are read, however long the conversation."""


class Recent(Generic[T]):
    """A mapping that keeps its `size` most recently used entries, and at most twice as many.

    It takes no lock, so a fork can't leave it held. At worst, two threads lose an entry.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._newer: dict[int, T] = {}
        self._older: dict[int, T] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Recent, (self._size,)  # nothing about users goes into a pickle

    def get(self, key: int) -> T | None:
        value = self._newer.get(key)
        if value is None and (value := self._older.get(key)) is not None:
            self.put(key, value)
        return value

    def put(self, key: int, value: T) -> None:
        if len(self._newer) >= self._size:
            self._older, self._newer = self._newer, {}
        self._newer[key] = value


def turn_key(question: Question, threshold: float, back: int = 0, dropped: int = 0) -> int:
    """Names the question, or the turn so far `back` from it, by all that a router would read.

    That is the turns before it, word for word, with the conversation's first message, and who asks.
    The key may be of the conversation as it would be with its oldest turn `dropped`.
    """
    turns = question.history._as_given(LOOK_BACK + back + dropped)[dropped:]
    earlier = turns[: max(len(turns) - back, 0)]
    system_prompt, inputs = question.history._opening
    first = inputs[dropped : dropped + 1] if len(earlier) == LOOK_BACK else []
    setting = (threshold, question.caller, question.session, _variables(question))
    said = [text for turn in earlier for text in (turn.input, turn.text)]
    text = turns[-back].input if back else question.text
    return hash((*setting, system_prompt, *first, *said, text))


def _variables(question: Question) -> str:
    """A chain's inputs include the message and the history, which are new at every turn."""
    history = question.variables.get("history")

    def is_of_this_turn(value: object) -> bool:
        if isinstance(value, str) and value == question.text:
            return True
        return value is history or isinstance(value, History)

    return repr({k: v for k, v in question.variables.items() if not is_of_this_turn(v)})
