"""`LLMChain`, which fills in a prompt and asks a model, and `ConversationChain`."""

from typing import Any, Self

from langchain_core.callbacks import AsyncCallbackManager, CallbackManager, Callbacks
from langchain_core.language_models import BaseLanguageModel, LanguageModelLike
from langchain_core.messages import BaseMessage
from langchain_core.output_parsers import BaseLLMOutputParser, StrOutputParser
from langchain_core.outputs import ChatGeneration, Generation, LLMResult
from langchain_core.prompt_values import PromptValue
from langchain_core.prompts import BasePromptTemplate, PromptTemplate
from langchain_core.runnables import Runnable, ensure_config
from langchain_core.utils.input import get_colored_text
from pydantic import ConfigDict, Field, model_validator

from routerchain.chains.base import Chain, Managers, Values, memory_keys
from routerchain.chains.memory import ConversationBufferMemory
from routerchain.core.errors import InputError
from routerchain.core.router import NOSTREAM
from routerchain.core.steps import Steps, adrive, call, drive, notify
from routerchain.models.calling import ask
from routerchain.models.loading import is_cached, without_streaming
from routerchain.models.run import Run, RunManager
from routerchain.models.settings import checking_streams

CONVERSATION_PROMPT = PromptTemplate.from_template(
    "You are the AI in this conversation. Be helpful and specific, and when you don't know "
    "something, say so.\n\nCurrent conversation:\n{history}\nHuman: {input}\nAI:"
)


class LLMChain(Chain):
    """A chain that fills in a prompt and asks a model.

    As in LangChain, `prompt.output_parser` is used only by the `*_and_parse` methods.

    Args:
        llm: A chat or completion model.
        prompt: A template. Its variables are the chain's inputs.
        output_key: The name of the answer in the result.
        output_parser: Turns the model's reply into the answer. The default gives its text.
        return_final_only: If false, the result also has the model's `full_generation`.
        llm_kwargs: Arguments for each call of the model.

    Example:
        ```python
        from routerchain import LLMChain, load_model

        chain = LLMChain.from_string(load_model("openai:gpt-5.5"), "Name a shop for {product}.")
        print(chain.invoke({"product": "socks"})["text"])
        ```
    """

    model_config = ConfigDict(extra="forbid")

    prompt: BasePromptTemplate  # type: ignore[type-arg]
    llm: Runnable[Any, Any]
    output_key: str = "text"
    output_parser: BaseLLMOutputParser[Any] = Field(default_factory=StrOutputParser)
    return_final_only: bool = True
    llm_kwargs: Values = Field(default_factory=dict)

    @classmethod
    def from_string(cls, llm: LanguageModelLike, template: str) -> Self:
        """Build a chain from a model and the text of an f-string template."""
        return cls(llm=llm, prompt=PromptTemplate.from_template(template))

    @property
    def input_keys(self) -> list[str]:
        return self.prompt.input_variables

    @property
    def output_keys(self) -> list[str]:
        return [self.output_key] if self.return_final_only else [self.output_key, "full_generation"]

    @property
    def _run_output_key(self) -> str:
        return self.output_key

    @property
    def _chain_type(self) -> str:
        return "llm_chain"

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        if not (run.streaming and self._gives_plain_text()) or is_cached(self.llm):
            return (yield from self._answers([inputs], run))[0]
        (prompt,), options = yield from self._prompts([inputs], run)
        reply = yield from ask(self.llm, prompt, run, self.output_key, verbatim=True, **options)
        return {self.output_key: reply.text}

    def _answers(self, input_list: list[Values], run: Run) -> Steps[list[Values]]:
        if self._overrides("generate", LLMChain):
            return self.create_outputs((yield from self._overridden("generate", input_list, run)))
        return self.create_outputs((yield from self._generations(input_list, run)))

    def _gives_plain_text(self) -> bool:
        return (
            self.return_final_only
            and type(self.output_parser) is StrOutputParser
            and not self._overrides("create_outputs", LLMChain)
            and not self._overrides("generate", LLMChain)
        )

    def _prompts(self, input_list: list[Values], run: Run) -> Steps[tuple[list[Any], Values]]:
        prompts, stop = self.prep_prompts(input_list)
        for prompt in prompts:
            text = "Prompt after formatting:\n" + get_colored_text(prompt.to_string(), "green")
            yield from run.report(text, end="\n", verbose=self.verbose)
        return prompts, self.llm_kwargs if stop is None else {"stop": stop, **self.llm_kwargs}

    def _generations(self, input_list: list[Values], run: Run) -> Steps[LLMResult]:
        prompts, options = yield from self._prompts(input_list, run)
        config = run.child()
        hushed = run.manager is not None and NOSTREAM in run.manager.tags
        llm = without_streaming(self.llm) if hushed else checking_streams(self.llm, False)
        if isinstance(llm, BaseLanguageModel):
            callbacks = config.get("callbacks")
            result: LLMResult = yield call(
                llm, "generate_prompt", prompts, callbacks=callbacks, **options
            )
            return result
        replies = yield call(llm, "batch", prompts, config, **options)
        return LLMResult(generations=[[_generation(reply)] for reply in replies])

    def _applied(
        self, input_list: list[Values], callbacks: Callbacks, managers: Managers
    ) -> Steps[list[Values]]:
        config = ensure_config({"callbacks": callbacks})
        run = yield from self._start({"input_list": input_list}, config, managers)
        assert run.manager
        try:
            outputs = yield from self._answers(input_list, run)
        except BaseException as error:
            yield notify(run.manager.on_chain_error, error)
            raise
        yield notify(run.manager.on_chain_end, {"outputs": outputs})
        return outputs

    def _get_num_tokens(self, text: str) -> int:
        count: int = self.llm.get_num_tokens(text)  # type: ignore[attr-defined]
        return count

    def _parsed(self, text: str) -> Any:
        return self.prompt.output_parser.parse(text) if self.prompt.output_parser else text

    def _all_parsed(self, outputs: list[Values]) -> list[Any]:
        if self.prompt.output_parser is None:
            return outputs
        return [self._parsed(output[self.output_key]) for output in outputs]

    # LangChain's calls.

    def prep_prompts(
        self, input_list: list[Values], run_manager: RunManager | None = None
    ) -> tuple[list[PromptValue], list[str] | None]:
        stop = input_list[0].get("stop") if input_list else None
        if any(inputs.get("stop", stop) != stop for inputs in input_list):
            raise InputError("`stop` must be the same in all the inputs.")
        prompts = []
        for inputs in input_list:
            optional = [key for key in self.prompt.optional_variables if key in inputs]
            keys = [*self.prompt.input_variables, *optional]
            prompts.append(self.prompt.format_prompt(**{key: inputs[key] for key in keys}))
        return prompts, stop

    async def aprep_prompts(
        self, input_list: list[Values], run_manager: RunManager | None = None
    ) -> tuple[list[PromptValue], list[str] | None]:
        return self.prep_prompts(input_list)

    def create_outputs(self, llm_result: LLMResult) -> list[Values]:
        return [
            {self.output_key: self.output_parser.parse_result(list(generations))}
            | ({} if self.return_final_only else {"full_generation": generations})
            for generations in llm_result.generations
        ]

    def generate(
        self, input_list: list[Values], run_manager: RunManager | None = None
    ) -> LLMResult:
        """Ask the model about each dict of inputs, and return its replies unparsed."""
        return drive(self._generations(input_list, Run(ensure_config(), run_manager)))

    async def agenerate(
        self, input_list: list[Values], run_manager: RunManager | None = None
    ) -> LLMResult:
        return await adrive(self._generations(input_list, Run(ensure_config(), run_manager)))

    def predict(self, callbacks: Callbacks = None, **kwargs: Any) -> Any:
        """Fill in the prompt from keyword arguments, and return the answer alone."""
        return self(kwargs, callbacks=callbacks)[self.output_key]

    async def apredict(self, callbacks: Callbacks = None, **kwargs: Any) -> Any:
        return (await self.acall(kwargs, callbacks=callbacks))[self.output_key]

    def predict_and_parse(self, callbacks: Callbacks = None, **kwargs: Any) -> Any:
        """Like `predict`, with the prompt's `output_parser` applied to the answer."""
        return self._parsed(self.predict(callbacks, **kwargs))

    async def apredict_and_parse(self, callbacks: Callbacks = None, **kwargs: Any) -> Any:
        return self._parsed(await self.apredict(callbacks, **kwargs))

    def apply(self, input_list: list[Values], callbacks: Callbacks = None) -> list[Values]:
        return drive(self._applied(input_list, callbacks, CallbackManager))

    async def aapply(self, input_list: list[Values], callbacks: Callbacks = None) -> list[Values]:
        return await adrive(self._applied(input_list, callbacks, AsyncCallbackManager))

    def apply_and_parse(self, input_list: list[Values], callbacks: Callbacks = None) -> list[Any]:
        return self._all_parsed(self.apply(input_list, callbacks))

    async def aapply_and_parse(
        self, input_list: list[Values], callbacks: Callbacks = None
    ) -> list[Any]:
        return self._all_parsed(await self.aapply(input_list, callbacks))


