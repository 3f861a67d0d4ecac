"""Keeping a student's fit in step with the lessons."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self, TypeVar

import numpy as np

from routerchain.catalog import Catalog
from routerchain.classifier.arrays import Floats
from routerchain.classifier.features import Point
from routerchain.classifier.passages import WHOLE_CHARACTERS
from routerchain.core.errors import excerpt
from routerchain.routing.learning.bar import RECENT_TRIALS, Bar
from routerchain.routing.learning.lessons import MOST_LESSONS, MOST_OWN, Lesson, Menu
from routerchain.routing.learning.notebook import CONFIRMED, Notebook
from routerchain.routing.learning.pacing import paced
from routerchain.routing.learning.reading import Reader, encoding
from routerchain.routing.learning.regression import BLOCK, Regression
from routerchain.routing.learning.student import Student

logger = logging.getLogger(__name__)
T = TypeVar("T")

RIDGES = {"llm": 1.0, "catalog": 0.1, "person": 0.1, "own": 3.0}
"""The smaller its ridge, the more closely a point's label is followed."""
CATALOG_TEXTS = 1_000
CORRECTIONS = 500
SLIP = 0.2
"""How far behind the best label a lesson's own must be, for it to be taken for a slip."""


class Row(NamedTuple):
    """What is known of one of the regression's points."""

    lesson: Lesson | None
    label: int
    lead: float = 0.0
    """How far ahead the best label was before this point was added, and if it was `label`."""
    agreed: bool = False


