"""A text as TF-IDF weights on its words, pairs of words and pieces of words.

This catches what an embedding model misses: names, jargon, typos, and languages it can't read.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from routerchain.classifier.arrays import Floats, Ints
from routerchain.core.terms import words_of

_DIGIT = re.compile(r"\d")


class SparseVector(NamedTuple):
    """Terms, and a weight for each."""

    ids: Ints
    weights: Floats

    @property
    def coverage(self) -> float:
        """For a text weighed by a vocabulary, how much of it the vocabulary has."""
        return float(self.weights @ self.weights)


NO_TERMS = SparseVector(np.zeros(0, np.int64), np.zeros(0, np.float32))


def count_terms(text: str) -> SparseVector:
    """Each term's hash, and a weight that grows slowly with its count."""
    words = words_of(_DIGIT.sub(r" \g<0> ", text))  # a number is seldom the same twice
    terms = words + [f"{first} {second}" for first, second in pairwise(["", *words, ""])]
    for word in (f"<{word}>" for word in words if len(word) > 1):
        terms += [word[i : i + size] for size in (3, 4) for i in range(len(word) - size + 1)]
    counts = Counter([crc32(term.encode(errors="replace")) for term in terms])
    hashes = np.fromiter(counts, np.int64, len(counts))
    return SparseVector(hashes, 1 + np.log(np.fromiter(counts.values(), np.float32, len(counts))))


@dataclass(frozen=True)
class Vocabulary:
    """The catalog's terms, sorted by hash, and last one entry that stands for any other term."""

    hashes: Ints
    idf: Floats

    @classmethod
    def fit(cls, counted: Sequence[SparseVector]) -> Self:
        hashes, texts = np.unique(np.concatenate([t.ids for t in counted]), return_counts=True)
        idf = 1 + np.log((1 + len(counted)) / (1 + np.append(texts, 0)))
        return cls(np.append(hashes, 2**32), idf.astype(np.float32))

    def tfidf(self, counted: SparseVector) -> SparseVector:
        """A text's known terms. Unknown ones count towards its length, so they dilute the rest."""
        ids = self.hashes.searchsorted(counted.ids)
        known = self.hashes[ids] == counted.ids
        weights = counted.weights * self.idf[np.where(known, ids, -1)]
        return SparseVector(ids[known], weights[known] / np.sqrt(weights @ weights))


@dataclass(frozen=True)
class InvertedIndex:
    """Sparse vectors stored by term, so that a product with all of them reads few entries."""

    starts: Ints
    rows: Ints
    weights: Floats

    @classmethod
    def build(cls, vectors: Sequence[SparseVector], size: int) -> Self:
        ids = np.concatenate([vector.ids for vector in vectors])
        weights = np.concatenate([vector.weights for vector in vectors])
        rows = np.repeat(np.arange(len(vectors)), [len(vector.ids) for vector in vectors])
        order = ids.argsort(kind="stable")
        return cls(ids[order].searchsorted(np.arange(size + 1)), rows[order], weights[order])

    def products(self, terms: SparseVector, count: int) -> Floats:
        """The dot product of `terms` with each of the `count` stored vectors."""
        starts = self.starts[terms.ids]
        sizes = self.starts[terms.ids + 1] - starts
        entries = (starts - sizes.cumsum() + sizes).repeat(sizes)
        entries += np.arange(len(entries))
        products = self.weights.take(entries) * terms.weights.repeat(sizes)
        return np.bincount(self.rows.take(entries), products, count).astype(np.float32)
