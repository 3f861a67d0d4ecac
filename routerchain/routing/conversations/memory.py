"""What is kept between a conversation's messages: in memory only, bounded, and by hash."""

from array import array
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from routerchain.core.history import History, Turn
from routerchain.core.router import Question

T = TypeVar("T")

LOOK_BACK = 10
"""The most turns that are read, however long the conversation."""
_LEAST_WINDOW = 7
"""The messages that must agree for a client's window to be taken for a longer conversation."""
_MOST_PINNED = 2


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


class Place(NamedTuple):
    """A message in a conversation, named by all that a router would read in deciding it."""

    key: int
    ending: int | None
    """A key for the last few messages alone, which survives a client's dropping older ones."""
    said: "array[int]"
    """The hashes of the messages that are read, and last its own."""

    def is_window_on(self, other: "Place") -> bool:
        """Whether these are the other's last messages, perhaps after its first one or two."""
        own, all_of_them = self.said, other.said
        return any(
            own[:pinned] == all_of_them[:pinned]
            and own[pinned:] == all_of_them[pinned - len(own) :]
            for pinned in range(_MOST_PINNED + 1)
        )


Places = Callable[[int], Place | None]
"""The place of a question, at 0, or of the turn so far back from it."""


class _Entry(NamedTuple, Generic[T]):
    value: T
    place: Place
    previous: int | None
    """The key of the turn before."""


class Memory(Generic[T]):
    """A value for each message of each conversation, found again when a client sends it back."""

    def __init__(self, size: int) -> None:
        self._entries: Recent[_Entry[T]] = Recent(size)
        self._endings: Recent[int] = Recent(size)
        self._hashes: Recent[tuple[int, ...]] = Recent(size)

    def places(self, question: Question, threshold: float) -> Places:
        notes, first = question.history._setting
        who = threshold, question.caller, question.session, _variables(question), notes
        return partial(self._place, question, hash(who), first)

    def own(self, places: Places) -> T | None:
        """What was kept for the question itself."""
        entry = self._entries.get(place.key) if (place := places(0)) else None
        return entry.value if entry else None

    def earlier(self, places: Places, count: int) -> list[T | None]:
        """What was kept for each of the last `count` turns, oldest first."""
        values: list[T | None] = []
        entry: _Entry[T] | None = None
        for back in range(1, count + 1):
            linked = self._entries.get(entry.previous) if entry and entry.previous else None
            entry = linked or self._find(places(back))
            values.append(entry.value if entry else None)
        return values[::-1]

    def keep(self, places: Places, value: T, back: int = 0) -> None:
        if place := places(back):
            before = self._find(places(back + 1))
            self._entries.put(place.key, _Entry(value, place, before.place.key if before else None))
            if place.ending is not None:
                self._endings.put(place.ending, place.key)

    def _find(self, place: Place | None) -> _Entry[T] | None:
        if place is None:
            return None
        if entry := self._entries.get(place.key):
            return entry
        key = None if place.ending is None else self._endings.get(place.ending)
        entry = None if key is None else self._entries.get(key)
        return entry if entry and place.is_window_on(entry.place) else None

    def _place(self, question: Question, who: int, first: str, back: int) -> Place | None:
        turns = question.history._as_given(LOOK_BACK + back)
        if back > len(turns):
            return None
        earlier = turns[: len(turns) - back]
        said = array("q", [each for turn in earlier for each in self._hashed(turn)])
        said.append(self._hashed(turns[-back])[0] if back else hash(question.text))
        key = hash((who, first if len(earlier) == LOOK_BACK else "", *said))
        ending = hash((who, *said[-_LEAST_WINDOW:])) if len(said) >= _LEAST_WINDOW else None
        return Place(key, ending, said)

    def _hashed(self, turn: Turn) -> tuple[int, ...]:
        """Of its messages as a router reads them, since a client may leave out old reasoning."""
        if (hashes := self._hashes.get(key := hash((turn.input, turn.text)))) is None:
            turn = turn.for_a_prompt()
            hashes = (hash(turn.input), hash(turn.text)) if turn.input else (hash(turn.text),)
            self._hashes.put(key, hashes)
        return hashes


def _variables(question: Question) -> str:
    """A chain's inputs include the message and the history, which are new at every turn."""

    def is_of_this_turn(name: str, value: object) -> bool:
        is_history = str(name).endswith("history") or isinstance(value, History)
        return is_history or (isinstance(value, str) and value == question.text)

    return repr({k: v for k, v in question.variables.items() if not is_of_this_turn(k, v)})
