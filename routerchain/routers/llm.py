"""Routers that ask a language model."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any, Self

from langchain_core.language_models import LanguageModelLike
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import BasePromptTemplate, PromptTemplate
from pydantic import ConfigDict, PrivateAttr, model_validator

from routerchain.catalog import Catalog, CatalogSource, Expert
from routerchain.chains.base import Values, own_input_keys
from routerchain.chains.llm import LLMChain
from routerchain.chains.nested import old_call, overrides
from routerchain.core.deadline import Deadline, routing_seconds
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError, excerpt
from routerchain.core.steps import Steps, call
from routerchain.limits import checked_question
from routerchain.models.failures import failure_name
from routerchain.models.finish import FinishWatcher
from routerchain.models.loading import load_model, resolve_model
from routerchain.models.messages import as_history
from routerchain.models.naming import DEFAULT, Namer
from routerchain.models.run import NOSTREAM, Run
from routerchain.routers.base import Question, RouterChain, chosen, undecided
from routerchain.routers.parser import Asked, RouterOutputParser, asked, resolve_name
from routerchain.routers.prompts import NAME_ONLY_TEMPLATE, recent_conversation
from routerchain.routers.replies import UnreadableReply, read_reply

logger = logging.getLogger(__name__)

NAMES = "__destination_names"
"""The key in `configurable` under which a MultiRouteChain tells its router the valid names."""


def as_text(question: Any) -> Any:
    """An object with its own `__str__` stands for that text, as it does in a template."""
    has_text = any("__str__" in vars(cls) for cls in type(question).__mro__[:-1])
    return (
        str(question)
        if has_text and not isinstance(question, str | bytes | bytearray)
        else question
    )


class LLMRouterChain(RouterChain):
    """Asks `llm_chain`, and reads the reply with its prompt's `output_parser`."""

    llm_chain: Any
    """An LLMChain, ours or langchain-classic's."""

    @classmethod
    def from_llm(
        cls, llm: LanguageModelLike, prompt: BasePromptTemplate[Any], **kwargs: Any
    ) -> Self:
        return cls(llm_chain=LLMChain(llm=llm, prompt=prompt), **kwargs)

    @classmethod
    def from_catalog(
        cls, catalog: CatalogSource, llm: LanguageModelLike | str | None = None, **kwargs: Any
    ) -> "LLMRouterChain":
        """A router that asks for the expert's name only, and forwards the question untouched."""
        catalog = Catalog.load(catalog)
        model = resolve_model(llm, catalog) or load_model()
        prompt = PromptTemplate.from_template(NAME_ONLY_TEMPLATE, output_parser=StrOutputParser())
        return CatalogLLMRouter.from_llm(model, prompt, catalog=catalog, **kwargs)

    @model_validator(mode="after")
    def _check_parser(self) -> Self:
        if getattr(getattr(self.llm_chain, "prompt", None), "output_parser", None) is None:
            raise InputError(
                "LLMRouterChain needs an LLMChain whose prompt has an output parser that gives "
                "'destination' and 'next_inputs'. Add output_parser=RouterOutputParser()."
            )
        return self

    @property
    def input_keys(self) -> list[str]:
        return own_input_keys(self.llm_chain)

    @property
    def question_key(self) -> str:
        key = self.forwarded_key
        return key if key and key in self.input_keys else super().question_key

    @property
    def forwarded_key(self) -> str | None:
        parser = self.llm_chain.prompt.output_parser
        return parser.next_inputs_inner_key if type(parser) is RouterOutputParser else None

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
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
            inputs = inputs | {"conversation": recent_conversation(as_history(inputs["history"]))}

        finish = FinishWatcher()
        config = finish.added_to(run.child(NOSTREAM))
        if overrides(self.llm_chain, "predict", "__call__"):
            reply = yield from old_call(self.llm_chain, "predict", config, **inputs)
        else:
            result = yield from run.invoke(self.llm_chain, inputs, config)
            reply = result[self.llm_chain.output_key]

        names = config["configurable"].get(NAMES, ())
        text = question if isinstance(question, str) else None
        token = asked.set(Asked(text, names, cut_off=finish.stop is not None))
        try:
            outputs: Values = yield call(prompt.output_parser, "parse", reply)
        finally:
            asked.reset(token)
        return outputs

    def _validate_outputs(self, outputs: Values) -> None:
        super()._validate_outputs(outputs)
        if not isinstance(outputs["next_inputs"], dict):
            raise InputError("The router's output parser must give next_inputs as a dict.")


