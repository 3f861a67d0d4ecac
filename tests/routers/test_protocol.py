"""A router of any make works wherever a router does, and no setting is swallowed."""

import asyncio
import threading

import pytest
from fastapi.testclient import TestClient
from langchain_core.callbacks import BaseCallbackHandler

from routerchain import (
    CascadeRouterChain,
    Decision,
    EmbeddingRouterChain,
    InputError,
    LLMChain,
    LLMRouterChain,
    MultiPromptChain,
    Request,
    Route,
    Router,
    RouterChain,
    RouterNode,
    RuleRouterChain,
    catalog_graph,
    evaluate,
)
from routerchain.server import create_app
from tests.support.fake_openai import Reply
from tests.support.ways import session

HAIKU = "Write me a haiku"
UNSURE = "Je voudrais des vers"


class Plain(Router):
    def choose(self, question):
        return Decision("lawyer")


class NoBase:
    def choose(self, question):
        return Decision("lawyer")


class Awaited(Router):
    async def choose(self, question):
        return Decision("lawyer")


class OwnCall(RouterChain):
    def _call(self, inputs):
        return {"destination": "lawyer", "next_inputs": inputs}


class OwnRoute(EmbeddingRouterChain):
    def route(self, inputs, callbacks=None):
        return Route("lawyer", super().route(inputs, callbacks).next_inputs)


class OwnChoice(EmbeddingRouterChain):
    def choose(self, question):
        return Decision("lawyer" if super().choose(question).destination == "poet" else None)


def in_a_cascade(router, llm):
    inner = CascadeRouterChain(routers=[RuleRouterChain.from_rules({"sales": "price"}), router])
    return CascadeRouterChain(routers=[inner]).decide(HAIKU).destination


def in_an_async_chain(router, llm):
    chain = MultiPromptChain.from_catalog("experts", llm, router=router)
    return asyncio.run(chain.ainvoke(HAIKU))["decision"].destination


def in_a_chain(router, llm):
    chain = MultiPromptChain.from_catalog("experts", llm, router=router)
    return chain.invoke(HAIKU)["decision"].destination


def in_a_node(router, llm):
    return RouterNode(router, key="q").invoke({"q": HAIKU})["decision"]["destination"]


def in_a_graph(router, llm):
    state = catalog_graph("experts", llm, router=router).invoke({"messages": [HAIKU]})
    return state["decision"]["destination"]


def in_a_server(router, llm):
    with TestClient(create_app("experts", llm, router=router), "http://127.0.0.1") as client:
        return client.post("/v1/route", json={"input": HAIKU}).json()["destination"]


def in_an_evaluation(router, llm):
    (outcome,) = evaluate("experts", [(HAIKU, "poet")], router=router).outcomes
    return outcome.decision.destination


@pytest.mark.parametrize(
    "used",
    [
        in_a_cascade,
        in_a_chain,
        in_an_async_chain,
        in_a_node,
        in_a_graph,
        in_a_server,
        in_an_evaluation,
    ],
)
@pytest.mark.parametrize("kind", [Plain, NoBase, OwnCall, OwnRoute, OwnChoice])
def test_a_routers_own_method_decides_everywhere(kind, used, chat):
    router = kind.from_catalog("experts") if hasattr(kind, "from_catalog") else kind()
    assert isinstance(router, kind)
    assert used(router, chat) == "lawyer"


def test_an_async_router_needs_an_async_caller(chat):
    assert in_an_async_chain(Awaited(), chat) == in_a_server(Awaited(), chat) == "lawyer"
    with pytest.raises(InputError, match=r"Awaited\.choose is async"):
        Awaited().decide(HAIKU)


def test_a_router_that_gives_no_decision_is_named():
    class Careless(Router):
        def choose(self, question):
            return "poet"

    with pytest.raises(InputError, match=r"Careless\.choose must return a Decision, not a str"):
        Careless().decide(HAIKU)
    with pytest.raises(ValueError, match="Expected a router, not a str"):
        CascadeRouterChain(routers=["embedding"])


def test_a_router_is_told_all_that_came_with_the_question(chat, call):
    class Curious(Router):
        def choose(self, question):
            self.question = question
            return Decision("Poet")

    chain = MultiPromptChain.from_catalog("experts", chat, router=(router := Curious()))
    call(chain, "One", session("a"))
    assert (
        call(chain, {"input": "Two", "plan": "pro"}, session("a"))["decision"].destination == "poet"
    )
    question = router.question
    assert (question.text, question.session, question.variables["plan"]) == ("Two", "a", "pro")
    assert [turn.destination for turn in question.history.turns] == ["poet"]


