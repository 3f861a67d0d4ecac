"""What the classifier needs from an embedding model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from routerchain.classifier import cache
from routerchain.classifier.arrays import Floats, Ints, unit
from routerchain.core.progress import tracked

BATCH_TEXTS = 256


class Encoder(ABC):
    """Turns texts into vectors.

    A model gives one or more poolings of a text's token vectors, all of one size. The first is the
    usual sentence embedding; any others say more about how the text is worded.
    """

    name: str | None = None
    """Only the built-in models have one."""
    is_remote = False
    """Whether embedding may wait for a provider."""
    is_multilingual = False
    """Whether it is known to read many languages, and its last pooling tells them apart."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """A digest that no model with different vectors has. It names this one's cache."""

    @abstractmethod
    def query_embeddings(self, texts: Sequence[str]) -> Floats:
        """Unit-length vectors, as an array of texts by poolings by dimensions."""

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes, and its model may hold connections

    def document_embeddings(self, texts: Sequence[str]) -> Floats:
        return self.query_embeddings(texts)

    def is_symmetric(self) -> bool:
        """Whether a text gets the same vector as a question and as a document."""
        return True

    def static_embedding(self, text: str) -> Floats:
        """A vector from a lookup of the text's tokens. It is empty if the model has none."""
        return np.zeros(0, np.float32)

    def word_tokens(self, text: str) -> Ints:
        """The ids of a text's tokens that have letters, once each, if the model shows them."""
        return np.zeros(0, np.int64)

    def token_vectors(self, ids: Ints) -> Floats:
        """The model's input vector for each of these tokens."""
        return np.zeros((len(ids), 0), np.float32)

    def coverage(self, text: str) -> float:
        """How much of the text the model's vocabulary covers, from 0 to 1."""
        return 1.0

    def has_word(self, word: str) -> bool:
        """Whether this is one of the common words that the model has a token for."""
        return False

    def encode(self, texts: Sequence[str]) -> Floats:
        """One unit-length row for each question."""
        return self.query_embeddings(texts)[:, 0] if texts else np.zeros((0, 0), np.float32)

    def encode_cached(self, texts: Sequence[str]) -> Floats:
        """One unit-length row for each document. Each is embedded once and kept on disk."""
        return unit(self.cached_embeddings(texts)[:, 0]) if texts else np.zeros((0, 0), np.float32)

    def cached_embeddings(self, texts: Sequence[str], progress: bool | None = False) -> Floats:
        stored = cache.load_vectors(self.identity, texts)
        missing = [text for text in dict.fromkeys(texts) if text not in stored]
        for start in _with_progress(range(0, len(missing), BATCH_TEXTS), progress):
            batch = missing[start : start + BATCH_TEXTS]
            fresh = dict(zip(batch, map(_pack, self.document_embeddings(batch)), strict=True))
            cache.save_vectors(self.identity, fresh)
            stored |= fresh
        return np.stack([_unpack(stored[text]) for text in texts], dtype=np.float32)


def _pack(poolings: Floats) -> bytes:
    """The number of poolings, then their values in half precision."""
    return bytes([len(poolings)]) + poolings.astype("<f2").tobytes()


def _unpack(packed: bytes) -> Floats:
    return np.frombuffer(packed, "<f2", offset=1).reshape(packed[0], -1)


def _with_progress(batches: range, progress: bool | None) -> Iterable[int]:
    if not batches or (progress is None and len(batches) <= 4):  # too short a wait for a bar
        return batches
    return tracked(batches, len(batches), "Reading the examples", progress)
