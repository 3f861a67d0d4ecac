"""The four ways in which `RetrievalQA` turns documents into an answer."""

import re
from typing import Any, Self

from langchain_core.documents import Document
from langchain_core.language_models import LanguageModelLike
from langchain_core.prompts import BasePromptTemplate, PromptTemplate, format_document
from pydantic import ConfigDict, model_validator

from routerchain.chains import qa_prompts
from routerchain.chains.base import Chain, Values, own_input_keys
from routerchain.chains.llm import LLMChain
from routerchain.chains.nested import answer_of, prediction_of
from routerchain.core.errors import InputError
from routerchain.core.steps import Steps, call
from routerchain.models.run import Run


class BaseCombineDocumentsChain(Chain):
    """Takes `input_documents` and its prompt's other variables, and gives `output_text`."""

    model_config = ConfigDict(extra="forbid")

    llm_chain: LLMChain
    document_variable_name: str = "context"
    document_prompt: BasePromptTemplate = PromptTemplate.from_template("{page_content}")  # type: ignore[type-arg]
    document_separator: str = "\n\n"
    input_key: str = "input_documents"
    output_key: str = "output_text"

    @model_validator(mode="after")
    def _check_prompt(self) -> Self:
        if self.document_variable_name not in self.llm_chain.input_keys:
            raise InputError(
                f"The prompt has no {{{self.document_variable_name}}} for the documents. Its "
                f"variables are {self.llm_chain.input_keys}: add it, or set document_variable_name."
            )
        return self

    @property
    def input_keys(self) -> list[str]:
        others = [
            key for key in own_input_keys(self.llm_chain) if key != self.document_variable_name
        ]
        return [self.input_key, *others]

    @property
    def output_keys(self) -> list[str]:
        return [self.output_key]

    def _prompt_inputs(self, inputs: Values, documents: list[Document]) -> Values:
        others = {key: value for key, value in inputs.items() if key != self.input_key}
        texts = [format_document(document, self.document_prompt) for document in documents]
        return others | {self.document_variable_name: self.document_separator.join(texts)}

    def _ask_of_each(self, inputs: Values, documents: list[Document], run: Run) -> Steps[list[str]]:
        each = [self._prompt_inputs(inputs, [document]) for document in documents]
        callbacks = run.child().get("callbacks")
        results = yield call(self.llm_chain, "apply", each, callbacks=callbacks)
        return [result[self.llm_chain.output_key] for result in results]


class StuffDocumentsChain(BaseCombineDocumentsChain):
    """Puts all the documents in one prompt."""

    @classmethod
    def from_llm(cls, llm: LanguageModelLike, prompt: Any = None, **fields: Any) -> Self:
        prompt = prompt or qa_prompts.stuff_prompt(llm)
        return cls(llm_chain=_asking(llm, prompt, fields), **fields)

    def _prompt_inputs(self, inputs: Values, documents: list[Document]) -> Values:
        given = super()._prompt_inputs(inputs, documents)
        return {key: given[key] for key in self.llm_chain.input_keys if key in given}

    @property
    def _chain_type(self) -> str:
        return "stuff_documents_chain"

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        given = self._prompt_inputs(inputs, inputs[self.input_key])
        return {
            self.output_key: (yield from prediction_of(self.llm_chain, given, run, self.output_key))
        }


class RefineDocumentsChain(BaseCombineDocumentsChain):
    """Answers from the first document, then revises the answer with each of the others."""

    refine_llm_chain: LLMChain
    document_variable_name: str = "context_str"
    initial_response_name: str = "existing_answer"

    @classmethod
    def from_llm(
        cls,
        llm: LanguageModelLike,
        question_prompt: Any = qa_prompts.FIRST_ANSWER,
        refine_prompt: Any = qa_prompts.REFINE,
        refine_llm: LanguageModelLike | None = None,
        **fields: Any,
    ) -> Self:
        refine = _asking(refine_llm or llm, refine_prompt, fields)
        return cls(
            llm_chain=_asking(llm, question_prompt, fields), refine_llm_chain=refine, **fields
        )

    @property
    def _chain_type(self) -> str:
        return "refine_documents_chain"

    @property
    def initial_llm_chain(self) -> LLMChain:
        return self.llm_chain

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        documents = inputs[self.input_key]
        chain, so_far = self.llm_chain, Values()
        for index in range(max(len(documents), 1)):
            given = self._prompt_inputs(inputs, documents[index : index + 1]) | so_far
            streamed_as = self.output_key if index + 1 >= len(documents) else None
            answer = yield from prediction_of(chain, given, run, streamed_as)
            chain, so_far = self.refine_llm_chain, {self.initial_response_name: answer}
        return {self.output_key: answer}


