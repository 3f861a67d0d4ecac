"""Any router as a node of a graph, or as a conditional edge."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from langchain_core.runnables import Runnable, RunnableConfig, ensure_config

from routerchain.chains.routers.base import router_of
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError
from routerchain.core.names import check_names
from routerchain.core.router import NOSTREAM, Question
from routerchain.core.steps import Steps, adrive, drive
from routerchain.graph.conversation import question_in, value_in
from routerchain.models.run import Run, session_of
from routerchain.routing.deciding import BAD_REPLIES, decide_all, resolve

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
        return drive(self._steps(input, _run(config)))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await adrive(self._steps(input, _run(config)))


def _run(config: RunnableConfig | None) -> Run:
    """The config that a graph gives its node is already complete."""
    if config and "langgraph_node" in config.get("metadata", ()):
        return Run(config)
    return Run(ensure_config(config))


class RouterNode(StepsRunnable):
    """A node of a LangGraph graph that routes, and writes the state's `decision`.

    That is `Decision.to_dict()`: checkpointers store plain data without having to trust a class.

    Args:
        router: Any router.
        key: The state's field that holds the question, as text or as messages.

    Example:
        ```python
        from routerchain import EmbeddingRouterChain, RouterNode

        node = RouterNode(EmbeddingRouterChain.from_catalog("experts"))
        assert node.invoke({"messages": ["Write a haiku"]})["decision"]["destination"] == "poet"
        ```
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
            return fork.label(resolve(Decision.from_dict(decision), fork.nodes, BAD_REPLIES))

        return Edge(follow, fork.path_map)

    def _update(self, state: Any, run: Run) -> Steps[dict[str, Any]]:
        question = question_in(state, self.key, value_in(state, "decision"))
        decision = yield from decide(self.router, question, self._routes, run)
        return {"decision": decision.to_dict()}


def router_edge(router: Any, paths: Paths, *, default: str, key: str = "messages") -> Edge:
    """The function and path map for a graph's `add_conditional_edges`. It records nothing.

    Args:
        router: Any router.
        paths: Each route's node, or a list of routes whose nodes have the same names.
        default: The node for a fallback, and for any route that isn't in `paths`.
        key: The state's field that holds the question, as text or as messages.

    Example:
        ```python
        from langgraph.graph import START, MessagesState, StateGraph

        from routerchain import RuleRouterChain, router_edge

        builder = StateGraph(MessagesState)
        builder.add_node("refund", lambda state: {"messages": [("ai", "Refunded.")]})
        builder.add_node("chat", lambda state: {"messages": [("ai", "Hello.")]})
        router = RuleRouterChain.from_rules({"refund": "money back"})
        builder.add_conditional_edges(START, *router_edge(router, ["refund"], default="chat"))
        ```
    """
    router, fork = _checked(router), _Fork(paths, default)

    def choose(state: Any, run: Run) -> Steps[str]:
        return fork.label((yield from decide(router, question_in(state, key), fork.nodes, run)))

    return Edge(StepsRunnable(choose, "router"), fork.path_map)


def decide(router: Any, question: Question, names: Collection[str], run: Run) -> Steps[Decision]:
    """One of `names` (if there are any) or the default, with no token reaching the stream."""
    session, config = session_of(run.config), run.child(NOSTREAM)
    question = replace(question, session=session, names=names or None, config=config)
    return (yield from decide_all(router_of(router), [question], BAD_REPLIES))[0]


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
    router_of(router)
    return router
