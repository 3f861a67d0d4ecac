"""Texts as points, through the classifier's own encoder."""

import atexit
import os
import threading
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from routerchain.classifier import Classifier
from routerchain.classifier.arrays import Floats
from routerchain.classifier.examples import background
from routerchain.classifier.features import Embedded, Features, Point, Space, embed_missing
from routerchain.classifier.lexical import SparseVector, count_terms
from routerchain.routing.learning.regression import TERM_BUCKETS

EXTRA_POOLING_WEIGHT = 0.4


class Reader:
    """The classifier knows only the catalog's words, and traffic has others. So here terms are
    hashed into buckets, and weighed by the catalog and by questions in general."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier

    @property
    def identity(self) -> str:
        return self.classifier._encoder.identity

    def embed(self, text: str, embedded: Embedded) -> Floats:
        embed_missing([text], self.classifier._encoder, embedded)
        return embedded.get(text, self._space.centre)

    def point(self, text: str, poolings: Floats) -> Point:
        hashes, counts = count_terms(text)
        buckets = hashes % TERM_BUCKETS
        weights = counts * self._idf[buckets]
        terms = SparseVector(
            buckets.astype(np.int32), weights / max(float(weights @ weights), 1) ** 0.5
        )
        features = Features(poolings, self.classifier._encoder.coverage(text), terms)
        return self._space.place(features)

    @cached_property
    def _space(self) -> Space:
        space = self.classifier._model.full.space
        weights = np.full_like(space.pooling_weights, EXTRA_POOLING_WEIGHT)
        weights[0] = 1
        return replace(space, pooling_weights=weights)

    @cached_property
    def _idf(self) -> Floats:
        rows = self.classifier._examples.rows
        texts = [*chain(*background()), *(row.text for row in rows[:: len(rows) // 500 + 1])]
        buckets = np.concatenate([count_terms(text).ids % TERM_BUCKETS for text in texts])
        found = np.bincount(buckets, minlength=TERM_BUCKETS)
        return (1 + np.log((1 + len(texts)) / (1 + found))).astype(np.float32)


class _Encoding:
    """Held by background threads around a run of the encoder. A thread that is inside onnxruntime
    when Python exits aborts the process, so an exit waits for that one run, and allows no other."""

    def __init__(self) -> None:
        self._unlock()
        atexit.register(lambda: self._lock.acquire(timeout=0.2))
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._unlock)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *exc_info: object) -> None:
        self._lock.release()

    def _unlock(self) -> None:
        self._lock = threading.Lock()


encoding = _Encoding()
