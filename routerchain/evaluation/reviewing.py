"""The stored questions that are most worth a person's minute, and moving them into the catalog."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

from routerchain.catalog import Catalog, CatalogSource
from routerchain.catalog.expert import DEFAULT
from routerchain.catalog.names import text_key
from routerchain.catalog.writing import edit_catalog
from routerchain.classifier import load_encoder
from routerchain.core.errors import InputError, excerpt
from routerchain.core.names import match_name
from routerchain.evaluation.clusters import clusters_of
from routerchain.routing.building import Learn
from routerchain.routing.learning.lessons import Lesson, Menu
from routerchain.routing.learning.notebook import notebook_for
from routerchain.routing.learning.progress import Progress

Kind: TypeAlias = Literal["correction", "disagreement", "fallbacks"]
Use: TypeAlias = Literal["example", "negative", "test"]

_CONFIDENT = 0.6
_LEAST_GROUP = 3
_QUESTIONS_OF_A_GROUP = 5


@dataclass(frozen=True, slots=True)
class Item:
    """One thing to look at."""

    id: str
    kind: Kind
    questions: tuple[str, ...]
    """One question, or the most typical of a group of fallbacks."""
    destination: str | None
    """Where the person or the LLM sent it."""
    guess: str | None
    """Where the router would have, and how sure of that it was."""
    confidence: float
    asked: int
    """The number of stored questions, or of like corrections, that it stands for."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"questions": list(self.questions)}


class Review:
    """What a router has been taught, for the catalog's owner to accept or reject.

    It shows the questions of all callers, so it is not for the callers themselves.

    Args:
        catalog: A `Catalog`, its path, or the name of a bundled one.
        learn: The path or URL of the database that the router was given as `learn`.
        embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
    """

    def __init__(self, catalog: CatalogSource, learn: Learn, embeddings: Any = None) -> None:
        self._catalog, self._embeddings = Catalog.load(catalog), embeddings
        self._notebook = notebook_for(learn)

    def progress(self) -> Progress:
        return Progress.of(self._notebook.stored_counts())

    def items(self) -> list[Item]:
        """Corrections, then groups of fallbacks, then disagreements; in each, the weightiest first.

        What the catalog already has, as an example or a test, is left out.
        """
        self._notebook.exchange()
        menu, experts = Menu(self._catalog), self._catalog.with_default()
        listed = {text_key(text) for each in experts for text in each.examples + each.tests}
        lessons = [
            lesson
            for lesson in sorted(self._notebook.lessons(), key=lambda each: -each.created)
            if menu.has_destination(lesson) and text_key(lesson.text) not in listed
        ]
        corrected = {text_key(each.text) for each in lessons if each.by_person}
        answers = [each for each in lessons if text_key(each.text) not in corrected]
        disputed = [e for e in answers if e.guess != e.destination and e.confidence >= _CONFIDENT]
        # A failed check comes first: its question was answered by the expert in `guess`.
        disputed.sort(key=lambda each: (each.source != "check", -each.confidence))
        return [
            *_merged("correction", [each for each in lessons if each.by_person]),
            *sorted(self._fallbacks(answers), key=lambda item: -item.asked),
            *_merged("disagreement", disputed),
        ]

    def accept(self, item: Item, use: Use = "example", destination: str | None = None) -> str:
        """Write an item's questions into the catalog, and return the name of their expert.

        `destination` overrules the item's own. A negative is an example of the default's.
        """
        if use not in ("example", "negative", "test"):
            raise InputError(f"use must be 'example', 'negative' or 'test', not {use!r}.")
        wanted = destination or (DEFAULT if use == "negative" else item.destination or DEFAULT)
        name = match_name(wanted, [*self._catalog, DEFAULT])
        if name is None:
            raise InputError(f"The catalog has no expert named {excerpt(wanted)}.")
        if use == "negative" and name != DEFAULT:
            raise InputError("A negative belongs to no expert. Accept it as an example or a test.")
        with edit_catalog(self._catalog) as edit:
            edit.add_examples(name, item.questions, key="tests" if use == "test" else "examples")
        self._catalog = Catalog.load(self._catalog.path or self._catalog)
        self._discard(item, keeping=name)
        return name

    def reject(self, item: Item) -> None:
        """Remove what was taught of the item's questions. A correction then no longer holds."""
        self._discard(item, keeping=None)

    def _discard(self, item: Item, keeping: str | None) -> None:
        questions = set(map(text_key, item.questions))

        def is_unwanted(lesson: Lesson) -> bool:
            if text_key(lesson.text) not in questions:
                return False
            if keeping is None:
                return lesson.destination == item.destination
            return (lesson.destination or DEFAULT) != keeping

        self._notebook.discard(is_unwanted)
        self._notebook.exchange()

    def _fallbacks(self, answers: Sequence[Lesson]) -> Iterator[Item]:
        texts = list(dict.fromkeys(each.text for each in answers if each.destination is None))
        if len(texts) < _LEAST_GROUP:
            return
        experts = self._catalog.values()
        others = [text for each in experts for text in each.examples or [each.description]]
        encoder = load_encoder(self._embeddings, self._catalog)
        for group in clusters_of(texts, others, encoder, None):
            if len(group) >= _LEAST_GROUP:
                shown = tuple(group[:_QUESTIONS_OF_A_GROUP])
                yield Item(_id(*sorted(shown)), "fallbacks", shown, None, None, 0.0, len(group))


def _merged(kind: Kind, lessons: Sequence[Lesson]) -> list[Item]:
    """One item for all who said the same of a question."""
    alike: dict[str, list[Lesson]] = {}
    for each in lessons:
        alike.setdefault(_id(kind, text_key(each.text), each.destination), []).append(each)
    items = [
        Item(key, kind, (one.text,), one.destination, one.guess, one.confidence, 1 + len(rest))
        for key, (one, *rest) in alike.items()
    ]
    return sorted(items, key=lambda item: -item.asked)


def _id(*parts: str | None) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:8]
