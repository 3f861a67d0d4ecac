"""Questions in another language than the catalog's, for an encoder that knows both.

Such a question shares no words with the examples, and its embedding is a little further from them.
Scored like any other, it would rank the right expert first and then fall back.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from routerchain.classifier.arrays import Floats, Ints, unit
from routerchain.classifier.features import Features, Point
from routerchain.classifier.lexical import InvertedIndex, SparseVector

GAIN = 1.15
"""What a foreign question's dense cosine is multiplied by, to be on a par with a native one's."""
LEXICAL_PER_DENSE = 0.5
"""A native question's lexical cosine is about this share of its dense one, which stands in."""
LEXICAL_WEIGHT = 0.15
"""What is left for the names and numbers that languages share."""
LEAST_SHARE = 0.05
"""Of the catalog's texts, for a language to be one of its own."""
SAME_MEANING, OTHER_WORDS = 0.6, 0.05
"""Translations have a dense cosine above the first, and a lexical one below the second."""
_MOST_TRANSLATIONS = 50


@dataclass(frozen=True)
class Languages:
    """Tells languages apart by the encoder's last pooling, which is of a middle layer: there, a
    text's language still shows. One that the background lacks counts as the nearest that it has."""

    centres: Floats
    foreignness: Floats
    """For each language, from 0 for the catalog's own to 1."""

    @classmethod
    def fit(
        cls, own: Sequence[Features], background: Sequence[Sequence[Features]], strength: float
    ) -> Self:
        centres = unit(np.array([_layer(texts).mean(axis=0) for texts in background]))
        counts = np.bincount((_layer(own) @ centres.T).argmax(axis=1), minlength=len(centres))
        return cls(centres, strength * (counts < LEAST_SHARE * len(own)).astype(np.float32))

    def adjusted(self, point: Point, question: Features, lexical_share: float) -> Point:
        foreignness = self.foreignness.item((self.centres @ question.poolings[-1]).argmax())
        foreignness *= question.coverage
        if not foreignness:
            return point
        gain = GAIN * (1 + LEXICAL_PER_DENSE * lexical_share / (1 - lexical_share))
        dense = 1 + foreignness * (gain - 1)
        lexical = 1 + foreignness * (LEXICAL_WEIGHT / lexical_share - 1)
        ids, weights = point.lexical
        return Point(point.dense * dense, SparseVector(ids, weights * lexical))


def translations(
    texts: Sequence[Features], asked: Ints, centre: Floats, vocabulary_size: int
) -> Iterator[tuple[int, Ints]]:
    """Each `asked` text that others repeat in wholly different words, and those others."""
    meanings = unit(np.array([text.poolings[0] for text in texts]) - centre[0])
    wordings = InvertedIndex.build([text.terms for text in texts], vocabulary_size)
    for i in asked.tolist():
        same = meanings @ meanings[i] > SAME_MEANING
        same &= wordings.products(texts[i].terms, len(texts)) < OTHER_WORDS
        same[i] = False
        if same.any():
            yield i, np.flatnonzero(same)[:_MOST_TRANSLATIONS]


def _layer(texts: Sequence[Features]) -> Floats:
    return np.array([text.poolings[-1] for text in texts])