@pytest.mark.parametrize("tags", [None, ["traced"]])
def test_a_nested_cascade_gets_the_shortlist_and_leaves_a_guess_standing(chat, provider, tags):
    rules, local = (
        RuleRouterChain.from_rules({"lawyer": "L-204"}),
        EmbeddingRouterChain.from_catalog("experts"),
    )
    inner = CascadeRouterChain(
        routers=[rules, LLMRouterChain.from_catalog("experts", chat)], tags=tags
    )
    router = CascadeRouterChain(routers=[local, inner])
    provider.script += ["poet", 500]
    assert router.decide(UNSURE).destination == "poet"
    assert router.decide(UNSURE).ranking == local.decide(UNSURE).ranking


def test_an_override_that_agrees_keeps_the_scores():
    class Logged(EmbeddingRouterChain):
        def route(self, inputs, callbacks=None):
            return super().route(inputs, callbacks)

    usual = EmbeddingRouterChain.from_catalog("experts").decide(UNSURE, explain=True)
    assert Logged.from_catalog("experts").decide(UNSURE, explain=True) == usual


def test_a_second_opinion_of_your_own_has_the_deadline_too(monkeypatch):
    class Stuck(Router):
        def choose(self, question):
            over.wait(30)

    monkeypatch.setenv("ROUTERCHAIN_ROUTING_TIMEOUT", "0.05")
    over, local = threading.Event(), EmbeddingRouterChain.from_catalog("experts")
    decision = CascadeRouterChain(routers=[local, Stuck()]).decide(UNSURE)
    over.set()
    assert "Stuck: no reply within 0.05 s, so this stands" in decision.reason


def test_a_changed_field_takes_effect(chat):
    chain = MultiPromptChain.from_catalog("experts", chat, router="embedding")
    question = "Compose some verses on the sea"
    strict = chain.router_chain.model_copy(update={"threshold": 1.0})
    assert strict.decide(question).destination is None
    assert chain.invoke(question)["decision"].destination == "poet"
    chain.destination_chains["poet"] = lambda inputs: "No poems today."
    assert chain.run(question) == "No poems today."
    chain.router_chain.threshold = 1.0
    assert chain.invoke(question)["decision"].destination is None


@pytest.mark.parametrize("kind", [LLMRouterChain, CascadeRouterChain])
def test_a_routers_callbacks_see_its_model(kind, chat):
    class Watcher(BaseCallbackHandler):
        def on_chat_model_start(self, *args, **kwargs):
            events.append("model")

    events = []
    kind.from_catalog("experts", chat, callbacks=[Watcher()]).decide(UNSURE)
    assert events == ["model"]


@pytest.mark.parametrize(
    "kind", [LLMRouterChain, EmbeddingRouterChain, CascadeRouterChain, MultiPromptChain]
)
def test_an_unknown_setting_is_refused(kind, provider, monkeypatch):
    monkeypatch.setenv("ROUTERCHAIN_MODEL", "openai:fake")
    with pytest.raises(ValueError, match="temprature"):
        kind.from_catalog("experts", temprature=0)
    with pytest.raises(InputError, match="no argument 'histroy'"):
        kind.from_catalog("experts").invoke(HAIKU, histroy=[])


def test_an_old_chain_warns_of_an_unknown_argument_unless_it_is_a_session(chat, caplog):
    chain = LLMChain.from_string(chat, "{input}")
    assert chain.invoke("Hi", verbose=True)["text"] == "echo: Hi"
    assert "no argument 'verbose'" in caplog.text
    with pytest.raises(InputError, match="configurable"):
        chain.invoke("Hi", session_id="a")


def test_a_request_carries_its_session_instructions_and_settings(chat, provider, call):
    chain = MultiPromptChain.from_catalog("experts", chat, router="embedding")
    request = Request(HAIKU, "a", instructions="Be brief.", settings={"seed": 7}, explain=True)
    assert call(chain, request)["decision"].nearest
    assert provider.requests[0]["seed"] == 7
    assert provider.requests[0]["messages"][0]["content"].endswith("Be brief.")
    assert [turn.input for turn in chain.sessions.turns("a")] == [HAIKU]
    with pytest.raises(InputError, match="no setting 'sead'"):
        Request(HAIKU, settings={"sead": 7})


def test_any_destination_that_is_cut_off_says_so(chat, provider, call):
    infos = [{"name": "a", "description": "A", "prompt_template": "{input}"}]
    chain = MultiPromptChain.from_prompts(chat, infos)
    provider.script += ["a", "Whole", "a", Reply("Half", finish="length")]
    assert "finish_reason" not in call(chain, "One", session("s"))
    assert call(chain, "Two", session("s"))["finish_reason"] == "length"
    assert [turn.finish_reason for turn in chain.sessions.turns("s")] == ["stop", "length"]
