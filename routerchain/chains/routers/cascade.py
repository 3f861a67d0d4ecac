"""`CascadeRouterChain`: a router made of routers."""

from itertools import pairwise
from typing import Any, Self, cast

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import LanguageModelLike
from pydantic import ConfigDict, Field, PrivateAttr, field_validator, model_validator

from routerchain.catalog import Catalog, CatalogSource
from routerchain.chains.routers.base import RouterChain, router_of
from routerchain.chains.routers.embedding import EmbeddingRouterChain
from routerchain.chains.routers.llm import LLMRouterChain
from routerchain.core.errors import InputError
from routerchain.core.router import Router
from routerchain.models.loading import resolve_model
from routerchain.routing.building import Learn, RouterKind, check_learn, checked_kind
from routerchain.routing.cascade import Cascade
from routerchain.routing.keywords import keywords_first
from routerchain.routing.learning.cascade import LearningCascade, learners_of
from routerchain.routing.learning.learner import Learner
from routerchain.routing.learning.notebook import notebook_for
from routerchain.routing.llm import LLMRouter
from routerchain.routing.local import LocalRouter


class CascadeRouterChain(RouterChain):
    """Asks each of its routers in turn, until one is sure.

    A router with no opinion, because no rule matched or its model failed, leaves the decision
    before it standing. A catalog's classifier that is followed by its LLM learns from that LLM.

    Args:
        routers: Routers of any kind, other cascades included, cheapest first.
        learn: Whether to learn, in memory; or a database's path or URL, to keep what is learned.

    Example:
        ```python
        from routerchain import CascadeRouterChain, RuleRouterChain

        rules = RuleRouterChain.from_rules({"human": "complaint"})
        rest = CascadeRouterChain.from_catalog("support", "openai:gpt-5.5")
        router = CascadeRouterChain(routers=[rules, rest])
        assert router.decide("I have a complaint").destination == "human"
        ```
    """

    model_config = ConfigDict(
        extra="forbid", hide_input_in_errors=True
    )  # a URL may have a password

    routers: list[Any] = Field(min_length=1)
    learn: Any = Field(True, repr=False, exclude=True, frozen=True)
    _learner: Learner | None = PrivateAttr(None)

    @classmethod
    def from_catalog(
        cls,
        catalog: CatalogSource,
        llm: LanguageModelLike | str | None = None,
        embeddings: Embeddings | str | None = None,
        *,
        threshold: float | None = None,
        learn: Learn = True,
        **kwargs: Any,
    ) -> Self:
        """The local classifier, then the LLM on the classifier's shortlist, from which it learns.

        Args:
            catalog: A `Catalog`, its path, or the name of a bundled one.
            llm: A model or `provider:name`. Otherwise the catalog's, then `ROUTERCHAIN_MODEL`.
                With none at all, the classifier decides alone.
            embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
            threshold: The probability below which the classifier falls back.
            learn: Whether to learn, in memory; or a database's path or URL, to keep the lessons.
        """
        catalog = Catalog.load(catalog)
        model = resolve_model(llm, catalog)
        notebook = learn is not False and notebook_for(learn)
        local = EmbeddingRouterChain.from_catalog(catalog, embeddings, threshold=threshold)
        second_opinion = [] if model is None else [LLMRouterChain.from_catalog(catalog, model)]
        return cls._shell(kwargs, routers=[local, *second_opinion], learn=notebook)

    def correct(
        self, text: str, destination: str | None, *, session: str | None = None, caller: str = ""
    ) -> None:
        """Say where a question should go. That holds from the next decision, and outranks the LLM.

        Args:
            text: The question.
            destination: An expert's name, or None for the default.
            session: A conversation, if the correction is to hold in that one alone.
            caller: One of several clients, if it is to hold for that one alone.

        Example:
            ```python
            from routerchain import CascadeRouterChain

            router = CascadeRouterChain.from_catalog("support", "openai:gpt-5.5")
            router.correct("Do you have a loyalty card?", "billing")
            assert router.decide("Do you have a loyalty card?").destination == "billing"
            ```
        """
        if not (learners := learners_of(self._plain())):
            raise InputError(
                "This router doesn't learn, so it takes no corrections. Build it with "
                "CascadeRouterChain.from_catalog, and without learn=False."
            )
        learners[0].correct(text, destination, caller, session)

    def wait(self) -> None:
        """Return once what the router has been told so far is in use, and stored.

        Example:
            ```python
            from routerchain import CascadeRouterChain

            router = CascadeRouterChain.from_catalog("support", "openai:gpt-5.5")
            router.decide_many(["Is the shop open on Sundays?", "My code was refused"])
            router.wait()
            ```
        """
        for learner in learners_of(self._plain()):
            learner.wait()

    @field_validator("routers")
    @classmethod
    def _check_routers(cls, routers: list[Any]) -> list[Any]:
        for router in routers:
            router_of(router)
        return routers

    @model_validator(mode="after")
    def _start_learning(self) -> Self:
        if self.learn is False or self._learner:
            return self
        routers = [router_of(router) for router in self.routers]
        if (place := _learning_place(routers)) is None:
            check_learn(self.learn, self)
        else:
            local = cast(LocalRouter, routers[place])
            self._learner = Learner(local.catalog, local.classifier, self.learn)
        return self

    def _plain(self) -> Router:
        routers = [router_of(router) for router in self.routers]
        if self._learner and (place := _learning_place(routers)) is not None:
            local, llm = cast(LocalRouter, routers[place]), [*routers, None][place + 1]
            if local.catalog is self._learner.catalog:
                routers[place : place + 2] = [LearningCascade(local, llm, self._learner)]
        return routers[0] if len(routers) == 1 else Cascade(routers)


def _learning_place(routers: list[Router]) -> int | None:
    """Where a catalog's classifier comes last, or comes before that catalog's LLM."""
    for place, (first, then) in enumerate(pairwise([*routers, None])):
        if isinstance(first, LocalRouter) and (
            then is None or (isinstance(then, LLMRouter) and {*then._catalog} == {*first.catalog})
        ):
            return place
    return None


def router_chain_for(
    router: RouterKind | Any, catalog: Catalog, llm: Any, embeddings: Any, learn: Learn = True
) -> Any:
    """The router chain of a kind for a catalog. A given router decides after its keywords."""
    check_learn(learn, router)
    if not isinstance(router, str):
        plain = keywords_first(catalog, given := router_of(router))
        return router if plain is given else plain
    if checked_kind(router) == "cascade":
        return CascadeRouterChain.from_catalog(catalog, llm, embeddings, learn=learn)
    if router == "embedding":
        return EmbeddingRouterChain.from_catalog(catalog, embeddings)
    return LLMRouterChain.from_catalog(catalog, llm)
