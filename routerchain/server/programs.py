"""A chain that a program built, as an assistant for many clients.

Such a chain may have memories anywhere in it, written for one user. For each request, every one of
them is replaced by a new one that holds that conversation alone.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from routerchain.answering.assistant import Assistant
from routerchain.answering.expert import ExpertAnswerer, expert_of
from routerchain.answering.handoff import checked_listener
from routerchain.answering.request import Answer, Answerer, Request
from routerchain.catalog import Catalog, Expert
from routerchain.chains.base import memory_keys
from routerchain.chains.routers.base import question_key_of
from routerchain.chains.routers.destination import Destination
from routerchain.chains.routers.multi_route import MultiRouteChain
from routerchain.chains.session_memory import check_splits, in_one_turn
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError
from routerchain.core.history import History
from routerchain.core.router import Question, Router, one_by_one
from routerchain.core.steps import Steps
from routerchain.models.run import Run, with_callbacks
from routerchain.routing.cascade import Cascade
from routerchain.routing.learning.cascade import LearningCascade
from routerchain.routing.llm import LLMRouter
from routerchain.routing.local import LocalRouter
from routerchain.server.live import LiveCatalog
from routerchain.sessions import Sessions

_APPLICABLE = ("on_handoff",)
_OWN_DISPATCH = ("_call", "_acall", "invoke", "ainvoke", "__call__", "prep_inputs", "prep_outputs")


def live_chain(chain: Any, sessions: Sessions, options: Mapping[str, Any]) -> LiveCatalog:
    """`options` are those for building a chain, of which only `on_handoff` can still apply."""
    unusable = [name for name, value in options.items() if value and name not in _APPLICABLE]
    if unusable:
        raise InputError(
            f"This chain is already built. Give it its {unusable[0]} where it is built."
        )
    catalog, assistant = _served(chain, sessions)
    if listener := checked_listener(options.get("on_handoff")):
        assistant = replace(assistant, on_handoff=listener)
    return LiveCatalog(catalog, lambda catalog: assistant)


def config_of(chain: Any, config: Any) -> Any:
    """A router chain's parts are called without it, so its own callbacks are given to them."""
    callbacks = chain.callbacks if _has_an_assistant(chain) else None
    return with_callbacks(config, callbacks) if callbacks else config


def _has_an_assistant(chain: Any) -> bool:
    is_ours = issubclass(type(chain), MultiRouteChain)  # `isinstance` would count a classic one
    return is_ours and not any(map(chain._overrides, _OWN_DISPATCH))


def _served(chain: Any, sessions: Sessions) -> tuple[Catalog, Assistant]:
    """The chain's destinations as a catalog to list, and what answers with them."""
    if isinstance(chain, Router) or not hasattr(chain, "invoke"):
        raise InputError(f"Serve a catalog or a chain that answers, not a {type(chain).__name__}.")
    for part in _parts(chain):
        check_splits(getattr(part, "memory", None))
    remembered: list[str] = []
    if _has_an_assistant(chain):
        assistant, remembered = chain.assistant, memory_keys(chain)
    else:
        key = question_key_of(list(getattr(chain, "input_keys", ())))
        name = type(chain).__name__
        assistant = Assistant(_NoChoice(), {}, Destination(name, chain, key, "text", True))
    answerers = {name: _apart(each, remembered) for name, each in assistant.experts.items()}
    default = _apart(assistant.default, remembered)
    experts = [
        replace(expert_of(each) or Expert(name), name=name)
        for name, each in {**answerers, "default": default}.items()
    ]
    router = _router_apart(assistant.router, remembered)
    changes: dict[str, Any] = {"router": router, "experts": answerers, "default": default}
    return Catalog(experts), replace(assistant, **changes, sessions=sessions, streams_decision=True)


def _parts(chain: Any) -> Iterator[Any]:
    yield from (chain, getattr(chain, "default_chain", None))
    yield from getattr(chain, "destination_chains", {}).values()


def _apart(answerer: Answerer, remembered: list[str]) -> Answerer:
    return answerer if isinstance(answerer, ExpertAnswerer) else _Apart(answerer, remembered)


def _router_apart(router: Router, remembered: list[str]) -> Router:
    if isinstance(router, Cascade):
        return Cascade([_router_apart(each, remembered) for each in router.routers])
    has_no_memory = isinstance(router, LocalRouter | LLMRouter | LearningCascade | _NoChoice)
    return router if has_no_memory else _RouterApart(router, remembered)


@dataclass(frozen=True)
class _Apart:
    answerer: Answerer
    remembered: list[str]
    """The inputs that the chain's own memory would have given."""

    def answer(self, request: Request, run: Run) -> Steps[Answer]:
        history = request.history or History()
        variables = {**request.variables, **dict.fromkeys(self.remembered, history)}
        request = replace(request, variables=variables)
        if request.session:  # as a graph with a checkpointer needs
            run = replace(run, config=run.child(session_id=request.session))
        return in_one_turn(request.session, history, self.answerer.answer(request, run))


@dataclass(frozen=True)
class _RouterApart(Router):
    router: Router
    remembered: list[str]

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        return one_by_one(self._decision, questions)

    def _decision(self, question: Question) -> Steps[Decision]:
        variables = {**question.variables, **dict.fromkeys(self.remembered, str(question.history))}
        steps = self.router._decisions([replace(question, variables=variables)])
        return (yield from in_one_turn(question.session, question.history, steps))[0]


class _NoChoice(Router):
    def choose(self, question: Question) -> Decision:
        return Decision(None, reason="the chain does its own routing")
