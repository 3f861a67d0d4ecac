import copy
import pickle

import pytest
from langchain_core.language_models import FakeListLLM, FakeMessagesListChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate

from routerchain import (
    Chain,
    ConversationBufferMemory,
    ConversationBufferWindowMemory,
    ConversationChain,
    ConversationSummaryBufferMemory,
    ConversationSummaryMemory,
    ConversationTokenBufferMemory,
    InputError,
    LLMChain,
    SimpleSequentialChain,
    TransformChain,
    limits,
)
from tests.support.chains import Echo, asking
from tests.support.ways import session

SUMMARY = PromptTemplate.from_template("{summary}{new_lines}")
MEMORIES = [
    ConversationBufferMemory,
    ConversationBufferWindowMemory,
    ConversationTokenBufferMemory,
    ConversationSummaryMemory,
    ConversationSummaryBufferMemory,
]


class Database:
    """A history that, like the SQL and Redis ones, builds its messages anew on each read."""

    def __init__(self):
        self.rows = []
        self.add_messages, self.clear = self.rows.extend, self.rows.clear

    messages = property(lambda self: [type(row)(row.content) for row in self.rows])


class Scripted(FakeMessagesListChatModel):
    asked: str = ""

    def _generate(self, messages, *args, **kwargs):
        self.asked = messages[-1].text
        return super()._generate(messages, *args, **kwargs)


def say(memory, *questions):
    for question in questions:
        memory.save_context({"input": question}, {"output": "ok"})
    return memory.load_memory_variables({})["history"]


def test_a_conversation_sees_its_earlier_turns(call, llm, provider):
    provider.always = "Noted."
    chain = ConversationChain(llm=llm)
    call(chain, "I am Ada")
    assert call(chain, "Who am I?")["history"] == "Human: I am Ada\nAI: Noted."
    assert "I am Ada" in provider.prompts[1]


def test_messages_fill_a_placeholder(call, chat, provider):
    prompt = ChatPromptTemplate([("placeholder", "{history}"), ("human", "{input}")])
    chain = LLMChain(llm=chat, prompt=prompt, memory=ConversationBufferMemory(return_messages=True))
    call(chain, "one"), call(chain, "two")
    assert [m["role"] for m in provider.requests[1]["messages"]] == ["user", "assistant", "user"]


@pytest.mark.parametrize("kind", MEMORIES)
def test_sessions_never_mix(call, kind):
    chain = ConversationChain(llm=Echo(), memory=kind(llm=Echo()))
    configs = {"4471": None, "5582": session("a"), "6693": {"configurable": {"thread_id": 7}}}
    for code, config in configs.items():
        call(chain, code, config)
    for code, config in configs.items():
        answer = call(chain, "again", config)["response"]
        assert [other for other in configs if other in answer] == [code]


def test_the_session_reaches_a_chain_that_a_function_calls(call):
    inner = ConversationChain(llm=Echo())
    function = TransformChain(
        input_variables=["x"], output_variables=["y"], transform=lambda v: {"y": inner.run(v["x"])}
    )
    outer = SimpleSequentialChain(chains=[function])
    call(outer, "4471", session("a"))
    assert "4471" not in call(outer, "hello", session("b"))["output"]
    assert "4471" in call(outer, "hello", session("a"))["output"]


def test_a_subclass_may_lend_its_memory_to_another_chain(call):
    class Lender(Chain):
        input_keys, output_keys = ["input"], ["text"]

        def _call(self, inputs):
            self.memory.chat_memory.add_user_message("a note")
            return {"text": ConversationChain(llm=Echo(), memory=self.memory).run(inputs["input"])}

    assert "a note" in call(Lender(memory=ConversationBufferMemory()), "hi", session("a"))["text"]


def test_a_memory_with_its_own_store_is_never_shared_between_sessions():
    class PerUser(ConversationBufferMemory):
        def for_session(self, session_id):
            return ConversationBufferMemory(chat_memory=databases[session_id])

    databases = {"a": Database(), "b": Database()}
    shared = ConversationChain(llm=Echo(), memory=ConversationBufferMemory(chat_memory=Database()))
    with pytest.raises(InputError, match="for_session"):
        shared.invoke("hi", session("a"))
    ConversationChain(llm=Echo(), memory=PerUser()).invoke("hi", session("a"))
    assert [len(database.rows) for database in databases.values()] == [2, 0]


def test_a_subclass_that_clears_a_store_is_not_asked_to():
    class Mirrored(ConversationBufferMemory):
        def clear(self):
            rows.clear()

    rows = ["kept"]
    with pytest.raises(InputError, match="can't be split by session"):
        ConversationChain(llm=Echo(), memory=Mirrored()).invoke("hi", session("a"))
    assert rows == ["kept"]


def test_only_a_full_memory_forgets_and_it_says_so(monkeypatch, caplog):
    monkeypatch.setattr(limits, "MEMORY_SESSIONS", 3)
    memory = ConversationBufferMemory()
    chain = TransformChain(
        input_variables=["x"], output_variables=["y"], transform=lambda v: {"y": ""}, memory=memory
    )
    for name in "abca":
        chain.invoke(f"<{name}>", session(name))
    assert caplog.text == ""
    chain.invoke("<d>", session("d"))
    assert "forgot its idlest session" in caplog.text
    assert "<a>" in chain.invoke("hi", session("a"))["history"]
    assert chain.invoke("hi", session("b"))["history"] == ""


