"""`MultiRouteChain`: asks a router, then calls the destination that it chose."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from langchain_core.exceptions import OutputParserException
from langchain_core.runnables.utils import AddableDict
from pydantic import ConfigDict, field_validator, model_validator

from routerchain.chains.base import Chain, Values, memory_keys
from routerchain.chains.memory import GivenHistory
from routerchain.chains.nested import is_ours, old_call, overrides
from routerchain.chains.session_memory import memory_for
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError, RouterChainError, excerpt
from routerchain.core.history import Turn
from routerchain.core.names import match_name
from routerchain.core.steps import Steps, call, threaded
from routerchain.core.workers import DATABASE
from routerchain.models.failures import failure_name
from routerchain.models.run import Run, session_of, within
from routerchain.routers.base import RouterChain, decision_in, undecided
from routerchain.routers.destination import Destination, answer_in
from routerchain.routers.llm import NAMES, as_text
from routerchain.sessions import Sessions

logger = logging.getLogger(__name__)

Failure = Literal["unknown_name", "unreadable_reply", "provider_error"]


class MultiRouteChain(Chain):
    """The result holds the inputs and everything that the destination returned."""

    model_config = ConfigDict(extra="forbid")

    router_chain: Any
    """A RouterChain, ours or langchain-classic's."""
    destination_chains: Mapping[str, Any]
    """Chains, Runnables or functions, by name."""
    default_chain: Any
    silent_errors: bool = False
    """Use the default on an unknown name or an unreadable reply, in place of raising."""
    fall_back_on: frozenset[Failure] = frozenset()
    """The same, one kind of failure at a time. A provider's failure raises unless it is here."""
    return_decision: bool = False
    """Add the router's `Decision` to the result, and stream it ahead of the answer."""
    sessions: Sessions | None = None
    """Where the turns of calls that have a session are kept: a `Sessions`, or its URL."""
    summary_llm: Any = None
    """Summarises long sessions, unless `sessions` has a model of its own."""

    @field_validator("sessions", mode="before")
    @classmethod
    def _open_sessions(cls, value: Any) -> Any:
        return Sessions(value) if isinstance(value, str | Path) else value

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if not hasattr(self.router_chain, "route"):
            raise InputError(f"router_chain is a {type(self.router_chain).__name__}, not a router.")
        if not self._overrides("_call"):  # a subclass with its own dispatch has its own rules
            forwarded_key = getattr(self.router_chain, "forwarded_key", None)
            for name in (*self.destination_chains, None):
                self._destination(name).check(forwarded_key, memory_keys(self))
        return self

    @property
    def input_keys(self) -> list[str]:
        return list(self.router_chain.input_keys)

    @property
    def output_keys(self) -> list[str]:
        return []

    @property
    def _question_key(self) -> str:
        return getattr(self.router_chain, "question_key", None) or self.input_keys[0]

    @property
    def _answer_key(self) -> str | None:
        return self.output_keys[0] if len(self.output_keys) == 1 else None

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        session = session_of(run.config)
        begun = None
        if self.sessions is not None and session is not None:
            begun = yield threaded(partial(self.sessions.begin, session), DATABASE)
        given = self._with_history(inputs, begun)
        decision, forwarded = yield from self._route(given, run)
        if self.return_decision:
            yield AddableDict(decision=decision)

        outputs = yield from self._answer(decision, forwarded, given, run)
        if self.sessions is not None and session is not None:
            answer = outputs.get(self._answer_key or answer_in(outputs, inputs) or "text", "")
            turn = Turn(
                str(inputs[self._question_key]),
                str(answer),
                decision,
                None,
                outputs.get("finish_reason"),
            )
            store = partial(self.sessions.append, session, turn, llm=self.summary_llm, begun=begun)
            yield threaded(store, DATABASE)
        return outputs | {"decision": decision} if self.return_decision else outputs

    def _answer(
        self, decision: Decision, forwarded: Values, given: Values, run: Run
    ) -> Steps[Values]:
        return self._ready(decision.destination, run).call(forwarded, given, run)

    def _with_history(self, inputs: Values, begun: Any) -> Values:
        """The inputs, with `history` from the caller, or this chain's memory, or the session."""
        if "history" in inputs:
            return inputs
        if len(remembered := memory_keys(self)) == 1:
            return inputs | {"history": inputs[remembered[0]]}
        return inputs | {"history": begun.history} if begun else inputs

    def _route(self, inputs: Values, run: Run) -> Steps[tuple[Decision, Values]]:
        try:
            result = yield from self._ask_router(inputs, run)
        except RouterChainError:
            raise
        except Exception as error:
            unreadable = isinstance(error, OutputParserException)
            if not self._tolerates("unreadable_reply" if unreadable else "provider_error"):
                raise
            cause = "reply is unreadable" if unreadable else f"call failed ({failure_name(error)})"
            key = getattr(self.router_chain, "forwarded_key", None) or self._question_key
            forwarded = {key: as_text(inputs[self._question_key])}
            yield from run.report(f"None: {forwarded}", verbose=self.verbose)
            return _fallback(f"the router's {cause}"), forwarded

        decision, forwarded = decision_in(result, self.router_chain), result["next_inputs"]
        yield from run.report(f"{result['destination']}: {forwarded}", verbose=self.verbose)
        if not isinstance(forwarded, dict):  # custom routers give the question bare
            forwarded = {self._question_key: forwarded}
        if decision.destination is None:
            return decision, forwarded
        written = str(decision.destination)
        if (name := match_name(written, self.destination_chains)) is not None:
            return replace(decision, destination=name), forwarded
        if self._tolerates("unknown_name"):
            return _fallback(f"the router chose the unknown name {excerpt(written, 60)}"), forwarded
        raise InputError(
            f"Received invalid destination chain name {excerpt(written)}. "
            f"The destinations are: {excerpt(', '.join(self.destination_chains), 400)}."
        )

    def _ask_router(self, inputs: Values, run: Run) -> Steps[Values]:
        router, config = self.router_chain, run.child(**{NAMES: self.destination_chains})
        if getattr(router, "memory", None) is not None:
            inputs = {key: inputs[key] for key in router.input_keys if key in inputs}
        result: Values
        plain = is_ours(router) and type(router).route is RouterChain.route
        if plain and overrides(router, "__call__"):
            result = yield from old_call(router, "__call__", config, inputs)
        elif plain:
            result = yield from run.invoke(router, inputs, config)
        else:
            step = call(router, "route", inputs, callbacks=config.get("callbacks"))
            route = yield from within(config, step)
            result = {"destination": route[0], "next_inputs": route[1]}
        return result

    def _tolerates(self, failure: Failure) -> bool:
        return failure in self.fall_back_on or (self.silent_errors and failure != "provider_error")

    def _destination(self, name: str | None) -> Destination:
        target = self.default_chain if name is None else self.destination_chains[name]
        return Destination(name or "default_chain", target, self._answer_key)

    def _ready(self, name: str | None, run: Run) -> Destination:
        """A destination that shares this chain's memory reads it, and leaves the writing to us."""
        destination = self._destination(name)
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


def _fallback(reason: str) -> Decision:
    logger.warning("Using the default chain: %s", reason)
    return undecided(reason)
