"""`RouterChain`, which makes a router a chain, and `router_of`, which makes a chain a router."""

from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple, Self

from langchain_core.callbacks import BaseCallbackManager, Callbacks

from routerchain.chains.base import Chain, Values
from routerchain.chains.nested import old_call, overrides
from routerchain.chains.session_memory import in_session
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError
from routerchain.core.history import History
from routerchain.core.router import NOSTREAM, Question, Router, as_router, one_by_one, router_from
from routerchain.core.steps import Steps, call, drive
from routerchain.limits import checked_question
from routerchain.models.run import Run, session_of, with_callbacks, within

_OLD_METHODS = (
    "route aroute _call _acall __call__ acall invoke ainvoke"
    " prep_inputs aprep_inputs prep_outputs aprep_outputs"
)


class Route(NamedTuple):
    """What `RouterChain.route` returns: a name or None, and the inputs for that destination.

    Example:
        ```python
        from routerchain import EmbeddingRouterChain

        destination, next_inputs = EmbeddingRouterChain.from_catalog("experts").route("A haiku?")
        ```
    """

    destination: str | None
    next_inputs: dict[str, Any]


@dataclass(slots=True)
class Asking:
    """What LangChain's `route(inputs)` and `parse(text)` have no argument for.

    Subclasses override those, so it has to pass beside them.
    """

    router: Any
    question: Question
    cut_off: bool = False
    decision: Decision | None = None


asking: ContextVar[Asking | None] = ContextVar("asking", default=None)


class RouterChain(Chain, Router):
    """A router that is also a LangChain chain, from `input` to `destination` and `next_inputs`.

    It has the methods of both `Router` and `Chain`. A new router is simplest as a `Router`.
    Subclasses written for LangChain define `_call` or `route`, and work wherever a router does.

    Example:
        ```python
        from routerchain import RouterChain

        class ByLength(RouterChain):
            def _call(self, inputs):
                name = "long" if len(inputs["input"]) > 80 else None
                return {"destination": name, "next_inputs": inputs}

        assert ByLength().decide("Hello").destination is None
        ```
    """

    @property
    def input_keys(self) -> list[str]:
        return ["input"]

    @property
    def output_keys(self) -> list[str]:
        return ["destination", "next_inputs"]

    @property
    def question_key(self) -> str:
        """The input that holds the question."""
        return question_key_of(self.input_keys)

    @property
    def forwarded_key(self) -> str | None:
        """The one key of `next_inputs`, where that is known before a call."""
        return None

    def route(self, inputs: Any, callbacks: Callbacks = None) -> Route:
        """Choose a destination for a question, or for a dict of inputs."""
        result = self(inputs, callbacks=callbacks)
        return Route(result["destination"], result["next_inputs"])

    async def aroute(self, inputs: Any, callbacks: Callbacks = None) -> Route:
        """The async form of `route`."""
        result = await self.acall(inputs, callbacks=callbacks)
        return Route(result["destination"], result["next_inputs"])

    def choose(self, question: Question) -> Decision:
        """The router's own decision, which a subclass may build on with `super().choose`."""
        return drive((self._plain() or _OldRouter(self))._decisions([question]))[0]

    def _plain(self) -> Router | None:
        """The router that this is a shell of, made from the fields as they now are."""
        return None

    @classmethod
    def _shell(cls, settings: Values, **parts: Any) -> Self:
        """For constructors that LangChain lacks, and that so needn't ignore unknown settings."""
        if unknown := sorted(settings.keys() - cls.model_fields.keys()):
            raise InputError(f"{cls.__name__} has no setting {unknown[0]!r}.")
        return cls(**settings, **parts)

    @property
    def _is_old_style(self) -> bool:
        return self._deciding_part() is None

    def _deciding_part(self) -> Router | None:
        # An old subclass may have a helper of that name.
        if self._overrides("choose", RouterChain) and not self._overrides("_call"):
            return router_from(self.choose)
        return self._plain()

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        return router_of(self)._decisions(questions)

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        if (router := self._deciding_part()) is None:
            raise NotImplementedError(f"{type(self).__name__} must define choose or _call.")
        text, outer = checked_question(inputs[self.question_key]), asking.get()
        if outer is None or outer.router is not self:
            history, session = History.of(inputs.get("history")), session_of(run.config)
            outer = Asking(self, Question(text, history, inputs, session))
        # A chain's own callbacks usually miss its children's calls, but here they have no other.
        config = with_callbacks(run.child(NOSTREAM), self.callbacks)
        (decision,) = yield from router._decisions(
            [replace(outer.question, text=text, config=config)]
        )
        outer.decision = decision = replace(decision, next_inputs=None)
        forwarded = {self.question_key: text}
        return {"destination": decision.destination, "next_inputs": forwarded, "decision": decision}


