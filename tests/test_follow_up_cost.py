"""A message in a conversation is embedded once, and nothing else is, through every interface."""

from itertools import count

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from routerchain import (
    CascadeRouterChain,
    Catalog,
    Decision,
    EmbeddingRouterChain,
    ExpertMiddleware,
    MultiPromptChain,
    Request,
    Router,
    Turn,
    catalog_graph,
)
from routerchain.classifier import load_encoder
from routerchain.server import create_app
from tests.server.conftest import running

CONVERSATION = [
    ("My last invoice has the wrong total", "billing"),
    *[(f"what about the one from {2010 + n}?", "billing") for n in range(12)],
    ("thanks a lot!", None),
    ("Who discovered penicillin?", None),
    ("and when was that?", None),
    ("My parcel still hasn't arrived", "shipping"),
    ("order 5521", "shipping"),
    ("going back to what I asked before", "billing"),
]
THREAD = {"configurable": {"thread_id": "1", "session_id": "1"}}


def deciding(chat):
    router = EmbeddingRouterChain.from_catalog("support")
    yield lambda text, history: router.decide(text, history=history).destination


def invoking(chat):
    router = EmbeddingRouterChain.from_catalog("support")
    yield lambda text, history: router.invoke({"input": text, "history": history})["destination"]


def a_chain(chat):
    chain = MultiPromptChain.from_catalog("support", chat, router="embedding")
    inputs = {"plan": "gold"}
    yield (
        lambda text, history: (
            chain.invoke(inputs | {"input": text, "history": history})["decision"].destination
        )
    )


def a_request(chat):
    chain = MultiPromptChain.from_catalog("support", chat, router="embedding")
    yield lambda text, history: chain.invoke(Request(text, history=history))["decision"].destination


def a_session(chat):
    chain = MultiPromptChain.from_catalog("support", chat, router="embedding")
    yield lambda text, _: chain.invoke(text, THREAD)["decision"].destination


def a_graph(chat):
    graph = catalog_graph("support", chat, router="embedding", checkpointer=InMemorySaver())
    yield lambda text, _: graph.invoke({"messages": [text]}, THREAD)["decision"]["destination"]


def an_agent(chat):
    experts = ExpertMiddleware("support", router="embedding")
    agent = create_agent(chat, [], middleware=[experts], checkpointer=InMemorySaver())
    yield lambda text, _: agent.invoke({"messages": [text]}, THREAD)["decision"]["destination"]


def chat_completions(chat):
    with running(create_app("support", "openai:fake", router="embedding"), "none") as server:
        yield lambda text, history: server.ask(
            messages=[*history, {"role": "user", "content": text}]
        ).decision["destination"]


def the_route_endpoint(chat):
    with running(create_app("support", chat, router="embedding"), "none") as server:
        yield lambda text, history: server.http.post(
            "/v1/route", json={"input": text, "history": history}
        ).json()["destination"]


@pytest.fixture(
    params=[
        *(deciding, invoking, a_chain, a_request, a_session),
        *(a_graph, an_agent, chat_completions, the_route_endpoint),
    ]
)
def ask(request, chat):
    yield from request.param(chat)


@pytest.fixture
def embedded(monkeypatch):
    """The questions that the encoder is run on."""
    encoder, texts = load_encoder("english"), []
    embed = encoder.query_embeddings
    monkeypatch.setattr(encoder, "query_embeddings", lambda new: texts.extend(new) or embed(new))
    return texts


def said(question, answer):
    return [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]


def test_only_the_new_message_is_embedded(ask, provider, embedded):
    history = []
    for number, (text, expert) in enumerate(CONVERSATION):
        provider.always = answer = f"Point {number}. " + "That is how it is. " * 150
        embedded.clear()
        assert (ask(text, history), embedded) == (expert, [text])
        history = [*history, *said(text, answer)]


def test_a_chain_remembers_the_llms_decision(provider, chat):
    router = CascadeRouterChain.from_catalog("support", chat)
    provider.always = "billing"
    router.invoke({"input": "Me cobraron dos veces", "plan": None})
    history = said("Me cobraron dos veces", "Lo siento mucho.")
    decision = router.invoke({"input": "why is that?", "history": history, "plan": None})[
        "decision"
    ]
    assert (decision.destination, decision.reason) == ("billing", "embedding: a follow-up")


