"""The three kinds of router that a catalog can be given by name."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

from routerchain.catalog import Catalog
from routerchain.core.errors import InputError
from routerchain.core.router import Router, as_router
from routerchain.routing.cascade import Cascade
from routerchain.routing.keywords import keywords_first
from routerchain.routing.local import LocalRouter

if TYPE_CHECKING:
    from routerchain.routing.learning.notebook import Notebook

RouterKind: TypeAlias = Literal["cascade", "embedding", "llm"]
Learn: TypeAlias = "bool | str | Path | Notebook"


def build_router(
    router: RouterKind | Router,
    catalog: Catalog,
    llm: Any = None,
    embeddings: Any = None,
    *,
    progress: bool | None = None,
    learn: Learn = False,
) -> Router:
    """The router of a kind for a catalog. A given router decides after its keywords."""
    check_learn(learn, router)
    if not isinstance(router, str):
        return keywords_first(catalog, as_router(router))
    if checked_kind(router) == "embedding":
        return LocalRouter.from_catalog(catalog, embeddings, progress=progress)

    from routerchain.models.loading import resolve_model
    from routerchain.routing.llm import LLMRouter

    if router == "llm":
        return LLMRouter.from_catalog(catalog, llm)
    model = resolve_model(llm, catalog)
    local = LocalRouter.from_catalog(catalog, embeddings, progress=progress)
    asked = None if model is None else LLMRouter(catalog, model)
    if learn is False:
        return local if asked is None else Cascade([local, asked])

    from routerchain.routing.learning.cascade import LearningCascade
    from routerchain.routing.learning.learner import Learner

    return LearningCascade(local, asked, Learner(catalog, local.classifier, learn))


def route_alike(old: Catalog, new: Catalog) -> bool:
    """Whether two catalogs differ only in what no router reads, such as prompts and tests."""

    def read(catalog: Catalog) -> object:
        experts = [
            replace(expert, prompt="", documents=(), variables=(), tests=(), answers=())
            for expert in catalog.with_default()
        ]
        return experts, replace(catalog.settings, variables={})

    return read(old) == read(new)


def check_learn(learn: Learn, router: object) -> None:
    if not isinstance(learn, bool) and router != "cascade":
        raise InputError(
            "Only the 'cascade' router has lessons to keep. For a router of your own, give "
            "learn to its CascadeRouterChain."
        )


def checked_kind(kind: str) -> str:
    if kind not in get_args(RouterKind):
        raise InputError(f"router must be 'cascade', 'embedding', 'llm' or a router, not {kind!r}.")
    return kind
