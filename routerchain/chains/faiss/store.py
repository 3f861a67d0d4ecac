"""The store: a faiss index, and the document that each of its rows stands for."""

from __future__ import annotations

import operator
import os
import shlex
import uuid
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import faiss
import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.runnables.config import run_in_executor
from langchain_core.vectorstores import VectorStore
from langchain_core.vectorstores.utils import maximal_marginal_relevance
from numpy.typing import NDArray

from routerchain.chains.faiss.filters import Filter, Metadata, passes
from routerchain.chains.faiss.pickles import unpickled
from routerchain.chains.faiss.saving import is_ours, packed, unpacked
from routerchain.chains.locks import lock_for
from routerchain.core.errors import InputError
from routerchain.core.files import write_atomically

Scored = list[tuple[Document, float]]

_INNER_PRODUCTS = ("MAX_INNER_PRODUCT", "DOT_PRODUCT")
_STRATEGIES = ("EUCLIDEAN_DISTANCE", "COSINE", *_INNER_PRODUCTS)

# A forked process has none of OpenMP's threads, and a search would wait for them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: faiss.omp_set_num_threads(1))


class InMemoryDocstore:
    """The documents of a `FAISS` store, by id.

    Args:
        _dict: The documents to start with. Programs list a store's documents through this name.

    Example:
        ```python
        from langchain_core.documents import Document
        from routerchain import InMemoryDocstore

        docstore = InMemoryDocstore({"a": Document("Maps stay inside")})
        assert docstore.search("a").page_content == "Maps stay inside"
        ```
    """

    def __init__(self, _dict: dict[str, Document] | None = None) -> None:
        self._dict = {} if _dict is None else _dict

    def add(self, texts: dict[str, Document]) -> None:
        self._dict.update(texts)

    def delete(self, ids: Iterable[str]) -> None:
        for id in ids:
            del self._dict[id]

    def search(self, search: str) -> Document | str:
        return self._dict.get(search, f"ID {search} not found.")


