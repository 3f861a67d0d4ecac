"""What programs did with LangChain's chains, beside calling them."""

import asyncio
import copy
import json
import pickle
import subprocess
import sys

import pytest
from langchain_classic.chains import loading
from langchain_core.caches import InMemoryCache
from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.documents import Document
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import RunnableLambda
from pydantic import v1

from routerchain import (
    Chain,
    ConversationBufferMemory,
    ConversationChain,
    ConversationSummaryBufferMemory,
    InputError,
    LLMChain,
    LLMRouterChain,
    MultiPromptChain,
    RetrievalQA,
    SequentialChain,
    SimpleSequentialChain,
)
from tests.support.chains import Echo
from tests.support.ways import session

INFOS = [{"name": "a", "description": "A", "prompt_template": "{history}|{input}"}]


class Transcript:
    def __str__(self):
        return "@a Hello."


@pytest.mark.parametrize("memory", [lambda: None, ConversationBufferMemory])
def test_an_object_with_its_own_text_is_a_question(call, memory):
    chain = MultiPromptChain.from_prompts(Echo(), INFOS, memory=memory())
    assert call(chain, Transcript())["text"] == "[|@a Hello.]"
    for other in None, {}, [], b"Hello", object():
        with pytest.raises(InputError, match="must be text"):
            call(chain, {"input": other})


def test_a_router_chain_pickles_and_copies_with_its_sessions():
    chain = MultiPromptChain.from_prompts(Echo(), INFOS)
    chain.invoke("@a 4471.", session("a"))
    for other in copy.deepcopy(chain), pickle.loads(pickle.dumps(chain)):
        assert "4471" in other.invoke("@a Again.", session("a"))["text"]


class Censored(LLMChain):
    def __call__(self, inputs, *args, **kwargs):
        return super().__call__(inputs, *args, **kwargs) | {"text": "***"}


class Loud(LLMChain):
    def run(self, *args, **kwargs):
        return super().run(*args, **kwargs).upper()


def test_an_override_of_an_old_call_applies_when_nested(call):
    censored, loud = Censored.from_string(Echo(), "{input}"), Loud.from_string(Echo(), "{input}")
    routed = MultiPromptChain.from_prompts(Echo(), INFOS, default_chain=censored)
    assert call(routed, "Hello")["text"] == "***"
    assert call(SequentialChain(chains=[censored], input_variables=["input"]), "a")["text"] == "***"
    assert call(SimpleSequentialChain(chains=[censored]), "a")["output"] == "***"
    assert call(SimpleSequentialChain(chains=[loud]), "a")["output"] == "[A]"


def test_overrides_apply_inside_a_router(call):
    class Fixed(LLMChain):
        def predict(self, callbacks=None, **inputs):
            return '{"destination": "a", "next_inputs": "predicted"}'

    class Always(LLMRouterChain):
        def __call__(self, inputs, **kwargs):
            return {"destination": "a", "next_inputs": {"input": "called"}}

    chain = MultiPromptChain.from_prompts(Echo(), INFOS)
    fixed = Fixed(llm=Echo(), prompt=chain.router_chain.llm_chain.prompt)
    for kind, text in (LLMRouterChain, "[|predicted]"), (Always, "[|called]"):
        chain.router_chain = kind(llm_chain=fixed)
        assert call(chain, "Hello")["text"] == text


def test_a_chain_with_a_real_client_pickles_and_copies(chat):
    chain = ConversationChain(llm=chat, memory=ConversationSummaryBufferMemory(llm=chat))
    routed = MultiPromptChain.from_prompts(chat, INFOS)
    for twin in copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing)):
        assert twin(routed).run("@a Hi.") == routed.run("@a Hi.")
        assert twin(chain).memory.llm.invoke("Hi").text == "echo: Hi"


