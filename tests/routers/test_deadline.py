"""A routing model that hangs costs a short wait, and then none."""

import asyncio
import threading

import pytest

from routerchain import CascadeRouterChain, InputError, MultiPromptChain, evaluate

UNSURE = "When does the sale close?"


@pytest.fixture
def hang(provider, monkeypatch):
    """Routing calls hang until this is set."""
    monkeypatch.setenv("ROUTERCHAIN_ROUTING_TIMEOUT", "0.3")
    over = threading.Event()

    def reply(handler, body):
        if "response_format" not in body:
            return "An answer."
        over.wait(60)
        return '{"destination": "products"}'

    provider.always = reply
    yield over
    over.set()


def test_the_local_decision_stands(chat, hang, call):
    result = call(MultiPromptChain.from_catalog("support", chat), UNSURE)
    local = CascadeRouterChain.from_catalog("support").decide(UNSURE)
    assert result["decision"].destination == local.destination
    assert "no reply within 0.3 s, so this stands" in result["decision"].reason
    assert result["text"]


def test_the_deadline_is_within_a_requests_own(chat, hang, monkeypatch):
    monkeypatch.setenv("ROUTERCHAIN_TIMEOUT", "0.2")
    router = CascadeRouterChain.from_catalog("support", chat)
    assert "no reply within 0.1 s" in asyncio.run(router.adecide(UNSURE)).reason


def test_nobody_waits_for_a_model_that_keeps_hanging_until_it_is_back(
    chat, provider, hang, monkeypatch, eventually
):
    router = CascadeRouterChain.from_catalog("support", chat)
    router.decide_many([UNSURE] * 3)
    monkeypatch.setenv("ROUTERCHAIN_ROUTING_TIMEOUT", "600")
    assert all("no reply" in each.reason for each in router.decide_many([UNSURE] * 20))
    assert len(provider.requests) <= 4

    hang.set()
    eventually(lambda: router.decide(UNSURE).destination == "products")


def test_an_evaluation_never_takes_the_local_decision_for_the_cascades(chat, hang):
    with pytest.raises(TimeoutError, match="ROUTERCHAIN_ROUTING_TIMEOUT"):
        evaluate("support", [(UNSURE, "products")] * 12, router="cascade", llm=chat)


def test_a_deadline_that_is_no_number(chat, monkeypatch):
    monkeypatch.setenv("ROUTERCHAIN_ROUTING_TIMEOUT", "soon")
    with pytest.raises(InputError, match="ROUTERCHAIN_ROUTING_TIMEOUT"):
        CascadeRouterChain.from_catalog("support", chat).decide(UNSURE)
