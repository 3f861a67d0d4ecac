"""Any router as a node of a graph, or as a conditional edge."""

import logging
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from langchain_core.exceptions import OutputParserException
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config

from routerchain.chains.base import Values
from routerchain.chains.nested import is_ours
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError, excerpt
from routerchain.core.names import match_name
from routerchain.core.steps import Steps, adrive, call, drive
from routerchain.graph.conversation import question_in, value_in
from routerchain.models.run import NOSTREAM, Run, within
from routerchain.routers.base import Question, check_names, decision_in, undecided
from routerchain.routers.llm import NAMES

logger = logging.getLogger(__name__)

Paths: TypeAlias = Mapping[str, str] | Iterable[str]
"""Each route's node, or just the routes where the nodes have their names."""


class Edge(NamedTuple):
    """The last two arguments of `add_conditional_edges`."""

    path: Any
    path_map: dict[Hashable, str]


class StepsRunnable(Runnable[Any, Any]):
    """Steps as a node or an edge, for sync and async graphs alike."""

    def __init__(self, steps: Callable[[Any, Run], Steps[Any]], name: str) -> None:
        self._steps, self.name = steps, name

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return drive(self._steps(input, Run(ensure_config(config))))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await adrive(self._steps(input, Run(ensure_config(config))))


class RouterNode(StepsRunnable):
    """Routes the text or messages under `key`, and writes the state's `decision`.

    That is `Decision.to_dict()`: checkpointers store plain data without having to trust a class.
    """

    def __init__(self, router: Any, *, key: str = "messages") -> None:
        super().__init__(self._update, "router")
        self.router, self.key = _checked(router), key
        self._routes: dict[str, str] = {}

    def edge(self, paths: Paths, *, default: str) -> Edge:
        """The edge that follows this node's decision. Any other name leads to `default`."""
        fork = _Fork(paths, default)
        self._routes |= fork.nodes  # so that the decision on record is the one that is followed

        def follow(state: Any) -> str:
            if (decision := value_in(state, "decision")) is None:
                raise InputError("The graph's state needs a field `decision: dict`.")
            return fork.label(among(fork.nodes, Decision.from_dict(decision)))

        return Edge(follow, fork.path_map)

    def _update(self, state: Any, run: Run) -> Steps[Values]:
        question = question_in(state, self.key, value_in(state, "decision"))
        decision = yield from decide(self.router, question, self._routes, run)
        return {"decision": decision.to_dict()}


def router_edge(router: Any, paths: Paths, *, default: str, key: str = "messages") -> Edge:
    """A conditional edge that routes the text or messages under `key`, and records nothing."""
    router, fork = _checked(router), _Fork(paths, default)

    def choose(state: Any, run: Run) -> Steps[str]:
        return fork.label((yield from decide(router, question_in(state, key), fork.nodes, run)))

    return Edge(StepsRunnable(choose, "router"), fork.path_map)


def decide(router: Any, question: Question, names: Collection[str], run: Run) -> Steps[Decision]:
    """One of `names` (if there are any) or the default, with no token reaching the stream."""
    config = run.child(NOSTREAM, **{NAMES: tuple(names)})
    try:
        if is_ours(router):
            step = call(router, "decide", question.text, config, history=question.history)
            decision: Decision = yield from within(config, step)
        else:
            decision = decision_in((yield from run.invoke(router, question.text, config)), router)
    except OutputParserException:
        return _fallback("the router's reply is unreadable")
    return among(names, decision) if names else decision


def among(names: Collection[str], decision: Decision) -> Decision:
    """The decision with its name as spelt in `names`, or a fallback if it isn't one of them."""
    if decision.destination is None:
        return decision
    written = str(decision.destination)
    if (name := match_name(written, names)) is not None:
        return replace(decision, destination=name)
    fallback = _fallback(f"the router chose the unknown name {excerpt(written, 60)}")
    return replace(fallback, ranking=decision.ranking)


class _Fork:
    def __init__(self, paths: Paths, default: str) -> None:
        if isinstance(paths, str):
            raise InputError(f"paths must be a list or a dict of routes, such as [{paths!r}].")
        self.nodes = dict(paths) if isinstance(paths, Mapping) else {name: name for name in paths}
        check_names(list(self.nodes))
        self.otherwise = "default"
        while self.otherwise in self.nodes:  # an old router may have a route of that name
            self.otherwise += "_"
        self.path_map: dict[Hashable, str] = {**self.nodes, self.otherwise: default}  # type: ignore[dict-item]

    def label(self, decision: Decision) -> str:
        return self.otherwise if decision.destination is None else decision.destination


def _checked(router: Any) -> Any:
    if not hasattr(router, "route"):
        raise InputError(
            f"Expected a router, not a {type(router).__name__}. Build one with "
            "CascadeRouterChain.from_catalog or RuleRouterChain.from_function."
        )
    return router


def _fallback(reason: str) -> Decision:
    logger.warning("Taking the default path: %s", reason)
    return undecided(reason)