def test_copies_and_pickles_keep_their_sessions():
    chain = ConversationChain(llm=Echo())
    chain.invoke("4471", session("a"))
    for other in copy.deepcopy(chain), pickle.loads(pickle.dumps(chain)):
        assert "4471" in other.invoke("5582", session("a"))["history"]
        assert other.invoke("hi", session("b"))["history"] == ""
    assert "5582" not in chain.invoke("hi", session("a"))["history"]


@pytest.mark.parametrize("kind", MEMORIES[:2])
def test_a_huge_turn_does_not_swell_later_prompts(kind):
    memory = kind()
    assert len(say(memory, "x" * 1_000_000, "hi")) < 65_000
    assert len(memory.chat_memory.messages[0].content) == 1_000_000


def test_a_failed_call_records_nothing(call):
    chain = ConversationChain(llm=Echo())
    with pytest.raises(ConnectionError):
        call(chain, "FAIL")
    assert chain.memory.buffer == ""


@pytest.mark.parametrize("kind", MEMORIES)
def test_turns_at_the_same_time_are_all_kept(kind, chat, provider):
    model = chat if kind is ConversationSummaryMemory else Echo()
    memory = kind(llm=model, prompt=SUMMARY, k=20)
    questions = [f"<{number}>" for number in range(12)]
    asking(Echo(), "{input}", memory=memory).batch(questions)
    assert all(question in memory.buffer for question in questions)


@pytest.mark.parametrize("stored", [{}, {"chat_memory": Database}])
def test_tokens_past_the_limit_are_dropped_or_summarised_once(stored):
    def build(kind):
        store = {name: make() for name, make in stored.items()}
        return kind(llm=Echo(), max_token_limit=4, prompt=SUMMARY, **store)

    assert say(build(ConversationTokenBufferMemory), *"abc") == "Human: c\nAI: ok"
    assert say(build(ConversationSummaryBufferMemory), *"abc") == (
        "System: [[Human: a\nAI: ok]Human: b\nAI: ok]\nHuman: c\nAI: ok"
    )


def test_pruning_deletes_nothing_from_a_database():
    memory = ConversationTokenBufferMemory(llm=Echo(), max_token_limit=4, chat_memory=Database())
    say(memory, *"abc")
    assert len(memory.chat_memory.rows) == 6
    memory.chat_memory.clear()
    assert say(memory, "d") == "Human: d\nAI: ok"


def test_a_failed_summary_loses_no_message():
    memory = ConversationSummaryBufferMemory(llm=Echo(), max_token_limit=4)
    with pytest.raises(ConnectionError):
        say(memory, "FAIL", "b")
    assert memory.buffer == "Human: FAIL\nAI: ok\nHuman: b\nAI: ok"


def test_a_summary_can_start_from_earlier_messages():
    earlier = ConversationBufferMemory()
    say(earlier, "a")
    memory = ConversationSummaryMemory.from_messages(
        Echo(), earlier.chat_memory, prompt=SUMMARY, return_messages=True
    )
    assert say(memory) == [SystemMessage("[Human: a\nAI: ok]")]


@pytest.mark.parametrize("kind", MEMORIES)
def test_copies_and_pickles_are_independent(kind):
    memory = kind(llm=Echo(), max_token_limit=4)
    before = say(memory, "a", "b")
    copies = [copy.deepcopy(memory), pickle.loads(pickle.dumps(memory))]
    assert copies == [memory, memory]
    memory.clear()
    assert [say(memory), *map(say, copies)] == ["", before, before]


@pytest.mark.parametrize("kind", MEMORIES)
def test_reasoning_is_not_remembered(call, kind):
    llm = FakeListLLM(responses=["<think>secret</think>Yes."], custom_get_token_ids=str.split)
    limit = 2 if kind is ConversationSummaryBufferMemory else 100
    chain = ConversationChain(llm=llm, memory=kind(llm=llm, max_token_limit=limit))
    call(chain, "Well?")
    assert "Yes." in say(chain.memory) and "secret" not in say(chain.memory) + str(
        chain.memory.chat_memory
    )


@pytest.mark.parametrize("kind", MEMORIES[3:])
@pytest.mark.parametrize(
    "bad",
    [
        AIMessage("BAD", response_metadata={"finish_reason": "length"}),
        AIMessage("BAD", response_metadata={"finish_reason": "content_filter"}),
        AIMessage("", additional_kwargs={"refusal": "BAD"}),
        AIMessage("<think>BAD"),
    ],
)
def test_an_unfinished_summary_replaces_nothing_and_is_tried_again(kind, bad):
    replies = [AIMessage("Good"), bad, AIMessage("Better")]
    llm = Scripted(responses=replies, custom_get_token_ids=str.split)
    memory = kind(llm=llm, max_token_limit=1)
    history = say(memory, "4471", "5582")
    assert "Good" in history and "5582" in history and "BAD" not in history
    assert say(memory, "6693").endswith("Better")
    assert "5582" in llm.asked