@dataclass(frozen=True)
class Fit:
    regression: Regression
    rows: tuple[Row, ...] = ()

    def extended(self, rows: Sequence[Row], points: Sequence[Point]) -> Self:
        """A lesson is tried on a fit that lacks the rest of its block. So the first blocks are
        small, or a router that reads its lessons all at once would think too little of itself."""
        regression, known, start = self.regression, list(self.rows), 0
        taught = sum(row.lesson is not None for row in known)
        while start < len(rows):
            size = min(max((taught + start) // 8, 4), BLOCK) if rows[start].lesson else BLOCK
            some, own = rows[start : start + size], points[start : start + size]
            start += size
            between = regression.kernel(own)
            scores = regression.scores(between)
            second, first = np.sort(scores)[:, -2:].T
            for row, lead, best in zip(some, first - second, scores.argmax(axis=1), strict=True):
                known.append(row._replace(lead=float(lead), agreed=bool(best == row.label)))
            labels = np.array([row.label for row in some])
            ridges = np.array([RIDGES[_author(row)] for row in some], np.float32)
            regression = regression.extended(own, between, labels, ridges)
        return type(self)(regression, tuple(known))

    def slips(self) -> frozenset[str]:
        """The LLM's lessons that a fit without them would contradict, the latest aside."""
        older = [i for i, row in enumerate(paced(self.rows)) if _author(row) == "llm"][
            :-RECENT_TRIALS
        ]
        if not older:
            return frozenset()
        regression, labels = self.regression, [self.rows[i].label for i in older]
        held_out = -regression.weights.T[older] / regression.inverse.diagonal()[older, np.newaxis]
        held_out[range(len(older)), labels] += 1
        behind = held_out.max(axis=1) - held_out[range(len(older)), labels]
        lessons = (self.rows[i].lesson for i in compress(older, behind > SLIP))
        return frozenset(lesson.id for lesson in lessons if lesson)

    def only(self, wanted: Sequence[bool]) -> Self:
        regression = self.regression
        for some in _blocks(np.flatnonzero(np.logical_not(wanted))[::-1].tolist()):
            regression = regression.without(np.array(some))
        return type(self)(regression, tuple(compress(self.rows, wanted)))


class Trainer:
    """Makes each caller's students for one state of the catalog. One thread uses it at a time."""

    def __init__(self, catalog: Catalog, reader: Reader, notebook: Notebook) -> None:
        self._catalog, self._reader, self._notebook = catalog, reader, notebook
        self._menu = Menu(catalog)
        self._destinations = (*catalog, None)
        self._labels = {name: label for label, name in enumerate(self._destinations)}
        self._fits: dict[str, Fit] = {}
        self._standing: dict[tuple[str, float], bool] = {}
        self._barred: dict[str, frozenset[str | None]] = {}

    def student(self, caller: str, lessons: Sequence[Lesson], erasures: int) -> Student:
        wanted = {_key(each): each for each in paced(self._usable(lessons))}
        fit = self._fits.get(caller) or self._catalog_fit
        fit = fit.only([not row.lesson or _key(row.lesson) in wanted for row in paced(fit.rows)])
        fitted = {_key(row.lesson) for row in paced(fit.rows) if row.lesson}
        new = [lesson for key, lesson in wanted.items() if key not in fitted]
        rows = [Row(lesson, self._labels[lesson.destination]) for lesson in new]
        self._fits[caller] = fit = fit.extended(
            rows, [self._point(lesson) for lesson in paced(new)]
        )

        self._notebook.slips[caller] = fit.slips()
        authors = np.array([_author(row) for row in paced(fit.rows)])
        trials = list(compress(fit.rows, authors == "llm"))
        bar = Bar.fit(
            np.array([row.lead for row in trials], np.float32),
            np.array([row.agreed for row in trials], bool),
        )
        confirmed = frozenset(
            number
            for number, row in enumerate(paced(fit.rows))
            if row.lesson and wanted[_key(row.lesson)].times >= CONFIRMED
        )
        student = Student(
            self._destinations,
            fit.regression.index,
            fit.regression.weights,
            np.where(authors == "own", -1, [row.label for row in fit.rows]),
            tuple(row.lesson.traits if row.lesson else frozenset() for row in paced(fit.rows)),
            confirmed,
            authors == "person",
            bar,
            erasures,
            has_room=len(lessons) < MOST_LESSONS and int((authors == "own").sum()) < MOST_OWN,
        )
        return replace(student, barred=self._failures(caller, student))

    def keep_only(self, callers: Collection[str], lessons: Sequence[Lesson]) -> None:
        """Let go of all that was worked out for other callers and lessons."""
        self._fits = {caller: fit for caller, fit in self._fits.items() if caller in callers}
        keys = map(_key, paced(lessons))
        self._standing = {key: self._standing[key] for key in keys if key in self._standing}

    def _usable(self, lessons: Sequence[Lesson]) -> list[Lesson]:
        """Oldest first. The catalog and people outrank the LLM."""
        own = sorted(
            filter(self._menu.has_destination, paced(lessons)), key=lambda each: each.created
        )
        corrections = [each for each in own if each.by_person]
        corrected = {each.wording for each in corrections}
        answers = [each for each in paced(own) if not each.by_person and self._stands(each)]
        if corrected:
            answers = [each for each in answers if each.wording not in corrected]
        return [*corrections[-CORRECTIONS:], *answers]

    def _stands(self, lesson: Lesson) -> bool:
        if lesson.catalog == self._menu.digest:
            return True
        if _key(lesson) not in self._standing:
            classifier = self._reader.classifier
            (now,) = classifier.decide_many(
                [lesson.text], embedded={lesson.text: self._poolings(lesson)}
            )
            overruled = classifier.is_example(lesson.text) and now.destination != lesson.destination
            self._standing[_key(lesson)] = not (overruled or self._menu.has_new_rival(lesson, now))
        return self._standing[_key(lesson)]

    def _failures(self, caller: str, student: Student) -> frozenset[str | None]:
        barred: set[str | None] = set()
        for text, expected, point, favourite in paced(self._tests):
            opinion = student.opinion(text, point, favourite)
            if opinion.sure and opinion.destination != expected:
                if opinion.destination not in barred | self._barred.get(caller, frozenset()):
                    logger.warning(
                        "What was learned of %s is not in use: it would take the test %s.",
                        opinion.destination or "the default",
                        excerpt(text, 60),
                    )
                barred.add(opinion.destination)
        self._barred[caller] = frozenset(barred)
        return self._barred[caller]

    def _point(self, lesson: Lesson) -> Point:
        return self._reader.point(lesson.text, self._poolings(lesson))

    def _poolings(self, lesson: Lesson) -> Floats:
        identity, poolings = self._notebook.embeddings.get(lesson.id, (None, None))
        if poolings is None or identity != self._reader.identity:
            poolings = self._embed(lesson.text)
            self._notebook.remember(lesson, (self._reader.identity, poolings))
        return poolings

    def _embed(self, text: str) -> Floats:
        with encoding:
            return self._reader.embed(text, {})

    @cached_property
    def _catalog_fit(self) -> Fit:
        """Of a large catalog, the first few texts of each expert."""
        classifier, seen = self._reader.classifier, Counter[int]()
        examples = classifier._examples
        ranked = []
        for row in examples.rows:
            seen[row.label] += 1
            ranked.append((seen[row.label], row.text, examples.destinations[row.label]))
        chosen = sorted(ranked, key=lambda each: each[0])[:CATALOG_TEXTS]
        texts = [text for _, text, _ in chosen]
        points = list(map(self._reader.point, texts, classifier._encoder.cached_embeddings(texts)))
        rows = [Row(None, self._labels[name]) for _, _, name in chosen]
        return Fit(Regression(len(self._destinations))).extended(rows, points)

    @cached_property
    def _tests(self) -> list[tuple[str, str | None, Point, str | None]]:
        """Each with its right destination, its point, and the classifier's choice."""
        classifier, tests = self._reader.classifier, []
        for name, expert in [*self._catalog.items(), (None, self._catalog.default)]:
            for text in (each for each in expert.tests if len(each) <= WHOLE_CHARACTERS):
                poolings = self._embed(text)
                (first,) = classifier.decide_many([text], embedded={text: poolings})
                tests.append((text, name, self._reader.point(text, poolings), first.destination))
        return tests


def _author(row: Row) -> str:
    if row.lesson is None:
        return "catalog"
    return "llm" if row.lesson.source == "check" else row.lesson.source


def _key(lesson: Lesson) -> tuple[str, float]:
    return lesson.id, lesson.created


def _blocks(values: Sequence[T]) -> Iterator[Sequence[T]]:
    return (values[start : start + BLOCK] for start in range(0, len(values), BLOCK))
