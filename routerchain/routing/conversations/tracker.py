"""Following a conversation from turn to turn, whether or not its decisions were stored."""

from dataclasses import replace
from typing import NamedTuple

from routerchain.catalog import Catalog
from routerchain.classifier import Classifier
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.features import Embedded
from routerchain.classifier.passages import WHOLE_CHARACTERS
from routerchain.core.decision import Decision
from routerchain.core.history import Turn
from routerchain.core.router import Question
from routerchain.core.text import clip, well_formed
from routerchain.routing.conversations.belief import Weights
from routerchain.routing.conversations.conversation import Conversation, Routed
from routerchain.routing.conversations.memory import LOOK_BACK, Recent, turn_key
from routerchain.routing.conversations.reading import Reader
from routerchain.routing.doubts import doubted
from routerchain.routing.keywords import Keywords

_REMEMBERED_DECISIONS = 10_000
_LEAST_WINDOW = 4


class _Kept(NamedTuple):
    routed: Routed
    previous: int | None
    """The key of the turn before."""


class Tracker:
    """A client's messages carry no decisions. Those made here are remembered, and any others are
    made again."""

    def __init__(
        self, catalog: Catalog, encoder: Encoder, classifier: Classifier, keywords: Keywords
    ) -> None:
        self.weights = Weights.load()
        self._catalog, self._keywords = catalog, keywords
        self._reader = Reader(catalog, encoder, classifier)
        self._decisions: Recent[_Kept] = Recent(_REMEMBERED_DECISIONS)

    def prefetch(self, question: Question, embedded: Embedded) -> None:
        self._reader.prefetch(question.text, question.history._as_given(LOOK_BACK), embedded)

    def revise(
        self, question: Question, alone: Decision, classifier: Classifier, embedded: Embedded
    ) -> Decision:
        """The decision for a question in its conversation, given the one for it `alone`."""
        conversation = Conversation(self._catalog, self._reader, self.weights, classifier, embedded)
        if conversation.stands_alone(question.text, alone):
            return alone
        turns, threshold = question.history._as_given(LOOK_BACK), classifier.threshold
        known = self._recalled(question, turns, threshold)
        lost = self._lost(question.text, turns, known, conversation)
        for index, (turn, routed) in enumerate(zip(turns, known, strict=True)):
            if index in lost:
                routed = self._route_again(turn.input, lost[index], conversation)
                self._keep(question, threshold, routed, back=len(turns) - index)
            conversation.add(turn, routed)
        routed = conversation.route(question.text, alone)
        if routed.is_guess:
            self._keep(question, threshold, routed)
        return routed.decision

    def remember(self, question: Question, decision: Decision, threshold: float) -> None:
        """Keep a question's final decision, for when a client sends the turn back."""
        kept = self._decisions.get(turn_key(question, threshold))
        if kept is None or kept.routed.decision != _without_text(decision):
            kept = self._keep(question, threshold, Routed(decision))
        if len(question.history._as_given(_LEAST_WINDOW)) == _LEAST_WINDOW:
            # A client that sends only its latest turns will have dropped the oldest by then.
            self._decisions.put(~turn_key(question, threshold, dropped=1), kept)

    def _recalled(
        self, question: Question, turns: tuple[Turn, ...], threshold: float
    ) -> list[Routed | None]:
        """Each turn's stored decision, or else the one that was remembered for it."""
        known: list[Routed | None] = []
        key = None
        for back, turn in enumerate(reversed(turns), 1):
            key = turn_key(question, threshold, back) if key is None else key
            routed, key = self._decisions.get(key) or self._decisions.get(~key) or (None, None)
            known.append(Routed(turn.decision) if turn.decision else routed)
        return known[::-1]

    def _lost(
        self,
        text: str,
        turns: tuple[Turn, ...],
        known: list[Routed | None],
        conversation: Conversation,
    ) -> dict[int, Decision]:
        """The turns that must be decided again, by their place, and each one's decision alone.

        What came before an expert's topic began matters only to a message that goes back to it.
        """
        lost, classifier = {}, conversation.classifier
        for index, turn in reversed(list(enumerate(turns))):
            if routed := known[index]:
                has_begun = routed.decision.destination is not None
            elif (said := turn.input).strip():
                texts = [well_formed(clip(said, WHOLE_CHARACTERS))]
                (alone,) = classifier.decide_many(texts, embedded=conversation.embedded)
                lost[index] = doubted(said, alone, self._catalog, classifier)
                has_begun = conversation.opens_a_topic(said, lost[index])
            else:
                continue
            if has_begun and not conversation.goes_back(text):
                break
        return lost

    def _route_again(self, text: str, alone: Decision, conversation: Conversation) -> Routed:
        if self._keywords and (matched := self._keywords.decide(text)).sure:
            return Routed(matched)
        decision, is_guess = conversation.route(text, alone)
        return Routed(decision, is_guess or not decision.sure)

    def _keep(self, question: Question, threshold: float, routed: Routed, back: int = 0) -> _Kept:
        is_first = len(question.history._as_given(back + 1)) == back
        previous = None if is_first else turn_key(question, threshold, back + 1)
        kept = _Kept(Routed(_without_text(routed.decision), routed.is_guess), previous)
        self._decisions.put(turn_key(question, threshold, back), kept)
        return kept


def _without_text(decision: Decision) -> Decision:
    has_text = decision.nearest or decision.next_inputs is not None
    return replace(decision, nearest=(), next_inputs=None) if has_text else decision
