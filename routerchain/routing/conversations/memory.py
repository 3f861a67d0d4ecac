"""What is kept between a conversation's messages: in memory only, bounded, and by digest."""

from array import array
from hashlib import sha256
from typing import Any, Generic, TypeVar

from routerchain.core.router import Question

T = TypeVar("T")


class Recent(Generic[T]):
    """A mapping that keeps its `size` most recently used entries, and at most twice as many.

    It takes no lock, so a fork can't leave it held. At worst, two threads lose an entry.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._newer: dict[bytes, T] = {}
        self._older: dict[bytes, T] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Recent, (self._size,)  # nothing about users goes into a pickle

    def get(self, key: bytes) -> T | None:
        value = self._newer.get(key)
        if value is None and (value := self._older.get(key)) is not None:
            self.put(key, value)
        return value

    def put(self, key: bytes, value: T) -> None:
        if len(self._newer) >= self._size:
            self._older, self._newer = self._newer, {}
        self._newer[key] = value


def digest(text: str) -> bytes:
    return sha256(text.encode(errors="surrogatepass")).digest()


def turn_keys(question: Question, threshold: float, last: int, dropped: int = 0) -> list[bytes]:
    """A key for each of the `last` turns, and then one for the question.

    A key covers all that a router could read in deciding that turn, but for the `dropped` oldest
    turns. So conversations share a decision only if they are the same up to it, word for word.
    """
    turns, summary = question.history.turns[dropped:], question.history.summary
    setting = (threshold, question.caller, question.session, dict(question.variables))
    # A string keeps its hash, so a long conversation is read once, and not once for each call.
    said = [text for turn in turns for text in (turn.input, turn.text)]
    hashes = array("q", map(hash, [repr(setting), summary, *said, question.text]))
    ends = range(len(hashes) - 2 * min(last, len(turns)), len(hashes) + 1, 2)
    return [sha256(hashes[:end]).digest() for end in ends]