def test_an_unseen_conversation_is_read_back_to_the_start_of_its_topic(embedded):
    router = EmbeddingRouterChain.from_catalog("support")
    questions = [
        "The app crashes on start",
        "How do I get an invoice for my order?",
        "and last month?",
    ]
    history = [message for text in questions for message in said(text, "I see.")]
    assert router.decide("why is that?", history=history).destination == "billing"
    assert sorted(embedded) == sorted([*questions[1:], "why is that?"])
    assert router.decide("going back to what I asked first", history=history).destination == (
        "technical"
    )


def test_the_middle_of_a_long_conversation_is_not_read():
    reads = count()

    class Counted(dict):
        def get(self, *arguments):
            next(reads)
            return super().get(*arguments)

    def messages_read(turns):
        history = [Counted(each) for n in range(turns) for each in said(f"Invoice {n}?", "Paid.")]
        before = next(reads)
        EmbeddingRouterChain.from_catalog("support").decide("why is that?", history=history)
        return next(reads) - before

    assert messages_read(3000) == messages_read(30)


def test_a_message_that_needs_no_encoder_alone_needs_none_in_a_conversation(embedded):
    things = {"billing": "invoice", "shipping": "parcel", "account": "password"}
    examples = {
        name: [
            f"{opening} my {thing} {when}"
            for opening in ("Where is", "I lost", "Send me", "Help with", "Change", "Check", "Fix")
            for when in (f"from day {day}" for day in range(30))
        ]
        for name, thing in things.items()
    }
    catalog = Catalog.from_prompt_infos(
        [
            {"name": name, "description": name, "examples": own, "prompt_template": "{input}"}
            for name, own in examples.items()
        ]
    )
    router = EmbeddingRouterChain.from_catalog(catalog)
    first, second = "Where is my invoice from day 41", "I lost my parcel from day 52"
    embedded.clear()
    assert router.decide(first).destination == "billing"
    assert router.decide(second, history=said(first, "On its way.")).destination == "shipping"
    assert embedded == []


def test_a_session_from_another_process_needs_no_turn_embedded(embedded):
    turns = [
        Turn(text, "I see.", Decision(expert, reason="llm")) for text, expert in CONVERSATION[:16]
    ]
    EmbeddingRouterChain.from_catalog("support").decide("why is that?", history=turns)
    assert embedded == ["why is that?"]


WINDOWS = {
    "four turns": lambda history: history[-8:],
    "an odd number of messages": lambda history: history[-9:],
    "a long window": lambda history: history[-25:],
    "an uneven one": lambda history: history[-8 - len(history) % 6 :],
    "a pinned first turn": lambda history: history[:2] + history[2:][-8:],
    "no old reasoning": lambda history: [
        *(each | {"content": each["content"].split("</think>")[-1]} for each in history[:-1]),
        *history[-1:],
    ],
}


@pytest.mark.parametrize("window", WINDOWS.values(), ids=WINDOWS)
def test_a_trimmed_conversation_keeps_the_llms_decision(provider, chat, window):
    router, history = CascadeRouterChain.from_catalog("support", chat, learn=False), []
    provider.always = "billing"
    for number in range(16):
        text = f"yes, the one from {2000 + number}" if number else "Me cobraron dos veces \ud83d"
        assert router.decide(text, history=window(history)).destination == "billing"
        history += said(text, f"<think>Hm.</think>Point {number}.")
    assert len(provider.requests) == 1


def test_a_system_prompt_with_a_clock_costs_no_more_embeddings(embedded):
    router, history = EmbeddingRouterChain.from_catalog("support"), []
    for number, (text, expert) in enumerate(CONVERSATION[:8]):
        embedded.clear()
        decision = router.decide(text, history=[("system", f"It is 9:0{number}."), *history])
        assert decision.destination == expert
        assert number < 2 or embedded == [text]
        history += said(text, "I see.")


def test_conversations_with_other_system_messages_share_no_decision():
    class ByPlan(Router):
        def choose(self, question):
            if question.history.latest(1)[0].input:
                return Decision.undecided("not the first message")
            return Decision(question.history.summary, reason="rule")

    router = CascadeRouterChain(routers=[ByPlan(), EmbeddingRouterChain.from_catalog("support")])
    starts = {name: [("assistant", "Hello"), ("system", name)] for name in ("billing", "account")}
    for start in starts.values():
        router.decide("I need help", history=start)
    for name, start in starts.items():
        history = [*start, *said("I need help", "Write to us.")]
        assert router.decide("why is that?", history=history).destination == name
