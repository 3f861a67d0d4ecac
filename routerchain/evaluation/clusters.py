"""Clustering questions by what they are about."""

from collections.abc import Sequence

import numpy as np

from routerchain.classifier import Encoder
from routerchain.classifier.arrays import Floats, unit
from routerchain.classifier.lexical import count_terms
from routerchain.core.progress import in_batches

_ALIKE = 0.3  # on a scale from unrelated texts, 0, to the same text, 1
_LEAST_MEANING = 0.25
_SLACK = 0.02  # lets many near-copies join a group in one round, and not one a round
_BATCH = 256
_HASHED_COLUMNS = 512


def clusters_of(
    texts: Sequence[str], unrelated: Sequence[str], encoder: Encoder, progress: bool | None
) -> list[list[str]]:
    """Groups of like texts, the most typical of each first.

    How alike any two texts look depends on the encoder and the field. `unrelated`, which are from
    the same field but on other subjects, set that scale.
    """
    if not texts:
        return []
    batches = in_batches(texts, _BATCH, "Grouping", progress)
    vectors = np.vstack([_vectors(batch, encoder) for batch in batches])
    others = _vectors(unrelated[:: len(unrelated) // 100 + 1], encoder)
    chance = max(0.0, float(np.median(vectors @ others.T)))
    groups = []
    for rows in _average_linkage(vectors, chance + _ALIKE * (1 - chance)):
        typicality = vectors[rows] @ vectors[rows].mean(axis=0)
        groups.append([texts[rows[i]] for i in np.argsort(-typicality, kind="stable")])
    return groups


def _vectors(texts: Sequence[str], encoder: Encoder) -> Floats:
    """Texts that the encoder can't read all look alike to it, so their spelling counts instead."""
    spelling = np.zeros((len(texts), _HASHED_COLUMNS), np.float32)
    for row, (hashes, weights) in zip(spelling, map(count_terms, texts), strict=True):
        np.add.at(row, hashes % _HASHED_COLUMNS, np.where(hashes >> 31, weights, -weights))
    readable = np.array([[encoder.coverage(text)] for text in texts], np.float32)
    share = np.maximum(readable, _LEAST_MEANING)
    return np.hstack([share**0.5 * encoder.encode(texts), (1 - share) ** 0.5 * unit(spelling)])


def _average_linkage(vectors: Floats, floor: float) -> list[list[int]]:
    """Merge the nearest groups, round by round, until no two are `floor` alike on average.

    The mean similarity of two groups is the product of their means, so no n × n table is kept.
    """
    vectors = vectors[:, vectors.any(axis=0)]
    groups, finished = [[row] for row in range(len(vectors))], []
    while len(groups) > 1:
        means = np.array([vectors[rows].mean(axis=0) for rows in groups])
        nearest, best = _nearest(means)
        merged_into: dict[int, int] = {}
        for one in np.argsort(-best, kind="stable").tolist():
            other = merged_into.get(nearest[one], nearest[one])
            if best[one] < floor and one not in merged_into:
                finished.append(groups[one])
                groups[one] = []
            elif one not in merged_into and means[one] @ means[other] > best[other] - _SLACK:
                share = len(groups[one]) / (len(groups[one]) + len(groups[other]))
                means[other] += share * (means[one] - means[other])
                groups[other] += groups[one]
                groups[one] = []
                merged_into[one] = merged_into[other] = other
        groups = [rows for rows in groups if rows]
    return finished + groups


def _nearest(means: Floats) -> tuple[list[int], Floats]:
    nearest, best = [], []
    for start in range(0, len(means), _BATCH):
        similarity = means[start : start + _BATCH] @ means.T
        np.fill_diagonal(similarity[:, start:], -1)
        nearest += similarity.argmax(axis=1).tolist()
        best.append(similarity.max(axis=1))
    return nearest, np.concatenate(best)
