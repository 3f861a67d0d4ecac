"""Following a conversation from turn to turn, whether or not its decisions were stored."""

from dataclasses import replace

from routerchain.catalog import Catalog
from routerchain.classifier import Classifier
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.features import Embedded
from routerchain.classifier.passages import WHOLE_CHARACTERS
from routerchain.core.decision import Decision
from routerchain.core.history import Turn
from routerchain.core.router import Question
from routerchain.routing.conversations.belief import Weights
from routerchain.routing.conversations.conversation import Conversation, Routed
from routerchain.routing.conversations.memory import LOOK_BACK, Memory, Recent
from routerchain.routing.conversations.reading import Reader, clipped
from routerchain.routing.doubts import doubted
from routerchain.routing.keywords import Keywords

_REMEMBERED_DECISIONS = 10_000
_REMEMBERED_TEXTS = 2048


class Tracker:
    """A client's messages carry no decisions. Those made here are remembered, and any others are
    made again."""

    def __init__(
        self, catalog: Catalog, encoder: Encoder, classifier: Classifier, keywords: Keywords
    ) -> None:
        self.weights = Weights.load()
        self._catalog, self._keywords = catalog, keywords
        self._reader = Reader(catalog, encoder, classifier)
        self._decisions: Memory[Routed] = Memory(_REMEMBERED_DECISIONS)
        self._lone_decisions: Recent[Decision] = Recent(_REMEMBERED_TEXTS)

    def prefetch(self, question: Question, embedded: Embedded) -> None:
        self._reader.prefetch(question.text, question.history._as_given(LOOK_BACK), embedded)

    def revise(
        self, question: Question, alone: Decision, classifier: Classifier, embedded: Embedded
    ) -> Decision:
        """The decision for a question in its conversation, given the one for it `alone`."""
        conversation = Conversation(self._catalog, self._reader, self.weights, classifier, embedded)
        if conversation.stands_alone(question.text, alone):
            return alone
        turns = question.history._as_given(LOOK_BACK)
        places = self._decisions.places(question, classifier.threshold)
        known = [Routed(turn.decision) if turn.decision else None for turn in turns]
        if None in known:
            remembered = self._decisions.earlier(places, len(turns))
            known = [stored or other for stored, other in zip(known, remembered, strict=True)]
        lost = self._lost(question.text, turns, known, conversation)
        for index, (turn, routed) in enumerate(zip(turns, known, strict=True)):
            if index in lost:
                routed = self._route_again(turn.input, lost[index], conversation)
                self._decisions.keep(places, routed, back=len(turns) - index)
            conversation.add(turn, routed)
        decision, is_guess = conversation.route(question.text, alone)
        if is_guess:
            self._decisions.keep(places, Routed(_without_text(decision), is_guess))
        return decision

    def remember(self, question: Question, decision: Decision, threshold: float) -> None:
        """Keep a question's final decision, for when a client sends the turn back."""
        places, decision = self._decisions.places(question, threshold), _without_text(decision)
        if (kept := self._decisions.own(places)) is None or kept.decision != decision:
            self._decisions.keep(places, Routed(decision))

    def remember_alone(self, text: str, decision: Decision, threshold: float) -> None:
        """A conversation whose system prompt has a clock in it is unseen at every turn."""
        if len(text) <= WHOLE_CHARACTERS:
            self._lone_decisions.put(hash((threshold, text)), _without_text(decision))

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
        lost = {}
        for index, turn in reversed(list(enumerate(turns))):
            if routed := known[index]:
                has_begun = routed.decision.destination is not None
            elif (said := turn.input).strip():
                lost[index] = self._alone(said, conversation)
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

    def _alone(self, text: str, conversation: Conversation) -> Decision:
        classifier = conversation.classifier
        known = self._lone_decisions.get(hash((classifier.threshold, text)))
        if known and self._reader.has_read(text):
            return known
        (decision,) = classifier.decide_many([clipped(text)], embedded=conversation.embedded)
        decision = doubted(text, decision, self._catalog, classifier)
        self.remember_alone(text, decision, classifier.threshold)
        return decision


def _without_text(decision: Decision) -> Decision:
    has_text = decision.nearest or decision.next_inputs is not None
    return replace(decision, nearest=(), next_inputs=None) if has_text else decision