class CatalogLLMRouter(LLMRouterChain):
    """What `LLMRouterChain.from_catalog` builds.

    Alone, it falls back on a reply that it can't use, and lets a provider's failure through. In a
    cascade it chooses from the earlier router's ranking, whose decision stands if it can't.
    """

    model_config = ConfigDict(extra="forbid")

    catalog: Catalog
    _namer: Namer = PrivateAttr()
    _deadline: Deadline = PrivateAttr(default_factory=Deadline)

    def model_post_init(self, context: Any) -> None:
        self._namer = Namer(self.llm_chain.llm)

    @property
    def input_keys(self) -> list[str]:
        return ["input"]

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        return RouterChain._steps(self, inputs, run)

    def _decide(self, question: Question, run: Run) -> Steps[Decision]:
        if not question.text.strip():
            return chosen(None, "the question is empty")
        earlier = question.earlier
        if earlier is None or not earlier.ranking:
            return (yield from self._choose(question, list(self.catalog), run))

        shortlist = [name for name, _ in earlier.ranking]
        shortlist += [turn.destination for turn in question.history.turns[-1:] if turn.destination]
        names = [name for name in dict.fromkeys(shortlist) if name in self.catalog]
        seconds, trial = routing_seconds(), partial(self._choose, question, names, Run())
        try:
            steps = self._choose(question, names, run)
            choice = yield from self._deadline.attempt(steps, seconds, trial)
            choice = choice or undecided(f"llm: no reply within {seconds:g} s")
        except Exception as error:
            choice = undecided(f"llm: the call failed ({failure_name(error)})")
            logger.warning("%s, so the local decision stands", choice.reason)
        if not choice.sure:
            return replace(earlier, reason=f"{earlier.reason}; {choice.reason}, so this stands")
        scores: dict[str | None, float] = dict(earlier.ranking)
        scores[earlier.destination] = earlier.confidence
        scores.setdefault(None, max(0.0, 1 - sum(scores.values())))
        confidence = scores.get(choice.destination, 0.0)
        ranking = sorted(earlier.ranking, key=lambda pair: pair[0] != choice.destination)
        return replace(
            choice, confidence=confidence, ranking=tuple(ranking), nearest=earlier.nearest
        )

    def _choose(self, question: Question, names: list[str], run: Run) -> Steps[Decision]:
        prompt = partial(
            self.llm_chain.prompt.format,
            experts="\n".join(_menu_line(self.catalog[name]) for name in names),
            conversation=recent_conversation(question.history),
            input=question.text,
        )
        text, stop = yield from self._namer.ask(prompt, names, run)
        try:
            reply = read_reply(text, question=question.text, names=self.catalog, cut_off=bool(stop))
        except UnreadableReply:
            why = f" (stopped: {stop})" if stop else ""
            return undecided(f"llm: unreadable reply {excerpt(text, 60)}{why}")
        name = resolve_name(reply["destination"], self.catalog, DEFAULT)
        if name is not None and name not in self.catalog:
            return undecided(f"llm: unknown name {excerpt(name, 60)}")
        return chosen(name, "llm" if name else "llm: no expert fits")


def _menu_line(expert: Expert) -> str:
    about = expert.description or "questions like " + " / ".join(expert.examples[:3])
    return f"- {expert.name}: {' '.join(about.split())}"
