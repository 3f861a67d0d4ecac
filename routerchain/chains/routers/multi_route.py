"""`MultiRouteChain`: asks a router, then calls the destination that it chose."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from langchain_core.runnables.config import patch_config
from pydantic import ConfigDict, Field, PrivateAttr, field_validator, model_validator

from routerchain.answering.assistant import Assistant
from routerchain.answering.handoff import checked_listener
from routerchain.answering.request import Answerer, Request
from routerchain.chains.base import Chain, Values, memory_keys
from routerchain.chains.memory import GivenHistory
from routerchain.chains.routers.base import question_key_of, router_of
from routerchain.chains.routers.destination import Destination, answer_in
from routerchain.chains.routers.expert import ExpertChain
from routerchain.chains.routers.llm import as_text
from routerchain.chains.session_memory import memory_for
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError
from routerchain.core.history import History
from routerchain.core.router import Question, Router
from routerchain.core.steps import Steps
from routerchain.models.run import Run, session_of
from routerchain.routing.deciding import BAD_REPLIES, Failure, fallback_after
from routerchain.sessions import Sessions


class MultiRouteChain(Chain):
    """Asks a router, and calls the destination that it chose.

    The result holds the inputs and everything that the destination returned.

    Args:
        router_chain: Any router: one of ours, a `Router` of your own, or langchain-classic's.
        destination_chains: Chains, Runnables, agents or functions, by name.
        default_chain: Answers when no destination fits.
        silent_errors: Use the default on an unknown name or an unreadable reply.
        fall_back_on: The same, one kind at a time: "unknown_name", "unreadable_reply" and
            "provider_error". A failure that isn't listed is raised.
        return_decision: Add the router's `Decision` to the result, and stream it first.
        sessions: Where the turns of calls with a `session_id` are kept: a `Sessions`, or its URL.
        summary_llm: Summarises long sessions, unless `sessions` has a model of its own.
        on_handoff: A function, or a webhook's URL, that is told when a session starts to wait for
            a person.

    Example:
        ```python
        from routerchain import MultiRouteChain, RuleRouterChain

        chain = MultiRouteChain(
            router_chain=RuleRouterChain.from_rules({"hours": "open"}),
            destination_chains={"hours": lambda inputs: "From nine to five."},
            default_chain=lambda inputs: "I can't help with that.",
        )
        assert chain.invoke("When are you open?")["text"] == "From nine to five."
        ```
    """

    model_config = ConfigDict(extra="forbid")

    router_chain: Any
    destination_chains: Mapping[str, Any]
    default_chain: Any
    silent_errors: bool = False
    fall_back_on: frozenset[Failure] = frozenset()
    return_decision: bool = False
    sessions: Sessions | None = None
    summary_llm: Any = None
    on_handoff: Any = Field(None, repr=False)
    _asked: Request | None = PrivateAttr(None)

    @field_validator("sessions", mode="before")
    @classmethod
    def _open_sessions(cls, value: Any) -> Any:
        return Sessions(value) if isinstance(value, str | Path) else value

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        router_of(self.router_chain)
        checked_listener(self.on_handoff)
        if not self._overrides("_call"):  # a subclass with its own dispatch has its own rules
            forwarded_key = getattr(self.router_chain, "forwarded_key", None)
            for name in (*self.destination_chains, None):
                self._destination(name).check(forwarded_key, memory_keys(self))
        return self

    @property
    def input_keys(self) -> list[str]:
        return list(getattr(self.router_chain, "input_keys", ["input"]))

    @property
    def output_keys(self) -> list[str]:
        return []

    @property
    def _question_key(self) -> str:
        return getattr(self.router_chain, "question_key", None) or question_key_of(self.input_keys)

    @property
    def _answer_key(self) -> str | None:
        return self.output_keys[0] if len(self.output_keys) == 1 else None

    @property
    def _is_old_style(self) -> bool:
        return not self.return_decision

    @property
    def assistant(self) -> Assistant:
        """What does the work, made from the fields as they now are."""
        return Assistant(
            router_of(self.router_chain),
            _OnDemand(self.destination_chains, self._answerer),
            self._answerer(None),
            self.sessions,
            self.summary_llm,
            self.fall_back_on | BAD_REPLIES if self.silent_errors else self.fall_back_on,
            streams_decision=self.return_decision,
            on_handoff=self.on_handoff,
        )

    def _invocation(self, input: Any, config: Any, managers: Any, **options: Any) -> Steps[Values]:
        """A `Request` says more than a dict of inputs can, so a copy of the chain carries it."""
        if not isinstance(input, Request):
            return super()._invocation(input, config, managers, **options)
        chain = self.model_copy()
        chain._asked = input
        if input.session is not None:
            config = patch_config(config, configurable={"session_id": input.session})
        inputs = {**input.variables, self._question_key: input.text}
        return chain._invocation(inputs, config, managers, **options)

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        assistant = self.assistant
        if run.manager and run.manager.handlers:
            assistant = replace(assistant, router=_Reported(assistant, self, run))
        answer = yield from assistant.respond(self._request(inputs, run), run)
        outputs = answer.to_dict()
        return outputs | {"decision": answer.decision} if self.return_decision else outputs

    def _request(self, inputs: Values, run: Run) -> Request:
        """The history is the caller's, or else this chain's memory's, or else the session's."""
        if "history" not in inputs and len(remembered := memory_keys(self)) == 1:
            inputs = inputs | {"history": inputs[remembered[0]]}
        question, history = inputs.get(self._question_key, ""), None
        # Old routers and chains may take any kind of value under these names, as it is given.
        lenient = getattr(
            self.router_chain, "_is_old_style", not hasattr(self.router_chain, "choose")
        )
        try:
            history = History.of(inputs["history"]) if "history" in inputs else None
        except InputError:
            if not lenient:
                raise
        text, session = str(question) if lenient else question, session_of(run.config)
        if (asked := self._asked) is None:
            return Request(text, session, history, inputs)
        history = history if asked.history is None else asked.history
        return replace(asked, text=text, session=session, history=history, variables=inputs)

    @property
    def _forwarded_key(self) -> str:
        return getattr(self.router_chain, "forwarded_key", None) or self._question_key

    def _destination(self, name: str | None) -> Destination:
        target = self.default_chain if name is None else self.destination_chains[name]
        keys = self._forwarded_key, self._answer_key
        return Destination(name or "default_chain", target, *keys, self.return_decision)

    def _answerer(self, name: str | None) -> Answerer:
        target = self.default_chain if name is None else self.destination_chains[name]
        if type(target) is ExpertChain and self._answer_key in ("text", None):
            return target.answerer
        destination = self._destination(name)
        # A destination that shares this chain's memory reads it, and leaves the writing to us.
        memory = getattr(destination.target, "memory", None)
        if self.memory is not None and memory_for(memory) is memory_for(self.memory):
            reader = GivenHistory(memory_key=memory_keys(self)[0])
            destination.target = destination.target.model_copy(update={"memory": reader})
        return destination

    def _to_remember(self, inputs: Values, outputs: Values) -> tuple[Values, Values]:
        """Destinations return more than the answer, and a memory wouldn't know which to keep."""
        if getattr(self.memory, "input_key", "") is None:
            inputs = {self._question_key: as_text(inputs[self._question_key])}
        if getattr(self.memory, "output_key", "") is None:
            answers = self.output_keys or [answer_in(outputs, inputs) or ""]
            outputs = {key: outputs[key] for key in answers if key} or outputs
        return inputs, outputs


def with_sessions(llm: Any, fields: Values) -> Values:
    """A constructor's fields, with sessions in memory unless history has another home."""
    if fields.get("sessions") is None and fields.get("memory") is None:
        fields = fields | {"sessions": Sessions()}
    return {"summary_llm": llm, **fields}


@dataclass(frozen=True)
class _OnDemand(Mapping[str, Answerer]):
    """A call needs one of the destinations, and there may be thousands."""

    names: Mapping[str, Any]
    make: Callable[[str], Answerer]

    def __getitem__(self, name: str) -> Answerer:
        return self.make(name)

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True)
class _Reported(Router):
    """Tells the callbacks of each choice, as it was written: what `verbose=True` prints."""

    assistant: Assistant
    chain: MultiRouteChain
    run: Run

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        try:
            decisions = yield from self.assistant.router._decisions(questions)
        except Exception as error:
            decisions = [fallback_after(error, self.assistant.fall_back_on)] * len(questions)
        for question, decision in zip(questions, decisions, strict=True):
            if (forwarded := decision.next_inputs) is None:
                forwarded = {self.chain._forwarded_key: question.text}
            text = f"{decision.destination}: {forwarded}"
            yield from self.run.report(text, verbose=self.chain.verbose)
        return decisions
