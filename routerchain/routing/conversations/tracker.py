"""Following a conversation from turn to turn, whether or not its decisions were stored."""

from dataclasses import replace

from routerchain.catalog import Catalog
from routerchain.classifier import Classifier
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.features import Embedded
from routerchain.core.decision import Decision
from routerchain.core.history import Turn
from routerchain.core.router import Question
from routerchain.routing.conversations.belief import Weights
from routerchain.routing.conversations.conversation import Conversation, Routed
from routerchain.routing.conversations.memory import Recent, turn_keys
from routerchain.routing.conversations.reading import Reader
from routerchain.routing.keywords import Keywords

LOOK_BACK = 10
"""The most turns that are read, however long the conversation."""

_REMEMBERED_DECISIONS = 10_000
_LEAST_WINDOW = 4
_TRIMMED = b"trimmed"


class Tracker:
    """A client's messages carry no decisions. Those made here are remembered, and any others are
    made again."""

    def __init__(self, catalog: Catalog, encoder: Encoder, keywords: Keywords) -> None:
        self.weights = Weights.load()
        self._catalog, self._keywords, self._reader = catalog, keywords, Reader(catalog, encoder)
        self._decisions: Recent[Routed] = Recent(_REMEMBERED_DECISIONS)

    def prefetch(self, question: Question, embedded: Embedded) -> None:
        self._reader.prefetch(question.text, question.history.turns[-LOOK_BACK:], embedded)

    def revise(
        self, question: Question, alone: Decision, classifier: Classifier, embedded: Embedded
    ) -> Decision:
        """The decision for a question in its conversation, given the one for it `alone`."""
        turns = question.history.turns[-LOOK_BACK:]
        *keys, own_key = turn_keys(question, classifier.threshold, LOOK_BACK)
        known = [self._recalled(turn, key) for turn, key in zip(turns, keys, strict=True)]
        # What came before a known expert's turn can't change the topic, so it isn't decided again.
        start = max((i for i, r in enumerate(known) if r and r.decision.destination), default=0)

        conversation = Conversation(
            self._catalog, self._reader, self.weights, classifier, self._keywords, embedded
        )
        for index, (turn, key, routed) in enumerate(zip(turns, keys, known, strict=True)):
            if routed is None and index >= start and turn.input.strip():
                routed = conversation.route_again(turn.input)
                self._keep(key, routed)
            conversation.add(turn, routed)
        routed = conversation.route(question.text, alone)
        if routed.is_guess:
            self._keep(own_key, routed)
        return routed.decision

    def remember(self, question: Question, decision: Decision, threshold: float) -> None:
        """Keep a question's final decision, for when a client sends the turn back."""
        (key,) = turn_keys(question, threshold, 0)
        routed = self._decisions.get(key)
        if routed is None or routed.decision != _without_text(decision):
            routed = Routed(decision)
        self._keep(key, routed)
        if len(question.history.turns) >= _LEAST_WINDOW:
            # A client that sends only its latest turns will have dropped the oldest by then.
            (key,) = turn_keys(question, threshold, 0, dropped=1)
            self._keep(_TRIMMED + key, routed)

    def _recalled(self, turn: Turn, key: bytes) -> Routed | None:
        if turn.decision:
            return Routed(turn.decision)
        return self._decisions.get(key) or self._decisions.get(_TRIMMED + key)

    def _keep(self, key: bytes, routed: Routed) -> None:
        self._decisions.put(key, Routed(_without_text(routed.decision), routed.is_guess))


def _without_text(decision: Decision) -> Decision:
    has_text = decision.nearest or decision.next_inputs is not None
    return replace(decision, nearest=(), next_inputs=None) if has_text else decision