def router_of(router: Any) -> Router:
    """Any router as a plain one. A shell is passed by, unless it has something to add."""
    kind: type = type(router)  # `isinstance` would count a classic router as ours
    if issubclass(kind, RouterChain) and not _has_old_methods(kind):
        settings = router.memory, router.callbacks, router.verbose, router.tags, router.metadata
        if not any(settings) and (plain := router._deciding_part()):
            return plain  # type: ignore[no-any-return]
    is_old = hasattr(router, "route") and (
        isinstance(router, Chain) or not hasattr(router, "choose")
    )
    return _OldRouter(router) if is_old else as_router(router)


def question_key_of(input_keys: list[str]) -> str:
    return "input" if "input" in input_keys or not input_keys else input_keys[0]


@cache
def _has_old_methods(cls: type) -> bool:
    return any(
        getattr(cls, name) is not getattr(RouterChain, name) for name in _OLD_METHODS.split()
    )


@dataclass(frozen=True)
class _OldRouter(Router):
    """Asks a router chain, ours or langchain-classic's, as LangChain did."""

    chain: Any

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        return one_by_one(lambda each: in_session(each.session, self._decision(each)), questions)

    def _decision(self, question: Question) -> Steps[Decision]:
        about = Asking(self.chain, question)
        token = asking.set(about)
        try:
            result = yield from self._result(self._inputs(question), Run(question.config))
        finally:
            asking.reset(token)
        name, decision = result["destination"] or None, result.get("decision", about.decision)
        if not (isinstance(decision, Decision) and decision.destination == name):
            reason = type(self.chain).__name__ + ("" if name else ": no destination fits")
            decision = Decision(name, reason=reason)
        return replace(decision, next_inputs=result["next_inputs"])

    def _inputs(self, question: Question) -> Values:
        inputs, keys = dict(question.variables), list(getattr(self.chain, "input_keys", ()))
        key = getattr(self.chain, "question_key", None) or question_key_of(keys)
        if isinstance(inputs.get(key, ""), str) and (key in keys or not inputs):
            inputs[key] = question.text
        if question.history:
            inputs.setdefault("history", question.history)
        if getattr(self.chain, "memory", None) is not None:  # it would take the rest for questions
            return {key: inputs[key] for key in keys if key in inputs}
        return inputs

    def _result(self, inputs: Values, run: Run) -> Steps[Values]:
        chain, config = self.chain, run.child()
        overriding = partial(Chain._overrides, chain, base=RouterChain)
        result: Values
        if not issubclass(type(chain), RouterChain) or overriding("route") or overriding("aroute"):
            if isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
                callbacks = callbacks.copy()
                callbacks.add_tags(config["tags"])  # `route` has no other way to take them
            step = call(chain, "route", inputs, callbacks=callbacks)
            route = yield from within(config, step)
            result = {"destination": route[0], "next_inputs": route[1]}
        elif overrides(chain, "__call__"):
            result = yield from old_call(chain, "__call__", config, inputs)
        else:
            result = yield from run.invoke(chain, inputs, config)
        return result
