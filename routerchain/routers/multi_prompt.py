"""`MultiPromptChain`: a router, and one prompt for each expert."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import LanguageModelLike

from routerchain.catalog import Catalog, CatalogSource
from routerchain.chains.llm import ConversationChain, LLMChain
from routerchain.chains.memory import GivenHistory
from routerchain.models.loading import resolve_model
from routerchain.routers.base import RouterChain
from routerchain.routers.cascade import RouterKind, build_router
from routerchain.routers.expert import expert_chains
from routerchain.routers.multi_route import MultiRouteChain, with_sessions
from routerchain.routers.prompt_infos import check_infos, prompt_for, router_for, zipped
from routerchain.routers.prompts import MULTI_PROMPT_ROUTER_TEMPLATE
from routerchain.sessions import Sessions


class MultiPromptChain(MultiRouteChain):
    """The answer is under `text`."""

    @property
    def output_keys(self) -> list[str]:
        return ["text"]

    @classmethod
    def from_catalog(
        cls,
        catalog: CatalogSource,
        llm: LanguageModelLike | str | None = None,
        *,
        router: RouterKind | RouterChain = "cascade",
        embeddings: Embeddings | None = None,
        sessions: Sessions | str | Path | None = None,
        default_chain: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Answer with a catalog's experts.

        `llm` is a model or `provider:name`; with neither, the catalog's or ROUTERCHAIN_MODEL.
        `sessions` is a database URL; without it, sessions are kept in bounded memory.
        """
        catalog = Catalog.load(catalog)
        model = resolve_model(llm, catalog)
        experts = expert_chains(catalog, model, embeddings)
        default = experts.pop(catalog.default.name)
        return cls(
            router_chain=build_router(router, catalog, model, embeddings),
            destination_chains=experts,
            default_chain=default if default_chain is None else default_chain,
            **with_sessions(model, {"return_decision": True, "sessions": sessions, **kwargs}),
        )

    @classmethod
    def from_prompts(cls, llm: LanguageModelLike, *args: Any, **kwargs: Any) -> Self:
        """`from_prompts(llm, prompt_infos, default_chain=None, **fields)`.

        Each info has a `name`, a `description` and a `prompt_template`. The lists `prompt_names`,
        `prompt_descriptions` and `prompt_templates` may take the place of `prompt_infos`.
        """
        if "prompt_templates" in kwargs or len(args) >= 3:
            return cls._from_lists(llm, *args, **kwargs)
        return cls._from_infos(llm, *args, **kwargs)

    @classmethod
    def _from_lists(
        cls,
        llm: LanguageModelLike,
        prompt_names: Sequence[str],
        prompt_descriptions: Sequence[str],
        prompt_templates: Sequence[str],
        default_chain: Any = None,
        **kwargs: Any,
    ) -> Self:
        infos = zipped(
            name=prompt_names, description=prompt_descriptions, prompt_template=prompt_templates
        )
        return cls._from_infos(llm, infos, default_chain, **kwargs)

    @classmethod
    def _from_infos(
        cls,
        llm: LanguageModelLike,
        prompt_infos: Sequence[dict[str, Any]],
        default_chain: Any = None,
        **kwargs: Any,
    ) -> Self:
        check_infos(prompt_infos, "prompt_template")
        prompts = {
            info["name"]: prompt_for(info["name"], info["prompt_template"]) for info in prompt_infos
        }
        if default_chain is None:
            default_chain = ConversationChain(llm=llm, output_key="text", memory=GivenHistory())
        return cls(
            router_chain=router_for(llm, prompt_infos, MULTI_PROMPT_ROUTER_TEMPLATE),
            destination_chains={
                name: LLMChain(llm=llm, prompt=prompt) for name, prompt in prompts.items()
            },
            default_chain=default_chain,
            **with_sessions(llm, kwargs),
        )
