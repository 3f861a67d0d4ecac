"""A catalog as a graph: a router, then a node for each expert."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NotRequired

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import LanguageModelLike
from langchain_core.messages import AIMessage, convert_to_messages
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph

from routerchain.catalog import Catalog, CatalogSource
from routerchain.chains.base import Values
from routerchain.core.steps import Steps
from routerchain.graph.conversation import Conversation
from routerchain.graph.routing import RouterNode, StepsRunnable
from routerchain.models.loading import resolve_model
from routerchain.models.run import Run
from routerchain.routers.base import RouterChain
from routerchain.routers.cascade import RouterKind, build_router
from routerchain.routers.expert import ExpertChain, expert_chains, with_instructions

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
    router: RouterKind | RouterChain = "cascade",
    embeddings: Embeddings | None = None,
    **options: Any,
) -> CompiledStateGraph[CatalogState]:
    """Answers the latest of `messages`. `options`, such as `checkpointer`, go to `compile`."""
    catalog = Catalog.load(catalog)
    model = resolve_model(llm, catalog)
    experts = expert_chains(catalog, model, embeddings)
    nodes = _node_names(experts)
    builder = StateGraph(CatalogState)
    route = RouterNode(build_router(router, catalog, model, embeddings))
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


def _answer(chain: ExpertChain, state: CatalogState, run: Run) -> Steps[Values]:
    conversation = Conversation.of(state["messages"])
    history = conversation.history()
    inputs = {**state.get("variables", {}), "input": conversation.text, "history": history}
    if (fixed := chain.expert.reply(inputs)) is not None:
        return {"messages": [AIMessage(fixed)], **_cited([], state)}
    instructions = "\n\n".join(message.text for message in conversation.instructions())
    messages, sources = yield from chain.prompt_for(inputs)
    *opening, (_, question) = with_instructions(messages, instructions)
    prompt = convert_to_messages([*opening, conversation.reworded(question)])
    reply = yield from chain.ask(prompt, replace(run, streaming=False))
    return {"messages": [reply.as_message()], **_cited(sources, state)}


def _cited(sources: list[str], state: CatalogState) -> Values:
    """An answer with no sources must not be left with those of the turn before."""
    return {"sources": sources} if sources or state.get("sources") else {}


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
