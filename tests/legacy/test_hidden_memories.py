"""However a memory is hidden, it never carries one session's words to another."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_classic import agents, chains, memory
from langchain_core.language_models import FakeListLLM
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_core.tools import Tool

import routerchain
from routerchain import InputError, MultiPromptChain, RuleRouterChain
from tests.support.chains import Echo
from tests.support.ways import session

pytestmark = pytest.mark.usefixtures("classic_is_deprecated")


def routing_to(destination):
    router = RuleRouterChain.from_function(lambda text: None)
    return MultiPromptChain(router_chain=router, destination_chains={}, default_chain=destination)


class Holder:
    def __init__(self, chain):
        self.invoke = lambda inputs: chain.predict(input=inputs["input"])


def as_tool(chain):
    llm = FakeListLLM(responses=["Action: talk\nAction Input: go"])

    def destination(inputs):
        tool = Tool("talk", lambda _: chain.run(inputs["input"]), "Talks.", return_direct=True)
        return agents.initialize_agent([tool], llm).run("go")

    return destination


def by_hand(chain):
    """The memory's own methods, bound before any session began."""
    recall, record = chain.memory.load_memory_variables, chain.memory.save_context
    prompt = PromptTemplate.from_template("{earlier} {input}")
    answer = RunnablePassthrough.assign(earlier=RunnableLambda(recall)) | prompt | Echo()
    note = RunnableLambda(lambda v: record({"input": v["input"]}, {"text": "ok"}) or v["text"])
    return RunnablePassthrough.assign(text=answer) | note


def in_a_thread(chain):
    def destination(inputs):
        answers = []
        thread = threading.Thread(target=lambda: answers.append(chain.run(inputs["input"])))
        thread.start()
        thread.join()
        return answers[0]

    return destination


def in_a_pool(chain):
    pool = ThreadPoolExecutor(1)
    return lambda inputs: pool.submit(chain.run, inputs["input"]).result()


HIDINGS = {
    "thread": in_a_thread,
    "pool": in_a_pool,
    "closure": lambda chain: lambda inputs: chain.invoke(inputs["input"], {"configurable": {}}),
    "retry": lambda chain: chain.with_retry(),
    "config": lambda chain: chain.with_config(tags=["x"]),
    "fallbacks": lambda chain: chain.with_fallbacks([chain]),
    "pipe": lambda chain: chain | (lambda outputs: outputs["response"]),
    "object": Holder,
    "tool": as_tool,
    "by hand": by_hand,
}


@pytest.mark.parametrize("hiding", HIDINGS)
@pytest.mark.parametrize("kind", ["ConversationBufferMemory", "ConversationSummaryBufferMemory"])
@pytest.mark.parametrize("home", [(chains, memory), (routerchain, routerchain)])
def test_each_session_has_its_own(call, hiding, kind, home):
    inner = home[0].ConversationChain(
        llm=Echo(), memory=getattr(home[1], kind)(llm=Echo(), max_token_limit=3)
    )
    chain = routing_to(HIDINGS[hiding](inner))
    call(chain, "4471", session("a"))
    assert "4471" not in call(chain, "Hello", session("b"))["text"]
    assert "4471" in call(chain, "Hello", session("a"))["text"]
    assert inner.memory.buffer == ""


def test_streams_read_in_turn_stay_apart():
    inner = chains.ConversationChain(llm=Echo())

    def twice(inputs):
        yield "."
        inner.run(inputs["input"])
        yield inner.memory.buffer

    chain = routing_to(twice)
    streams = chain.stream("4471", session("a")), chain.stream("5582", session("b"))
    for first, second in zip(*streams, strict=True):
        assert "5582" not in str(first) and "4471" not in str(second)
        assert inner.memory.buffer == ""


def test_one_that_cant_be_split_is_refused_before_the_prompt_is_sent(call, chat, provider):
    inner = chains.ConversationChain(llm=chat, memory=memory.ConversationStringBufferMemory())
    with pytest.raises(InputError, match="for_session"):
        call(routing_to(lambda inputs: inner.run(inputs["input"])), "Hi", session("a"))
    assert not provider.requests


@pytest.mark.parametrize("home", [memory, routerchain])
def test_one_that_is_built_for_a_session_keeps_its_messages_from_others(call, home):
    history = routerchain.ChatMessageHistory()
    history.add_user_message("4471")

    def destination(inputs):
        return home.ConversationBufferMemory(chat_memory=history).buffer

    chain = routing_to(destination)
    assert [call(chain, "Hi", session(name))["text"] for name in "ab"] == ["Human: 4471", ""]
