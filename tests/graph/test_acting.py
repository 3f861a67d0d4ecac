import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from routerchain import CatalogError, ExpertMiddleware, OutputError, catalog_graph, limits
from tests.support.desk import calling, desk, offered, order_status, refund

THREAD = {"configurable": {"thread_id": "t"}}
LOOKUP = calling("order_status", number="55")


@pytest.fixture(params=["graph", "agent", "agent's tools"])
def build(request, chat):
    def build(tool=order_status, handoff=False, **options):
        catalog, tools = desk(tool.__name__, handoff=handoff), [tool, refund]
        saver = InMemorySaver()
        options["router"] = "embedding"
        if request.param == "graph":
            return catalog_graph(catalog, chat, tools=tools, checkpointer=saver, **options)
        own = tools if request.param == "agent's tools" else []
        middleware = ExpertMiddleware(catalog, tools=[] if own else tools, **options)
        return create_agent(chat, own, middleware=[middleware], checkpointer=saver)

    return build


@pytest.fixture(params=["invoke", "ainvoke"])
def ask(request):
    def ask(graph, text, **state):
        result = getattr(graph, request.param)({"messages": [text], **state}, THREAD)
        return asyncio.run(result) if request.param == "ainvoke" else result

    return ask


def test_an_expert_has_its_own_tools_alone(build, ask, provider):
    graph = build()
    provider.script += [LOOKUP, calling("refund", number="55"), "It has shipped."]
    state = ask(graph, "orders")
    assert state["messages"][-1].text == "It has shipped."
    made, refused = state["tool_runs"]
    assert (made["result"], refused["result"]) == ("55 has shipped", None)
    assert "AssertionError" not in refused["error"]
    assert ask(graph, "poet")["tool_runs"] == []
    assert list(map(offered, provider.requests)) == [["order_status"]] * 3 + [[]]


def test_a_tool_learns_the_thread_and_its_failure_is_told(build, ask, provider):
    seen = []

    def mine(config: RunnableConfig) -> str:
        """My orders."""
        seen.append(config["configurable"]["session_id"])
        raise KeyError("hunter2")

    provider.script += [calling("mine"), "Sorry."]
    assert ask(build(mine), "orders")["tool_runs"][0]["error"] == "The tool mine failed (KeyError)."
    assert seen == ["t"]


def test_the_loop_is_bounded(build, provider, monkeypatch):
    monkeypatch.setattr(limits, "TOOL_ROUNDS", 1)
    provider.always = lambda handler, body: LOOKUP
    state = build().invoke({"messages": ["orders"]}, THREAD)
    assert state["messages"][-1].response_metadata["finish_reason"] == "length"
    assert len(provider.requests) == 3


def test_the_answer_after_a_tool_streams_once(build, provider):
    provider.script += [LOOKUP, "It has shipped today."]
    stream = build().stream({"messages": ["orders"]}, THREAD, stream_mode="messages")
    tokens = [token.text for token, _ in stream if token.type != "tool" and token.text]
    assert "".join(tokens) == "It has shipped today."
    assert len(tokens) > 1


def test_output_is_checked(build, ask, provider):
    graph = build()
    provider.script += ["{}", '{"summary": "x"}', "A poem.", "{}", "{}"]
    state = ask(graph, "ticket")
    assert (state["output"], len(state["messages"])) == ({"summary": "x"}, 2)
    assert ask(graph, "poet")["output"] is None
    with pytest.raises(OutputError):
        ask(graph, "ticket")


def test_a_thread_waits_for_a_person(build, ask, provider):
    told = []
    graph = build(on_handoff=told.append)
    state = ask(graph, "person")
    assert state["handoff"] == {"status": "started", "session": "t", "expert": "person"}
    assert ask(graph, "poet, please")["messages"][-1].text == "poet, please"
    assert ([each["session"] for each in told], provider.requests) == (["t"], [])
    graph.update_state(THREAD, {"messages": [("ai", "All sorted.")], "handoff": None})
    assert ask(graph, "poet")["decision"]["destination"] == "poet"
    assert "All sorted." in provider.prompts[0]


def test_a_follow_up_after_the_hand_back_starts_no_other(build, ask):
    graph = build(handoff=True)
    assert ask(graph, "About my orders")["handoff"]
    graph.update_state(THREAD, {"handoff": None})
    assert not ask(graph, "Yes, go on")["handoff"]


def test_a_thread_waits_even_if_the_model_fails(build, ask, provider):
    told = []
    graph = build(handoff=True, on_handoff=told.append)
    provider.script += [LOOKUP, 401]
    state = ask(graph, "orders")
    assert state["messages"][-1].response_metadata["finish_reason"] == "error"
    assert (state["handoff"]["expert"], len(state["tool_runs"]), len(told)) == ("orders", 1, 1)
    assert ask(graph, "poet")["messages"][-1].text == "poet"


def test_a_catalog_that_names_no_tools_has_the_agents(chat, provider):
    provider.script += [LOOKUP, "It has shipped."]
    agent = create_agent(chat, [order_status], middleware=[ExpertMiddleware(desk())])
    assert agent.invoke({"messages": ["orders"]})["messages"][2].text == "55 has shipped"


def test_an_agent_that_lacks_a_named_tool_says_so(chat):
    agent = create_agent(chat, [refund], middleware=[ExpertMiddleware(desk("order_status"))])
    with pytest.raises(CatalogError, match="'order_status', which is not supplied"):
        agent.invoke({"messages": ["orders"]})


def test_an_agents_tool_can_wait_for_approval(chat, provider):
    def approve() -> str:
        """Asks first."""
        return interrupt("May I?")

    middleware = ExpertMiddleware(desk("approve"), tools=[approve])
    agent = create_agent(chat, middleware=[middleware], checkpointer=InMemorySaver())
    provider.script += [calling("approve"), "Done."]
    assert agent.invoke({"messages": ["orders"]}, THREAD)["__interrupt__"][0].value == "May I?"
    assert agent.invoke(Command(resume="Yes"), THREAD)["tool_runs"][0]["result"] == "Yes"