class ReduceDocumentsChain(Chain):
    """Answers from any number of notes."""

    model_config = ConfigDict(extra="forbid")

    combine_documents_chain: StuffDocumentsChain
    collapse_documents_chain: StuffDocumentsChain | None = None
    token_max: int = 3000
    """Notes that would make a longer prompt than this are first merged, a promptful at a time."""

    @property
    def input_keys(self) -> list[str]:
        return self.combine_documents_chain.input_keys

    @property
    def output_keys(self) -> list[str]:
        return ["output_text"]

    @property
    def _chain_type(self) -> str:
        return "reduce_documents_chain"

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        return self._reduced(inputs, inputs["input_documents"], run, "output_text")

    def _reduced(self, inputs: Values, notes: list[Document], run: Run, key: str) -> Steps[Values]:
        last = self.combine_documents_chain
        while len(groups := (yield call(self, "_promptfuls", inputs, notes))) > 1:
            if len(groups) == len(notes):
                raise InputError(f"No two notes fit in token_max={self.token_max}. Raise it.")
            notes = []
            for group in groups:
                given = inputs | {"input_documents": group}
                merged = yield from answer_of(self.collapse_documents_chain or last, given, run)
                notes.append(Document(merged))
        given = last._prompt_inputs(inputs, notes)
        return {key: (yield from prediction_of(last.llm_chain, given, run, key))}

    def _promptfuls(self, inputs: Values, notes: list[Document]) -> list[list[Document]]:
        stuff, groups = self.combine_documents_chain, [notes[:1]]
        for note in notes[1:]:
            prompt = stuff.llm_chain.prompt.format(
                **stuff._prompt_inputs(inputs, [*groups[-1], note])
            )
            if stuff.llm_chain._get_num_tokens(prompt) > self.token_max:
                groups.append([])
            groups[-1].append(note)
        return groups


class MapReduceDocumentsChain(BaseCombineDocumentsChain):
    """Takes notes on each document, and answers from the notes."""

    reduce_documents_chain: ReduceDocumentsChain

    @classmethod
    def from_llm(
        cls,
        llm: LanguageModelLike,
        question_prompt: Any = qa_prompts.TAKE_NOTES,
        combine_prompt: Any = qa_prompts.COMBINE,
        collapse_prompt: Any = None,
        reduce_llm: LanguageModelLike | None = None,
        collapse_llm: LanguageModelLike | None = None,
        combine_document_variable_name: str = "summaries",
        map_reduce_document_variable_name: str = "context",
        token_max: int = 3000,
        **fields: Any,
    ) -> Self:
        shared = {"document_variable_name": combine_document_variable_name, **_watching(fields)}
        combine = StuffDocumentsChain.from_llm(reduce_llm or llm, combine_prompt, **shared)
        collapse = StuffDocumentsChain.from_llm(
            collapse_llm or reduce_llm or llm, collapse_prompt or combine_prompt, **shared
        )
        return cls(
            llm_chain=_asking(llm, question_prompt, fields),
            document_variable_name=map_reduce_document_variable_name,
            reduce_documents_chain=ReduceDocumentsChain(
                combine_documents_chain=combine,
                collapse_documents_chain=collapse,
                token_max=token_max,
                **_watching(fields),
            ),
            **fields,
        )

    @property
    def combine_document_chain(self) -> StuffDocumentsChain:
        return self.reduce_documents_chain.combine_documents_chain

    @property
    def collapse_document_chain(self) -> StuffDocumentsChain:
        return self.reduce_documents_chain.collapse_documents_chain or self.combine_document_chain

    @property
    def _chain_type(self) -> str:
        return "map_reduce_documents_chain"

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        texts = yield from self._ask_of_each(inputs, inputs[self.input_key], run)
        notes, reduce = [*map(Document, texts)], self.reduce_documents_chain
        return (yield from reduce._reduced(inputs, notes, run, self.output_key))


class MapRerankDocumentsChain(BaseCombineDocumentsChain):
    """Answers from each document alone, and keeps the answer that the model scores highest."""

    rank_key: str = "score"
    answer_key: str = "answer"

    @classmethod
    def from_llm(
        cls, llm: LanguageModelLike, prompt: Any = qa_prompts.SCORED_ANSWER, **fields: Any
    ) -> Self:
        return cls(llm_chain=_asking(llm, prompt, fields), **fields)

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        replies = yield from self._ask_of_each(
            inputs, inputs[self.input_key] or [Document("")], run
        )
        return {self.output_key: max(map(self._scored, replies), key=lambda pair: pair[1])[0]}

    @property
    def _chain_type(self) -> str:
        return "map_rerank_documents_chain"

    def _scored(self, reply: str) -> tuple[str, float]:
        if parser := self.llm_chain.prompt.output_parser:
            parsed = parser.parse(reply)
            return parsed[self.answer_key], float(parsed[self.rank_key])
        score = re.search(r"\bScore: *(\d+)", reply)
        return (reply[: score.start()].strip(), float(score[1])) if score else (reply.strip(), 0)


def _watching(fields: Values) -> Values:
    """The settings that a chain shares with the chains inside it."""
    return {
        key: fields[key] for key in ("verbose", "callbacks", "callback_manager") if key in fields
    }


def _asking(llm: LanguageModelLike, prompt: Any, fields: Values) -> LLMChain:
    return LLMChain(llm=llm, prompt=prompt, **_watching(fields))
