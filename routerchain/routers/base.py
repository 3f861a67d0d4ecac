"""`RouterChain`: what all routers have in common."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from langchain_core.callbacks import Callbacks
from langchain_core.runnables import RunnableConfig

from routerchain.chains.base import Chain, Values
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError
from routerchain.core.history import History
from routerchain.core.steps import Steps, adrive, drive, together
from routerchain.limits import checked_question
from routerchain.models.messages import as_history
from routerchain.models.run import Run

MAX_CONCURRENCY = 8
"""Of the calls that `decide_many` makes, unless the config's `max_concurrency` says otherwise."""


class Route(NamedTuple):
    destination: str | None
    next_inputs: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Question:
    """What a router is asked to decide."""

    text: str
    history: History = field(default_factory=History)
    explain: bool = False
    earlier: Decision | None = None
    """In a cascade, what the routers before this one made of it."""


class RouterChain(Chain):
    """Chooses a destination.

    A subclass writes `_decide` (or `_decide_all`, if a batch is cheaper), or else LangChain's
    `_call`, returning `destination` and `next_inputs`. Either gives it all the methods here.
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
        return "input" if "input" in self.input_keys or not self.input_keys else self.input_keys[0]

    @property
    def forwarded_key(self) -> str | None:
        """The one key of `next_inputs`, where that is known before a call."""
        return None

    def route(self, inputs: Any, callbacks: Callbacks = None) -> Route:
        result = self(inputs, callbacks=callbacks)
        return Route(result["destination"], result["next_inputs"])

    async def aroute(self, inputs: Any, callbacks: Callbacks = None) -> Route:
        result = await self.acall(inputs, callbacks=callbacks)
        return Route(result["destination"], result["next_inputs"])

    def decide(
        self,
        text: str,
        config: RunnableConfig | None = None,
        *,
        history: Any = None,
        explain: bool = False,
    ) -> Decision:
        """Decide where `text` goes. `explain` adds the nearest examples, where there are any."""
        return drive(self._ask([text], config, history, explain))[0]

    async def adecide(
        self,
        text: str,
        config: RunnableConfig | None = None,
        *,
        history: Any = None,
        explain: bool = False,
    ) -> Decision:
        return (await adrive(self._ask([text], config, history, explain)))[0]

    def decide_many(
        self, texts: Iterable[str], config: RunnableConfig | None = None, *, explain: bool = False
    ) -> list[Decision]:
        return drive(self._ask(texts, config, None, explain))

    async def adecide_many(
        self, texts: Iterable[str], config: RunnableConfig | None = None, *, explain: bool = False
    ) -> list[Decision]:
        return await adrive(self._ask(texts, config, None, explain))

    def _ask(
        self, texts: Iterable[str], config: RunnableConfig | None, history: Any, explain: bool
    ) -> Steps[list[Decision]]:
        if isinstance(texts, str):
            raise InputError("decide_many takes a list of questions. For one, use decide.")
        earlier = as_history(history)
        questions = [Question(checked_question(text), earlier, explain) for text in texts]
        return self._decide_all(questions, Run(config or {}))

    def _decide_all(self, questions: list[Question], run: Run) -> Steps[list[Decision]]:
        limit = run.config.get("max_concurrency") or MAX_CONCURRENCY
        return together([self._decide(question, run) for question in questions], limit)

    def _decide(self, question: Question, run: Run) -> Steps[Decision]:
        """For routers in LangChain's style, which give a name and no scores."""
        if not (self._overrides("_call") or self._overrides("_steps", RouterChain)):
            raise NotImplementedError(f"{type(self).__name__} must define _decide or _call.")
        history = {"history": question.history} if question.history else {}
        result = yield from run.invoke(self, {self.question_key: question.text, **history})
        return decision_in(result, self)

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        text = checked_question(inputs[self.question_key])
        explain = bool(run.config.get("configurable", {}).get("explain"))
        question = Question(text, as_history(inputs.get("history")), explain)
        (decision,) = yield from self._decide_all([question], run)
        return {
            "destination": decision.destination,
            "next_inputs": {self.question_key: text},
            "decision": decision,
        }


def decision_in(result: Values, router: object) -> Decision:
    """The decision in a router's result, whether or not the router gives scores."""
    if isinstance(decision := result.get("decision"), Decision):
        return decision
    name = result["destination"] or None
    return chosen(name, type(router).__name__ + ("" if name else ": no destination fits"))


def chosen(name: str | None, reason: str) -> Decision:
    """A choice made with no scores, by a model or a rule: all the weight is on it."""
    return Decision(name, 1.0, ((name, 1.0),) if name else (), reason)


def undecided(reason: str) -> Decision:
    """A fallback for want of a decision, as opposed to a decision that nothing fits."""
    return Decision(None, 0.0, (), reason, sure=False)


def check_names(names: list[str]) -> None:
    if not names:
        raise InputError("A router needs at least one route.")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two routes are named {twice[0]!r}. Rename or merge them.")
