"""The belief about which expert a conversation is with, and how each thing said changes it.

Both changes are conditional logits: each option has some clues, and a softmax of their weighted
sums gives the options' probabilities. No clue depends on a subject, a language or an encoder's
dimensions. `benchmarks/conversations/fit.py` fits the weights.
"""

import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from importlib.resources import files
from operator import itemgetter
from typing import NamedTuple, Self

from routerchain.classifier.arrays import Floats
from routerchain.core.decision import Decision
from routerchain.routing.conversations.reading import Exchange, Wording
from routerchain.routing.conversations.sketches import Sketch

CANDIDATES = 5
_CORRECTIONS = 2
_RECENT_TURNS = 3
_FAINT_MENTION = 0.25
_SHARPENING = 1.6
_FLOOR = 0.0005  # no topic is ever ruled out

Belief = dict[str | None, float]
"""The probability of each expert. None is a topic that no expert serves."""


class Message(NamedTuple):
    """All that is known of a message without its conversation."""

    alone: Decision
    wording: Wording
    sketch: Sketch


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


def answer_options(before: Belief, earlier: Sequence[Exchange], opened: float) -> list[Option]:
    """The last turn was about what was believed, or else about what its answer mentions.

    `opened` is how clearly a request began the turns that no expert has taken since.
    """
    sketch, options = earlier[-1].answer.sketch, []
    for name, chance in before.items():
        clues = {"decided": math.log(chance + _FLOOR)}
        if name is None:
            clues["no_expert"] = 1.0
            clues["no_expert_for_request"] = opened
            # Users seldom begin with what a catalog can't serve.
            clues["no_expert_yet"] = float(not any(turn.expert for turn in earlier))
            clues["no_expert_but_mentioned"] = max(sketch.mentions.values(), default=0.0)
            clues["no_expert_in_known_words"] = sketch.familiarity
        else:
            clues["answer_mentions"] = sketch.mentions.get(name, 0.0)
        if len(earlier) > 1 and name == earlier[-2].expert:
            clues["answer_repeats_topic"] = _shared_words(sketch, earlier[-_RECENT_TURNS:-1])
        options.append(Option(name, clues))
    for name, strength in nlargest(_CORRECTIONS, sketch.mentions.items(), key=itemgetter(1)):
        options.append(Option(name, {"corrected": 1.0, "corrected_by_mention": strength}))
    return options


def confirmed(belief: Belief, expert: str | None, earlier: Sequence[Exchange]) -> Belief:
    """Sharpened, if an expert has answered and nothing speaks against it.

    Every message leaves some doubt, and a long run of bare follow-ups would wear the topic away.
    """
    last = earlier[-1].answer.sketch.mentions
    usual = earlier[-2].answer.sketch.mentions if len(earlier) > 1 else {}
    # What every answer says, such as an offer of more help, is no news.
    rivals = (strength - usual.get(name, 0.0) for name, strength in last.items() if name != expert)
    is_likeliest = expert is not None and expert == max(belief, key=belief.__getitem__)
    if not is_likeliest or max(rivals, default=0.0) > _FAINT_MENTION:
        return belief
    odds = {name: chance**_SHARPENING for name, chance in belief.items()}
    total = sum(odds.values())
    return {name: each / total for name, each in odds.items()}


def message_options(
    belief: Belief, message: Message, earlier: Sequence[Exchange], centres: Mapping[str, Floats]
) -> list[Option]:
    """The message follows up on one of the believed topics, or opens a request on any."""
    return [*_following_up(belief, message, centres), *_opening(belief, message, earlier)]


def _following_up(
    belief: Belief, message: Message, centres: Mapping[str, Floats]
) -> Iterator[Option]:
    alone, mentions = belief_in(message.alone), message.sketch.mentions
    move, vector = message.wording.move, message.wording.vector
    # What "go on" resembles is noise, which a run of such messages would pile up.
    says = min(max(2 * (1 - move.continues), 0.0), 1.0)
    for name, chance in belief.items():
        clues = {"believed": math.log(chance + _FLOOR)}
        if name is None:
            clues["stays_unserved"] = 1.0
            clues["stays_unserved_alone"] = alone[None]
        else:
            clues["stays_share"] = _share(name, alone) * says
            clues["stays_mentioned"] = mentions.get(name, 0.0)
            if vector is not None:
                clues["stays_near_subject"] = float(vector @ centres[name])
        yield Option(name, clues)


def _opening(belief: Belief, message: Message, earlier: Sequence[Exchange]) -> Iterator[Option]:
    move, mentions, last = message.wording.move, message.sketch.mentions, earlier[-1].answer
    signs = _signs_of_opening(message, earlier)
    # An assistant that has been asking questions is leading the user through a task.
    leading = len(earlier) > _RECENT_TURNS or any(turn.answer.asks for turn in earlier[:-1])
    for name, chance in belief_in(message.alone).items():
        if name is None:
            clues = {
                "unserved": 1.0,
                "unserved_alone": math.log(chance + 0.01),
                "unserved_again": belief.get(None, 0.0),
                "unserved_but_mentioned": max(mentions.values(), default=0.0),
                "unserved_in_known_words": message.sketch.familiarity,
                "unserved_but_continuing": move.continues,
                "unserved_request_in_task": max(move.opens - move.continues - 0.3, 0.0) * leading,
            }
        else:
            clues = {
                "alone": math.log(chance + 0.003),
                "alone_beyond_doubt": -math.log(1.01 - chance) * (1 - belief.get(name, 0.0)),
                "alone_as_opening": chance * move.opens,
                "mentioned": mentions.get(name, 0.0),
                "mentioned_by_answer": last.sketch.mentions.get(name, 0.0),
            }
        yield Option(name, signs | clues, is_new=True)


def _signs_of_opening(message: Message, earlier: Sequence[Exchange]) -> dict[str, float]:
    move, _, asks, coverage, foreignness = message.wording
    sketch, last = message.sketch, earlier[-1]
    return {
        "opens": 1.0,
        "reads_as_opening": move.opens,
        "reads_as_continuing": move.continues,
        "reads_as_chat": move.chats,
        "unreadable": 1 - coverage,
        "foreign": foreignness,
        "asks": float(asks),
        "was_asked": float(last.answer.asks),
        "replies": float(last.answer.asks and not asks),
        "words_of_answer": math.sqrt(sketch.overlap(last.answer.sketch)),
        "near_question": sketch.nearness(last.question),
        "near_recent_turns": max(map(sketch.nearness, _sketches(earlier[-_RECENT_TURNS:]))),
    }


def _share(name: str, chances: Belief) -> float:
    """The expert's probability if any fits, which says something even of a text that fits none."""
    return chances.get(name, 0.0) / (1.03 - chances[None])


def _shared_words(sketch: Sketch, turns: Sequence[Exchange]) -> float:
    return math.sqrt(max(map(sketch.overlap, _sketches(turns))))


def _sketches(turns: Sequence[Exchange]) -> list[Sketch]:
    return [sketch for turn in turns for sketch in (turn.question, turn.answer.sketch)]
