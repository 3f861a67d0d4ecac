"""One conversation's recent turns, and where its next message goes."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from routerchain.catalog import Catalog
from routerchain.classifier import Classifier
from routerchain.classifier.classifier import DEFAULT_THRESHOLD, SHORTLIST
from routerchain.classifier.features import Embedded
from routerchain.core.decision import Decision
from routerchain.core.history import Turn
from routerchain.routing.conversations.belief import (
    Belief,
    Message,
    Weights,
    answer_options,
    belief_in,
    confirmed,
    message_options,
)
from routerchain.routing.conversations.reading import Exchange, Reader

SURE = 0.8

_FOLLOW_UP = "embedding: a follow-up"
_SMALL_TALK = "embedding: small talk"
_LOCAL_REASONS = ("embedding", "learned")
_STANDS_ALONE = 0.9
# Bars for a message's moves.
_CHATS = 0.5
_CHATS_IN_REPLY = 0.75
_OPENS = 0.8
_OPENS_RATHER_THAN_CONTINUES = 0.3
_RETURNS = 0.4


class Routed(NamedTuple):
    decision: Decision
    is_guess: bool = False
    """Whether it rests on a turn that was decided again, where an LLM may have said otherwise."""


@dataclass
class Conversation:
    catalog: Catalog
    reader: Reader
    weights: Weights
    classifier: Classifier
    embedded: Embedded
    _routed: list[Routed | None] = field(default_factory=list)
    _exchanges: list[Exchange] = field(default_factory=list)

    def add(self, turn: Turn, routed: Routed | None) -> None:
        """A turn with no message, such as a greeting or an answer's second part, isn't routed."""
        expert = routed.decision.destination if routed else None
        served = expert if expert in self.catalog else None
        self._routed.append(routed if turn.input.strip() else None)
        self._exchanges.append(Exchange(turn, served, self.reader, self.embedded))

    def opens_a_topic(self, text: str, alone: Decision) -> bool:
        """Whether a message is so plainly a request for an expert that earlier turns add little."""
        if alone.destination is None or alone.confidence < SURE:
            return False
        move = self.reader.wording(text, self.embedded).move
        return move.opens - move.continues > _OPENS_RATHER_THAN_CONTINUES

    def goes_back(self, text: str) -> bool:
        return self.reader.wording(text, self.embedded).move.returns > _RETURNS

    def stands_alone(self, text: str, alone: Decision) -> bool:
        """Whether a message goes where it would go alone, whatever came before it."""
        return self.classifier.is_example(text) or (alone.sure and self.opens_a_topic(text, alone))

    def route(self, text: str, alone: Decision) -> Routed:
        """Decide the next message, given the decision for it `alone`."""
        if not self._exchanges or self.stands_alone(text, alone):
            return Routed(alone)
        wording = self.reader.wording(text, self.embedded)
        message = Message(alone, wording, self.reader.sketch(text, self.embedded))
        was_asked = self._exchanges[-1].answer.asks
        if wording.move.chats > (_CHATS_IN_REPLY if was_asked else _CHATS):
            return Routed(alone if alone.sure and alone.destination else _small_talk(message))
        on_its_own = Routed(replace(alone, stands_alone=wording.move.opens > _OPENS))
        if (topic := self._topic()) is None:
            return on_its_own

        index, (earlier, is_guess) = topic
        expert = earlier.destination
        if expert is not None and expert not in self.catalog:
            return on_its_own
        if expert is None and was_asked and alone.destination and not self._experts():
            return on_its_own  # the default asked what the user needs, and this says it
        if self.goes_back(text) and (back := self._going_back(message, expert)):
            return Routed(self._past_fixed_response(back, message))

        decision = self._weigh(message, self._belief(index, earlier))
        if not decision.reason.startswith(_FOLLOW_UP):
            return Routed(decision)
        # An answer can confirm an expert, but little shows that there rightly was none.
        if is_guess or (decision.destination is None and not earlier.sure):
            decision = replace(decision, sure=False)
        return Routed(self._past_fixed_response(decision, message), is_guess)

    def _topic(self) -> tuple[int, Routed] | None:
        """The last turn that was about something, and its place."""
        for index, routed in reversed(list(enumerate(self._routed))):
            if routed and self._sets_topic(index, routed.decision):
                return index, routed
        return None

    def _sets_topic(self, index: int, decision: Decision) -> bool:
        """Small talk doesn't, nor does a follow-up that the default took in an expert's place."""
        if decision.destination or decision.reason == _FOLLOW_UP:
            return True
        if decision.reason == _SMALL_TALK:
            return False
        move = self._exchanges[index].move
        was_new = decision.reason.startswith(_LOCAL_REASONS) and _FOLLOW_UP not in decision.reason
        return move.chats <= _CHATS and (was_new or index == 0 or move.opens > move.continues)

    def _belief(self, index: int, earlier: Decision) -> Belief:
        if earlier.sure and not earlier.reason.startswith(_LOCAL_REASONS):
            return {earlier.destination: 1.0}  # an LLM, a rule or a person chose
        before = {n: p for n, p in belief_in(earlier).items() if n is None or n in self.catalog}
        options = answer_options(before, self._exchanges[: index + 1], self._opened())
        belief = dict.fromkeys([option.destination for option in options], 0.0)
        for option, chance in zip(options, self.weights.chances(options), strict=True):
            belief[option.destination] += chance
        return confirmed(belief, earlier.destination, self._exchanges[: index + 1])

    def _weigh(self, message: Message, belief: Belief) -> Decision:
        alone, centres = message.alone, self.reader.subjects.centres
        options = message_options(belief, message, self._exchanges, centres)
        scores: Belief = dict.fromkeys([None, *dict(alone.ranking)], 0.0)
        new = dict(scores)
        for option, chance in zip(options, self.weights.chances(options), strict=True):
            scores[option.destination] = scores.get(option.destination, 0.0) + chance
            if option.is_new:
                new[option.destination] = chance
        best = max(scores, key=scores.__getitem__)
        stands_alone = sum(new.values()) >= _STANDS_ALONE or (
            message.wording.move.opens > _OPENS and best == alone.destination
        )
        if 2 * new.get(best, 0.0) <= scores[best]:
            sure = scores[best] >= SURE and message.wording.coverage >= 0.5
            reason = _FOLLOW_UP
        elif best != alone.destination and self.classifier.threshold != DEFAULT_THRESHOLD:
            return replace(alone, sure=False, stands_alone=stands_alone)  # the catalog's own bar
        else:
            agrees = best == alone.destination
            sure = agrees and alone.sure and scores[best] >= SURE
            reason = alone.reason if agrees else "embedding: a new topic"
        decision = Decision(best, scores[best], _ranking(scores), reason, sure, alone.nearest)
        return replace(decision, stands_alone=stands_alone)

    def _going_back(self, message: Message, current: str | None) -> Decision | None:
        """To the earlier expert that the message hints at, or else to the one before this.

        If only one has answered, the user is coming back to it from small talk.
        """
        alone, experts = message.alone, self._experts()
        earlier = [name for name in experts if name != current] or experts
        returns = message.wording.move.returns
        is_elsewhere = alone.destination not in (None, *earlier)
        if not earlier or (is_elsewhere and alone.confidence > returns):
            return None
        hints = dict(alone.ranking)
        odds = {name: hints.get(name, 0.0) + 0.1 / rank for rank, name in enumerate(earlier, 1)}
        chance = min(returns + _RETURNS, 1.0)
        scores: Belief = {name: (1 - chance) * score for name, score in hints.items()}
        for name in earlier:
            scores[name] = scores.get(name, 0.0) + chance * odds[name] / sum(odds.values())
        ranking, reason = _ranking(scores), "embedding: a return to an earlier topic"
        decision = Decision(*ranking[0], ranking, reason, False, alone.nearest)
        return replace(decision, stands_alone=False)

    def _past_fixed_response(self, decision: Decision, message: Message) -> Decision:
        """A fixed response could only repeat itself, whereas the default reads the conversation."""
        expert, alone, move = decision.destination, message.alone, message.wording.move
        if expert is None or self.catalog[expert].response is None:
            return decision
        if alone.destination == expert and move.opens > move.continues:
            return replace(alone, stands_alone=decision.stands_alone)
        return replace(
            decision,
            destination=None,
            ranking=tuple(pair for pair in decision.ranking if pair[0] != expert),
            reason=f"{_FOLLOW_UP} to a fixed response",
            stands_alone=False,
        )

    def _opened(self) -> float:
        """How clearly a request opened the latest run of turns that no expert took."""
        clarity = 0.0
        for exchange, routed in zip(self._exchanges[::-1], self._routed[::-1], strict=True):
            if routed and routed.decision.destination:
                break
            if routed:
                move = exchange.move
                clarity = max(clarity, move.opens - move.continues)
        return min(clarity, 1.0)

    def _experts(self) -> list[str]:
        """Those who have answered, the latest first."""
        return list(dict.fromkeys(turn.expert for turn in self._exchanges[::-1] if turn.expert))


def _small_talk(message: Message) -> Decision:
    alone, chance = message.alone, min(message.wording.move.chats + 0.1, 1.0)
    scores = {name: (1 - chance) * score for name, score in alone.ranking}
    confidence = 1 - sum(scores.values())
    return replace(
        alone,
        destination=None,
        confidence=confidence,
        ranking=tuple(scores.items()),
        reason=_SMALL_TALK,
        sure=chance >= 0.9,
        stands_alone=False,
    )


def _ranking(scores: Belief) -> tuple[tuple[str, float], ...]:
    ranked = sorted(scores.items(), key=lambda pair: -pair[1])
    return tuple((name, score) for name, score in ranked if name is not None)[:SHORTLIST]
