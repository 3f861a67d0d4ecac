"""A catalog as a graph: a router, then a node for each expert."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NotRequired

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import LanguageModelLike
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph

from routerchain.answering.assistant import Assistant
from routerchain.answering.handoff import OnHandoff, checked_listener
from routerchain.answering.request import acts_before
from routerchain.catalog import Catalog, CatalogSource
from routerchain.chains.routers.base import router_of
from routerchain.core.decision import Decision
from routerchain.core.router import Router
from routerchain.core.steps import Steps
from routerchain.graph.conversation import (
    Conversation,
    any_acts,
    cleared,
    unanswered,
    was_handed_off,
)
from routerchain.graph.routing import RouterNode, StepsRunnable
from routerchain.models.run import Run, session_of
from routerchain.routing.building import Learn, RouterKind

ROUTER = "router"

# LangGraph reserves : and |. Mermaid can't have the others in a label, nor a keyword as its start.
_RESERVED = re.compile(r"""(?:[\s:|()\[\]{}<>"`@;]|-{2,})+""")
_KEYWORD = re.compile(
    r"(?:end|(?:sub)?graph|flowchart|swimlane-beta|style|linkStyle|class|classDef|click|call|href"
    r"|interpolate)\b",
    re.ASCII,
)


class _TalkingState(MessagesState):
    decision: NotRequired[dict[str, Any]]
    """The latest turn's `Decision`, as a dict."""
    variables: NotRequired[dict[str, Any]]
    """Values for the prompts' own variables, such as {today}."""
    sources: NotRequired[list[str]]
    """The files that the latest answer drew on, if its expert has documents."""


class CatalogState(_TalkingState):
    tool_runs: NotRequired[list[dict[str, Any]]]
    """The latest turn's calls to its expert's tools, with their results."""
    output: NotRequired[dict[str, Any] | None]
    """The latest answer as an object, if its expert has an `output` schema."""
    handoff: NotRequired[dict[str, Any] | None]
    """While this is set, the thread waits for a person. Set it to None to hand the thread back."""


def catalog_graph(
    catalog: CatalogSource,
    llm: LanguageModelLike | str | None = None,
    *,
    router: RouterKind | Router = "cascade",
    embeddings: Embeddings | str | None = None,
    learn: Learn = True,
    tools: Sequence[Any] = (),
    on_handoff: OnHandoff | None = None,
    **options: Any,
) -> CompiledStateGraph[CatalogState]:
    """A catalog as a LangGraph graph: a router, then a node for each expert.

    It answers the latest of the state's `messages`, and records the `decision`.

    Args:
        catalog: A `Catalog`, its path, or the name of a bundled one.
        llm: A model or `provider:name`. Otherwise the catalog's, then `ROUTERCHAIN_MODEL`.
        router: "cascade", "embedding", "llm", or any router.
        embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
        learn: Whether a cascade learns, in memory; or a database's path or URL, to keep that.
        tools: Functions and LangChain tools. Each expert may call those that it names.
        on_handoff: A function, or a webhook's URL, that is told of each hand-off.
        options: Passed to `StateGraph.compile`, such as `checkpointer`.

    Example:
        ```python
        from routerchain import catalog_graph

        state = catalog_graph("experts", "openai:gpt-5.5").invoke({"messages": ["A haiku, please"]})
        print(state["decision"]["destination"], state["messages"][-1].text)
        ```
    """
    catalog = Catalog.load(catalog)
    chooser = router if isinstance(router, str) else router_of(router)
    assistant = Assistant.from_catalog(catalog, llm, chooser, embeddings, learn=learn, tools=tools)
    assistant = replace(assistant, on_handoff=checked_listener(on_handoff))
    nodes = _node_names([*catalog, catalog.default.name])
    schema: Any = CatalogState if any_acts(catalog) else _TalkingState
    builder: StateGraph[CatalogState] = StateGraph(schema)
    route = RouterNode(assistant.router)
    hands_off = any(expert.handoff for expert in catalog.with_default())
    afresh = StepsRunnable(partial(_route, route, catalog), ROUTER)
    builder.add_node(ROUTER, afresh if hands_off else route)
    for name, node in nodes.items():
        answer = partial(_answer, assistant, Decision(name if name in catalog else None))
        builder.add_node(node, StepsRunnable(answer, node))
        builder.add_edge(node, END)
    default = nodes.pop(catalog.default.name)
    if hands_off:
        builder.add_conditional_edges(START, _Untraced(_unless_waiting), [ROUTER, END])
    else:
        builder.add_edge(START, ROUTER)
    # The nodes' names stand in for the experts' as labels, which Mermaid is as strict about.
    follow, node_of = route.edge(nodes, default=default)
    edge = _Untraced(lambda state: node_of[follow(state)])
    builder.add_conditional_edges(ROUTER, edge, [*node_of.values()])
    return builder.compile(**options)


class _Untraced(Runnable[Any, str]):
    """An edge that only looks something up. LangGraph would give a function a run of its own."""

    name = "edge"

    def __init__(self, function: Callable[[Any], str]) -> None:
        self._function = function

    def invoke(self, input: Any, config: Any = None, **kwargs: Any) -> str:
        return self._function(input)

    async def ainvoke(self, input: Any, config: Any = None, **kwargs: Any) -> str:
        return self._function(input)


def _unless_waiting(state: CatalogState) -> str:
    return END if state.get("handoff") else ROUTER


def _route(route: RouterNode, catalog: Catalog, state: Any, run: Run) -> Steps[dict[str, Any]]:
    if was_handed_off(state, catalog):
        state = {**state, "messages": [Conversation.of(state["messages"]).latest]}
    return route._update(state, run)


def _answer(
    assistant: Assistant, decision: Decision, state: CatalogState, run: Run
) -> Steps[dict[str, Any]]:
    conversation = Conversation.of(state["messages"])
    instructions = "\n\n".join(message.text for message in conversation.instructions())
    request = conversation.request(state, session_of(run.config), instructions)
    try:
        answer = yield from assistant.conclude(decision, request, run)
    except Exception as error:
        if "handoff" not in (acts := acts_before(error)):
            raise
        return {**cleared(state), "messages": [unanswered(error)], **acts}
    sources = {"sources": answer.sources} if answer.sources else {}
    message = answer.message or AIMessage(answer.text)
    return {**cleared(state), "messages": [message], **sources, **answer.acts}


def _node_names(experts: Iterable[str]) -> dict[str, str]:
    """A node is named for its expert, as nearly as LangGraph and Mermaid allow."""
    wanted = {}
    for name in experts:
        plain = _RESERVED.sub(" ", name).strip(" _-") or "expert"
        wanted[name] = plain[0].upper() + plain[1:] if _KEYWORD.match(plain) else plain
    nodes = {name: name for name, node in wanted.items() if node == name != ROUTER}
    taken = {ROUTER, *nodes}
    for name, stem in wanted.items():
        node, number = stem, 1
        while name not in nodes and node in taken:
            number += 1
            node = f"{stem} {number}"
        taken.add(nodes.setdefault(name, node))
    return {name: nodes[name] for name in wanted}