class FAISS(VectorStore):
    """A LangChain vector store on a faiss index, which is saved without a pickle.

    Build one with `from_texts`, `from_documents` or `load_local`. A score is a squared distance, so
    lower is nearer, unless the index holds inner products.

    Args:
        embedding_function: A LangChain `Embeddings`, or a function from a text to its vector.
        index: A faiss index. Otherwise an exact one is made for the first vectors that are added.
        docstore: The documents, by id.
        index_to_docstore_id: The id of the document at each position of the index.
        relevance_score_fn: Turns a score into a relevance between 0 and 1.
        normalize_L2: Whether to scale vectors to unit length.
        distance_strategy: The measure, such as "EUCLIDEAN_DISTANCE" or "MAX_INNER_PRODUCT".

    Example:
        ```python
        from langchain_openai import OpenAIEmbeddings
        from routerchain import FAISS

        embeddings = OpenAIEmbeddings(check_embedding_ctx_length=False)
        store = FAISS.from_texts(["Maps stay inside", "We open at noon"], embeddings)
        assert store.similarity_search("maps", k=1)[0].page_content == "Maps stay inside"
        ```
    """

    def __init__(
        self,
        embedding_function: Embeddings | Callable[[str], list[float]],
        index: Any = None,
        docstore: Any = None,
        index_to_docstore_id: dict[int, str] | None = None,
        relevance_score_fn: Callable[[float], float] | None = None,
        normalize_L2: bool = False,
        distance_strategy: str = "EUCLIDEAN_DISTANCE",
    ) -> None:
        """With no `index`, an exact one is made to fit the first vectors that are added."""
        self.embedding_function, self.index = embedding_function, index
        self.docstore: Any = InMemoryDocstore() if docstore is None else docstore
        self.index_to_docstore_id = index_to_docstore_id or {}
        self.override_relevance_score_fn = relevance_score_fn
        self.distance_strategy = getattr(distance_strategy, "value", distance_strategy).upper()
        if self.distance_strategy not in _STRATEGIES:
            raise InputError(f"Unknown distance_strategy. Use one of {_STRATEGIES}.")
        self._normalize_L2 = normalize_L2 or self.distance_strategy == "COSINE"

    @property
    def embeddings(self) -> Embeddings | None:
        return self.embedding_function if isinstance(self.embedding_function, Embeddings) else None

    # Adding and removing.

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        embedding: Embeddings,
        metadatas: Iterable[Metadata] | None = None,
        ids: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> Self:
        """Embed texts, and build a store of them.

        Args:
            texts: The documents' texts.
            embedding: A LangChain `Embeddings`.
            metadatas: A dict for each text.
            ids: An id for each text. Otherwise they are made up.
            kwargs: The other arguments of `FAISS`.
        """
        store = cls(embedding, **kwargs)
        store.add_texts(texts, metadatas, ids)
        return store

    @classmethod
    def from_embeddings(
        cls,
        text_embeddings: Iterable[tuple[str, Sequence[float]]],
        embedding: Embeddings,
        metadatas: Iterable[Metadata] | None = None,
        ids: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> Self:
        """Build a store from `(text, vector)` pairs. `embedding` is for later texts and queries."""
        store = cls(embedding, **kwargs)
        store.add_embeddings(text_embeddings, metadatas, ids)
        return store

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: Iterable[Metadata] | None = None,
        ids: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        """Embed texts and add them, and return their ids."""
        if isinstance(texts, str):
            raise InputError("Give a list of texts. One string would be split into its letters.")
        texts = list(texts)
        embed = getattr(self.embedding_function, "embed_documents", None)
        vectors = embed(texts) if embed and texts else map(self._embed, texts)
        return self.add_embeddings(zip(texts, vectors, strict=True), metadatas, ids)

    def add_embeddings(
        self,
        text_embeddings: Iterable[tuple[str, Sequence[float]]],
        metadatas: Iterable[Metadata] | None = None,
        ids: Sequence[str | None] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        """Add texts whose vectors are known. A text replaces the one that has its id."""
        pairs = list(text_embeddings)
        names = [uuid.uuid4().hex if id is None else id for id in ids or [None] * len(pairs)]
        notes = list(metadatas or [{}] * len(pairs))
        if not len(pairs) == len(set(names)) == len(names) == len(notes):
            raise InputError(
                f"Each text needs its own id and metadata, but there are {len(pairs)} texts, "
                f"{len(set(names))} different ids and {len(notes)} metadatas."
            )
        if not pairs:
            return []
        documents = {
            id: Document(text, id=id, metadata=metadata or {})
            for id, (text, _), metadata in zip(names, pairs, notes, strict=True)
        }
        with lock_for(self):
            vectors = self._matrix([vector for _, vector in pairs])
            if self.index is None:
                by_product = self.distance_strategy in _INNER_PRODUCTS
                self.index = (faiss.IndexFlatIP if by_product else faiss.IndexFlatL2)(
                    len(vectors[0])
                )
            self.delete(names)
            self.index.add(vectors)
            self.docstore.add(documents)
            self.index_to_docstore_id.update(enumerate(names, len(self.index_to_docstore_id)))
        return names

    def merge_from(self, target: FAISS) -> None:
        """Add another store's documents to this one, leaving the other as it was."""
        with lock_for(target):
            ids = [id for _, id in sorted(target.index_to_docstore_id.items())]
            documents = [target.docstore.search(id) for id in ids]
            vectors = target.index.reconstruct_n(0, len(ids)) if ids else []
        if taken := self._known(ids):
            raise InputError(f"Both stores have a document with the id {taken[0]!r}.")
        pairs = zip([document.page_content for document in documents], vectors, strict=True)
        self.add_embeddings(pairs, [document.metadata for document in documents], ids)

    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        """Remove the documents with these ids. An unknown id is passed over."""
        if ids is None or isinstance(ids, str):
            raise InputError("Give a list of the ids to delete.")
        with lock_for(self):
            if not (doomed := set(self._known(ids))):
                return True
            if not isinstance(self.index, faiss.IndexFlatCodes):  # the others don't renumber
                raise InputError(f"Can't delete from a {type(self.index).__name__}. Rebuild it.")
            rows = sorted(self.index_to_docstore_id.items())
            gone = np.array([row for row, id in rows if id in doomed], np.int64)
            self.index.remove_ids(faiss.IDSelectorBatch(gone))
            self.docstore.delete(list(doomed))
            self.index_to_docstore_id = dict(enumerate(id for _, id in rows if id not in doomed))
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        with lock_for(self):
            return [self.docstore.search(id) for id in self._known(ids)]

    def _known(self, ids: Iterable[str]) -> list[str]:
        return [id for id in ids if isinstance(self.docstore.search(id), Document)]

    # Searching.

    def similarity_search(
        self, query: str, k: int = 4, filter: Filter = None, **kwargs: Any
    ) -> list[Document]:
        """Find the documents that are nearest to a text, the nearest first.

        Args:
            query: The text.
            k: How many to return.
            filter: A dict of conditions on the metadata, or a function of it.
        """
        scored = self.similarity_search_with_score(query, k, filter=filter, **kwargs)
        return [document for document, _ in scored]

    def similarity_search_with_score(
        self, query: str, k: int = 4, filter: Filter = None, **kwargs: Any
    ) -> Scored:
        """Like `similarity_search`, but returns `(document, score)` pairs."""
        return self.similarity_search_with_score_by_vector(self._embed(query), k, filter, **kwargs)

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, filter: Filter = None, **kwargs: Any
    ) -> list[Document]:
        scored = self.similarity_search_with_score_by_vector(embedding, k, filter, **kwargs)
        return [document for document, _ in scored]

    def similarity_search_with_score_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        filter: Filter = None,
        score_threshold: float | None = None,
        **kwargs: Any,
    ) -> Scored:
        within = operator.ge if self._by_product else operator.le
        return [
            (document, score)
            for _, document, score in self._nearest(embedding, k, filter)
            if score_threshold is None or within(score, score_threshold)
        ]

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        """Pick `k` documents that fit and differ from each other, out of the nearest `fetch_k`."""
        vector = self._embed(query)
        return self.max_marginal_relevance_search_by_vector(
            vector, k, fetch_k, lambda_mult, **kwargs
        )

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        filter: Filter = None,
        **kwargs: Any,
    ) -> list[Document]:
        scored = self.max_marginal_relevance_search_with_score_by_vector(
            embedding, k=k, fetch_k=fetch_k, lambda_mult=lambda_mult, filter=filter
        )
        return [document for document, _ in scored]

    def max_marginal_relevance_search_with_score_by_vector(
        self,
        embedding: list[float],
        *,
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        filter: Filter = None,
    ) -> Scored:
        with lock_for(self):
            found = self._nearest(embedding, max(k, fetch_k), filter)
            vectors = [self.index.reconstruct(row) for row, _, _ in found]
        chosen = maximal_marginal_relevance(np.array(embedding), vectors, lambda_mult, k)
        return [found[place][1:] for place in chosen]

    def _nearest(
        self, embedding: list[float], k: int, filter: Filter
    ) -> list[tuple[int, Document, float]]:
        """Rows, documents and scores. The search widens until `k` documents pass the filter."""
        found: list[tuple[int, Document, float]] = []
        with lock_for(self):
            total, width = len(self.index_to_docstore_id), 0
            while len(found) < k and width < total:
                width = min(total, max(k, 16 * width))
                scores, rows = self.index.search(self._matrix([embedding]), width)
                found = [
                    (row, document, score)
                    for row, score in zip(rows[0].tolist(), scores[0].tolist(), strict=True)
                    if row >= 0
                    for document in [self.docstore.search(self.index_to_docstore_id[row])]
                    if passes(document.metadata, filter)
                ]
        return found[:k]

    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        def relevance(score: float) -> float:
            if not self._by_product:  # LangChain's formulas, to which thresholds were tuned
                score = 1 - score / (1 if self.distance_strategy == "COSINE" else 2**0.5)
            return min(1.0, max(0.0, score))

        return self.override_relevance_score_fn or relevance

    @property
    def _by_product(self) -> bool:
        return self.index is not None and self.index.metric_type == faiss.METRIC_INNER_PRODUCT

    def _embed(self, text: str) -> list[float]:
        embed: Any = getattr(self.embedding_function, "embed_query", self.embedding_function)
        return list(embed(text))

    def _matrix(self, vectors: Sequence[Sequence[float]]) -> NDArray[np.float32]:
        matrix = np.array(vectors, np.float32)
        if self.index is not None and matrix.shape[1] != self.index.d:
            raise InputError(
                f"The embeddings have {matrix.shape[1]} dimensions, but the index has "
                f"{self.index.d}. Use the embedding model that built it."
            )
        if self._normalize_L2:
            faiss.normalize_L2(matrix)
        return matrix

    # The async forms that VectorStore doesn't supply.

    @classmethod
    async def afrom_embeddings(cls, *args: Any, **kwargs: Any) -> Self:
        return await run_in_executor(None, cls.from_embeddings, *args, **kwargs)

    async def asimilarity_search_with_score_by_vector(self, *args: Any, **kwargs: Any) -> Scored:
        search = self.similarity_search_with_score_by_vector
        return await run_in_executor(None, search, *args, **kwargs)

    async def amax_marginal_relevance_search_with_score_by_vector(
        self, *args: Any, **kwargs: Any
    ) -> Scored:
        search = self.max_marginal_relevance_search_with_score_by_vector
        return await run_in_executor(None, search, *args, **kwargs)

    # Saving.

    def serialize_to_bytes(self) -> bytes:
        """The whole store as bytes, for `deserialize_from_bytes`."""
        with lock_for(self):
            ids = [id for _, id in sorted(self.index_to_docstore_id.items())]
            documents = zip(ids, map(self.docstore.search, ids), strict=True)
            rest = {
                "normalize_L2": self._normalize_L2,
                "distance_strategy": self.distance_strategy,
                "documents": [[id, one.page_content, one.metadata] for id, one in documents],
            }
            return packed(self.index, rest)

    @classmethod
    def deserialize_from_bytes(
        cls,
        serialized: bytes,
        embeddings: Embeddings,
        *,
        allow_dangerous_deserialization: bool = False,
        **kwargs: Any,
    ) -> Self:
        is_pickle = allow_dangerous_deserialization and serialized.startswith(b"\x80")
        index, rest = unpickled(serialized) if is_pickle else unpacked(serialized)
        return cls._restore(embeddings, index, rest, kwargs)

    @classmethod
    def _restore(
        cls, embeddings: Embeddings, index: Any, rest: dict[str, Any], kwargs: dict[str, Any]
    ) -> Self:
        documents = {
            id: Document(text, id=id, metadata=metadata) for id, text, metadata in rest["documents"]
        }
        settings = {key: rest[key] for key in ("normalize_L2", "distance_strategy")} | kwargs
        ids = dict(enumerate(documents))
        return cls(embeddings, index, InMemoryDocstore(documents), ids, **settings)

    def save_local(self, folder_path: str | Path, index_name: str = "index") -> None:
        """Write the whole store to one file in a folder, atomically."""
        data = self.serialize_to_bytes()
        Path(folder_path).mkdir(parents=True, exist_ok=True)
        write_atomically(Path(folder_path, f"{index_name}.faiss"), data)

    @classmethod
    def load_local(
        cls,
        folder_path: str | Path,
        embeddings: Embeddings,
        index_name: str = "index",
        *,
        allow_dangerous_deserialization: bool = False,
        **kwargs: Any,
    ) -> Self:
        """Open a store that `save_local` wrote, with the `Embeddings` that it was built with.

        The flag lets it read an index that LangChain saved. Even then no code is run.
        """
        path = Path(folder_path, f"{index_name}.faiss")
        saved, pickle = path.read_bytes(), path.with_suffix(".pkl")
        try:
            if is_ours(saved):
                index, rest = unpacked(saved)
            elif not pickle.exists():
                raise InputError(f"It is either cut short, or LangChain's and lacks {pickle.name}.")
            elif allow_dangerous_deserialization:
                index, rest = unpickled(pickle.read_bytes(), saved)
            else:
                raise InputError(
                    "LangChain saved it, with its documents in a pickle. Convert it once with: "
                    f"routerchain convert-index {shlex.quote(str(folder_path))}"
                )
        except InputError as error:
            raise InputError(f"Can't load {path}. {error}") from None
        return cls._restore(embeddings, index, rest, kwargs)
