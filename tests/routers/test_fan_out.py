import threading

import openai
import pytest
from langchain_core.callbacks import BaseCallbackHandler

from routerchain import Catalog, Decision, FanOutChain, RouterChain, RuleRouterChain
from tests.support.fake_openai import prompt_of
from tests.support.ways import session

CATALOG = Catalog.from_prompt_infos(
    [
        {"name": "law", "description": "Law", "prompt_template": "LAW {input}"},
        {"name": "tax", "description": "Tax", "prompt_template": "TAX {input}", "temperature": 0.1},
        {"name": "poet", "description": "Poems", "prompt_template": "POET {input}"},
        {"name": "hours", "description": "Opening hours", "response": "Open 9 to 5."},
    ]
)
RULES = RuleRouterChain.from_rules(
    {"law": ["lease", "合同"], "tax": ["deduct", "报税"], "poet": "poem", "hours": "open"}
)
BOTH = "Can I end my lease early? And can I deduct the rent?"


def first_word(handler, body):
    return f"{prompt_of(body).split()[0]} says so."


@pytest.fixture
def chain(chat, provider):
    provider.always = first_word
    return FanOutChain.from_catalog(CATALOG, chat, router=RULES)


@pytest.mark.parametrize(
    "question",
    [BOTH, "check my lease and tell me what to deduct", "这份合同有效吗？我应该怎么报税？"],
)
def test_each_expert_answers_and_the_answers_are_merged(call, chain, provider, question):
    result = call(chain, question)
    assert result["answers"] == {"law": "LAW says so.", "tax": "TAX says so."}
    assert result["text"] == "Several says so."
    assert [name for name, _ in result["decision"].ranking] == ["law", "tax"]
    assert sorted(provider.prompts[:2]) == [f"LAW {question}", f"TAX {question}"]
    assert all(part in provider.prompts[2] for part in [question, *result["answers"].values()])
    assert [r["temperature"] for r in provider.requests if "temperature" in r] == [0.1]


def test_the_experts_are_asked_at_the_same_time(call, chain, provider):
    both = threading.Barrier(2, timeout=30)
    provider.script += [lambda *_: f"Arrived {both.wait()}"] * 2
    assert sorted(call(chain, BOTH)["answers"].values()) == ["Arrived 0", "Arrived 1"]


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("Hello there, good morning. Can I end my lease?", {"law": "LAW says so."}),
        ("What is the capital of Peru?", {"default": "You says so."}),
    ],
)
def test_one_expert_costs_one_call(call, chain, provider, question, answers):
    result = call(chain, question)
    assert (result["answers"], [result["text"]]) == (answers, [*answers.values()])
    assert len(provider.requests) == 1


def test_only_the_merged_answer_streams(chunks_of, chat, provider):
    class Tokens(list, BaseCallbackHandler):
        def on_llm_new_token(self, token, **kwargs):
            self.append(token)

    provider.always, tokens = first_word, Tokens()
    chain = FanOutChain.from_catalog(
        CATALOG, chat.model_copy(update={"streaming": True}), router=RULES
    )
    chunks = chunks_of(chain, BOTH, {"callbacks": [tokens]})
    assert [c["text"] for c in chunks if "text" in c] == ["Several", " says", " so."]
    assert "".join(tokens) == "Several says so."


def test_a_fixed_response_is_kept_word_for_word(call, chain, provider):
    assert call(chain, f"{BOTH} When are you open?")["text"] == "Several says so.\n\nOpen 9 to 5."
    assert "Open 9 to 5." not in provider.prompts[-1]
    assert call(chain, "Write me a poem. When are you open?")["text"] == (
        "POET says so.\n\nOpen 9 to 5."
    )


def test_the_merge_may_have_its_own_model(chat, provider):
    editor = chat.model_copy(update={"model_name": "editor"})
    FanOutChain.from_catalog(CATALOG, chat, router=RULES, merge_llm=editor).invoke(BOTH)
    assert [request["model"] for request in provider.requests] == ["fake", "fake", "editor"]


def test_a_close_runner_up_is_asked_too(chat):
    class Torn(RouterChain):
        def choose(self, question):
            return Decision("tax", 0.5, (("tax", 0.5), ("law", 0.4), ("poet", 0.1)), "torn")

    result = FanOutChain.from_catalog(CATALOG, chat, router=Torn()).invoke("Is tax law fair?")
    assert list(result["answers"]) == ["tax", "law"]
    assert result["decision"].reason == "torn; fan-out to tax, law"


def test_no_more_than_max_experts_are_asked(chat):
    chain = FanOutChain.from_catalog(CATALOG, chat, router=RULES, max_experts=2)
    assert list(chain.invoke(f"{BOTH} Put it in a poem.")["answers"]) == ["law", "tax"]


def test_a_session_keeps_one_turn_and_every_expert_sees_it(chain, provider):
    chain.invoke(BOTH, session("a"))
    assert [(turn.input, turn.text) for turn in chain.sessions.turns("a")] == [
        (BOTH, "Several says so.")
    ]
    chain.invoke(BOTH, session("a"))
    assert all("Several says so." in prompt for prompt in provider.prompts[3:5])


def test_a_failed_expert_is_not_passed_over(call, chain, provider):
    provider.script.append(500)
    with pytest.raises(openai.InternalServerError):
        call(chain, BOTH)


def test_the_embedding_router_finds_both_experts(chat):
    chain = FanOutChain.from_catalog("tutor", chat, router="embedding")
    result = chain.invoke("Why did the Roman Empire fall? Also, what is the derivative of x^3?")
    assert set(result["answers"]) == {"history", "math"}
