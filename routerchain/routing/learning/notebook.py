"""Everything that a router has been taught. It outlasts any one state of the catalog."""

import atexit
import os
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from routerchain.classifier.arrays import Floats
from routerchain.core import deletions
from routerchain.core.errors import InputError, StorageError
from routerchain.limits import CORRECTED_CHARACTERS
from routerchain.routing.learning.lessons import (
    Lesson,
    adds_something,
    lesson_id,
    surplus,
    wording_of,
)

if TYPE_CHECKING:
    from routerchain.routing.learning.database import LessonDatabase

CONFIRMED = 3
"""After this many equal answers for one text, the LLM's word needs no other to support it."""
_LATE_SECONDS = 120
"""How long a lesson may be on its way, and how far two machines' clocks may differ."""

_notebooks: deletions.Members["Notebook"] = deletions.Members()


class Notebook:
    """The lessons, in memory and, given a location, in a database too. Thread-safe.

    Only `exchange`, `correct` and `forget` wait for the database.
    """

    def __init__(self, location: str | Path | None = None) -> None:
        database = None
        if location is not None:
            from routerchain.routing.learning.database import LessonDatabase

            database = LessonDatabase(location)
        self.__setstate__((database, {}))

    def __getstate__(self) -> tuple[Any, dict[str, Lesson]]:
        """A copy has the lessons that are in memory, or opens the same database."""
        self.exchange()
        return self._database, dict(self._lessons)

    def __setstate__(self, state: tuple[Any, dict[str, Lesson]]) -> None:
        self._database: LessonDatabase | None = state[0]
        self._lessons = state[1]
        self._has_corrections = any(each.by_person for each in self._lessons.values())
        self.edition = 0
        """It goes up with each change."""
        self.erasures = 0
        """It goes up when lessons are removed that no model may go on using."""
        self.counts: Counter[str] = Counter()
        """How this process's questions were decided."""
        self.embeddings: dict[str, tuple[str, Floats]] = {}
        """By a lesson's id, an encoder's identity and its vectors, which are never stored."""
        self.slips: dict[str, frozenset[str]] = {}
        """By caller, the ids of lessons that the others contradict. A wrong answer is always news
        and a right one often isn't, so wrong ones would otherwise come to fill the notebook."""
        self._deleted: dict[str, float] = {}
        self._stored_edition = -1
        self._heard_until: WeakKeyDictionary[deletions.Log, float] = WeakKeyDictionary()
        self._start_process()
        _notebooks.add(self)
        deletions.listeners.add(self)
        self.exchange()

    @property
    def is_stored(self) -> bool:
        return self._database is not None

    @property
    def hears_from_others(self) -> bool:
        """Whether another process can change the lessons."""
        return self.is_stored or (any(deletions.logs) and any(e.session for e in self.lessons()))

    def lessons(self) -> list[Lesson]:
        with self._lock:
            return list(self._lessons.values())

    def correction(self, text: str, caller: str, session: str | None) -> Lesson | None:
        """What a person said of this text: in the session, for the caller, or for everyone."""
        if not self._has_corrections or len(text) > CORRECTED_CHARACTERS:
            return None
        wording = wording_of(text)
        for whose in dict.fromkeys([(caller, session), (caller, None), ("", None)]):
            if found := self._lessons.get(lesson_id(wording, whose[0], True, whose[1])):
                return found
        return None

    def count(self, what: str) -> None:
        with self._lock:
            self.counts[what] += 1
            self._unsaved_counts[what] += 1

    def stored_counts(self) -> dict[str, int]:
        """The counts of every process that has used the database."""
        return self._database.counts() if self._database else dict(self.counts)

    def teach(self, lesson: Lesson, embedding: tuple[str, Floats]) -> bool:
        """Keep what the LLM said if it adds something, and say whether its text is new."""
        with self._lock:
            if lesson.created <= self._deleted.get(lesson.session or "", 0):
                return False
            before = self._lessons.get(lesson.id)
            if before and lesson.source == "own":
                return False
            if before and before.source == "own":
                self._remove(before.id)
                before = None
            if before and (before.destination, before.catalog) == (
                lesson.destination,
                lesson.catalog,
            ):
                if before.times < CONFIRMED:
                    self._put(replace(before, times=before.times + 1))
                return False
            if not adds_something(lesson, [e for e in self._lessons.values() if e is not before]):
                return False
            self.embeddings[lesson.id] = embedding
            self._put(lesson)
            return before is None

    def remember(self, lesson: Lesson, embedding: tuple[str, Floats]) -> None:
        with self._lock:
            if lesson.id in self._lessons:
                self.embeddings[lesson.id] = embedding

    def correct(self, lesson: Lesson) -> None:
        with self._exchanging:
            if self._database:
                self._database.write({lesson.id: lesson}, {})
            with self._lock:
                self._put(lesson)
                self._unsaved.pop(lesson.id, None)

    def discard(self, unwanted: Callable[[Lesson], bool]) -> None:
        with self._lock:
            for lesson in list(filter(unwanted, self._lessons.values())):
                self._remove(lesson.id)
                self.erasures += 1

    def forget(self, deleted: dict[str, float]) -> None:
        """Remove what these sessions had taught by these times."""
        with self._lock:
            long_ago = time.time() - _LATE_SECONDS
            self._deleted = {m: at for m, at in self._deleted.items() if at > long_ago} | deleted

        def is_theirs(lesson: Lesson) -> bool:
            return lesson.created <= deleted.get(lesson.session or "", 0)

        self.discard(is_theirs)
        if self._database:
            with self._exchanging:  # an exchange under way could have put a lesson back
                self.discard(is_theirs)
                self._database.forget(deleted)

    def exchange(self) -> None:
        """Store what is new here, and take in what other processes have taught and deleted."""
        began, deleted = time.time(), dict[str, float]()
        if self._database:
            with self._exchanging:
                self._save(self._database)
                self._load(self._database)
        if not self.hears_from_others:
            return
        for log in deletions.logs:
            with suppress(StorageError):  # its own users are told, and others' must go on
                deleted |= log.deleted_since(self._heard_until.get(log, 0) - _LATE_SECONDS)
                self._heard_until[log] = began
        taught = {lesson.session for lesson in self.lessons()}
        if news := {m: at for m, at in deleted.items() if m in taught and self._is_news(m, at)}:
            self.forget(news)

    def _is_news(self, mark: str, deleted: float) -> bool:
        return any(e.session == mark and e.created <= deleted for e in self.lessons())

    def _save(self, database: "LessonDatabase") -> None:
        with self._lock:
            changes, counts = dict(self._unsaved), self._unsaved_counts.copy()
        if changes or counts:
            database.write(changes, counts)
        with self._lock:
            self._unsaved_counts -= counts
            for key, saved in changes.items():
                if self._unsaved.get(key) is saved:
                    self._unsaved.pop(key, None)

    def _load(self, database: "LessonDatabase") -> None:
        edition = database.edition()
        if edition == self._stored_edition:
            return
        stored, known = database.listing(), {each.id: each.created for each in self.lessons()}
        fresh = database.read([key for key, made in stored.items() if known.get(key) != made])
        with self._lock:
            gone = self._lessons.keys() - stored.keys() - self._unsaved.keys()
            for key in gone:
                del self._lessons[key]
                self.embeddings.pop(key, None)
            self._lessons |= {each.id: each for each in fresh if each.id not in self._unsaved}
            self._has_corrections |= any(each.by_person for each in fresh)
            self.edition += bool(gone or fresh)
        self._stored_edition = edition

    def _put(self, lesson: Lesson) -> None:
        self._lessons[lesson.id] = lesson
        self._has_corrections |= lesson.by_person
        self.edition += 1
        if self._database:
            self._unsaved[lesson.id] = lesson
        if extra := surplus(lesson, self._lessons.values(), self.slips.get(lesson.caller, ())):
            self._remove(extra.id)

    def _remove(self, key: str) -> None:
        del self._lessons[key]
        self.embeddings.pop(key, None)
        self.edition += 1
        if self._database:
            self._unsaved[key] = None

    def _start_process(self) -> None:
        """After a fork, the parent stores what was unsaved, and its threads' locks are stuck."""
        self._lock, self._exchanging = threading.Lock(), threading.Lock()
        self._unsaved: dict[str, Lesson | None] = {}
        self._unsaved_counts: Counter[str] = Counter()


def notebook_for(learn: object) -> Notebook:
    """The notebook that a `learn` argument stands for."""
    if isinstance(learn, Notebook):
        return learn
    if learn is True or learn in (":memory:", "sqlite://", "sqlite:///:memory:"):
        return Notebook()
    if not isinstance(learn, str | Path):
        kind = type(learn).__name__
        raise InputError(f"learn must be True, False or a database's path or URL, not a {kind}.")
    return Notebook(learn)


def _start_in_child() -> None:
    for notebook in _notebooks:
        notebook._start_process()


@atexit.register
def _save_at_exit() -> None:
    for notebook in _notebooks:
        if notebook.is_stored and (notebook._unsaved or notebook._unsaved_counts):
            with suppress(StorageError):
                notebook.exchange()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_in_child)