@pytest.mark.parametrize("limit", [64_000, 3])
def test_a_results_messages_include_the_turn_just_made(call, limit):
    memory = ConversationBufferMemory(return_messages=True, max_characters=limit)
    chain = ConversationChain(llm=Echo(), memory=memory)
    call(chain, "first")
    result = call(chain, "second")
    assert [m.content for m in result["history"][::2]] == ["first", "second"]
    assert result["history"][-1].content == result["response"]


class AsyncOnly(BaseChatMessageHistory):
    def __init__(self):
        self.rows = []

    def clear(self):
        raise NotImplementedError

    async def aget_messages(self):
        return list(self.rows)

    async def aadd_messages(self, messages):
        self.rows += messages

    async def aclear(self):
        self.rows = []


@pytest.mark.parametrize("kind", [ConversationBufferMemory, ConversationSummaryBufferMemory])
def test_a_history_may_be_async_only(kind):
    history = AsyncOnly()
    memory = kind(llm=Echo(), max_token_limit=5, chat_memory=history)
    chain = ConversationChain(llm=Echo(), memory=memory)
    asyncio.run(chain.arun("4471"))
    assert "4471" in asyncio.run(chain.arun("Again")) and len(history.rows) == 4
    asyncio.run(memory.aclear())
    assert history.rows == []


def test_a_cached_model_is_asked_once(call, chat, provider):
    chain = LLMChain.from_string(chat.model_copy(update={"cache": InMemoryCache()}), "{x}")
    assert [call(chain, "Hi")["text"] for _ in range(2)] == ["echo: Hi"] * 2
    assert len(provider.requests) == 1


@pytest.mark.usefixtures("classic_is_deprecated")
@pytest.mark.parametrize("suffix", ["json", "yaml"])
@pytest.mark.parametrize("kind", ["stuff", "refine", "map_reduce"])
def test_a_saved_chain_loads_in_langchain_classic(tmp_path, monkeypatch, suffix, kind):
    # Its own loader of models needs langchain-community.
    monkeypatch.setattr(loading, "load_llm_from_config", lambda config, **_: Echo())
    shelf = RunnableLambda(lambda question: [Document("Noon"), Document("Six")])
    qa = RetrievalQA.from_chain_type(Echo(), kind, retriever=shelf)
    qa.combine_documents_chain.save(path := tmp_path / "new" / f"chain.{suffix}")
    loaded = loading.load_chain(path)
    assert loaded.run(input_documents=shelf.invoke(""), question="When?") == qa.run("When?")


def test_what_cant_be_saved_leaves_the_file_alone(tmp_path):
    LLMChain.from_string(Echo(), "{x}").save(path := tmp_path / "chain.json")
    with pytest.raises(InputError, match="memory"):
        ConversationChain(llm=Echo()).save(path)
    with pytest.raises(NotImplementedError, match="saving"):
        MultiPromptChain.from_prompts(Echo(), INFOS).save(path)
    assert json.loads(path.read_text())["prompt"]["template"] == "{x}"


def test_map_reduce_is_set_through_its_reduce_chain():
    shelf = RunnableLambda(lambda question: [Document("Noon")])
    qa = RetrievalQA.from_chain_type(Echo(), "map_reduce", retriever=shelf)
    last = qa.combine_documents_chain.reduce_documents_chain.combine_documents_chain
    last.llm_chain.prompt = PromptTemplate.from_template("Mine {summaries}")
    assert qa.run("When?").startswith("[Mine ")


def test_a_validator_is_told_its_field():
    class Named(Chain):
        input_keys, output_keys = [], []
        first: str
        last: str

        @v1.validator("first", "last")
        def label(cls, value, values, field):
            return f"{field.name}={value}/{len(set(values) & {'first'})}"

    named = Named(first="a", last="b")
    assert (named.first, named.last) == ("first=a/0", "last=b/1")


def test_a_classic_module_lists_its_names_under_run():
    code = "import routerchain; routerchain.enable_legacy(); from langchain_classic import memory"
    listed = subprocess.check_output([sys.executable, "-c", f"{code}; print(*memory.__all__)"])
    assert b"ConversationBufferMemory" in listed.split()
