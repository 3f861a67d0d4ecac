"""The belief about which expert a conversation is with, and how each thing said changes it.

Both changes are conditional logits: each option has some clues, and a softmax of their weighted
sums gives the options' probabilities. No clue depends on a subject, a language or an encoder's
dimensions. `benchmarks/conversations/fit.py` fits the weights.
"""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple, Self

from routerchain.core.decision import Decision
from routerchain.routing.conversations.moves import Move
from routerchain.routing.conversations.sketches import Sketch

CANDIDATES = 5
_RECENT_TURNS = 3
_FLOOR = 0.0005  # no topic is ever ruled out

Belief = dict[str | None, float]
"""The probability of each expert. None is a topic that no expert serves."""


class Message(NamedTuple):
    """All that is known of a message without its conversation."""

    alone: Decision
    move: Move
    sketch: Sketch
    asks: bool
    coverage: float
    foreignness: float
    """How much less of it the encoder covers than of the catalog."""


class Answer(NamedTuple):
    sketch: Sketch
    asks: bool
    characters: int
    """Its length, up to the part that is read."""


class Exchange(NamedTuple):
    """An earlier turn. `expert` is None also where that isn't known."""

    expert: str | None
    question: Sketch
    answer: Answer


class Option(NamedTuple):
    destination: str | None
    clues: dict[str, float]
    is_new: bool = False
    """Whether the message gets there by opening a request, rather than by following up."""


@dataclass(frozen=True)
class Weights:
    of_clues: dict[str, float]

    @classmethod
    def load(cls) -> Self:
        table = tomllib.loads(files(__package__).joinpath("weights.toml").read_text("utf-8"))
        return cls(table)

    def chances(self, options: Sequence[Option]) -> list[float]:
        weights = self.of_clues
        scores = [sum([weights[k] * value for k, value in o.clues.items()]) for o in options]
        best = max(scores)
        odds = [math.exp(score - best) for score in scores]
        total = sum(odds)
        return [each / total for each in odds]


def belief_in(decision: Decision) -> Belief:
    unclaimed = max(0.0, 1 - sum(score for _, score in decision.ranking))
    return {None: unclaimed, **dict(decision.ranking[:CANDIDATES])}


def answer_options(
    before: Belief, answer: Decision, opened: float, has_had_expert: bool
) -> list[Option]:
    """What a turn was about, given the classifier's view of its answer.

    `opened` is how clearly a request began the turns that no expert has taken since.
    Users seldom begin with what a catalog can't serve, so `has_had_expert` counts too.
    """
    said = belief_in(answer)
    options = []
    for name in {**before, **said}:
        clues = {"decided": math.log(before.get(name, 0.0) + _FLOOR)}
        if name is None:
            clues["no_expert"] = 1.0
            clues["no_expert_for_request"] = opened
            clues["no_expert_for_answer"] = said[None]
            clues["no_expert_yet"] = float(not has_had_expert)
        else:
            clues["share_of_answer"] = _share(name, said)
        options.append(Option(name, clues))
    return options


def message_options(belief: Belief, message: Message, earlier: Sequence[Exchange]) -> list[Option]:
    """The message follows up on one of the believed topics, or opens a request on any."""
    alone = belief_in(message.alone)
    # What "go on" resembles is noise, which a run of such messages would pile up.
    says = min(max(2 * (1 - message.move.continues), 0.0), 1.0)
    options = []
    for name, chance in belief.items():
        clues = {"believed": math.log(chance + _FLOOR)}
        if name is None:
            clues["stays_without_expert"] = 1.0
        else:
            clues["share_of_message"] = _share(name, alone) * says
        options.append(Option(name, clues))

    opening, current = _signs_of_opening(message, earlier), max(belief, key=belief.__getitem__)
    # An assistant that has been asking questions is leading the user through a task.
    leading = min(sum(turn.answer.asks for turn in earlier[:-1]) + (len(earlier) > 3), 1.0)
    visited = [turn.expert for turn in earlier if turn.expert and turn.expert != current]
    for name in dict.fromkeys([*alone, *visited]):
        chance = alone.get(name, 0.0)
        if name is None:
            clues = {"unserved": 1.0, "log_unserved_alone": math.log(chance + 0.01)}
            clues["unserved_question"] = float(message.asks)
            clues["unserved_question_in_task"] = message.asks * leading
            clues["unserved_in_task"] = leading
            clues["unserved_request_in_task"] = opening["reads_clearly_as_opening"] * leading
        else:
            clues = {"alone": chance, "log_alone": math.log(chance + 0.003)}
        if name in visited:
            own = [turn for turn in earlier if turn.expert == name]
            clues |= {"returns": 1.0, "words_of_earlier_topic": _shared_words(message.sketch, own)}
        options.append(Option(name, opening | clues, is_new=True))
    return options


def _signs_of_opening(message: Message, earlier: Sequence[Exchange]) -> dict[str, float]:
    move, sketch, last, recent = (
        message.move,
        message.sketch,
        earlier[-1].answer,
        earlier[-_RECENT_TURNS:],
    )
    return {
        "opens": 1.0,
        "reads_as_opening": move.opens,
        "reads_clearly_as_opening": max(move.opens - move.continues - 0.3, 0.0),
        "reads_as_continuing": move.continues,
        "reads_as_chat": move.chats,
        "unreadable": 1 - message.coverage,
        "foreign": message.foreignness,
        "asks": float(message.asks),
        "was_asked": float(last.asks),
        "replies": float(last.asks and not message.asks),
        "answer_length": math.log(1 + last.characters),
        "near_answer": sketch.nearness(last.sketch),
        "near_recent_turns": max(map(sketch.nearness, _sketches(recent))),
        "words_of_recent_turns": _shared_words(sketch, recent),
    }


def _share(name: str, chances: Belief) -> float:
    """The expert's probability if any fits, which says something even of a text that fits none."""
    return chances.get(name, 0.0) / (1.03 - chances[None])


def _shared_words(sketch: Sketch, turns: Sequence[Exchange]) -> float:
    return math.sqrt(max(map(sketch.overlap, _sketches(turns))))


def _sketches(turns: Sequence[Exchange]) -> list[Sketch]:
    return [sketch for turn in turns for sketch in (turn.question, turn.answer.sketch)]
