"""MultiPromptChain.from_catalog: the main job."""

import openai
import pytest

from routerchain import Catalog, MultiPromptChain, SetupError, load_model
from tests.support.ways import session

POEM = "Write me a poem about spring"


@pytest.fixture
def desks():
    return Catalog.from_prompt_infos(
        [
            {"name": "plain", "description": "a", "prompt_template": "Be plain, {user}."},
            {"name": "warm", "description": "b", "prompt_template": "{input}", "temperature": 0.9},
            {"name": "big", "description": "c", "prompt_template": "Hi", "model": "openai:big"},
            {"name": "hours", "description": "d", "response": "Nine to five."},
        ]
    )


@pytest.mark.parametrize("model", ["chat", "completion"])
def test_routes_and_answers(request, model, provider, call):
    result = call(MultiPromptChain.from_catalog("experts", request.getfixturevalue(model)), POEM)
    assert sorted(result) == ["decision", "finish_reason", "input", "text"]
    assert (result["input"], result["decision"].destination) == (POEM, "poet")
    assert Catalog.load("experts")["poet"].prompt in provider.prompts[-1]
    assert result["text"].endswith(POEM)


def test_a_stream_gives_the_decision_then_the_tokens(chat, provider, chunks_of):
    provider.script += ['{"destination": "poet"}', "Buds break open"]
    chunks = chunks_of(MultiPromptChain.from_catalog("experts", chat, router="llm"), POEM)
    assert chunks[0]["decision"].destination == "poet"
    assert chunks[1:-1] == [{"text": "Buds"}, {"text": " break"}, {"text": " open"}]
    assert chunks[-1] == {"input": POEM, "finish_reason": "stop"}


def test_the_question_is_never_rewritten(chat, provider):
    provider.script.append('{"destination": "lawyer", "next_inputs": "Where is my invoice?"}')
    question = "¿Dónde está {mi} factura? \\frac"
    result = MultiPromptChain.from_catalog("experts", chat, router="llm").invoke(question)
    assert result["input"] == provider.requests[-1]["messages"][-1]["content"] == question


def test_each_session_has_its_own_history(chat, provider, call):
    chain = MultiPromptChain.from_catalog("experts", chat, router="llm")
    call(chain, "@lawyer My code is 4471.", session("a"))
    call(chain, "@lawyer My code is 4471.")
    assert "4471" in call(chain, "@poet Again.", session("a"))["text"]
    provider.requests.clear()
    call(chain, "@lawyer Hello.", session("b"))
    call(chain, "@lawyer Hello.")
    assert "4471" not in "".join(provider.prompts)
    assert [turn.destination for turn in chain.sessions.turns("a")] == ["lawyer", "poet"]


def test_the_caller_may_bring_the_history(chat, provider):
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    MultiPromptChain.from_catalog("experts", chat).invoke({"input": POEM, "history": history})
    assert provider.requests[-1]["messages"][1:3] == history


def test_a_failed_or_abandoned_answer_leaves_no_turn(chat, provider):
    chain = MultiPromptChain.from_catalog("experts", chat, router="embedding")
    provider.script.append(500)
    with pytest.raises(openai.InternalServerError):
        chain.invoke(POEM, session("a"))
    stream = chain.stream(POEM, session("a"))
    assert "text" in [next(stream), next(stream)][1]
    stream.close()
    assert chain.sessions.turns("a") == []


def test_experts_own_settings(desks, chat, provider, call):
    chain = MultiPromptChain.from_catalog(desks, chat, router="llm")
    assert "Be plain, friend." in call(chain, {"input": "@plain Hi.", "user": "friend"})["text"]
    call(chain, "@warm Hi.")
    assert provider.requests[-1]["temperature"] == 0.9
    call(chain, "@big Hi.")
    assert provider.requests[-1]["model"] == "big"
    provider.requests.clear()
    assert call(chain, "@hours When?")["text"] == "Nine to five."
    assert len(provider.requests) == 1


def test_a_missing_variable_is_never_filled_with_the_question(desks, chat):
    with pytest.raises(ValueError, match=r"user.*for 'plain'"):
        MultiPromptChain.from_catalog(desks, chat, router="llm").invoke("@plain Hi.")


def test_with_no_model_it_routes_but_makes_no_answer_up():
    chain = MultiPromptChain.from_catalog("experts")
    assert chain.router_chain.decide(POEM).destination == "poet"
    with pytest.raises(SetupError, match="ROUTERCHAIN_MODEL"):
        chain.invoke(POEM)


def test_an_unknown_kind_of_router(chat):
    with pytest.raises(ValueError, match="'cascade', 'embedding', 'llm'"):
        MultiPromptChain.from_catalog("experts", chat, router="semantic")


@pytest.mark.parametrize(("status", "requests"), [(401, 1), (429, 3)])
def test_our_models_have_one_layer_of_retries_and_a_timeout(provider, status, requests):
    provider.always = status
    model = load_model("openai:fake")
    with pytest.raises(openai.APIStatusError):
        MultiPromptChain.from_catalog("experts", model, router="embedding").invoke(POEM)
    assert (len(provider.requests), model.request_timeout) == (requests, 120)
