"""What the LLM is shown, and how its choice is scored."""

import pytest

from routerchain import CascadeRouterChain, Catalog, Decision, Expert, LLMRouterChain, Router
from routerchain.core.decision import Neighbour

DESK = Catalog(
    [
        Expert("billing", "Payments", ("I was charged twice", "Send me an invoice", "VAT number")),
        Expert("shipping", "Deliveries", ("Where is my parcel?",)),
        Expert("hours", "Opening hours", ("When do you open?",), response="From nine."),
        Expert("default", "Small talk and job offers.", ("Are you hiring?",)),
    ]
)


class Leaning(Router):
    def choose(self, question):
        ranking = (("billing", 0.99), ("shipping", 0.0))
        nearest = (Neighbour("Another user's words", "billing", 0.9),)
        return Decision("billing", 0.99, ranking, "local", sure=False, nearest=nearest)


@pytest.fixture
def alone(chat):
    return LLMRouterChain.from_catalog(DESK, chat)


@pytest.fixture
def cascade(alone):
    return CascadeRouterChain(routers=[Leaning(), alone])


def test_the_default_and_fixed_responses_are_described(alone, provider):
    alone.decide("Hello")
    assert "- DEFAULT: Small talk and job offers; anything else" in provider.prompts[0]
    assert "- hours: Opening hours (has one fixed reply" in provider.prompts[0]


def test_the_nearest_examples_are_shown(alone, provider):
    alone.decide("Are you hiring people to send invoices?")
    assert '"Send me an invoice" -> billing' in provider.prompts[0]
    assert '"Are you hiring?" -> DEFAULT' in provider.prompts[0]
    assert "VAT" not in provider.prompts[0]


def test_a_cascade_shows_only_the_catalogs_examples_of_its_shortlist(cascade, provider):
    cascade.decide("When do you open?")
    assert '"Where is my parcel?" -> shipping' in provider.prompts[0]
    assert "hours" not in provider.prompts[0]
    assert "Another user" not in provider.prompts[0]


@pytest.mark.parametrize("name", ["billing", "shipping", "hours", "DEFAULT"])
def test_a_choice_is_neither_certain_nor_impossible(alone, cascade, provider, name):
    provider.always = name
    for decision in alone.decide("Hello"), cascade.decide("Hello"):
        assert 0.5 <= decision.confidence <= 0.95
        assert sum(score for _, score in decision.ranking) <= 1 + 1e-9
        if decision.destination:
            assert decision.ranking[0] == (name, decision.confidence)


def test_agreement_raises_the_confidence(cascade):
    assert cascade.decide("@billing Hi.").confidence > cascade.decide("@shipping Hi.").confidence
