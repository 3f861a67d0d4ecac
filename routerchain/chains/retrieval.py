"""`RetrievalQA`: finds documents for a question, and answers from them."""

from typing import Any, Self

from langchain_core.callbacks import (
    AsyncCallbackManagerForChainRun,
    CallbackManagerForChainRun,
    Callbacks,
)
from langchain_core.documents import Document
from langchain_core.language_models import LanguageModelLike
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import Runnable, ensure_config
from pydantic import ConfigDict, Field

from routerchain.chains import combining, qa_prompts
from routerchain.chains.base import Chain, Values, own_input_keys
from routerchain.chains.llm import LLMChain
from routerchain.chains.nested import answer_of
from routerchain.core.errors import InputError
from routerchain.core.steps import Steps, adrive, drive
from routerchain.models.run import Run

_CHAIN_TYPES: Values = {
    "stuff": combining.StuffDocumentsChain,
    "map_reduce": combining.MapReduceDocumentsChain,
    "refine": combining.RefineDocumentsChain,
    "map_rerank": combining.MapRerankDocumentsChain,
}


class RetrievalQA(Chain):
    """A chain that finds the documents for a question, and answers from them.

    Build one with `from_chain_type` or `from_llm`. The prompt gets `context`, `question`, and any
    other variable of its own from the caller.

    Args:
        combine_documents_chain: The chain that answers from the documents.
        retriever: A Runnable from a question to its documents.
        input_key: The name of the question among the inputs.
        output_key: The name of the answer in the result.
        return_source_documents: Whether the result also has `source_documents`.

    Example:
        ```python
        from langchain_openai import OpenAIEmbeddings
        from routerchain import FAISS, RetrievalQA, load_model

        embeddings = OpenAIEmbeddings(check_embedding_ctx_length=False)
        retriever = FAISS.from_texts(["We open at noon"], embeddings).as_retriever()
        chain = RetrievalQA.from_chain_type(load_model("openai:gpt-5.5"), retriever=retriever)
        print(chain.invoke("When do you open?")["result"])
        ```
    """

    model_config = ConfigDict(extra="forbid")

    combine_documents_chain: Chain
    retriever: Runnable[Any, Any] = Field(exclude=True)
    input_key: str = "query"
    output_key: str = "result"
    return_source_documents: bool = False

    @classmethod
    def from_llm(
        cls,
        llm: LanguageModelLike,
        prompt: Any = None,
        callbacks: Callbacks = None,
        llm_chain_kwargs: Values | None = None,
        **kwargs: Any,
    ) -> Self:
        """Build a chain that puts all the documents in one prompt.

        Args:
            llm: A chat or completion model.
            prompt: A template with `context` and `question`, in place of the built-in one.
            callbacks: LangChain's handlers.
            llm_chain_kwargs: Arguments for the `LLMChain` that answers.
            kwargs: The chain's own arguments, of which `retriever` is required.
        """
        prompt = prompt or qa_prompts.stuff_prompt(llm)
        stuff = combining.StuffDocumentsChain(
            llm_chain=LLMChain(
                llm=llm, prompt=prompt, callbacks=callbacks, **llm_chain_kwargs or {}
            ),
            document_prompt=PromptTemplate.from_template("Context:\n{page_content}"),
            callbacks=callbacks,
        )
        return cls(combine_documents_chain=stuff, callbacks=callbacks, **kwargs)

    @classmethod
    def from_chain_type(
        cls,
        llm: LanguageModelLike,
        chain_type: str = "stuff",
        chain_type_kwargs: Values | None = None,
        **kwargs: Any,
    ) -> Self:
        """Build a chain that reads the documents in one of four ways.

        Args:
            llm: A chat or completion model.
            chain_type: "stuff", "map_reduce", "refine" or "map_rerank".
            chain_type_kwargs: That type's prompts and settings.
            kwargs: The chain's own arguments, of which `retriever` is required.
        """
        if chain_type not in _CHAIN_TYPES:
            raise InputError(f"Unknown chain type {chain_type!r}. Use one of {[*_CHAIN_TYPES]}.")
        combine = _CHAIN_TYPES[chain_type].from_llm(llm, **chain_type_kwargs or {})
        return cls(combine_documents_chain=combine, **kwargs)

    @property
    def input_keys(self) -> list[str]:
        return list(dict.fromkeys([self.input_key, *self._other_variables]))

    @property
    def output_keys(self) -> list[str]:
        return [self.output_key] + ["source_documents"] * self.return_source_documents

    @property
    def _other_variables(self) -> list[str]:
        needed = own_input_keys(self.combine_documents_chain)
        return [key for key in needed if key not in ("input_documents", "question")]

    @property
    def _chain_type(self) -> str:
        return "retrieval_qa"

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        question = inputs[self.input_key]
        if self._overrides("_get_docs", RetrievalQA) or self._overrides("_aget_docs", RetrievalQA):
            documents = yield from self._overridden("_get_docs", question, run)
        else:
            documents = yield from run.invoke(self.retriever, question)
        given = {"input_documents": documents, "question": question}
        given |= {key: inputs[key] for key in self._other_variables}
        answer = yield from answer_of(self.combine_documents_chain, given, run, self.output_key)
        sources = {"source_documents": documents} if self.return_source_documents else {}
        return {self.output_key: answer, **sources}

    # Subclasses written for LangChain override these, to filter or reorder the documents.

    def _get_docs(
        self, question: str, *, run_manager: CallbackManagerForChainRun | None = None
    ) -> list[Document]:
        return list(drive(Run(ensure_config(), run_manager).invoke(self.retriever, question)))

    async def _aget_docs(
        self, question: str, *, run_manager: AsyncCallbackManagerForChainRun | None = None
    ) -> list[Document]:
        return list(
            await adrive(Run(ensure_config(), run_manager).invoke(self.retriever, question))
        )
