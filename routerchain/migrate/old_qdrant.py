"""The old `Qdrant`. langchain-qdrant still has a class of that name, which its client refuses."""

from collections.abc import Callable, Iterator
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_qdrant import QdrantVectorStore
from qdrant_client import models


class Qdrant(QdrantVectorStore):
    """`QdrantVectorStore`, with the old names of its arguments, and with dicts as filters."""

    def __init__(
        self,
        client: Any,
        collection_name: str,
        embeddings: Any = None,
        content_payload_key: str = "page_content",
        metadata_payload_key: str = "metadata",
        **kwargs: Any,
    ) -> None:
        embedding = embeddings or kwargs.pop("embedding_function", None) or kwargs.pop("embedding")
        kwargs.pop("async_client", None)  # async calls run the blocking client in a thread
        kwargs = _renamed(kwargs)
        if "distance" not in kwargs and client.collection_exists(collection_name):
            vectors = client.get_collection(collection_name).config.params.vectors
            own = vectors[kwargs["vector_name"]] if isinstance(vectors, dict) else vectors
            kwargs["distance"] = own.distance  # the old class never compared the two
        super().__init__(
            client,
            collection_name,
            embedding if hasattr(embedding, "embed_query") else _OneByOne(embedding),
            content_payload_key=content_payload_key,
            metadata_payload_key=metadata_payload_key,
            # The old class could be made before its collection, and embedded nothing to check it.
            **{"validate_collection_config": False, **kwargs},
        )

    @classmethod
    def from_texts(cls, *args: Any, **kwargs: Any) -> Any:
        return super().from_texts(*args, **_renamed(kwargs))

    @classmethod
    def from_existing_collection(cls, embedding: Any = None, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        kwargs |= dict(zip(("path", "collection_name", "location", "url"), args, strict=False))
        return super().from_existing_collection(embedding=embedding, **_renamed(kwargs))


class _OneByOne(Embeddings):
    def __init__(self, embed: Callable[[str], list[float]]) -> None:
        self.embed = embed

    def embed_query(self, text: str) -> list[float]:
        return self.embed(text)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed(text) for text in texts]


def _renamed(kwargs: dict[str, Any]) -> dict[str, Any]:
    for name in ("distance_func", "distance_strategy"):
        if name in kwargs:
            kwargs["distance"] = models.Distance[kwargs.pop(name).upper()]
    return kwargs | {"vector_name": kwargs.get("vector_name") or ""}


def _conditions(key: str, wanted: Any) -> Iterator[models.FieldCondition]:
    if isinstance(wanted, dict):
        for name, each in wanted.items():
            yield from _conditions(f"{key}.{name}", each)
    elif isinstance(wanted, list):
        for each in wanted:
            yield from _conditions(f"{key}[]" if isinstance(each, dict) else key, each)
    else:
        yield models.FieldCondition(key=key, match=models.MatchValue(value=wanted))


def _taking_dicts(search: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Qdrant, *args: Any, **kwargs: Any) -> Any:
        if isinstance(wanted := kwargs.get("filter"), dict):
            kwargs["filter"] = models.Filter(must=[*_conditions(self.metadata_payload_key, wanted)])
        return search(self, *args, **kwargs)

    return method


for _name in (  # the other searches go through these
    "similarity_search_with_score",
    "similarity_search_with_score_by_vector",
    "max_marginal_relevance_search_with_score_by_vector",
):
    setattr(Qdrant, _name, _taking_dicts(getattr(QdrantVectorStore, _name)))
