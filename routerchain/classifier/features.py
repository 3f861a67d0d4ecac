"""A text's features, and how alike two texts are: a blend of dense and lexical cosines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from routerchain.classifier.arrays import Floats, dots, unit
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.gibberish import Gibberish
from routerchain.classifier.lexical import (
    NO_TERMS,
    InvertedIndex,
    SparseVector,
    Vocabulary,
    count_terms,
)

_ROUNDING = 0.02

Embedded = dict[str, Floats]
"""Texts' poolings, kept for the length of one decision so that no text is embedded twice."""


class Features(NamedTuple):
    """What the encoder and the vocabulary make of one text."""

    poolings: Floats
    coverage: float
    terms: SparseVector


def embed_missing(texts: Sequence[str], encoder: Encoder, embedded: Embedded) -> None:
    """Add the texts that `embedded` lacks, but none whose embedding would count for nothing."""
    # Questions are compared with examples, which are questions too, so both must be embedded
    # the same way. A model made for search would set them apart, and spoil the calibration.
    embed = encoder.query_embeddings if encoder.is_symmetric() else encoder.document_embeddings
    missing = [t for t in dict.fromkeys(texts) if t not in embedded and encoder.coverage(t)]
    if missing:
        embedded.update(zip(missing, embed(missing), strict=True))


def extract_features(
    text: str, poolings: Floats, encoder: Encoder, vocabulary: Vocabulary
) -> Features:
    return Features(poolings, encoder.coverage(text), vocabulary.tfidf(count_terms(text)))


def static_features(text: str, encoder: Encoder, vocabulary: Vocabulary) -> Features:
    """Features that need no run of the model: a static embedding if that will do, else lexical."""
    poolings = unit(encoder.static_embedding(text))[np.newaxis]
    if poolings.size and encoder.coverage(text) == 1:
        return Features(poolings, 1.0, NO_TERMS)
    return extract_features(text, poolings, encoder, vocabulary)


class Point(NamedTuple):
    """A text as one vector in two parts. The dot product of two points is their similarity."""

    dense: Floats
    lexical: SparseVector


@dataclass(frozen=True)
class Space:
    centre: Floats
    """The poolings of an average text. Centring puts all models on much the same scale."""
    pooling_weights: Floats
    lexical_share: float
    """The lexical part's weight in a text that the encoder covers. In others, it is all."""
    gibberish: tuple[Gibberish, ...] = ()
    """One, if the encoder is multilingual."""

    def place(self, features: Features) -> Point:
        offsets = features.poolings - self.centre
        for gibberish in self.gibberish:
            offsets = gibberish.removed(offsets)
        lengths = np.sqrt(np.vecdot(offsets, offsets))
        usable = (lengths > _ROUNDING) & features.poolings.any(axis=1)
        dense = (self.pooling_weights * usable / (lengths + 1e-9)) @ offsets
        length = max(math.sqrt(dense @ dense), 1e-12)
        share = (1 - self.lexical_share) * features.coverage
        ids, weights = features.terms
        return Point(
            dense * (math.sqrt(share) / length), SparseVector(ids, weights * math.sqrt(1 - share))
        )


@dataclass(frozen=True)
class PointIndex:
    """Points that a question is compared with, all at once."""

    dense: Floats
    lexical: InvertedIndex

    @classmethod
    def build(cls, points: Sequence[Point], vocabulary_size: int) -> Self:
        lexical = InvertedIndex.build([point.lexical for point in points], vocabulary_size)
        return cls(np.array([point.dense for point in points]), lexical)

    def similarities(self, point: Point) -> Floats:
        products = dots(self.dense, point.dense)
        if len(point.lexical.ids):
            products += self.lexical.products(point.lexical, len(products))
        return products

    def similarity_table(self, points: Sequence[Point]) -> Floats:
        """The `similarities` of many points. Quicker, but rounded differently: only for fitting."""
        table: Floats = np.array([point.dense for point in points]) @ self.dense.T
        for row, point in zip(table, points, strict=True):
            row += self.lexical.products(point.lexical, len(row))
        return table
