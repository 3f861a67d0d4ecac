"""Any LangChain `Embeddings` as an encoder."""

import secrets
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Protocol

import numpy as np

from routerchain.classifier import cache
from routerchain.classifier.arrays import Floats, unit
from routerchain.classifier.encoder import BATCH_TEXTS, Encoder
from routerchain.core.errors import SetupError
from routerchain.core.text import well_formed

PROBE = "Which model is this? 这是哪个模型？ 1, 2, 3."
REQUEST_CHARACTERS = 100_000


class Embeddings(Protocol):
    def embed_documents(self, texts: list[str], /) -> list[list[float]]: ...

    def embed_query(self, text: str, /) -> list[float]: ...


class EmbeddingsEncoder(Encoder):
    is_remote = True

    def __init__(self, embeddings: Embeddings) -> None:
        self._embeddings = embeddings

    @cached_property
    def identity(self) -> str:
        """Settings can't tell all models apart, as a server may swap its model under one name.

        So the model also embeds a probe. It is the same as an earlier one with these settings if
        the probe's vector is, give or take a provider's rounding.
        """
        settings = cache.digest(_settings(self._embeddings))
        return cache.digest(settings, _recognise(settings, self._probe).hex())

    def is_symmetric(self) -> bool:
        return self._symmetric

    def query_embeddings(self, texts: Sequence[str]) -> Floats:
        if len(texts) > 2 and self.is_symmetric():  # only documents can be sent in batches
            return self.document_embeddings(texts)
        return np.array([[self._query(text)] for text in texts])

    def document_embeddings(self, texts: Sequence[str]) -> Floats:
        requests: list[list[str]] = [[]]
        size = 0
        for text in texts:
            size += len(text)
            if requests[-1] and (size > REQUEST_CHARACTERS or len(requests[-1]) == BATCH_TEXTS):
                requests.append([])
                size = len(text)
            requests[-1].append(well_formed(text))
        batches = [_checked(self._embeddings.embed_documents(each), len(each)) for each in requests]
        return np.concatenate(batches)[:, np.newaxis]

    def _query(self, text: str) -> Floats:
        vector: Floats = _checked([self._embeddings.embed_query(well_formed(text))], 1)[0]
        return vector

    @cached_property
    def _probe(self) -> Floats:
        return self._query(PROBE)

    @cached_property
    def _symmetric(self) -> bool:
        return _alike(self._probe, self.cached_embeddings([PROBE])[0, 0])


def _settings(embeddings: Embeddings) -> list[str]:
    fields = getattr(embeddings, "__dict__", {}).items()
    named = [f"{k}={v}" for k, v in fields if isinstance(v, str) or k.endswith("kwargs")]
    return [type(embeddings).__module__, type(embeddings).__qualname__, *sorted(named)]


def _recognise(settings: str, probe: Floats) -> bytes:
    """The probe's vector as it was first seen from this model."""
    if not probe.any():
        return secrets.token_bytes(16)  # it could be any model, so it shares with none
    for slot in map(str, count()):
        seen = cache.load_vectors(settings, [slot]).get(slot)
        if seen is None:
            cache.save_vectors(settings, {slot: probe.tobytes()})
            break
        if _alike(probe, np.frombuffer(seen, np.float32)):
            return seen
    return probe.tobytes()


def _alike(one: Floats, other: Floats) -> bool:
    return one.shape == other.shape and float(np.linalg.norm(one - other)) < 0.01


def _checked(vectors: list[list[float]], expected: int) -> Floats:
    """Unit-length rows. One that isn't finite becomes zero, which matches nothing."""
    if len(vectors) != expected or len({len(vector) for vector in vectors}) != 1:
        raise SetupError(
            f"The embedding model returned {len(vectors)} vectors for {expected} texts, or vectors "
            "of different sizes. Check its name and its server."
        )
    rows = np.array(vectors, np.float32)
    rows[~np.isfinite(rows).all(axis=1)] = 0
    return unit(rows)
