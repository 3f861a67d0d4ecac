"""Routers that compare the question with examples, and call no language model."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore
from pydantic import ConfigDict, Field, PrivateAttr

from routerchain.catalog import Catalog, CatalogSource
from routerchain.chains.base import Values
from routerchain.classifier import Classifier
from routerchain.core.decision import Decision
from routerchain.core.steps import Steps, call, threaded
from routerchain.core.workers import workers_for
from routerchain.follow_ups import FollowUps
from routerchain.limits import checked_question
from routerchain.models.loading import sending_text
from routerchain.models.run import Run
from routerchain.routers.base import Question, RouterChain, check_names

NamesAndDescriptions = Sequence[tuple[str, Sequence[str] | str]]


class EmbeddingRouterChain(RouterChain):
    """Goes where the nearest description in a vector store goes."""

    model_config = ConfigDict(extra="forbid")

    vectorstore: VectorStore
    routing_keys: list[str] = Field(default_factory=lambda: ["query"])
    threshold: float | None = None
    """Fall back when the nearest description's cosine similarity is below this."""
    _vectors: dict[str, list[float]] = PrivateAttr(default_factory=dict)

    @classmethod
    def from_catalog(
        cls,
        catalog: CatalogSource,
        embeddings: Embeddings | None = None,
        *,
        threshold: float | None = None,
        **kwargs: Any,
    ) -> "CatalogEmbeddingRouter":
        """A classifier fitted to the catalog, on the local encoder unless given `embeddings`."""
        catalog, embeddings = Catalog.load(catalog), sending_text(embeddings)
        classifier = Classifier.from_catalog(catalog, embeddings, threshold=threshold)
        follow_ups = FollowUps(catalog, classifier, embeddings)
        return CatalogEmbeddingRouter(
            classifier=classifier, follow_ups=follow_ups, threshold=threshold, **kwargs
        )

    @classmethod
    def from_names_and_descriptions(
        cls,
        names_and_descriptions: NamesAndDescriptions,
        vectorstore_cls: type[VectorStore],
        embeddings: Embeddings,
        **kwargs: Any,
    ) -> Self:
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
        documents = _documents(names_and_descriptions)
        store = await vectorstore_cls.afrom_documents(documents, embeddings)
        return cls(vectorstore=store, **kwargs)

    @property
    def input_keys(self) -> list[str]:
        return self.routing_keys

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        text = ", ".join(checked_question(inputs[key]) for key in self.routing_keys)
        nearest = (yield from self._nearest(text)) if text.strip() else []
        name = nearest[0].metadata["name"] if nearest else None
        return {"next_inputs": inputs, "destination": name}

    def _nearest(self, text: str) -> Steps[list[Document]]:
        if self.threshold is None:
            found: list[Document] = yield call(self.vectorstore, "similarity_search", text, k=1)
            return found
        # Stores' own scores differ in scale and direction, so the threshold is on our cosine.
        embeddings = self.vectorstore.embeddings
        vector = yield call(embeddings, "embed_query", text)
        found = yield call(self.vectorstore, "similarity_search_by_vector", vector, k=1)
        if not found:
            return []
        description = found[0].page_content
        if description not in self._vectors:
            (self._vectors[description],) = yield call(embeddings, "embed_documents", [description])
        product = np.dot(vector, self._vectors[description])
        lengths = np.linalg.norm(vector) * np.linalg.norm(self._vectors[description])
        return found if product > 0 and product >= self.threshold * lengths else []


class CatalogEmbeddingRouter(EmbeddingRouterChain):
    """What `EmbeddingRouterChain.from_catalog` builds: a `Classifier` in place of the store."""

    classifier: Classifier
    follow_ups: FollowUps
    vectorstore: None = None  # type: ignore[assignment]
    routing_keys: list[str] = Field(default_factory=lambda: ["input"])

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        return RouterChain._steps(self, inputs, run)

    def _decide_all(self, questions: list[Question], run: Run) -> Steps[list[Decision]]:
        workers = workers_for(sum(len(question.text) for question in questions))
        decisions: list[Decision] = yield threaded(partial(self._classify, questions), workers)
        return decisions

    def _classify(self, questions: list[Question]) -> list[Decision]:
        texts = [question.text for question in questions]
        explain = any(question.explain for question in questions)
        alone = self.classifier.decide_many(texts, explain=explain)
        return [
            self.follow_ups.reconsider(question.text, decision, question.history)
            for question, decision in zip(questions, alone, strict=True)
        ]


def _documents(names_and_descriptions: NamesAndDescriptions) -> list[Document]:
    routes = list(names_and_descriptions)
    check_names([name for name, _ in routes])
    return [
        Document(text, metadata={"name": name})
        for name, texts in routes
        for text in ([texts] if isinstance(texts, str) else texts)
    ]
