from dataclasses import dataclass, field

import openai
import pytest
from langchain_core.messages import AIMessage
from langchain_core.prompts import PromptTemplate
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from routerchain import (
    MULTI_PROMPT_ROUTER_TEMPLATE,
    Decision,
    InputError,
    LLMRouterChain,
    Router,
    RouterNode,
    RouterOutputParser,
    RuleRouterChain,
    router_edge,
)

PATHS = {"billing": "pay", "poet": "rhyme"}
TEMPLATE = MULTI_PROMPT_ROUTER_TEMPLATE.format(destinations="billing: Invoices\npoet: Poems")


class State(MessagesState):
    decision: dict


def with_answers(state=State):
    builder = StateGraph(state)
    for node in ("pay", "rhyme", "chat"):
        builder.add_node(node, lambda _, node=node: {"messages": [AIMessage(node)]})
    return builder


def as_edge(router, paths=PATHS, **options):
    builder = with_answers()
    builder.add_conditional_edges(START, *router_edge(router, paths, default="chat"))
    return builder.compile(**options)


def as_node(router, paths=PATHS, **options):
    builder, node = with_answers(), RouterNode(router)
    builder.add_node("route", node).add_edge(START, "route")
    builder.add_conditional_edges("route", *node.edge(paths, default="chat"))
    return builder.compile(**options)


@pytest.fixture(params=[as_edge, as_node])
def build(request):
    return request.param


@pytest.fixture(params=["catalog", "prompt", "classic"])
def router(request, catalog, chat):
    if request.param == "catalog":
        return LLMRouterChain.from_catalog(catalog, chat)
    if request.param == "prompt":
        prompt = PromptTemplate.from_template(TEMPLATE, output_parser=RouterOutputParser())
        return LLMRouterChain.from_llm(chat, prompt)
    from langchain_classic.chains.router import llm_router as classic

    prompt = PromptTemplate.from_template(TEMPLATE, output_parser=classic.RouterOutputParser())
    return classic.LLMRouterChain.from_llm(chat, prompt)


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainDeprecationWarning")
@pytest.mark.filterwarnings("ignore:The apredict_and_parse method is deprecated")
def test_every_reply_leads_to_an_answer_and_only_that_streams(build, router, tokens_of):
    graph = build(router)
    expected = {
        "@billing Why?": "pay",
        "@Poet Sing.": "rhyme",
        "@DEFAULT Hi.": "chat",
        "@metaphysics Why?": "chat",
        "@hours When?": "chat",
        "@GARBLED Hi.": "chat",
    }
    assert {text: "".join(tokens_of(graph, text)) for text in expected} == expected


def test_the_node_records_why_it_fell_back(ask):
    state = ask(as_node(RuleRouterChain.from_function(str)), "metaphysics")
    assert state["decision"]["destination"] is None
    assert "unknown name 'metaphysics'" in state["decision"]["reason"]


def test_a_providers_failure_is_not_hidden(build, ask, catalog, chat, provider):
    provider.always = 500
    with pytest.raises(openai.InternalServerError):
        ask(build(LLMRouterChain.from_catalog(catalog, chat)), "Hi")


def test_the_router_sees_its_own_threads_history(build, ask, catalog, chat):
    graph = build(LLMRouterChain.from_catalog(catalog, chat), checkpointer=InMemorySaver())
    ask(graph, "@billing Invoice 81 is wrong.", "a")
    assert ask(graph, "And the one before?", "a")["messages"][-1].text == "pay"
    assert ask(graph, "And the one before?", "b")["messages"][-1].text == "chat"


def test_the_node_tells_the_router_where_the_last_turn_went(ask):
    class Alternating(Router):
        def choose(self, question):
            last = [turn.destination for turn in question.history.turns[-1:]]
            return Decision("poet" if last == ["billing"] else "billing")

    graph = as_node(Alternating(), checkpointer=InMemorySaver())
    assert [ask(graph, "Hi", "a")["messages"][-1].text for _ in range(3)] == ["pay", "rhyme", "pay"]


def test_a_route_named_default_is_not_the_fallback(build, ask):
    graph = build(RuleRouterChain.from_rules({"default": "loan"}), {"default": "pay"})
    assert [ask(graph, text)["messages"][-1].text for text in ("loan", "hi")] == ["pay", "chat"]


def test_the_drawing_has_every_path(build):
    edges = build(RuleRouterChain.from_function(str)).get_graph().edges
    labelled = {(edge.data, edge.target) for edge in edges if edge.conditional}
    assert labelled == {("billing", "pay"), ("poet", "rhyme"), ("default", "chat")}


def test_the_question_may_be_any_field_of_any_state():
    @dataclass
    class Ticket:
        subject: str
        messages: list = field(default_factory=list)

    router, builder = RuleRouterChain.from_rules({"pay": "invoice"}), with_answers(Ticket)
    builder.add_conditional_edges(
        START, *router_edge(router, ["pay"], default="chat", key="subject")
    )
    assert builder.compile().invoke(Ticket("My invoice"))["messages"][-1].text == "pay"


def test_mistakes_are_named(chat):
    router = RuleRouterChain.from_function(str)
    with pytest.raises(InputError, match="Expected a router, not a ChatOpenAI"):
        RouterNode(chat)
    with pytest.raises(InputError, match="list or a dict"):
        router_edge(router, "pay", default="chat")
    with pytest.raises(InputError, match="no 'subject'"):
        RouterNode(router, key="subject").invoke({"messages": []})
    with pytest.raises(InputError, match="no message from the user"):
        as_edge(router).invoke({"messages": []})
