"""`LLMRouterChain`: routing by asking a language model."""

from typing import Any, Self

from langchain_core.language_models import LanguageModelLike
from langchain_core.prompts import BasePromptTemplate
from pydantic import InstanceOf, model_validator

from routerchain.catalog import Catalog, CatalogSource
from routerchain.chains.base import Values, own_input_keys
from routerchain.chains.llm import LLMChain
from routerchain.chains.nested import old_call, overrides
from routerchain.chains.routers.base import Asking, RouterChain, asking
from routerchain.chains.routers.parser import RouterOutputParser
from routerchain.core.errors import InputError
from routerchain.core.history import History
from routerchain.core.router import NOSTREAM, Question, Router
from routerchain.core.steps import Steps, call
from routerchain.limits import checked_question
from routerchain.models.finish import FinishWatcher
from routerchain.models.run import Run
from routerchain.routing.llm import LLMRouter
from routerchain.routing.prompts import recent_conversation


def as_text(question: Any) -> Any:
    """An object with its own `__str__` stands for that text, as it does in a template."""
    has_text = any("__str__" in vars(cls) for cls in type(question).__mro__[:-1])
    return (
        str(question)
        if has_text and not isinstance(question, str | bytes | bytearray)
        else question
    )


class LLMRouterChain(RouterChain):
    """Asks a language model where each question goes.

    `from_catalog` writes the prompt for you. `from_llm` is LangChain's way, with your own.

    Args:
        llm_chain: An `LLMChain`, ours or langchain-classic's, whose prompt has an output parser.

    Example:
        ```python
        from routerchain import LLMRouterChain

        router = LLMRouterChain.from_catalog("experts", "openai:gpt-5.5")
        print(router.decide("Can my landlord evict me?").destination)
        ```
    """

    llm_chain: Any = None
    catalog_router: InstanceOf[LLMRouter] | None = None
    """What `from_catalog` builds, in place of `llm_chain`."""

    @classmethod
    def from_llm(
        cls, llm: LanguageModelLike, prompt: BasePromptTemplate[Any], **kwargs: Any
    ) -> Self:
        """Route with a prompt of your own.

        Args:
            llm: A chat or completion model.
            prompt: A prompt whose `output_parser` is a `RouterOutputParser`, or works as one.
        """
        return cls(llm_chain=LLMChain(llm=llm, prompt=prompt), **kwargs)

    @classmethod
    def from_catalog(
        cls, catalog: CatalogSource, llm: LanguageModelLike | str | None = None, **kwargs: Any
    ) -> Self:
        """Ask for the expert's name only, and forward the question untouched.

        Args:
            catalog: A `Catalog`, its path, or the name of a bundled one.
            llm: A model or `provider:name`. Otherwise the catalog's, then `ROUTERCHAIN_MODEL`.
        """
        return cls._shell(kwargs, catalog_router=LLMRouter.from_catalog(Catalog.load(catalog), llm))

    @model_validator(mode="after")
    def _check_parser(self) -> Self:
        parser = getattr(getattr(self.llm_chain, "prompt", None), "output_parser", None)
        if parser is None and self._plain() is None:
            raise InputError(
                "LLMRouterChain needs an LLMChain whose prompt has an output parser that gives "
                "'destination' and 'next_inputs'. Add output_parser=RouterOutputParser()."
            )
        return self

    def _plain(self) -> Router | None:
        return self.catalog_router if self.llm_chain is None else None

    @property
    def input_keys(self) -> list[str]:
        return ["input"] if self._plain() else own_input_keys(self.llm_chain)

    @property
    def question_key(self) -> str:
        key = self.forwarded_key
        return key if key and key in self.input_keys else super().question_key

    @property
    def forwarded_key(self) -> str | None:
        if self._plain():
            return "input"
        parser = self.llm_chain.prompt.output_parser
        return parser.next_inputs_inner_key if type(parser) is RouterOutputParser else None

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        if self._plain():
            return (yield from super()._steps(inputs, run))
        prompt = self.llm_chain.prompt
        key = self.question_key
        # With several inputs and none named like a question, we can't say which the model copies.
        known = key in ("input", self.forwarded_key) or len(self.input_keys) == 1
        question = inputs.get(key) if known else None
        is_text = known and self.forwarded_key and prompt.output_parser.next_inputs_type is str
        if is_text and key in self.input_keys:
            question = checked_question(as_text(question))
            inputs = inputs | {key: question}
            if not question.strip():
                return {"destination": None, "next_inputs": {self.forwarded_key: question}}
        if "conversation" in prompt.optional_variables and inputs.get("history"):
            inputs = inputs | {"conversation": recent_conversation(History.of(inputs["history"]))}

        finish = FinishWatcher()
        config = finish.added_to(run.child(NOSTREAM))
        if overrides(self.llm_chain, "predict", "__call__"):
            reply = yield from old_call(self.llm_chain, "predict", config, **inputs)
        else:
            result = yield from run.invoke(self.llm_chain, inputs, config)
            reply = result[self.llm_chain.output_key]

        names = outer.question.names if (outer := asking.get()) else None
        asked = Question(question if isinstance(question, str) else "", names=names)
        token = asking.set(Asking(prompt.output_parser, asked, cut_off=finish.stop is not None))
        try:
            outputs: Values = yield call(prompt.output_parser, "parse", reply)
        finally:
            asking.reset(token)
        return outputs

    def _validate_outputs(self, outputs: Values) -> None:
        super()._validate_outputs(outputs)
        if not isinstance(outputs["next_inputs"], dict):
            raise InputError("The router's output parser must give next_inputs as a dict.")
