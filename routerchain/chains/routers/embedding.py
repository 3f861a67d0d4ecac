"""`EmbeddingRouterChain`: routing by likeness to examples."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore
from pydantic import ConfigDict, Field, InstanceOf, PrivateAttr, model_validator

from routerchain.catalog import Catalog, CatalogSource
from routerchain.chains.base import Values
from routerchain.chains.routers.base import RouterChain
from routerchain.core.errors import InputError
from routerchain.core.names import check_names
from routerchain.core.router import Router
from routerchain.core.steps import Steps, call
from routerchain.limits import checked_question
from routerchain.models.run import Run
from routerchain.routing.local import LocalRouter

NamesAndDescriptions = Sequence[tuple[str, Sequence[str] | str]]


class EmbeddingRouterChain(RouterChain):
    """Routes by likeness to examples, and calls no language model.

    `from_catalog` fits a classifier to a catalog. `from_names_and_descriptions` is LangChain's
    way: a question goes where the nearest description in a vector store goes.

    Args:
        vectorstore: Descriptions, each with its route's `name` in its metadata.
        routing_keys: The inputs that are compared with them.
        threshold: Fall back below this: a probability with a catalog, else a cosine similarity.

    Example:
        ```python
        from routerchain import EmbeddingRouterChain

        router = EmbeddingRouterChain.from_catalog("experts")
        assert router.decide("Help me write a poem about spring").destination == "poet"
        ```
    """

    model_config = ConfigDict(extra="forbid")

    vectorstore: VectorStore | None = None
    catalog_router: InstanceOf[LocalRouter] | None = None
    """What `from_catalog` builds, in place of `vectorstore`."""
    routing_keys: list[str] = Field(default_factory=lambda: ["query"])
    threshold: float | None = None
    _vectors: dict[str, list[float]] = PrivateAttr(default_factory=dict)

    @classmethod
    def from_catalog(
        cls,
        catalog: CatalogSource,
        embeddings: Embeddings | str | None = None,
        *,
        threshold: float | None = None,
        **kwargs: Any,
    ) -> Self:
        """Fit a classifier to the catalog's examples and descriptions.

        Args:
            catalog: A `Catalog`, its path, or the name of a bundled one.
            embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
            threshold: The probability that an expert must reach. Otherwise the catalog's, or 0.5.
        """
        router = LocalRouter.from_catalog(Catalog.load(catalog), embeddings, threshold=threshold)
        if len(kwargs.setdefault("routing_keys", ["input"])) != 1:
            raise InputError("A router that is built from a catalog takes one of routing_keys.")
        return cls._shell(kwargs, catalog_router=router, threshold=threshold)

    @classmethod
    def from_names_and_descriptions(
        cls,
        names_and_descriptions: NamesAndDescriptions,
        vectorstore_cls: type[VectorStore],
        embeddings: Embeddings,
        **kwargs: Any,
    ) -> Self:
        """Build the vector store from each route's descriptions.

        Args:
            names_and_descriptions: Pairs of a name and its description, or a list of them.
            vectorstore_cls: The kind of store to build, such as `FAISS`.
            embeddings: The embedding model.
        """
        store = vectorstore_cls.from_documents(_documents(names_and_descriptions), embeddings)
        return cls(vectorstore=store, **kwargs)

    @classmethod
    async def afrom_names_and_descriptions(
        cls,
        names_and_descriptions: NamesAndDescriptions,
        vectorstore_cls: type[VectorStore],
        embeddings: Embeddings,
        **kwargs: Any,
    ) -> Self:
        """The async form of `from_names_and_descriptions`."""
        documents = _documents(names_and_descriptions)
        store = await vectorstore_cls.afrom_documents(documents, embeddings)
        return cls(vectorstore=store, **kwargs)

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.vectorstore is None) == (self.catalog_router is None):
            raise InputError("Give EmbeddingRouterChain a vectorstore, or use from_catalog.")
        return self

    def _plain(self) -> Router | None:
        return self.catalog_router and self.catalog_router.with_threshold(self.threshold)

    @property
    def input_keys(self) -> list[str]:
        return self.routing_keys

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        if self.vectorstore is None:
            return (yield from super()._steps(inputs, run))
        text = ", ".join(checked_question(inputs[key]) for key in self.routing_keys)
        nearest = (yield from self._nearest(self.vectorstore, text)) if text.strip() else []
        name = nearest[0].metadata["name"] if nearest else None
        return {"next_inputs": inputs, "destination": name}

    def _nearest(self, store: VectorStore, text: str) -> Steps[list[Document]]:
        if self.threshold is None:
            found: list[Document] = yield call(store, "similarity_search", text, k=1)
            return found
        # Stores' own scores differ in scale and direction, so the threshold is on our cosine.
        embeddings = store.embeddings
        vector = yield call(embeddings, "embed_query", text)
        found = yield call(store, "similarity_search_by_vector", vector, k=1)
        if not found:
            return []
        description = found[0].page_content
        if description not in self._vectors:
            (self._vectors[description],) = yield call(embeddings, "embed_documents", [description])
        product = np.dot(vector, self._vectors[description])
        lengths = np.linalg.norm(vector) * np.linalg.norm(self._vectors[description])
        return found if product > 0 and product >= self.threshold * lengths else []


def _documents(names_and_descriptions: NamesAndDescriptions) -> list[Document]:
    routes = list(names_and_descriptions)
    check_names([name for name, _ in routes])
    return [
        Document(text, metadata={"name": name})
        for name, texts in routes
        for text in ([texts] if isinstance(texts, str) else texts)
    ]
