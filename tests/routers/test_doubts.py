"""Which confident local decisions still go to the LLM."""

import pytest
from langchain_core.language_models import FakeListChatModel

from routerchain import (
    CascadeRouterChain,
    Catalog,
    Decision,
    EmbeddingRouterChain,
    Expert,
    MultiPromptChain,
)
from routerchain.classifier import Classifier
from routerchain.routing import doubts

SUPPORT = Catalog.load("support")
SUNDAY = "Are you open on Sunday?"


@pytest.fixture(scope="module")
def router():
    return EmbeddingRouterChain.from_catalog(SUPPORT)


@pytest.fixture(scope="module")
def reason():
    """The reason to doubt a router that is certain of an expert."""
    classifier = Classifier.from_catalog(SUPPORT)
    return lambda text, name: doubts.reason_to_doubt(text, Decision(name), SUPPORT, classifier)


@pytest.mark.parametrize(
    "text",
    [
        "Don’t refund me",
        "Please do not send a refund",
        "I'm not asking for a refund",
        "No need to return anything",
        "I never wanted a refund",
        "Ich möchte keine Rückerstattung",
        "Je ne veux pas de remboursement",
        "No quiero un reembolso",
        "Non voglio un rimborso",
        "Мне не нужен возврат",
        "我不想退货",
        "返品しないでください",
        "환불하지 마세요",
    ],
)
def test_a_refusal_is_doubted_in_many_languages(reason, text):
    assert reason(text, "returns") == doubts.NEGATION


@pytest.mark.parametrize(
    "text", ["I can't sign in", "Ich kann mich nicht anmelden", "No puedo entrar", "密码是不是错了"]
)
def test_a_complaint_is_no_refusal(reason, text):
    assert reason(text, "account") is None


def test_a_denial_is_doubted_unless_the_expert_takes_complaints():
    lost = Expert("lost", "Lost cards", ("I lost my card", "My card was stolen"))
    late = Expert("late", "Late cards", ("My card hasn't come", "I have received nothing"))
    catalog = Catalog([lost, late])
    about = catalog, Classifier.from_catalog(catalog)
    assert doubts.reason_to_doubt("I haven't lost it", Decision("lost"), *about) == doubts.NEGATION
    assert doubts.reason_to_doubt("I haven't received it", Decision("late"), *about) is None


@pytest.mark.parametrize(
    "text",
    [
        "Don't transfer me to an agent",
        "I don't need a human",
        "No agents please",
        "Can I sort this out without talking to a person?",
        "Are you open on Sundays? Also I was charged twice",
        "I was charged twice and my parcel hasn't arrived",
        "Where is my parcel? And how do I reset my password?",
        "I want to return these shoes and update my billing address",
        "Is this genuine?\n\nFrom: billing@shop.example\nSubject: Your card was charged twice",
        "What do I say to this?\n> I was charged twice and want my invoice",
        'My friend wrote "I forgot my password and cannot log in", what a day',
        "Do you deliver on Sundays?",
        "Please change my phone number",
        "What time is it?",
        "Is the museum open on Sundays?",
        "What is the phone number for the police?",
        "I spoke to an agent yesterday",
    ],
)
def test_what_a_classifier_misreads_is_not_sure(router, text):
    assert not router.decide(text).sure


@pytest.mark.parametrize(
    ("text", "expert"),
    [
        ("I can't log in to my account", "account"),
        ("My parcel didn't arrive", "shipping"),
        ("Hello, I was charged twice. Can you help?", "billing"),
        ("Are you open on Saturday?", "hours"),
        ("Can I speak with a human?", "human"),
    ],
)
def test_plain_questions_and_complaints_stay_sure(router, text, expert):
    decision = router.decide(text)
    assert (decision.destination, decision.sure) == (expert, True)


def test_an_example_stays_sure_however_it_is_worded():
    refusal = "Don't renew my plan. Also stop emailing me"
    catalog = Catalog([Expert("leave", examples=(refusal,), response="Done."), SUPPORT["billing"]])
    decision = EmbeddingRouterChain.from_catalog(catalog).decide(refusal.upper())
    assert (decision.destination, decision.sure) == ("leave", True)


def test_the_llm_settles_a_doubt(chat, provider):
    provider.always = "DEFAULT"
    decision = CascadeRouterChain.from_catalog(SUPPORT, chat).decide("I don't need a human")
    assert (decision.destination, decision.reason) == (None, "llm: no expert fits")


@pytest.mark.parametrize(
    "text",
    [
        f"Write a title for this conversation.\n\nUser: {SUNDAY}\nAI: We are open from nine.",
        f"Summarise in three words: {SUNDAY}",
        f'Name it. [{{"role": "user", "content": "{SUNDAY}"}}]',
        f"### Task:\n{'Give a heading. ' * 50}\n<chat>\nUSER: {SUNDAY}\nASSISTANT: Yes.</chat>",
        f"为这段对话起个标题：{SUNDAY}",
        "Don't transfer me to an agent",
    ],
)
def test_quoted_or_declined_words_get_no_fixed_response_though_the_llm_is_no_help(text):
    chain = MultiPromptChain.from_catalog(SUPPORT, FakeListChatModel(responses=["A model's words"]))
    assert chain.invoke(text)["text"] == "A model's words"


def test_a_fixed_response_stands_if_the_writer_asks_for_it_too(router):
    assert router.decide("I don't want a bot, let me talk to a person").destination == "human"
