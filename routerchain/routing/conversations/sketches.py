"""What a text is about, roughly. Embedding every answer would double a decision's cost, so a text
is read by its words and their static embeddings. A provider has none, and gives its usual vector.
"""

import math
from collections import Counter, defaultdict
from itertools import chain
from typing import NamedTuple

import numpy as np

from routerchain.catalog import Catalog
from routerchain.classifier.arrays import Floats, unit
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.examples import Examples, background
from routerchain.classifier.features import Embedded, embed_missing
from routerchain.core.terms import stems_of, terms_of
from routerchain.routing.conversations.moves import lines_by_move

_LEAST_WEIGHT = 0.01


class Sketch(NamedTuple):
    dense: Floats
    words: dict[int, float]
    """The weight of each word, by its stem's hash. Both parts have unit length."""
    mentions: dict[str, float]
    """How strongly the text has each expert's own words."""
    familiarity: float
    """The share of its words that the catalog has. In another language, it mentions no expert."""

    def nearness(self, other: "Sketch") -> float:
        return float(self.dense @ other.dense)

    def overlap(self, other: "Sketch") -> float:
        shared = self.words.keys() & other.words.keys()
        return math.fsum([self.words[word] * other.words[word] for word in shared])


class Sketcher:
    def __init__(self, catalog: Catalog, encoder: Encoder) -> None:
        self._encoder = encoder
        self.is_static = bool(encoder.static_embedding("a").size)
        if self.is_static:
            vectors = unit(np.array([encoder.static_embedding(text) for text in background()[0]]))
        else:
            vectors = encoder.encode_cached(background()[0])
        self._centre = vectors.mean(axis=0)
        everyday = chain(*background(), *lines_by_move().values())
        self._everyday = Counter(stem for text in everyday for stem in stems_of(terms_of(text)))
        self._experts_by_stem = _experts_by_stem(Examples.of(catalog), self._everyday)

    def of(self, text: str, embedded: Embedded) -> Sketch:
        stems = stems_of(terms_of(text))
        known = sorted(stems & self._experts_by_stem.keys())
        dense, familiarity = self._dense(text, embedded), len(known) / max(len(stems), 1)
        return Sketch(dense, self._weighed(stems), self._mentions(known), familiarity)

    def _dense(self, text: str, embedded: Embedded) -> Floats:
        coverage = self._encoder.coverage(text) if text.strip() else 0.0
        if not coverage:
            return np.zeros(len(self._centre), np.float32)
        if self.is_static:
            vector = unit(self._encoder.static_embedding(text))
        else:
            embed_missing([text], self._encoder, embedded)
            vector = embedded[text][0]
        return unit(vector - self._centre) * coverage

    def _weighed(self, stems: frozenset[str]) -> dict[int, float]:
        """A word counts for less the more everyday texts have it."""
        weights = {hash(stem): 1 / (1 + self._everyday.get(stem, 0)) for stem in sorted(stems)}
        length = math.hypot(*weights.values())
        return {stem: weight / length for stem, weight in weights.items()}

    def _mentions(self, stems: list[str]) -> dict[str, float]:
        totals: dict[str, float] = {}
        for stem in stems:
            for name, weight in self._experts_by_stem[stem]:
                totals[name] = totals.get(name, 0.0) + weight
        return {name: math.sqrt(total) for name, total in totals.items()}


def _experts_by_stem(
    examples: Examples, everyday: Counter[str]
) -> dict[str, list[tuple[str, float]]]:
    """A word tells of an expert if many of its texts have it, and few others or everyday ones."""
    sizes = Counter(row.label for row in examples.rows)
    counts_by_stem: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for text, label, _ in examples.rows:
        for stem in stems_of(terms_of(text)):
            counts_by_stem[stem][label] += 1
    table: dict[str, list[tuple[str, float]]] = {stem: [] for stem in counts_by_stem}
    for stem, counts in counts_by_stem.items():
        total = sum(count / sizes[label] for label, count in counts.items())
        for label, count in counts.items():
            weight = (count / sizes[label]) ** 2 / total / (1 + everyday[stem])
            if weight >= _LEAST_WEIGHT and (name := examples.destinations[label]) is not None:
                table[stem].append((name, weight))
    return table
