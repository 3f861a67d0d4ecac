"""The model that is fitted to the catalog and the lessons, and the opinions that it gives."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from routerchain.classifier.arrays import Floats, Ints, dots
from routerchain.classifier.features import Point, PointIndex
from routerchain.classifier.scoring import kernel
from routerchain.routing.learning.bar import Bar

NEIGHBOURS = 8
VOICES = 2


class Opinion(NamedTuple):
    destination: str | None
    confidence: float
    ranking: tuple[tuple[str, float], ...]
    sure: bool


@dataclass(frozen=True)
class Student:
    """It never changes, so a decision that has read it finishes with one model."""

    destinations: tuple[str | None, ...]
    index: PointIndex
    weights: Floats
    labels: Ints
    voices: Ints
    """For each point, `VOICES` if the catalog or a person gave it, and 1 if the LLM did."""
    confirmed: frozenset[int]
    bar: Bar
    erasures: int
    barred: frozenset[str | None] = frozenset()
    """The destinations to which it would send a catalog test that belongs elsewhere."""

    def opinion(self, point: Point) -> Opinion:
        similarities = self.index.similarities(point)
        scores = dots(self.weights, kernel(similarities))
        order = (-scores).argsort(kind="stable")[:11].tolist()
        best, lead = order[0], float(scores[order[0]] - scores[order[1]])
        destination, confidence = self.destinations[best], self.bar.confidence(lead)
        sure = (
            lead >= self.bar.lead
            and destination not in self.barred
            and self._is_supported(best, similarities)
        )
        # What the best label leaves is divided among the others by their scores.
        rest = scores[order[1:]].clip(0) + 1e-6
        rest *= min((1 - confidence) / rest.sum(), confidence / rest[0])
        chances = zip(order, [confidence, *rest.tolist()], strict=True)
        ranking = [(name, p) for i, p in chances if (name := self.destinations[i]) is not None]
        return Opinion(destination, confidence, tuple(ranking[:10]), sure)

    def _is_supported(self, label: int, similarities: Floats) -> bool:
        """One answer of the LLM's may be a slip or a trick, so alone it decides nothing."""
        count = min(NEIGHBOURS, len(similarities))
        near = np.argpartition(-similarities, count - 1)[:count]
        near = near[self.labels[near] == label]
        if any(row in self.confirmed for row in near[similarities[near] > 0.999].tolist()):
            return True
        return bool(self.voices[near].sum() >= VOICES)
