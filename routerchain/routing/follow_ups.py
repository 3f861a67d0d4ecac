"""Telling a follow-up from a change of topic, with no LLM. docs/follow-ups.md has the method."""

import math
import re
import tomllib
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import chain, islice, pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np

from routerchain.catalog import Catalog
from routerchain.classifier import Classifier, load_encoder
from routerchain.classifier.arrays import Floats, unit
from routerchain.core.decision import Decision
from routerchain.core.history import History, Turn

LOOK_BACK = 10
"""The most turns that are read, however long the conversation."""
SURE = 0.9

_CHARACTERS = 300
_REPLAYED_CHARACTERS = 2000
_CATALOG_EXAMPLES = 200
_CACHED_TEXTS = 2048
_WORD_SLOTS = 4096
# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|[?？؟]")
_QUESTION_MARK = re.compile(r"[?؟](?![a-z]+=)|？")  # but not the one in a URL

_Topic = tuple[Turn, Decision]


class _Wording(NamedTuple):
    """How much a message resembles each kind of phrase, from about 0 to about 1."""

    follow_up: float
    small_talk: float


class FollowUps:
    """Revises a classifier's decisions in the light of the conversation."""

    def __init__(self, catalog: Catalog, classifier: Classifier, embeddings: Any = None) -> None:
        self._catalog = catalog
        self._embeddings = embeddings
        # A client sends the same turns again with each message.
        self._decide = lru_cache(_CACHED_TEXTS)(classifier.decide)

    def reconsider(self, text: str, alone: Decision, history: History) -> Decision:
        """The decision for `text` in its conversation, given the one for `text` alone."""
        turns = list(history.turns[-LOOK_BACK:])
        if len(history.turns) > LOOK_BACK and turns[0].decision is None:
            # What this turn followed is out of sight, and its answer is the best clue left.
            turns[0] = replace(turns[0], input=_exchange(turns[0]))
        return self._revise(text, alone, turns, lambda: self._last_topic(turns))

    @cached_property
    def _reader(self) -> "_Reader":
        """Fitted on first use, so that routing without history pays nothing."""
        return _Reader(self._catalog, self._embeddings)

    def _revise(
        self, text: str, alone: Decision, turns: Sequence[Turn], topic: Callable[[], _Topic | None]
    ) -> Decision:
        """`topic` is called only if needed, since it may have to decide earlier turns again."""
        if not turns or not text.strip() or self._reader.is_example(text):
            return alone
        wording = self._reader.wording(text)
        if wording.small_talk > 0.5:
            return _as_small_talk(alone, _sigmoid(10 * (wording.small_talk - 0.4)))
        replies = _asks(turns[-1].text) and not _asks(text)
        stands_alone = wording.follow_up < 0.2 and not replies
        if stands_alone or not (last := topic()):
            return alone

        turn, earlier = last
        expert = earlier.destination
        if expert not in self._catalog and (expert or _asks(turn.text)):
            # The expert is gone, or the default has asked what the user needs.
            return alone
        rivals = dict(alone.ranking)
        own = rivals.pop(expert, 0.0) if expert else 0.0
        words = len(_WORD.findall(text[:_CHARACTERS]))
        # Log-odds, set on the tuning half of benchmarks/follow_ups.yaml.
        chance = _sigmoid(
            10 * (wording.follow_up - 0.5)
            + 0.6 * self._reader.relatedness(text, turn)
            + 1.0 * replies
            - 0.2 * max(0, words - 15)
            + 2.0 * (own - max(rivals.values(), default=0.0))
        )
        if expert and self._catalog[expert].response is not None:
            # It could only repeat itself, whereas the default reads the conversation.
            return _blend(alone, None, chance, "a follow-up to a fixed response", earlier.sure)
        return _blend(alone, expert, chance, "a follow-up", earlier.sure)

    def _last_topic(self, turns: Sequence[Turn]) -> _Topic | None:
        """Small talk, or a follow-up that went to the default, doesn't end the topic before it."""
        if not turns:
            return None
        *before, turn = turns
        earlier_topic = cache(lambda: self._last_topic(before))
        text = turn.input[:_REPLAYED_CHARACTERS]
        if not text.strip():
            return earlier_topic()
        decision = turn.decision or self._revise(text, self._decide(text), before, earlier_topic)
        if decision.destination or sum(self._reader.wording(text)) <= 0.5:
            return turn, decision
        return earlier_topic()