class ConversationChain(LLMChain):
    """An `LLMChain` that remembers: one conversation, or one for each session that is given.

    Args:
        llm: A chat or completion model.
        memory: Where turns are kept. The default is a `ConversationBufferMemory`.
        prompt: A template with the input's variable and the memory's.
        input_key: The name of the question among the inputs.
        output_key: The name of the answer in the result.

    Example:
        ```python
        from routerchain import ConversationChain, load_model

        chain = ConversationChain(llm=load_model("openai:gpt-5.5"))
        chain.predict(input="My code is 4471")
        assert "4471" in chain.invoke("What is my code?")["history"]
        ```
    """

    memory: Any = Field(default_factory=ConversationBufferMemory)
    prompt: BasePromptTemplate = CONVERSATION_PROMPT  # type: ignore[type-arg]
    input_key: str = "input"
    output_key: str = "response"

    @property
    def input_keys(self) -> list[str]:
        return [self.input_key]

    @model_validator(mode="after")
    def _check_variables(self) -> Self:
        remembered = memory_keys(self)
        if self.input_key in remembered:
            raise InputError(f"{self.input_key!r} is both the input key and a memory key.")
        if {*remembered, self.input_key} != set(self.prompt.input_variables):
            raise InputError(
                f"The prompt's variables are {self.prompt.input_variables}, but it is given "
                f"{remembered} by the memory and {self.input_key!r} by the caller."
            )
        return self


def _generation(reply: Any) -> Generation:
    return (
        ChatGeneration(message=reply) if isinstance(reply, BaseMessage) else Generation(text=reply)
    )
