"""`CascadeRouterChain`: a router made of routers."""

from typing import Any, Self

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import LanguageModelLike
from pydantic import ConfigDict, Field, field_validator

from routerchain.catalog import Catalog, CatalogSource
from routerchain.chains.routers.base import RouterChain, router_of
from routerchain.chains.routers.embedding import EmbeddingRouterChain
from routerchain.chains.routers.llm import LLMRouterChain
from routerchain.core.router import Router
from routerchain.models.loading import resolve_model
from routerchain.routing.building import RouterKind, checked_kind
from routerchain.routing.cascade import Cascade
from routerchain.routing.keywords import keywords_first


class CascadeRouterChain(RouterChain):
    """Asks each of its routers in turn, until one is sure.

    A router with no opinion, because no rule matched or its model failed, leaves the decision
    before it standing.

    Args:
        routers: Routers of any kind, other cascades included, cheapest first.

    Example:
        ```python
        from routerchain import CascadeRouterChain, RuleRouterChain

        rules = RuleRouterChain.from_rules({"human": "complaint"})
        rest = CascadeRouterChain.from_catalog("support", "openai:gpt-5.5")
        router = CascadeRouterChain(routers=[rules, rest])
        assert router.decide("I have a complaint").destination == "human"
        ```
    """

    model_config = ConfigDict(extra="forbid")

    routers: list[Any] = Field(min_length=1)

    @classmethod
    def from_catalog(
        cls,
        catalog: CatalogSource,
        llm: LanguageModelLike | str | None = None,
        embeddings: Embeddings | str | None = None,
        *,
        threshold: float | None = None,
        **kwargs: Any,
    ) -> Self:
        """The local classifier, then the LLM on the classifier's shortlist.

        Args:
            catalog: A `Catalog`, its path, or the name of a bundled one.
            llm: A model or `provider:name`. Otherwise the catalog's, then `ROUTERCHAIN_MODEL`.
                With none at all, the classifier decides alone.
            embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
            threshold: The probability below which the classifier falls back.
        """
        catalog = Catalog.load(catalog)
        model = resolve_model(llm, catalog)
        local = EmbeddingRouterChain.from_catalog(catalog, embeddings, threshold=threshold)
        second_opinion = [] if model is None else [LLMRouterChain.from_catalog(catalog, model)]
        return cls._shell(kwargs, routers=[local, *second_opinion])

    @field_validator("routers")
    @classmethod
    def _check_routers(cls, routers: list[Any]) -> list[Any]:
        for router in routers:
            router_of(router)
        return routers

    def _plain(self) -> Router:
        routers = [router_of(router) for router in self.routers]
        return routers[0] if len(routers) == 1 else Cascade(routers)


def router_chain_for(router: RouterKind | Any, catalog: Catalog, llm: Any, embeddings: Any) -> Any:
    """The router chain of a kind for a catalog. A given router decides after its keywords."""
    if not isinstance(router, str):
        plain = keywords_first(catalog, given := router_of(router))
        return router if plain is given else plain
    if checked_kind(router) == "cascade":
        return CascadeRouterChain.from_catalog(catalog, llm, embeddings)
    if router == "embedding":
        return EmbeddingRouterChain.from_catalog(catalog, embeddings)
    return LLMRouterChain.from_catalog(catalog, llm)
