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
from routerchain.core.text import clip
from routerchain.routing.conversations.belief import Exchange, Message
from routerchain.routing.conversations.memory import Recent, digest
from routerchain.routing.conversations.moves import Move, Moves
from routerchain.routing.conversations.sketches import Sketcher

_EXPERTS_SAMPLED = 20
_REMEMBERED = 4096
_ANSWER_CHARACTERS = 160
_CLOSING_CHARACTERS = 200
_QUESTION_MARK = regex.compile(r"[?؟](?![a-z]+=)|？")  # but not the one in a URL


class Reader:
    """What it keeps of a text depends on that text alone, so all users can share it."""

    def __init__(self, catalog: Catalog, encoder: Encoder) -> None:
        self._catalog, self._encoder = catalog, encoder
        self._known_moves: Recent[Move] = Recent(_REMEMBERED)
        self._known_decisions: Recent[Decision] = Recent(_REMEMBERED)

    def prefetch(self, text: str, turns: Sequence[Turn], embedded: Embedded) -> None:
        """From a provider, get what a message and its turns need in a single request."""
        texts = [each for turn in turns for each in (turn.input, _gist(turn.text))]
        if wanted := self._sketcher.to_embed(texts):
            texts = list(dict.fromkeys([_head(text), *wanted]))
            embedded.update(zip(texts, self._encoder.document_embeddings(texts), strict=True))

    def message(self, text: str, alone: Decision, embedded: Embedded) -> Message:
        coverage = self._encoder.coverage(_head(text))
        return Message(
            alone,
            self.move(text, embedded),
            self._sketcher.of(text, embedded),
            asks(text),
            coverage,
            max(self._catalog_coverage - coverage, 0.0),
        )

    def move(self, text: str, embedded: Embedded) -> Move:
        head = _head(text)
        if (move := self._known_moves.get(key := digest(head))) is None:
            embed_missing([head], self._encoder, embedded)
            move = self._moves.of(head, embedded.get(head))
            self._known_moves.put(key, move)
        return move

    def exchange(self, turn: Turn, expert: str | None, embedded: Embedded) -> Exchange:
        gist = _gist(turn.text)
        question, answer = (self._sketcher.of(text, embedded) for text in (turn.input, gist))
        return Exchange(expert, question, answer, asks(turn.text), len(gist))

    def classified(
        self, text: str, classifier: Classifier, embedded: Embedded, respell: bool = True
    ) -> Decision:
        """What the classifier makes of a bounded part of an earlier text."""
        text = clip(text, WHOLE_CHARACTERS)
        key = digest(f"{classifier.threshold} {respell} {text}")
        if (decision := self._known_decisions.get(key)) is None:
            (decision,) = classifier.decide_many([text], embedded=embedded, respell=respell)
            self._known_decisions.put(key, decision)
        return decision

    def answer(self, turn: Turn, classifier: Classifier, embedded: Embedded) -> Decision:
        """An answer is not respelt: the words that its gist cuts would look like slips."""
        return self.classified(_gist(turn.text), classifier, embedded, respell=False)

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
        return Sketcher(self._encoder)


def asks(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text[-_CLOSING_CHARACTERS:]))


def _gist(answer: str) -> str:
    return clip(answer, _ANSWER_CHARACTERS)


def _head(text: str) -> str:
    """All of a short message, or the start of a long one: a text that the classifier embeds."""
    if len(text) <= WHOLE_CHARACTERS:
        return text
    return split_passages(text.lstrip()[: 2 * WHOLE_CHARACTERS])[0]
