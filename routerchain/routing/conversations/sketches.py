"""What a text is about, roughly. Embedding every answer would double a decision's cost, so a text
is read by its words and their static embeddings. A provider has none, and gives its usual vector.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from routerchain.classifier.arrays import Floats, unit
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.examples import background
from routerchain.classifier.features import Embedded, embed_missing
from routerchain.core.terms import terms_of
from routerchain.core.text import clip
from routerchain.routing.conversations.memory import Recent, digest
from routerchain.routing.conversations.moves import lines_by_move

CHARACTERS = 600
_REMEMBERED = 2048


class Sketch(NamedTuple):
    dense: Floats
    terms: dict[int, float]
    """The weight of each term, by its hash. Both parts have unit length."""

    def nearness(self, other: "Sketch") -> float:
        return float(self.dense @ other.dense)

    def overlap(self, other: "Sketch") -> float:
        shared = self.terms.keys() & other.terms.keys()
        return math.fsum([self.terms[term] * other.terms[term] for term in shared])


class Sketcher:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._is_static = bool(encoder.static_embedding("a").size)
        if self._is_static:
            vectors = unit(np.array([encoder.static_embedding(text) for text in background()[0]]))
        else:
            vectors = encoder.encode_cached(background()[0])
        self._centre = vectors.mean(axis=0)
        everyday = chain(*background(), *lines_by_move().values())
        self._counts = Counter(term for text in everyday for term in set(terms_of(text)))
        self._texts: Recent[Sketch] = Recent(_REMEMBERED)

    def to_embed(self, texts: Sequence[str]) -> list[str]:
        """What `of` would ask a provider for, so that one request can fetch it all."""
        clipped = [] if self._is_static else [clip(text, CHARACTERS) for text in texts]
        return [text for text in clipped if text.strip() and not self._texts.get(digest(text))]

    def of(self, text: str, embedded: Embedded) -> Sketch:
        text = clip(text, CHARACTERS)
        key = digest(text)
        if (sketch := self._texts.get(key)) is None:
            sketch = Sketch(self._dense(text, embedded), self._terms(text))
            self._texts.put(key, sketch)
        return sketch

    def _dense(self, text: str, embedded: Embedded) -> Floats:
        coverage = self._encoder.coverage(text) if text.strip() else 0.0
        if not coverage:
            return np.zeros(len(self._centre), np.float32)
        if self._is_static:
            vector = unit(self._encoder.static_embedding(text))
        else:
            embed_missing([text], self._encoder, embedded)
            vector = embedded[text][0]
        return unit(vector - self._centre) * coverage

    def _terms(self, text: str) -> dict[int, float]:
        """A term counts for less the more everyday texts have it."""
        weights = {hash(term): 1 / (1 + self._counts.get(term, 0)) for term in terms_of(text)}
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}
