"""The students of one catalog, and the thread that keeps them up to date."""

import contextvars
import logging
import os
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Any

from routerchain.catalog import Catalog
from routerchain.classifier import Classifier
from routerchain.classifier.arrays import Floats
from routerchain.classifier.passages import WHOLE_CHARACTERS
from routerchain.core.deletions import mark_of
from routerchain.core.errors import InputError, LimitError, RouterChainError, excerpt
from routerchain.core.names import route_meant
from routerchain.core.workers import in_background
from routerchain.limits import CORRECTED_CHARACTERS, checked_question
from routerchain.routing.learning.bar import LEAST_TRIALS
from routerchain.routing.learning.lessons import Lesson, Menu
from routerchain.routing.learning.notebook import Notebook, notebook_for
from routerchain.routing.learning.pacing import paced
from routerchain.routing.learning.reading import Reader
from routerchain.routing.learning.student import Student
from routerchain.routing.learning.training import Trainer
from routerchain.routing.learning.watch import Watch

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
"""How soon a replica hears of what another was told."""
REST_SECONDS = 0.05
CHECKS_AT_ONCE = 4


class Learner:
    """With lessons from before, it is ready when it has been made. It never holds up an exit."""

    _checks: list[Future[Any]]
    _is_running: bool
    _edition: int
    """That of the notebook, when the students were last fitted to it."""

    def __init__(self, catalog: Catalog, classifier: Classifier, learn: object = True) -> None:
        self.__setstate__((catalog, classifier, notebook_for(learn)))

    def __getstate__(self) -> tuple[Catalog, Classifier, Notebook]:
        return self.catalog, self.reader.classifier, self.notebook

    def __setstate__(self, state: tuple[Catalog, Classifier, Notebook]) -> None:
        self.catalog, classifier, self.notebook = state
        self.reader, self.menu = Reader(classifier), Menu(self.catalog)
        self._trainer = Trainer(self.catalog, self.reader, self.notebook)
        self._students: dict[str, Student] = {}
        self._taught: dict[str, int] = {}
        self._watches: dict[str, Watch] = {}
        self._problem = ""
        self._start_process()
        self._refit()
        self.keep_up()

    def student(self, caller: str) -> Student | None:
        """None until there is one, and from a deletion until the refit that follows it."""
        student = self._students.get(caller) or self._students.get("")
        return student if student and student.erasures == self.notebook.erasures else None

    def watch(self, caller: str) -> Watch:
        return self._watches.get(caller) or self._watches.setdefault(caller, Watch())

    def teach(self, lesson: Lesson, poolings: Floats, was_sure: bool) -> None:
        """Take the LLM's answer. `was_sure` if the lesson's guess would have stood without it."""
        own = poolings.copy()  # a view would keep its whole batch's vectors alive
        is_new = self.notebook.teach(lesson, (self.reader.identity, own))
        agreed, watch = lesson.guess == lesson.destination, self.watch(lesson.caller)
        if was_sure and (agreed or is_new):  # saying a thing again casts no more doubt
            with self._lock:
                if lesson.source == "check":
                    watch.checked(agreed)
                is_outdated = watch.is_outdated(lesson.guess, lesson.destination)
            if is_outdated:
                self.notebook.discard(lambda old: _taught_like(old, lesson))
        self.keep_up()

    def correct(
        self, text: str, destination: str | None, caller: str = "", session: str | None = None
    ) -> str | None:
        """Keep a person's word, and return the destination as the catalog spells it."""
        if not checked_question(text).strip():
            raise InputError("A correction needs the question's text.")
        if len(text) > CORRECTED_CHARACTERS:
            raise LimitError(
                f"A corrected question may have {CORRECTED_CHARACTERS:,} characters, and this has "
                f"{len(text):,}."
            )
        if not isinstance(destination, str | None):
            raise InputError(f"A destination is a name or None, not {type(destination).__name__}.")
        name = route_meant(destination, self.catalog, "DEFAULT") if destination else destination
        if name is not None and name not in self.catalog:
            names = excerpt(", ".join(self.catalog), 400)
            raise InputError(f"There is no expert {excerpt(name, 60)}. The experts are: {names}.")
        guess = self.reader.classifier.decide(text)
        lesson = Lesson(text, name, "person", caller, mark_of(session) if session else None)
        self.notebook.correct(replace(lesson, guess=guess.destination, confidence=guess.confidence))
        self.keep_up()
        return name

    def check(self, ask: Callable[[], None]) -> None:
        """Run a check on no caller's behalf, unless the LLM is behind with earlier ones."""
        self._notice_fork()
        with self._lock:
            self._checks = [check for check in self._checks if not check.done()]
            if len(self._checks) < CHECKS_AT_ONCE:
                self._checks.append(contextvars.Context().run(in_background, ask))

    def wait(self) -> None:
        self._notice_fork()
        wait(list(self._checks))
        self.notebook.exchange()
        self._refit()

    def keep_up(self) -> None:
        """Start the thread, if there is work for it and it isn't running."""
        self._notice_fork()
        if self._is_behind and not self._wake.is_set():
            self._wake.set()
        with self._lock:
            if not self._is_running and (self._is_behind or self.notebook.is_stored):
                self._is_running = True
                arguments = weakref.ref(self), self._wake
                threading.Thread(
                    None, _work, "routerchain-learning", arguments, daemon=True
                ).start()

    @property
    def _is_behind(self) -> bool:
        return self._edition != self.notebook.edition

    def _catch_up(self) -> bool:
        """One round of the thread's work. Says whether there will be another.

        The thread stays when idle: each new one could take a malloc arena of its own, and keep it.
        """
        failed = False
        for work in (self.notebook.exchange, self._refit):
            try:
                work()
            except Exception as error:  # only our own messages are sure to quote no user
                own, failed = isinstance(error, RouterChainError), True
                problem = str(error) if own else type(error).__name__
                if problem != self._problem:
                    logger.warning("Learning is held up, and routing goes on: %s", problem)
                self._problem = problem
        if failed:
            time.sleep(POLL_SECONDS)
        else:
            self._problem = ""
        listens = self.notebook.hears_from_others
        with self._lock:
            self._is_running = listens or not failed
            return self._is_running

    def _refit(self) -> None:
        with self._fitting:
            edition, erasures = self.notebook.edition, self.notebook.erasures
            if edition == self._edition:
                return
            lessons, students = list(filter(_is_for_a_student, paced(self.notebook.lessons()))), {}
            for caller in dict.fromkeys(lesson.caller for lesson in lessons):
                own = [lesson for lesson in paced(lessons) if lesson.caller in ("", caller)]
                answers = sum(each.times for each in own)
                if answers < LEAST_TRIALS and not any(each.by_person for each in own):
                    continue
                taught = hash(tuple((each.id, each.created, each.times) for each in paced(own)))
                if caller in self._students and self._taught[caller] == taught:
                    students[caller] = replace(self._students[caller], erasures=erasures)
                else:
                    students[caller] = self._trainer.student(caller, own, erasures)
                    self._students, self._taught[caller] = self._students | students, taught
            self._trainer.keep_only(students, lessons)
            self._students, self._edition = students, edition

    def _notice_fork(self) -> None:
        if self._process != os.getpid():
            self._start_process()

    def _start_process(self) -> None:
        self._lock, self._fitting = threading.Lock(), threading.Lock()
        self._wake, self._is_running = threading.Event(), False
        self._checks = []
        self._process, self._edition = os.getpid(), -1


def _work(reference: "weakref.ref[Learner]", wake: threading.Event) -> None:
    """It holds the learner only during a round, and so ends when nothing else holds it."""
    while True:
        wake.wait(POLL_SECONDS)
        wake.clear()
        began, learner = time.monotonic(), reference()
        if learner is None or not learner._catch_up():
            return
        del learner
        time.sleep(min(REST_SECONDS + (time.monotonic() - began), POLL_SECONDS))


def _is_for_a_student(lesson: Lesson) -> bool:
    """A long text's correction, or one session's, holds for that very text alone."""
    return len(lesson.text) <= WHOLE_CHARACTERS and not (lesson.by_person and lesson.session)


def _taught_like(old: Lesson, refuting: Lesson) -> bool:
    return (old.destination, old.caller, old.by_person) == (refuting.guess, refuting.caller, False)
