"""Reading one message or one answer. Each is read once, however often a client sends it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import regex

from routerchain.catalog import Catalog
from routerchain.classifier import Classifier
from routerchain.classifier.arrays import Floats
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.features import Embedded, embed_missing
from routerchain.classifier.passages import WHOLE_CHARACTERS, split_passages
from routerchain.classifier.subjects import Subjects
from routerchain.core.history import Turn
from routerchain.core.reasoning import split_reasoning
from routerchain.core.text import clip, well_formed
from routerchain.routing.conversations.memory import Recent
from routerchain.routing.conversations.moves import Move, Moves
from routerchain.routing.conversations.sketches import Sketch, Sketcher

_EXPERTS_SAMPLED = 20
_REMEMBERED = 2048
_ANSWER_CHARACTERS = 240
_CLOSING_CHARACTERS = 200
_QUESTION_MARK = regex.compile(r"[?؟](?![a-z]+=)|？")  # but not the one in a URL


class Wording(NamedTuple):
    """What the encoder makes of a message."""

    move: Move
    vector: Floats | None
    """Where it lies among the experts' subjects, if it was embedded."""
    asks: bool
    coverage: float
    foreignness: float
    """How much less of it the encoder covers than of the catalog."""


class Answer(NamedTuple):
    sketch: Sketch
    asks: bool


class Exchange(NamedTuple):
    """An earlier turn, whose texts are read only if they are asked for."""

    turn: Turn
    expert: str | None
    """None also where that isn't known."""
    reader: "Reader"
    embedded: Embedded

    @property
    def question(self) -> Sketch:
        return self.reader.sketch(self.turn.input, self.embedded)

    @property
    def answer(self) -> Answer:
        return self.reader.answer(self.turn.text, self.embedded)

    @property
    def move(self) -> Move:
        """By its words alone: an earlier message isn't worth embedding again."""
        return self.reader.moves.of(_head(self.turn.input), None, 0.0)


class Reader:
    """What it keeps of a text depends on that text alone, so all users can share it."""

    def __init__(self, catalog: Catalog, encoder: Encoder, classifier: Classifier) -> None:
        self._catalog, self._encoder, self._classifier = catalog, encoder, classifier
        self._wordings: Recent[Wording] = Recent(_REMEMBERED)
        self._sketches: Recent[Sketch] = Recent(_REMEMBERED)
        self._answers: Recent[Answer] = Recent(_REMEMBERED)

    def prefetch(self, text: str, turns: Sequence[Turn], embedded: Embedded) -> None:
        """From a provider, get what a message and its turns need in a single request."""
        if self._sketcher.is_static:
            return
        asked = [turn.input for turn in turns if not self._sketches.get(hash(turn.input))]
        answers = [turn.text for turn in turns if not self._answers.get(hash(turn.text))]
        if wanted := list(filter(str.strip, [*map(clipped, asked), *map(_gist, answers)])):
            texts = list(dict.fromkeys([_head(text), clipped(text), *wanted]))
            embedded.update(zip(texts, self._encoder.document_embeddings(texts), strict=True))
            for turn in turns:  # so that they aren't fetched again
                self.sketch(turn.input, embedded)
                self.answer(turn.text, embedded)

    def wording(self, text: str, embedded: Embedded) -> Wording:
        """Of a message that has been classified. If that took no embedding, nor does this."""
        if (wording := self._wordings.get(hash(text))) is None:
            head = _head(text)
            coverage = self._encoder.coverage(head)
            if head != text:
                embed_missing([head], self._encoder, embedded)
            poolings = embedded.get(head) if coverage else None
            move = self.moves.of(head, poolings, coverage)
            vector = None if poolings is None else self.subjects.vector(poolings, coverage)
            foreignness = max(self._catalog_coverage - coverage, 0.0)
            wording = Wording(move, vector, _asks(text), coverage, foreignness)
            self._wordings.put(hash(text), wording)
        return wording

    def has_read(self, text: str) -> bool:
        """Whether a message's `wording` is at hand, and so needs no embedding."""
        return self._wordings.get(hash(text)) is not None

    def sketch(self, text: str, embedded: Embedded) -> Sketch:
        if (sketch := self._sketches.get(hash(text))) is None:
            sketch = self._sketcher.of(clipped(text), embedded)
            self._sketches.put(hash(text), sketch)
        return sketch

    def answer(self, text: str, embedded: Embedded) -> Answer:
        if (answer := self._answers.get(hash(text))) is None:
            gist = _gist(text)
            answer = Answer(self._sketcher.of(gist, embedded), _asks(gist))
            self._answers.put(hash(text), answer)
        return answer

    # Made on first use, so that a program that has no conversations pays nothing.
    @cached_property
    def subjects(self) -> Subjects:
        return Subjects(self._classifier._model.full, list(self._catalog))

    @cached_property
    def moves(self) -> Moves:
        return Moves(self._encoder)

    @cached_property
    def _catalog_coverage(self) -> float:
        experts = islice(self._catalog.values(), _EXPERTS_SAMPLED)
        texts = [text for each in experts for text in each.examples[:3] or [each.description]]
        return fmean(map(self._encoder.coverage, texts))

    @cached_property
    def _sketcher(self) -> Sketcher:
        return Sketcher(self._catalog, self._encoder)


def _asks(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text[-_CLOSING_CHARACTERS:]))


def clipped(message: str) -> str:
    """As much of a message as the classifier reads in one piece."""
    return well_formed(clip(message, WHOLE_CHARACTERS))


def _gist(answer: str) -> str:
    return well_formed(clip(split_reasoning(answer)[1], _ANSWER_CHARACTERS))


def _head(text: str) -> str:
    """All of a short message, or the start of a long one: a text that the classifier embeds."""
    if len(text) > WHOLE_CHARACTERS:
        text = split_passages(text.lstrip()[: 2 * WHOLE_CHARACTERS])[0]
    return well_formed(text)
