"""`MultiRetrievalQAChain`: a router, and one retriever for each body of documents."""

from collections.abc import Sequence
from typing import Any, Self

from langchain_core.language_models import LanguageModelLike
from langchain_core.prompts import PromptTemplate

from routerchain.chains.base import Values
from routerchain.chains.llm import CONVERSATION_PROMPT, ConversationChain
from routerchain.chains.memory import GivenHistory
from routerchain.chains.retrieval import RetrievalQA
from routerchain.chains.routers.destination import Destination
from routerchain.chains.routers.multi_route import MultiRouteChain, with_sessions
from routerchain.chains.routers.prompt_infos import check_infos, router_for, zipped
from routerchain.chains.routers.prompts import MULTI_PROMPT_ROUTER_TEMPLATE
from routerchain.core.errors import InputError
from routerchain.core.steps import Steps
from routerchain.models.run import Run

# Only the first line, which states the task, differs.
MULTI_RETRIEVAL_ROUTER_TEMPLATE = (
    "Each destination below is a body of documents. Decide which one should be searched to answer "
    "the input. Don't answer the input.\n" + MULTI_PROMPT_ROUTER_TEMPLATE.partition("\n")[2]
)
"""The prompt of the router that `MultiRetrievalQAChain.from_retrievers` builds.

Fill in `destinations` with `str.format`, which leaves a template for `input`.

Example:
    ```python
    from routerchain import MULTI_RETRIEVAL_ROUTER_TEMPLATE

    template = MULTI_RETRIEVAL_ROUTER_TEMPLATE.format(destinations="hours: opening times")
    assert "{input}" in template
    ```
"""


class MultiRetrievalQAChain(MultiRouteChain):
    """A chain that routes a question to one of several retrievers, and answers from its documents.

    Build one with `from_retrievers`. The answer is under `result`. It also takes the arguments of
    `MultiRouteChain`.

    Example:
        ```python
        from langchain_openai import OpenAIEmbeddings
        from routerchain import FAISS, MultiRetrievalQAChain, load_model

        embeddings = OpenAIEmbeddings(check_embedding_ctx_length=False)
        hours = FAISS.from_texts(["We open at noon"], embeddings).as_retriever()
        infos = [{"name": "hours", "description": "opening times", "retriever": hours}]
        chain = MultiRetrievalQAChain.from_retrievers(load_model("openai:gpt-5.5"), infos)
        print(chain.invoke("When do you open?")["result"])
        ```
    """

    return_source_documents: bool = False
    """Add `source_documents` to every result: empty, if the route searched nothing."""

    @property
    def output_keys(self) -> list[str]:
        return ["result"]

    @classmethod
    def from_retrievers(cls, llm: LanguageModelLike, *args: Any, **kwargs: Any) -> Self:
        """Takes `retriever_infos`, then `default_retriever`, `default_prompt` and `default_chain`.

        Each info has a `name`, a `description`, a `retriever` and perhaps a `prompt`. The lists
        `retriever_names`, `retriever_descriptions`, `retrievers` and `retriever_prompts` may take
        the place of `retriever_infos`. With no default given, `default_chain_llm` or `llm` answers.
        """
        if "retrievers" in kwargs or (len(args) >= 3 and isinstance(args[1], Sequence)):
            return cls._from_lists(llm, *args, **kwargs)
        return cls._from_infos(llm, *args, **kwargs)

    @classmethod
    def _from_lists(
        cls,
        llm: LanguageModelLike,
        retriever_names: Sequence[str],
        retriever_descriptions: Sequence[str],
        retrievers: Sequence[Any],
        retriever_prompts: Sequence[Any] | None = None,
        *defaults: Any,
        **kwargs: Any,
    ) -> Self:
        infos = zipped(
            name=retriever_names,
            description=retriever_descriptions,
            retriever=retrievers,
            **({"prompt": retriever_prompts} if retriever_prompts else {}),
        )
        return cls._from_infos(llm, infos, *defaults, **kwargs)

    @classmethod
    def _from_infos(
        cls,
        llm: LanguageModelLike,
        retriever_infos: Sequence[Values],
        default_retriever: Any = None,
        default_prompt: Any = None,
        default_chain: Any = None,
        *,
        default_chain_llm: LanguageModelLike | None = None,
        **kwargs: Any,
    ) -> Self:
        check_infos(retriever_infos, "retriever")
        if default_prompt is not None and default_retriever is None:
            raise InputError(
                "`default_retriever` must be specified if `default_prompt` is provided."
            )
        if default_chain is None and default_retriever is not None:
            default_chain = _answering(llm, "default_retriever", default_retriever, default_prompt)
        elif default_chain is None:
            default_chain = _conversation(default_chain_llm or llm)
        return cls(
            router_chain=router_for(llm, retriever_infos, MULTI_RETRIEVAL_ROUTER_TEMPLATE, "query"),
            destination_chains={
                info["name"]: _answering(llm, info["name"], info["retriever"], info.get("prompt"))
                for info in retriever_infos
            },
            default_chain=default_chain,
            **with_sessions(llm, kwargs),
        )

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        outputs = yield from super()._steps(inputs, run)
        return {"source_documents": [], **outputs} if self.return_source_documents else outputs

    def _destination(self, name: str | None) -> Destination:
        destination = super()._destination(name)
        if self.return_source_documents and hasattr(destination.target, "return_source_documents"):
            update = {"return_source_documents": True}
            destination.target = destination.target.model_copy(update=update)
        return destination


def _answering(llm: LanguageModelLike, name: str, retriever: Any, prompt: Any) -> RetrievalQA:
    if not hasattr(retriever, "invoke"):
        raise InputError(
            f"The retriever of {name!r} is a {type(retriever).__name__}. "
            "For a vector store, give store.as_retriever()."
        )
    if isinstance(prompt, str):
        prompt = PromptTemplate.from_template(prompt)
    if prompt is not None and "context" not in prompt.input_variables:
        raise InputError(f"The prompt of {name!r} has no {{context}} for the documents. Add it.")
    return RetrievalQA.from_llm(llm, prompt, retriever=retriever)


def _conversation(llm: LanguageModelLike) -> ConversationChain:
    prompt = PromptTemplate.from_template(
        CONVERSATION_PROMPT.template.replace("{input}", "{query}")
    )
    return ConversationChain(
        llm=llm, prompt=prompt, input_key="query", output_key="result", memory=GivenHistory()
    )
