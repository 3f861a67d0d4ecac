"""Nyström landmarks: a fixed number of points that stand in for a large catalog."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from routerchain.classifier.arrays import Bools, Ints
from routerchain.classifier.features import Point
from routerchain.classifier.lexical import SparseVector

_TERMS_KEPT = 200


def choose_landmarks(
    points: Sequence[Point], labels: Ints, most: int, unseen: Bools
) -> list[Sequence[Point]]:
    """For each label, its points if they are few; else the centres of their clusters.

    A point that is `unseen` shapes no centre.
    """
    sizes = np.bincount(labels)
    each = max(k for k in range(1, most + 1) if np.minimum(sizes, k).sum() <= most)
    landmarks = []
    for end, size in zip(sizes.cumsum(), sizes, strict=True):
        own = points[end - size : end]
        if size > each:
            seen = list(compress(own, ~unseen[end - size : end])) or own
            own = [_centre(cluster) for cluster in _clusters(seen, min(each, len(seen)))]
        landmarks.append(own)
    return landmarks


def _clusters(points: Sequence[Point], count: int) -> list[list[Point]]:
    """A few rounds of k-means on the dense part. Points with none stay as they were dealt."""
    dense = np.array([point.dense for point in points])
    has_dense = dense.any(axis=1)
    cluster = np.arange(len(points)) % count
    centres = dense[:count]
    for _ in range(4):
        nearest = (dense @ centres.T - (centres * centres).sum(axis=1) / 2).argmax(axis=1)
        cluster = np.unique(np.where(has_dense, nearest, cluster), return_inverse=True)[1]
        centres = np.array([dense[cluster == c].mean(axis=0) for c in range(cluster.max() + 1)])
    return [list(compress(points, cluster == c)) for c in range(len(centres))]


def _centre(points: Sequence[Point]) -> Point:
    dense = np.sum([point.dense for point in points], axis=0)
    ids, places = np.unique(np.concatenate([p.lexical.ids for p in points]), return_inverse=True)
    weights = np.bincount(places, np.concatenate([p.lexical.weights for p in points]))
    kept = np.argsort(-weights, kind="stable")[:_TERMS_KEPT]
    length = max(float(np.sqrt(dense @ dense + weights[kept] @ weights[kept])), 1e-9)
    return Point(
        dense / length, SparseVector(ids[kept], (weights[kept] / length).astype(np.float32))
    )
