"""What programs did with LangChain's chains, beside calling them."""

import copy
import pickle

import pytest

from routerchain import (
    ConversationBufferMemory,
    InputError,
    LLMChain,
    LLMRouterChain,
    MultiPromptChain,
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
