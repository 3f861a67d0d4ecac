"""A router made of routers, and the choice between the kinds."""

from dataclasses import replace
from typing import Any, Literal, Self

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import LanguageModelLike
from pydantic import ConfigDict, Field

from routerchain.catalog import Catalog, CatalogSource
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError
from routerchain.core.steps import Steps
from routerchain.models.loading import resolve_model
from routerchain.models.run import Run
from routerchain.routers.base import Question, RouterChain
from routerchain.routers.embedding import EmbeddingRouterChain
from routerchain.routers.llm import LLMRouterChain

RouterKind = Literal["cascade", "embedding", "llm"]


class CascadeRouterChain(RouterChain):
    """Asks each router in turn, until one is sure. The last has the final word."""

    model_config = ConfigDict(extra="forbid")

    routers: list[RouterChain] = Field(min_length=1)

    @classmethod
    def from_catalog(
        cls,
        catalog: CatalogSource,
        llm: LanguageModelLike | str | None = None,
        embeddings: Embeddings | None = None,
        *,
        threshold: float | None = None,
        **kwargs: Any,
    ) -> Self:
        """The embedding router, then the LLM on a shortlist; with no model, the former alone."""
        catalog = Catalog.load(catalog)
        model = resolve_model(llm, catalog)
        local = EmbeddingRouterChain.from_catalog(catalog, embeddings, threshold=threshold)
        second_opinion = [] if model is None else [LLMRouterChain.from_catalog(catalog, model)]
        return cls(routers=[local, *second_opinion], **kwargs)

    def _decide_all(self, questions: list[Question], run: Run) -> Steps[list[Decision]]:
        decisions: dict[int, Decision] = {}
        unsure = dict(enumerate(questions))
        for router in self.routers:
            answers = yield from router._decide_all(list(unsure.values()), run)
            for index, decision in zip(list(unsure), answers, strict=True):
                earlier = unsure.pop(index).earlier
                # A router with no opinion, such as rules that don't match, overturns nothing.
                if earlier is None or decision.sure or decision.ranking or not earlier.ranking:
                    decisions[index] = decision
                if not decision.sure:
                    unsure[index] = replace(questions[index], earlier=decisions[index])
            if not unsure:
                break
        return list(decisions.values())


def build_router(
    router: RouterKind | RouterChain,
    catalog: CatalogSource,
    llm: LanguageModelLike | str | None = None,
    embeddings: Embeddings | None = None,
) -> RouterChain:
    """The router of a kind for a catalog. A router is returned as it is."""
    if not isinstance(router, str):
        return router
    if router == "cascade":
        return CascadeRouterChain.from_catalog(catalog, llm, embeddings)
    if router == "embedding":
        return EmbeddingRouterChain.from_catalog(catalog, embeddings)
    if router == "llm":
        return LLMRouterChain.from_catalog(catalog, llm)
    raise InputError(f"router must be 'cascade', 'embedding', 'llm' or a router, not {router!r}.")
