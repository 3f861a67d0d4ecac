"""What a router is asked, and the one method that it must have."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from routerchain.core.deadline import missed, routing_seconds
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError
from routerchain.core.history import History
from routerchain.core.steps import Steps, adrive, drive, either_way, in_time, together
from routerchain.limits import checked_question

NOSTREAM = "nostream"
"""LangGraph's tag for a model call whose tokens aren't for the user."""
MAX_CONCURRENCY = 8
"""Of the questions decided at once, unless the config's `max_concurrency` says otherwise."""


@dataclass(frozen=True, slots=True)
class Question:
    """What a router is asked to decide. A `Router`'s `choose` method gets one.

    Example:
        ```python
        from routerchain import Decision, Question, Router

        class ByPlan(Router):
            def choose(self, question):
                return Decision("sales" if question.variables.get("plan") == "trial" else None)

        question = Question("Hello", variables={"plan": "trial"})
        assert ByPlan().choose(question).destination == "sales"
        ```
    """

    text: str
    """The user's message, as it was typed."""
    history: History = field(default_factory=History)
    """The conversation before it."""
    variables: Mapping[str, Any] = field(default_factory=dict)
    """The caller's other inputs."""
    session: str | None = None
    """The conversation that it belongs to, if it has one."""
    names: Collection[str] | None = None
    """The destinations that the caller has, where that is known."""
    explain: bool = False
    """Whether the caller wants the decision's `nearest` examples."""
    earlier: Decision | None = None
    """In a cascade, what the routers before this one made of it."""
    timeout: float | None = None
    """The seconds that the whole request may take, if it has a limit of its own."""
    config: Any = field(default_factory=dict)
    """LangChain's config for a model call made in deciding: pass it to the model's `invoke`."""
    caller: str = ""
    """Which of several clients asks. What a router learns from one moves no other's routes."""
    teaches: bool = True
    """False for a test, from which a router must learn nothing."""

    @property
    def has_a_guess(self) -> bool:
        """Whether an earlier router's decision can stand if this one gives none."""
        return self.earlier is not None and bool(self.earlier.ranking)


class Router:
    """Decides where a question goes. To write your own, subclass this and define `choose`.

    That gives it the methods below, and a place in any cascade, chain, graph or server.

    Example:
        ```python
        from routerchain import Decision, Router

        class Urgent(Router):
            def choose(self, question):
                if "!!!" in question.text:
                    return Decision("human", reason="urgent")
                return Decision.undecided("not urgent")

        assert Urgent().decide("Help!!!").destination == "human"
        ```
    """

    def choose(self, question: Question) -> Decision | Awaitable[Decision]:
        """Return the decision for a question. If it is `async`, so must the router's callers be."""
        raise NotImplementedError(f"{type(self).__name__} must define choose(self, question).")

    def decide(
        self, text: str, config: Any = None, *, history: Any = None, explain: bool = False
    ) -> Decision:
        """Decide where a question goes.

        Args:
            text: The question.
            config: LangChain's config, such as callbacks, for any model that is called.
            history: The conversation so far, as messages in any of LangChain's forms.
            explain: Whether to add the examples that are most like the question.
        """
        return drive(self._steps_for([text], config, history, explain))[0]

    async def adecide(
        self, text: str, config: Any = None, *, history: Any = None, explain: bool = False
    ) -> Decision:
        """The async form of `decide`."""
        return (await adrive(self._steps_for([text], config, history, explain)))[0]

    def decide_many(
        self, texts: Iterable[str], config: Any = None, *, explain: bool = False
    ) -> list[Decision]:
        """Decide several questions, in order, and sooner than one by one."""
        return drive(self._steps_for(texts, config, None, explain))

    async def adecide_many(
        self, texts: Iterable[str], config: Any = None, *, explain: bool = False
    ) -> list[Decision]:
        """The async form of `decide_many`."""
        return await adrive(self._steps_for(texts, config, None, explain))

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        """What every caller uses. Our routers replace it, to decide in batches or stay async."""
        return one_by_one(partial(_chosen, self), questions)

    def _settled(self, questions: list[Question], decisions: list[Decision]) -> None:
        """Hear what was decided in the end, where other routers had a say too."""

    def _steps_for(
        self, texts: Iterable[str], config: Any, history: Any, explain: bool
    ) -> Steps[list[Decision]]:
        if isinstance(texts, str):
            raise InputError("decide_many takes a list of questions. For one, use decide.")
        about = partial(Question, history=History.of(history), explain=explain, config=config or {})
        return self._decisions([about(checked_question(text)) for text in texts])


def as_router(router: Any) -> Router:
    """A router as it is, or one made of any object that has `choose`."""
    if isinstance(router, Router):
        return router
    if not callable(getattr(router, "choose", None)):
        raise InputError(
            f"Expected a router, not a {type(router).__name__}. Build one with "
            "CascadeRouterChain.from_catalog, or subclass Router and define choose."
        )
    return router_from(router.choose)


def router_from(choose: Callable[[Question], Any]) -> Router:
    router = Router()
    router.choose = choose  # type: ignore[method-assign,assignment]
    return router


def one_by_one(
    decide: Callable[[Question], Steps[Decision]], questions: list[Question]
) -> Steps[list[Decision]]:
    """Decide each question apart, several at a time."""
    limit = questions[0].config.get("max_concurrency") if questions else None
    return together([decide(question) for question in questions], limit or MAX_CONCURRENCY)


def second_opinion(steps: Steps[Decision], question: Question, who: str) -> Steps[Decision]:
    """The steps' decision; but if there is one to fall back on, only if it comes in time."""
    if not question.has_a_guess:
        return (yield from steps)
    seconds = routing_seconds(question.timeout)
    decision = yield from in_time(steps, seconds)
    return decision or Decision.undecided(missed(who, seconds))


def _chosen(router: Router, question: Question) -> Steps[Decision]:
    return second_opinion(_asking(router, question), question, _name_of(router))


def _asking(router: Router, question: Question) -> Steps[Decision]:
    decision = yield either_way(router.choose, question)
    if not isinstance(decision, Decision):
        kind = type(decision).__name__
        raise InputError(f"{_name_of(router)}.choose must return a Decision, not a {kind}.")
    return decision


def _name_of(router: Router) -> str:
    return type(getattr(router.choose, "__self__", router)).__name__