class _Reader:
    """Kernel ridge regression from a message's meaning and words to its kind."""

    def __init__(self, catalog: Catalog, embeddings: Any) -> None:
        phrases = tomllib.loads(
            files("routerchain.routing").joinpath("follow_ups.toml").read_text("utf-8")
        )
        self._pointing_back = set(phrases["pointing_back"].split())
        examples = [expert.examples for expert in catalog.values()]
        self._examples = {text.casefold() for text in chain(*examples)}
        from_each_in_turn = filter(None, chain(*zip_longest(*examples)))
        kinds = [
            phrases["follow_ups"],
            phrases["small_talk"],
            phrases["new_topics"],
            list(islice(from_each_in_turn, _CATALOG_EXAMPLES)),
        ]
        texts = list(chain(*kinds))
        kind = np.repeat(range(len(kinds)), [len(each) for each in kinds])

        self._encoder = load_encoder(embeddings)
        # Encoded apart, so that all catalogs share the stored vectors of the bundled phrases.
        vectors = np.vstack([self._encoder.encode_cached(each) for each in kinds if each])
        # Centred, because some models put every text in one narrow cone.
        self._centre = vectors.mean(axis=0)
        self._meanings = unit(vectors - self._centre)
        self._unrelated = self._meanings[kind == 2]
        self._words = np.zeros((_WORD_SLOTS, len(texts)), np.float32)
        for column, slots in enumerate(map(self._word_slots, texts)):
            self._words[slots, column] = len(slots) ** -0.5
        kernel = np.array(list(map(self._likeness, texts, self._meanings)))
        self._weights = np.linalg.solve(kernel + 0.1 * np.eye(len(texts)), kind[:, None] == [0, 1])
        self._meaning = lru_cache(_CACHED_TEXTS)(self._encode)

    def is_example(self, text: str) -> bool:
        return text.strip().casefold() in self._examples

    def wording(self, text: str) -> _Wording:
        text = text[:_CHARACTERS]
        return _Wording(*(self._likeness(text, self._meaning(text)) @ self._weights).tolist())

    def relatedness(self, text: str, turn: Turn) -> float:
        """By how many standard deviations `text` is nearer to `turn` than other questions are."""
        topic = self._meaning(_exchange(turn))
        unrelated = self._unrelated @ topic
        # Measured from the nearest few, since sharing a language is enough to be above the mean.
        lead = self._meaning(text[:_CHARACTERS]) @ topic - np.sort(unrelated)[-5]
        return float(np.clip(lead / max(unrelated.std(), 1e-6), -2, 3))

    def _encode(self, text: str) -> Floats:
        return unit(self._encoder.encode([text])[0] - self._centre)

    def _likeness(self, text: str, meaning: Floats) -> Floats:
        slots = self._word_slots(text)
        by_words = self._words[slots].sum(axis=0) / len(slots) ** 0.5
        likeness: Floats = np.exp(0.75 * (self._meanings @ meaning + by_words - 2))
        return likeness

    def _word_slots(self, text: str) -> list[int]:
        """The words and pairs of words, hashed. Pairs mark the first word and the last."""
        words = _WORD.findall(text.casefold())
        terms = {*words, *map(" ".join, pairwise(["", *words, ""]))}
        if self._pointing_back.intersection(words):
            terms.add("<points back>")
        return list({zlib.crc32(term.encode()) % _WORD_SLOTS for term in terms})


def _blend(alone: Decision, stay: str | None, chance: float, why: str, sure: bool) -> Decision:
    """With probability `chance` the message goes to `stay`, and otherwise where it would alone."""
    unclaimed = max(0.0, 1 - sum(score for _, score in alone.ranking))
    priors = [(None, unclaimed), *alone.ranking, (alone.destination, alone.confidence)]
    scores = {name: (1 - chance) * prior for name, prior in priors}
    scores[stay] = scores.get(stay, 0.0) + chance
    ranked = sorted(scores.items(), key=lambda pair: -pair[1])
    ranking = tuple((name, score) for name, score in ranked if name)[:10]

    outranks = alone.destination is not None and scores[stay] > scores[alone.destination]
    best = stay if scores[stay] > 0.5 or outranks else alone.destination
    revised = replace(
        alone, destination=best, confidence=scores[best], ranking=ranking, stands_alone=chance < 0.1
    )
    if best == stay and (chance > 0.5 or best != alone.destination):
        return replace(revised, reason=f"embedding: {why}", sure=sure and scores[best] >= SURE)
    return replace(revised, sure=alone.sure and (best == stay or chance <= 1 - SURE))


def _as_small_talk(alone: Decision, chance: float) -> Decision:
    """The default takes it, unless the catalog clearly has an expert for such things."""
    return alone if alone.sure else _blend(alone, None, chance, "small talk", sure=True)


def _exchange(turn: Turn) -> str:
    return f"{turn.input[:_CHARACTERS]}\n{turn.text[:_CHARACTERS]}"


def _asks(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text[-_CHARACTERS:]))


def _sigmoid(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
