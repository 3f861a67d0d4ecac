"""Texts that a multilingual encoder has tokens for, but can't read.

Its vocabulary covers languages that it was never taught, such as Swahili or Hindi in Latin letters.
It puts all such texts where it puts gibberish, so they seem alike whatever they say.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from routerchain.classifier.arrays import Floats, unit
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.examples import background

KNOWN, UNKNOWN = 0.3, 0.5
"""Cosines with gibberish. Few readable texts pass the first; the rest lie about the second."""
_TEXTS_PER_LANGUAGE = 8


@dataclass(frozen=True)
class Gibberish:
    """Its methods take `offsets`, which are a text's poolings less those of an average text."""

    directions: Floats
    """Where it lies from an average text, for each pooling."""

    @classmethod
    def fit(cls, encoder: Encoder, centre: Floats) -> Self:
        backwards = [text[::-1] for texts in background() for text in texts[:_TEXTS_PER_LANGUAGE]]
        return cls(unit(encoder.cached_embeddings(backwards).mean(axis=0) - centre))

    def likeness(self, offsets: Floats) -> float:
        """From 0 for a text that the encoder reads, to 1 for one that it doesn't."""
        offset = offsets[0]
        cosine = float(offset @ self.directions[0]) / max(math.sqrt(offset @ offset), 1e-9)
        return min(max((cosine - KNOWN) / (UNKNOWN - KNOWN), 0.0), 1.0)

    def removed(self, offsets: Floats) -> Floats:
        """The offsets without what they share with gibberish. A readable text's are unchanged."""
        if not (likeness := self.likeness(offsets)):
            return offsets
        shared = np.vecdot(offsets, self.directions)[:, np.newaxis] * self.directions
        left: Floats = offsets - likeness * shared
        return left
