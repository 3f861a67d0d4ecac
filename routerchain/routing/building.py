"""The three kinds of router that a catalog can be given by name."""

from typing import Any, Literal, TypeAlias, get_args

from routerchain.catalog import Catalog
from routerchain.core.errors import InputError
from routerchain.core.router import Router, as_router
from routerchain.routing.cascade import Cascade
from routerchain.routing.keywords import keywords_first
from routerchain.routing.local import LocalRouter

RouterKind: TypeAlias = Literal["cascade", "embedding", "llm"]


def build_router(
    router: RouterKind | Router,
    catalog: Catalog,
    llm: Any = None,
    embeddings: Any = None,
    *,
    progress: bool | None = None,
) -> Router:
    """The router of a kind for a catalog. A given router decides after its keywords."""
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
    return local if model is None else Cascade([local, LLMRouter(catalog, model)])


def checked_kind(kind: str) -> str:
    if kind not in get_args(RouterKind):
        raise InputError(f"router must be 'cascade', 'embedding', 'llm' or a router, not {kind!r}.")
    return kind
