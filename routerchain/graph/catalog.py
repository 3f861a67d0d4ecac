"""A catalog as a graph: a router, then a node for each expert."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NotRequired

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import LanguageModelLike
from langchain_core.messages import AIMessage
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph

from routerchain.answering.assistant import Assistant
from routerchain.answering.request import Answerer
from routerchain.catalog import Catalog, CatalogSource
from routerchain.chains.routers.base import router_of
from routerchain.core.router import Router
from routerchain.core.steps import Steps
from routerchain.graph.conversation import Conversation
from routerchain.graph.routing import RouterNode, StepsRunnable
from routerchain.models.run import Run
from routerchain.routing.building import Learn, RouterKind

ROUTER = "router"

# LangGraph reserves : and |. Mermaid can't have the others in a label, nor a keyword as its start.
_RESERVED = re.compile(r"""(?:[\s:|()\[\]{}<>"`@;]|-{2,})+""")
_KEYWORD = re.compile(
    r"(?:end|(?:sub)?graph|flowchart|swimlane-beta|style|linkStyle|class|classDef|click|call|href"
    r"|interpolate)\b",
    re.ASCII,
)


class CatalogState(MessagesState):
    decision: NotRequired[dict[str, Any]]
    """The latest turn's `Decision`, as a dict."""
    variables: NotRequired[dict[str, Any]]
    """Values for the prompts' own variables, such as {today}."""
    sources: NotRequired[list[str]]
    """The files that the latest answer drew on, if its expert has documents."""


def catalog_graph(
    catalog: CatalogSource,
    llm: LanguageModelLike | str | None = None,
    *,
    router: RouterKind | Router = "cascade",
    embeddings: Embeddings | str | None = None,
    learn: Learn = True,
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
    assistant = Assistant.from_catalog(catalog, llm, chooser, embeddings, learn=learn)
    experts = {**assistant.experts, catalog.default.name: assistant.default}
    nodes = _node_names(experts)
    builder = StateGraph(CatalogState)
    route = RouterNode(assistant.router)
    builder.add_node(ROUTER, route)
    for name, node in nodes.items():
        builder.add_node(node, StepsRunnable(partial(_answer, experts[name]), node))
        builder.add_edge(node, END)
    default = nodes.pop(catalog.default.name)
    builder.add_edge(START, ROUTER)
    # The nodes' names stand in for the experts' as labels, which Mermaid is as strict about.
    follow, node_of = route.edge(nodes, default=default)
    builder.add_conditional_edges(ROUTER, lambda state: node_of[follow(state)], [*node_of.values()])
    return builder.compile(**options)


def _answer(expert: Answerer, state: CatalogState, run: Run) -> Steps[dict[str, Any]]:
    conversation = Conversation.of(state["messages"])
    instructions = "\n\n".join(message.text for message in conversation.instructions())
    request = replace(conversation.request(state), instructions=instructions)
    answer = yield from expert.answer(request, run)
    update: dict[str, Any] = {"messages": [answer.message or AIMessage(answer.text)]}
    if answer.sources or state.get("sources"):  # or the last turn's would seem to be this one's
        update["sources"] = answer.sources or []
    return update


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
