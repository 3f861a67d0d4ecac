"""The model that is fitted to the catalog and the lessons, and the opinions that it gives."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from routerchain.classifier.arrays import Bools, Floats, Ints, dots
from routerchain.classifier.features import Point, PointIndex
from routerchain.classifier.scoring import kernel
from routerchain.routing.learning.bar import Bar
from routerchain.routing.learning.lessons import hashed_words

SUPPORTERS = 24
SUPPORT = 0.2
"""How near a supporter must be, as a share of how near the nearest is."""
LEAST_NEARNESS = 0.12
"""And how near in any case, since far from all lessons everything is equally near."""
DEFAULTS_BAR = 2
"""The default's lessons are about everything, and would otherwise claim each new topic."""
THRICE_AGREED = 0.8
"""The chance of a fourth equal answer after three, by the rule of succession."""
LIKE_A_CORRECTION = 0.8
"""The similarity at which a question is taken for a rewording of one that was corrected."""


class Opinion(NamedTuple):
    destination: str | None
    confidence: float
    ranking: tuple[tuple[str, float], ...]
    sure: bool
    leaning: bool
    """Whether it is to be listened to, even if it isn't sure."""
    corrected: bool


@dataclass(frozen=True)
class Student:
    """It never changes, so a decision that has read it finishes with one model."""

    destinations: tuple[str | None, ...]
    index: PointIndex
    weights: Floats
    labels: Ints
    """Each point's, but -1 for the router's own decisions, which vouch for nothing."""
    traits: tuple[frozenset[int], ...]
    """The words and the session of each of the LLM's lessons. Other points have none."""
    confirmed: frozenset[int]
    """The points whose very text the LLM has answered alike several times."""
    corrections: Bools
    bar: Bar
    erasures: int
    has_room: bool
    """Whether more of the router's own decisions are wanted."""
    barred: frozenset[str | None] = frozenset()
    """The destinations to which it would send a catalog test that belongs elsewhere."""

    def opinion(self, text: str, point: Point, favourite: str | None = None) -> Opinion:
        """`favourite` is the expert that the catalog's own classifier chose, if any."""
        similarities = self.index.similarities(point)
        nearness = kernel(similarities)
        scores = dots(self.weights, nearness)
        order = (-scores).argsort(kind="stable")[:11].tolist()
        best, lead = order[0], float(scores[order[0]] - scores[order[1]])
        destination, confidence = self.destinations[best], self.bar.confidence(lead)
        nearest = int(np.where(self.labels < 0, -1, similarities).argmax())
        likeness = float(similarities[nearest]) if self.labels[nearest] == best else 0.0
        corrected = bool(self.corrections[nearest]) and likeness >= LIKE_A_CORRECTION
        repeated = nearest in self.confirmed and likeness > 0.999
        if corrected or repeated:
            confidence = max(confidence, min(likeness, 0.95) if corrected else THRICE_AGREED)
            leaning = sure = destination not in self.barred
        else:
            is_open = self.bar.is_open and destination not in self.barred
            leaning = is_open and (
                (favourite is not None and destination == favourite)
                or self._is_supported(best, nearness, hashed_words(text))
            )
            sure = leaning and lead >= self.bar.lead * (1 if destination else DEFAULTS_BAR)
        # What the best label leaves is divided among the others by their scores.
        rest = scores[order[1:]].clip(0) + 1e-6
        rest *= min((1 - confidence) / rest.sum(), confidence / rest[0])
        chances = zip(order, [confidence, *rest.tolist()], strict=True)
        ranking = [(name, p) for i, p in chances if (name := self.destinations[i]) is not None]
        return Opinion(destination, confidence, tuple(ranking[:10]), sure, leaning, corrected)

    def _is_supported(self, label: int, nearness: Floats, words: frozenset[int]) -> bool:
        """Whether the label rests on more than one voice.

        One answer of the LLM's may be a slip, and several may be owed to the same injected words.
        So the lessons that speak for a label must not all have a word that this question lacks,
        or all come from one session.
        """
        own = np.flatnonzero(self.labels == label)
        own = own[(-nearness[own]).argsort(kind="stable")[:SUPPORTERS]]
        if not len(own):
            return False
        common = self.traits[own[0]] - words
        least = 0 if self.destinations[label] is None else LEAST_NEARNESS
        for row in own[nearness[own] >= max(SUPPORT * nearness[own[0]], least)].tolist():
            common &= self.traits[row]
        return not common
