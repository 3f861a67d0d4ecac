"""Reading one message or one answer. Each is read once, however often a client sends it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from statistics import fmean

import regex

from routerchain.catalog import Catalog
from routerchain.classifier import Classifier
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.features import Embedded, embed_missing
from routerchain.classifier.passages import WHOLE_CHARACTERS, split_passages
from routerchain.core.decision import Decision
from routerchain.core.history import Turn
from routerchain.core.reasoning import split_reasoning
from routerchain.core.text import clip, well_formed
from routerchain.routing.conversations.belief import Answer, Message
from routerchain.routing.conversations.memory import Recent
from routerchain.routing.conversations.moves import Move, Moves
from routerchain.routing.conversations.sketches import Sketch, Sketcher

_EXPERTS_SAMPLED = 20
_REMEMBERED = 2048
_MESSAGE_CHARACTERS = 600
_ANSWER_CHARACTERS = 240
_ENCODED_BYTES = 90
"""Of an answer. That is about as many tokens in any script, and as many as a question has."""
_CLOSING_CHARACTERS = 200
_QUESTION_MARK = regex.compile(r"[?؟](?![a-z]+=)|？")  # but not the one in a URL


class Reader:
    """What it keeps of a text depends on that text alone, so all users can share it."""

    def __init__(self, catalog: Catalog, encoder: Encoder) -> None:
        self._catalog, self._encoder = catalog, encoder
        self._known_moves: Recent[Move] = Recent(_REMEMBERED)
        self._known_sketches: Recent[Sketch] = Recent(_REMEMBERED)
        self._known_answers: Recent[Answer] = Recent(_REMEMBERED)
        self._known_decisions: Recent[Decision] = Recent(_REMEMBERED)

    def prefetch(self, text: str, turns: Sequence[Turn], embedded: Embedded) -> None:
        """From a provider, get what a message and its turns need in a single request."""
        if self._sketcher.is_static:
            return
        new = [turn for turn in turns if not self._known_answers.get(hash(turn.text))]
        asked = [turn.input for turn in turns if not self._known_sketches.get(hash(turn.input))]
        texts = [*(clip(each, _MESSAGE_CHARACTERS) for each in asked), *map(_gist, new)]
        if wanted := [each for each in texts if each.strip()]:
            texts = list(dict.fromkeys([_head(text), *map(well_formed, wanted)]))
            embedded.update(zip(texts, self._encoder.document_embeddings(texts), strict=True))

    def message(self, text: str, alone: Decision, embedded: Embedded) -> Message:
        coverage = self._encoder.coverage(_head(text))
        return Message(
            alone,
            self.move(text, embedded),
            self.sketch(text, embedded),
            asks(text),
            coverage,
            max(self._catalog_coverage - coverage, 0.0),
        )

    def move(self, text: str, embedded: Embedded) -> Move:
        if (move := self._known_moves.get(hash(text))) is None:
            head = well_formed(_head(text))
            embed_missing([head], self._encoder, embedded)
            move = self._moves.of(head, embedded.get(head))
            self._known_moves.put(hash(text), move)
        return move

    def sketch(self, text: str, embedded: Embedded) -> Sketch:
        if (sketch := self._known_sketches.get(hash(text))) is None:
            sketch = self._sketcher.of(well_formed(clip(text, _MESSAGE_CHARACTERS)), embedded)
            self._known_sketches.put(hash(text), sketch)
        return sketch

    def answer(self, turn: Turn, embedded: Embedded) -> Answer:
        if (answer := self._known_answers.get(hash(turn.text))) is None:
            gist = _gist(turn)
            answer = Answer(self._sketcher.of(gist, embedded), asks(gist), len(gist))
            self._known_answers.put(hash(turn.text), answer)
        return answer

    def classified(
        self, text: str, classifier: Classifier, embedded: Embedded, respell: bool = True
    ) -> Decision:
        """What the classifier makes of a bounded part of an earlier text."""
        text = well_formed(clip(text, WHOLE_CHARACTERS))
        key = hash((classifier.threshold, respell, text))
        if (decision := self._known_decisions.get(key)) is None:
            (decision,) = classifier.decide_many([text], embedded=embedded, respell=respell)
            self._known_decisions.put(key, decision)
        return decision

    def classified_answer(self, turn: Turn, classifier: Classifier, embedded: Embedded) -> Decision:
        """An answer is not respelt: the words that are cut would look like slips."""
        text = _gist(turn)
        if self._sketcher.is_static:  # otherwise the whole gist has been embedded already
            text = text.encode()[:_ENCODED_BYTES].decode(errors="ignore")
        return self.classified(text, classifier, embedded, respell=False)

    # Made on first use, so that a program that has no conversations pays nothing.
    @cached_property
    def _moves(self) -> Moves:
        return Moves(self._catalog, self._encoder)

    @cached_property
    def _catalog_coverage(self) -> float:
        experts = islice(self._catalog.values(), _EXPERTS_SAMPLED)
        texts = [text for each in experts for text in each.examples[:3] or [each.description]]
        return fmean(map(self._encoder.coverage, texts))

    @cached_property
    def _sketcher(self) -> Sketcher:
        return Sketcher(self._catalog, self._encoder)


def asks(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text[-_CLOSING_CHARACTERS:]))


def _gist(turn: Turn) -> str:
    return well_formed(clip(split_reasoning(turn.text)[1], _ANSWER_CHARACTERS))


def _head(text: str) -> str:
    """All of a short message, or the start of a long one: a text that the classifier embeds."""
    if len(text) <= WHOLE_CHARACTERS:
        return text
    return split_passages(text.lstrip()[: 2 * WHOLE_CHARACTERS])[0]
