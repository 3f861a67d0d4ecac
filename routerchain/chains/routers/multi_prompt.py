"""`MultiPromptChain`: a router, and one prompt for each expert."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import LanguageModelLike

from routerchain.answering.expert import answerers_for
from routerchain.answering.handoff import OnHandoff
from routerchain.catalog import Catalog, CatalogSource, Expert
from routerchain.chains.llm import ConversationChain, LLMChain
from routerchain.chains.memory import GivenHistory
from routerchain.chains.routers.cascade import router_chain_for
from routerchain.chains.routers.expert import ExpertChain
from routerchain.chains.routers.multi_route import MultiRouteChain, with_sessions
from routerchain.chains.routers.prompt_infos import check_infos, prompt_for, router_for, zipped
from routerchain.chains.routers.prompts import MULTI_PROMPT_ROUTER_TEMPLATE
from routerchain.core.errors import InputError
from routerchain.core.router import Router
from routerchain.models.loading import resolve_model
from routerchain.routing.building import Learn, RouterKind, check_learn
from routerchain.sessions import Sessions


class MultiPromptChain(MultiRouteChain):
    """A chatbot made of experts: it routes each question, and answers with that expert's prompt.

    Build it with `from_catalog`, or with LangChain's `from_prompts`. It is a Runnable, so it has
    `invoke`, `stream`, `batch` and their async forms, and the answer is the result's `text`. The
    constructor's own arguments are those of `MultiRouteChain`.

    Example:
        ```python
        from routerchain import MultiPromptChain

        chain = MultiPromptChain.from_catalog("experts", "openai:gpt-5.5")
        result = chain.invoke("Write me a poem about spring")
        print(result["decision"].destination, result["text"])
        ```
    """

    @property
    def output_keys(self) -> list[str]:
        return ["text"]

    @classmethod
    def from_catalog(
        cls,
        catalog: CatalogSource,
        llm: LanguageModelLike | str | None = None,
        *,
        router: RouterKind | Router = "cascade",
        embeddings: Embeddings | str | None = None,
        sessions: Sessions | str | Path | None = None,
        default_chain: Any = None,
        learn: Learn = True,
        tools: Sequence[Any] = (),
        on_handoff: OnHandoff | None = None,
        **kwargs: Any,
    ) -> Self:
        """Answer with a catalog's experts.

        Args:
            catalog: A `Catalog`, its path, or the name of a bundled one.
            llm: A model or `provider:name`. Otherwise the catalog's, then `ROUTERCHAIN_MODEL`.
            router: "cascade", "embedding", "llm", or any router.
            embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
            sessions: A database's URL, or a `Sessions`. Otherwise they are kept in memory.
            default_chain: A chain, Runnable or function, in place of the catalog's default.
            learn: Whether a cascade learns, in memory; or a database's path or URL, to keep that.
            tools: Functions and LangChain tools. Each expert may call those that it names.
            on_handoff: A function, or a webhook's URL, that is told of each hand-off.
        """
        catalog = Catalog.load(catalog)
        model = resolve_model(llm, catalog)
        experts, default = answerers_for(catalog, model, embeddings, tools)
        has_no_sessions = sessions is None and kwargs.get("memory") is not None
        if has_no_sessions and any(expert.handoff for expert in catalog.with_default()):
            raise InputError("A hand-off waits in a session. Give sessions in place of memory.")
        return cls(
            router_chain=router_chain_for(router, catalog, model, embeddings, learn),
            destination_chains={
                name: ExpertChain(answerer=expert, name=name) for name, expert in experts.items()
            },
            default_chain=ExpertChain(answerer=default) if default_chain is None else default_chain,
            on_handoff=on_handoff,
            **with_sessions(model, {"return_decision": True, "sessions": sessions, **kwargs}),
        )

    @classmethod
    def from_prompts(cls, llm: LanguageModelLike, *args: Any, **kwargs: Any) -> Self:
        """Build the chain in LangChain's way, with a model that routes every question.

        Call it as `from_prompts(llm, prompt_infos, default_chain=None, **fields)`.
        Each info has a `name`, a `description` and a `prompt_template`. The lists `prompt_names`,
        `prompt_descriptions` and `prompt_templates` may take the place of `prompt_infos`.

        With `router="cascade"`, a local classifier routes, asks the LLM when in doubt, and learns
        from it. An info may then have `examples`, and `learn` and `embeddings` also apply.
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
        *,
        router: RouterKind | Router | None = None,
        embeddings: Embeddings | str | None = None,
        learn: Learn = True,
        **kwargs: Any,
    ) -> Self:
        check_infos(prompt_infos, "prompt_template")
        prompts = {
            info["name"]: prompt_for(info["name"], info["prompt_template"]) for info in prompt_infos
        }
        if default_chain is None:
            default_chain = ConversationChain(llm=llm, output_key="text", memory=GivenHistory())
        if router is None:
            check_learn(learn, router)
            if embeddings is not None:
                raise InputError("Only the 'cascade' and 'embedding' routers use embeddings.")
            chooser = router_for(llm, prompt_infos, MULTI_PROMPT_ROUTER_TEMPLATE)
        else:
            chooser = router_chain_for(router, _routes(prompt_infos), llm, embeddings, learn)
        return cls(
            router_chain=chooser,
            destination_chains={
                name: LLMChain(llm=llm, prompt=prompt) for name, prompt in prompts.items()
            },
            default_chain=default_chain,
            **with_sessions(llm, kwargs),
        )


def _routes(infos: Sequence[dict[str, Any]]) -> Catalog:
    """What a router needs of the infos. Their prompts stay LangChain's, and may be of any kind."""
    experts = []
    for info in infos:
        examples = info.get("examples", ())
        examples = (examples,) if isinstance(examples, str) else tuple(examples)
        experts.append(Expert(info["name"], str(info["description"]), examples))
    return Catalog(experts)
